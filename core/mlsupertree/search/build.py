"""The tree that displays every rooted source tree, where there is one."""

import numpy as np

from mlsupertree.search._starts import split_clades
from mlsupertree.splits._characters import hash_clades
from mlsupertree.trees.profile import Profile
from mlsupertree.trees.surgery import canonical
from mlsupertree.trees.tree import NULL, Tree


def compatible_supertree(profile: Profile) -> Tree | None:
    """Aho's BUILD. The tree may be unresolved, and lacks the taxa that no source tree places."""
    trees = profile.trees
    # Only a tree that holds the root says which side of a split is the clade.
    voting = np.flatnonzero((profile.weights > 0) & (trees.num_tips > 3))
    if not profile.rooted or not len(voting) or trees.taxon[trees.start[voting]].any():
        return None
    _, size = hash_clades(trees.start, trees.parent, trees.taxon)
    owner = trees.per_node(np.arange(len(trees), dtype=np.int32))
    scratch = np.empty(len(trees.taxa), np.int32)

    parent: list[int] = []  # in preorder
    taxon: list[int] = []
    pending = [(NULL, trees.start[voting + 1] - 1)]
    while pending:
        above, clades = pending.pop()
        node = len(parent)
        parent.append(above)
        tips = trees.taxon[clades]
        if tips.min() == tips.max() != NULL:
            taxon.append(tips[0])
            continue
        taxon.append(NULL)
        groups = split_clades(clades, owner, trees.taxon, size, scratch)
        if len(groups) == 1:
            return None
        pending += [(node, group) for group in groups]
    last = len(parent)
    parents = last - np.array([*parent, 0][::-1], np.int32)
    parents[-1] = NULL
    return canonical(Tree.bare(trees.taxa, parents, np.array([*taxon, 0][::-1], np.int32)))
