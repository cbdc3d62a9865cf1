"""Ages under a birth-death prior, given the ages of some nodes.

In a tree of living species the node ages are independent draws from one distribution, but for
their order (Gernhard 2008). Its quantile at age t is u / (u + odds), where
u = exp(net rate * t) - 1. Sampling only some of the species changes `odds`, and nothing else.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from mlsupertree.arrays import Floats, Mask
from mlsupertree.dating import _ages as kernel
from mlsupertree.dating.genera import Ramp
from mlsupertree.dating.order import ordered, totals
from mlsupertree.trees.sums import root_sums, subtree_sums
from mlsupertree.trees.tree import NULL, Tree

_LOG_ODDS = np.linspace(-4, 3, 15)  # Pure birth is 0, extinction less, and thin sampling more.
_ODDS_SPREAD = 1.0  # of the logarithm's prior, which matters only in a tree of few nodes
_LOG_DEPTHS = np.linspace(-4, 3, 36)  # net rate * root age. Past 25, quantiles round to 1.
_AGES_FITTED = 64
_FITS, _SWEEPS_PER_FIT, _SWEEPS_FOR_MEANS = 5, 30, 400
_MEDIAN = np.log(0.5)


class BirthDeath(NamedTuple):
    rate: float  # speciation less extinction
    odds: float  # `rate` over the rate of speciation times the share of species sampled

    def quantile(self, age: Floats) -> Floats:
        grown = np.expm1(np.minimum(self.rate * age, 30))
        return grown / (grown + self.odds)

    def age(self, quantile: Floats) -> Floats:
        return np.log1p(self.odds * quantile / (1 - quantile)) / self.rate

    @classmethod
    def fitted(cls, ages: Floats) -> BirthDeath:
        """The posterior mean on a grid, for a tree's interior ages or several draws of them."""
        count = min(ages.size, _AGES_FITTED)
        some = np.sort(ages, None)[((np.arange(count) + 0.5) * ages.size / count).astype(int)]
        rates, odds = np.exp(_LOG_DEPTHS)[:, None] / ages.max(), np.exp(_LOG_ODDS)
        grown = np.expm1(rates * some)[:, None, :] + odds[:, None]
        density = np.log(rates * odds) + rates * some.mean() - 2 * np.log(grown).mean(axis=2)
        fit = ages.shape[-1] * density - (_LOG_ODDS / _ODDS_SPREAD) ** 2 / 2
        weight = np.exp(fit - fit.max())
        logs = ((weight * np.log(values)).sum() / weight.sum() for values in (rates, odds))
        return cls(*map(math.exp, logs))


class Unknown:
    """Fills in the ages of the interior nodes that are not `known`. The others never give way.

    Subtrees in which nothing is known are integrated out, and drawn exactly. The nodes between
    known ones are a Markov chain. Each method takes ages that are in order, as its start.
    """

    def __init__(
        self,
        tree: Tree,
        known: Mask,
        age: Floats,
        rng: np.random.RandomState,
        prior: BirthDeath | None = None,
    ) -> None:
        self.tree, self.rng, inner = tree, rng, tree.taxon == NULL
        self.fixed, self.forks = known | ~inner, subtree_sums(tree, inner)
        self.prior = prior or BirthDeath(1, 1)
        self._arrange(age, Ramp(np.zeros(tree.num_nodes)))
        if known.any() and not self.fixed.all():
            draws = [age]
            for _ in range(0 if prior else _FITS):
                self.prior = BirthDeath.fitted(draws[-1][inner])
                draws.append(self.draw(draws[-1], _SWEEPS_PER_FIT))
            draws = draws[2:] or [self.draw(age, _SWEEPS_PER_FIT)]
            self.prior = prior or BirthDeath.fitted(np.array(draws)[:, inner])
            self._arrange(age, Ramp.fitted(tree, known, [*map(self.prior.quantile, draws)]))

    def _arrange(self, age: Floats, ramp: Ramp) -> None:
        tree, self.ramp = self.tree, ramp
        bound = (self.fixed & (age > 0)) | (ramp.side != 0)
        self.free = ~self.fixed & (subtree_sums(tree, bound) == 0)
        self.free[-1] = False
        self.moving = np.flatnonzero(~self.fixed & ~self.free).astype(np.int32)
        self.power = totals(tree.parent[self.free], self.forks[self.free], tree.num_nodes)

    def _walk(self, age: Floats, sweeps: int) -> tuple[Floats, Floats]:
        """The last quantiles, and centres that are nearer their medians than the means are."""
        parent, quantile = self.tree.parent, self.prior.quantile(age)
        floor = kernel.oldest_below(parent, np.where(self.fixed, quantile, 0))
        seed = self.rng.randint(2**31)
        model = parent, self.moving, self.power, floor
        mean = kernel.walk_unknown(*model, *self.ramp, quantile, sweeps, seed)
        centre = (mean + np.sqrt(2 - mean**2)) ** 2 / 4
        return quantile, np.where(self.fixed, quantile, centre.clip(max=1 - 1e-15))

    def _ages(self, age: Floats, quantile: Floats, fall: Floats) -> Floats:
        """A free node's log quantile is that of its nearest other ancestor, plus its `fall`."""
        above = kernel.youngest_above(self.tree.parent, np.where(self.free, np.nan, quantile))
        quantile = np.where(self.free, above * np.exp(fall), quantile)
        return ordered(self.tree, np.where(self.fixed, age, self.prior.age(quantile)), age)

    def draw(self, age: Floats, sweeps: int) -> Floats:
        """The oldest of k uniform values is a uniform value to the power of 1 / k."""
        steps = -self.rng.standard_exponential(len(age)) * self.free / np.maximum(self.forks, 1)
        return self._ages(age, self._walk(age, sweeps)[0], root_sums(self.tree, steps))

    def centre(self, age: Floats) -> Floats:
        """Near each node's median: the mean of the steps above it, and the median of its own."""
        steps = self.free / np.maximum(self.forks, 1)
        fall = (1 + _MEDIAN) * steps - root_sums(self.tree, steps)
        return self._ages(age, self._walk(age, _SWEEPS_FOR_MEANS)[1], fall)
