"""Three tests of each tip of each gene tree, against what its taxon and its gene usually do."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mlsupertree.annotation.lengths import fit_lengths
from mlsupertree.arrays import MIX, Floats, Indices
from mlsupertree.diagnostics._neighbours import neighbour_means
from mlsupertree.diagnostics.tails import upper_tail
from mlsupertree.memory import require_memory
from mlsupertree.methods.quartets.coalescent import BranchQuartets
from mlsupertree.placement.overlay import Overlay
from mlsupertree.trees import surgery
from mlsupertree.trees.families import node_hashes
from mlsupertree.trees.profile import Profile
from mlsupertree.trees.spans import owners, parents, tip_spans
from mlsupertree.trees.sums import Paths, distances, root_sums
from mlsupertree.trees.tree import NULL, Forest, Tree

FEWEST_TIPS = 4  # in a tree
FEWEST_TREES = 4  # to know what is usual for a taxon, or for a pair
LONG, CLOSE = 2, 4  # However sure, a length must be so many times too long or short to matter.
SUSPECT = 1e-3  # A tip with a smaller p-value is looked at more closely.
UNUSUAL = 0.003  # the p-value that a long branch needs by its length alone
DEEP = 0.65  # for a fork at the root. A strict clock would give 1; 0.8 gave more false rows.
TAIL = 0.05  # the share of the tips whose displacements give the shape of the tail
CLEAR = 1.5  # One of two tips is at fault if its taxon's distances fit so many times worse.
MOST_NEIGHBOURS = 1000  # In a tree of over twice as many tips, only about so many are asked.
MOST_WITNESSES = 500  # genes, for one pair
CELL_BYTES = 150  # for a pair in a gene


class Test(NamedTuple):
    """Per node of the gene trees. `p` is `nan` where there is no test."""

    p: Floats
    size: Floats  # how far off the tip is
    partner: Indices  # the tip that it is too close to, or `NULL`


@dataclass(frozen=True, eq=False)
class Deviations:
    """`profile` is unrooted and single-copy, and `tree` is a binary estimate from it."""

    profile: Profile
    tree: Tree
    quartets: BranchQuartets
    seed: int
    threads: int = 1

    @cached_property
    def owner(self) -> Indices:
        return owners(self.profile.trees)

    @cached_property
    def tips(self) -> Indices:
        """Those that can be tested."""
        trees = self.profile.trees
        large = (trees.num_tips >= FEWEST_TIPS)[self.owner]
        return self._often_seen(np.flatnonzero((trees.taxon != NULL) & large))

    def _counts(self, tips: Indices) -> Floats:
        """The trees of a sample together say as much of what is usual as one tree."""
        return self.profile.shares[self.owner[tips]]

    def _often_seen(self, tips: Indices) -> Indices:
        taxon = self.profile.trees.taxon[tips]
        return tips[np.bincount(taxon, self._counts(tips))[taxon] > FEWEST_TREES - 0.5]

    def _overlay(self, length: Floats) -> Overlay:
        reference = surgery.reroot(replace(self.tree, length=length), 0)
        return Overlay(reference, self.profile.trees, self.seed, self.threads)

    @cached_property
    def _measured(self) -> Overlay | None:
        fitted = fit_lengths(self.tree, self.profile.trees, self.profile.weights)
        return None if fitted is None else self._overlay(fitted.length)

    def _blank(self) -> Test:
        p, size = np.full((2, len(self.owner)), np.nan)
        return Test(p, size, np.full(len(p), NULL, np.intp))

    def misplaced(self) -> Test:
        """By the coalescent units between a tip's place in its gene tree and its taxon's.

        A lineage passes x units without coalescing with probability exp(-x) at most. The units
        come from the genes' quartets, so they include the usual error of a gene tree.
        """
        test, tips = self._blank(), self.tips
        if not len(tips):
            return test
        overlay = self._overlay(np.nan_to_num(self.quartets.lengths))
        test.size[tips] = gone = _on_twins(overlay, overlay.wandering().distance)[tips]
        # A mean above 1 breaks that law: the whole gene is poor, or the taxon wanders in all.
        scale = np.ones(len(tips))
        for group in self.owner[tips], self.profile.trees.taxon[tips]:
            others = (np.bincount(group)[group] - 1).clip(1)
            scale = np.maximum(scale, (np.bincount(group, gone)[group] - gone) / others)
        gone = gone / scale
        # Most tips have few long branches to cross, so the data often give a closer bound.
        tail = np.sort(gone)[-1 - int(TAIL * len(gone)) :]
        excess = tail[tail > tail[0]] - tail[0]
        slope = max(1.0, excess.mean()) if len(excess) else 1.0
        seen = np.where(gone > tail[0], TAIL * np.exp((tail[0] - gone) / slope), 1)
        test.p[tips] = np.minimum(np.exp(-gone), seen)
        return test

    def too_long(self, suspect: NDArray[np.bool_]) -> Test:
        """A relative-rate test: how much further a tip stands out of its tree than its neighbours.

        Lineage sorting moves the forks of a gene tree, but leaves its tips level. A `suspect` tip
        is nobody's neighbour.
        """
        test, overlay = self._blank(), self._measured
        if overlay is None:
            return test
        trees, expected = overlay.trees, overlay.induced.trees
        length = trees.length / overlay.rates[self.owner]
        usual = _on_twins(overlay, _unrooted_lengths(expected))
        excess = _heights(trees, length) - _on_twins(overlay, _heights(expected, expected.length))
        above = np.where(trees.parent == NULL, NULL, parents(trees)).astype(np.int32)
        tips = self._often_seen(self.tips[np.isfinite(excess[self.tips])])
        if not len(tips):
            return test
        # The shortest tips vary nearly as much as the tree's average branch.
        unit = usual[tips] + 0.75 * overlay.reference.length[:-1].mean()
        around, suspect = neighbour_means(above, excess), suspect.copy()
        for _ in range(2):  # A long tip makes its neighbours look short, and may hide another.
            for _ in range(2):
                level = np.where(suspect, around, np.minimum(excess, around + usual))
                around = neighbour_means(above, level)
            stretch = np.sqrt(np.maximum(1 + (excess - around)[tips] / unit, 0)) - 1
            p = upper_tail(stretch, self._counts(tips), trees.taxon[tips], self.owner[tips])
            suspect[tips] |= p < SUSPECT
        test.size[tips] = length[tips] / np.maximum(usual[tips], unit / 100)
        # It may be the neighbours that are off, so the branch itself must be unusual too.
        stretch = np.sqrt(1 + (length - usual)[tips] / unit) - 1
        alone = upper_tail(stretch, self._counts(tips), trees.taxon[tips], self.owner[tips])
        p = np.maximum(p, _as_outgroup(replace(trees, length=length), tips, excess - around))
        test.p[tips] = np.where((test.size[tips] > LONG) & (alone < UNUSUAL), p, 1)
        return test

    def too_close(self) -> Test:
        """By the distance between two tips, against that of their taxa in the other genes."""
        test, overlay = self._blank(), self._measured
        if overlay is None:
            return test
        trees, rates = overlay.trees, overlay.rates
        test.p[self.tips[np.isfinite(rates[self.owner[self.tips]])]] = 1
        pairs, distance = _next_tips(trees)
        distance /= rates[self.owner[pairs[0]]]
        asked = CLOSE * distance < distances(overlay.reference, *trees.taxon[pairs])
        pairs, distance = pairs[:, asked], distance[asked]
        p, usual = self._closeness(np.sort(trees.taxon[pairs], axis=0), self.owner[pairs[0]], rates)
        suspects = np.flatnonzero((p < SUSPECT) & (CLOSE * distance < usual))
        misfits = dict(zip(suspects, self._misfits(overlay, pairs[:, suspects]), strict=True))
        for index in suspects[np.argsort(-p[suspects], kind="stable")]:
            misfit = misfits[index]
            tip, partner = pairs[np.argsort(-misfit, kind="stable"), index]
            if misfit.max() > CLEAR * misfit.min():
                test.p[tip], test.partner[tip] = p[index], partner
                test.size[tip] = distance[index] / usual[index]
        return test

    def _closeness(
        self, taxa: NDArray[np.int32], gene: Indices, rates: Floats
    ) -> tuple[Floats, Floats]:
        """For pairs of taxa in ascending genes, the p-value of their distance and the usual one."""
        trees, num_taxa = self.profile.trees, np.int64(len(self.profile.taxa))
        keys, pair = np.unique(taxa[0] * num_taxa + taxa[1], return_inverse=True)
        ends = np.divmod(keys, num_taxa)
        # What is usual for a pair in very many genes is learned from a random part of them.
        holding = np.bincount(trees.taxon + 1)[1:][np.array(ends)].min(axis=0)
        cells = np.minimum(holding, MOST_WITNESSES).sum()
        require_memory(CELL_BYTES * cells, "the tests of outliers")
        luck = (keys.astype(np.uint64) * MIX >> np.uint64(40)) / 2**24
        turns = (node_hashes(trees)[trees.start[1:] - 1] >> np.uint64(40)) / 2**24
        first, found = np.searchsorted(gene, np.arange(len(trees) + 1)), []
        for index, tree in enumerate(trees):
            is_witness = (luck + turns[index]) % 1 * holding < MOST_WITNESSES
            wanted = is_witness.copy()
            wanted[pair[first[index] : first[index + 1]]] = True
            own = np.flatnonzero(wanted)
            seen = np.sqrt(distances(tree, ends[0][own], ends[1][own]) / rates[index])
            own, seen = own[np.isfinite(seen)], seen[np.isfinite(seen)]
            found.append((own, np.full(len(own), index), seen, is_witness[own]))
        row, column, seen, is_witness = map(np.concatenate, zip(*found, strict=True))
        # The other genes are here for being close, so they must not pass for the usual.
        say = self.profile.shares[column] * np.where(is_witness, 1, 1e-6)
        size = np.bincount(row, say, len(keys))
        usual = (np.bincount(row, say * seen, len(keys)) / size).clip(1e-100)
        p = upper_tail(1 - seen / usual[row], say, row, column)
        p = p[np.searchsorted(column * len(keys) + row, gene * len(keys) + pair)]
        return np.where(size[pair] > FEWEST_TREES - 0.5, p, 1), usual[pair] ** 2

    def _misfits(self, overlay: Overlay, pairs: Indices) -> Iterator[Floats]:
        """How badly the distances from each of two tips to the others fit those of its taxon.

        The pairs are in the order of their trees.
        """
        reference, trees = overlay.reference, overlay.trees
        in_reference, node = Paths(reference), reference.tip_nodes
        branch, order = reference.length[:-1].mean(), reference.tips
        leaves = node[order]
        for gene, of_gene in groupby(pairs.T, lambda pair: int(self.owner[pair[0]])):
            tree = trees[gene]
            in_gene, tips = Paths(tree), np.flatnonzero(tree.taxon != NULL)
            own = tree.tip_nodes
            for pair in of_gene:
                pair, others = pair - trees.start[gene], tips
                if len(tips) > 2 * MOST_NEIGHBOURS:
                    # Those round the pair in the gene tree, and round its taxa in the reference.
                    taxa = _around(order, np.searchsorted(leaves, node[tree.taxon[pair]]))
                    others = np.append(_around(tips, np.searchsorted(tips, pair)), own[taxa])
                others = np.setdiff1d(others, [*pair, NULL])
                ends = np.broadcast_arrays(pair[:, None], others)
                seen = in_gene(*ends) / overlay.rates[gene]
                usual = in_reference(*node[tree.taxon[np.array(ends)]])
                # Near taxa tell most, and the far ones share one path and so one error.
                near = np.minimum(seen, usual).min(axis=0) + branch
                yield ((np.sqrt(seen) - np.sqrt(usual)) ** 2 / near**2).sum(axis=1)


def _around(values: NDArray[np.integer], positions: NDArray[np.integer]) -> NDArray[np.integer]:
    """Those near any of some positions, in a ring."""
    steps = np.arange(-MOST_NEIGHBOURS // 2, MOST_NEIGHBOURS // 2)
    return values[(positions[:, None] + steps).ravel() % len(values)]


def _on_twins(overlay: Overlay, values: Floats) -> Floats:
    """From the tips of the reference's subtrees to those of the gene trees."""
    moved = np.full(len(overlay.trees.taxon) + 1, np.nan)
    moved[overlay.twin] = values
    return moved[:-1]


def _heights(trees: Forest, length: Floats) -> Floats:
    """Each node's mean distance to the tips of its tree, less that of the top."""
    first, after = tip_spans(trees)
    below = (after - first) / trees.num_tips.clip(1)[owners(trees)]
    return root_sums(trees, length * (1 - 2 * below))


def _as_outgroup(trees: Forest, tips: Indices, excess: Floats) -> Floats:
    """The chance that each tip has its `excess` by coalescing last.

    The root is then on its branch, and it stands out by twice an exponential waiting time. The
    usual variation in the lengths of tips gives the mean of that time.
    """
    taxon, length = trees.taxon[tips], trees.length[tips]
    off = np.abs(length - np.bincount(taxon, length)[taxon] / np.bincount(taxon)[taxon])
    wait = max(2 * np.partition(off, len(off) // 2)[len(off) // 2], 1e-100)
    chance = np.exp(-excess[tips].clip(0) / (2 * wait)) / trees.num_tips[owners(trees)[tips]]
    return np.where(_may_be_outgroup(trees)[tips], chance, 0)


def _may_be_outgroup(trees: Forest) -> NDArray[np.bool_]:
    """Marks the tips whose fork is nearly as far from the tips on either side as from all."""
    (tips, other), distance = _next_tips(trees)
    nearest = np.zeros(len(trees.taxon))
    nearest[tips] = distance
    nearest[other] = np.minimum(nearest[other], distance)
    owner, size = owners(trees), trees.num_tips.clip(2)
    top = np.bincount(owner[tips], root_sums(trees, trees.length)[tips], len(trees)) / size
    mean = (_heights(trees, trees.length) + top[owner]) * (size / (size - 1))[owner]
    return nearest - trees.length > DEEP * (mean - trees.length)


def _unrooted_lengths(trees: Forest) -> Floats:
    """The two branches at a root are one."""
    top, owner = trees.below_root, owners(trees)
    both = np.bincount(owner[top], trees.length[top], len(trees))
    return np.where(top, both[owner], trees.length)


def _next_tips(trees: Forest) -> tuple[Indices, Floats]:
    """Each tip and the next round its tree, and their distance. So each tip has two partners,
    and one of them is in its sister clade."""
    owner, depth = owners(trees), root_sums(trees, trees.length)
    tips = np.flatnonzero((trees.taxon != NULL) & (trees.num_tips >= FEWEST_TIPS)[owner])
    last = np.diff(owner[tips], append=-1) != 0
    other = np.where(last, trees.start[owner[tips]], np.roll(tips, -1))
    fork = np.where(last, 0, depth[parents(trees)[other - 1]])
    return np.array([tips, other]), np.maximum(depth[tips] + depth[other] - 2 * fork, 0)
