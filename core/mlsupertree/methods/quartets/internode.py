"""Mean internode distances between taxa, whose neighbour-joining tree starts the quartet search."""

from __future__ import annotations

from concurrent.futures import ThreadPoolExecutor

import numpy as np
from numpy.typing import NDArray

from mlsupertree.methods.quartets._genes import Genes, children
from mlsupertree.methods.quartets._internode import COUNT_SHIFT, add_distances

MAX_UNKNOWN = 0.2
NEIGHBOURS = 32
BLOCK = 256


def internode_distances(
    genes: Genes, weights: NDArray[np.int64], threads: int
) -> NDArray[np.float64] | None:
    """The matrix, or `None` if too many pairs are in no gene together."""
    size, child = genes.num_taxa, children(genes)
    sums = np.zeros((size, size), np.uint64)
    with ThreadPoolExecutor(threads) as pool:
        list(
            pool.map(
                lambda part: add_distances(genes, child, weights, sums, part, threads),
                range(threads),
            )
        )

    # In place and by blocks, so that there is only one matrix.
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
