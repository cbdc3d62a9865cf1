"""The one search, over any criterion that can answer the question about four subtrees."""

from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain
from typing import Annotated

import numpy as np

from mlsupertree.monitor import Monitor
from mlsupertree.options import Option, RunOptions, thread_count
from mlsupertree.search.exact import Optima, Shortest, best_trees
from mlsupertree.search.fusing import Incumbent
from mlsupertree.search.joins import Joins, to_joins, to_tree
from mlsupertree.search.objective import Landscape
from mlsupertree.search.sectorial import Improver, Settled
from mlsupertree.search.starts import conform, is_ready
from mlsupertree.trees.tree import Tree

SKETCH_EFFORT = 0.2  # of a search under another criterion, whose tree is only a start
EXACT_WORK = 2e7  # for branch and bound: about what the heuristic spends on so few taxa
# Fruitless stepwise starts that end a constrained search, which has many local optima. MRP missed
# the best known score of random problems on 14 to 40 taxa in 13 of 200 runs with 8, and 9 with 32.
CONSTRAINED_STARTS = 32


class SearchOptions(RunOptions, total=False):
    """Search"""

    effort: Annotated[
        float,
        Option(1.0, "How hard to search, as a multiple of the default amount of work.", 0, 10_000),
    ]
    time_limit: Annotated[
        float | None,
        Option(
            None,
            "Stop the search after so many seconds, and give the best tree so far. The result then "
            "depends on the machine's speed.",
            minimum=0,
            metavar="SECONDS",
        ),
    ]


@dataclass(frozen=True, eq=False)
class Found:
    """A binary canonical tree on all the taxa, and how the search came by it."""

    tree: Tree
    exact: bool = False  # whether no tree can score better
    cut_short: str | None = None  # why the search ended early, if it did
    optima: Optima | Shortest | None = None  # every best tree, where there are few taxa
    starts: int = 0
    starts_at_best: int = 0  # those that reached the final score before any fusing
    tied: tuple[Tree, ...] = ()  # every best tree, from this one on, if all were tried


def search(
    landscape: Landscape,
    options: SearchOptions,
    *,
    start: Tree | None = None,
    constraint: Tree | None = None,
    monitor: Monitor | None = None,
) -> Found:
    """Finds a good tree that displays the constraint. Both given trees must be canonical.

    The work is counted and not timed, so a seed gives one tree unless the search is cut short.
    """
    monitor = monitor or Monitor()
    threads = thread_count(options)
    with (
        monitor.limited(options["time_limit"]),
        ThreadPoolExecutor(threads) if threads > 1 else nullcontext() as pool,
        ThreadPoolExecutor(1) as runner,  # Leaves this thread free to handle signals.
    ):
        run = _Run(
            landscape, options["seed"], options["effort"], constraint, monitor, threads, pool
        )
        running = runner.submit(run.result, start)
        try:
            with monitor.following(run.progress):
                return running.result()
        except BaseException:
            monitor.stop()
            raise


@dataclass(eq=False)
class _Run:
    """Settles one start after another, and fuses each into the best tree so far."""

    landscape: Landscape
    seed: int
    effort: float
    constraint: Tree | None
    monitor: Monitor
    threads: int
    pool: Executor | None
    improvers: list[Improver] = field(default_factory=list)

    def progress(self) -> float:
        """The share of the budget spent. A large search may pass it, so the end is drawn out."""
        spent = sum(one.work_so_far / max(1, one.budget) for one in self.improvers)
        return spent if spent < 0.5 else 1 - 0.25 / spent

    def result(self, start: Tree | None) -> Found:
        taxa, constraint = self.landscape.taxa, self.constraint
        if len(taxa) == 3:
            return Found(to_tree(np.array([[1, 2]], np.int32), taxa), exact=True)
        work = EXACT_WORK * min(self.effort, 100)
        optima = best_trees(self.landscape, constraint, work, self.monitor)
        if optima and optima.count == 1:
            return Found(optima[0], exact=True, optima=optima)

        # Among the shortest trees, many starts break the tie better than one does.
        known = optima[0] if isinstance(optima, Optima) else None
        if not known and not constraint and (agreed := self.landscape.agreed_tree()):
            return Found(to_tree(conform(agreed, None), taxa), exact=True)
        draft = None if known or constraint else self.landscape.compatible_tree()
        offered = iter([known]) if known else self.landscape.starts(self.threads, self.sketch)
        first = next(offered, None)
        improver = self.improver()
        incumbent = Incumbent(improver)
        filler = first
        for tree in filter(None, [start, draft]):
            if filler is None and not is_ready(tree, constraint):
                filler = to_tree(improver.stepwise(self.next_seed()), taxa)
            incumbent.challenge(self.settle(improver, conform(tree, constraint, filler)))
        if first is None and draft is None:
            if self.effort or start is None:
                self.add_stepwise_starts(incumbent)
        elif first is not None:
            for tree in chain([first], offered):
                incumbent.challenge(self.settle(improver, conform(tree, constraint)))
                if not incumbent.wants_more():
                    break
            if constraint is not None and not known:
                # Those trees are made to obey with no regard to the criterion, and all end alike.
                incumbent.idle = 0
                if incumbent.wants_more():
                    self.add_stepwise_starts(incumbent)
        if optima and improver.lead(to_joins(optima[0]), incumbent.best) > 0:
            incumbent.challenge(self.settle(improver, to_joins(optima[0])))
        tree = to_tree(incumbent.finish(self.next_seed(), self.pool), taxa)
        exact = bool(optima or draft)
        return Found(tree, exact, self.monitor.reason, optima, incumbent.tries, incumbent.hits)

    @cached_property
    def rng(self) -> np.random.RandomState:
        return np.random.RandomState(self.seed)  # NumPy promises never to change its stream.

    def next_seed(self) -> int:
        return self.rng.randint(2**31)

    def improver(self) -> Improver:
        improver = Improver(self.landscape, self.constraint, self.effort, self.monitor)
        self.improvers.append(improver)
        return improver

    def settle(self, improver: Improver, start: Joins) -> Settled:
        return improver.settle(start, self.next_seed(), 1.0, self.pool)

    def sketch(self, guide: Landscape) -> Tree:
        """A quick search of another landscape."""
        effort = SKETCH_EFFORT * self.effort
        quick = replace(self, landscape=guide, seed=self.next_seed(), effort=effort, improvers=[])
        return quick.result(None).tree

    def add_stepwise_starts(self, incumbent: Incumbent) -> None:
        """Runs starts in pairs: much of a start is serial, and a pair keeps two threads busy."""
        lanes = {0: incumbent.improver}
        sector_pool = self.pool if self.threads > 3 else None

        def attempt(lane: int, seed: int) -> Settled | None:
            if self.monitor.stopped and (lane or incumbent.tries):
                return None
            lane = lane if self.pool else 0
            if lane not in lanes:
                lanes[lane] = self.improver()
            return lanes[lane].settle(None, seed, 0.5, sector_pool)

        while True:
            seeds = self.next_seed(), self.next_seed()
            pair = list((self.pool.map if self.pool else map)(attempt, (0, 1), seeds))
            for settled in filter(None, pair):
                incumbent.challenge(settled)
            if not incumbent.wants_more(CONSTRAINED_STARTS if self.constraint else 0):
                return
