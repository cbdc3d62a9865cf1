"""The one search, over any criterion that can answer the question about four subtrees."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Annotated

import numpy as np

from mlsupertree.criteria.objective import Landscape
from mlsupertree.options import Option, RunOptions, thread_count
from mlsupertree.search.exact import MAX_TAXA, Optima
from mlsupertree.search.joins import Joins, to_joins, to_tree
from mlsupertree.search.monitor import Monitor
from mlsupertree.search.rounds import Improver
from mlsupertree.search.starts import add_stepwise, addition_order, conform, constrained
from mlsupertree.tree import Tree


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
    rounds: int = 0
    rounds_at_best: int = 0  # the last rounds, in which the score no longer improved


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
    taxa, tuning = landscape.taxa, landscape.tuning
    if len(taxa) == 3:
        return Found(to_tree(np.array([[1, 2]], np.int32), taxa), exact=True)
    # NumPy promises that this generator's stream never changes.
    rng = np.random.RandomState(options["seed"])
    improver = Improver(constrained(landscape.criterion(), constraint), tuning, rng, pool, monitor)

    problem = landscape.small_problem() if len(taxa) <= MAX_TAXA else None
    optima = Optima(problem, taxa, constraint) if problem else None
    if optima and optima.count == 1:
        return Found(optima[0], exact=True, optima=optima)

    def stepwise() -> Joins:
        improver.whole.criterion.set_guide(tuning.guides[0])
        order = addition_order(landscape, rng)
        joins = add_stepwise(improver.whole, order, 4 * improver.slack, constraint)
        improver.whole.criterion.set_guide(None)
        return joins

    draft = None
    if optima:
        starts = [to_joins(optima[0])]
    else:
        offered = landscape.starts(thread_count(options))
        starts = [conform(tree, constraint) for tree in offered] or [stepwise()]
        if constraint is None and (draft := landscape.best_draft()):
            starts = [conform(draft, None, to_tree(starts[0], taxa))]
    if start is not None:
        starts.append(conform(start, constraint, to_tree(starts[0], taxa)))

    best = None
    for joins in starts:
        improver.whole.plant(joins)
        improver.round(0)
        improver.climb()
        if best is not None:
            improver.fuse(best)
        best = improver.joins()

    rounds = idle = 0
    budget, patience = 1e9 * tuning.budget * options["effort"], tuning.patience * options["effort"]
    while idle < patience and improver.work < budget and not monitor.stopped:
        gain = improver.round(tuning.sweeps)
        if rounds % 4 == 3:
            gain += improver.climb()
        rounds += 1
        idle = 0 if 2 * gain >= tuning.unit else idle + 1
        monitor.progress(improver.work / budget)
    improver.climb(3)
    tree = to_tree(improver.joins(), taxa)
    return Found(tree, bool(optima or draft), monitor.reason, optima, rounds, idle)
