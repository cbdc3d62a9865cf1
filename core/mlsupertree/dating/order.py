"""Ages that keep every node younger than its parent, and the tree that they give."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from mlsupertree.arrays import Floats, Mask
from mlsupertree.dating import _ages as kernel
from mlsupertree.trees.tree import NULL, Tree

FREE = 1e4  # the variance of a log scale that could be anything
_DIGITS = 9  # of the root's age. Newick has 12, so the written lengths add up exactly.
_MARGIN = 1e-4  # of the room that a node has, so that no branch vanishes


def totals(group: NDArray[np.integer], values: Floats, num_groups: int = 0) -> Floats:
    """The sum of each group's values."""
    return np.bincount(group, values, num_groups).astype(np.float64)


def in_order(tree: Tree, age: Floats) -> Mask:
    """Marks the ages that are above all those of descendants, and below those of ancestors."""
    low, high = kernel.oldest_below(tree.parent, age), kernel.youngest_above(tree.parent, age)
    return (low < age) & (age < high)


def ordered(tree: Tree, wanted: Floats, guide: Floats, firm: Mask | None = None) -> Floats:
    """Keeps each `wanted` age that is in order with all the others, and those of the tips.

    The other nodes are spaced between these as they are in `guide`, whose ages are in order. The
    `firm` ages are kept in any case, and must be in order among themselves.
    """
    parent = tree.parent
    kept = in_order(tree, wanted)
    kept |= tree.taxon != NULL if firm is None else (tree.taxon != NULL) | firm
    age = np.where(kept, wanted, np.nan)
    low = kernel.oldest_below(parent, age)
    guide_low = kernel.oldest_below(parent, np.where(kept, guide, np.nan))
    if not kept[-1]:
        stretch = low[-1] / guide_low[-1] if guide_low[-1] else 1
        age[-1] = max(guide[-1] * stretch, low[-1] * (1 + _MARGIN))
    share = (guide - guide_low) / np.maximum(guide[parent] - guide_low, 1e-300)
    kernel.interpolate(parent, low, share.clip(_MARGIN, 1 - _MARGIN), age)
    return age


def log_steps(parent: NDArray[np.int32], age: Floats) -> Floats:
    """The log of each parent's age over its child's. Errors in time build up in proportion."""
    logs = np.log(np.maximum(age, 1e-300))
    return np.clip(logs[parent] - logs, 1e-5, 3)


def spread(parent: NDArray[np.int32], variance: Floats, precision: Floats, seen: Floats) -> Floats:
    """Carries values that are `seen` at some nodes to all, as a random walk down the tree would."""
    return kernel.smooth(parent, variance, precision, precision * seen)


def with_ages(tree: Tree, age: Floats) -> Tree:
    """With the node column `age`, and lengths in time."""
    age = np.round(age, _DIGITS - 1 - math.floor(math.log10(age[-1])))
    length = np.round(age[tree.parent] - age, _DIGITS - math.floor(math.log10(age[-1])))
    length[-1] = np.nan
    return replace(tree, length=length, node_columns={**tree.node_columns, "age": age})
