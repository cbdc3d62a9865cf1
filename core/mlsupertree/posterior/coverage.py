"""What it says about the tree that a study sampled these taxa and no others.

A study picks a clade, loses each branch in it with probability q (with all that is below), and
samples each remaining taxon with probability p. A dense study of one clade has a high p, and then
its taxa are likely to lie together. A scaffold has a low p, and says next to nothing. Each study's
p and q are learned on a grid, with the other studies' as their prior. A study may also have a few
taxa far outside its clade, its outgroup, and those are left out.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import cache

import numpy as np
from numpy.typing import NDArray

from mlsupertree.arrays import weighted_median
from mlsupertree.posterior._coverage import Coverage, passed_subtrees
from mlsupertree.posterior.sectors import Sectors
from mlsupertree.posterior.sources import Sources, clade_hashes
from mlsupertree.trees import surgery
from mlsupertree.trees.spans import first_nodes, owners, parents, tip_spans
from mlsupertree.trees.sums import clade_sizes
from mlsupertree.trees.tree import NULL, ROOT, Tree

DENSITIES = np.array([0.3, 1, 2, 4, 7, 12, 20, 30, 40, 50, 60, 70, 80, 90, 96, 99]) / 100  # p
LOSSES = np.array([0.002, 0.02, 0.08, 0.2])  # q
DENSITY, LOSS = (grid.ravel() for grid in np.meshgrid(DENSITIES, LOSSES))
LARGEST = 255  # Larger subtrees are as likely to be missed as one of this size.
OUTGROUP_SHARE = 0.15  # of a study's taxa at most, or two of them
# Studies favour the same taxa, so all that they miss is no more telling than what a few of them
# do: where each taxon is in `CROWD` of them, they count half. Without this, the rarely studied
# families of placental mammals attract one another. The values serve all the simulated profiles.
TRUST, CROWD = 0.85, 5
LEAST_SAY = 0.02
# A Yule prior on larger clades would break up the basal grades that real trees have.
YULE_UP_TO = 4


@cache
def chances_missed() -> NDArray[np.float64]:
    """For each point of the grid, the probability of passing a subtree of each size by."""
    missed = np.ones((LARGEST + 1, len(LOSS)))
    missed[1] = LOSS + (1 - LOSS) * (1 - DENSITY)
    for power in range(1, LARGEST.bit_length() + 1):
        sizes = np.arange(2 ** (power - 1) + 1, min(2**power, LARGEST) + 1)
        missed[sizes] = LOSS + (1 - LOSS) * missed[sizes // 2] * missed[(sizes + 1) // 2]
    missed[1:] *= 1 - LOSS  # A subtree on the way cuts a branch in two, and neither was lost.
    return missed.T


class Shapes:
    """Shapes have a uniform prior, or one that favours small clades as a Yule tree does."""

    def __init__(self, taxa: tuple[str, ...], yule: bool) -> None:
        # What lies above a clade is never its smaller side.
        self.total = len(taxa) + (max(len(taxa), LARGEST) - 1) * (taxa[0] == ROOT)
        side = np.arange(self.total + 1)
        self.logs = -np.log(np.minimum(side, side[::-1]).clip(2, YULE_UP_TO) - 1) * yule

    def kernel(self, sectors: Sectors, sector: int, num_slots: int) -> Coverage:
        """One that knows of no study yet."""
        nodes = sectors.nodes(sector)
        sizes = sectors.sizes[nodes[: len(nodes) // 2 + 1]].astype(np.int32)
        sizes[0] = self.total - sectors.sizes[nodes[-1]]
        return Coverage(num_slots, sizes, self.logs)


class Sampling:
    """The distinct sets of taxa that studies sampled, but for that of all taxa."""

    def __init__(self, sources: Sources) -> None:
        trees, self.rooted = sources.trees.take(sources.leaders()), sources.rooted
        if self.rooted:
            trees = replace(trees, taxon=np.where(trees.taxon == 0, np.int32(NULL), trees.taxon))
        self.num_taxa = len(trees.taxa) - self.rooted
        _, first = np.unique(clade_hashes(trees)[trees.start[1:] - 1], return_index=True)
        first.sort()
        trees = trees.take(first)
        times = np.append(np.bincount(trees.taxon + 1, minlength=len(trees.taxa) + 1)[1:], 0)
        self.alone, tips = times == 1, trees.num_tips
        crowd = np.add.reduceat(times[trees.taxon], trees.start[:-1]) / tips
        say = 1 / (1 + (crowd / CROWD) ** 2)
        chosen = np.flatnonzero((tips > 1) & (tips < self.num_taxa) & (say > LEAST_SAY))
        self.trees, self.say = trees.take(chosen), TRUST * say[chosen]
        self.prior = np.full(len(LOSS), 1 / len(LOSS))
        self.density = np.zeros(0)
        self.outgroups = 0
        self.members = self.trees  # without the outgroups
        self.missed = np.zeros((0, LARGEST + 1))

    def parameters(self) -> dict[str, float]:
        if not len(self.density):
            return {}
        density = weighted_median(self.density, np.ones(len(self.density)))
        return {"sampling_density": float(density), "far_outgroups": self.outgroups}

    def learn(self, tree: Tree) -> None:
        """Fits each study to a binary tree with a root of two children."""
        if not len(self.trees):
            return
        if not self.rooted:
            tree = surgery.reroot(tree, int(np.argmin(abs(2 * clade_sizes(tree) - self.num_taxa))))
        size = clade_sizes(tree)
        pruned, origin = surgery.induced(tree, self.trees)
        owner, count = owners(pruned), len(pruned)
        begin, end = tip_spans(pruned)
        sampled = end - begin

        # The study's clade is the node that best explains its taxa, at a price for each left out.
        roots = (pruned.start[1:] - 1)[owner]
        left_out = sampled[roots] - sampled
        alone = np.cumsum(np.append(0, self.alone[pruned.taxon[pruned.taxon != NULL]]))
        alone = alone[end] - alone[begin]
        factorial = np.cumsum(np.log(np.maximum(np.arange(len(tree.taxa) + 2), 1)))
        fit = factorial[sampled] + factorial[size[origin] - sampled] - factorial[size[origin] + 1]
        fit -= left_out * (np.log(self.num_taxa) + 1)
        if len(self.density):  # Where far outgroups are rare, one needs more evidence.
            odds = (count - self.outgroups + 1) / (self.outgroups + 1)
            fit -= (left_out > 0) * max(0, 2 * np.log(odds))
        few = (left_out <= np.maximum(2, OUTGROUP_SHARE * sampled[roots])) & (sampled > 2)
        # A taxon of one study alone is taken to be near, unless far outgroups are the rule.
        usual = self.outgroups > count / 2 + 1
        fit[(left_out > 0) & ~(few & (usual | (alone[roots] - alone < left_out)))] = -np.inf
        best = np.flatnonzero(fit == np.maximum.reduceat(fit, pruned.start[:-1])[owner])
        clade = best[np.searchsorted(best, pruned.start[:-1])]

        nodes = np.arange(len(owner))
        first = first_nodes(pruned.parent, pruned.start)
        inside = np.flatnonzero((nodes >= first[clade][owner]) & (nodes < clade[owner]))
        path, passed = passed_subtrees(
            tree.parent, size, origin[inside], origin[parents(pruned)[inside]]
        )
        cell = owner[inside][path] * (LARGEST + 1) + np.minimum(passed, LARGEST)
        counts = np.bincount(cell, minlength=count * (LARGEST + 1)).reshape(count, -1)
        missed = chances_missed()
        logs = counts @ np.log(missed).T
        logs += sampled[clade][:, None] * (np.log(DENSITY) + 2 * np.log(1 - LOSS))
        shares = np.exp(logs - logs.max(axis=1, keepdims=True)) * self.prior
        shares /= shares.sum(axis=1, keepdims=True)
        self.prior = (shares.sum(axis=0) + 4 / len(LOSS)) / (count + 4)
        self.density, self.outgroups = shares @ DENSITY, int(np.count_nonzero(left_out[clade]))

        self.missed = self.say[:, None] * np.log(shares @ missed)
        taxon = np.full(len(owner), NULL, np.int32)
        taxon[inside] = pruned.taxon[inside]
        self.members = replace(pruned, taxon=taxon)

    def narrowed(self, sectors: Sectors, shapes: Shapes) -> Callable[[int, int], Coverage]:
        """Makes the kernel of a sector, with so many slots."""
        traces = sectors.traces(self.members, 2)

        def kernel(sector: int, num_slots: int) -> Coverage:
            studies, start, entries = traces.of(sector)
            coverage = shapes.kernel(sectors, sector, num_slots)
            coverage.set_studies(start, traces.leaf[entries], self.missed[studies])
            return coverage

        return kernel
