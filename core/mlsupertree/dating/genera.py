"""What the names of genera say about ages, as far as the dated nodes bear it out.

Taxonomists cut a group into genera at roughly one depth. So an undated node is likely to be younger
than that depth if it is the crown of a genus, and older if it joins a genus to other taxa.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from mlsupertree.arrays import Floats, Mask
from mlsupertree.dating import _ages as kernel
from mlsupertree.reading.names import name_key
from mlsupertree.trees.spans import tip_spans
from mlsupertree.trees.surgery import as_forest
from mlsupertree.trees.tree import NULL, Tree

CROWN, STEM = -1.0, 1.0
_STRAY = 0.03  # the weight of an age on the wrong side of the depth
_LEVELS = np.array([0.0, 0.15, 0.3, 0.45, 0.6, 0.7, 0.8, 0.9, 0.95, 1.0])
_LEAST_CHANCE = 0.85  # that the names say anything
_MOST_NODES, _POINTS = 400, (np.arange(12)[:, None] + 0.5) / 12


class Ramp(NamedTuple):
    """A quantile's weight rises from `start` to `end` for a `STEM`, and falls for a `CROWN`."""

    side: Floats  # by node; 0 for the rest
    start: float = 0.0
    end: float = 1.0
    stray: float = _STRAY

    @classmethod
    def fitted(cls, tree: Tree, known: Mask, draws: list[Floats]) -> Ramp:
        """By where the `known` nodes lie between their neighbours, in some draws of the quantiles.

        It is the mean of all ramps by their likelihood, and as strong as it is probable.
        """
        side = _sides(tree)
        nodes = np.flatnonzero(known[:-1] & (side[:-1] != 0))
        nodes = nodes[:: len(nodes) // _MOST_NODES + 1]
        start, end = _LEVELS[np.array(np.triu_indices(len(_LEVELS), 1))]
        gain = np.zeros(len(start))
        for quantile in draws:
            low = kernel.oldest_below(tree.parent, quantile)[nodes]
            others = low + (quantile[tree.parent[nodes]] - low) * _POINTS
            rise = (np.vstack([quantile[nodes], others])[..., None] - start) / (end - start)
            weight = _STRAY + 0.5 + side[nodes, None] * (rise.clip(0, 1) - 0.5)
            gain += np.log(weight[0] / weight[1:].mean(axis=0)).sum(axis=0) / len(draws)
        odds = np.exp(gain - gain.max())
        chance = odds.mean() / (odds.mean() + np.exp(min(-gain.max(), 50)))
        ends = (float(np.average(values, weights=odds)) for values in (start, end))
        return cls(side * chance * (chance > _LEAST_CHANCE), *ends)


def _sides(tree: Tree) -> Floats:
    """A genus is a clade whose names have one first word."""
    words = np.array([name_key(tree.taxa[taxon]).partition("_")[0] for taxon in tree.tips.tolist()])
    changes = np.append(0, np.cumsum(words[1:] != words[:-1]))
    begin, end = tip_spans(as_forest(tree))
    pure = changes[begin] == changes[end - 1]
    tops = np.flatnonzero(pure[:-1] & ~pure[tree.parent[:-1]])
    side = np.zeros(tree.num_nodes)
    side[tops[tree.taxon[tops] == NULL]], side[tree.parent[tops]] = CROWN, STEM
    return side
