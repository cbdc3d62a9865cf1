"""The one tree representation: parallel arrays with the nodes in postorder.

A subtree is a contiguous run of nodes that ends at its top, and the root comes last.

| array | per node |
|---|---|
| `parent` | the parent's position within the tree; `NULL` at the root |
| `taxon` | a tip's position in `taxa`; `NULL` at interior nodes |
| `length` | of the branch above; `nan` if unknown |
| `support` | of the branch above, from 0 to 1; `nan` if unknown |

Further named arrays go with the nodes through pruning and rerooting. `node_columns`, such as an
age or a clade's name, stay with the node. `branch_columns`, such as a count of quartets, stay with
the split, and where branches become one, that of the lowest stands.

Rooted analysis is unrooted analysis with one more taxon, `ROOT`, joined to each tree's root.

The *canonical form* of an unrooted tree has no node of degree two, hangs from the neighbour of
its lowest taxon, and orders children by their lowest taxon.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Final

import numpy as np
from numpy.typing import NDArray

from mlsupertree.errors import counted
from mlsupertree.trees._traversal import count_marked

NULL: Final = -1
ROOT: Final = ""  # No taxon may have this name, and it sorts first.

Columns = tuple[NDArray[np.int32], NDArray[np.int32], NDArray[np.float64], NDArray[np.float64]]


Named = Mapping[str, NDArray[Any]]


def picked(columns: Named, nodes: NDArray[np.integer]) -> Named:
    """The columns' values at some nodes. `NULL` picks `nan`, -1, False or None, by their type."""
    blank = {"f": np.nan, "i": NULL, "b": False}
    return {
        name: np.append(column, np.array([blank.get(column.dtype.kind)], column.dtype))[nodes]
        for name, column in columns.items()
    }


@dataclass(frozen=True, eq=False, repr=False)
class Tree:
    """One tree, as NumPy arrays with the nodes in postorder. It may hold only some of `taxa`."""

    taxa: tuple[str, ...]
    parent: NDArray[np.int32]
    taxon: NDArray[np.int32]
    length: NDArray[np.float64]
    support: NDArray[np.float64]
    node_columns: Named = field(default_factory=dict, metadata={"added": True})
    branch_columns: Named = field(default_factory=dict, metadata={"added": True})

    @classmethod
    def bare(
        cls, taxa: tuple[str, ...], parent: NDArray[np.int32], taxon: NDArray[np.int32]
    ) -> Tree:
        """A topology with no lengths or support."""
        return cls(taxa, parent, taxon, np.full(len(parent), np.nan), np.full(len(parent), np.nan))

    def stripped(self) -> Tree:
        """Its topology alone, without lengths, support or columns."""
        return Tree.bare(self.taxa, self.parent, self.taxon)

    @property
    def num_nodes(self) -> int:
        return len(self.parent)

    @property
    def tips(self) -> NDArray[np.int32]:
        """The taxon of each tip, from left to right."""
        return self.taxon.compress(self.taxon != NULL)

    @property
    def tip_nodes(self) -> NDArray[np.int32]:
        """For each of `taxa`, the node of its tip, or `NULL` if the tree lacks it."""
        nodes = np.full(len(self.taxa), NULL, np.int32)
        nodes[self.tips] = np.flatnonzero(self.taxon != NULL)
        return nodes

    @property
    def is_binary(self) -> bool:
        """Whether a canonical tree is fully resolved."""
        tips = len(self.tips)
        return tips < 4 or self.num_nodes == 2 * tips - 2

    @property
    def key(self) -> bytes:
        """Equal for canonical trees over the same `taxa` exactly if their topologies are."""
        return self.parent.tobytes() + self.taxon.tobytes()

    @property
    def tip_names(self) -> list[str]:
        """From left to right."""
        return [self.taxa[taxon] for taxon in self.tips.tolist() if self.taxa[taxon] != ROOT]

    def children(self, node: int) -> NDArray[np.intp]:
        """The nodes just below one, from left to right. The root is node -1."""
        return np.flatnonzero(self.parent == range(self.num_nodes)[node])

    @property
    def newick(self) -> str:
        """With the support values as the labels of the interior nodes."""
        from mlsupertree.trees.newick import newick

        return newick(self)

    def to_dendropy(self, rooted: bool | None = None) -> Any:
        """A `dendropy.Tree`. Support is on the edges too, where rerooting cannot move it."""
        from mlsupertree.trees.export import to_dendropy

        return to_dendropy(self, rooted)

    def to_biopython(self, rooted: bool | None = None) -> Any:
        """A `Bio.Phylo` tree, with support as each clade's `confidence`."""
        from mlsupertree.trees.export import to_biopython

        return to_biopython(self, rooted)

    def to_skbio(self) -> Any:
        """A `skbio.TreeNode`, with each node's `support`."""
        from mlsupertree.trees.export import to_skbio

        return to_skbio(self)

    def __repr__(self) -> str:
        return f"<Tree of {counted(len(self.tip_names), 'tip')}>"


@dataclass(frozen=True, eq=False, repr=False)
class Forest:
    """A sequence of trees, end to end: tree `i` owns the nodes from `start[i]` to the next."""

    taxa: tuple[str, ...]
    start: NDArray[np.int64]
    parent: NDArray[np.int32]
    taxon: NDArray[np.int32]
    length: NDArray[np.float64]
    support: NDArray[np.float64]
    node_columns: Named = field(default_factory=dict, metadata={"added": True})
    branch_columns: Named = field(default_factory=dict, metadata={"added": True})

    @classmethod
    def of(cls, trees: Sequence[Tree]) -> Forest:
        """Joins one or more trees that share their `taxa`, with the columns that all have."""

        def joined(columns: list[Named]) -> Named:
            shared = (name for name in columns[0] if all(name in each for each in columns))
            return {name: np.concatenate([each[name] for each in columns]) for name in shared}

        return cls(
            trees[0].taxa,
            np.cumsum([0, *(tree.num_nodes for tree in trees)], dtype=np.int64),
            np.concatenate([tree.parent for tree in trees]),
            np.concatenate([tree.taxon for tree in trees]),
            np.concatenate([tree.length for tree in trees]),
            np.concatenate([tree.support for tree in trees]),
            joined([tree.node_columns for tree in trees]),
            joined([tree.branch_columns for tree in trees]),
        )

    def __repr__(self) -> str:
        return f"<Forest of {counted(len(self), 'tree')}>"

    @property
    def newick(self) -> str:
        """A tree on each line."""
        from mlsupertree.trees.newick import newick_lines

        return "".join(newick_lines(self))

    def __len__(self) -> int:
        return len(self.start) - 1

    def __getitem__(self, index: int) -> Tree:
        index = range(len(self))[index]
        return Tree(self.taxa, *self._at(slice(self.start[index], self.start[index + 1])))

    def _at(self, nodes: slice | NDArray[np.integer]) -> tuple[Any, ...]:
        return (
            self.parent[nodes],
            self.taxon[nodes],
            self.length[nodes],
            self.support[nodes],
            {name: column[nodes] for name, column in self.node_columns.items()},
            {name: column[nodes] for name, column in self.branch_columns.items()},
        )

    def __iter__(self) -> Iterator[Tree]:
        return (self[index] for index in range(len(self)))

    def take(self, indices: NDArray[np.integer]) -> Forest:
        """The chosen trees, in the order given."""
        sizes = self.start[1:][indices] - self.start[:-1][indices]
        start = np.concatenate([[0], np.cumsum(sizes)]).astype(np.int64)
        nodes = np.repeat(self.start[indices] - start[:-1], sizes) + np.arange(start[-1])
        return Forest(self.taxa, start, *self._at(nodes))

    def count(self, nodes: NDArray[np.bool_]) -> NDArray[np.int64]:
        """How many of the marked nodes each tree has."""
        marks = np.ascontiguousarray(nodes, bool).view(np.uint8)
        return count_marked(np.ascontiguousarray(self.start, np.int64), marks)

    def per_node(self, values: NDArray[Any]) -> NDArray[Any]:
        """Gives each node the value of its tree."""
        return np.repeat(values, np.diff(self.start))

    def tree_of(self, nodes: NDArray[np.integer]) -> NDArray[np.intp]:
        """The tree that owns each of some nodes."""
        return np.searchsorted(self.start, nodes, "right") - 1

    @property
    def below_root(self) -> NDArray[np.bool_]:
        """Marks the children of each tree's root."""
        sizes = np.diff(self.start)
        return self.parent == np.repeat((sizes - 1).astype(np.int32), sizes)

    @property
    def is_split(self) -> NDArray[np.bool_]:
        """Marks the nodes below interior branches. In canonical trees, each is one split."""
        return (self.taxon == NULL) & (self.parent != NULL)

    @property
    def num_tips(self) -> NDArray[np.int64]:
        return self.count(self.taxon != NULL)
