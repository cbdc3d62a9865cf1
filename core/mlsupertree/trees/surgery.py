"""Operations that make new trees from old, on one `Tree` or a whole `Forest` at once.

Lengths and support stay with their splits. Where branches become one, their known lengths add
up and the greatest support stands. A tip's branch has no support. A tree of two tips has a root
midway between them, and a tree of none is a bare root.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from mlsupertree.arrays import MIX
from mlsupertree.trees import _surgery as kernel
from mlsupertree.trees import _traversal
from mlsupertree.trees.tree import NULL, ROOT, Forest, Tree, picked

Trees = TypeVar("Trees", Tree, Forest)


def canonical(trees: Trees, *, keep_root: bool = False) -> Trees:
    """The canonical form. With `keep_root`, here and below, each tree hangs as it did."""
    return _rebuilt(trees, keep_root)


def from_parents(
    taxa: tuple[str, ...], above: NDArray[np.int32], length: NDArray[np.float64] | None = None
) -> Tree:
    """A tree from nodes in any order that has children before parents, with tip `i` for taxon `i`.

    It is not yet in canonical form.
    """
    place = _traversal.postorder(above)
    parent, taxon = np.full((2, len(above)), NULL, np.int32)
    parent[place[:-1]] = place[above[:-1]]
    taxon[place[: len(taxa)]] = np.arange(len(taxa))
    tree = Tree.bare(taxa, parent, taxon)
    if length is not None:
        tree.length[place] = length
    return tree


def relabel(
    trees: Trees,
    new_taxon: NDArray[np.integer],
    taxa: tuple[str, ...],
    *,
    keep_root: bool = False,
    overwrite: bool = False,
) -> Trees:
    """Canonical trees over `taxa`, where taxon `i` became `new_taxon[i]`, or is pruned if `NULL`.

    `overwrite` saves memory by reusing the arrays of `trees`, which are then spoiled.
    """
    return replace(_rebuilt(trees, keep_root, new_taxon, overwrite=overwrite), taxa=taxa)


def restrict(trees: Trees, keep: NDArray[np.bool_], *, keep_root: bool = False) -> Trees:
    """Canonical trees without the taxa that `keep` leaves unmarked. `taxa` stays as it is."""
    return _rebuilt(trees, keep_root, np.where(keep, np.arange(len(keep)), NULL))


def with_taxa(trees: Trees, taxa: Iterable[str], *, keep_root: bool = False) -> Trees:
    """Canonical trees over another list of taxa, matched by name. Other taxa are pruned."""
    taxa = tuple(taxa)
    position = {name: index for index, name in enumerate(taxa)}
    new_taxon = np.array([position.get(name, NULL) for name in trees.taxa], np.int32)
    return relabel(trees, new_taxon, taxa, keep_root=keep_root)


def collapse(trees: Trees, weak: NDArray[np.bool_], *, keep_root: bool = False) -> Trees:
    """Canonical trees without the interior branches above the marked nodes."""
    return _rebuilt(trees, keep_root, weak=weak)


def reroot(tree: Tree, node: int, share: float = 0.5) -> Tree:
    """Roots a tree on the branch above `node`, with `share` of its length on the node's side."""
    return _rebuilt(tree, False, where=range(tree.num_nodes)[node], share=share)


def reroot_each(trees: Forest, nodes: NDArray[np.int32]) -> Forest:
    """Roots each tree midway on the branch above one of its nodes. Its top leaves it as it is."""
    return _rebuilt(trees, False, where=nodes)


def add_root(trees: Trees) -> Trees:
    """Joins the new taxon `ROOT` to each tree's root. The result is in canonical form."""
    forest: Forest = as_forest(trees)
    # Each old root becomes a child of a new one, beside the new tip.
    ends, sizes = np.repeat(forest.start[1:], 2), np.diff(forest.start)
    start = forest.start + 2 * np.arange(len(forest) + 1)
    parent = np.insert(forest.parent, ends, NULL)
    parent[start[1:] - 3] = parent[start[1:] - 2] = sizes + 1
    taxon = np.insert(forest.taxon + (forest.taxon != NULL), ends, NULL)
    taxon[start[1:] - 2] = 0
    length, support = (
        np.insert(forest.length, ends, np.nan),
        np.insert(forest.support, ends, np.nan),
    )
    length[start[1:] - 3] = np.nan
    joined = Forest((ROOT, *forest.taxa), start, parent, taxon, length, support)
    if forest.node_columns or forest.branch_columns:
        old = np.insert(np.arange(len(forest.parent)), ends, NULL)
        joined = with_columns(joined, forest, old, old)
    return _like(trees, _rebuilt(joined, False, overwrite=True))


def drop_root(trees: Trees) -> Trees:
    """The rooted trees that trees with `ROOT` stand for, over the other taxa."""
    return with_taxa(canonical(trees), trees.taxa[1:], keep_root=True)


def prune_root(trees: Trees) -> Trees:
    """The rooted trees that canonical trees with `ROOT` stand for. `taxa` stays as it is."""
    return restrict(trees, np.arange(len(trees.taxa)) > 0, keep_root=True)


class Induced(NamedTuple):
    """Subtrees of one tree, and for each of their nodes that node's position in the tree."""

    trees: Forest
    node: NDArray[np.int32]


def induced(tree: Tree, forest: Forest) -> Induced:
    """`tree` restricted to the taxa of each tree of `forest`, which has the same `taxa`.

    The subtrees hang and are ordered as in `tree`, so a root may have two children, and the
    branch above `i` is the path that climbs from `node[i]` to the `node` of its parent. The time
    is near the size of the forest, whatever the size of `tree`.
    """
    ancestry = _traversal.Ancestry(tree.parent)
    start, parent, node = _traversal.induce_each(
        ancestry, tree.tip_nodes, forest.start, forest.taxon
    )

    def along_paths(values: NDArray[np.float64], add: bool) -> NDArray[np.float64]:
        if np.isnan(values).all():
            return np.full(len(node), np.nan)
        return _traversal.along_paths(tree.parent, values, add, start, parent, node)

    taxon = tree.taxon[node]
    length, support = along_paths(tree.length, True), along_paths(tree.support, False)
    support[taxon != NULL] = np.nan
    subtrees = Forest(tree.taxa, start, parent, taxon, length, support)
    return Induced(with_columns(subtrees, tree, node, np.where(parent == NULL, NULL, node)), node)


def repeated_tips(trees: Tree | Forest) -> NDArray[np.bool_]:
    """Marks all tips of a taxon in each tree but one, which has the longest branch."""
    forest = as_forest(trees)
    return kernel.repeats(forest.start, forest.taxon, forest.length, len(forest.taxa)).view(bool)


def merge_copies(trees: Trees) -> Trees:
    """Canonical trees with one tip per taxon, and no split that had a taxon on both sides.

    Collapsing those splits brings all copies of a taxon to one node, so which one stays does not
    matter to the topology.
    """
    forest = as_forest(trees)
    weak = kernel.straddled(forest.start, forest.parent, forest.taxon, len(forest.taxa))
    forest = collapse(forest, weak.view(bool))
    forest.taxon[repeated_tips(forest)] = NULL
    return _like(trees, _rebuilt(forest, False, overwrite=True))


def order_copies(forest: Forest) -> Forest:
    """Canonical trees in which copies of a taxon, too, have an order that ignores the input's."""
    marks = forest.taxon.astype(np.uint64)
    for values in forest.length, forest.support:
        marks = marks * MIX ^ np.fmax(values, -1.0).view(np.uint64)
    tips = np.flatnonzero(forest.taxon != NULL)
    seen = kernel.viewpoints(forest.start, forest.parent, marks)[tips]
    tips = tips[
        np.argsort(forest.taxon[tips].astype(np.uint64) << np.uint64(44) | seen >> np.uint64(20))
    ]
    rank = np.full(len(forest.taxon), NULL, np.int32)
    rank[tips] = np.arange(len(tips))
    ranked = canonical(replace(forest, taxa=(ROOT,) * len(tips), taxon=rank))
    taxon = np.append(forest.taxon[tips], np.int32(NULL))[ranked.taxon]
    return replace(ranked, taxa=forest.taxa, taxon=taxon)


def scattered(trees: Tree | Forest) -> NDArray[np.int64]:
    """For each taxon, the number of canonical trees in which its tips cannot be one clade."""
    forest = as_forest(trees)
    return kernel.scattered(forest.start, forest.parent, forest.taxon, len(forest.taxa))


def as_forest(trees: Tree | Forest) -> Forest:
    """A forest that shares the arrays of `trees`."""
    if isinstance(trees, Forest):
        return trees
    start = np.array([0, trees.num_nodes], np.int64)
    columns = trees.parent, trees.taxon, trees.length, trees.support
    return Forest(trees.taxa, start, *columns, trees.node_columns, trees.branch_columns)


def with_columns(
    new: Forest, old: Tree | Forest, nodes: NDArray[np.integer], branches: NDArray[np.integer]
) -> Forest:
    return replace(
        new,
        node_columns=picked(old.node_columns, nodes),
        branch_columns=picked(old.branch_columns, branches),
    )


def _like(model: Trees, forest: Forest) -> Trees:
    like: Any = forest[0] if isinstance(model, Tree) else forest
    return like


def _rebuilt(
    trees: Trees,
    keep_root: bool,
    new_taxon: NDArray[np.integer] | None = None,
    *,
    weak: NDArray[np.bool_] | None = None,
    where: int | NDArray[np.int32] | None = None,
    share: float = 0.5,
    overwrite: bool = False,
) -> Trees:
    forest = as_forest(trees)
    size = len(forest.parent)
    if new_taxon is None:
        new_taxon = np.arange(len(forest.taxa))
    if len(new_taxon) != len(forest.taxa) or (weak is not None and len(weak) != size):
        raise ValueError("there must be one value for each taxon, and one mark for each node")
    if where is None:
        where = kernel.SAME_ROOT if keep_root else kernel.LOWEST_TAXON
    old = forest.parent, forest.taxon, forest.length, forest.support
    new, room = old, size + len(forest)  # Each tree may gain a root.
    if not overwrite:
        new = np.empty(room, np.int32), np.empty(room, np.int32), np.empty(room), np.empty(room)
    origin = np.empty((room if forest.node_columns or forest.branch_columns else 0, 2), np.int32)
    start = kernel.rebuild(
        forest.start,
        old,
        new,
        np.ascontiguousarray(new_taxon, np.int32),
        np.empty(0, np.uint8) if weak is None else np.ascontiguousarray(weak, bool).view(np.uint8),
        np.full(len(forest), where, np.int32),
        share,
        origin,
    )
    used = slice(start[-1])
    columns = new[0][used], new[1][used], new[2][used], new[3][used]
    rebuilt = Forest(forest.taxa, start, *columns)
    return _like(trees, with_columns(rebuilt, forest, *origin[used].T) if len(origin) else rebuilt)
