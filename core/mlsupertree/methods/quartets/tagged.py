"""Gene families in the form that quartets are counted on."""

from typing import NamedTuple

import numpy as np

from mlsupertree.arrays import Floats, Indices
from mlsupertree.methods.quartets._branches import NODE
from mlsupertree.methods.quartets._genes import Genes
from mlsupertree.methods.quartets.weighting import Weighting
from mlsupertree.trees.families import Families
from mlsupertree.trees.tree import Forest


class Tagged(NamedTuple):
    """What `Genes` are made from. All three go by the same nodes."""

    trees: Forest
    weighting: Weighting
    tags: Floats | None = None

    def genes(self, chosen: Indices, rooted: bool, with_pairs: bool = False) -> Genes:
        branches = self.weighting.branches(self.trees)
        return Genes(self.trees, chosen, rooted, branches, self.tags, with_pairs)


def tagged(
    as_read: Forest, families: Families, rooted: bool, weighting: Weighting, strict: bool
) -> Tagged:
    """`weighting` goes by the nodes of the gene trees as they were read.

    If `strict`, a node whose children share any species is no speciation at all.
    """
    trees, origin = families.trees, families.origin
    counted = origin >= 0
    if not rooted:  # The two halves of the root's branch are one branch, and count once.
        counted[np.maximum(trees.start[1:] - 2, 0)] = False
    support, decay = weighting.branches(as_read).of_all_nodes()
    length = None if weighting.length is None else np.where(counted, weighting.length[origin], 0)
    if weighting.scheme == "nearby":  # A duplication makes no relative far.
        length = (-np.log(decay[origin]) - NODE * (1 - families.speciation)) * counted
    share = np.maximum(families.species, 1) / np.maximum(families.species + families.shared, 1)
    speciation = ~families.is_duplication if strict else families.speciation
    by_node = Weighting("hybrid", support[origin] * counted, length)
    return Tagged(trees, by_node, np.column_stack([speciation, share]))
