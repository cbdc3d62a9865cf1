"""The names of a published tree's clades, kept through the adding of samples."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from mlsupertree.reading.given import NamedClade
from mlsupertree.reading.names import name_key
from mlsupertree.trees._traversal import Ancestry
from mlsupertree.trees.newick import newick
from mlsupertree.trees.tree import NULL, Tree


class LabelledTree(Tree):
    """A tree with the node column "name"."""

    @property
    def newick(self) -> str:
        """A clade with both a support value and a name has the label `0.95:name`, as in GTDB."""
        values = ["" if math.isnan(value) else f"{value:.6g}" for value in self.support.tolist()]
        parts = zip(values, self.node_columns["name"], strict=True)
        return newick(self, labels=[":".join(filter(None, both)) for both in parts])


def with_names(tree: Tree, clades: Sequence[NamedClade]) -> Tree:
    """A sample that joins the stem of a named clade stays outside it."""
    if not clades:
        return tree
    tip = dict(zip(map(name_key, tree.taxa), tree.tip_nodes.tolist(), strict=False))
    ends = np.array([[tip[name_key(end)] for end in clade[1:]] for clade in clades], np.int32)
    nodes = Ancestry(tree.parent).common_ancestors(*np.ascontiguousarray(ends.T))
    names = np.full(tree.num_nodes, None, object)
    for node, clade in zip(np.asarray(nodes).tolist(), clades, strict=True):
        if tree.taxon[node] == NULL:  # Nested names of one clade go from the highest down.
            names[node] = "; ".join(filter(None, [clade.name, names[node]]))
    columns = tree.parent, tree.taxon, tree.length, tree.support
    return LabelledTree(tree.taxa, *columns, {"name": names})
