"""Sectorial search (Goloboff 1999).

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

from mlsupertree.monitor import Monitor
from mlsupertree.search._climber import Climber, Sector
from mlsupertree.search.joins import Joins
from mlsupertree.search.objective import Landscape
from mlsupertree.search.starts import add_stepwise, whole_climber
from mlsupertree.splits.characters import part_of
from mlsupertree.trees.tree import Tree

# These have the same standing as the figures of a `Tuning`.
MAX_SWEEPS = 50  # of one climb
FIRST_SWEEPS = 4  # of the whole tree, after stepwise addition
WHOLE_REACH = 2  # times the slack of a walk in a sector
OVERHEAD = 50_000  # the work of handing out one sector


@dataclass(frozen=True)
class Annealing:
    sweeps: int
    heat: int
    share: float
    guide: tuple[float, ...] | None
    seed: int


@dataclass(frozen=True)
class Settled:
    joins: Joins
    work: int


class Improver:
    """One whole tree and its criterion. What it does with a seed depends on nothing before."""

    def __init__(
        self, landscape: Landscape, constraint: Tree | None, effort: float, monitor: Monitor
    ) -> None:
        self.landscape, self.constraint, self.monitor = landscape, constraint, monitor
        self.tuning = tuning = landscape.tuning
        self.effort, self.budget = effort, 1e9 * tuning.budget * effort
        self.whole = whole_climber(landscape.criterion(), constraint, monitor.flag)
        self.slack = part_of(tuning.unit, tuning.slack)
        self.judge: tuple[float, ...] | None = None  # the guide of a sector's last climb
        self._sector_work: list[int] = []  # of the round that is under way
        self._lock = threading.Lock()
        self._local = threading.local()

    @property
    def work(self) -> int:
        return self.whole.criterion.work

    @property
    def work_so_far(self) -> int:
        """With the finished sectors of the present round. Any thread may ask."""
        return self.work + sum(self._sector_work)

    def stepwise(self, seed: int) -> Joins:
        """Adds the taxa one by one, and climbs."""
        whole, tuning = self.whole, self.tuning
        whole.set_reach(tuning.addition_reach * self.slack, tuning.slack_share)
        add_stepwise(whole, self.landscape.layout(), self.constraint, seed)
        whole.set_reach(WHOLE_REACH * self.slack, tuning.slack_share)
        whole.climb(FIRST_SWEEPS)
        whole.hang_from(0)
        return whole.joins()

    def settle(
        self, start: Joins | None, seed: int, share: float, pool: Executor | None
    ) -> Settled:
        """Improves a tree until rounds stop gaining, or this share of the budget is spent.

        With no start, it makes one by stepwise addition.
        """
        whole, tuning, before = self.whole, self.tuning, self.work
        rng = np.random.RandomState(seed)
        start = self.stepwise(rng.randint(2**31)) if start is None else start
        if self.monitor.stopped:
            return Settled(start, self.work - before)
        whole.plant(start)
        whole.set_reach(WHOLE_REACH * self.slack, tuning.slack_share)
        # Whole-tree moves cost more than moves in sectors, but can cross their borders.
        self.search_sectors(0, rng, pool)
        far_gain = whole.climb(1)
        rounds = idle = 0
        patience, limit = tuning.patience * math.sqrt(self.effort), before + share * self.budget
        while idle < patience and self.work < limit and not self.monitor.stopped:
            gain = self.search_sectors(tuning.sweeps, rng, pool)
            rounds += 1
            if rounds % 4 == 0 or 2 * far_gain >= tuning.unit:
                far_gain = whole.climb(1)
                gain += far_gain
            idle = 0 if 2 * gain >= tuning.unit else idle + 1
        if rounds or far_gain:  # Else that last sweep has just found no move.
            whole.climb(3 if self.work < limit else 1)
        whole.hang_from(0)
        return Settled(whole.joins(), self.work - before)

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

    def search_sectors(self, sweeps: int, rng: np.random.RandomState, pool: Executor | None) -> int:
        """Anneals each sector for so many sweeps, climbs, and returns the gain."""
        whole = self.whole
        whole.hang_from(rng.randint(whole.num_leaves))
        sectors = whole.sectors(self.tuning.sector_size, rng.randint(2**31))
        annealings = [self._annealing(sweeps, rng) for _ in sectors]
        # Which states narrowing rebuilds depends on the order of the threads: leave them uncounted.
        whole.refresh_all()
        work = self.work
        outcomes = []
        for outcome in (pool.map if pool else map)(self._solve, sectors, annealings):
            outcomes.append(outcome)
            self._sector_work.append(outcome[1])
        whole.refresh_all()
        self._sector_work = []
        whole.criterion.work = work + sum(spent for _, spent in outcomes)
        gain = 0
        for (top, _, leaves), (better, _) in zip(sectors, outcomes, strict=True):
            if better is not None:
                gain += whole.fuse(better, 0, top, leaves)[0]
        return gain

    def _annealing(self, sweeps: int, rng: np.random.RandomState) -> Annealing:
        tuning = self.tuning
        level = rng.random_sample()
        heat, share = (low + (high - low) * level for low, high in (tuning.heat, tuning.heat_share))
        guide = tuning.guides[rng.randint(len(tuning.guides))]
        return Annealing(sweeps, part_of(tuning.unit, heat), share, guide, rng.randint(2**31))

    def _solve(self, sector: Sector, annealing: Annealing) -> tuple[Joins | None, int]:
        """A sector's new tree, if it has changed, and the work that this took."""
        if self.monitor.stopped:
            return None, 0
        top, joins, leaves = sector
        climber = self._climber()
        criterion = climber.criterion
        criterion.work = OVERHEAD
        with self._lock:
            climber.narrow(self.whole, top, leaves)
        climber.plant(joins)
        climber.set_reach(self.slack, self.tuning.slack_share)
        if annealing.sweeps:
            criterion.set_guide(annealing.guide)
            climber.anneal(annealing.sweeps, annealing.heat, annealing.share, annealing.seed)
            criterion.set_guide(self.judge)
        gain = climber.climb(MAX_SWEEPS)
        if annealing.sweeps:
            climber.fuse(joins, 1)
        elif not gain:
            return None, criterion.work
        return climber.joins(), criterion.work

    def _climber(self) -> Climber:
        """This thread's own, for sectors."""
        if not hasattr(self._local, "climber"):
            capacity = min(self.whole.num_leaves, 2 * self.tuning.sector_size + 4)
            self._local.climber = Climber(
                self.whole.criterion.workspace(capacity), self.monitor.flag
            )
        return self._local.climber
