"""Finds the readings that come from a misplaced taxon, before they can bend a source's scale.

Where a supertree has a taxon in the wrong place, its source tree reads a node that is far older or
younger than the one that it dated. Only medians and the order of the nodes can tell that safely.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from mlsupertree.arrays import Floats, medians
from mlsupertree.dating.known import Known
from mlsupertree.dating.order import totals
from mlsupertree.dating.readings import Readings
from mlsupertree.trees.tree import NULL, Tree

_USUAL, _FAR = 0.1, 0.8  # differences of log ages
_SHRINKAGE = 2  # So many shared nodes earn a source half of its offset from the others.
_ROUNDS, _SWEEPS = 2, 20


def screened(readings: Readings, factor: Floats, tree: Tree) -> Readings:
    """With more `doubt` on each reading that is far from what the others allow."""
    source, node, size = readings.source, readings.node, tree.num_nodes
    logs, count = np.log(readings.age * factor[source]), np.bincount(node, minlength=size)
    shared, offset = count[node] > 1, np.zeros(len(factor))
    number = np.bincount(source[shared], minlength=len(factor))
    for _ in range(3):
        gaps = logs - medians(node, logs - offset[source], size)[node]
        offset = medians(source[shared], gaps[shared], len(factor)) * number / (number + _SHRINKAGE)
    logs -= offset[source]
    middle, rng = medians(node, logs, size), np.random.RandomState(0)
    doubt = _doubt((logs - middle[node]) * np.where(count[node] == 2, 2, 1))
    for _ in range(_ROUNDS):
        say = 1 / (_USUAL**2 + doubt)
        precision = totals(node, say, size)
        middle = np.bincount(node, say * logs, size) / np.maximum(precision, 1e-300)
        target = np.where(count > 0, np.exp(middle), np.where(tree.taxon == NULL, np.nan, 0))
        trusted = precision * _USUAL**2
        gaps = logs - np.log(Known(tree, target, precision, trusted, rng).estimate(_SWEEPS)[node])
        # Of two readings that the order cannot tell apart, each is twice as far from the other.
        nearest = np.full(size, np.inf)
        np.minimum.at(nearest, node, np.abs(gaps))
        doubt = _doubt(np.abs(gaps) + nearest[node] * (count[node] == 2))
    return replace(readings, doubt=readings.doubt + doubt)


def _doubt(gaps: Floats) -> Floats:
    """A variance: the square of a gap that is far, and next to nothing for the usual ones."""
    return gaps**2 * gaps**6 / (gaps**6 + _FAR**6)
