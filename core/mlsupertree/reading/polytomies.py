"""Tips that stand for several taxa, as a family does in the Supertree Toolkit's substitutions."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import chain, groupby

import numpy as np
from numpy.typing import NDArray

from mlsupertree.errors import listed
from mlsupertree.notes import Notes
from mlsupertree.reading.names import name_key
from mlsupertree.trees import surgery
from mlsupertree.trees.spans import owners
from mlsupertree.trees.tree import NULL, Forest


def with_polytomies(
    forest: Forest,
    new_taxon: NDArray[np.int32],
    taxa: Sequence[str],
    taxa_of: Callable[[str], Sequence[str]],
    notes: Notes,
) -> tuple[Forest, NDArray[np.int32]]:
    """Makes an unresolved clade of each tip whose label has several taxa, and no `new_taxon`.

    Takes and gives the arguments of `surgery.relabel`. A taxon that a tree places by itself, or in
    a smaller group, stays there: the tip stands for the rest of its group.
    """
    several = {
        label: names
        for label in np.flatnonzero(new_taxon == NULL).tolist()
        if len(names := taxa_of(forest.taxa[label])) > 1
    }
    if not several:
        return forest, new_taxon
    position = {name_key(name): index for index, name in enumerate(taxa)}
    groups = {
        label: {position[key] for key in map(name_key, names) if key in position}
        for label, names in several.items()
    }
    members: dict[int, list[int]] = {}
    apart: set[int] = set()
    tips = np.flatnonzero(np.isin(forest.taxon, list(groups)))
    tip_taxon = np.append(new_taxon, NULL)[forest.taxon]
    trees = forest.tree_of(tips)
    for tree, owned in groupby(zip(trees.tolist(), tips.tolist(), strict=True), lambda t: t[0]):
        held = {tip: groups[forest.taxon[tip]] for _, tip in owned}
        placed = set(tip_taxon[forest.start[tree] : forest.start[tree + 1]].tolist())
        for tip, group in held.items():
            rest = group.difference(placed, *(other for other in held.values() if other < group))
            members[tip] = sorted(rest)
            apart |= group - rest
    if apart:
        notes.remark(
            "Where a tree has both a group of --rename and a member of it, the member keeps its "
            f"own place: {listed(taxa[taxon] for taxon in sorted(apart))}."
        )

    # In postorder, the new tips come just before the old tip, which becomes their parent.
    counts = [len(rest) for rest in members.values()]
    before = np.repeat(tips, counts)
    nodes = np.arange(len(forest.parent))
    moved = nodes + np.searchsorted(before, nodes, "right")
    start = forest.start + np.searchsorted(before, forest.start)
    owner = owners(forest)
    parent = moved[forest.parent + forest.start[owner]] - start[owner]
    parent[forest.parent == NULL] = NULL
    tip_taxon[tips] = NULL
    grown = Forest(
        tuple(taxa),
        start,
        np.insert(parent, before, moved[before] - start[owner[before]]).astype(np.int32),
        np.insert(tip_taxon, before, [*chain(*members.values())]).astype(np.int32),
        np.insert(forest.length, before, np.nan),
        np.insert(forest.support, before, np.nan),
    )
    old = np.insert(nodes, before, NULL)
    return surgery.with_columns(grown, forest, old, old), np.arange(len(taxa), dtype=np.int32)
