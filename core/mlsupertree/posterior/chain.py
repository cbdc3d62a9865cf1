"""One chain: it learns the model's parameters while it burns in, and then draws trees."""

from __future__ import annotations

import math
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mlsupertree.arrays import Indices
from mlsupertree.monitor import Monitor
from mlsupertree.posterior._tally import Tally
from mlsupertree.posterior.probabilities import Counts, SplitProbabilities, pooled
from mlsupertree.posterior.walker import Problem, Walker

BURN_IN = 0.4  # of a chain's work
FEWEST_FITS, MOST_FITS = 4, 8  # in the burn-in
FIT_SHARE = 0.6  # Learning may add this much to a chain's work...
FIT_WORK, FIT_WORK_PER_NODE = 2e6, 400  # ...and costs this much each time.
ENOUGH = 110  # sweeps for simulated studies of any size to converge; worth twice the most work
ROUND = 20  # sweeps between two cuts of a tree into sectors


@dataclass(frozen=True)
class Task:
    """A chain is planned for so much work or so many sweeps, and at least its fewest samples.

    It goes on, for up to `most_work`, if two like it would differ by more than `spread`. It counts
    the splits of all its trees, and keeps no more than `most_samples` of those whole.
    """

    seed: int
    work: int
    sweeps: int
    most_work: int
    spread: float
    fewest_samples: int
    most_samples: int
    setting: str  # what else decides its outcome, beyond the identity of a resume file


class _Stretch(NamedTuple):
    splits: Counts
    trees: NDArray[np.int32]


def run_chain(shared: tuple[Problem, Monitor], task: Task) -> dict[str, Any]:
    """The parameters are refitted now and then, so the sample averages over their errors."""
    problem, monitor = shared
    walker = Walker(problem, task.seed, monitor.flag)
    fit_work = FIT_WORK + FIT_WORK_PER_NODE * len(problem.sources.trees.parent)
    fits = int(min(FIT_SHARE * task.work / fit_work, task.sweeps / 70))
    rounds = int(np.clip(fits // 3, FEWEST_FITS, MOST_FITS))
    for done in range(rounds):
        share = BURN_IN / rounds
        pace = walker.burn(done / rounds, share * task.work, share * task.sweeps)
        if monitor.stopped:
            return {}
        walker.focus()
        monitor.progress(0.2 * (done + 1) / rounds)

    # Lengths are fixed beforehand, or they would depend on which trees are drawn.
    planned = max((1 - BURN_IN) * min(task.work / pace, task.sweeps), task.fewest_samples)
    half, fits = math.ceil(planned / 2), max(1, (fits - rounds) // 2)
    gap = max(1, 2 * half // task.most_samples)
    parts = [_draw(walker, half, fits, gap, monitor.within(at, at + 0.2)) for at in (0.2, 0.4)]
    if monitor.stopped:
        return {}
    spread = SplitProbabilities.of((), [part.splits for part in parts]).convergence.spread
    most = np.clip(ENOUGH, task.most_work / pace, 2 * task.most_work / pace)
    more = int(min(half * (spread / task.spread) ** 2, most, 2 * task.sweeps)) - 2 * half
    if 2 * more > half:
        walker.focus()
        if more > 3 * half:  # A chain that mixes slowly also needs a longer burn-in.
            del parts[0]
        # On a small tree, it is mostly the parameters that differ between the halves.
        fits = fits + 1 if walker.has_sectors else fits * min(-(-more // half), 3)
        parts.append(_draw(walker, more, fits, gap, monitor.within(0.6, 1)))
    if monitor.stopped:
        return {}
    trees = np.concatenate([part.trees for part in parts], axis=1)
    return {
        "trees": trees[:, evenly(task.most_samples, trees.shape[1])],
        "splits": pooled([part.splits for part in parts]),
        "parameters": walker.parameters(),
    }


def evenly(count: int, size: int) -> Indices:
    """So many evenly spaced positions below `size`, or all if there are fewer."""
    count = min(count, size)
    return (2 * np.arange(count) + 1) * size // (2 * count)


def _draw(walker: Walker, sweeps: int, fits: int, gap: int, monitor: Monitor) -> _Stretch:
    """Refits the model so often, and keeps a tree after each `gap` sweeps."""
    fits, kept = min(fits, sweeps), np.arange(sweeps, 0, -gap)[::-1]
    each = max(1, round(sweeps / ROUND / fits)) if walker.has_sectors else 1
    ends = [sweeps * turn // (fits * each) for turn in range(fits * each + 1)]
    tally, trees = Tally(), []
    for turn, (begin, end) in enumerate(pairwise(ends)):
        wanted = kept[(begin < kept) & (kept <= end)] - begin
        trees.append(walker.draw(not turn % each, end - begin, tally, wanted.tolist()))
        if monitor.stopped:
            break
        monitor.progress(end / sweeps)
    keys, counts = tally.counts()
    return _Stretch({"keys": keys, "counts": counts, "size": sweeps}, np.concatenate(trees, axis=1))
