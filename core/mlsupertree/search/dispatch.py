"""The right search for either kind of criterion."""

from __future__ import annotations

from mlsupertree.criteria.objective import LocalObjective, Objective
from mlsupertree.search.engine import Found, SearchOptions, search
from mlsupertree.search.monitor import Monitor
from mlsupertree.tree import Tree


def search_any(
    objective: Objective,
    options: SearchOptions,
    *,
    start: Tree | None = None,
    constraint: Tree | None = None,
    monitor: Monitor | None = None,
) -> Found:
    """As `engine.search`. The polisher is loaded only if it is needed."""
    if isinstance(objective, LocalObjective):
        return search(objective, options, start=start, constraint=constraint, monitor=monitor)

    from mlsupertree.criteria.whole_tree import WholeTreeObjective
    from mlsupertree.search.whole_tree import search_whole_trees

    assert isinstance(objective, WholeTreeObjective)
    return search_whole_trees(
        objective, options, start=start, constraint=constraint, monitor=monitor
    )
