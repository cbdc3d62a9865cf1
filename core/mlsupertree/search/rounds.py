"""Improves a tree piece by piece.

A round cuts the tree into sectors. Each becomes a small problem of its own, which fits the
processor's cache, and is annealed on some thread. The changes go back into the whole tree in a
fixed order and only where they lose nothing, so the result is the same on any number of threads.
"""

from __future__ import annotations

import threading
from concurrent.futures import Executor
from dataclasses import dataclass

import numpy as np

from mlsupertree.criteria.objective import Tuning
from mlsupertree.kernels.climber import Climber, Piece
from mlsupertree.kernels.criterion import Criterion
from mlsupertree.search.joins import Joins
from mlsupertree.search.monitor import Monitor

MAX_SWEEPS = 50  # of one climb


@dataclass(frozen=True)
class Heating:
    sweeps: int
    heat: int
    share: float
    guide: tuple[float, ...] | None
    seed: int


class Improver:
    """Holds the whole tree, and counts the work done on it."""

    def __init__(
        self,
        criterion: Criterion,
        tuning: Tuning,
        rng: np.random.RandomState,
        pool: Executor | None,
        monitor: Monitor,
    ) -> None:
        self.tuning, self.rng, self.monitor = tuning, rng, monitor
        self.whole = Climber(criterion, monitor.flag)
        self.slack = round(1024 * tuning.slack) * tuning.unit >> 10
        self._map = pool.map if pool else map
        self._lock = threading.Lock()
        self._local = threading.local()

    @property
    def work(self) -> int:
        return self.whole.criterion.work

    def climb(self, sweeps: int = 1) -> int:
        """SPR moves over the whole tree, which can cross the borders of any sector."""
        self.whole.set_reach(self.slack, self.tuning.slack_share)
        return self.whole.climb(sweeps)

    def fuse(self, other: Joins) -> int:
        """Takes the better parts of a tree that hangs from taxon 0."""
        self.whole.hang_from(0)
        return self.whole.fuse(other, 1)[0]

    def joins(self) -> Joins:
        self.whole.hang_from(0)
        return self.whole.joins()

    def round(self, sweeps: int, grain: int = 1) -> int:
        """Anneals each sector for so many sweeps, climbs, and returns the gain."""
        whole, rng = self.whole, self.rng
        whole.hang_from(rng.randint(whole.num_leaves))
        pieces = whole.sectors(self.tuning.sector_size, grain, rng.randint(2**31))
        heatings = [self._heating(sweeps) for _ in pieces]
        # Which states the narrowing has to rebuild depends on the order of the threads.
        work = self.work
        outcomes = list(self._map(self._solve, pieces, heatings))
        gain = 0
        for (top, _, leaves), (better, spent) in zip(pieces, outcomes, strict=True):
            work += spent
            if better is not None:
                gain += whole.fuse(better, 0, top, leaves)[0]
        whole.criterion.work = work
        return gain

    def _heating(self, sweeps: int) -> Heating:
        tuning, rng = self.tuning, self.rng
        level = rng.random_sample()
        heat, share = (low + (high - low) * level for low, high in (tuning.heat, tuning.heat_share))
        guide = tuning.guides[rng.randint(len(tuning.guides))]
        return Heating(
            sweeps, round(1024 * heat) * tuning.unit >> 10, share, guide, rng.randint(2**31)
        )

    def _solve(self, piece: Piece, heating: Heating) -> tuple[Joins | None, int]:
        """A sector's new tree, if it has changed, and the work that this took."""
        if self.monitor.stopped:
            return None, 0
        top, joins, leaves = piece
        climber = self._climber()
        criterion = climber.criterion
        criterion.work = 0
        with self._lock:
            climber.narrow(self.whole, top, leaves)
        climber.plant(joins)
        if heating.sweeps:
            criterion.set_guide(heating.guide)
            climber.set_reach(self.slack, self.tuning.slack_share)
            climber.anneal(heating.sweeps, heating.heat, heating.share, heating.seed)
            criterion.set_guide(None)
        climber.set_reach(self.slack, self.tuning.slack_share)
        gain = climber.climb(MAX_SWEEPS)
        if heating.sweeps:
            climber.fuse(joins, 1)
        elif not gain:
            return None, criterion.work
        return climber.joins(), criterion.work

    def _climber(self) -> Climber:
        if not hasattr(self._local, "climber"):
            capacity = min(self.whole.num_leaves, 2 * self.tuning.sector_size + 4)
            self._local.climber = Climber(
                self.whole.criterion.workspace(capacity), self.monitor.flag
            )
        return self._local.climber
