"""Which source trees are dated, and the ages of their nodes.

This is decided while each tree still hangs from the root that it was written with. The ages then
follow the nodes as a column, whatever is pruned, collapsed or unrooted afterwards.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from mlsupertree.arrays import Floats
from mlsupertree.trees.profile import ABOUT_ZERO
from mlsupertree.trees.spans import first_nodes
from mlsupertree.trees.sums import clade_sizes, root_sums, subtree_sums
from mlsupertree.trees.tree import NULL, Forest, Tree

# Clock trees in substitutions per site are seldom 1 high, as those in relative time are, and not 3.
_USUAL_HEIGHT, _SURE_HEIGHT = 0.995, 3.0
_EXACT, _ROUGH = 1e-4, 0.03  # the least and most that a living tip may stray, of the height
_SURE_TIPS, _SURE_UNIT = 6, 5e-3  # So many tips, at this share of the height, line up by no chance.
_MOST_DIGITS = 7


def with_ages(forest: Forest, any_height: bool) -> Forest:
    """Adds the node columns `age` and `rounding`, which are `nan` in trees that are not dated.

    Unless `any_height`, none is dated if their heights are those of substitutions.
    """
    likely = np.flatnonzero(_has_level_cherries(forest)).tolist()
    if not likely:
        return forest
    if not any_height:
        some = forest.take(np.array(likely))
        if not _are_times(np.maximum.reduceat(root_sums(some, some.length), some.start[:-1])):
            return forest
    age, rounding = np.full((2, len(forest.parent)), np.nan)
    sure = np.zeros(len(forest), bool)
    for index in likely:
        tree, nodes = forest[index], slice(*forest.start[index : index + 2])
        unit = _rounding(tree.length)
        if not _has_token_lengths(tree) and (found := _ages(tree, unit)) is not None:
            age[nodes], rounding[nodes] = found, unit.min()
            level = np.count_nonzero((found == 0) & (tree.taxon != NULL))
            sure[index] = level >= _SURE_TIPS and unit.min() < _SURE_UNIT * found.max()
    doubtful = _by_chance(forest, age) & ~sure
    age[forest.per_node(doubtful)] = np.nan
    heights = np.maximum.reduceat(age, forest.start[:-1])
    heights = heights[np.isfinite(heights)]
    if not len(heights) or not (any_height or _are_times(heights)):
        return forest
    return replace(forest, node_columns={**forest.node_columns, "age": age, "rounding": rounding})


def _by_chance(forest: Forest, age: Floats) -> NDArray[np.bool_]:
    """Marks the trees whose like, high or low, are mostly not level.

    A few small phylograms in a hundred are level, if their lengths are coarsely rounded.
    """
    height = np.maximum.reduceat(root_sums(forest, forest.length), forest.start[:-1])
    kind = np.where(height >= _USUAL_HEIGHT, 2, height > 0)
    level = np.isfinite(age[forest.start[:-1]])
    has_fossils = forest.count((age > 0) & (forest.taxon != NULL)) > 0
    return (3 * np.bincount(kind, level) < np.bincount(kind))[kind] | (has_fossils & (kind < 2))


def _are_times(heights: Floats) -> bool:
    return bool(heights.max() >= _SURE_HEIGHT or np.mean(heights >= _USUAL_HEIGHT) >= 0.5)


def roots_are_known(forest: Forest) -> bool:
    """Whether all trees are dated and fork in two at their oldest point, and some lack taxa.

    Where trees share few taxa, their roots say much of how they join.
    """
    age = forest.node_columns.get("age")
    if age is None or forest.num_tips.min() >= len(forest.taxa):
        return False
    tops = forest.below_root
    if (forest.count(tops) > 2).any():
        return False
    root_age = np.repeat(age[forest.start[1:] - 1], forest.count(tops))
    level = np.abs(age[tops] + forest.length[tops] - root_age) <= _ROUGH * root_age
    return bool((level | np.repeat(forest.num_tips < 3, forest.count(tops))).all())


def _has_level_cherries(forest: Forest) -> NDArray[np.bool_]:
    """A quick sieve. Living sister tips have one length, however it was rounded."""
    is_tip, length = forest.taxon != NULL, forest.length
    first = np.flatnonzero(is_tip[:-2] & is_tip[1:-1] & ~is_tip[2:])
    first = first[length[first] > ABOUT_ZERO]
    level = np.abs(length[first] - length[first + 1]) <= 1e-3 * length[first]
    cherries, even = (np.diff(np.searchsorted(at, forest.start)) for at in (first, first[level]))
    found = (even > 0) & (4 * even >= cherries)
    if found.any():
        found &= forest.count(~np.isfinite(length) & (forest.parent != NULL)) == 0
    return found


def _rounding(length: Floats) -> Floats:
    """The last digit of each length, for a fixed number of decimals or of significant digits."""
    size = np.abs(length[:-1])
    lead = 10.0 ** np.floor(np.log10(np.where(size > 0, size, size.max())))
    steps = 10.0 ** -np.arange(_MOST_DIGITS + 1)[:, None]
    unit = np.full(len(length), 1e-7 * size.max())
    for tried in steps * np.ones(len(size)), steps * lead:
        fits = np.abs(size / tried - np.round(size / tried)).max(axis=1) < 1e-6
        if fits.any():
            unit[:-1] = np.maximum(unit[:-1], np.minimum(tried[fits.argmax()], 1))
    unit[-1] = unit[:-1].min()
    return unit


def _has_token_lengths(tree: Tree) -> bool:
    """Whether the lengths are those that programs give a cladogram in order to draw it."""

    def constant(values: Floats) -> bool:
        return bool(np.ptp(values) <= 1e-3 * values.max())

    length, inner = tree.length[:-1], tree.taxon == NULL
    if inner.sum() < 6:
        return constant(length)
    shortest = np.full(tree.num_nodes, np.inf)
    np.minimum.at(shortest, tree.parent[:-1], length)
    depth = root_sums(tree, tree.length)
    per_tip = (depth.max() - depth[inner]) / np.maximum(clade_sizes(tree)[inner] - 1, 1)
    return constant(length[inner[:-1]]) or constant(shortest[inner]) or constant(per_tip)


def _ages(tree: Tree, unit: Floats) -> Floats | None:
    depth, is_tip = root_sums(tree, tree.length), tree.taxon != NULL
    living = _living(tree, depth, unit)
    extinct = np.inf if living is None else np.count_nonzero(is_tip & ~living)
    if extinct and (len(tree.children(-1)) > 2 or 2 * extinct >= is_tip.sum()):
        # A chronogram that a program has unrooted is level again from its midpoint.
        centred = _from_midpoint(tree, depth)
        level = _living(tree, centred, unit)
        if level is not None and level[is_tip].all():
            return np.where(is_tip, 0, np.maximum(centred[is_tip].mean() - centred, 0))
    if living is None:
        return None
    # A node's own tips give its age with less rounding than the path from the root does.
    count, total = subtree_sums(tree, living), subtree_sums(tree, living * depth)
    present = np.where(count > 0, total / np.maximum(count, 1), total[-1] / count[-1])
    age = np.where(living, 0, np.maximum(present - depth, 0))
    if (tree.length < 0).any():  # as in the summary of an MCMC sample
        for node in range(tree.num_nodes - 2, -1, -1):
            age[node] = min(age[node], age[tree.parent[node]])
    return age


def _living(tree: Tree, depth: Floats, unit: Floats) -> NDArray[np.bool_] | None:
    """Marks the tips that end at the present, unless too few line up to rule out chance."""
    is_tip = tree.taxon != NULL
    present, height = _median(depth[is_tip]), depth[is_tip].max()
    scatter = _median(np.abs(depth[is_tip] - present))
    if scatter > _ROUGH / 3 * height or present < (1 - 2 * _ROUGH) * height:
        present, scatter = height, 0  # Most tips are extinct.
    if present <= 0:
        return None
    rounded = np.sqrt(root_sums(tree, unit**2).max())
    slack = np.clip(max(1.5 * rounded, 6 * scatter), _EXACT * present, _ROUGH * present)
    living = is_tip & (depth >= present - slack)
    lines = np.bincount(tree.parent[:-1], subtree_sums(tree, living)[:-1] > 0, tree.num_nodes)
    forks = np.maximum(lines - 1, 0)[present - depth > 3 * slack].sum()
    needed, doubt = 0.7, 1.5 * rounded
    if np.ptp(depth[living]) <= _EXACT * present:
        needed, doubt = 0 if rounded <= _EXACT * present else 0.5, 1.01 * unit.max()
    if forks < 2 or living.sum() < needed * is_tip.sum():
        return None
    return living | (is_tip & (depth >= present - doubt))  # Rounding is no sign of extinction.


def _median(values: Floats) -> float:
    return float(np.sort(values)[len(values) // 2])


def _from_midpoint(tree: Tree, depth: Floats) -> Floats:
    """Each node's distance from the middle of the longest path."""
    first, nodes = first_nodes(tree.parent), np.arange(tree.num_nodes)

    def from_farthest(distance: Floats) -> Floats:
        far = int(np.argmax(np.where(tree.taxon != NULL, distance, -np.inf)))
        on_way = (first <= far) & (far <= nodes)
        return root_sums(tree, np.where(on_way, -tree.length, tree.length)) + depth[far]

    one = from_farthest(depth)
    return np.maximum(one, from_farthest(one)) - one.max() / 2
