"""The binary tree with the most expected true splits: among all trees, or among a criterion's best.

That number is the sum of the probabilities of the tree's splits, which the search can climb.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from mlsupertree.monitor import Monitor
from mlsupertree.posterior._clades import KeyTable, SplitTable
from mlsupertree.posterior.probabilities import SplitProbabilities
from mlsupertree.posterior.sampler import Posterior
from mlsupertree.posterior.sources import clade_hashes
from mlsupertree.search.joins import Joins, to_joins, to_tree
from mlsupertree.search.objective import Landscape, Tuning
from mlsupertree.search.sectorial import Improver
from mlsupertree.search.split_objective import SplitObjective
from mlsupertree.splits._characters import Sum
from mlsupertree.splits._criterion import Criterion
from mlsupertree.trees.surgery import as_forest
from mlsupertree.trees.tree import NULL, Tree

CERTAIN = 2**20  # the score of a split of probability 1
FUSED = 8  # trees of the sample
BUDGET = 0.01


@dataclass(frozen=True, eq=False)
class _Expected(Landscape):
    """The expected number of true splits, below the score of `first` if there is one."""

    probabilities: SplitProbabilities
    first: SplitObjective | None = None

    @property
    def taxa(self) -> tuple[str, ...]:
        return self.probabilities.taxa

    @property
    def tuning(self) -> Tuning:
        unit = 3 * CERTAIN if self.first else CERTAIN
        return Tuning(unit, slack=0.5, heat=(0.1, 0.4), sweeps=6, patience=2, budget=BUDGET)

    def criterion(self) -> Criterion:
        size, known = len(self.taxa), self.probabilities
        columns = np.array([[size] * size + [NULL], [*range(size), NULL]], np.int32)
        tips = clade_hashes(as_forest(Tree.bare(self.taxa, *columns)))[:-1]
        sides = KeyTable(np.append(known.keys, tips.sum() - known.keys))
        scores = np.round(CERTAIN * np.concatenate([[0], known.values, known.values]))
        table = SplitTable(tips, sides, scores.astype(np.int64))
        if self.first is None:
            return table
        levels = [0, 0, 0]
        levels[self.first.layers[0]] = 4 * CERTAIN * size
        return Sum(self.first.splits.criterion(lambda _: tuple(levels)), table)


def most_probable(posterior: Posterior, constraint: Tree | None, seed: int) -> Tree:
    """The best that a search finds."""
    if len(posterior.splits.taxa) < 4:
        return posterior.thinned(1)[0]
    return to_tree(_best(posterior, constraint, seed), posterior.splits.taxa)


def likeliest_tie(
    posterior: Posterior, objective: SplitObjective, tree: Tree, constraint: Tree | None, seed: int
) -> Tree:
    """The same, among the trees that score as well as this one under the objective."""
    if len(tree.taxa) < 4:
        return tree
    improver = Improver(_Expected(posterior.splits, objective), constraint, 1, Monitor())
    free = _best(posterior, constraint, seed)
    settled = improver.settle(improver.fused(to_joins(tree), free), seed, 1, None).joins
    return to_tree(improver.fused(settled, free), tree.taxa)


def _best(posterior: Posterior, constraint: Tree | None, seed: int) -> Joins:
    improver = Improver(_Expected(posterior.splits), constraint, 1, Monitor())
    trees = posterior.thinned(FUSED)
    best = to_joins(trees[0])
    for index in range(1, len(trees)):
        best = improver.fused(best, to_joins(trees[index]))
    return improver.settle(best, seed, 1, None).joins
