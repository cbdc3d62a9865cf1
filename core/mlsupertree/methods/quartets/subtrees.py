"""The sets of taxa on both sides of each branch of a species tree, as slots of `Frontiers`."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from mlsupertree.arrays import Mask
from mlsupertree.methods.quartets._frontiers import Frontiers
from mlsupertree.methods.quartets._genes import Genes
from mlsupertree.trees.spans import first_nodes
from mlsupertree.trees.tree import NULL, Tree


class Subtrees:
    """Per node of a canonical tree, the slot of the taxa `below` it, `beside` it and `above` it.

    Those beside a node are below its siblings, and those above are all but its own. Tip 0 stands
    for what is above the root, and is no sibling. There is a spare slot for each taxon.
    """

    def __init__(self, tree: Tree) -> None:
        self.tree, self.first = tree, first_nodes(tree.parent)
        self.num_taxa, size = len(tree.taxa), tree.num_nodes
        nodes, parent = np.arange(size), tree.parent
        in_order = 1 + np.argsort(parent[1:-1], kind="stable")
        pairs = parent[in_order[:-1]] == parent[in_order[1:]]
        elder, younger = np.full((2, size), NULL)
        elder[in_order[1:][pairs]], younger[in_order[:-1][pairs]] = (
            in_order[:-1][pairs],
            in_order[1:][pairs],
        )
        has_elder, has_younger = elder != NULL, younger != NULL
        deep = (parent != size - 1) & (parent != NULL)

        # A node with its elder siblings, with its younger ones, its siblings alone, and the rest.
        needed = np.array([has_elder, has_elder & has_younger, has_elder & has_younger, deep])
        new = self.num_taxa - 1 + np.cumsum(needed).reshape(needed.shape)
        below = np.where(tree.taxon != NULL, tree.taxon, new[0, nodes - 1])
        with_elder = np.where(has_elder, new[0], below)
        with_younger = np.where(needed[1], new[1], below)
        one_side = np.where(has_elder, with_elder[elder], with_younger[younger])
        beside = np.where(needed[2], new[2], one_side)
        under_root = parent == size - 1
        under_root[0] = False
        above = np.where(deep, new[3], new[3, -1] + np.cumsum(under_root))
        above[0], above[-1] = below[-1], below[0]
        self.unions = np.concatenate(
            [
                np.column_stack([with_elder, with_elder[elder], below])[has_elder],
                np.column_stack([with_younger, below, with_younger[younger]])[needed[1]][::-1],
                np.column_stack([beside, with_elder[elder], with_younger[younger]])[needed[2]],
                np.column_stack([above, beside, above[parent]])[deep | under_root][::-1],
            ]
        ).astype(np.int32)
        self.below, self.beside, self.above = np.array([below, beside, above], np.int32)
        self.first_spare = self.num_taxa + len(self.unions)

    def frontiers(self, genes: Genes, spare: bool = False) -> Frontiers:
        sets = Frontiers(genes, self.first_spare + spare * self.num_taxa, self.num_taxa)
        sets.define_all(self.unions)
        return sets

    def unite(self, sets: Frontiers, tips: Mask) -> NDArray[np.int32]:
        """Slots for rows of marked tips, none empty and none in two. They last to the next call."""
        spare, slots = self.first_spare, []
        for marked in tips:
            strangers = np.concatenate([[0], np.cumsum((self.tree.taxon != NULL) & ~marked)])
            whole = strangers[1:] == strangers[self.first]
            whole[-1] = False
            parts = self.below[whole & ~whole[self.tree.parent]]
            # Each union joins the first two in a queue, and goes to its end.
            new = spare + np.arange(len(parts) - 1)
            queue = np.concatenate([parts, new])
            sets.define_all(np.column_stack([new, queue[:-1].reshape(-1, 2)]).astype(np.int32))
            spare += len(new)
            slots.append(queue[-1])
        return np.array(slots, np.int32)
