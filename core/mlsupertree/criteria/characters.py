"""Turns the splits of input trees into the character kernel, with exact integer weights."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from mlsupertree.kernels.characters import CharacterCriterion, hash_clades
from mlsupertree.tree import NULL, Forest

SCORE_BITS = 106  # Criteria stay below this, and constraints count above it.
FINEST = 2**12  # A vote scores at least this, so that temperatures can be fractions of it.
SPLITS, STEPS, BRANCHES = range(3)
Levels = tuple[int, int, int]
Multipliers = Callable[[tuple[float, ...] | None], Levels]


def fixed_point(weights: NDArray[np.float64], bits: int) -> NDArray[np.int64]:
    """Whole numbers below `2**bits` in the same ratios: exactly, if the weights are short decimals.

    No positive weight becomes zero.
    """
    largest = weights.max()
    for digits in range(13):
        scaled = weights * 10.0**digits
        if scaled.max() >= 2**bits:
            break
        whole = np.round(scaled).astype(np.int64)
        if (np.abs(scaled - whole) <= 1e-15 * scaled).all():
            return whole // max(1, np.gcd.reduce(whole))
    return np.maximum(np.round(weights / largest * 2.0 ** (bits - 1)), weights > 0).astype(np.int64)


@dataclass(frozen=True)
class Ranking:
    """Multipliers that put the kernel's three layers in a strict order, within one number."""

    order: tuple[int, ...]  # layers, from the criterion down to the last tie-breaker
    strict: Levels
    vote: int  # a typical character's weight

    @classmethod
    def of(cls, order: tuple[int, ...], bounds: Levels, vote: int) -> Ranking:
        """`bounds` exceed what each layer can change by."""
        strict = [0, 0, 0]
        below = max(0, FINEST // vote - 1)
        for layer in reversed(order):
            strict[layer] = below + 1
            below += strict[layer] * bounds[layer]
        if below >> SCORE_BITS and len(order) > 1:
            return cls.of(order[:-1], bounds, vote)
        return cls(order, (strict[0], strict[1], strict[2]), vote)

    @property
    def unit(self) -> int:
        return self.strict[self.order[0]] * self.vote

    def __call__(self, guide: tuple[float, ...] | None) -> Levels:
        if guide is None:
            return self.strict
        levels = [0, 0, 0]
        for layer, share in zip(self.order, (1, *guide), strict=False):
            whole = self.unit if layer == BRANCHES else self.unit // self.vote
            levels[layer] = whole * round(1024 * share) >> 10
        return levels[0], levels[1], levels[2]


class Splits:
    """The distinct splits of canonical trees, in an order that does not depend on the trees'."""

    def __init__(self, trees: Forest, weights: NDArray[np.float64]) -> None:
        self.trees = trees
        hashes, self._size = hash_clades(trees.start, trees.parent, trees.taxon)
        num_tips = trees.num_tips
        roots = trees.start[1:] - 1
        self._partial = roots[(weights > 0) & (num_tips < len(trees.taxa))]

        is_split = (trees.taxon == NULL) & (trees.parent != NULL)
        clades = np.flatnonzero(is_split)
        owner = np.repeat(np.arange(len(trees)), trees.count(is_split))
        clades, owner = clades[weights[owner] > 0], owner[weights[owner] > 0]
        unit_bits = int(np.sum(num_tips[owner]) * len(owner)).bit_length()
        whole = fixed_point(weights, int(np.clip((SCORE_BITS - 24 - unit_bits) // 2, 20, 36)))

        # A canonical clade never holds its tree's lowest taxon, so equal splits have equal keys.
        keys = hashes[clades] + hashes[roots][owner] * np.uint64(0x9E3779B97F4A7C15)
        _, first, copy_of = np.unique(keys, return_index=True, return_inverse=True)
        merged = np.zeros(len(first), np.int64)
        np.add.at(merged, copy_of, whole[owner])
        # Words whose splits share a weight are counted faster, and a taxon set keeps states sparse.
        sets = hashes[roots][owner[first]]
        order = np.lexsort((sets, merged))
        self.weights, self._sets = merged[order], sets[order]
        self._clades, self._roots = clades[first][order], roots[owner[first]][order]

        self.vote = int(np.median(whole[owner])) if len(owner) else 1
        total = sum(map(int, self.weights))
        self.bounds = (
            total,
            total * int(num_tips.max()) // 2,
            len(self._partial) * len(trees.taxa),
        )

    def criterion(self, multipliers: Multipliers) -> CharacterCriterion:
        trees = self.trees
        inputs = self._partial if multipliers(None)[BRANCHES] else self._partial[:0]
        kernel = CharacterCriterion(len(trees.taxa), self.weights, len(inputs), multipliers)
        kernel.load_clades(trees.taxon, self._size, self._clades, self._roots, self._sets)
        kernel.load_inputs(trees.taxon, self._size, inputs)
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


def displaying(trees: Forest, per_split: int) -> CharacterCriterion:
    """Scores so much for each displayed split of these trees, under any guide."""
    return Splits(trees, np.ones(len(trees))).criterion(lambda _: (per_split, 0, 0))
