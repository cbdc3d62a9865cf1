"""The root from which a supertree is dated."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from mlsupertree.dating._ages import mean_heights
from mlsupertree.dating.readings import Clocks
from mlsupertree.trees import surgery
from mlsupertree.trees._traversal import Ancestry
from mlsupertree.trees.spans import first_nodes, owners, tip_spans
from mlsupertree.trees.sums import clade_sizes, root_sums, subtree_sums
from mlsupertree.trees.tree import NULL, Tree

_TRIPLES, _MOST_PER_NODE = 50_000, 8
_SAME_AGE = 0.99  # of the root's: lengths are rounded, so a polytomy's ages differ a little
_EDGE = 0.05  # The root keeps this share of its branch away from either end.


def likely_roots(tree: Tree, clocks: Clocks) -> NDArray[np.intp]:
    """The nodes below the branches that suit the ages best, from the most central.

    Three tips are drawn around each node of a source tree, and a and b are the closest in time. The
    root is then on neither of the paths from where the three meet in `tree` to a and to b.
    """
    trees = clocks.trees
    tips, (begin, end) = np.flatnonzero(trees.taxon != NULL), tip_spans(trees)
    forks = np.flatnonzero((trees.taxon == NULL) & (trees.num_tips > 2)[owners(trees)])
    forks = np.tile(forks, min(_TRIPLES // max(len(forks), 1) + 1, _MOST_PER_NODE))
    owner = owners(trees)[forks]
    # A canonical tree's first tip hangs from its top, and counts as outside it.
    first, last = begin[trees.start[owner]], end[trees.start[owner + 1] - 1]
    begin, middle, end = np.maximum(begin[forks], first + 1), begin[forks - 1], end[forks]
    lows, highs = [begin, middle, first], [middle, end, last - (end - begin)]
    a, b, c = np.random.RandomState(0).randint(lows, highs)
    three = tips[np.array([a, b, c + (c >= begin) * (end - begin)])]
    ages = clocks.parting(three[[1, 2, 0]], three[[2, 0, 1]])  # of the other two
    resolved = ages.min(axis=0) < ages.max(axis=0) * (1 - 1e-6)
    weight = (clocks.weight[clocks.source] * clocks.share)[owner] * resolved

    ends, lca = tree.tip_nodes[trees.taxon[three]], Ancestry(tree.parent).common_ancestors
    meeting = np.min([lca(ends[i - 1], ends[i]) for i in range(3)], axis=0)
    level, size = root_sums(tree, np.ones(tree.num_nodes)), tree.num_nodes
    marks = np.zeros(size)
    for index, tip in enumerate(ends):
        turn = lca(meeting, tip)
        steps = np.maximum(level[meeting] + level[tip] - 2 * level[turn], 1)
        vote = weight * (ages.argmin(axis=0) != index) / steps
        # Moving the root down a branch goes against the path's way down, and with its way up.
        marks += np.bincount(tip, vote, size) - np.bincount(meeting, vote, size)
    crossing = subtree_sums(tree, marks)
    cost = (root_sums(tree, crossing) - crossing / 2)[:-1]
    best = np.flatnonzero(cost <= cost.min() + 1e-9)
    return best[np.argsort(np.abs(2 * clade_sizes(tree)[best] - len(tree.tips)), kind="stable")]


def contradicts(tree: Tree, clocks: Clocks, node: int) -> bool:
    """Whether a root above `node` parts the taxa of the dated trees, and not as their ages do."""
    is_dated = np.isin(tree.taxon, clocks.trees.taxon) & (tree.taxon != NULL)
    below = subtree_sums(tree, is_dated)
    return bool(0 < below[node] < below[-1]) and node not in likely_roots(tree, clocks)


def mostly_rooted_elsewhere(tree: Tree, clocks: Clocks, node: int) -> bool:
    """Whether most of the dated trees with taxa on both sides of a branch have another root.

    Such a tree has two neighbouring tips, one from each side, that part well after its root.
    """
    trees, is_below = clocks.trees, np.zeros(len(tree.taxa) + 1, bool)
    is_below[tree.taxon[first_nodes(tree.parent)[node] : node + 1]] = True
    tips = np.flatnonzero(trees.taxon != NULL)
    owner, following = owners(trees)[tips], np.roll(tips, -1)
    last = np.cumsum(trees.num_tips) - 1
    following[last] = tips[last + 1 - trees.num_tips]
    parting = clocks.parting(tips, following)
    across = is_below[trees.taxon[tips]] != is_below[trees.taxon[following]]
    root, youngest = np.zeros(len(trees)), np.full(len(trees), np.inf)
    np.maximum.at(root, owner, parting)
    np.minimum.at(youngest, owner[across], parting[across])
    weight = clocks.weight[clocks.source] * clocks.share * np.isfinite(youngest)
    return bool(2 * weight[youngest < _SAME_AGE * root].sum() > weight.sum())


def balanced_share(tree: Tree, node: int) -> float:
    """Where on a branch the root is equally far from the tips on its two sides, or nearly."""
    if not tree.length[node] > 0:
        return 0.5
    halved = surgery.reroot(replace(tree, branch_columns={}, node_columns={}), node)
    below = tree.taxon[first_nodes(tree.parent)[node]]
    sides = halved.children(-1)
    if below not in halved.taxon[: sides[0] + 1]:
        sides = sides[::-1]
    near, far = mean_heights(halved.parent, np.nan_to_num(halved.length))[sides]
    return float(np.clip(0.5 + (far - near) / (2 * tree.length[node]), _EDGE, 1 - _EDGE))


def rooted_on(topology: Tree, node: int | None) -> Tree:
    """Rooted above `node`, or else at `ROOT`, whose tip goes. `taxa` stays as it is."""
    if node is None:
        return surgery.prune_root(topology)
    return surgery.reroot(topology, node, balanced_share(topology, node))
