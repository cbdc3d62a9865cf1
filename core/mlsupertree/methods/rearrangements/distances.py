"""NNI, SPR and TBR distances. They are NP-hard, so each comes as a lower and an upper bound."""

from __future__ import annotations

from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Final, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mlsupertree.errors import InputError
from mlsupertree.methods.rearrangements._distances import Rearranger
from mlsupertree.monitor import Monitor
from mlsupertree.trees import surgery
from mlsupertree.trees.tree import ROOT, Forest, Tree

Metric = Literal["nni", "spr", "tbr"]

MOST_TIPS: Final = 60_000  # An NNI bound can reach half the square of this, in 32 bits.
GRACE_STEPS: Final = 20_000_000  # After a stop and so many steps, bounds are left wide.
BATCH_NODES: Final = 2_000  # Between batches, threads even out their loads and Ctrl-C is heard.


class Bounds(NamedTuple):
    """Per source tree. So many moves as `upper` are enough, and fewer than `lower` are not."""

    lower: NDArray[np.int64]
    upper: NDArray[np.int64]

    @property
    def exact(self) -> NDArray[np.bool_]:
        return self.lower == self.upper


class Ruler:
    """Measures under one metric, and remembers the parts of trees that it has solved.

    `effort` limits each search, in steps: trying a tree or forest of `m` tips takes `m`. The
    bounds depend on nothing else but the two trees. With `ROOT` among the taxa, SPR is rooted.
    """

    def __init__(self, metric: Metric, inputs: Forest, effort: int, threads: int = 1) -> None:
        self.moves = "rooted-spr" if metric == "spr" and inputs.taxa[0] == ROOT else metric
        capacity = max(int(inputs.num_tips.max()), 4)
        if capacity > MOST_TIPS:
            message = f"--metric {metric} takes source trees of at most {MOST_TIPS:,} tips."
            raise InputError("too-large", message)
        self.steps = 0  # so far, counting again those that memory saved
        self.monitor = Monitor()  # A search puts its own here.
        self._grace = GRACE_STEPS
        self._kernel = partial(Rearranger, self.moves, capacity, len(inputs.taxa))
        self.kernels = [self._kernel(effort) for _ in range(min(threads, len(inputs)))]
        self.hurried = False  # whether some distance got no search, because of a stop

    def bounds(self, tree: Tree, inputs: Forest) -> Bounds:
        """From the binary `tree`, pruned to each source's taxa, to the source's nearest resolution.

        `inputs` are canonical, and none is larger than those that the ruler was made for.
        """
        pruned = pruned_to(tree, inputs)
        arrays = pruned.start, pruned.parent, pruned.taxon, inputs.start, inputs.parent
        out = np.empty((3, len(inputs)), np.int64)
        size = max(BATCH_NODES * len(inputs) // len(pruned.parent), 1)
        batches = list(range(0, len(inputs), size))

        def work(kernel: Rearranger) -> None:
            hasty = False
            while True:
                try:
                    begin = batches.pop()
                except IndexError:
                    return
                if self._grace < 0 and not hasty:
                    kernel = self._kernel(0)
                    hasty = self.hurried = True
                end = min(begin + size, len(inputs))
                kernel.measure(*arrays, inputs.taxon, begin, end, out)
                if self.monitor.stopped:
                    self._grace -= int(out[2, begin:end].sum())

        if min(len(self.kernels), len(batches)) == 1:
            work(self.kernels[0])
        else:
            with ThreadPoolExecutor(len(self.kernels)) as pool:
                try:
                    list(pool.map(work, self.kernels))
                finally:
                    batches.clear()
        self.steps += int(out[2].sum())
        return Bounds(out[0], out[1])


def pruned_to(tree: Tree, inputs: Forest) -> Forest:
    """The canonical restrictions of a tree to the source trees' taxa, which must be binary."""
    pruned = surgery.canonical(surgery.induced(tree, inputs).trees)
    num_tips = inputs.num_tips
    if np.any((num_tips > 3) & (np.diff(pruned.start) != 2 * num_tips - 2)):
        raise InputError(
            "unresolved-tree",
            "NNI, SPR and TBR distances are measured from a fully resolved tree, and this one "
            "has a polytomy. Resolve it, or use --metric rf or quartet.",
        )
    return pruned
