"""Branch lengths for a supertree, fitted to those of the sources with one rate per source.

Each source branch that the supertree displays is a path in the supertree, whose length times the
source's rate should be the branch's. The fit is least squares on the square roots of lengths, each
source taken as shares of its total. So no length is negative, short branches are not drowned by
long ones, and a source with one absurd branch has little say. A branch that few sources display
is also measured in the others, by the quartets around it.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from mlsupertree.annotation import _lengths as kernel
from mlsupertree.annotation.lbfgs import Evaluation, minimise
from mlsupertree.annotation.measurements import measurements
from mlsupertree.arrays import Floats, significant, weighted_median
from mlsupertree.trees.tree import NULL, ROOT, Forest, Tree

_EXACT = 1e-17  # a mean squared error that is only rounding
_WORK, _FEWEST_STEPS, _MOST_STEPS = 1e9, 25, 20_000  # work is in entries visited
_DIGITS = 7  # Later digits are the optimiser's noise.


@dataclass(frozen=True, eq=False)
class FittedLengths:
    """Lengths are in the units of the source tree with the median rate."""

    length: Floats  # per node
    rates: Floats  # per source tree; `nan` if it took no part
    guessed: NDArray[np.bool_]  # branches that no source tree measures


def fit_lengths(tree: Tree, inputs: Forest, weights: Floats) -> FittedLengths | None:
    """Fits a canonical tree to canonical, single-copy source trees, unless none has lengths.

    An unmeasured interior branch gets 0, and an unmeasured tip the median length of the others.
    """
    if not (inputs.length > 0).any():
        return None
    problem = _Problem(tree, inputs, weights)
    if not len(problem.used):
        return None
    length = _solve(problem) ** 2
    rates = np.full(len(inputs), np.nan)
    rates[problem.used] = problem.totals / problem.input_sums(problem.path_lengths(length))
    median = weighted_median(rates[problem.used], problem.weight)
    return finished(tree, length * median * problem.unit, problem.measured, rates / median)


def finished(
    tree: Tree, length: Floats, measured: NDArray[np.bool_], rates: Floats
) -> FittedLengths:
    """An unmeasured interior branch gets 0, and an unmeasured tip the median of the others."""
    length = _rounded(length * measured)
    guessed = ~measured
    guessed[-1] = False
    if tree.taxa[0] == ROOT:
        guessed[0], length[0] = False, np.nan
    tips = tree.taxon != NULL
    known = np.sort(length[tips & measured & np.isfinite(length)])
    length[guessed & tips] = known[len(known) // 2] if len(known) else 0
    length[-1] = np.nan
    return FittedLengths(length, rates, guessed)


def _solve(problem: _Problem) -> Floats:
    """The square roots of the lengths."""
    steps = max(int(_WORK // (len(problem.path) + 40 * problem.tree.num_nodes)), _FEWEST_STEPS)
    guess = np.sqrt(problem.first_guess())
    roots, error = minimise(problem.evaluate, guess, min(steps, _MOST_STEPS), 1e-4, _EXACT)
    if error > 1e4 * _EXACT and problem.all_displayed:
        # A robust fit can take the one short path that links two sources for an outlier. Poisson
        # deviance cannot, so where the source trees have no conflict it may find an exact fit.
        steps = min(steps, _MOST_STEPS * 10) // 30
        other, _ = minimise(problem.deviance, guess, steps, 1e-8, _EXACT)
        other, other_error = minimise(problem.evaluate, other, steps, 1e-4, _EXACT)
        if other_error < error / 1000:
            return other
    return roots


def _rounded(lengths: Floats) -> Floats:
    lengths = np.where(lengths < lengths.max() * 1e-12, 0, lengths)
    return significant(lengths, _DIGITS)


class _Problem:
    """The source trees' measurements ("entries"), each of one of the distinct `paths`."""

    def __init__(self, tree: Tree, inputs: Forest, weights: Floats) -> None:
        self.tree = tree
        found = measurements(tree, inputs, weights)
        self.paths, self.path, self.all_displayed = found.paths, found.path, found.all_displayed
        self.used = np.flatnonzero(found.counts)
        if not len(self.used):
            return
        counts, lengths = found.counts[self.used], found.length

        # Inputs go in an order set by their content, so that rounding cannot follow the user's.
        start = np.cumsum(counts) - counts
        bits = lengths.view(np.uint64)
        keys = (bits ^ (bits >> np.uint64(29))) * (
            self.path.astype(np.uint64) * np.uint64(2) + np.uint64(1)
        )
        order = np.lexsort((weights[self.used], np.add.reduceat(keys, start)))
        self.used, self.counts = self.used[order], counts[order]
        self.start = np.concatenate([[0], np.cumsum(self.counts)])
        moved = np.repeat(start[order] - self.start[:-1], self.counts) + np.arange(len(lengths))
        self.path, lengths = self.path[moved], lengths[moved]

        self.unit = lengths.max()
        lengths /= self.unit
        self.totals = np.maximum(np.add.reduceat(lengths, self.start[:-1]), 1e-100)
        self.observed = np.sqrt(lengths / np.repeat(self.totals, self.counts))
        self.share = weights[self.used] / weights[self.used].max()
        self.weight = self.share * self.counts
        self.share /= self.weight.sum()
        self.weight /= self.weight.sum()
        shares = self.observed**2 * np.repeat(self.weight, self.counts)
        self.shares = np.bincount(self.path, shares, len(self.paths))
        self.measured = self.paths.covered(np.bincount(self.path, None, len(self.paths)) > 0)

    def path_lengths(self, length: Floats) -> Floats:
        return np.maximum(self.paths.along(length), 1e-30 * length.max())

    def path_sums(self, per_input: Floats) -> Floats:
        sums = np.zeros(len(self.paths))
        kernel.scatter(self.start, self.path, per_input, sums)
        return sums

    def input_sums(self, per_path: Floats) -> Floats:
        return np.add.reduceat(per_path[self.path], self.start[:-1])

    def first_guess(self) -> Floats:
        """Shares each entry among its path's branches, taking the sources' units to be the same."""
        length = self.measured.astype(np.float64)
        # A root of 0 could not move.
        wanted = self.shares + 1e-3 * self.path_sums(self.weight / self.counts)
        totals = self.totals
        for _ in range(4):
            exposure = self.paths.through(self.path_sums(self.weight / totals))
            ratio = self.paths.through(wanted / self.path_lengths(length))
            length *= np.abs(ratio) / np.maximum(exposure, 1e-12 * exposure.max())
            totals = self.input_sums(self.path_lengths(length))
        return length

    def evaluate(self, roots: Floats) -> Evaluation:
        """The error for these square roots of lengths, its gradient, and its inverse curvature.

        The error is inflated by how much the rates differ. That holds a weakly linked source near
        the others' units, and changes nothing where the source trees can be fitted exactly.
        """
        fitted = np.sqrt(self.path_lengths(roots**2))
        norms, slope = np.empty(len(self.used)), np.zeros(len(fitted))
        error = kernel.misfit(
            self.start, self.path, self.observed, self.weight, fitted, norms, slope
        )
        sums = norms**2
        log_rates = np.log(self.totals / sums)
        spread = np.sqrt(1 + log_rates**2)
        inflation = 1 + 2 * kernel.dot(self.share, spread - 1)
        slope *= inflation / fitted
        slope -= self.path_sums(4 * error * self.share * log_rates / (spread * sums))
        return error * inflation, self.paths.through(slope) * roots, partial(self._scale, sums)

    def deviance(self, roots: Floats) -> Evaluation:
        """As `evaluate`, for half the divergence of the fitted shares from the sources' own."""
        lengths = self.path_lengths(roots**2)
        sums = self.input_sums(lengths)
        seen = np.maximum(self.observed**2, 1e-300)
        ratio = lengths[self.path] / np.repeat(sums, self.counts) / seen
        terms = np.add.reduceat(seen * (ratio - 1 - np.log(ratio)), self.start[:-1])
        slope = self.path_sums(self.weight / sums) - self.shares / lengths
        value = kernel.dot(self.weight, terms) / 2
        return value, self.paths.through(slope) * roots, partial(self._scale, sums)

    def _scale(self, sums: Floats) -> Floats:
        stiffness = self.paths.through(self.path_sums(2 * self.weight / sums) / self.paths.hops)
        return self.measured / np.maximum(stiffness, 1e-12 * stiffness.max())
