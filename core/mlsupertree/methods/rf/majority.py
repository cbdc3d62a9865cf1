"""The majority-rule(-) supertree of Cotton & Wilkinson (2007).

It is the strict consensus of the RF medians among all trees, resolved or not. The binary medians
will not do: they can all lack a split that most source trees have.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mlsupertree.methods.rf._medians import Medians
from mlsupertree.methods.rf.objective import RobinsonFoulds
from mlsupertree.monitor import Monitor
from mlsupertree.search.exact import MAX_TAXA, separations
from mlsupertree.search.joins import to_tree
from mlsupertree.search.objective import SmallProblem
from mlsupertree.search.starts import conform
from mlsupertree.search.ties import wander
from mlsupertree.splits.characters import Splits
from mlsupertree.splits.concordance import Verdict, verdicts
from mlsupertree.splits.consensus import majority_rule, tree_of_clades
from mlsupertree.splits.distances import rf_distances
from mlsupertree.splits.weights import check_spread, fixed_point
from mlsupertree.trees import surgery
from mlsupertree.trees.profile import Profile
from mlsupertree.trees.tree import NULL, Forest, Tree
from mlsupertree.uncertainty.bootstrap import population

WEIGHT_BITS = 20
MAX_STARTS = 16
PATIENCE = 32  # drafts in a row that change nothing
WALK_PATIENCE = 128


class Majority(NamedTuple):
    tree: Tree
    score: float  # of the medians, which their consensus need not reach
    exact: bool


def majority_minus(profile: Profile, starts: Forest, monitor: Monitor) -> Majority:
    """Exact for few taxa, or if every source tree has all taxa. `starts` are good binary trees."""
    check_spread(profile, profile.weights)
    weights = fixed_point(profile.weights, WEIGHT_BITS, profile.trees.num_tips)
    unit = profile.weights.max() / weights.max()
    trees, weights = profile.trees.take(np.flatnonzero(weights)), weights[weights > 0]
    if (trees.num_tips == len(trees.taxa)).all():
        found = majority_rule(trees, weights)
        tree = found.stripped()
        return Majority(tree, math.fsum(profile.weights * rf_distances(tree, profile.trees)), True)
    if len(trees.taxa) <= MAX_TAXA:
        tree, score = _exact(trees, weights)
        return Majority(tree, unit * score, True)
    search = _Search(trees, weights)
    for index in range(0, len(starts), -(-len(starts) // MAX_STARTS)):
        if not (index and monitor.stopped):
            search.descend(starts[index])
    idle = 0
    for draft in _drafts(profile, starts):
        if idle == PATIENCE or monitor.stopped:
            break
        idle += 1
        # First the median's splits prevail over the draft's, and then the other way round.
        for constraint, fallback in (search.bound, starts[0]), (None, search.bound or starts[0]):
            if search.descend(to_tree(conform(draft, constraint, fallback), trees.taxa)):
                idle = 0
    if monitor.stopped:
        return Majority(search.consensus, unit * search.score, False)
    # Any tree that agrees with a median on each source tree's taxa is as good, so walk among those.
    pruned = surgery.canonical(surgery.induced(search.median, trees).trees)
    resolved = to_tree(conform(search.median, None, starts[0]), trees.taxa)
    idle = 0
    for tree in wander(RobinsonFoulds(Profile.of(pruned)), resolved, None, 1):
        if idle == WALK_PATIENCE or monitor.stopped:
            break
        before = search.consensus.num_nodes
        idle = 0 if search.descend(tree) or search.consensus.num_nodes < before else idle + 1
    return Majority(search.consensus, unit * search.score, False)


def _drafts(profile: Profile, starts: Forest) -> Iterator[Tree]:
    """Trees whose splits may be worth adding to a median."""
    yield starts[0]
    for _ in range(2):
        yield from (profile.trees[index] for index in population(profile).tolist())


def _exact(trees: Forest, weights: NDArray[np.int64]) -> tuple[Tree, float]:
    """A split of the pruned tree adds one to the distance, or takes one off if it is shared."""
    size = len(trees.taxa)
    members = np.arange(2**size)[:, None] >> np.arange(size) & 1
    digits, count = members @ 3 ** np.arange(size), members.sum(axis=1)
    bits = np.where(trees.taxon == NULL, 0, 1 << np.maximum(trees.taxon, 0))
    splits = Splits(trees, weights.astype(np.float64))
    on_set = np.zeros(2**size, np.int64)
    np.add.at(on_set, np.add.reduceat(bits, trees.start[:-1]), splits.tree_weights)
    x = y = np.zeros(1, np.int64)
    for taxon in range(size):
        x, y = np.concatenate([x, x | 1 << taxon, x]), np.concatenate([y, y, y | 1 << taxon])
    possible = (x < y) & (count[x] > 1) & (count[y] > 1) & (on_set[x | y] > 0)
    x, y = x[possible], y[possible]
    cost = separations(SmallProblem(x, y, on_set[x | y]), digits, size)
    cost -= 2 * separations(SmallProblem(*splits.masks(), splits.weights), digits, size)
    least, words = Medians(cost, digits).solve()
    clades = 2 * np.flatnonzero(words[:, None] >> np.arange(64, dtype=np.uint64) & np.uint64(1))
    tree = tree_of_clades(trees.taxa, [np.flatnonzero(members[clade]) for clade in clades])
    return tree, (least + int(splits.weights.sum())) * (weights.max() / splits.tree_weights.max())


class _Search:
    """Contracts binary trees for as long as that loses nothing, and keeps the best it meets."""

    median: Tree
    consensus: Tree

    def __init__(self, trees: Forest, weights: NDArray[np.int64]) -> None:
        self.trees, self.weights = trees, weights
        self.score = math.inf

    @property
    def bound(self) -> Tree | None:
        return self.median if (self.median.taxon == NULL).sum() > 1 else None

    def distance(self, tree: Tree) -> int:
        return int(self.weights @ rf_distances(tree, self.trees))

    def descend(self, tree: Tree) -> bool:
        """Did it lead to a better tree than any before?"""
        before, score = self.score, self.distance(tree)
        while True:
            votes = verdicts(tree, self.trees).weights(self.weights.astype(np.float64))
            worth = 2 * votes[:, Verdict.AGREES] - votes.sum(axis=1)  # what contracting would cost
            worth[(tree.taxon != NULL) | (tree.parent == NULL)] = math.inf
            if not (weak := worth < 0).any():
                weak = worth == 0
                self.record(tree, weak, score)
                if not weak.any():
                    return self.score < before
            contracted = surgery.collapse(tree, weak)
            if (after := self.distance(contracted)) > score + worth.min():
                contracted = surgery.collapse(tree, _apart(tree, weak, worth))
                after = self.distance(contracted)
            tree, score = contracted, after

    def record(self, tree: Tree, dispensable: NDArray[np.bool_], score: int) -> None:
        if score > self.score:
            return
        needed = surgery.collapse(tree, dispensable)
        if score == self.score:
            shared = verdicts(needed, surgery.as_forest(self.consensus)).counts()[:, Verdict.AGREES]
            needed = surgery.collapse(needed, shared == 0)
        self.median, self.consensus, self.score = tree, needed, score


def _apart(tree: Tree, weak: NDArray[np.bool_], worth: NDArray[np.float64]) -> NDArray[np.bool_]:
    """Weak branches, the worst first, of which no two touch. Their worths then add up."""
    chosen, used = np.zeros((2, tree.num_nodes), bool)
    nodes = np.flatnonzero(weak)
    for node in nodes[np.argsort(worth[nodes], kind="stable")].tolist():
        if not (used[node] or used[tree.parent[node]]):
            chosen[node] = used[node] = used[tree.parent[node]] = True
    return chosen
