"""The weight of a gene's quartets xx'|yz, which have two tips in one lane.

The joins are visited as in _counts.py. Those quartets are what a whole tree's score adds up.
"""

from __future__ import annotations

import cython
import numpy as np
from cython.cimports.mlsupertree._types import Doubles, DoubleTable, Ints, IntTable
from cython.cimports.mlsupertree.methods.quartets._counts_state import (
    DOUBT,
    END,
    KEY_JOIN,
    KEY_SIDE,
    NO_LANE,
    OUTSIDE,
    OUTSIDE_PAIRS,
    PAIR_STATE,
    PAIRS,
    SHARE,
    SPECIATION,
    VALUES,
    XX,
    XX_DOUBTED,
    XX_Y,
    XX_Z,
    YZ,
    YZ_DOUBTED,
    YZ_X,
    X,
    Y,
    Z,
    decay_of,
    prefetch,
)
from cython.cimports.mlsupertree.methods.quartets._frontiers import Frontiers
from cython.cimports.mlsupertree.methods.quartets._lanes import Lanes
from numpy.typing import NDArray

from mlsupertree.methods.quartets._genes import Genes


@cython.final
@cython.cclass
class PairCounts:
    """One thread's workspace, for genes that have their `pairs`."""

    lanes: Lanes
    above: Ints
    values: DoubleTable
    pairs: DoubleTable
    tags: DoubleTable
    rooted: cython.bint
    tagged: cython.bint
    decays: cython.bint
    num_genes: cython.int
    stack: Doubles
    waiting: Ints
    parts: DoubleTable  # per lane, what a tip of it counts as x, as y and as z

    def __init__(self, genes: Genes, sets: Frontiers) -> None:
        assert len(genes.pairs) == genes.num_joins
        self.lanes, self.num_genes = Lanes(genes, sets), len(genes.resolved)
        self.above, self.values, self.pairs = genes.above, genes.values, genes.pairs
        self.tags, self.rooted, self.tagged = genes.tags, genes.rooted, genes.tagged
        self.decays = genes.decays
        self.stack = np.empty(PAIR_STATE * (genes.largest // 2 + 5))
        self.waiting = np.full(genes.largest // 2 + 5, END, np.int32)

    def tally(self, slots: IntTable, covering: cython.bint) -> NDArray[np.float64]:
        """Per gene, the sum over rows of sets (X, Y, Z), or (X, Y) for xx'|yy'.

        In rooted analysis, z is the root.
        """
        num_lanes: cython.int = slots.shape[1]
        assert num_lanes in (2, 3)
        self.parts = np.eye(NO_LANE + 1, 3)
        self.parts[1, Z] = num_lanes == 2
        tallies = np.zeros(self.num_genes)
        out: Doubles = tallies
        lanes = self.lanes
        with cython.nogil:
            for row in range(slots.shape[0]):
                lanes.line_up(cython.address(slots[row, 0]), num_lanes, covering)
                for index in range(lanes.count):
                    gene = ~self.above[lanes.keys[lanes.end[index]] >> KEY_JOIN]
                    out[gene] += self.weigh(index, covering)
        return tallies / 2 if num_lanes == 2 else tallies

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def weigh(self, index: cython.int, covering: cython.bint) -> cython.double:
        keys = cython.address(self.lanes.keys[0])
        place: cython.Py_ssize_t = self.lanes.begin[index]
        end: cython.Py_ssize_t = self.lanes.end[index]
        above, values = cython.address(self.above[0]), cython.address(self.values[0, 0])
        pairs, parts = cython.address(self.pairs[0, 0]), cython.address(self.parts[0, 0])
        waiting, state = cython.address(self.waiting[0]), cython.address(self.stack[0])
        last, top = keys[end] >> KEY_JOIN, keys[end] & 7
        if keys[place] >> KEY_JOIN == last:  # One of two lanes holds the top alone.
            return 0
        rest: cython.longlong = top if covering else NO_LANE
        to_top: cython.int = self.tagged or not covering
        decays = self.decays
        size: cython.Py_ssize_t = 0
        total: cython.double = 0
        join: cython.Py_ssize_t

        while True:
            prefetch(values + VALUES * (keys[place + 16] >> KEY_JOIN))
            prefetch(pairs + PAIRS * (keys[place + 16] >> KEY_JOIN))
            join = min(keys[place] >> KEY_JOIN, waiting[size] >> 2)
            row, own = values + VALUES * join, pairs + PAIRS * join
            if waiting[size] >> 2 == join:
                side: cython.longlong = waiting[size] & 1
            else:
                size += 1
                state += PAIR_STATE
                side = (keys[place] >> KEY_SIDE) & 1
                _begin(state, parts + 3 * (keys[place] & 7), row[side], own + 2 * side)
                place += 1
            if waiting[size - 1] >> 2 == join:
                size -= 1
                state += -PAIR_STATE
            else:
                listed: cython.int = keys[place] >> KEY_JOIN == join
                lane = rest + ((keys[place] & 7) - rest) * listed
                _begin(state + PAIR_STATE, parts + 3 * lane, row[side ^ 1], own + 2 * (side ^ 1))
                place += listed
            share: cython.double = 1
            if self.tagged:
                share = self.tags[join, SHARE]
                total += _join(state, state + PAIR_STATE, self.tags[join, SPECIATION])
                _share(state, share)
            else:
                total += _join(state, state + PAIR_STATE, 1)
            if (place == end) & (size == 1) & ((to_top == 0) | (join + 1 == last)):
                break
            waiting[size] = above[join]
            _rise(state, row[DOUBT], decay_of(values, join, above[join], share) if decays else 1)

        _begin(state + PAIR_STATE, parts + 3 * top, row[OUTSIDE], own + OUTSIDE_PAIRS)
        return (0 if self.rooted else total) + _join(state, state + PAIR_STATE, 1)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _begin(
    state: cython.p_double, part: cython.p_double, mass: cython.double, pairs: cython.p_double
) -> cython.void:
    """Writes the state of a clade that lies in one lane."""
    both = 2 * part[Y] * part[Z]
    state[X], state[Y], state[Z] = part[X] * mass, part[Y] * mass, part[Z] * mass
    state[XX], state[XX_DOUBTED] = part[X] * pairs[0], part[X] * pairs[1]
    state[YZ], state[YZ_DOUBTED] = both * pairs[0], both * pairs[1]
    state[XX_Y] = state[XX_Z] = state[YZ_X] = 0


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _join(one: cython.p_double, two: cython.p_double, speciation: cython.double) -> cython.double:
    """Joins a subtree to another, and returns the quartets that this ends."""
    total = one[XX] * two[YZ] - one[XX_DOUBTED] * two[YZ_DOUBTED]
    total += two[XX] * one[YZ] - two[XX_DOUBTED] * one[YZ_DOUBTED]
    total += one[XX_Y] * two[Z] + one[XX_Z] * two[Y] + one[YZ_X] * two[X]
    total += two[XX_Y] * one[Z] + two[XX_Z] * one[Y] + two[YZ_X] * one[X]
    xx_1, xx_2 = (one[XX] - one[XX_DOUBTED]) * speciation, (two[XX] - two[XX_DOUBTED]) * speciation
    yz_1, yz_2 = (one[YZ] - one[YZ_DOUBTED]) * speciation, (two[YZ] - two[YZ_DOUBTED]) * speciation
    xx, yz = one[X] * two[X], one[Y] * two[Z] + one[Z] * two[Y]
    one[XX_Y] += two[XX_Y] + xx_1 * two[Y] + xx_2 * one[Y]
    one[XX_Z] += two[XX_Z] + xx_1 * two[Z] + xx_2 * one[Z]
    one[YZ_X] += two[YZ_X] + yz_1 * two[X] + yz_2 * one[X]
    one[XX] += two[XX] + xx
    one[XX_DOUBTED] += two[XX_DOUBTED] + xx
    one[YZ] += two[YZ] + yz
    one[YZ_DOUBTED] += two[YZ_DOUBTED] + yz
    one[X] += two[X]
    one[Y] += two[Y]
    one[Z] += two[Z]
    return total * speciation


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _share(state: cython.p_double, share: cython.double) -> cython.void:
    for k in range(XX):
        state[k] *= share
    for k in range(XX, XX_Y):
        state[k] *= share * share


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _rise(state: cython.p_double, doubt: cython.double, decay: cython.double) -> cython.void:
    """Takes a state to the top of its branch."""
    for k in range(XX):
        state[k] *= decay
    for k in range(XX_Y, PAIR_STATE):
        state[k] *= decay
    state[XX_DOUBTED] *= doubt
    state[YZ_DOUBTED] *= doubt
