"""Whether each source tree has a group, allows it or is against it."""

from __future__ import annotations

import cython
import numpy as np
from cython.cimports.mlsupertree._types import ConstInts, ConstLongs, Ints, Longs
from numpy.typing import NDArray

from mlsupertree.trees.spans import owners, parents
from mlsupertree.trees.tree import Forest


@cython.final
@cython.cclass
class Peeler:
    """Peels a group's tips off canonical trees, and then each node that has one neighbour left.

    What came off is the group's *parts*. If those hung from one node, the tree allows the group,
    and if there is one, the tree has it. The time follows the group's size, and not the trees'.
    """

    owner: Longs
    num_tips: Longs
    tips: Longs  # ordered by taxon
    first_tip: ConstLongs
    degree: Ints
    neighbours: Longs  # their sum, which is the last one's number once the others are gone
    # While a group is peeled, per node: how many neighbours have gone, and their sum.
    gone: Ints
    gone_sum: Longs
    touched: Longs
    # And per tree: the group's tips, its parts, and the nodes that those hung from.
    held: Ints
    parts: Ints
    homes: Ints
    met: Longs

    def __init__(self, trees: Forest) -> None:
        size, below = len(trees.taxon), np.flatnonzero(trees.parent >= 0)
        above = parents(trees)[below]
        self.owner, self.num_tips = owners(trees).astype(np.int64), trees.num_tips
        self.tips = order = np.argsort(trees.taxon, kind="stable")
        self.first_tip = np.searchsorted(trees.taxon[order], np.arange(len(trees.taxa) + 1))
        self.degree = (np.bincount(above, minlength=size) + (trees.parent >= 0)).astype(np.int32)
        sums = np.bincount(above, below, size).astype(np.int64)
        sums[below] += above
        self.neighbours, self.gone = sums, np.zeros(size, np.int32)
        self.gone_sum, self.touched = np.zeros((2, size), np.int64)
        self.held, self.parts, self.homes = np.zeros((3, len(trees)), np.int32)
        self.met = np.zeros(len(trees), np.int64)

    def stances(self, members: ConstInts) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """The trees that are against a group of taxa, and those that have it, ascending."""
        num_met: cython.Py_ssize_t = 0
        num_touched: cython.Py_ssize_t = 0
        node: cython.longlong
        for i in range(members.shape[0]):
            for j in range(self.first_tip[members[i]], self.first_tip[members[i] + 1]):
                node = self.tips[j]
                tree = self.owner[node]
                if not self.held[tree]:
                    self.met[num_met], num_met = tree, num_met + 1
                self.held[tree] += 1
                # Two taxa must stay, or peeling would run off the tree, which then says nothing.
                while self.held[tree] <= self.num_tips[tree] - 2:
                    next_node = self.neighbours[node] - self.gone_sum[node]
                    if not self.gone[next_node]:
                        self.touched[num_touched], num_touched = next_node, num_touched + 1
                        self.homes[tree] += 1
                    self.gone[next_node] += 1
                    self.gone_sum[next_node] += node
                    self.parts[tree] += 1
                    node = next_node
                    if self.gone[node] < self.degree[node] - 1:
                        break
                    self.parts[tree] -= self.gone[node]
                    self.homes[tree] -= 1
        against, agreeing = [], []
        for i in range(num_met):
            tree = self.met[i]
            if 2 <= self.held[tree] <= self.num_tips[tree] - 2:
                if self.homes[tree] > 1:
                    against.append(tree)
                elif self.parts[tree] == 1:
                    agreeing.append(tree)
            self.held[tree] = self.parts[tree] = self.homes[tree] = 0
        for i in range(num_touched):
            self.gone[self.touched[i]] = 0
            self.gone_sum[self.touched[i]] = 0
        return np.sort(np.array(against, np.int64)), np.sort(np.array(agreeing, np.int64))
