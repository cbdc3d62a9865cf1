"""Which dated source trees are in the common unit of time, and which only in relative time."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from mlsupertree.arrays import Floats, Indices, Mask, medians, weighted_median
from mlsupertree.dating.readings import Clocks, Readings

# How far a tree's ages may be from the others' and still be in their unit. Misplaced taxa can put
# some nodes far off, so a smaller factor must hold at nearly all of several nodes. A height below 1
# or of exactly 100 is in doubt already, and needs least.
_OTHER_UNIT, _IF_STEADY, _IF_IN_DOUBT = 200.0, 5.0, 1.5
_STEADY_NODES, _STEADY_SHARE, _STEADY_WITHIN = 3, 0.8, 2.0
_NEAR = 5e-3


@dataclass(frozen=True, eq=False)
class Units:
    """By source. `factor` turns its ages into the common unit, roughly if it is `relative`.

    A source is `adrift` if it is relative, and no chain of shared nodes leads to one that is not.
    The common unit is `absolute` unless every source has the height 1.
    """

    factor: Floats
    relative: Mask
    adrift: Mask
    absolute: bool

    @classmethod
    def of(cls, clocks: Clocks, readings: Readings) -> Units:
        height = clocks.height
        offset, group = _offsets(readings, len(height))
        is_one = np.abs(height - 1) < _NEAR
        low = height < 1 + _NEAR
        doubtful = low | (np.abs(height - 100) < 1e-2)
        trust = np.where(is_one, 0, np.where(low, 1, np.where(doubtful, 2, 3)))
        absolute = bool(trust.max() > 0)
        sizes = np.bincount(readings.source, minlength=len(height))
        centre, adrift = np.zeros(len(height)), np.zeros(len(height), bool)
        largest = np.argmax(np.bincount(group, sizes))
        for label in np.unique(group):
            members = np.flatnonzero(group == label)
            best = trust[members].max()
            adrift[members] = best < min(trust.max(), 2) if absolute else label != largest
            voters = members[trust[members] == best]
            if not absolute:  # The deepest tree's root is 1.
                voters = voters[[np.argmin(offset[voters])]]
            # The unit of most trees. Between two, that of the larger.
            votes = clocks.weight[voters] * (1 + 1e-3 * sizes[voters] / sizes.max())
            centre[members] = weighted_median(offset[voters], votes)
        offset -= centre
        limit = np.where(_is_steady(readings, offset), _IF_STEADY, _OTHER_UNIT)
        limit = np.log(np.where(doubtful, _IF_IN_DOUBT, limit))
        relative = adrift | (np.abs(offset) > limit) | (is_one & (absolute | (offset != 0)))
        return cls(np.exp(-offset * relative), relative, adrift, absolute)


def _is_steady(readings: Readings, offset: Floats) -> Mask:
    """Marks the sources that share several nodes, and have about their offset at nearly all."""
    node, logs = readings.node, np.log(readings.age) - offset[readings.source]
    others = np.bincount(node)[node] - 1
    gaps = logs - (np.bincount(node, logs)[node] - logs) / np.maximum(others, 1)
    shared = np.bincount(readings.source, others > 0, len(offset))
    fits = (others > 0) & (np.abs(gaps) < np.log(_STEADY_WITHIN))
    near = np.bincount(readings.source, fits, len(offset))
    return near >= np.maximum(_STEADY_NODES, _STEADY_SHARE * shared)


def _offsets(readings: Readings, count: int) -> tuple[Floats, Indices]:
    """Each source's median log age over that of its group, and the group: those that overlap.

    A group grows outwards from its largest source, by the nodes that are dated so far.
    """
    source, node, logs = readings.source, readings.node, np.log(readings.age)
    size = node.max() + 1
    group = np.argsort(np.argsort(-np.bincount(source, minlength=count), kind="stable"))
    seeds = group.copy()
    while True:
        lowest, before = np.full(size, count), group.copy()
        np.minimum.at(lowest, node, group[source])
        np.minimum.at(group, source, lowest[node])
        if (group == before).all():
            break
    offset, placed = np.zeros(count), group == seeds
    while True:
        seen = np.bincount(node, placed[source], size)
        mean = np.bincount(node, (logs - offset[source]) * placed[source], size)
        # Once all are placed, each is measured again by all its nodes.
        at = np.flatnonzero((seen[node] > 0) & (~placed[source] | placed.all()))
        gap = logs[at] - mean[node[at]] / seen[node[at]]
        found = source[at]
        offset[found] = medians(found, gap, count)[found]
        if placed.all():
            return offset, group
        placed[found] = True
