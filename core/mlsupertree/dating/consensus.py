"""The ages on which the dated source trees agree.

The logarithm of a reading is that of the node's age, plus three errors:

| error | is shared by | stands for |
|---|---|---|
| scale | the whole source | its calibration, or its unit |
| drift | a clade, as a random walk from the source's root | its model of rates |
| noise | nothing | all else, such as a misplaced taxon |

Scale and noise have heavy tails. The sizes of all three are learned from the nodes that several
sources read, by comparing the residuals with those of simulated errors. The birth-death prior has
no say here, for it would stretch each large clade towards the rate of the whole tree.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mlsupertree.arrays import Floats
from mlsupertree.dating import _ages as kernel
from mlsupertree.dating.order import FREE, log_steps, totals
from mlsupertree.dating.readings import Readings
from mlsupertree.dating.units import Units
from mlsupertree.trees._traversal import sum_downwards
from mlsupertree.trees.spans import under_one_root
from mlsupertree.trees.tree import NULL

# Standard deviations that stand until the data say otherwise, with the weight of `_PRIOR` values.
_SCALE, _DRIFT, _NOISE, _PRIOR = 0.12, 0.07, 0.06, 2.0
_OWN_PRIOR = 40.0  # With so many readings, a source's own errors count as much as the others'.
# Even a short branch may change the rate, as much as this fall in log age. It was set by predicting
# each of 17 mammal chronograms from the others.
_DRIFT_AT_FORK = 0.25
_FULL_FORKS = 20  # Deeper forks add less, or a ladder would drift without bound.
_DOUBTED = 0.05  # A reading with this much doubt counts as half of one.
_TAILS = 4.0  # Student's degrees of freedom
# The draws are normal, with variances taken as known. Unwidened, 95% intervals held 90 to 93%.
_WIDER = 1.3
_ROUNDS, _ROUNDS_IF_LEARNED, _MOST_STEPS = 8, 3, 200
# While the errors are learned, a solution of many readings stops after this many steps times
# readings, or after the fewest steps. Its residuals, which are all that is used, settle first.
_LEARNING_WORK, _FEWEST_STEPS = 5_000_000, 15
_SIMULATED_READINGS, _MOST_SIMULATIONS = 3000, 3


@dataclass(frozen=True, eq=False)
class Errors:
    """Variances of logarithms. Drift is for a fall in log age of 1. It and noise are by source."""

    scale: float
    drift: Floats
    noise: Floats


class _Fit(NamedTuple):
    log_age: Floats  # by node
    shift: Floats  # by reading: scale and drift together
    noise: Floats


class Consensus:
    """`log_age`, `precision` and the `count` of readings are by node.

    The precision is 0 where no source reads the node.
    `scale` is the log of each source's ages over the consensus, once it is in the common unit.
    """

    def __init__(
        self,
        readings: Readings,
        units: Units,
        weight: Floats,
        num_nodes: int,
        errors: Errors | None = None,
    ) -> None:
        self.readings, self.num_nodes, self.weight = readings, num_nodes, weight
        source, each = readings.source, np.ones(len(weight))
        self.top = readings.parent == NULL
        self.calibrated = self.top & ~units.relative[source]
        level = self._walked(np.ones(len(source)))
        at_fork = _DRIFT_AT_FORK * np.minimum(1, _FULL_FORKS / level)
        self.span = log_steps(readings.parent, readings.age) + at_fork
        self.errors = errors or Errors(_SCALE**2, each * _DRIFT**2, each * _NOISE**2)
        logs = np.log(readings.age * units.factor[source])
        self.misfit, self.scale_misfit = np.ones((2, len(source)))
        learning = errors is None and np.bincount(readings.node).max() > 1
        steps = min(max(_LEARNING_WORK // max(len(source), 1), _FEWEST_STEPS), _MOST_STEPS)
        for _ in range(_ROUNDS if learning else _ROUNDS_IF_LEARNED):
            self._weigh()
            fit = self._solve(logs, steps)
            if learning:
                self._learn(self._squares(fit), self._freedom(steps))
            self._doubt(fit)
        self._weigh()
        fit = self._solve(logs)
        self.log_age = fit.log_age
        self.precision = totals(readings.node, 1 / self.noise, num_nodes)
        self.count = totals(readings.node, 1 / (1 + readings.doubt / _DOUBTED), num_nodes)
        count = self._by_source(np.ones(len(source)))
        self.scale = self._by_source(fit.shift) / np.where(count > 0, count, np.nan)

    def _by_source(self, values: Floats) -> Floats:
        return totals(self.readings.source, values, len(self.weight))

    def _weigh(self) -> None:
        """The variances of the step of the shift into each reading, and of the noise."""
        errors, source = self.errors, self.readings.source
        scale = np.where(self.calibrated, errors.scale * self.scale_misfit, FREE)
        self.steps = np.where(self.top, scale, errors.drift[source] * self.span)
        self.noise = (errors.noise[source] + self.readings.doubt) * self.misfit
        self.say = self.weight[source] / self.noise
        self.total = np.maximum(np.bincount(self.readings.node, self.say, self.num_nodes), 1e-300)

    def _means(self, values: Floats) -> Floats:
        return np.bincount(self.readings.node, self.say * values, self.num_nodes) / self.total

    def _solve(self, logs: Floats, steps: int = _MOST_STEPS) -> _Fit:
        """By conjugate gradients on the shifts.

        The preconditioner solves each source exactly, as if the others were right.
        """
        source, node, say = self.readings.source, self.readings.node, self.say
        own = np.maximum(say * (1 - say / self.total[node]), 0)
        walk = self.readings.parent, self.steps / self.weight[source], own
        left = say * (logs - self._means(logs)[node])
        shift, way, image = np.zeros((3, len(logs)))
        last = np.inf
        for _ in range(steps):
            better = kernel.smooth(*walk, left)
            size = (left * better).sum()
            if size < 1e-5 * self.weight.min():
                break
            # `image` is the preconditioner's matrix times `way`, and so needs no inverse.
            way, image, last = better + size / last * way, left + size / last * image, size
            change = image - own * way + say * (way - self._means(way)[node])
            step = size / (way * change).sum()
            shift, left = shift + step * way, left - step * change
        log_age = self._means(logs - shift)
        return _Fit(log_age, shift, logs - shift - log_age[node])

    def _simulated(self, rng: np.random.RandomState) -> tuple[Floats, Floats]:
        """Shifts and noise, as the model has them."""
        steps, noise = rng.standard_normal((2, len(self.noise))) * np.sqrt([self.steps, self.noise])
        return self._walked(steps * (self.calibrated | ~self.top)), noise

    def _walked(self, steps: Floats) -> Floats:
        sums = np.append(steps, 0)
        sum_downwards(under_one_root(self.readings.parent), sums)
        return sums[:-1]

    def _squares(self, fit: _Fit) -> Floats:
        """By source, the squared residuals over their variances: of scale, drift and noise."""
        steps = (fit.shift - np.append(fit.shift, 0)[self.readings.parent]) ** 2 / self.steps
        kinds = steps * self.calibrated, steps * ~self.top, fit.noise**2 / self.noise
        return np.array([self._by_source(kind) for kind in kinds])

    def _freedom(self, steps: int) -> Floats:
        """What `_squares` would be if the variances were right. The seed is fixed, to converge."""
        rng = np.random.RandomState(0)
        count = min(_SIMULATED_READINGS // len(self.noise) + 1, _MOST_SIMULATIONS)
        fits = (self._solve(np.add(*self._simulated(rng)), steps) for _ in range(count))
        return np.mean([self._squares(fit) for fit in fits], axis=0)

    def _learn(self, squares: Floats, freedom: Floats) -> None:
        """Each variance is its residuals' sum of squares over their degrees of freedom."""
        old = self.errors
        squares = squares * np.array([np.full_like(old.drift, old.scale), old.drift, old.noise])
        usual = np.array([_SCALE, _DRIFT, _NOISE]) ** 2
        usual = (squares.sum(axis=1) + _PRIOR * usual) / (freedom.sum(axis=1) + _PRIOR)
        own = (squares + _OWN_PRIOR * usual[:, None]) / (freedom + _OWN_PRIOR)
        self.errors = Errors(float(usual[0]), own[1], own[2])

    def _doubt(self, fit: _Fit) -> None:
        """Heavy tails, as a larger variance for what fits badly."""
        squares = fit.noise**2 * self.misfit / self.noise
        own = self.say / self.total[self.readings.node]  # A lone reading always fits.
        self.misfit = (_TAILS + squares + own) / (_TAILS + 1)
        self.scale_misfit = (_TAILS + fit.shift**2 / self.errors.scale) / _TAILS

    def shared_error(self, rng: np.random.RandomState) -> Floats:
        """By node, a draw of the error in `log_age` that comes from the scales and the drift."""
        shift, noise = self._simulated(rng)
        return _WIDER * (self._solve(shift + noise).log_age - self._means(noise))
