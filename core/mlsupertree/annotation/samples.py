"""What each source tree measures around each branch of a supertree, whether or not it has it.

The supertree is pruned to a source tree's taxa. Each branch that is left is an *entry*: a path in
the supertree, with two subtrees at each end. A *draw* takes the tips a and b from those below it,
and c and d from those above. At a tip, a and b are the same. The time is about linear in the size
of the source trees.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mlsupertree.annotation import _samples as kernel
from mlsupertree.trees.sums import root_sums
from mlsupertree.trees.tree import ROOT, Forest, Tree


class Samples(NamedTuple):
    """The entries of the `i`th source tree asked for run from `start[i]` up to `start[i + 1]`.

    `nodes` has three rows: an entry's lower end, its other end, and the top of its path. Where the
    pruned root has two children, both have an entry for the one path that joins them.

    `values` has spare columns at its end, and three rows for each draw, from the source tree's
    distances:

    | row | value |
    |---|---|
    | middle | `(ac + bd + ad + bc) / 4 - (ab + cd) / 2` |
    | height | `xy / 2`, for x and y the supertree's nearest tips on the sides of a and b |
    | lean | `(xo - yo) / 2`, for a tip o beyond the supertree's root |

    The middle is the length of the quartet's interior path if the source tree has ab|cd, and else
    minus half of it. At a tip it is the tip's own path.
    """

    start: NDArray[np.int64]
    nodes: NDArray[np.int32]
    values: NDArray[np.float64]

    @property
    def middles(self) -> NDArray[np.float64]:
        return self.values[::3, : self.start[-1]]


def draw_samples(
    tree: Tree,
    sources: Forest,
    order: NDArray[np.intp],
    draws: int,
    *,
    pairs: bool = False,
    first_place: int = 0,
) -> Samples:
    """For the source trees in `order`, whose places there, from `first_place` on, seed the draws.

    Of several copies of a taxon, each draw takes one at random. With `pairs`, a and b are two.
    """
    most = 2 * int(np.minimum(np.diff(sources.start)[order], len(tree.tips)).sum()) + 1
    start = np.zeros(len(order) + 1, np.int64)
    nodes, values = np.empty((3, most), np.int32), np.empty((3 * draws, most))
    sampler = kernel.Sampler(tree, root_sums(tree, np.nan_to_num(tree.length)), sources)
    sampler.measure(order.astype(np.int64), first_place, draws, pairs, start, nodes, values)
    return Samples(start, nodes[:, : start[-1]], values)


def num_draws(entries: int, work: int = 60_000, most: int = 8) -> int:
    """Per entry. Further draws help where genes are few, which is where they cost little."""
    return int(np.clip(work // max(entries, 1), 1, most))


def fingerprints(trees: Forest) -> NDArray[np.float64]:
    """Per tree, a sum of its lengths, each times a factor from 1 to 2 that hashes its place.

    It is `nan` if a length is missing, and 0 if none is positive.
    """
    return kernel.fingerprints(trees, 0 if trees.taxa[0] == ROOT else len(trees.taxa))


def shuffled(keys: NDArray[np.float64], weights: NDArray[np.float64]) -> NDArray[np.intp]:
    """The positions with a positive key and weight, in an order that looks random.

    It depends on how the keys rank, and so neither on their order nor on their unit.
    """
    usable = np.flatnonzero((keys > 0) & np.isfinite(keys) & (weights > 0))
    ranked = usable[np.lexsort((weights[usable], keys[usable]))]
    # Multiples of the golden ratio spread any first few over all the ranks.
    return ranked[np.argsort((np.arange(len(ranked)) + 1) * 0.6180339887498949 % 1)]
