"""Turns the splits of source trees into the character kernel, with exact integer weights."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from mlsupertree.arrays import MIX
from mlsupertree.memory import require_memory
from mlsupertree.splits._characters import Characters, DenseCharacters, hash_clades
from mlsupertree.splits.weights import fixed_point
from mlsupertree.trees.tree import NULL, Forest

SCORE_BITS = 106  # Criteria stay below this, and constraints count above it.
FINEST = 2**12  # A vote scores at least this, so that temperatures can be fractions of it.
# A dense state has a block for each 64 splits, and a sparse one a part for each source tree.
# With up to so many blocks for each part of a leaf, the dense kernel was the faster.
BLOCKS_PER_PART = 25
SPLITS, STEPS, BRANCHES, TRUST = range(4)  # the kernel's layers
Levels = tuple[int, ...]  # a number per layer; those left off are 0
Multipliers = Callable[[tuple[float, ...] | None], Levels]


def part_of(score: int, share: float) -> int:
    """A share of a score, in whole numbers: scores are too wide for a float."""
    return score * round(1024 * share) >> 10


@dataclass(frozen=True)
class Ranking:
    """Multipliers that put the kernel's layers in a strict order, within one number."""

    order: tuple[int, ...]  # layers, from the criterion down to the last tie-breaker
    strict: Levels
    vote: int  # a typical character's weight

    @classmethod
    def of(cls, order: tuple[int, ...], bounds: Levels, vote: int) -> Ranking:
        """No layer can change by more than its bound.

        Where bits run short, the tie-breakers move closer together, and then the first of them
        goes. The criterion stays above all.
        """
        for squeeze in range(SCORE_BITS):
            strict = [0] * len(bounds)
            below = max(0, FINEST // vote - 1)
            for layer in reversed(order):
                strict[layer] = (below if layer == order[0] else below >> squeeze) + 1
                below += strict[layer] * bounds[layer]
            if not below >> SCORE_BITS:
                return cls(order, tuple(strict), vote)
        assert len(order) > 1
        return cls.of((order[0], *order[2:]), bounds, vote)

    @property
    def unit(self) -> int:
        return self.strict[self.order[0]] * self.vote

    def __call__(self, guide: tuple[float, ...] | None) -> Levels:
        """A guide has no share for `TRUST`, which is slow to count."""
        if guide is None:
            return self.strict
        levels = [0] * len(self.strict)
        guided = (layer for layer in self.order if layer != TRUST)
        for layer, share in zip(guided, (1, *guide), strict=False):
            whole = self.unit if layer == BRANCHES else self.unit // self.vote
            levels[layer] = part_of(whole, share)
        return tuple(levels)


class Splits:
    """The distinct splits of canonical trees, in an order that does not depend on the trees'."""

    def __init__(
        self, trees: Forest, weights: NDArray[np.float64], factors: NDArray[np.int64] | None = None
    ) -> None:
        """`weights` are by tree. `factors`, by node, multiply them split by split."""
        self.trees = trees
        hashes, self._size = hash_clades(trees.start, trees.parent, trees.taxon)
        num_tips = trees.num_tips
        roots = trees.start[1:] - 1
        self._partial = roots[(weights > 0) & (num_tips < len(trees.taxa))]

        shapes = np.add.reduceat(hashes * (hashes >> np.uint64(32)), trees.start[:-1])
        self._order = np.flatnonzero(weights > 0)[np.argsort(shapes[weights > 0])]

        is_split = trees.is_split
        clades = np.flatnonzero(is_split)
        owner = np.repeat(np.arange(len(trees)), trees.count(is_split))
        factor = np.ones(len(clades), np.int64) if factors is None else factors[clades]
        voting = (weights[owner] > 0) & (factor > 0)
        clades, owner, factor = clades[voting], owner[voting], factor[voting]
        unit_bits = (int(np.sum(num_tips[owner])) * len(owner)).bit_length()
        # The weights enter a score twice, in the criterion and in a tie-breaker.
        bits = int(np.clip((SCORE_BITS - 16 - unit_bits) // 2, 16, 36))
        self.tree_weights = fixed_point(weights, bits, num_tips * int(factor.max(initial=1)))
        whole = self.tree_weights[owner] * factor

        # A canonical clade never holds its tree's lowest taxon, so equal splits have equal keys.
        keys = hashes[clades] + hashes[roots][owner] * MIX
        _, first, copy_of = np.unique(keys, return_index=True, return_inverse=True)
        merged = np.zeros(len(first), np.int64)
        np.add.at(merged, copy_of, whole)
        # Words whose splits share a weight are counted faster, and a taxon set keeps states sparse.
        sets = hashes[roots][owner[first]]
        order = np.lexsort((sets, merged))
        self.weights, self._sets = merged[order], sets[order]
        self._clades, self._roots = clades[first][order], roots[owner[first]][order]

        self.vote = int(np.sort(whole)[len(owner) // 2]) if len(owner) else 1
        self.trust = np.zeros(len(first), np.int64)
        self._votes, self._vote_weights, self._vote_trust = clades, whole, np.zeros_like(whole)
        support = trees.support[clades]
        if not np.isnan(support).all():
            shares = np.nan_to_num(support, nan=0.5) * np.minimum(whole / self.vote, 2**20)
            self._vote_trust = np.round(100 * shares).astype(np.int64)
            np.add.at(self.trust, copy_of, self._vote_trust)
            self.trust = self.trust[order]
        total = int(self.weights.sum())
        self.bounds = (
            total,
            total * int(num_tips.max()) // 2,
            len(self._partial) * len(trees.taxa),
            int(self.trust.sum()),
        )

    @cached_property
    def voters(self) -> Forest:
        """The trees that have weight, in an order that depends on their topologies alone."""
        return self.trees.take(self._order)

    def criterion(self, multipliers: Multipliers) -> Characters:
        """The kind of kernel that suits the trees. Either way, memory follows their size."""
        parts = self.trees.num_tips[self._order].sum() / len(self.trees.taxa)
        is_sparse = len(self.weights) // 64 > BLOCKS_PER_PART * max(parts, 1)
        return self.sparse(multipliers) if is_sparse else self.dense(multipliers)

    def sparse(self, multipliers: Multipliers) -> Characters:
        from mlsupertree.splits._sparse import SparseCharacters

        index = np.full(len(self.trees.parent), NULL)
        index[self._votes] = np.arange(len(self._votes))
        voters = replace(self.trees, branch_columns={"vote": index}).take(self._order)
        index = voters.branch_columns["vote"]
        votes = index[index != NULL]
        weights, trust = self._vote_weights[votes], self._vote_trust[votes]
        return SparseCharacters(voters, index != NULL, weights, trust, multipliers)

    def dense(self, multipliers: Multipliers) -> Characters:
        trees = self.trees
        sources = self._partial if multipliers(None)[BRANCHES] else self._partial[:0]
        # The leaves and the subtrees below nodes, at half a byte for each split.
        require_memory(len(trees.taxa) * len(self.weights), "the search")
        kernel = DenseCharacters(len(trees.taxa), self.weights, len(sources), multipliers)
        kernel.load_clades(trees.taxon, self._size, self._clades, self._roots, self._sets)
        kernel.load_trust(self.trust)
        kernel.load_inputs(trees.taxon, self._size, sources)
        return kernel

    def masks(self) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """The two sides of each split as bit masks. For small sets of taxa."""
        taxon = self.trees.taxon
        bits = np.where(taxon == NULL, 0, np.int64(1) << np.maximum(taxon, 0).astype(np.int64))
        before = np.concatenate([[0], np.cumsum(bits)])
        inside, whole = (
            before[nodes + 1] - before[nodes + 1 - self._size[nodes]]
            for nodes in (self._clades, self._roots)
        )
        return whole - inside, inside


def displaying(trees: Forest, per_split: int) -> Characters:
    """Scores so much for each displayed split of these trees, under any guide."""
    return Splits(trees, np.ones(len(trees))).criterion(lambda _: (per_split, 0, 0))
