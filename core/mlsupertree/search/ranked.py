"""The tree of ranked studies, in which each beats all later ones together."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mlsupertree.arrays import MIX
from mlsupertree.search._ranked import Builder
from mlsupertree.search.joins import to_tree
from mlsupertree.search.starts import conform
from mlsupertree.splits._characters import hash_clades
from mlsupertree.trees import surgery
from mlsupertree.trees.profile import Profile, single_copy
from mlsupertree.trees.spans import first_nodes, tip_spans
from mlsupertree.trees.tree import NULL, Forest, Tree


class Synthesis(NamedTuple):
    """`tree` displays the accepted clades. It may be unresolved, and lacks the taxa that no source
    tree holds. The counts are of the studies' clades."""

    tree: Tree
    offered: int
    accepted: int

    def resolved(self, by: Tree) -> Tree:
        """A binary tree on all taxa, which follows another where this one is silent."""
        return to_tree(conform(self.tree, self.tree, by), by.taxa)


def synthesis(profile: Profile, constraint: Tree | None, taxonomy: Tree | None) -> Synthesis:
    """Accepts each clade that fits with all those before it: first the constraint's, then the
    studies', and last the taxonomy's. All trees are canonical, and rooted."""
    profile = single_copy(profile)
    voters = np.flatnonzero(profile.weights > 0)
    held = np.zeros(len(profile.taxa) + 1, bool)
    held[profile.trees.take(voters).taxon] = True
    before = [] if constraint is None else [constraint]
    for tree in before:
        held[tree.tips] = True
    after = [] if taxonomy is None else [surgery.restrict(taxonomy, held[:-1])]
    trees = Forest.of([*before, *profile.trees.take(voters), *after])
    around = len(before), len(after)
    study = np.pad(study_ranks(profile)[voters], around, constant_values=(-1, profile.num_trees))
    share = np.pad(profile.shares[voters], around, constant_values=1)

    owner = trees.per_node(np.arange(len(trees), dtype=np.int32))
    taxon = np.where(trees.taxon == 0, np.int32(NULL), trees.taxon)
    first = first_nodes(trees.parent, trees.start).astype(np.int32)
    tips = np.diff(tip_spans(trees), axis=0)[0].astype(np.int32)
    builder = Builder(len(trees.taxa), owner, taxon, first, tips)
    clades = _in_turn(trees, owner, study, share)
    accepted = np.zeros(len(clades), np.uint8)
    builder.offer(clades, (trees.start[1:] - 1).astype(np.int32), accepted)

    of_studies = (study[owner[clades]] >= 0) & (study[owner[clades]] < profile.num_trees)
    tree = surgery.restrict(_written(builder, trees.taxa), held[:-1])
    return Synthesis(tree, int(of_studies.sum()), int(accepted[of_studies].sum()))


def study_ranks(profile: Profile) -> NDArray[np.intp]:
    """For each tree, from 0: the heavier study comes first, and then the earlier one."""
    _, first, study = np.unique(profile.studies, return_index=True, return_inverse=True)
    weight = np.bincount(study, profile.weights).astype(np.float32)  # Equal sums may differ a bit.
    return np.argsort(np.lexsort((first, -weight)))[study]


def _in_turn(
    trees: Forest, owner: NDArray[np.int32], study: NDArray[np.int64], share: NDArray[np.float64]
) -> NDArray[np.int32]:
    """Study by study. In a sample of trees the commoner clades come first, and else the larger."""
    clades = np.flatnonzero(trees.is_split)
    hashes, size = hash_clades(trees.start, trees.parent, trees.taxon)
    rank = study[owner[clades]].astype(np.int64)
    whole = hashes[trees.start[1:] - 1][owner[clades]] + rank.view(np.uint64)
    keys = hashes[clades] + whole * MIX
    _, first, copy_of = np.unique(keys, return_index=True, return_inverse=True)
    frequency = np.bincount(copy_of, share[owner[clades]]).round(9)
    clades = clades[first]
    return clades[np.lexsort((clades, -size[clades], -frequency, rank[first]))].astype(np.int32)


def _written(builder: Builder, taxa: tuple[str, ...]) -> Tree:
    parent, size = builder.tree()
    root = len(taxa)
    inner = root + np.flatnonzero(parent[root:] != NULL)
    order = np.concatenate([np.arange(root), inner[np.argsort(size[inner])], [root]])
    number = np.zeros(len(parent), np.int32)
    number[order] = np.arange(len(order))
    return surgery.from_parents(taxa, number[np.where(parent == NULL, root, parent)[order]])
