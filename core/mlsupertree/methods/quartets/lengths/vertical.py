"""Tells inherited quartets from those that a transfer, a paralog or an error spoiled.

Both kinds can disagree with the species tree, but lineage sorting moves a fork only by about the
wait for a coalescence, and the others by a good part of the tree's height. Each draw is weighed by
the chance that it is of the first kind. The rate of the second is estimated, and where it is 0 no
draw loses weight.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mlsupertree.annotation.paths import Paths
from mlsupertree.annotation.samples import Samples
from mlsupertree.arrays import Floats, weighted_median
from mlsupertree.methods.quartets.lengths import _vertical as kernel
from mlsupertree.trees.tree import ROOT

_CERTAIN = 50.0  # log odds
OTHER_UNITS = 10  # A gene this many times faster or slower than the median does not set the unit.


class Expected(NamedTuple):
    """Per path, for a gene of rate 1. `samples.Samples` says what a middle, height and lean are.

    The odds that a draw is inherited are sums of terms `exp(odds - decay * x)`. For a middle, x is
    the quartet's interior path plus `blur`. For a height, it is the distance from `mode`.
    """

    middle: Floats
    reach: Floats  # A middle further than this from the expected one counts as this far.
    height: Floats  # 0 if heights are not wanted
    lean: Floats
    blur: Floats | float = 1.0
    faint: Floats | float = 1.0  # A quartet with a shorter interior path casts part of a vote.
    rival_odds: Floats | float = _CERTAIN  # The quartet has another topology.
    rival_decay: Floats | float = 0.0
    late_odds: Floats | float = 0.0  # It agrees by chance. A decay of 0 drops this term.
    late_decay: Floats | float = 0.0
    timely_odds: Floats | float = _CERTAIN  # It agrees because a and b coalesced in time.
    timely_decay: Floats | float = 0.0
    timely_power: Floats | float = 0.0  # That term has the factor `x**timely_power`.
    knee: Floats | float = np.inf  # Past this x, the term's logarithm goes on straight.
    mode: Floats | float = 0.0
    height_odds: Floats | float = _CERTAIN
    low_decay: Floats | float = 0.0
    high_decay: Floats | float = 0.0


class Sums(NamedTuple):
    """Per path, over its draws. All but `drawn` weigh a draw by the chance that it is inherited."""

    drawn: Floats
    kept: Floats
    kept_twice: Floats  # by the square of that chance
    middle: Floats
    middle_deviation: Floats  # absolute, from the expected
    middle_scatter: Floats  # the squares of each gene's summed deviations
    rival: Floats  # the interior paths of the quartets with another topology
    rival_scatter: Floats
    vote: Floats  # 1 for a quartet that agrees, and -1/2 for one that does not
    vote_scatter: Floats
    rival_votes: Floats  # the number of the latter
    heights: Floats  # the weight of the rest
    height: Floats
    height_deviation: Floats
    lean: Floats
    lean_deviation: Floats


def worth_of(paths: Paths) -> Floats:
    """One across a pruned root has two entries, and one to `ROOT` means nothing."""
    lower, other, top = paths.nodes.T
    worth = np.where(other == top, 1, 0.5)
    return worth * (np.minimum(lower, other) > 0) if paths.tree.taxa[0] == ROOT else worth


def mean_rate(rates: Floats, mass: Floats) -> float:
    """Of the genes whose rates are known and of the usual order."""
    known = np.flatnonzero(rates > 0)
    if not len(known):
        return 1.0
    order = known[np.argsort(rates[known], kind="stable")]
    rates, mass = rates[order], mass[order]
    median = weighted_median(rates, mass)
    usual = (rates < OTHER_UNITS * median) & (rates > median / OTHER_UNITS)
    return float((rates * mass)[usual].sum() / mass[usual].sum())


class Tallied(NamedTuple):
    """What a round sees in some genes, and the rates that it scaled them by."""

    paths: Paths
    sums: Sums
    rates: Floats

    def joined(self, other: Tallied) -> Tallied:
        nodes = np.vstack([self.paths.nodes, other.paths.nodes]).T
        paths, path = Paths.of(self.paths.tree, nodes)
        both = zip(self.sums, other.sums, strict=True)
        sums = (np.bincount(path, np.concatenate(pair)).astype(np.float64) for pair in both)
        return Tallied(paths, Sums(*sums), np.append(self.rates, other.rates))


@dataclass(frozen=True, eq=False)
class Draws:
    """The draws of some genes, whose entries run from `start[i]` up to `start[i + 1]`."""

    paths: Paths
    path: NDArray[np.int32]
    samples: Samples
    start: NDArray[np.int64]
    weights: Floats
    rates: Floats  # 0 if not known

    @cached_property
    def worth(self) -> Floats:
        return worth_of(self.paths)

    @property
    def mass(self) -> Floats:
        """How much each gene counts in the mean rate."""
        return self.weights * np.diff(self.start)

    def first(self, genes: int) -> Draws:
        """A view of the first genes, which shares their rates."""
        start, weights, rates = self.start[: genes + 1], self.weights[:genes], self.rates[:genes]
        return replace(self, start=start, weights=weights, rates=rates)

    def fill_rates(self, expected: Floats, reach: Floats) -> None:
        middles = self.samples.values[0]
        kernel.estimate_rates(self.start, self.path, middles, expected, reach, self.rates)

    def shrink_rates(self, noise: float) -> None:
        """Moves the rates towards their mean, as far as their spread is only that of chance.

        In a small tree a late coalescence makes the whole gene look fast, and dividing by that
        rate would hide it. `noise` is the variance of the log rate of a gene with all taxa.
        """
        known = np.flatnonzero(self.rates > 0)
        if len(known) < 2:
            return
        logs = np.log(self.rates[known])
        mean = logs.mean()
        noises = noise * self.paths.tree.num_nodes / np.diff(self.start)[known]
        real = max(logs.var() - noises.mean(), 0)
        self.rates[known] = np.exp(logs - (logs - mean) * noises / (real + noises + 1e-100))

    def tally(self, expected: Expected) -> Sums:
        """Also estimates the rates again, from the draws that are kept."""
        table = np.empty((len(self.paths), len(expected)))
        for column, values in enumerate(expected):
            table[:, column] = values
        sums, rates = np.zeros((len(table), len(Sums._fields))), np.zeros(len(self.rates))
        given = self.start, self.path, self.samples.values, self.weights, self.rates
        kernel.tally(*given, mean_rate(self.rates, self.mass), table, sums, rates)
        self.rates[:] = rates
        return Sums(*sums.T.copy())


class Inherited(NamedTuple):
    """Per path, how inherited draws are spread."""

    unsorted: Floats  # the chance that the quartet's topology is random
    late_mean: Floats  # Its interior path is then exponential.
    timely_mean: Floats  # Otherwise that is taken to have a gamma distribution.
    timely_variance: Floats
    height_wait: Floats  # A height is an exponential wait plus noise.
    height_noise: Floats  # a variance


class Spoiled(NamedTuple):
    """Per path, how often draws are spoiled, and how far."""

    chance: Floats
    height_chance: Floats
    depth: Floats  # of the path's top
    tree_height: float


def with_odds(expected: Expected, inherited: Inherited, spoiled: Spoiled) -> Expected:
    """A spoiled quartet agrees half of the time, and its interior path is exponential too.

    It cannot be much longer than the path is deep if the quartet disagrees. If it agrees, one half
    may have gone anywhere in the tree.
    """
    unsorted, late = np.clip(inherited.unsorted, 1e-30, 1 - 1e-12), inherited.late_mean
    shape = np.maximum(inherited.timely_mean**2 / inherited.timely_variance, 1)
    scale = inherited.timely_mean / shape
    log_gamma = (shape - 0.5) * np.log(shape) - shape + 0.919 + 1 / (12 * shape)
    near = spoiled.depth / 2 + late
    far = near + inherited.timely_mean * (1 - unsorted) + spoiled.tree_height / 2
    prior = 2 * (1 - spoiled.chance) / spoiled.chance

    wait, noise = inherited.height_wait, inherited.height_noise
    low, high = np.sqrt(noise + wait**2 / 8), np.sqrt(noise / 2 + wait**2)
    wide = spoiled.tree_height / 2 + np.maximum(low, high)
    return expected._replace(
        rival_odds=np.log(prior * 2 / 3 * unsorted * near / late),
        rival_decay=1 / late - 1 / near,
        late_odds=np.log(prior / 3 * unsorted * far / late),
        late_decay=(1 / late - 1 / far) * (unsorted > 1e-4),
        timely_odds=np.log(prior * (1 - unsorted) * far) - log_gamma - shape * np.log(scale),
        timely_decay=np.maximum(1 / scale - 1 / far, 0.5 / scale),
        timely_power=shape - 1,
        # The tail must be no thinner than that of a wait.
        knee=np.maximum(shape - 1, 1e-9) / np.maximum(1 / scale - 1 / late, 1e-100),
        mode=expected.height - wait / 2,
        height_odds=np.log((1 / spoiled.height_chance - 1) * 1.5 * wide / (low + high)),
        low_decay=1 / low - 1 / wide,
        high_decay=1 / high - 1 / wide,
    )


def chance_of_spoiling(rate: float, exposure: Floats) -> Floats:
    return np.clip(-np.expm1(-rate * exposure), 1e-6, 0.9)


def better_rate(rate: float, exposure: Floats, sums: Sums) -> float:
    """One step of Newton's method towards the likeliest rate of spoiling."""
    chance = chance_of_spoiling(rate, exposure)
    clean = 1 - chance
    surprise = clean * sums.drawn - sums.kept
    squares = clean * (surprise - sums.kept) + sums.kept_twice
    slope, curvature = (
        (surprise * exposure / chance).sum(),
        (squares * (exposure / chance) ** 2).sum(),
    )
    return float(np.clip(rate + slope / curvature, rate / 4, rate * 3)) if curvature > 0 else rate
