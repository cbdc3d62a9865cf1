"""The ages of one rooted tree: an estimate, and draws around it."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from mlsupertree.arrays import Floats, Mask
from mlsupertree.dating import _ages as kernel
from mlsupertree.dating.calibrations import Bounds, Calibration
from mlsupertree.dating.clock import RelaxedClock
from mlsupertree.dating.consensus import Consensus, Errors
from mlsupertree.dating.known import Known
from mlsupertree.dating.order import FREE, log_steps, ordered, spread
from mlsupertree.dating.prior import BirthDeath, Unknown
from mlsupertree.dating.readings import Clocks, Readings
from mlsupertree.dating.screening import screened
from mlsupertree.dating.units import Units
from mlsupertree.trees.tree import NULL, Tree

_SWEEPS, _SWEEPS_PER_DRAW = 100, 5
_DRAWS_PER_SOLUTION = 4  # The shared errors cost most of a draw, and serve with either sign.
_EDGE = 0.05  # of the room between two dated nodes, that a lent age leaves at either end
_SURE = 1e6  # a precision
# Standard deviations of the log ages that a tree without a unit lends: its noise and its drift,
# and how far the prior can be trusted to give it a scale.
_LENT_NOISE, _LENT_DRIFT, _PRIOR_SCALE = 0.15, 0.2, 1.0


@dataclass(frozen=True, eq=False)
class Evidence:
    """All that dates a tree. The last three are learned on one tree, and then serve its rivals."""

    dated: Clocks | None
    phylograms: Clocks | None
    calibrations: tuple[Calibration, ...]
    units: Units | None = None
    errors: Errors | None = None
    prior: BirthDeath | None = None


class Timescale:
    """`tree` is rooted, without the `ROOT` tip. Its lengths count only if no source is dated.

    `is_read` marks the nodes that dated sources read, and `is_lent` those placed by lengths.
    `factor` turns each dated source's own ages into the common unit.
    """

    def __init__(self, tree: Tree, evidence: Evidence, seed: int) -> None:
        self.tree, self.evidence = tree, evidence
        self.rng = np.random.RandomState(seed)
        self.target = np.where(tree.taxon == NULL, np.nan, 0)
        self.precision, self.count = np.zeros((2, tree.num_nodes))
        self.consensus: Consensus | None = None
        self.clock: RelaxedClock | None = None
        lenders = [] if evidence.dated is None else self._read(evidence.dated)
        self.is_read: Mask = self.precision > 0
        if evidence.dated is None and (tree.length[:-1] > 0).any():
            self._keep_time()
        self._fill()
        if lenders and np.isnan(self.target).any():
            self._borrow(lenders, self.unknown.centre(self.start))
            self._fill()
        self.is_lent: Mask = (self.precision > 0) & ~self.is_read
        self.evidence = replace(self.evidence, prior=self.unknown.prior)
        units = self.evidence.units
        self.bounds = Bounds(tree, evidence.calibrations, units is not None and units.absolute)

    def _fill(self) -> None:
        self.known = Known(self.tree, self.target, self.precision, self.count, self.rng)
        self.start, prior = self.known.estimate(_SWEEPS), self.evidence.prior
        self.unknown = Unknown(self.tree, self.precision > 0, self.start, self.rng, prior)

    def _read(self, dated: Clocks) -> list[Readings]:
        """Sets the targets from the dated sources, and returns what can only lend its shape."""
        tree, evidence = self.tree, self.evidence
        readings = dated.read(tree)
        units = evidence.units or Units.of(dated, readings)
        adrift = units.adrift[readings.source]
        held = screened(readings.only(~adrift), units.factor, tree)
        self.consensus = consensus = Consensus(
            held, units, dated.weight, tree.num_nodes, evidence.errors
        )
        self.evidence = replace(evidence, units=units, errors=consensus.errors)
        self.precision, self.count = consensus.precision.copy(), consensus.count
        self.target = np.where(self.precision > 0, np.exp(consensus.log_age), self.target)
        # A fossil's age comes from its rock, and does not share the error of the calibration.
        self.factor = units.factor * np.exp(-np.nan_to_num(consensus.scale) * units.relative)
        self.target[tree.taxon != NULL] = dated.tip_ages(self.factor * ~units.adrift)[tree.tips]
        lenders = [readings.only(adrift)] if adrift.any() else []
        return lenders + ([evidence.phylograms.read(tree)] if evidence.phylograms else [])

    def _keep_time(self) -> None:
        """Sets the targets from the tree's own lengths, where these were measured."""
        self.clock, measured = RelaxedClock(self.tree), self.tree.taxon == NULL
        if self.evidence.phylograms is not None:
            measured = np.zeros(self.tree.num_nodes, bool)
            measured[self.evidence.phylograms.read(self.tree).node] = True
        self.target = np.where(measured, self.clock.ages(), self.target)
        self.precision = measured * _SURE

    def _borrow(self, lenders: list[Readings], guess: Floats) -> None:
        """Targets for undated nodes, from trees that are stretched to fit the dated ones."""
        total, say, size = np.zeros(len(guess)), np.zeros(len(guess)), len(guess)
        for readings in lenders:
            source, node = readings.source, readings.node
            noise, known = _LENT_NOISE**2 + readings.doubt, self.is_read[node]
            held = (np.bincount(source, known) > 0)[source]
            anchor = np.where(held, known / noise, (readings.parent == NULL) / _PRIOR_SCALE**2)
            steps = _LENT_DRIFT**2 * log_steps(readings.parent, guess[node]) * held
            walk = np.where(readings.parent == NULL, FREE, steps)
            logs = np.log(readings.age)
            gap = np.log(np.where(known, self.target[node], guess[node])) - logs
            logs += spread(readings.parent, walk, anchor, gap)
            weight = 1 / (noise + _LENT_DRIFT**2 + ~held * _PRIOR_SCALE**2 / 4)
            total += np.bincount(node, weight * logs, size)
            say += np.bincount(node, weight, size)
        lent = (say > 0) & ~self.is_read
        wanted = np.exp(total[lent] / say[lent])
        # They must stay between the dated nodes, so as not to move those.
        dated = np.where(self.unknown.fixed, guess, np.nan)
        low = kernel.oldest_below(self.tree.parent, dated)[lent]
        high = kernel.youngest_above(self.tree.parent, dated)[lent]
        edge = _EDGE * (np.minimum(high, 2 * guess[lent]) - low)
        self.target[lent] = np.where(wanted <= low, low + edge, np.minimum(wanted, high - edge))
        # The trees share their lineages' rates, so that more of them help only so far.
        self.precision[lent] = np.minimum(say[lent], _LENT_DRIFT**-2)

    def estimate(self) -> Floats:
        """The ages that the tree is written with."""
        return self._calibrated(self.unknown.centre(self.start), None)

    def _calibrated(self, age: Floats, rng: np.random.RandomState | None) -> Floats:
        return self.bounds.applied(age if self.bounds.absolute else age / age[-1], rng)

    def draws(self, count: int) -> Iterator[Floats]:
        """Each has the known nodes' own errors, then those that they share, and then the rest."""
        tree, rng, is_known = self.tree, self.rng, self.precision > 0
        age, error = self.unknown.draw(self.start, _SWEEPS), np.zeros(tree.num_nodes)
        for index in range(count):
            age = self.known.draw(age, _SWEEPS_PER_DRAW)
            if self.clock is not None:
                error[is_known] = np.log(self.clock.ages(rng)[is_known] / self.target[is_known])
            elif self.consensus is not None and index % _DRAWS_PER_SOLUTION:
                error = -error
            elif self.consensus is not None:
                walk = np.append(log_steps(tree.parent, age)[:-1], FREE)
                seen = self.consensus.shared_error(rng)
                error = spread(tree.parent, walk, np.where(self.is_read, _SURE, 0), seen) * is_known
            wanted = np.where(self.unknown.fixed, age * np.exp(error), np.nan)
            age = self.unknown.draw(ordered(tree, wanted, age), _SWEEPS_PER_DRAW)
            yield self._calibrated(age, rng)
