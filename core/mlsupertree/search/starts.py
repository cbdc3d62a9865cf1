"""Trees to search from."""

import numpy as np
from numpy.typing import NDArray

from mlsupertree.criteria.characters import SCORE_BITS, displaying
from mlsupertree.criteria.objective import Landscape
from mlsupertree.kernels.characters import Sum
from mlsupertree.kernels.climber import Climber
from mlsupertree.kernels.criterion import Criterion
from mlsupertree.search.joins import Joins, is_binary, to_joins
from mlsupertree.tree import Forest, Tree

NEVER_STOP = np.zeros(1, np.uint8)  # A tree that lacks taxa is no answer.


def constrained(criterion: Criterion, constraint: Tree | None) -> Criterion:
    """Makes each split of the constraint outweigh any change in the criterion."""
    if constraint is None:
        return criterion
    return Sum(criterion, displaying(Forest.of([constraint]), 2**SCORE_BITS))


def add_stepwise(climber: Climber, order: NDArray[np.integer], constraint: Tree | None) -> Joins:
    """Adds the taxa one by one, those of the constraint first."""
    bound = np.isin(order, [] if constraint is None else constraint.tips)
    leaves = np.concatenate([order[bound], order[~bound]]).astype(np.int32)
    done = max(2, int(bound.sum()))
    # However much the criterion loses on the way, a walk must reach the places that are allowed.
    slack, climber.slack = climber.slack, 2**SCORE_BITS
    climber.add_leaves(leaves[:done], 0)
    climber.slack = slack
    climber.add_leaves(leaves, done)
    climber.hang_from(0)
    return climber.joins()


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
    criterion: Criterion = displaying(Forest.of([draft]), size)
    if fallback is not None:
        criterion = Sum(criterion, displaying(Forest.of([fallback]), 1))
    order = np.concatenate([draft.tips, np.setdiff1d(np.arange(size), draft.tips)])
    climber = Climber(constrained(criterion, constraint), NEVER_STOP)
    climber.set_reach(3 * size, 0)
    return add_stepwise(climber, order, constraint)
