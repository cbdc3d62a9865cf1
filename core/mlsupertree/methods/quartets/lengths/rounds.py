"""One round of estimates: the draws' weights, the mean gene tree, the waits and the noise.

Lengths are about 1 on average here, which is what small constants are relative to.
"""

from __future__ import annotations

import numpy as np

from mlsupertree.annotation.paths import Paths
from mlsupertree.arrays import Floats
from mlsupertree.methods.quartets.lengths import vertical
from mlsupertree.methods.quartets.lengths.evidence import (
    Artefacts,
    Seen,
    ratio,
    seen_in,
    sharpened,
    two_factors,
)
from mlsupertree.methods.quartets.lengths.vertical import (
    Draws,
    Expected,
    Inherited,
    Spoiled,
    Sums,
    Tallied,
    worth_of,
)
from mlsupertree.methods.quartets.lengths.waiting import SMALLEST, Waits, positive
from mlsupertree.trees.sums import clade_sizes, subtree_sums
from mlsupertree.trees.tree import NULL

# Spoilings per height of the tree. The rate falls fast to its estimate, but rises slowly.
_FIRST_SPOILING, _LEAST_SPOILING = 2, 1e-3
_FIRST_NOISE = 0.1  # of that seen before any draw is known to be spoiled
_FAINT = 0.4  # of the usual interior path of a rival quartet
_UNKNOWN = 10.0  # the standard error of a branch that nothing measures


def rough_lengths(draws: Draws) -> Floats:
    """Positive lengths of the mean gene tree, to start from."""
    paths, middles = draws.paths, draws.samples.middles[0]
    sizes = np.sort(np.abs(middles[middles != 0]))
    # First all genes count as in one unit, with a bound on absurd lengths. Then each has a rate.
    draws.rates[:] = sizes[int(0.9 * len(sizes))] if len(sizes) else 1
    length, nothing = np.zeros(paths.tree.num_nodes), np.zeros(len(paths))
    for bound in 1.0, 1e9:
        expected, reach = (
            paths.along(length) * (draws.worth > 0),
            np.where(draws.worth > 0, bound, 0.0),
        )
        draws.fill_rates(expected, reach)
        sums = draws.tally(Expected(expected, reach, nothing, nothing))
        weight = sums.kept * draws.worth / paths.hops
        length = paths.least_squares(ratio(sums.middle, sums.kept), weight, length)
        length = np.maximum(ratio(length, np.abs(length).mean()), 0.02)
        draws.rates[:] = 0
    return length


class Estimates:
    """Per node of a rooted tree, whose lengths are the first guess of the mean gene tree's."""

    def __init__(self, draws: Draws) -> None:
        """Makes a round in which no draw counts as spoiled."""
        self.tree = tree = draws.paths.tree
        self.inner, self.sizes = tree.taxon == NULL, clade_sizes(tree)
        self.mean = np.append(tree.length[:-1], 0)
        self.basal = np.flatnonzero(tree.parent == tree.num_nodes - 1)
        self.basal_shares = self.mean[self.basal] / self.mean[self.basal].sum()
        self.measured, self.error = np.zeros(tree.num_nodes, bool), np.ones(tree.num_nodes)
        self.depth = self._depths()
        # A middle's variance, beyond the waits', per unit of its length and of the square of that.
        self.blur = self.wobble = 0.0
        self.spoiling = _FIRST_SPOILING / self.depth[-1]

        paths, counts = draws.paths, draws.worth > 0
        middle = paths.along(self.mean) * counts
        reach = 3 * (middle + counts)
        draws.fill_rates(middle, reach)
        lower = paths.nodes[:, 0]
        # Deviations are from the expected, so the first tally only finds the heights and leans.
        seen = seen_in(paths, draws.tally(Expected(middle, reach, self.depth[lower], 0 * middle)))
        sums = draws.tally(Expected(middle, reach, self._heights(seen)[lower], seen.lean[lower]))
        self._fit_means(paths, sums, middle + 1)
        self.seen = seen_in(paths, sums)
        self.waits, self.artefacts = Waits(tree, self.mean, self.error, self.seen.wait), Artefacts()
        self._fit_waits(spoiling=0)
        self._fit_noise(paths, sums)
        self.blur, self.wobble = _FIRST_NOISE * self.blur, _FIRST_NOISE * self.wobble

    def observe(self, draws: Draws, narrowing: float = 1) -> Tallied:
        """The first half of another round. It changes only the rates of the draws."""
        paths, counts = draws.paths, draws.worth > 0
        lower, _, top = paths.nodes.T
        middle = paths.along(self.mean) * counts
        length, doubt = np.maximum(middle, 0), np.maximum(paths.along(self.error**2), 0)
        draws.fill_rates(middle, 3 * np.sqrt(self._variance(paths) + doubt) * counts)
        draws.shrink_rates(self._rate_noise())

        height = self._heights(self.seen)[lower]
        spoiled = Spoiled(
            vertical.chance_of_spoiling(self.spoiling, self._exposure(paths)),
            vertical.chance_of_spoiling(self.spoiling, 2 * height),
            np.maximum(self.depth - self.waits.wait, 0)[top],
            self.depth[-1],
        )
        faint = _FAINT * (self.waits.wait[top] + self._blur)
        reach = (length + 100 * self.depth[-1]) * counts
        expected = Expected(middle, reach, height, self.seen.lean[lower], self._blur / 2, faint)
        inherited = self._inherited(paths, expected, doubt, narrowing)
        rates = draws.rates.copy()
        return Tallied(paths, draws.tally(vertical.with_odds(expected, inherited, spoiled)), rates)

    def improve(self, tallied: Tallied) -> None:
        """The second half."""
        paths, sums, _ = tallied
        exposure = self._exposure(paths) * (worth_of(paths) > 0)
        self._fit_means(paths, sums, self._variance(paths))
        self.seen = seen_in(paths, sums)
        self._fit_waits(self.spoiling)
        self._fit_noise(paths, sums)
        spoiling = vertical.better_rate(self.spoiling, exposure, sums)
        self.spoiling = max(spoiling, _LEAST_SPOILING / self.depth[-1])

    @property
    def length(self) -> Floats:
        """Of the species tree's branches. Genes that show no wait at all keep their lengths."""
        if self.seen.wait < SMALLEST:
            return positive(self.mean, self.error)
        return self.waits.length

    @property
    def _blur(self) -> float:
        """About the length of one substitution."""
        return self.blur + 1e-4

    def _depths(self) -> Floats:
        """The mean path down to the tips, in the mean gene tree."""
        mass = np.maximum(self.mean, 0) * self.sizes
        below = np.maximum(subtree_sums(self.tree, mass) - mass, 0)
        return below / self.sizes + SMALLEST * self.inner

    def _heights(self, seen: Seen) -> Floats:
        return np.where(seen.height > 0, seen.height, self.depth)

    def _rate_noise(self) -> float:
        length, wait = np.maximum(self.mean, 0), self.waits.wait
        variance = (wait**2 + self._noise_variance(length)).sum() + 3 * wait[-1] ** 2
        return float(ratio(variance, length.sum() ** 2))

    def _exposure(self, paths: Paths) -> Floats:
        """The length of the lineages that a draw follows, roughly."""
        lower, _, top = paths.nodes.T
        depth = np.maximum(self.depth - self.waits.wait, 0)
        return 2 * depth[top] + np.where(self.inner[lower], 2 * depth[lower], depth[top])

    def _variance(self, paths: Paths) -> Floats:
        """Of the middles."""
        length = np.maximum(paths.along(self.mean), 0) * (worth_of(paths) > 0)
        return self._wait_variance(paths, 3) + self._noise_variance(length) + 1e-6

    def _noise_variance(self, length: Floats) -> Floats:
        return length * (self.blur + self.wobble * length)

    def _wait_variance(self, paths: Paths, divisor: float) -> Floats:
        """Of the middles. The wait at the lower end is cut short by a short path."""
        lower, other, top = paths.nodes.T
        wait, length = self.waits.wait, paths.along(self.waits.length)
        variance: Floats = wait[other] ** 2 + 4 * (other != top) * wait[top] ** 2
        return variance + np.minimum(wait[lower] ** 2, length**2 / divisor)

    def _inherited(
        self, paths: Paths, expected: Expected, doubt: Floats, narrowing: float
    ) -> Inherited:
        lower, other, top = paths.nodes.T
        length, inner = np.maximum(expected.middle, 0), self.inner[lower] & self.inner[other]
        unsorted = inner * np.exp(-np.maximum(paths.along(self.waits.coalescent_length), 0))
        mean = length / np.maximum(1 - unsorted, 1e-9) + self._blur / 2
        variance = self._wait_variance(paths, 12) + self._noise_variance(mean)
        return Inherited(
            # A branch without a substitution is resolved at random too.
            unsorted=np.maximum(unsorted, inner * np.exp(-length / self._blur)),
            late_mean=(self.waits.wait[top] + self._blur) * narrowing,
            timely_mean=mean,
            timely_variance=variance * narrowing + doubt + (0.02 * mean) ** 2,
            height_wait=self.waits.wait[lower],
            height_noise=self.seen.noise[lower] ** 2 + (0.05 * expected.height) ** 2 + 1e-8,
        )

    def _fit_means(self, paths: Paths, sums: Sums, variance: Floats) -> None:
        worth = worth_of(paths)
        weight = sums.kept * worth / variance
        self.mean = paths.least_squares(ratio(sums.middle, sums.kept), weight, self.mean)
        if len(self.basal) == 2:
            self.mean[self.basal] = self.mean[self.basal].sum() * self.basal_shares
        self.depth = self._depths()
        self.measured = paths.covered(weight > 0)
        # A longer path says less of each of its branches.
        scatter = paths.through(sums.middle_scatter * worth / (paths.hops * variance**2))
        error = ratio(np.sqrt(np.maximum(scatter, 0)), paths.through(weight / paths.hops))
        self.error = np.where(self.measured, np.minimum(error, _UNKNOWN), _UNKNOWN)
        self.error[-1] = 0

    def _fit_waits(self, spoiling: float) -> None:
        error = np.where(self.measured, self.error, np.inf)
        middle = sharpened(self.mean, error, self.seen, self.waits.unsorted, self._blur)
        context = self.waits, self.depth, spoiling, self.blur
        self.waits.improve(self.artefacts.discount(self.seen, middle, *context))

    def _fit_noise(self, paths: Paths, sums: Sums) -> None:
        length = np.maximum(paths.along(self.mean), 0)
        waits, genes = self._wait_variance(paths, 3), sums.kept * worth_of(paths)
        # A mean deviation is 0.74 of the standard one if exponential, and 0.8 if normal.
        seen = (ratio(sums.middle_deviation, sums.kept) / 0.78) ** 2
        noise = ratio((genes * seen).sum(), genes.sum())
        for _ in range(3):
            weight = genes / (waits + noise + 1e-6) ** 2
            self.blur, self.wobble = two_factors(length, length**2, seen - waits, weight)
            noise = self._noise_variance(length)
