"""Where on its branch a sample joins, how long its own branch is, and the tree with it."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from mlsupertree.arrays import Floats, Indices, medians
from mlsupertree.placement.overlay import Overlay
from mlsupertree.trees.spans import first_nodes
from mlsupertree.trees.sums import Paths, clade_sizes, root_sums, subtree_sums
from mlsupertree.trees.tree import NULL, ROOT, Tree, picked

LEVEL = 1e-3  # In a dated tree, the tips' depths differ by no more than this share.


def grafted(overlay: Overlay, rates: Floats, samples: Indices, nodes: Indices) -> Tree:
    """The reference with each sample on the branch above its node. No two share a branch.

    `rates` are those of the source trees against the published tree.
    """
    tree = overlay.reference
    length = tree.length
    if tree.taxa[0] == ROOT and (length > 0).any():  # The stem has none until a sample joins it.
        length = np.where(tree.parent == tree.num_nodes - 1, 0, length)
    rise, own = _measured(overlay, replace(tree, length=length), rates, samples, nodes)
    room, is_stem = length[nodes], np.zeros(len(nodes), bool)
    top = tree.children(-1)
    if tree.taxa[0] == ROOT:
        is_stem = np.isin(nodes, top)
    elif not tree.branch_columns["resolves"][top].any():
        # The two branches at the root are one to an unrooted source tree.
        across = np.isin(nodes, top) & (rise > room)
        nodes = np.where(across, top.sum() - nodes, nodes)
        rise, room = np.where(across, length[top].sum() - rise, rise), length[nodes]
    rise = np.clip(np.where(np.isnan(rise), room / 2, rise), 0, np.where(is_stem, np.inf, room))

    depth, is_tip = root_sums(tree, length), tree.taxon >= (tree.taxa[0] == ROOT)
    height = subtree_sums(tree, np.where(is_tip, depth, 0)) / clade_sizes(tree) - depth
    dated = np.ptp(depth[is_tip]) <= LEVEL * depth[is_tip].max()
    own = np.where(np.isnan(own) | dated, height[nodes] + rise, own)
    return _inserted(tree, samples, nodes, rise, own)


def _measured(
    overlay: Overlay, tree: Tree, rates: Floats, samples: Indices, nodes: Indices
) -> tuple[Floats, Floats]:
    """The length from each node up to its sample's fork, and that of the sample's branch.

    They are the medians over the source trees, each of which measures the sample against a taxon
    on either side of the branch.
    """
    trees, subtrees, paths = overlay.trees, overlay.induced.trees, Paths(tree)
    first, depth = first_nodes(tree.parent)[nodes], paths.depth
    number = np.full(len(tree.taxa) + 1, NULL)
    number[samples] = np.arange(len(samples))
    measured, found = [samples[:0]], [np.empty((0, 2))]
    holding = trees.count(number.astype(np.int32)[trees.taxon] != NULL) > 0
    for index in np.flatnonzero(holding & np.isfinite(rates)).tolist():
        source, run = trees[index], slice(*subtrees.start[index : index + 2])
        is_tip = subtrees.taxon[run] >= (tree.taxa[0] == ROOT)
        held, twin = (
            overlay.induced.node[run][is_tip],
            overlay.twin[run][is_tip] - trees.start[index],
        )
        tips = np.flatnonzero(number[source.taxon] != NULL)
        asked = number[source.taxon[tips]]
        low, high = np.searchsorted(held, [first[asked], nodes[asked] + 1])
        tips, asked, low, high = (values[low < high] for values in (tips, asked, low, high))
        # The taxa at the ends of the clade's run of tips, and their neighbours outside it.
        a, b = np.array([[low, low, high - 1, high - 1], [low - 1, high] * 2]) % len(held)
        spans, each = paths(held[a], held[b]), np.arange(len(asked))
        a, b, span = (values[spans.argmin(axis=0), each] for values in (a, b, spans))
        ends = np.array([tips, twin[a], twin[b]])
        to_a, between, to_b = Paths(source)(ends, np.roll(ends, -1, axis=0)) / rates[index]
        along = (to_a + between - to_b) / 2
        own = to_a - along
        along *= np.divide(span, between, out=np.ones(len(span)), where=between > 0)
        alone = high - low == len(held)  # With no taxon outside, a clock must stand in.
        along[alone] = own[alone] = to_a[alone] / 2
        usable = ~alone | (tree.parent[nodes[asked]] == tree.num_nodes - 1)
        rows = np.column_stack([along - depth[held[a]] + depth[nodes[asked]], own.clip(0)])
        measured.append(asked[usable])
        found.append(rows[usable])
    sample, (rise, own) = np.concatenate(measured), np.concatenate(found).T
    return medians(sample, rise, len(samples), np.nan), medians(sample, own, len(samples), np.nan)


def _inserted(tree: Tree, samples: Indices, nodes: Indices, rise: Floats, own: Floats) -> Tree:
    """In postorder, a sample and its fork come just after their node."""
    copies = np.ones(tree.num_nodes, int)
    copies[nodes] = 3
    old, place = np.repeat(np.arange(tree.num_nodes), copies), np.cumsum(copies) - copies
    lower, tip, fork = place[nodes], place[nodes] + 1, place[nodes] + 2
    parent = np.where(tree.parent == NULL, NULL, place[tree.parent])[old].astype(np.int32)
    taxon, length, support = tree.taxon[old], tree.length[old], tree.support[old]
    parent[lower] = parent[tip] = fork
    taxon[tip], taxon[fork] = samples, NULL
    length[fork], length[lower], length[tip] = length[fork] - rise, rise, own
    support[tip] = support[fork] = np.nan
    columns = picked(tree.branch_columns, old)
    columns["resolves"][tip], columns["new"][fork] = False, True
    return Tree(tree.taxa, parent, taxon, length, support, branch_columns=columns)
