"""All the best trees on a few taxa."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from mlsupertree.monitor import Monitor
from mlsupertree.search._shortest import BranchAndBound
from mlsupertree.search.joins import to_tree
from mlsupertree.search.objective import Landscape, SmallProblem
from mlsupertree.splits.characters import Splits
from mlsupertree.trees.tree import Forest, Tree

MAX_TAXA = 12
FORBIDDEN = -(2**61)


def best_trees(
    landscape: Landscape, constraint: Tree | None, work: float, monitor: Monitor
) -> Optima | Shortest | None:
    """Nothing if the taxa are too many, or if parsimony would take more than this work."""
    taxa = landscape.taxa
    problem = landscape.small_problem() if len(taxa) <= MAX_TAXA else None
    if problem is None:
        return None
    if not problem.parsimony:
        return Optima(problem, taxa, constraint)
    sides, weights = np.array([problem.side_0, problem.side_1]), problem.weights
    if constraint is not None:
        # A split's second step outweighs all the steps that any character takes past its first.
        forced = np.array(Splits(Forest.of([constraint]), np.ones(1)).masks())
        heavy = np.full(forced.shape[1], (len(taxa) // 2 - 1) * weights.sum() + 1)
        sides, weights = np.hstack([sides, forced]), np.append(weights, heavy)
    sides = np.pad(sides, ((0, 0), (0, -len(weights) % 64)))
    holds = sides >> np.arange(len(taxa))[:, None, None] & 1
    words = np.packbits(holds, axis=2, bitorder="little").view("<u8")
    states = np.ascontiguousarray(words.transpose(0, 2, 1).reshape(len(taxa), -1))
    clades = BranchAndBound(states, weights, int(work), monitor.flag).solve()
    return None if clades is None else Shortest(clades, taxa)


class Shortest:
    """As `Optima`, under parsimony. A row of `clades` is a tree's bit masks, in postorder."""

    def __init__(self, clades: NDArray[np.int32], taxa: tuple[str, ...]) -> None:
        self.clades, self.taxa, self.count = clades, taxa, len(clades)

    def __getitem__(self, rank: int) -> Tree:
        joins, stack = [], []
        for clade in self.clades[rank].tolist():
            if clade.bit_count() == 1:
                stack.append(clade.bit_length() - 1)
            else:
                joins.append((stack.pop(), stack.pop()))
                stack.append(len(self.taxa) + len(joins) - 1)
        return to_tree(np.array(joins, np.int32), self.taxa)

    def shares(self) -> NDArray[np.float64]:
        shares = np.bincount(self.clades.ravel(), minlength=2 ** len(self.taxa)) / self.count
        shares[[1, -1]] = 1
        return shares


class Optima:
    """All binary trees that display the greatest weight of splits, and the constraint's splits.

    They come from dynamic programming over subsets. A tree displays a partial split on a path of
    branches, or not at all. A path has one more branch than inner nodes, so the displayed weight is
    a sum over branches less a sum over nodes, and each term is an entry of one table: the weight of
    the splits with one side in X and the other in Y.
    """

    def __init__(
        self, problem: SmallProblem, taxa: tuple[str, ...], constraint: Tree | None = None
    ) -> None:
        self.taxa = taxa
        size = len(taxa)
        self._all = everyone = 2**size - 1
        subsets = np.arange(everyone + 1)
        members = subsets[:, None] >> np.arange(size) & 1
        digits = members @ 3 ** np.arange(size)
        table = separations(problem, digits, size)

        def separated(x: NDArray[np.int64], y: NDArray[np.int64]) -> NDArray[np.int64]:
            return table[digits[x] + 2 * digits[y]]

        branch = separated(subsets, everyone - subsets)
        if constraint is not None:
            for one, other in zip(
                *Splits(Forest.of([constraint]), np.ones(1)).masks(), strict=True
            ):
                straddles = ((subsets & side) % side > 0 for side in (one, other))
                branch[np.logical_and(*straddles)] = FORBIDDEN

        a, b = _disjoint_pairs(size)
        clade, rest = a | b, everyone - (a | b)
        node = separated(a, b) + separated(a, rest) + separated(b, rest)
        best = np.zeros(everyone + 1, np.int64)
        ways = np.ones(everyone + 1, np.int64)
        clade_size = members.sum(axis=1).astype(np.int8)[clade]
        is_best = np.zeros(len(a), bool)
        for level in range(2, size):
            pairs = np.flatnonzero(clade_size == level).reshape(-1, 2 ** (level - 1) - 1)
            clades = clade[pairs[:, 0]]
            scores = best[a[pairs]] + best[b[pairs]] - node[pairs]
            top = scores.max(axis=1)
            is_best[pairs] = scores == top[:, None]
            best[clades] = np.maximum(top + branch[clades], FORBIDDEN)
            ways[clades] = (ways[a[pairs]] * ways[b[pairs]] * is_best[pairs]).sum(axis=1)
        self._clade, self._first, self._ways = clade[is_best], a[is_best], ways
        self.count = int(ways[everyone - 1])

    def __getitem__(self, rank: int) -> Tree:
        """One of the `count` trees."""
        joins: list[tuple[int, int]] = []

        def build(clade: int, rank: int) -> int:
            if clade.bit_count() == 1:
                return clade.bit_length() - 1
            low, high = np.searchsorted(self._clade, [clade, clade + 1])
            for first in map(int, self._first[low:high]):
                ways = int(self._ways[first]), int(self._ways[clade - first])
                if rank < ways[0] * ways[1]:
                    joins.append(
                        (build(first, rank % ways[0]), build(clade - first, rank // ways[0]))
                    )
                    return len(self.taxa) + len(joins) - 1
                rank -= ways[0] * ways[1]
            raise IndexError(rank)

        build(self._all - 1, rank)
        return to_tree(np.array(joins, np.int32), self.taxa)

    def shares(self) -> NDArray[np.float64]:
        """By bit mask, the share of the trees that have each clade that lacks taxon 0."""
        ways, around = self._ways, np.zeros_like(self._ways)
        around[-2] = 1
        edges = np.searchsorted(self._clade, np.arange(self._all + 1))
        for clade in range(self._all - 1, 0, -2):
            if around[clade]:
                first = self._first[edges[clade] : edges[clade + 1]]
                around[first] += around[clade] * ways[clade - first]
                around[clade - first] += around[clade] * ways[first]
        shares = around * ways / self.count
        shares[[1, -1]] = 1
        return shares

    def __iter__(self) -> Iterator[Tree]:
        return (self[rank] for rank in range(self.count))


def all_trees(taxa: tuple[str, ...], constraint: Tree | None) -> Iterator[Tree]:
    """Every binary tree that displays the constraint: with no splits to weigh, all are best."""
    nothing = np.empty(0, np.int64)
    return iter(Optima(SmallProblem(nothing, nothing, nothing), taxa, constraint))


def separations(problem: SmallProblem, digits: NDArray[np.int64], size: int) -> NDArray[np.int64]:
    """The table, indexed by a ternary digit per taxon: 1 in X, 2 in Y, 0 in neither."""
    table = np.zeros(3**size, np.int64)
    for x, y in (problem.side_0, problem.side_1), (problem.side_1, problem.side_0):
        np.add.at(table, digits[x] + 2 * digits[y], problem.weights)
    for taxon in range(size):
        by_digit = table.reshape(-1, 3, 3**taxon)
        by_digit[:, 1:] += by_digit[:, :1].copy()
    return table


def _disjoint_pairs(size: int) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Each unordered pair of disjoint, non-empty sets without taxon 0, sorted by their union."""
    a = b = np.zeros(1, np.int64)
    for taxon in range(1, size):
        a, b = np.concatenate([a, a | 1 << taxon, a]), np.concatenate([b, b, b | 1 << taxon])
    pairs = np.flatnonzero((a > 0) & (a < b))
    pairs = pairs[np.argsort((a | b)[pairs].astype(np.uint16), kind="stable")]
    return a[pairs], b[pairs]
