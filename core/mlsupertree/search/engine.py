"""The one search, over any criterion that can answer the question about four subtrees."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from dataclasses import dataclass
from itertools import count
from typing import Annotated

import numpy as np

from mlsupertree.criteria.objective import Landscape
from mlsupertree.options import Option, RunOptions, thread_count
from mlsupertree.search.exact import MAX_TAXA, Optima
from mlsupertree.search.joins import Joins, to_tree
from mlsupertree.search.monitor import Monitor
from mlsupertree.search.rounds import Improver
from mlsupertree.search.starts import add_stepwise, addition_order, conform, constrained
from mlsupertree.tree import Tree

SKETCH_EFFORT = 0.2  # of a search under another criterion, whose tree is only a start


class SearchOptions(RunOptions, total=False):
    effort: Annotated[
        float,
        Option(1.0, "How hard to search, as a multiple of the default amount of work.", 0, 10_000),
    ]
    time_limit: Annotated[
        float | None,
        Option(
            None,
            "Stop the search after this long, and give the best tree so far.",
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
    optima: Optima | None = None  # every best tree, where there are few taxa
    starts: int = 0
    starts_at_best: int = 0  # those that reached the final score before any fusing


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
        running = runner.submit(_search, landscape, options, start, constraint, monitor, pool)
        try:
            return running.result()
        except BaseException:
            monitor.stop()
            raise


def _search(
    landscape: Landscape,
    options: SearchOptions,
    start: Tree | None,
    constraint: Tree | None,
    monitor: Monitor,
    pool: ThreadPoolExecutor | None,
) -> Found:
    taxa = landscape.taxa
    if len(taxa) == 3:
        return Found(to_tree(np.array([[1, 2]], np.int32), taxa), exact=True)
    problem = landscape.small_problem() if len(taxa) <= MAX_TAXA else None
    optima = Optima(problem, taxa, constraint) if problem else None
    if optima and optima.count == 1:
        return Found(optima[0], exact=True, optima=optima)

    # NumPy promises that this generator's stream never changes.
    rng = np.random.RandomState(options["seed"])
    criterion = constrained(landscape.criterion(), constraint)
    improver = Improver(criterion, landscape.tuning, options["effort"], rng, pool, monitor)
    draft = None if optima or constraint else landscape.best_draft()

    def stepwise() -> Joins:
        criterion.set_guide(improver.tuning.guides[0])
        improver.set_reach(16)
        joins = add_stepwise(improver.whole, addition_order(landscape, rng), constraint)
        criterion.set_guide(None)
        return joins

    def sketch(guide: Landscape) -> Tree:
        quick = options.copy()
        quick["seed"], quick["effort"] = rng.randint(2**31), SKETCH_EFFORT * options["effort"]
        return _search(guide, quick, None, constraint, monitor, pool).tree

    offered = iter([optima[0]]) if optima else landscape.starts(thread_count(options), sketch)
    first = next(offered, None)
    given = [stepwise() if first is None else conform(first, constraint)]
    if draft is not None:
        given = [conform(draft, None, to_tree(given[0], taxa))]
    if start is not None:
        given.insert(0, conform(start, constraint, to_tree(given[0], taxa)))

    incumbent = Incumbent(improver)
    for joins in given:
        incumbent.challenge(joins)
    more = (
        (stepwise() for _ in count())
        if first is None
        else (conform(t, constraint) for t in offered)
    )
    while draft is None and incumbent.wants_more() and (rival := next(more, None)) is not None:
        incumbent.challenge(rival)
    tree = to_tree(incumbent.finish(), taxa)
    exact = bool(optima or draft)
    return Found(tree, exact, monitor.reason, optima, incumbent.tries, incumbent.hits)


class Incumbent:
    """The best tree so far, fused from every start."""

    def __init__(self, improver: Improver) -> None:
        self.improver = improver
        self.best: Joins | None = None
        self.tries = self.hits = self.idle = 0

    def challenge(self, start: Joins) -> None:
        improver = self.improver
        rival = improver.settle(start)
        self.tries += 1
        if self.best is None:
            self.best, self.hits = rival, 1
            return
        fused = improver.fused(self.best, rival)
        if improver.lead(fused, self.best) > 0:
            self.hits = self.idle = 0
        else:
            self.idle += 1
        self.hits += improver.lead(rival, fused) == 0
        self.best = fused

    def wants_more(self) -> bool:
        """Starts go on until several in a row have brought nothing; longer where they are cheap."""
        improver = self.improver
        enough = improver.tuning.starts * improver.effort
        if improver.work < 0.1 * improver.budget:
            enough *= 4
        room = improver.work * (1 + 1 / self.tries) < improver.budget
        return self.idle < enough and room and not improver.monitor.stopped

    def finish(self) -> Joins:
        assert self.best is not None
        if self.tries == 1:
            return self.best
        final = self.improver.settle(self.best)
        if self.improver.lead(final, self.best) > 0:
            self.hits = 0
        return final
