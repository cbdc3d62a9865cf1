"""What the source trees' own shapes say about where taxa go, before any criterion is asked."""

from __future__ import annotations

import cython
import numpy as np
from cython.cimports.libc.math import sqrt
from cython.cimports.mlsupertree._types import (
    ConstBytes,
    ConstInts,
    ConstLongs,
    Doubles,
    Ints,
    Longs,
)
from numpy.typing import NDArray

MAX_REACH = 2000  # nodes to look through for a neighbour, on each side


@cython.cfunc
@cython.inline
@cython.exceptval(-1, check=False)
def find(leader: cython.p_int, taxon: cython.int) -> cython.int:
    while leader[taxon] != taxon:
        leader[taxon] = leader[leader[taxon]]
        taxon = leader[taxon]
    return taxon


def split_clades(
    clades: ConstLongs, tree: ConstInts, taxon: ConstInts, size: ConstInts, leader: Ints
) -> list[NDArray[np.int64]]:
    """One step of Aho's BUILD.

    It opens each clade that is its tree's only one, and groups the clades that share taxa.
    `clades` are nodes of a forest, sorted, and `tree` is each node's tree. Taxon 0 is the root,
    and is passed over. `leader` is scratch, with an entry per taxon.
    """
    count: cython.Py_ssize_t = clades.shape[0]
    opened = []
    for i in range(count):
        top = clades[i]
        for node in range(top - size[top] + 1, top + 1):
            if taxon[node] >= 0:
                leader[taxon[node]] = taxon[node]
        if (i and tree[clades[i - 1]] == tree[top]) or (
            i + 1 < count and tree[clades[i + 1]] == tree[top]
        ):
            opened.append(top)
            continue
        child = top - 1
        while child > top - size[top]:
            if taxon[child]:
                opened.append(child)
            child -= size[child]
    nodes = np.sort(np.array(opened, np.int64))
    groups = np.empty(len(nodes), np.int32)
    tops: Longs = nodes
    group: Ints = groups
    leaders = cython.address(leader[0])
    for i in range(tops.shape[0]):
        start = tops[i] - size[tops[i]] + 1
        group[i] = find(leaders, taxon[start])
        for node in range(start, tops[i]):
            if taxon[node] >= 0:
                leaders[find(leaders, taxon[node])] = group[i]
    for i in range(tops.shape[0]):
        group[i] = find(leaders, group[i])
    order = np.argsort(groups, kind="stable")
    return np.split(nodes[order], np.flatnonzero(np.diff(groups[order])) + 1)


def weigh_taxa(
    start: ConstLongs, taxon: ConstInts, placed: ConstBytes, tips: Longs
) -> NDArray[np.float64]:
    """How much a forest says about where each taxon goes among those that are placed.

    For the others, `tips` gets their node in the tree that says most. A tree counts as the square
    root of its placed taxa past two: the count itself did worse where many trees overlap, and its
    logarithm, or a share of the tree's size, where few do.
    """
    totals = np.zeros(placed.shape[0])
    total: Doubles = totals
    most: Doubles = np.zeros(placed.shape[0])
    with cython.nogil:
        for tree in range(start.shape[0] - 1):
            known: cython.int = -2
            for node in range(start[tree], start[tree + 1]):
                known += taxon[node] >= 0 and placed[taxon[node]] != 0
            # At the outset, large trees lead.
            says: cython.double = sqrt(max(known, 0)) + 1e-9 * (start[tree + 1] - start[tree])
            for node in range(start[tree], start[tree + 1]):
                tip = taxon[node]
                if tip >= 0 and not placed[tip]:
                    total[tip] += says
                    if says > most[tip]:
                        most[tip], tips[tip] = says, node
    return totals


def earlier_neighbours(
    parent: ConstInts, taxon: ConstInts, tips: ConstLongs, rank: ConstLongs
) -> NDArray[np.int32]:
    """For each taxon, the one of lower rank that is written nearest to its tip, or -1."""
    neighbours = np.full(tips.shape[0], -1, np.int32)
    found: Ints = neighbours
    node: cython.longlong
    direction: cython.int
    for i in range(tips.shape[0]):
        reach: cython.int = MAX_REACH if tips[i] >= 0 else 0
        for direction in range(-1, 2, 2):
            for distance in range(1, reach):
                node = tips[i] + direction * distance
                if node < 0 or parent[node] < 0:
                    break
                if taxon[node] >= 0 and rank[taxon[node]] < rank[i]:
                    found[i], reach = taxon[node], distance
                    break
    return neighbours
