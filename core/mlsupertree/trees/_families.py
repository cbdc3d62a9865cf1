"""Roots, resolves and cuts the trees of gene families, by the species below each node.

No set of species is ever held, for that would take the square of their number. It is enough to know
where each tip meets the last tip before it of the same species.
"""

from __future__ import annotations

import cython
import numpy as np
from cython.cimports.libc.math import INFINITY, isnan
from cython.cimports.mlsupertree._types import (
    ConstBytes,
    ConstDoubles,
    ConstInts,
    ConstLongs,
    Doubles,
    Ints,
    Longs,
)
from cython.cimports.mlsupertree.trees._traversal import sort_ints
from numpy.typing import NDArray

from mlsupertree.trees.tree import Forest


@cython.final
@cython.cclass
class _Copies:
    """The copies of the species in one family at a time."""

    start: ConstLongs
    parent: ConstInts
    taxon: ConstInts
    size: cython.int
    # Per taxon: its last tip so far among the nodes of all families, and the top of all its tips.
    last: Longs
    top: Ints
    # Per node: the species below it, and those that are nowhere else.
    inside: Ints
    confined: Ints
    # Per tip, `elder` is the highest node that holds the species' last tip before it and not this
    # one, or -1. Each node lists the tips whose elder is its child, in their order.
    elder: Ints
    first_copy: Ints
    next_copy: Ints
    stack: Ints

    def __init__(self, trees: Forest) -> None:
        self.start, self.parent, self.taxon = trees.start, trees.parent, trees.taxon
        self.last = np.full(len(trees.taxa), -1, np.int64)
        self.top = np.zeros(len(trees.taxa), np.int32)
        room = int(np.diff(trees.start).max(initial=0))
        self.inside, self.confined, self.elder = np.empty((3, room), np.int32)
        self.first_copy, self.next_copy, self.stack = np.empty((3, room), np.int32)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def load(self, family: cython.Py_ssize_t) -> cython.int:
        """Families must be loaded in their order."""
        first = self.start[family]
        self.size = cython.cast(cython.int, self.start[family + 1] - first)
        height: cython.int = 0  # of the stack of finished subtrees
        node: cython.int
        for node in range(self.size):
            self.inside[node], self.confined[node] = self.taxon[first + node] >= 0, 0
            self.elder[node] = self.first_copy[node] = -1
        for node in range(self.size):
            taxon = self.taxon[first + node]
            if taxon >= 0 and self.last[taxon] < first:
                self.last[taxon], self.top[taxon] = first + node, node
            elif taxon >= 0:
                holder = _holder(self.stack, 0, height, self.last[taxon] - first)
                self.elder[node] = self.stack[holder]
                fork = self.parent[first + self.elder[node]]
                self.inside[fork] -= 1
                self.last[taxon], self.top[taxon] = first + node, max(self.top[taxon], fork)
            while height and self.parent[first + self.stack[height - 1]] == node:
                height -= 1
            self.stack[height], height = node, height + 1
        for node in range(self.size - 1, -1, -1):
            taxon = self.taxon[first + node]
            if self.elder[node] >= 0:
                fork = self.parent[first + self.elder[node]]
                self.next_copy[node], self.first_copy[fork] = self.first_copy[fork], node
            elif taxon >= 0:
                self.confined[self.top[taxon]] += 1
        for node in range(self.size - 1):
            self.inside[self.parent[first + node]] += self.inside[node]
            self.confined[self.parent[first + node]] += self.confined[node]
        return 0


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _holder(tops: Ints, low: cython.int, high: cython.int, node: cython.longlong) -> cython.int:
    """Of subtrees that follow each other, the position of the one that holds a node."""
    while low + 1 < high:
        middle: cython.int = (low + high) >> 1
        if tops[middle - 1] < node:
            low = middle
        else:
            high = middle
    return low


def species_counts(trees: Forest) -> NDArray[np.int32]:
    """The number of species below each node."""
    copies: _Copies = _Copies(trees)
    counts = np.empty(len(trees.parent), np.int32)
    out: Ints = counts
    with cython.nogil:
        for family in range(copies.start.shape[0] - 1):
            copies.load(family)
            for node in range(copies.size):
                out[copies.start[family] + node] = copies.inside[node]
    return counts


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _events(species: cython.int, total: cython.int, whole: cython.int) -> cython.int:
    """A node's duplication, and a loss for each of two children that lacks any of its species.

    `total` adds up the children's numbers of species, and `whole` of the children lack none.
    """
    return 3 - min(whole, 2) if total > species else 0


def best_roots(trees: Forest) -> NDArray[np.int32]:
    """In each canonical tree, the node below the root that implies the fewest events.

    Of equal roots, that is taken from which the farthest tip is nearest.
    """
    copies: _Copies = _Copies(trees)
    length: ConstDoubles = trees.length
    roots = np.zeros(len(trees), np.int32)
    root: Ints = roots
    room = int(np.diff(trees.start).max(initial=0))
    # Per node: the species below it, and the events that each side of its branch implies.
    inside: Ints = copies.inside
    events_inside: Ints = np.empty(room, np.int32)
    events_outside: Ints = np.empty(room, np.int32)
    # Per node, over its neighbours: their summed species and events, and the three most species.
    total: Ints = np.empty(room, np.int32)
    events: Ints = np.empty(room, np.int32)
    most: Ints = np.empty(3 * room, np.int32)
    # Per node: its distance from the farthest tip below it, and by way of any two neighbours.
    depth: Doubles = np.empty(room)
    farthest: Doubles = np.empty(2 * room)
    reach: cython.double
    node: cython.int
    k: cython.int

    with cython.nogil:
        for family in range(root.shape[0]):
            copies.load(family)
            first = copies.start[family]
            for node in range(copies.size):
                total[node] = events[node] = 0
                most[3 * node] = most[3 * node + 1] = most[3 * node + 2] = 0
                farthest[2 * node] = farthest[2 * node + 1] = 0
            for node in range(copies.size - 1):
                species = inside[node]
                whole: cython.int = (most[3 * node] == species) + (most[3 * node + 1] == species)
                events_inside[node] = events[node] + _events(species, total[node], whole)
                depth[node] = farthest[2 * node]
                above = copies.parent[first + node]
                total[above] += species
                events[above] += events_inside[node]
                _keep_most(cython.address(most[3 * above]), species)
                reach = depth[node] + _span(length[first + node])
                _keep_farthest(cython.address(farthest[2 * above]), reach)

            everyone = inside[copies.size - 1]
            fewest: cython.int = 0x7FFFFFFF
            nearest: cython.double = INFINITY
            for node in range(copies.size - 2, -1, -1):
                # The parent's sums now cover all its neighbours, and this node is taken out.
                above = copies.parent[first + node]
                species = everyone - copies.confined[node]
                whole = -(inside[node] >= species)
                for k in range(3):
                    whole += most[3 * above + k] >= species
                events_outside[node] = events[above] - events_inside[node]
                events_outside[node] += _events(species, total[above] - inside[node], whole)
                branch: cython.double = _span(length[first + node])
                by_way: cython.int = farthest[2 * above] == depth[node] + branch
                beyond = farthest[2 * above + by_way]

                whole = (inside[node] == everyone) + (species == everyone)
                implied = events_inside[node] + events_outside[node]
                implied += _events(everyone, inside[node] + species, whole)
                reach = max(depth[node], beyond, (depth[node] + branch + beyond) / 2)
                if implied < fewest or (implied == fewest and reach < nearest):
                    root[family], fewest, nearest = node, implied, reach

                total[node] += species
                events[node] += events_outside[node]
                _keep_most(cython.address(most[3 * node]), species)
                _keep_farthest(cython.address(farthest[2 * node]), beyond + branch)
    return roots


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _span(length: cython.double) -> cython.double:
    return 1 if isnan(length) else length


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _keep_most(three: cython.p_int, value: cython.int) -> cython.void:
    k: cython.int
    for k in range(3):
        three[k], value = max(three[k], value), min(three[k], value)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _keep_farthest(two: cython.p_double, value: cython.double) -> cython.void:
    two[0], two[1] = max(two[0], value), max(two[1], min(two[0], value))


def resolve(trees: Forest) -> tuple[NDArray[np.int64], NDArray[np.int32], NDArray[np.int64]]:
    """Binary trees, as `start`, `parent` and each node's old position, or -1 for a new one.

    In a polytomy, children that share species are joined first, so that a duplication is no
    deeper than it must be. Children precede their parents, but not in postorder.
    """
    copies: _Copies = _Copies(trees)
    starts = np.concatenate([[0], np.cumsum(np.maximum(2 * trees.num_tips - 1, 1))])
    parents, origins = np.full(starts[len(trees)], -1, np.int32), np.full(starts[len(trees)], -1)
    start: Longs = starts
    parent: Ints = parents
    origin: Longs = origins
    room = int(np.diff(trees.start).max(initial=0))
    # A stack of finished subtrees, with the old and the new top of each. The children of a node
    # that share species form a group, whose latest child leads it and has its new top.
    old: Ints = np.empty(room, np.int32)
    new: Ints = np.empty(room, np.int32)
    leader: Ints = np.empty(room, np.int32)
    met: Ints = np.empty(room, np.int32)
    scratch: Ints = np.empty(room + 256, np.int32)
    node: cython.int
    child: cython.int
    group: cython.int

    with cython.nogil:
        for family in range(start.shape[0] - 1):
            copies.load(family)
            first, to = copies.start[family], start[family]
            height: cython.int = 0
            made: cython.int = 0
            for node in range(copies.size):
                eldest = height
                while eldest and copies.parent[first + old[eldest - 1]] == node:
                    eldest -= 1
                copy = copies.first_copy[node]
                for child in range(eldest, height):
                    leader[child] = child
                    count: cython.int = 0
                    while 0 <= copy <= old[child]:
                        group = _holder(old, eldest, child, copies.elder[copy])
                        while leader[group] != group:
                            leader[group] = leader[leader[group]]
                            group = leader[group]
                        if group != child:
                            leader[group], met[count], count = child, group, count + 1
                        copy = copies.next_copy[copy]
                    sort_ints(cython.address(met[0]), count, cython.address(scratch[0]))
                    for i in range(count):
                        parent[to + new[child]] = parent[to + new[met[i]]] = made
                        new[child], made = made, made + 1
                top: cython.int = -1
                for child in range(eldest, height):
                    if leader[child] == child and top < 0:
                        top = new[child]
                    elif leader[child] == child:
                        parent[to + top] = parent[to + new[child]] = made
                        top, made = made, made + 1
                if top < 0:
                    top, made = made, made + 1
                origin[to + top] = first + node
                old[eldest], new[eldest], height = node, top, eldest + 1
    return starts, parents, origins


def cut(trees: Forest, duplication: ConstBytes) -> NDArray[np.int64]:
    """For each node of binary trees, the top of its piece, once every duplication has lost the
    child that keeps fewer tips."""
    start: ConstLongs = trees.start
    parent: ConstInts = trees.parent
    tops = np.arange(parent.shape[0], dtype=np.int64)
    top: Longs = tops
    tips: Ints = (trees.taxon >= 0).astype(np.int32)
    kept: Longs = np.full(parent.shape[0], -1, np.int64)
    node: cython.longlong
    with cython.nogil:
        for family in range(start.shape[0] - 1):
            first = start[family]
            for node in range(first, start[family + 1] - 1):
                above = first + parent[node]
                if not duplication[above]:
                    tips[above] += tips[node]
                elif tips[node] > tips[above]:
                    tips[above], kept[above] = tips[node], node
            for node in range(start[family + 1] - 2, first - 1, -1):
                above = first + parent[node]
                if not duplication[above] or kept[above] == node:
                    top[node] = top[above]
    return tops
