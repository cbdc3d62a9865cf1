"""The search under a criterion that scores whole trees: a fast criterion first, then polishing."""

from __future__ import annotations

from dataclasses import replace

from mlsupertree.criteria.mrl import MatrixLikelihood
from mlsupertree.criteria.whole_tree import WholeTreeObjective
from mlsupertree.search.engine import Found, SearchOptions, search
from mlsupertree.search.joins import to_tree
from mlsupertree.search.monitor import Monitor
from mlsupertree.search.polish import Polished, polish
from mlsupertree.search.ratchet import maximise_cfn
from mlsupertree.search.starts import conform
from mlsupertree.tree import Tree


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
        results = [climbed(tree) for tree in starts]
    scores = [result.score if objective.maximise else -result.score for result in results]
    return Found(
        results[scores.index(max(scores))].tree,
        cut_short=monitor.reason,
        starts=len(starts),
        starts_at_best=scores.count(max(scores)),
    )
