"""What each source tree says of the age of each node of a supertree.

A source tree *reads* a node if it has taxa under two of the node's children. The reading is the age
at which such taxa part in the source tree. So a tree that disagrees on the clade still dates it.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from mlsupertree.arrays import Floats, Indices, Mask
from mlsupertree.dating.order import totals
from mlsupertree.trees import surgery
from mlsupertree.trees._traversal import Ancestry
from mlsupertree.trees.profile import Profile
from mlsupertree.trees.spans import owners, tip_spans, under_one_root
from mlsupertree.trees.sums import root_sums
from mlsupertree.trees.tree import NULL, ROOT, Forest, Tree

_PAIRS = np.array([[0.1, 0.5], [0.3, 0.9], [0.5, 0.3], [0.7, 0.7], [0.9, 0.1]])  # places in clades
_MOST_PHYLOGRAM_NODES = 200_000  # They only space the undated nodes, for which this is plenty.
_LEAST_WEIGHT = 1e-4  # of the greatest. Steeper weights change no age, and cost digits.


class Clocks:
    """Some source trees of a profile, in an order set by their content, ready for questions.

    `index` is each one's place in the profile. Trees of one study with the same taxa, such as an
    MCMC sample, are one `source`. `weight`, `height` and `rounding` are by source.
    """

    def __init__(self, profile: Profile, index: Indices) -> None:
        trees, taxa = profile.trees.take(index), profile.taxa
        is_tip = trees.taxon >= profile.rooted
        age = np.nan_to_num(trees.node_columns.get("age", np.zeros(len(is_tip))))
        length = np.nan_to_num(trees.length)
        codes = np.random.RandomState(0).randint(2**62, size=len(taxa) + 1, dtype=np.uint64)
        held = np.add.reduceat(codes[trees.taxon] * is_tip, trees.start[:-1])
        mixed = codes[trees.taxon] * (length.view(np.uint64) >> np.uint64(20) | np.uint64(1))
        order = np.lexsort((profile.weights[index], np.add.reduceat(mixed, trees.start[:-1]), held))
        columns = {**trees.node_columns, "age": age, "unaged": np.isnan(trees.length)}
        self.trees = trees = replace(trees, length=length, node_columns=columns).take(order)
        self.index = index[order]

        keys = np.column_stack([held[order], profile.studies[self.index].astype(np.uint64)])
        _, first, kind = np.unique(keys, axis=0, return_index=True, return_inverse=True)
        self.source = np.argsort(np.argsort(first))[kind.ravel()]
        self.leader = np.sort(first)
        weight = np.bincount(self.source, profile.weights[self.index])
        self.share = profile.weights[self.index] / weight[self.source]
        self.weight = np.maximum(weight / weight.max(), _LEAST_WEIGHT)
        self._measure(trees)

    def _measure(self, trees: Forest) -> None:
        above, starts = under_one_root(trees.parent, trees.start), trees.start[:-1]
        self.age, length = trees.node_columns["age"], trees.length
        self.unaged = trees.node_columns["unaged"]
        rounding = np.nan_to_num(trees.node_columns.get("rounding", np.zeros(len(length))))
        self.rounding = np.maximum.reduceat(rounding, starts)[self.leader]
        older = np.append(self.age, 0)[above[:-1]]
        if self.age.any():
            # Ages outlast the collapse of a branch, but only its length knows of a root on it.
            gap = np.abs(older - self.age)
            spare = np.where(trees.parent == NULL, -np.inf, length - gap)
            at_root = spare == np.maximum.reduceat(spare, starts)[owners(trees)]
            length = np.where(at_root & (trees.taxa[0] != ROOT), np.maximum(length, gap), gap)
        tops = np.where(trees.parent == NULL, 0, (length + self.age + older) / 2)
        self.height = np.bincount(self.source, np.maximum.reduceat(tops, starts) * self.share)
        self.depth = root_sums(trees, length)
        many = np.flatnonzero(np.bincount(above[:-1])[:-1] > 2 + (trees.parent == NULL))
        self.polytomies = np.sort(self._keys(owners(trees)[many], self.age[many]))

    @classmethod
    def dated(cls, profile: Profile) -> Clocks | None:
        index = np.flatnonzero(is_dated(profile))
        return cls(profile, index) if len(index) else None

    @classmethod
    def phylograms(cls, profile: Profile) -> Clocks | None:
        """Those with a length on every branch, and not all the same."""
        trees, starts = profile.trees, profile.trees.start[:-1]
        length = np.where(trees.parent == NULL, np.nan, trees.length)
        whole = trees.count(np.isnan(length)) == 1 + profile.rooted
        varied = np.fmax.reduceat(length, starts) > 2 * np.fmin.reduceat(length, starts)
        index = np.flatnonzero(whole & varied & (profile.weights > 0) & ~is_dated(profile))
        sizes, total = np.diff(trees.start)[index], np.add.reduceat(np.nan_to_num(length), starts)
        order = np.lexsort((total[index], -sizes))
        index = index[order][np.cumsum(sizes[order]) - sizes[order] < _MOST_PHYLOGRAM_NODES]
        return cls(profile, index) if len(index) else None

    def parting(self, a: Indices, b: Indices) -> Floats:
        """The age at which pairs of tips part. In a phylogram, it is half their distance."""
        ancestry = Ancestry(under_one_root(self.trees.parent, self.trees.start))
        fork = ancestry.common_ancestors(a.astype(np.int32).ravel(), b.astype(np.int32).ravel())
        fork = fork.reshape(a.shape)
        reach = self.depth + self.age
        return (reach[a] + reach[b]) / 2 - self.depth[fork]

    def read(self, tree: Tree) -> Readings:
        """`tree` is rooted, without the `ROOT` tip."""
        pruned, node = surgery.induced(tree, self.trees)
        owner, size = owners(pruned), len(tree.taxa)
        own_tips, tips = np.flatnonzero(self.trees.taxon != NULL), pruned.taxon != NULL
        keys = owners(self.trees)[own_tips] * size + self.trees.taxon[own_tips]
        order = np.argsort(keys)
        found = np.searchsorted(keys[order], owner[tips] * size + pruned.taxon[tips])
        twin = own_tips[order[found.clip(max=len(keys) - 1)]]

        begin, end = tip_spans(pruned)
        forks = np.flatnonzero(end - begin > 1)
        begin, middle, end = begin[forks], begin[forks - 1], end[forks]
        a = begin + (_PAIRS[:, :1] * (middle - begin)).astype(int)
        b = middle + (_PAIRS[:, 1:] * (end - middle)).astype(int)
        ages = np.sort(self.parting(twin[a], twin[b]), axis=0)
        age = ages[len(ages) // 2] if self.age.any() else ages.mean(axis=0)
        spread = ages.std(axis=0)

        # The trees of one source have the same forks, in the same order.
        owner = owner[forks]
        first = np.searchsorted(owner, np.arange(len(pruned)))
        lead = first[self.leader[self.source[owner]]] + np.arange(len(forks)) - first[owner]
        kept, entry = np.unique(lead, return_inverse=True)
        mean = totals(entry, age * self.share[owner])
        variance = np.bincount(entry, (spread**2 + (age - mean[entry]) ** 2) * self.share[owner])
        source, forks = self.source[owner[kept]], forks[kept]
        unit = self.rounding[source]
        mean = np.maximum(mean, np.maximum(unit / 4, 1e-6 * self.height[source]))
        above = np.searchsorted(forks, pruned.parent[forks] + pruned.start[owner[kept]])
        parent = np.where(pruned.parent[forks] == NULL, NULL, above).astype(np.int32)
        doubt = (variance + unit**2 / 12) / np.maximum(mean, 1e-150) ** 2
        # A polytomy dates only the oldest of the nodes that resolve it, and a group's tip none.
        age = age[kept]
        again = np.abs(np.append(age, np.inf)[parent] - age) <= 1e-9 * age
        marks = self._keys(owner[kept], age)
        near = np.searchsorted(self.polytomies, marks + np.array([[-1e-9], [1e-9]]))
        silent = (again & (near[0] < near[1])) | (self.unaged[twin[begin[kept]]] & (age < unit))
        return Readings(source, node[forks].astype(np.intp), parent, mean, doubt).only(~silent)

    def _keys(self, tree: Indices, age: Floats) -> Floats:
        return age / (3 * self.height[self.source[tree]] + 1e-300) + tree

    def tip_ages(self, scale: Floats) -> Floats:
        """By taxon: the mean age, if at least half the weight has it extinct, and else 0."""
        tips = np.flatnonzero(self.trees.taxon != NULL)
        taxon, owner, size = self.trees.taxon[tips], owners(self.trees)[tips], len(self.trees.taxa)
        weight = (self.weight[self.source] * self.share)[owner]
        age = self.age[tips] * scale[self.source[owner]]
        votes = np.bincount(taxon, weight * (age > 0), size)
        mean = np.bincount(taxon, weight * age, size) / np.maximum(votes, 1e-300)
        return np.where(2 * votes >= np.bincount(taxon, weight, size), mean, 0)


def is_dated(profile: Profile) -> Mask:
    """Marks the source trees that have ages and a weight."""
    age = profile.trees.node_columns.get("age")
    if age is None:
        return np.zeros(profile.num_trees, bool)
    enough = profile.trees.num_tips > 1 + profile.rooted
    return (profile.trees.count(np.isfinite(age)) > 0) & (profile.weights > 0) & enough


@dataclass(frozen=True, eq=False)
class Readings:
    """Each source's readings are a tree in postorder, and `parent` is the reading above."""

    source: Indices
    node: Indices
    parent: NDArray[np.int32]
    age: Floats
    doubt: Floats  # the variance of the log age from rounding, and from pairs that disagree

    def only(self, kept: Mask) -> Readings:
        parent = self.parent.copy()
        while (lost := (parent != NULL) & ~kept[parent]).any():
            parent[lost] = parent[parent[lost]]
        place = np.append(np.cumsum(kept) - 1, NULL).astype(np.int32)
        source, node, age, doubt = self.source, self.node, self.age, self.doubt
        return Readings(source[kept], node[kept], place[parent[kept]], age[kept], doubt[kept])
