"""Trees to search from."""

import numpy as np
from numpy.typing import NDArray

from mlsupertree.criteria.characters import SCORE_BITS, displaying
from mlsupertree.criteria.objective import Landscape
from mlsupertree.kernels.characters import Sum
from mlsupertree.kernels.climber import Climber
from mlsupertree.kernels.criterion import Criterion
from mlsupertree.search.joins import Joins, is_binary, to_joins
from mlsupertree.search.monitor import Monitor
from mlsupertree.tree import Forest, Tree

NEVER_STOP = np.zeros(1, np.uint8)
BATCH = 64  # taxa added between two looks at the monitor


def constrained(criterion: Criterion, constraint: Tree | None) -> Criterion:
    """Makes each split of the constraint outweigh any change in the criterion."""
    if constraint is None:
        return criterion
    return Sum(criterion, displaying(Forest.of([constraint]), 2**SCORE_BITS))


def add_stepwise(
    climber: Climber, order: NDArray[np.integer], constraint: Tree | None, monitor: Monitor
) -> None:
    """Adds the taxa one by one, those of the constraint first. Once stopped, it hurries."""
    bound = np.zeros(len(order), bool)
    bound[[] if constraint is None else constraint.tips] = True
    leaves = order[np.argsort(~bound[order], kind="stable")].astype(np.int32)
    num_bound = max(2, int(bound.sum()))
    # However much the criterion loses on the way, a walk must reach the places that are allowed.
    slack, climber.slack = climber.slack, 2**SCORE_BITS
    climber.add_leaves(leaves[:num_bound], 0)
    climber.slack = slack
    for done in range(num_bound, len(leaves), BATCH):
        if monitor.stopped:
            climber.set_reach(0, 0)
        climber.add_leaves(leaves[: done + BATCH], done)


def addition_order(landscape: Landscape, rng: np.random.RandomState) -> NDArray[np.int64]:
    """Well-attested taxa first, with some noise."""
    occupancy = landscape.occupancy()
    return np.argsort(-occupancy * rng.uniform(1, 1.5, len(occupancy)), kind="stable")


def conform(draft: Tree, constraint: Tree | None, fallback: Tree | None = None) -> Joins:
    """A binary tree on all taxa that obeys the constraint and keeps what it can of a draft.

    Where the draft is silent, it follows the fallback.
    """
    if is_binary(draft) and constraint is None:
        return to_joins(draft)
    size = len(draft.taxa)
    criterion: Criterion = displaying(Forest.of([draft]), 4 * size)
    if fallback is not None:
        criterion = Sum(criterion, displaying(Forest.of([fallback]), 1))
    lacking = np.flatnonzero(np.bincount(draft.tips, minlength=size) == 0)
    order = np.concatenate([draft.tips, lacking])
    climber = Climber(constrained(criterion, constraint), NEVER_STOP)
    climber.set_reach(3 * size, 0)
    add_stepwise(climber, order, constraint, Monitor())
    climber.hang_from(0)
    return climber.joins()
