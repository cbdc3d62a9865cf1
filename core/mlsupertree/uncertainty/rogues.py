"""Rogue taxa: those whose wandering hides the agreement among a sample of trees.

As in RogueNaRok (Aberer, Krompass & Stamatakis 2013), a group is a rogue if leaving it out raises
the summed support of the majority-rule consensus. Without a group D, the splits S and S + D become
one. A side's hash is the sum of its taxa's, so all such pairs are found by adding hashes.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from mlsupertree.arrays import MIX
from mlsupertree.splits._characters import hash_clades
from mlsupertree.splits.consensus import majority_rule
from mlsupertree.table import Column, Table
from mlsupertree.trees import surgery
from mlsupertree.trees.spans import tip_spans
from mlsupertree.trees.tree import NULL, ROOT, Forest, Tree
from mlsupertree.uncertainty._rogues import Ancestors

LEAST_GAIN = 0.5  # in fully supported branches; less may be the sample's noise
LARGEST_GROUP = 10  # taxa
FIRM = 0.9  # A group is a clade, and has a settled place, in so many of the trees.
MOST_NODES = 2_000_000  # A larger sample is thinned to so many, or to FEWEST_TREES.
FEWEST_TREES = 100
_FILTER = np.uint64(2**20 - 1)

Hashes = NDArray[np.uint64]


@dataclass(frozen=True, eq=False)
class Rogues:
    """`table` has a row for each rogue taxon, and `consensus` is that of the trees without them."""

    table: Table
    consensus: Tree


def find_rogues(trees: Forest, spared: frozenset[str] = frozenset()) -> Rogues:
    """Greedily, from canonical binary trees on all their taxa. `spared` taxa always stay."""
    step = min(-(-len(trees.parent) // MOST_NODES), max(len(trees) // FEWEST_TREES, 1))
    thinned, groups = trees.take(np.arange(0, len(trees), step)), []
    while found := _best_groups(thinned, spared | {ROOT}):
        groups += found
        gone = {name for names, _ in found for name in names}
        thinned = surgery.with_taxa(thinned, (name for name in thinned.taxa if name not in gone))
    table: dict[str, Column] = {
        "taxon": [name for names, _ in groups for name in names],
        "group": [rank + 1 for rank, (names, _) in enumerate(groups) for _ in names],
        "group_size": [len(names) for names, _ in groups for _ in names],
        "gain": [gain for names, gain in groups for _ in names],
    }
    pruned = surgery.with_taxa(trees, thinned.taxa)
    return Rogues(Table(table), majority_rule(pruned, np.ones(len(pruned), np.int64)))


def _best_groups(trees: Forest, spared: frozenset[str]) -> list[tuple[list[str], float]]:
    """The groups that gain most, each on splits that no better one touches, with their gains."""
    sides, chosen = _Sides(trees), []
    gains = [(*sides.gain(group), group) for group in sides.loose_groups().tolist()]
    touched, gone = np.zeros(len(sides.hashes), bool), set(spared)
    for gain, changed, group in sorted(gains, key=lambda each: -each[0]):
        if gain < LEAST_GAIN:
            break
        if not touched[changed].any() and gone.isdisjoint(names := sides.names(group)):
            chosen.append((names, gain))
            touched[changed] = True
            gone.update(names)
    return chosen


class _Sides:
    """Both sides of every distinct split, tips included, in the order of their hashes."""

    def __init__(self, trees: Forest) -> None:
        self.trees, count = trees, len(trees)
        below = hash_clades(trees.start, trees.parent, trees.taxon)[0]
        self.whole, nodes = below[-1], np.flatnonzero(trees.parent != NULL)
        both = np.concatenate([below[nodes], self.whole - below[nodes]])
        self.hashes, first, side, counts = np.unique(
            both, return_index=True, return_inverse=True, return_counts=True
        )
        self.share = counts / count
        self.is_above, self.spans = (
            first >= len(nodes),
            tip_spans(trees)[:, nodes[first % len(nodes)]],
        )
        inside, self.num_taxa = self.spans[1] - self.spans[0], len(trees.taxa)
        self.size = np.where(self.is_above, self.num_taxa - inside, inside)
        self.filter = np.zeros(int(_FILTER) + 1, bool)
        self.filter[self.hashes & _FILTER] = True

        # A node is known by the three sides that meet there.
        above = trees.parent[nodes] + np.repeat(trees.start[:-1], np.diff(trees.start) - 1)
        forks = np.where(trees.parent == NULL, np.uint64(0), _mixed(self.whole - below))
        np.add.at(forks, above, _mixed(below[nodes]))
        self.forks, kind, counts = np.unique(forks, return_inverse=True, return_counts=True)
        self.fork_share = counts / count
        self.settled = np.zeros(len(self.hashes), bool)
        for sides, end in (side[: len(nodes)], above), (side[len(nodes) :], nodes):
            firm = (self.fork_share[kind[end]] >= FIRM) & (trees.taxon[end] == NULL)
            self.settled[sides[firm]] = True

        up, own = np.full((2, len(below)), NULL, np.int32)
        up[nodes] = np.where(trees.parent[above] == NULL, NULL, above)
        own[nodes] = side[: len(nodes)]
        self.ancestors = Ancestors(up, own, len(self.hashes))
        self.tip_nodes = np.argsort(trees.taxon, kind="stable")[-count * self.num_taxa :]
        self.tips, self.all_but_first = trees.taxon[trees.taxon != NULL], side[len(nodes)]

    def loose_groups(self) -> NDArray[np.intp]:
        small = self.size <= min(LARGEST_GROUP, self.num_taxa - 4)
        return np.flatnonzero(small & (self.share >= FIRM) & ~self.settled)

    def taxa(self, side: int) -> NDArray[np.int32]:
        begin, end = self.spans[:, side]
        if not self.is_above[side]:
            return self.tips[begin:end]
        first = begin - begin % self.num_taxa
        return np.append(self.tips[first:begin], self.tips[end : first + self.num_taxa])

    def names(self, side: int) -> list[str]:
        return sorted(self.trees.taxa[taxon] for taxon in self.taxa(side).tolist())

    def _pairs(self, group: int) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        """The sides that differ in just this group, without it and with it.

        Of two splits that make a majority together, one is in over a quarter of the trees.
        """
        if taxon := int(self.taxa(group).min()):
            # One side of such a pair is a clade above the group, as the trees hang from taxon 0.
            tips = self.tip_nodes[taxon * len(self.trees) : (taxon + 1) * len(self.trees)]
            joined = np.append(self.ancestors.of(tips), self.all_but_first)
        else:
            joined = np.arange(len(self.hashes))
        bare = self._find(self.hashes[joined] - self.hashes[group])
        kept = (bare != NULL) & (np.maximum(self.share[bare], self.share[joined]) > 0.25)
        bare, joined = bare[kept], joined[kept]
        if not taxon:
            return bare, joined
        beyond = self._find(self.whole - self.hashes[np.append(joined, bare)])
        return np.append(bare, beyond[: len(bare)]), np.append(joined, beyond[len(bare) :])

    def gain(self, group: int) -> tuple[float, NDArray[np.intp]]:
        """What leaving a group out adds to the consensus, at least; and the sides that merge."""
        key, size = self.hashes[group : group + 1], self.size[group]
        bare, joined = self._pairs(group)
        # The trees that have both splits of a pair have the group at the node between them.
        fork = _mixed(self.hashes[bare]) + _mixed(key) + _mixed(self.whole - self.hashes[joined])
        at = np.searchsorted(self.forks, fork) % len(self.forks)
        merged = (
            self.share[bare] + self.share[joined] - self.fork_share[at] * (self.forks[at] == fork)
        )
        after = self._value(merged, self.size[bare], self.num_taxa - size)
        before = sum(
            self._value(self.share[s], self.size[s], self.num_taxa) for s in (bare, joined)
        )
        # Each pair is met from both ends, and the group's own splits go with it.
        gain = float((after - before).sum() / 2 - (size - 1))
        return round(gain, 9), np.concatenate([bare, joined])

    def _find(self, hashes: Hashes) -> NDArray[np.intp]:
        found = np.full(len(hashes), NULL)
        likely = np.flatnonzero(self.filter[hashes & _FILTER])
        at = np.searchsorted(self.hashes, hashes[likely]) % len(self.hashes)
        found[likely] = np.where(self.hashes[at] == hashes[likely], at, NULL)
        return found

    @staticmethod
    def _value(
        share: NDArray[np.float64], size: NDArray[np.int64], taxa: int
    ) -> NDArray[np.float64]:
        return share * ((share > 0.5 + 1e-9) & (size > 1) & (size < taxa - 1))


def _mixed(hashes: Hashes) -> Hashes:
    """No longer additive."""
    return (hashes ^ hashes >> np.uint64(31)) * MIX
