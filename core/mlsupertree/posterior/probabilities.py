"""The probabilities of splits, from a sample of trees, and how well its chains agree on them."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import ClassVar, TypedDict

import numpy as np
from numpy.typing import NDArray

from mlsupertree.posterior._clades import KeyTable
from mlsupertree.posterior.sources import clade_hashes
from mlsupertree.trees.surgery import as_forest
from mlsupertree.trees.tree import Forest, Tree

COMMON = 0.1  # Only splits so frequent in some chain count towards the spread, as in MrBayes.
DISPUTE = 0.5  # a difference between two chains' frequencies of one split


class Counts(TypedDict):
    """How many of a chain's `size` trees have each split."""

    keys: NDArray[np.uint64]
    counts: NDArray[np.integer]
    size: int


def split_counts(trees: Forest) -> Counts:
    """Of canonical trees on all the taxa."""
    keys, counts = np.unique(_keys(trees)[trees.is_split], return_counts=True)
    return {"keys": keys, "counts": counts, "size": len(trees)}


def pooled(parts: list[Counts]) -> Counts:
    keys, counts = _side_by_side(parts)
    size = sum(part["size"] for part in parts)
    return {"keys": keys, "counts": counts.sum(axis=0, dtype=np.int32), "size": size}


def _side_by_side(parts: list[Counts]) -> tuple[NDArray[np.uint64], NDArray[np.int32]]:
    """All their keys in order, and a row of counts for each part."""
    # Without a second result, this would import numpy.ma.
    keys, place = np.unique(np.concatenate([part["keys"] for part in parts]), return_inverse=True)
    counts = np.zeros((len(parts), len(keys)), np.int32)
    row = np.repeat(np.arange(len(parts)), [len(part["keys"]) for part in parts])
    counts[row, place] = np.concatenate([part["counts"] for part in parts])
    return keys, counts


def _keys(trees: Forest) -> NDArray[np.uint64]:
    hashes = clade_hashes(trees)
    return np.minimum(hashes, hashes[-1] - hashes)


@dataclass(frozen=True)
class Convergence:
    """`spread` is the mean standard deviation of the splits' frequencies between chains.

    On `disputed` splits, two chains differ by more than `DISPUTE`.
    """

    LIMIT: ClassVar[float] = 0.05  # of the error, which then adds about 2% to the Brier score

    spread: float
    disputed: int
    num_chains: int

    @property
    def error(self) -> float:
        """By how much chance alone moves a probability, which is the mean of the chains'."""
        return self.spread / math.sqrt(self.num_chains)

    @property
    def reached(self) -> bool:
        return self.error <= self.LIMIT


@dataclass(frozen=True, eq=False)
class SplitProbabilities:
    """Splits, as the lesser hashes of their two sides, in order, with their probabilities."""

    taxa: tuple[str, ...]
    keys: NDArray[np.uint64]
    values: NDArray[np.float64]
    convergence: Convergence

    @classmethod
    def of(cls, taxa: tuple[str, ...], chains: list[Counts]) -> SplitProbabilities:
        sizes = np.array([chain["size"] for chain in chains])
        keys, counts = _side_by_side(chains)
        shares = counts / sizes[:, None]
        common = shares[:, shares.max(axis=0) >= COMMON]
        spread = common.std(axis=0, ddof=1).mean() if common.size and len(chains) > 1 else 0
        disputed = np.count_nonzero(np.ptp(shares, axis=0) > DISPUTE)
        values = counts.sum(axis=0) / sizes.sum()
        return cls(taxa, keys, values, Convergence(float(spread), int(disputed), len(chains)))

    def on(self, trees: Tree | Forest) -> NDArray[np.float64]:
        """For each node of canonical trees on all the taxa, the probability of the split above it.

        The trees may have polytomies. Tips and roots get `nan`.
        """
        forest = as_forest(trees)
        found = np.append(self.values, 0)[KeyTable(self.keys).positions(_keys(forest))]
        return np.where(forest.is_split, found, np.nan)
