"""The tables of broken taxa, and of what placed each taxon."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mlsupertree.table import Table
from mlsupertree.taxonomy import clades
from mlsupertree.taxonomy.classification import Classification
from mlsupertree.trees import surgery
from mlsupertree.trees.profile import Profile, single_copy
from mlsupertree.trees.spans import tip_spans
from mlsupertree.trees.tree import NULL, ROOT, Forest, Tree

MOST_NAMED = 50  # in one cell
_BROKEN = (
    *("taxon", "rank", "members", "parts", "intruders", "trees_against", "trees_for"),
    *("against", "outside_largest_part", "intruding"),
)


class _Counter:
    """Counts marked taxa below each node of some trees, and in the whole of the node's tree."""

    def __init__(self, trees: Forest, taxon: NDArray[np.integer]) -> None:
        self.trees, self.tips = trees, taxon[taxon != NULL]
        self.begin, self.end = tip_spans(trees)
        self.root = trees.per_node(trees.start[1:] - 1)

    def __call__(self, marked: NDArray[np.bool_]) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
        before = np.cumsum(np.append(False, marked[self.tips]), dtype=np.int32)
        below = before[self.end] - before[self.begin]
        return below, below[self.root]

    def below(self, node: int) -> NDArray[np.integer]:
        return self.tips[self.begin[node] : self.end[node]]


def stances(
    classification: Classification, groups: NDArray[np.intp], profile: Profile
) -> Iterator[tuple[NDArray[np.bool_], NDArray[np.bool_]]]:
    """For each group, the source trees that are against it, and those that have it as a clade.

    A source tree is against a group if it has a split that the group cannot stand beside.
    """
    sources, voting = single_copy(profile).trees, profile.weights > 0
    in_sources = _Counter(sources, sources.taxon)
    size, whole = in_sources(_counted(classification))
    for group in groups.tolist():
        inside, held = in_sources(_members(classification, group))
        others, all_others = size - inside, whole - held
        mixed = (inside > 0) & (inside < held) & (others > 0) & (others < all_others)
        exact = ((inside == held) & (others == 0)) | ((inside == 0) & (others == all_others))
        agree = sources.count(exact & (held > 1) & (all_others > 1)) > 0
        yield (sources.count(mixed) > 0) & voting, agree & voting


def _counted(classification: Classification) -> NDArray[np.bool_]:
    """The root counts too, and is outside every group."""
    is_root: NDArray[np.bool_] = np.array(classification.taxa, object) == ROOT
    return classification.classified | is_root


def _members(classification: Classification, group: int) -> NDArray[np.bool_]:
    is_member = np.zeros(len(classification.taxa), bool)
    is_member[classification.members(group)] = True
    return is_member


def broken_taxa(
    classification: Classification, tree: Tree, rooted: bool, profile: Profile
) -> Table:
    taxa, counted, rows = np.array(classification.taxa, object), _counted(classification), []
    in_tree = _Counter(surgery.as_forest(tree), clades.own_numbers(classification, tree))
    groups = clades.broken(classification, tree, rooted)
    found = stances(classification, groups, profile)
    for group, (against, agree) in zip(groups.tolist(), found, strict=True):
        members, is_member = classification.members(group), _members(classification, group)
        parts, largest, intruders = _scatter(in_tree, is_member, counted & ~is_member, rooted)
        rows.append(
            (
                *(classification.names[group], classification.ranks[group] or None, len(members)),
                *(parts, len(intruders), int(against.sum()), int(agree.sum())),
                _cell(profile.names[index] for index in np.flatnonzero(against)),
                _cell(sorted(taxa[np.setdiff1d(members, largest)])),
                _cell(sorted(taxa[intruders])),
            )
        )
    return Table({name: [row[at] for row in rows] for at, name in enumerate(_BROKEN)})


def _scatter(
    count: _Counter, is_member: NDArray[np.bool_], is_other: NDArray[np.bool_], rooted: bool
) -> tuple[int, NDArray[np.integer], NDArray[np.integer]]:
    """The number of a group's largest pure clades, the taxa of the very largest, and the other taxa
    of the smallest clade that holds them all."""
    (inside, held), (others, all_others) = count(is_member), count(is_other)
    above = count.trees.parent

    def side(position: int) -> NDArray[np.integer]:
        """Past the number of nodes, it is what lies above one."""
        tips = count.below(position % len(above))
        return tips if position < len(above) else np.setdiff1d(count.tips, tips)

    is_part = (inside > 0) & (others == 0) & (others[above] > 0)
    if not rooted:  # The lowest node that holds all other taxa may have a part above it.
        lowest = int(np.argmax(others == all_others))
        is_part &= (count.begin >= count.begin[lowest]) & (count.end <= count.end[lowest])
        is_part = np.append(is_part, (np.arange(len(above)) == lowest) & (inside < held))
        inside, others = np.append(inside, held - inside), np.append(others, all_others - others)
    holder = side(int(np.argmin(np.where(inside == held[0], others, len(above)))))
    largest = side(int(np.argmax(inside * is_part)))
    return int(is_part.sum()), largest, holder[is_other[holder]]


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
