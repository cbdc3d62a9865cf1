"""The tables of broken taxa, and of what placed each taxon."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mlsupertree.arrays import Indices
from mlsupertree.table import Table, from_rows
from mlsupertree.taxonomy import clades
from mlsupertree.taxonomy._stances import Peeler
from mlsupertree.taxonomy.classification import Classification
from mlsupertree.trees import surgery
from mlsupertree.trees.profile import Profile, single_copy
from mlsupertree.trees.spans import first_nodes
from mlsupertree.trees.tree import NULL, ROOT, Tree

MOST_NAMED = 50  # in one cell
_BROKEN = (
    *("taxon", "rank", "members", "parts", "intruders", "trees_against", "trees_for"),
    *("against", "outside_largest_part", "intruding"),
)


def stances(
    classification: Classification, groups: Indices, profile: Profile
) -> Iterator[tuple[Indices, Indices]]:
    """For each group, the source trees that are against it, and those that have it as a clade.

    A source tree is against a group if it has a split that the group cannot stand beside.
    """
    if not len(groups):
        return
    sources, voting = single_copy(profile).trees, profile.weights > 0
    peeler = Peeler(surgery.restrict(sources, _counted(classification)))
    for group in groups.tolist():
        against, agreeing = peeler.stances(classification.members(group))
        yield against[voting[against]], agreeing[voting[agreeing]]


def _counted(classification: Classification) -> NDArray[np.bool_]:
    """The root counts too, and is outside every group."""
    is_root: NDArray[np.bool_] = np.array(classification.taxa, object) == ROOT
    return classification.classified | is_root


def broken_taxa(
    classification: Classification, tree: Tree, rooted: bool, profile: Profile
) -> Table:
    scatter, rows = _Scatter(classification, tree, rooted), []
    groups = clades.broken(classification, tree, rooted)
    found = stances(classification, groups, profile)
    for group, (against, agree) in zip(groups.tolist(), found, strict=True):
        members = classification.members(group)
        parts, strays, intruders = scatter(members)
        rows.append(
            (
                *(classification.names[group], classification.ranks[group] or None, len(members)),
                *(parts, len(intruders), len(against), len(agree)),
                _cell(profile.names[index] for index in against[: MOST_NAMED + 1]),
                *map(scatter.named, (strays, intruders)),
            )
        )
    return from_rows(_BROKEN, rows)


class _Scatter:
    """How a tree scatters a group. Only the nodes above its members, and their children, are read.

    Tips are numbered from left to right, among those of the taxa that count.
    """

    def __init__(self, classification: Classification, tree: Tree, rooted: bool) -> None:
        taxon = clades.own_numbers(classification, tree)
        counts = np.append(_counted(classification), False)[taxon]
        self.rooted, self.parent, self.node = rooted, tree.parent, np.flatnonzero(counts)
        self.tip_of = np.zeros(len(classification.taxa), np.intp)
        self.tip_of[taxon[counts]] = np.arange(len(self.node))
        before = np.cumsum(np.append(0, counts))
        self.begin, self.end = before[first_nodes(tree.parent)], before[1:]
        names = [classification.taxa[each] for each in taxon[counts].tolist()]
        order = sorted(range(len(names)), key=names.__getitem__)
        self.names, self.rank = [names[tip] for tip in order], np.argsort(order).astype(np.int32)
        self._above: list[int] = tree.parent.tolist()
        self._below: list[list[int]] = [[] for _ in self._above]
        for node, above in enumerate(self._above[:-1]):
            self._below[above].append(node)

    def named(self, ranks: NDArray[np.int32]) -> str | None:
        if len(ranks) > MOST_NAMED:
            ranks = np.partition(ranks, MOST_NAMED)[: MOST_NAMED + 1]
        return _cell(self.names[rank] for rank in np.sort(ranks).tolist())

    def _around(self, tips: Indices) -> Indices:
        forks: set[int] = set()
        for node in self.node[tips].tolist():
            while (node := self._above[node]) != NULL and node not in forks:
                forks.add(node)
        return np.sort([len(self._above) - 1, *chain(*map(self._below.__getitem__, forks))])

    def __call__(
        self, members: NDArray[np.int32]
    ) -> tuple[int, NDArray[np.int32], NDArray[np.int32]]:
        """The number of a group's largest pure clades; and as ranks of their names, its members
        outside the very largest, and the other taxa of the smallest clade that holds them all."""
        tips = np.sort(self.tip_of[members])
        nodes = self._around(tips)
        begin, end, count = self.begin[nodes], self.end[nodes], len(nodes)
        inside = np.searchsorted(tips, end) - np.searchsorted(tips, begin)
        others, above = end - begin - inside, np.searchsorted(nodes, self.parent[nodes])
        is_part = (inside > 0) & (others == 0) & (others[above] > 0)
        is_part[-1] = False
        if not self.rooted:  # The lowest node that holds all other taxa may have a part above it.
            lowest = int(np.argmax(others == others[-1]))
            is_part &= (begin >= begin[lowest]) & (end <= end[lowest])
            is_part = np.append(is_part, (np.arange(count) == lowest) & (inside < len(tips)))
            inside = np.append(inside, len(tips) - inside)
            others = np.append(others, others[-1] - others)
        # Past `count`, a position stands for what lies above a node.
        outer, largest = divmod(int(np.argmax(inside * is_part)), count)
        strays = tips[((tips >= begin[largest]) & (tips < end[largest])) == bool(outer)]
        holders = np.where(inside == len(tips), others, len(self.parent))
        outer, holder = divmod(int(np.argmin(holders)), count)
        first, last = begin[holder], end[holder]
        if outer:
            intruders = np.delete(self.rank, np.append(tips, np.arange(first, last)))
        else:
            intruders = np.delete(self.rank[first:last], tips - first)
        return int(is_part.sum()), self.rank[strays], intruders


def _cell(names: Iterable[str]) -> str | None:
    names = list(names)
    return ",".join(names[:MOST_NAMED]) + ",..." * (len(names) > MOST_NAMED) or None


def placements(classification: Classification, profile: Profile) -> Table:
    trees, groups, start = single_copy(profile).trees, classification.groups, int(profile.rooted)
    voting = trees.per_node(profile.weights > 0)
    lineage = [""] * groups.num_nodes
    for node in range(groups.num_nodes - 2, -1, -1):
        parent = groups.parent[node]
        lineage[node] = ";".join(filter(None, [lineage[parent], classification.names[parent]]))
    tips = np.flatnonzero(groups.taxon != NULL)
    taxa = classification.taxa
    columns: dict[str, Any] = {
        "taxon": taxa,
        "added": classification.added,
        "source_trees": np.bincount(trees.taxon[voting] + 1, minlength=len(taxa) + 1)[1:],
        "stands_for": [_cell(classification.stands_for.get(name, ())) for name in taxa],
        "lineage": [lineage[tip] or None for tip in tips[np.argsort(groups.taxon[tips])].tolist()],
    }
    return Table({name: column[start:] for name, column in columns.items()})
