"""What the gene trees' quartets say about each branch of a species tree.

The posterior and the length are those of Sayyari & Mirarab (2016), with a Yule prior of rate 1/2.
The polytomy test is that of Sayyari & Mirarab (2018).
"""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from mlsupertree.arrays import Floats, Indices
from mlsupertree.methods.quartets._genes import Genes
from mlsupertree.methods.quartets.counts import Branches
from mlsupertree.methods.quartets.objective import Quartets
from mlsupertree.trees.tree import Tree

# The chi-squared law needs more than five genes expected for each resolution.
FEWEST_FOR_TEST = 15


@dataclass(frozen=True, eq=False)
class BranchQuartets:
    """Per node, the effective number of genes for AB|CD, AC|BD and AD|BC; `nan` off branches."""

    counts: Floats

    @property
    def genes(self) -> Floats:
        return self.counts.sum(axis=1)

    @property
    def frequencies(self) -> Floats:
        """`nan` where no gene resolves the branch."""
        return self.counts / np.where(self.genes > 0, self.genes, np.nan)[:, None]

    @property
    def posteriors(self) -> Floats:
        posteriors = np.full_like(self.counts, np.nan)
        known = ~np.isnan(self.genes)
        counts = self.counts[known]
        others = np.maximum(self.genes[known, None] - counts, 0)
        logs = counts * math.log(2) + _log_beta_above_a_third(counts + 1, others + 1)
        odds = np.exp(logs - logs.max(axis=1, keepdims=True))
        posteriors[known] = odds / odds.sum(axis=1, keepdims=True)
        return posteriors

    @property
    def lengths(self) -> Floats:
        """The mode of the posterior, in coalescent units. The prior keeps it finite."""
        lengths: Floats = np.log(
            np.maximum(1 / (1.5 * (1 - self.counts[:, 0] / (self.genes + 1))), 1)
        )
        return lengths

    @property
    def polytomy_p(self) -> Floats:
        """`nan` where the genes are too few for the test."""
        expected = np.where(self.genes > FEWEST_FOR_TEST + 1e-9, self.genes / 3, np.nan)[:, None]
        p: Floats = np.exp(-((self.counts - expected) ** 2 / expected).sum(axis=1) / 2)
        return p

    @property
    def columns(self) -> dict[str, Floats]:
        """Those of the table of branches."""
        return {
            **{f"q{j}": column for j, column in enumerate(self.frequencies.T, 1)},
            **{f"pp{j}": column for j, column in enumerate(self.posteriors.T, 1)},
            "effective_genes": self.genes,
            "polytomy_p": self.polytomy_p,
            "coalescent_length": self.lengths,
        }


def branch_quartets(objective: Quartets, tree: Tree) -> BranchQuartets:
    """Unweighted, a gene casts the shares of its quartets around the branch, as in ASTRAL.

    Weighted, it casts their weights, as in wASTRAL (Zhang & Mirarab 2022). Where votes differ in
    size, they are scaled to sum to the effective number of voters, `sum(v)**2 / sum(v**2)`.
    The trees of a sample are one voter. A family always casts its quartets' weights.
    """
    profile, branches = objective.profile, Branches(tree)
    weights, size = profile.weights / profile.weights.max(), len(branches.nodes)

    def digest(numbers: Indices, genes: Genes) -> tuple[Floats, Floats]:
        """By branch: the sums of the votes and of their sizes, and the root of the squares."""
        branch, gene, votes, mass = branches.tally(genes)
        scales, sizes = weights[numbers][gene], votes[:, 0] + votes[:, 1] + votes[:, 2]
        if objective.weighting.scheme == "none" and objective.families is None:
            scales, sizes = _ratio(scales, mass), mass
        sums = np.array([np.bincount(branch, each * scales, size) for each in (*votes.T, sizes)])
        sizes = sizes * scales
        if profile.study is not None:
            voters = branch * np.int64(profile.num_trees) + profile.study[numbers][gene]
            voters, voter = np.unique(voters, return_inverse=True)
            branch, sizes = voters // profile.num_trees, np.bincount(voter, sizes).astype(float)
        # Relative to their sum, for the squares of small weights would vanish.
        squares = np.bincount(branch, _ratio(sizes, sums[3][branch]) ** 2, size)
        return sums.astype(float), sums[3] * np.sqrt(squares)

    sums, norms = np.zeros((4, size)), np.zeros(size)
    for more, norm in objective.in_batches(digest):
        sums, norms = sums + more, np.hypot(norms, norm)
    counts = np.full((tree.num_nodes, 3), np.nan)
    counts[branches.nodes] = (_ratio(sums[:3], norms) * _ratio(sums[3], norms)).T
    # Drops the rounding errors that the order of the genes leaves in the sums.
    return BranchQuartets(np.round(np.maximum(counts, 0), 9))


def gene_frequencies(objective: Quartets, tree: Tree, nodes: NDArray[np.intp]) -> Floats:
    """For the given branches and each gene, the shares of the three resolutions, or `nan`."""
    row = np.zeros(tree.num_nodes, np.intp)
    row[nodes] = np.arange(len(nodes))
    shares = np.full((3, len(nodes), objective.profile.num_trees), np.nan)

    branches = Branches(tree)

    def digest(numbers: Indices, genes: Genes) -> None:
        branch, gene, votes, _ = branches.tally(genes)
        total = votes.sum(axis=1)
        shares[:, row[branches.nodes[branch]], numbers[gene]] = votes.T / np.where(
            total > 0, total, np.nan
        )

    list(objective.in_batches(digest))
    return shares


def _ratio(above: Floats, below: Floats) -> Floats:
    """0 where there is nothing to divide by."""
    return above / np.where(below > 1e-300, below, np.inf)


def _log_beta_above_a_third(a: Floats, b: Floats) -> Floats:
    """The logarithm of the integral of `t**(a - 1) * (1 - t)**(b - 1)` from 1/3 to 1.

    SciPy's incomplete beta underflows here with a few thousand genes, and takes longer to import
    than a small run lasts. The tail that lacks the mean is a hypergeometric series.
    """
    upper = 3 * a < a + b
    first, x = np.where(upper, b, a), np.where(upper, 2 / 3, 1 / 3)
    term, series = np.ones_like(a), np.ones_like(a)
    k = 0
    while (term > 1e-16).any():
        term = term * x * (a + b + k) / (first + 1 + k)
        series += term
        k += 1
    tail = a * math.log(1 / 3) + b * math.log(2 / 3) + np.log(series / first)
    lgamma = np.vectorize(math.lgamma, otypes=[float])
    whole = lgamma(a) + lgamma(b) - lgamma(a + b)
    return np.where(upper, tail, whole + np.log1p(-np.exp(np.where(upper, -1, tail - whole))))
