"""Which source trees are dated, and the ages of their nodes.

This is decided while each tree still hangs from the root that it was written with. The ages then
follow the nodes as a column, whatever is pruned, collapsed or unrooted afterwards.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from mlsupertree.arrays import Floats, Mask, sorted_by_group
from mlsupertree.trees._traversal import sum_downwards, sum_upwards
from mlsupertree.trees.profile import ABOUT_ZERO
from mlsupertree.trees.spans import first_nodes, owners, under_one_root
from mlsupertree.trees.sums import root_sums
from mlsupertree.trees.tree import NULL, Forest

# Clock trees in substitutions per site are seldom 1 high, as those in relative time are, and not 3.
_USUAL_HEIGHT, _SURE_HEIGHT = 0.995, 3.0
_EXACT, _ROUGH = 1e-4, 0.03  # the least and most that a living tip may stray, of the height
_SURE_TIPS, _SURE_UNIT = 6, 5e-3  # So many tips, at this share of the height, line up by no chance.
_MOST_DIGITS = 7
_NODES_PER_BATCH = 1 << 15


def with_ages(forest: Forest, any_height: bool) -> Forest:
    """Adds the node columns `age` and `rounding`, which are `nan` in trees that are not dated.

    Unless `any_height`, none is dated if their heights are those of substitutions.
    """
    likely = np.flatnonzero(_has_level_cherries(forest))
    if not len(likely):
        return forest
    ends = np.cumsum(np.diff(forest.start)[likely]) // _NODES_PER_BATCH
    batches = np.split(likely, np.flatnonzero(np.diff(ends)) + 1)
    height = np.maximum.reduceat(root_sums(forest, forest.length), forest.start[:-1])
    if not (any_height or _are_times(height[likely])):
        return forest
    age, rounding = np.full((2, len(forest.parent)), np.nan)
    sure = np.zeros(len(forest), bool)
    for batch in batches:
        some = _Batch(forest.take(batch))
        found, unit = some.ages(), some.least(some.unit)
        nodes = np.arange(len(found)) + (forest.start[batch] - some.starts)[some.owner]
        age[nodes], rounding[nodes] = found, np.where(np.isnan(found), np.nan, unit[some.owner])
        level = some.trees.count((found == 0) & some.is_tip)
        sure[batch] = (level >= _SURE_TIPS) & (unit < _SURE_UNIT * some.most(found))
    doubtful = _by_chance(forest, age, height) & ~sure
    age[forest.per_node(doubtful)] = np.nan
    heights = np.maximum.reduceat(age, forest.start[:-1])
    heights = heights[np.isfinite(heights)]
    if not len(heights) or not (any_height or _are_times(heights)):
        return forest
    return replace(forest, node_columns={**forest.node_columns, "age": age, "rounding": rounding})


def _by_chance(forest: Forest, age: Floats, height: Floats) -> NDArray[np.bool_]:
    """Marks the trees whose like, high or low, are mostly not level.

    A few small phylograms in a hundred are level, if their lengths are coarsely rounded.
    """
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


class _Batch:
    """Some trees with a length on every branch. Arrays are by node, or by tree."""

    def __init__(self, trees: Forest) -> None:
        self.trees, self.starts, self.owner = trees, trees.start[:-1], owners(trees)
        self.is_tip, self.is_branch = trees.taxon != NULL, trees.parent != NULL
        self.roots, self.num_tips = trees.start[1:] - 1, trees.num_tips
        self.above = under_one_root(trees.parent, trees.start)
        self.length = np.where(self.is_branch, trees.length, 0)
        self.depth, self.unit = self._down(self.length), self._rounding()

    def most(self, values: Floats, among: Mask | bool = True) -> Floats:
        return np.maximum.reduceat(np.where(among, values, -np.inf), self.starts)

    def least(self, values: Floats, among: Mask | bool = True) -> Floats:
        return np.minimum.reduceat(np.where(among, values, np.inf), self.starts)

    def _down(self, values: Floats) -> Floats:
        sums = np.append(values * self.is_branch, 0)
        sum_downwards(self.above, sums)
        return sums[:-1]

    def _up(self, values: Floats | Mask) -> Floats:
        sums = np.append(values, 0.0)
        sum_upwards(self.above, sums)
        return sums[:-1]

    def _median(self, values: Floats) -> Floats:
        """Over the tips; of two in the middle, the greater."""
        ranked = sorted_by_group(self.owner[self.is_tip], values[self.is_tip])
        return ranked[np.cumsum(self.num_tips) - (self.num_tips + 1) // 2]

    def _rounding(self) -> Floats:
        """The last digit of each length, for a fixed number of decimals or significant digits."""
        size = np.abs(self.length)
        longest = self.most(size)[self.owner]
        unit = 1e-7 * longest
        for lead in 1.0, 10.0 ** np.floor(np.log10(np.where(size > 0, size, longest))):
            step = np.zeros(len(self.starts))
            for tried in 10.0 ** -np.arange(_MOST_DIGITS, -1, -1):
                steps = size / (tried * lead)
                step[np.maximum.reduceat(np.abs(steps - np.rint(steps)), self.starts) < 1e-6] = (
                    tried
                )
            unit = np.maximum(unit, np.minimum(step[self.owner] * lead, 1))
        unit[self.roots] = self.least(unit, self.is_branch)
        return unit

    def _has_token_lengths(self) -> Mask:
        """Whether the lengths are those that programs give a cladogram in order to draw it."""

        def constant(values: Floats, among: Mask) -> Mask:
            most = self.most(values, among)
            return most - self.least(values, among) <= 1e-3 * most

        inner, shortest = ~self.is_tip, np.full(len(self.above), np.inf)
        np.minimum.at(shortest, self.above[:-1], self.length)
        height = self.most(self.depth)[self.owner] - self.depth
        per_tip = height / np.maximum(self._up(self.is_tip) - 1, 1)
        drawn = constant(self.length, inner & self.is_branch) | constant(shortest[:-1], inner)
        drawn |= constant(per_tip, inner)
        return np.where(self.trees.count(inner) < 6, constant(self.length, self.is_branch), drawn)

    def ages(self) -> Floats:
        """They are `nan` in the trees that are not dated."""
        trees, depth, owner, is_tip = self.trees, self.depth, self.owner, self.is_tip
        living, dated = self._living(depth)
        # A node's own tips give its age with less rounding than the path from the root does.
        count, total = self._up(living), self._up(living * depth)
        present = total / np.maximum(count, 1)
        present = np.where(count > 0, present, present[self.roots][owner])
        age = np.where(living, 0, np.maximum(present - depth, 0))
        # The summary of an MCMC sample may have negative lengths.
        for node in np.flatnonzero((self.least(self.length) < 0)[owner] & self.is_branch)[::-1]:
            age[node] = min(age[node], age[self.above[node]])
        extinct = np.where(dated, trees.count(is_tip & ~living), np.inf)
        unrooted = (trees.count(trees.below_root) > 2) | (2 * extinct >= self.num_tips)
        if (unrooted := unrooted & (extinct > 0)).any():
            # A chronogram that a program has unrooted is level again from its midpoint.
            centred = self._from_midpoint()
            living, level = self._living(centred)
            level &= unrooted & (trees.count(living) == self.num_tips)
            mean = np.add.reduceat(centred * is_tip, self.starts) / self.num_tips
            age = np.where(level[owner], np.maximum(mean[owner] - centred, 0) * ~is_tip, age)
            dated |= level
        return np.where((dated & ~self._has_token_lengths())[owner], age, np.nan)

    def _living(self, depth: Floats) -> tuple[Mask, Mask]:
        """Marks the tips that end at the present, and the trees where that is no chance."""
        is_tip, owner = self.is_tip, self.owner
        present, height = self._median(depth), self.most(depth, is_tip)
        scatter = self._median(np.abs(depth - present[owner]))
        mostly_extinct = (scatter > _ROUGH / 3 * height) | (present < (1 - 2 * _ROUGH) * height)
        present, scatter = np.where(mostly_extinct, height, present), scatter * ~mostly_extinct
        rounded, exact = np.sqrt(self.most(self._down(self.unit**2))), _EXACT * present
        slack = np.clip(np.maximum(1.5 * rounded, 6 * scatter), exact, _ROUGH * present)
        living = is_tip & (depth >= (present - slack)[owner])
        lines = np.bincount(self.above[:-1], self._up(living) > 0)[:-1]
        is_old = present[owner] - depth > 3 * slack[owner]
        forks = np.add.reduceat(np.maximum(lines - 1, 0) * is_old, self.starts)
        level = self.most(depth, living) - self.least(depth, living) <= exact
        needed = np.where(level, np.where(rounded <= exact, 0, 0.5), 0.7)
        doubt = np.where(level, 1.01 * self.most(self.unit), 1.5 * rounded)
        dated = (present > 0) & (forks >= 2) & (self.trees.count(living) >= needed * self.num_tips)
        # Rounding is no sign of extinction.
        return living | (is_tip & (depth >= (present - doubt)[owner])), dated

    def _from_midpoint(self) -> Floats:
        """Each node's distance from the middle of its tree's longest path."""
        first, owner = first_nodes(self.trees.parent, self.trees.start), self.owner

        def from_farthest(distance: Floats) -> Floats:
            far = np.flatnonzero(
                self.is_tip & (distance == self.most(distance, self.is_tip)[owner])
            )
            far = far[np.searchsorted(far, self.starts)][owner]
            on_way = (first <= far) & (far <= np.arange(len(far)))
            return self._down(np.where(on_way, -self.length, self.length)) + self.depth[far]

        one = from_farthest(self.depth)
        return np.maximum(one, from_farthest(one)) - self.most(one)[owner] / 2
