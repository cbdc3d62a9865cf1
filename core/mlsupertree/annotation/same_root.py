"""Roots a consensus or a sampled tree where the result has its root."""

import numpy as np

from mlsupertree.annotation.annotated import Annotation
from mlsupertree.annotation.rooting import RootPlace, parting_branch
from mlsupertree.trees import surgery
from mlsupertree.trees.spans import clade_mask
from mlsupertree.trees.tree import NULL, Tree


def rooted_like(annotation: Annotation, tree: Tree) -> Tree:
    """A canonical tree, rooted on the branch that best parts the two sides of the result's root."""
    if annotation.profile.rooted:
        return surgery.drop_root(tree)
    if annotation.root is None:
        return tree
    return surgery.reroot(tree, *place_like(annotation.topology, annotation.root, tree))


def place_like(result: Tree, root: RootPlace, tree: Tree) -> RootPlace:
    node, share = root
    side = {result.taxa[taxon] for taxon in result.taxon[clade_mask(result, node)] if taxon != NULL}
    marked = np.array([*(name in side for name in tree.taxa), False])[tree.taxon]
    best, is_below = parting_branch(tree, marked)
    return RootPlace(best, share if is_below else 1 - share)
