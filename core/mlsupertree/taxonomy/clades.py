"""Which groups of the taxonomy are clades of a tree. Taxa that the taxonomy lacks break none.

The trees here hold all the classified taxa, and need not number them as the classification does.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from mlsupertree.taxonomy.classification import Classification
from mlsupertree.trees.newick import newick
from mlsupertree.trees.spans import first_nodes
from mlsupertree.trees.sums import root_sums
from mlsupertree.trees.tree import NULL, Tree


class NamedTree(Tree):
    """A tree with the node column "name"."""

    @property
    def newick(self) -> str:
        """With the names as the labels of the interior nodes."""
        return newick(self, labels=[name or "" for name in self.node_columns["name"]])


def own_numbers(classification: Classification, tree: Tree) -> NDArray[np.intp]:
    """For each node, the classification's number of its taxon, or `NULL`."""
    position = {name: index for index, name in enumerate(classification.taxa)}
    return np.array([*(position[name] for name in tree.taxa), NULL])[tree.taxon]


def places(classification: Classification, tree: Tree, either_side: bool) -> NDArray[np.intp]:
    """For each node of `classification.groups`, the lowest node of the tree that has just its taxa
    below it or, with `either_side`, above it. It is `NULL` if the tree breaks the group."""
    marks = np.random.RandomState(0).randint(1, 2**63, len(classification.taxa) + 1, np.uint64)
    marks *= np.append(classification.classified, False)
    below = _sums(tree, marks[own_numbers(classification, tree)])
    nodes = {mark: node for node, mark in enumerate((below[-1:] - below).tolist()) if either_side}
    nodes |= {mark: node for node, mark in reversed([*enumerate(below.tolist())])}
    wanted = _sums(classification.groups, marks[classification.groups.taxon])
    return np.array([nodes.get(mark, NULL) for mark in wanted.tolist()], np.intp)


def broken_by_root(classification: Classification, tree: Tree) -> NDArray[np.float64]:
    """For each branch of an unrooted tree, how many of the groups that it shows a root there would
    break. Groups of the same taxa count once."""
    groups = classification.named_groups
    groups = groups[classification.sizes[groups] < classification.sizes[-1]]
    as_hung, either = (places(classification, tree, side)[groups] for side in (False, True))
    below, above = np.zeros((2, tree.num_nodes + 1))
    below[as_hung] = above[either[as_hung == NULL]] = 1
    below, above = below[:-1], above[:-1]
    return (root_sums(tree, below - above) - below + above.sum())[:-1]


def _sums(tree: Tree, marks: NDArray[np.uint64]) -> NDArray[np.uint64]:
    before = np.cumsum(np.append(np.uint64(0), marks))
    return before[1:] - before[first_nodes(tree.parent)]


def names(
    classification: Classification, tree: Tree, rooted: bool, either_side: bool = False
) -> NDArray[np.object_]:
    """A name or `None` for each node. Of groups with the same taxa, the lowest gives it: a tree
    with one genus of a family does not show where the family begins."""
    where = places(classification, tree, either_side)
    found = np.full(tree.num_nodes + 1, None, object)
    for group in classification.named_groups[::-1].tolist():
        if rooted or classification.sizes[group] < classification.sizes[-1]:
            found[where[group]] = classification.names[group]
    return found[:-1]


def named(classification: Classification, tree: Tree, rooted: bool) -> Tree:
    """With the node column "name", for the clades of the tree as it hangs."""
    column = names(classification, tree, rooted)
    return replace(tree, node_columns={**tree.node_columns, "name": column})


def broken(classification: Classification, tree: Tree, rooted: bool) -> NDArray[np.intp]:
    """The named groups that are no clade, the largest first."""
    groups = classification.named_groups
    groups = groups[places(classification, tree, not rooted)[groups] == NULL]
    return groups[np.argsort(-classification.sizes[groups], kind="stable")]
