"""Lines up the frontiers of a question's sets, its *lanes*, gene by gene."""

from __future__ import annotations

import cython
import numpy as np
from cython.cimports.mlsupertree.methods.quartets._counts_state import (
    EDGES,
    END,
    KEY_SIDE,
    NO_LANE,
    TOP,
    Lists,
)
from cython.cimports.mlsupertree.methods.quartets._frontiers import Frontiers

from mlsupertree.methods.quartets._genes import Genes

LAST_KEY = cython.declare(cython.longlong, cython.cast(cython.longlong, END) << KEY_SIDE)


@cython.final
@cython.cclass
class Lanes:
    """After `line_up`, `count` genes have a tip in every lane.

    The sorted keys of each run from `begin` up to `end`, and the key at `end` is that of its top.
    """

    def __init__(self, genes: Genes, sets: Frontiers) -> None:
        self.sets = sets
        ends = genes.first[1:][np.diff(genes.first) > 0]
        self.tops = np.append(EDGES * (ends - 1) + TOP, END).astype(np.int32)
        self.begin, self.end = np.zeros((2, len(ends) + 1), np.int32)
        self.keys, self.spare = np.zeros((2, 1024), np.int64)

    def line_up(
        self, slots: cython.p_const_int, num_lanes: cython.int, covering: cython.bint
    ) -> cython.int:
        """Takes two to four disjoint sets. `covering` says that they hold all the taxa."""
        tops = cython.address(self.tops[0])
        nothing = tops + (self.tops.shape[0] - 1)
        lists = cython.declare(Lists)
        lane: cython.int
        self.sets.set_complete(not covering)
        for lane in range(4):
            lists.edges[lane] = self.sets.fetch(slots[lane]) if lane < num_lanes else nothing
            lists.length[lane] = self.sets.length[slots[lane]] if lane < num_lanes else 0
        low, high = lists.length[0] + lists.length[1], lists.length[2] + lists.length[3]
        total: cython.Py_ssize_t = low + high
        num_tops: cython.Py_ssize_t = 0 if covering else self.tops.shape[0] - 1
        if total + num_tops + 32 > self.keys.shape[0]:
            with cython.gil:
                self.keys, self.spare = np.zeros((2, 3 * (total + num_tops) // 2 + 32), np.int64)
        keys, spare = cython.address(self.keys[0]), cython.address(self.spare[0])
        if not covering:  # One more merge follows, which ends in the other array.
            keys, spare = spare, keys
        _merge_edges(lists.edges[0], 0, lists.edges[1], 1, spare, low)
        _merge_edges(lists.edges[2], 2, lists.edges[3], 3, spare + low + 1, high)
        _merge_keys(spare, spare + low + 1, keys, total)
        for lane in range(num_lanes):
            self.sets.pins[slots[lane]] -= 1
        if not covering:  # A top that is in no lane must still end its gene.
            _merge_edges(tops, NO_LANE, nothing, 0, keys + total + 1, num_tops)
            _merge_keys(keys, keys + total + 1, spare, total + num_tops)
        self.find_genes(total + num_tops, (1 << num_lanes) - 1)
        return 0

    def find_genes(self, total: cython.Py_ssize_t, wanted: cython.int) -> cython.void:
        """Without a branch, for none here could be predicted."""
        keys = cython.address(self.keys[0])
        begin, end = cython.address(self.begin[0]), cython.address(self.end[0])
        count: cython.Py_ssize_t = 0
        first: cython.int = 0
        seen: cython.int = 0
        place: cython.int
        for place in range(total):
            is_top: cython.int = (keys[place] >> (KEY_SIDE + 1)) & 1
            seen |= 1 << (keys[place] & 7)
            begin[count], end[count] = first, place
            count += is_top & ((seen & wanted) == wanted)
            first += (place + 1 - first) & -is_top
            seen &= is_top - 1
        self.count = count


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _merge_edges(
    one: cython.p_const_int,
    lane_one: cython.longlong,
    two: cython.p_const_int,
    lane_two: cython.longlong,
    keys: cython.p_longlong,
    count: cython.Py_ssize_t,
) -> cython.void:
    i: cython.Py_ssize_t = 0
    for place in range(count):
        a: cython.longlong = one[i]
        b: cython.longlong = two[place - i]
        keys[place] = min((a << KEY_SIDE) + lane_one, (b << KEY_SIDE) + lane_two)
        i += a < b
    keys[count] = LAST_KEY


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _merge_keys(
    one: cython.p_longlong,
    two: cython.p_longlong,
    keys: cython.p_longlong,
    count: cython.Py_ssize_t,
) -> cython.void:
    i: cython.Py_ssize_t = 0
    for place in range(count):
        a, b = one[i], two[place - i]
        keys[place] = min(a, b)
        i += a < b
    keys[count] = LAST_KEY
