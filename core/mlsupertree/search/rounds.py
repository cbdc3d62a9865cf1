"""Improves a tree piece by piece.

A round cuts the tree into sectors. Each becomes a small problem of its own, which fits the
processor's cache, and is annealed on some thread. The changes go back into the whole tree in a
fixed order and only where they lose nothing, so the result is the same on any number of threads.
"""

from __future__ import annotations

import math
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
GRAINS = [1]
OVERHEAD = 50_000  # the work of handing out one sector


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
        effort: float,
        rng: np.random.RandomState,
        pool: Executor | None,
        monitor: Monitor,
    ) -> None:
        self.tuning, self.rng, self.monitor = tuning, rng, monitor
        self.effort, self.budget = effort, 1e9 * tuning.budget * effort
        self.whole = Climber(criterion, monitor.flag)
        self.slack = round(1024 * tuning.slack) * tuning.unit >> 10
        self._map = pool.map if pool else map
        self._lock = threading.Lock()
        self._local = threading.local()

    @property
    def work(self) -> int:
        return self.whole.criterion.work

    def set_reach(self, factor: int = 1) -> None:
        self.whole.set_reach(factor * self.slack, self.tuning.slack_share)

    def settle(self, start: Joins) -> Joins:
        """Improves a tree until its rounds stop gaining, or the budget is spent."""
        whole, tuning = self.whole, self.tuning
        self.set_reach(2)
        whole.plant(start)
        # Whole-tree moves cost more than moves in sectors, but can cross their borders.
        self.round(0)
        whole.climb(1)
        rounds = idle = 0
        patience = tuning.patience * math.sqrt(self.effort)
        while idle < patience and self.work < self.budget and not self.monitor.stopped:
            gain = self.round(tuning.sweeps, GRAINS[rounds % len(GRAINS)])
            rounds += 1
            if rounds % 4 == 0:
                gain += whole.climb(1)
            idle = 0 if 2 * gain >= tuning.unit else idle + 1
            self.monitor.progress(self.work / self.budget)
        whole.climb(3)
        whole.hang_from(0)
        return whole.joins()

    def fused(self, tree: Joins, other: Joins) -> Joins:
        """The better of two trees in each region where they differ."""
        self.whole.plant(tree)
        self.whole.fuse(other, 0)
        return self.whole.joins()

    def lead(self, tree: Joins, other: Joins) -> int:
        """By how much a tree beats another, leaving the tie-breakers aside."""
        self.whole.criterion.set_guide(())
        self.whole.plant(other)
        gain, _ = self.whole.fuse(tree, -(2**126))
        self.whole.criterion.set_guide(None)
        return gain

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
        criterion.work = OVERHEAD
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
