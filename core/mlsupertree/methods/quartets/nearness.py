"""Weights that favour the quartets of near relatives, whatever the units of the lengths.

Around a branch, a gene has as many quartets as the product of its tips in the four subtrees, yet it
is one observation. Letting a tip's weight fall with each node on its path evens out the genes'
votes, and gives most say to the tips whose place is surest.
"""

import numpy as np

from mlsupertree.arrays import Floats
from mlsupertree.trees.tree import NULL, Forest

# The three were set on S100 and on simulated genes and families. Larger ones did a little better
# under lineage sorting, and worse under transfer and gene flow.
# A path loses exp(-NODE) at each node, and 1 / (1 + LENGTH) along a mean branch.
NODE = 0.2
LENGTH = 0.05
# A branch of this share of its tree's mean length keeps 1 - 1/e of its support.
SHORT = 0.1
LEAST_SUPPORT = 0.01  # so that a branch of no length still breaks a tie


def path_costs(trees: Forest) -> Floats:
    """Per branch, the `length` that Genes needs. It bears half the cost of each of its ends."""
    above = trees.parent + trees.per_node(trees.start[:-1])
    has_branch = trees.parent != NULL
    degree = np.bincount(above[has_branch], minlength=len(above)) + has_branch
    # A polytomy costs as much as a way through its most even resolution.
    half = (NODE / 2 * np.log2(np.maximum(np.arange(degree.max() + 1) - 1, 1)))[degree]
    relative = np.nan_to_num(relative_lengths(trees), nan=1, copy=False)
    return np.asarray((half + half[above] + np.log1p(LENGTH * relative)) * has_branch)


def support_of_lengths(trees: Forest) -> Floats:
    """What each branch keeps of its support; `nan` where there is no length.

    Few changes mark a short branch, and under the coalescent the discordant branches are short.
    """
    return np.asarray(np.maximum(-np.expm1(-relative_lengths(trees) / SHORT), LEAST_SUPPORT))


def relative_lengths(trees: Forest) -> Floats:
    """Each branch's length over the mean of its tree, or `nan`."""
    known = np.isfinite(trees.length)
    sums = np.add.reduceat(np.where(known, trees.length, 0), trees.start[:-1])
    scales = trees.count(known) / np.where((sums > 1e-300) & np.isfinite(sums), sums, np.nan)
    return np.where(known, trees.length, np.nan) * trees.per_node(scales)
