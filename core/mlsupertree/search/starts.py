"""Trees to search from."""

import numpy as np
from numpy.typing import NDArray

from mlsupertree.arrays import Floats, Indices, Mask
from mlsupertree.search._climber import Climber
from mlsupertree.search._starts import earlier_neighbours, weigh_taxa
from mlsupertree.search.joins import Joins, to_joins
from mlsupertree.splits._characters import Sum
from mlsupertree.splits._criterion import Criterion
from mlsupertree.splits.characters import SCORE_BITS, displaying
from mlsupertree.splits.distances import split_counts
from mlsupertree.trees.tree import NULL, Forest, Tree

NEVER_STOP = np.zeros(1, np.uint8)
# Where the source trees are silent, a walk would cover the whole tree. On 30,000 taxa the mean walk
# has 5 visits, and a limit of 200 cost no score.
MOST_VISITS, MEAN_VISITS = 500, 50
SCOUTED = 4000  # In a larger tree, a run's taxa find their places before any of them is added.


def constrained(criterion: Criterion, constraint: Tree | None) -> Criterion:
    """Makes each split of the constraint outweigh any change in the criterion."""
    if constraint is None:
        return criterion
    return Sum(criterion, displaying(Forest.of([constraint]), 2**SCORE_BITS))


def whole_climber(
    criterion: Criterion, constraint: Tree | None, stop: NDArray[np.uint8]
) -> Climber:
    climber = Climber(constrained(criterion, constraint), stop)
    climber.most_visits, climber.mean_visits = MOST_VISITS, MEAN_VISITS
    return climber


def add_stepwise(
    climber: Climber, layout: Forest | None, constraint: Tree | None, seed: int
) -> None:
    """Adds the taxa one by one, first those whose place the trees of the layout tell best.

    Each starts its walk beside a neighbour in one of those trees. An even seed puts the
    constraint's taxa before all others. The two orders end at different local optima.
    """
    size, rng = climber.criterion.capacity, np.random.RandomState(seed)
    noise = rng.uniform(1, 1.5, size)
    bound = np.zeros(size, bool)
    if constraint is not None:
        bound[constraint.tips] = True
    early = bound & (seed % 2 == 0)
    if layout is None:
        order, near = np.lexsort((noise, ~early)), np.full(size, NULL, np.int32)
        ends = np.empty(0, np.intp)
    else:
        run, tips = _runs_by_evidence(layout, noise, early)
        # Successive walks share states if their taxa are neighbours.
        order = np.lexsort((tips, tips < 0, ~early, run))
        rank = np.where(run < SCOUTED, np.argsort(order), run)
        near = earlier_neighbours(layout.parent, layout.taxon, tips, rank)
        ends = np.flatnonzero(np.bincount(run[run >= SCOUTED]))  # np.unique would import numpy.ma.
    first, *scouted = np.split(order.astype(np.int32), ends)
    climber.begin(first[0], first[1])
    climber.add_leaves(first[2:], near, bound.view(np.uint8))
    for leaves in scouted:
        # Each change far from the last one rebuilds the large states near the top of the tree.
        position = np.zeros(2 * size, np.intp)
        nodes = climber.preorder()
        position[nodes] = np.arange(len(nodes))
        climber.scout(leaves[np.argsort(position[near[leaves]], kind="stable")], near)
        leaves = leaves[np.lexsort((position[near[leaves]], ~early[leaves]))]
        climber.add_leaves(leaves, near, bound.view(np.uint8))


def _runs_by_evidence(layout: Forest, noise: Floats, early: Mask) -> tuple[Indices, Indices]:
    """The run in which to add each taxon, and its tip in the tree that then says most about it.

    A taxon added before its trees have others in place lands anywhere, and takes its clade along.
    So the taxa are weighed anew for each run, which adds a quarter to the tree.
    """
    size = len(noise)
    run, tips = np.full((2, size), NULL)
    done = 0
    while done < size:
        placed = run != NULL
        evidence = weigh_taxa(layout.start, layout.taxon, placed.view(np.uint8), tips) * noise
        count = min(max(4, done // 4), size - done)
        run[np.lexsort((-evidence, ~early, placed))[:count]] = done
        done += count
    return run, tips


def is_ready(draft: Tree, constraint: Tree | None) -> bool:
    """Whether a tree is binary, holds all taxa and obeys the constraint."""
    if not draft.is_binary or len(draft.tips) < len(draft.taxa):
        return False
    if constraint is None:
        return True
    counts = split_counts(draft, Forest.of([constraint]))
    return bool(counts.shared[0] == counts.own[0])


def conform(draft: Tree, constraint: Tree | None, fallback: Tree | None = None) -> Joins:
    """A binary tree on all taxa that obeys the constraint and keeps what it can of a draft.

    Where the draft is silent, it follows the fallback.
    """
    if is_ready(draft, constraint):
        return to_joins(draft)
    size = len(draft.taxa)
    criterion: Criterion = displaying(Forest.of([draft]), 4 * size)
    if fallback is not None:
        criterion = Sum(criterion, displaying(Forest.of([fallback]), 1))
    climber = whole_climber(criterion, constraint, NEVER_STOP)
    climber.set_reach(3 * size, 0)
    add_stepwise(climber, Forest.of([draft]), constraint, 0)
    climber.hang_from(0)
    return climber.joins()
