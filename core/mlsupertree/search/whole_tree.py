"""The search under a criterion that scores whole trees: a fast criterion first, then polishing."""

from __future__ import annotations

import math
from dataclasses import replace
from itertools import chain

import numpy as np

from mlsupertree.criteria.mrl import MatrixLikelihood
from mlsupertree.criteria.objective import SmallProblem
from mlsupertree.criteria.rearrangements import Rearrangements
from mlsupertree.criteria.whole_tree import WholeTreeObjective
from mlsupertree.search.engine import Found, SearchOptions, search
from mlsupertree.search.exact import Optima
from mlsupertree.search.joins import to_tree
from mlsupertree.search.monitor import Monitor
from mlsupertree.search.polish import Polished, polish
from mlsupertree.search.ratchet import maximise_cfn
from mlsupertree.search.starts import conform
from mlsupertree.tree import Tree

# Every tree is tried if their number times (inputs + fixed cost) is within this times the effort.
MOST_PAIRS = 2e6
FIXED_COST = 200
MOST_TAXA = 10


def search_whole_trees(
    objective: WholeTreeObjective,
    options: SearchOptions,
    *,
    start: Tree | None = None,
    constraint: Tree | None = None,
    monitor: Monitor | None = None,
) -> Found:
    """As `engine.search`. Both the guide's best tree and `start` are polished."""
    monitor = monitor or Monitor()

    def climbed(tree: Tree) -> Polished:
        if not isinstance(objective, MatrixLikelihood):
            return polish(objective, tree, constraint=constraint, monitor=monitor)
        best = maximise_cfn(
            objective.sites,
            tree,
            seed=options["seed"],
            effort=options["effort"],
            constraint=constraint,
            monitor=monitor,
            close_fit=False,
        )
        return replace(best, tree=Tree.bare(tree.taxa, best.tree.parent, best.tree.taxon))

    with monitor.limited(options["time_limit"]):
        guide = objective.guide()
        starts = [search(guide, options, start=start, constraint=constraint, monitor=monitor).tree]
        if start is not None:
            starts.append(to_tree(conform(start, constraint, starts[0]), start.taxa))
        if isinstance(objective, Rearrangements) and _few_enough(objective, options["effort"]):
            return _best_of_all(objective, starts, constraint, monitor)
        results = [climbed(tree) for tree in starts]
    scores = [result.score if objective.maximise else -result.score for result in results]
    return Found(
        results[scores.index(max(scores))].tree,
        cut_short=monitor.reason,
        starts=len(starts),
        starts_at_best=scores.count(max(scores)),
    )


def _few_enough(objective: Rearrangements, effort: float) -> bool:
    profile = objective.profile
    if not 3 < len(profile.taxa) <= MOST_TAXA:
        return False
    num_trees = math.prod(range(2 * len(profile.taxa) - 5, 0, -2))
    return num_trees * (profile.num_trees + FIXED_COST) <= MOST_PAIRS * effort


def _best_of_all(
    objective: Rearrangements, starts: list[Tree], constraint: Tree | None, monitor: Monitor
) -> Found:
    """Ties go to the starts. The result is exact only if no tree's lower bound is less."""
    profile, nothing = objective.profile, np.empty(0, np.int64)
    every_tree = Optima(SmallProblem(nothing, nothing, nothing), profile.taxa, constraint)
    best, least, floor = starts[0], math.inf, math.inf
    for tried, tree in enumerate(chain(starts, every_tree)):
        if monitor.stopped and tried >= len(starts):
            return Found(best, cut_short=monitor.reason)
        bounds = objective.ruler.bounds(tree, profile.trees)
        lower, upper = (math.fsum(profile.weights * side) for side in bounds)
        floor = min(floor, lower)
        if upper < least:
            best, least = tree, upper
    return Found(best, exact=floor == least)
