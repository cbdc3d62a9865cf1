"""Trees that the quartet search starts from."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from itertools import count

import numpy as np

from mlsupertree.arrays import Floats, Mask
from mlsupertree.methods.quartets._cherries import pick_cherries
from mlsupertree.methods.quartets._genes import Genes, draws, shape_hashes
from mlsupertree.methods.quartets.internode import MAX_UNKNOWN, internode_distances
from mlsupertree.methods.quartets.tagged import Tagged
from mlsupertree.trees.joining import neighbour_joining
from mlsupertree.trees.surgery import canonical, from_parents
from mlsupertree.trees.tree import Forest, Tree

# With fewer genes than this for the average pair of taxa, many trees tie and distances mislead.
SPARSE = 8
# So many for the average pair make a start. More would save the search less than they cost.
START_DEPTH = 300
WEIGHT_STEPS = 16
# Neighbour joining costs the square of the taxa. Up to so many, that is no more than cherries cost.
FEW_TAXA = 250
# Sparse genes have few pairs, and only the matrix sets a limit: 200 MB.
MAX_JOINED_TAXA = 5000


def depth_of(trees: Forest, weights: Floats) -> float:
    """The number of genes that hold the average pair of taxa."""
    return float(np.sum(np.minimum(trees.num_tips[weights > 0] / len(trees.taxa), 1) ** 2))


def sample_of(trees: Forest, share: float) -> Mask:
    """About this share of the genes. They are drawn by their shapes, whatever their order."""
    return draws(shape_hashes(trees), 0) < share


def rough_trees(
    source: Tagged, weights: Floats, threads: int, by_parsimony: Callable[[], Tree]
) -> Iterator[Tree]:
    """Trees of the genes and then of resamples, and MRP trees where the genes overlap little."""
    taxa, depth = source.trees.taxa, depth_of(source.trees, weights)
    sketches, sparse = min(max(3, 2000 // len(taxa)), 12), depth < SPARSE
    kept, hashes = min(1, START_DEPTH / max(depth, 1)), shape_hashes(source.trees)
    connected = depth >= 1 - MAX_UNKNOWN
    for turn in count():
        drawn = draws(hashes, turn) / kept
        chosen = (drawn < 1) & (weights > 0)
        if not chosen.any():  # Genes of one shape are all drawn or none.
            chosen = weights > 0
        # Exponential factors, as in the Bayesian bootstrap, lose no pair of taxa.
        factors = -np.log(np.clip(drawn, 1e-3, 0.99)) if turn else 1
        steps = np.ceil(np.ceil(WEIGHT_STEPS * weights / weights.max()) * factors)
        tree = None
        if connected:
            genes = source.genes(np.flatnonzero(chosen), False)
            if len(taxa) <= (MAX_JOINED_TAXA if sparse else FEW_TAXA * (turn % 2 == 0)):
                tree = _joined(genes, steps[chosen], taxa, threads)
                connected = tree is not None
            else:
                tree = from_parents(taxa, pick_cherries(genes, steps[chosen].astype(np.int64)))
            del genes  # The search has a use for the memory.
        if tree is None and turn >= sketches:
            return
        if tree is None or (sparse and turn < sketches):
            yield by_parsimony()
        if tree is not None:
            yield canonical(tree)


def _joined(genes: Genes, steps: Floats, taxa: tuple[str, ...], threads: int) -> Tree | None:
    distances = internode_distances(genes, steps.astype(np.int64), threads)
    return None if distances is None else neighbour_joining(distances, taxa, overwrite=True)
