"""Mean internode distances between taxa, whose neighbour-joining tree starts the quartet search."""

from __future__ import annotations

from concurrent.futures import ThreadPoolExecutor

import numpy as np
from numpy.typing import NDArray

from mlsupertree.kernels.genes import COUNT_SHIFT, Genes, add_distances

WEIGHT_STEPS = 16
MAX_PAIRS = 5e9  # Past so many pairs of tips, a sample of the genes is as good a start.
MIN_GENES = 200
MAX_UNKNOWN = 0.2
NEIGHBOURS = 32
BLOCK = 256


def internode_distances(
    genes: Genes, weights: NDArray[np.float64], threads: int
) -> NDArray[np.float64] | None:
    """The matrix, or `None` if too many pairs of taxa are in no gene together."""
    size = genes.num_taxa
    pairs = np.diff(genes.first) ** 2 / 2 * (weights > 0)
    if pairs.sum() < (1 - MAX_UNKNOWN) * (size - 1) ** 2 / 2:
        return None
    steps = np.ceil(WEIGHT_STEPS * weights / weights.max()).astype(np.int64) * _sample(genes, pairs)
    sums = np.zeros((size, size), np.uint64)
    with ThreadPoolExecutor(threads) as pool:
        list(
            pool.map(lambda part: add_distances(genes, steps, sums, part, threads), range(threads))
        )

    # In place and by blocks, for the matrix of 10,000 taxa takes 800 MB.
    distances = sums.view(np.float64)
    for low in range(0, size, BLOCK):
        rows = slice(low, low + BLOCK)
        both = sums[rows, low:] + sums[low:, rows].T
        with np.errstate(invalid="ignore"):
            means = (both % np.uint64(1 << COUNT_SHIFT)) / (both >> np.uint64(COUNT_SHIFT))
        distances[rows, low:], distances[low:, rows] = means, means.T
    np.fill_diagonal(distances, 0)
    unknown = np.isnan(distances)
    if unknown.mean() > MAX_UNKNOWN:
        return None
    if unknown.any():
        _fill(distances, unknown)
    return distances


def _sample(genes: Genes, pairs: NDArray[np.float64]) -> NDArray[np.bool_]:
    """Chooses by a hash of each gene's shape, so that the order of the genes does not matter."""
    useful = np.flatnonzero(pairs)
    wanted = max(MIN_GENES, int(len(useful) * MAX_PAIRS / pairs.sum()))
    chosen = pairs > 0
    if wanted < len(useful):
        products = genes.child[:, 0].astype(np.uint32) * genes.child[:, 1].astype(np.uint32)
        sums = np.diff(np.cumsum(products, dtype=np.uint32)[genes.first[1:] - 1], prepend=0)
        hashes = sums[useful].astype(np.uint32) * np.uint32(0x9E3779B1)
        chosen[useful] = hashes <= np.sort(hashes)[wanted]
    return chosen


def _fill(distances: NDArray[np.float64], unknown: NDArray[np.bool_]) -> None:
    """An unknown distance is taken from the nearest relative that has it, at either end."""
    typical = np.nanmean(distances[:: max(1, len(distances) // BLOCK)])
    for taxon in np.flatnonzero(unknown.any(axis=1)):
        gaps = np.flatnonzero(unknown[taxon])
        known = np.flatnonzero(~unknown[taxon])
        near = known[np.argsort(distances[taxon, known], kind="stable")[:NEIGHBOURS]]
        has = ~unknown[np.ix_(near, gaps)]
        borrowed = distances[near[has.argmax(axis=0)], gaps]
        distances[taxon, gaps] = np.where(has.any(axis=0), borrowed, typical)
    one, other = np.nonzero(unknown)
    distances[one, other] = (distances[one, other] + distances[other, one]) / 2
