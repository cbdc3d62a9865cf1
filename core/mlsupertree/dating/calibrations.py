"""The user's ages and bounds, and the stretching of a tree's ages to meet them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mlsupertree.arrays import Floats
from mlsupertree.dating import _ages as kernel
from mlsupertree.dating.order import FREE, log_steps, ordered, spread
from mlsupertree.errors import InputError
from mlsupertree.trees._traversal import Ancestry
from mlsupertree.trees.spans import first_nodes
from mlsupertree.trees.tree import NULL, Tree

_PINNED = 1e8  # a precision
_TOO_OLD = 0.9  # A fossil that is older than its clade may be goes to this share of that bound.
_ROOM = 1.01  # A fossil tip's parent is at least this much older.


class Calibration(NamedTuple):
    """Bounds for the common ancestor of `taxa`, or for the tip if there is only one."""

    label: str
    taxa: tuple[int, ...]
    least: float
    most: float
    is_group: bool  # whether one name gave all the taxa, which should then be a clade


def ancestors(tree: Tree, calibrations: Sequence[Calibration]) -> list[int]:
    tip_of = tree.tip_nodes
    tips = [tip_of[list(each.taxa)] for each in calibrations]
    first, last = (np.array([end(some) for some in tips], np.int32) for end in (np.min, np.max))
    return Ancestry(tree.parent).common_ancestors(first, last).tolist()


class Bounds:
    """The calibrations on one rooted tree. `absolute` says that its ages have a unit already.

    `clash` is a pair that cannot both hold on this tree, the first asking for the older age. The
    upper bound then gives way.
    """

    def __init__(self, tree: Tree, calibrations: Sequence[Calibration], absolute: bool) -> None:
        self.tree, self.absolute = tree, absolute
        self.nodes = ancestors(tree, calibrations) if calibrations else []
        self.least, self.most = np.zeros(tree.num_nodes), np.full(tree.num_nodes, np.inf)
        np.maximum.at(self.least, self.nodes, [each.least for each in calibrations])
        np.minimum.at(self.most, self.nodes, [each.most for each in calibrations])
        self.clash: tuple[Calibration, Calibration] | None = None
        low = np.maximum(self.least, kernel.oldest_below(tree.parent, self.least))
        if len(broken := np.flatnonzero(low > self.most)):
            node, placed = broken[0], list(zip(self.nodes, calibrations, strict=True))
            first = first_nodes(tree.parent)[node]
            self.clash = (
                max((each for at, each in placed if first <= at <= node), key=lambda c: c.least),
                min((each for at, each in placed if at == node), key=lambda c: c.most),
            )
            self.most = np.maximum(self.most, low)

    def require_order(self) -> None:
        if self.clash is not None:
            old, young = self.clash
            raise InputError(
                "calibrations-conflict",
                f"--calibrations make {old.label} at least {old.least:g} old, and {young.label} "
                f"at most {young.most:g}. Both cannot hold, because in this tree the first is the "
                "same node as the second or lies within it.",
            )

    def applied(self, age: Floats, rng: np.random.RandomState | None = None) -> Floats:
        """Stretches ages that are in order until all bounds hold; with `rng`, for a draw.

        A node that breaks a bound is pinned to it. The stretch changes smoothly between the pins,
        so that their neighbours keep their proportions.
        """
        if not self.nodes:
            return age
        tree, is_tip = self.tree, self.tree.taxon != NULL
        least, most = self.least.copy(), self.most
        high = np.minimum(most, kernel.youngest_above(tree.parent, most))
        if not self.absolute:
            age = age * _scale(age[~is_tip], least[~is_tip], most[~is_tip], rng)
        tips = np.where(age * _ROOM < high, age, _TOO_OLD * high)
        given = np.flatnonzero(is_tip & np.isfinite(most))
        chance = 0.5 if rng is None else rng.random_sample(len(given))
        tips[given] = least[given] + chance * (high[given] - least[given])
        np.maximum.at(least, tree.parent[is_tip], tips[is_tip] * _ROOM)
        least = np.minimum(least, high)

        pins = np.where(least == most, most, np.nan)
        pins[is_tip] = tips[is_tip]
        # Sources in a unit may share an error as large as their drift over a factor of e.
        walk = np.append(log_steps(tree.parent, age)[:-1], 1 if self.absolute else FREE)
        while True:
            pinned = np.isfinite(pins) & ~is_tip
            gaps = np.zeros(tree.num_nodes)
            gaps[pinned] = np.log(pins[pinned] / age[pinned])
            stretch = np.exp(spread(tree.parent, walk, _PINNED * pinned, gaps))
            new = ordered(tree, np.where(np.isfinite(pins), pins, age * stretch), age, pinned)
            nearest = new.clip(least, most)
            excess = np.zeros(tree.num_nodes)
            loose = np.isnan(pins)
            excess[loose] = np.log(nearest[loose] / new[loose])
            if not excess.any():
                return new
            # Only the worst, for the others may then fall into place.
            worst = np.abs(excess) >= np.abs(excess).max() / 2
            low = np.maximum(least, kernel.oldest_below(tree.parent, np.fmax(pins, least)))
            top = np.minimum(high, kernel.youngest_above(tree.parent, pins))
            if rng is not None:  # Draws are reflected, and do not pile up on the bound.
                mirrored = nearest * np.exp(excess)
                anywhere = low + rng.random_sample(len(low)) * (np.minimum(top, 2 * nearest) - low)
                nearest = np.where((low < mirrored) & (mirrored < top), mirrored, anywhere)
            pins[worst] = nearest.clip(low, top)[worst]
            pins = np.minimum(pins, kernel.youngest_above(tree.parent, pins))


def _scale(age: Floats, least: Floats, most: Floats, rng: np.random.RandomState | None) -> float:
    """Among the factors that meet all bounds or, if there is none, between those that fail."""
    low, high = (least / age).max(), (most / age).min()
    return float(low + (0.5 if rng is None else rng.random_sample()) * (high - low))
