"""The weight of a gene's quartets that have a tip in each of four lanes.

A subtree of one lane acts as a single heavy tip, so only the joins above the lanes' frontiers are
visited, and only up to where those meet. _genes.py defines joins and the weight of a quartet.

Lanes 0 to 3 pair off in three ways: in pairing `j`, lane `c` goes with lane `c ^ (j + 1)`. That
still holds when all are renumbered by one XOR, so in each gene the lane of its top becomes lane 0.
Whatever is on no frontier lies in that lane, and has no mass unless the lanes cover the taxa. The
state of a subtree holds:

| from | what |
|---|---|
| 0 | the mass in each lane |
| `PAIRED` | for each pairing, the mass of the pairs that hold lane 0, then of the other pairs |
| `DOUBTED` | the same, with each pair's mass times its doubt so far |
| `TRIPLES` | for each pairing and lane, the weight of the triples that lack only that lane |
"""

from __future__ import annotations

import cython
import numpy as np
from cython.cimports.mlsupertree._types import DoubleTable, IntTable
from cython.cimports.mlsupertree.methods.quartets._counts_state import (
    ALL,
    DOUBT,
    DOUBTED,
    END,
    KEY_JOIN,
    KEY_SIDE,
    NO_LANE,
    OUTSIDE,
    PAIRED,
    SHARE,
    SPECIATION,
    STATE,
    TAGS,
    TRIPLES,
    VALUES,
    ZERO,
    decay_of,
    prefetch,
)
from cython.cimports.mlsupertree.methods.quartets._frontiers import Frontiers
from cython.cimports.mlsupertree.methods.quartets._lanes import Lanes
from numpy.typing import NDArray

from mlsupertree.methods.quartets._genes import Genes


@cython.final
@cython.cclass
class QuartetCounts:
    """One thread's workspace."""

    def __init__(self, genes: Genes, sets: Frontiers) -> None:
        self.lanes = Lanes(genes, sets)
        self.above, self.values, self.tags = genes.above, genes.values, genes.tags
        self.rooted, self.decays, self.tagged = genes.rooted, genes.decays, genes.tagged
        self.stack = np.empty(STATE * (genes.largest // 2 + 5))
        self.waiting = np.full(genes.largest // 2 + 5, END, np.int32)
        self.result = np.zeros(32)

    def tally(
        self, slots: IntTable, covering: cython.bint
    ) -> tuple[NDArray[np.int32], NDArray[np.int32], NDArray[np.float64]]:
        """For each row of four sets and each gene that meets them all: the row, the gene, and
        the weight of each pairing followed by the mass of all quartets."""
        assert slots.shape[1] == 4
        lanes = self.lanes
        size: cython.Py_ssize_t = min(self.above.shape[0], slots.shape[0] * lanes.begin.shape[0])
        places, tallies = np.empty((size, 2), np.int32), np.empty((size, 4))
        place: IntTable = places
        out: DoubleTable = tallies
        count: cython.Py_ssize_t = 0
        with cython.nogil:
            for row in range(slots.shape[0]):
                lanes.line_up(cython.address(slots[row, 0]), 4, covering)
                if count + lanes.count > size:
                    size = 2 * (count + lanes.count)
                    with cython.gil:
                        place = places = np.resize(places, (size, 2))
                        out = tallies = np.resize(tallies, (size, 4))
                for index in range(lanes.count):
                    self.weigh(index, covering)
                    place[count, 0], place[count, 1] = row, self.gene
                    for k in range(4):
                        out[count, k] = self.result[k]
                    count += 1
        return places[:count, 0], places[:count, 1], tallies[:count]

    def weigh(self, index: cython.int, covering: cython.bint) -> cython.int:
        """Writes the `result` and the number of a gene that is lined up. Returns its work."""
        keys = cython.address(self.lanes.keys[0])
        place: cython.Py_ssize_t = self.lanes.begin[index]
        end: cython.Py_ssize_t = self.lanes.end[index]
        above, values = cython.address(self.above[0]), cython.address(self.values[0, 0])
        tagged, decays = self.tagged, self.decays
        tags = cython.address(self.tags[0, 0]) if tagged else values
        # `waiting[size]` is the edge of the uppermost state, and the lowest of all that wait.
        waiting, state = cython.address(self.waiting[0]), cython.address(self.stack[0])
        size: cython.Py_ssize_t = 0
        result = cython.address(self.result[0])
        # A constant would have the compiler clear states with a slow string instruction.
        zero = result[ZERO]
        last, shift = keys[end] >> KEY_JOIN, keys[end] & 3
        rest: cython.double = covering
        to_top: cython.int = tagged or not covering
        sum_0: cython.double = 0
        sum_1: cython.double = 0
        sum_2: cython.double = 0
        work: cython.int = 0
        mass: cython.double
        share: cython.double
        join: cython.Py_ssize_t
        side: cython.Py_ssize_t
        k: cython.int

        while True:
            work += 2
            key = keys[place]
            ahead = keys[place + 16] >> KEY_JOIN
            prefetch(values + VALUES * ahead)
            prefetch(values + VALUES * (ahead + 2))
            prefetch(above + ahead)
            join = min(key >> KEY_JOIN, waiting[size] >> 2)
            row = values + VALUES * join
            if tagged and tags[TAGS * join + SHARE] < 1:
                # At a duplication, each child gets a whole state.
                lacking: cython.int = 3
                while waiting[size] >> 2 == join:
                    lacking ^= 1 << (waiting[size] & 1)
                    size -= 1
                while lacking:
                    state += STATE
                    for k in range(STATE):
                        state[k] = zero
                    if keys[place] >> KEY_JOIN == join:
                        side = (keys[place] >> KEY_SIDE) & 1
                        state[(keys[place] & 3) ^ shift] = row[side]
                        place += 1
                    else:
                        side = lacking >> 1
                        state[0] = row[side] * rest
                    lacking ^= 1 << side
                other, state = state, state + -STATE
                speciation, share = tags[TAGS * join + SPECIATION], tags[TAGS * join + SHARE]
                sum_0 += _join(state, other, 0, speciation)
                sum_1 += _join(state, other, 1, speciation)
                sum_2 += _join(state, other, 2, speciation)
                for k in range(4):
                    state[k] = (state[k] + other[k]) * share
                for k in range(PAIRED, TRIPLES):
                    state[k] *= share * share
                size += 1
            elif waiting[size] >> 2 != join:  # Two heavy tips begin a state.
                size += 1
                state += STATE
                for k in range(STATE):
                    state[k] = zero
                side, c = (key >> KEY_SIDE) & 1, (key & 3) ^ shift
                both: cython.int = keys[place + 1] >> KEY_JOIN == join
                partner = ((keys[place + 1] & 3) ^ shift) * both
                mass, other_mass = row[side], row[side ^ 1] * max(both, rest)
                place += 1 + both
                state[c] = mass
                state[partner] += other_mass
                # The pair is in pairing `(c ^ partner) - 1`, and is its first if it holds lane 0.
                k = 2 * max(c ^ partner, 1) - 1 - (c * partner == 0)
                state[PAIRED + k] = state[DOUBTED + k] = mass * other_mass * (c != partner)
            elif key >> KEY_JOIN == join:  # A heavy tip joins a state.
                c, mass = (key & 3) ^ shift, row[(key >> KEY_SIDE) & 1]
                place += 1
                sum_0 += _attach(state, c, mass, 0)
                sum_1 += _attach(state, c, mass, 1)
                sum_2 += _attach(state, c, mass, 2)
                state[c] += mass
            else:
                size -= 1
                other, state = state, state + -STATE
                sum_0 += _join(state, other, 0, 1)
                sum_1 += _join(state, other, 1, 1)
                sum_2 += _join(state, other, 2, 1)
                for k in range(4):
                    state[k] += other[k]
            if (place == end) & (size == 1) & (to_top == 0):
                mass = row[OUTSIDE]
                break

            # Up to the next join of that kind, only lane 0 joins. No quartet has two of its tips,
            # so their masses add up: as seen from the upper end and from the lower, each of those
            # also times the doubt on the way there.
            limit = min(keys[place] >> KEY_JOIN, waiting[size - 1] >> 2)
            doubt, edge = row[DOUBT], above[join]
            share = tags[TAGS * join + SHARE] if tagged else 1
            decay: cython.double = decay_of(values, join, edge, share) if decays else 1
            up: cython.double = 0
            down: cython.double = 0
            up_doubted: cython.double = 0
            down_doubted: cython.double = 0
            while edge >> 2 < limit and not (tagged and tags[TAGS * (edge >> 2) + SHARE] < 1):
                work += 1
                join = edge >> 2
                row = values + VALUES * join
                mass = row[(edge & 1) ^ 1] * rest
                edge = above[join]
                fall: cython.double = decay_of(values, join, edge, 1) if decays else 1
                up = (up + mass) * fall
                up_doubted = (up_doubted + mass * doubt) * fall
                down += mass * decay
                down_doubted = (down_doubted + mass * decay) * row[DOUBT]
                doubt, decay = doubt * row[DOUBT], decay * fall
            waiting[size] = edge
            sum_0 += down * state[TRIPLES]
            sum_1 += down * state[TRIPLES + 4]
            sum_2 += down * state[TRIPLES + 8]
            if decays:
                for k in range(TRIPLES, STATE):
                    state[k] *= decay
            for k in range(3):
                paired, doubted = state + (PAIRED + 2 * k), state + (DOUBTED + 2 * k)
                state[TRIPLES + 5 * k + 1] += paired[1] * up - doubted[1] * up_doubted
                paired[0] += state[k + 1] * down
                doubted[0] = doubted[0] * doubt + state[k + 1] * down_doubted
                doubted[1] *= doubt
                state[k + 1] *= decay
            state[0] = state[0] * decay + up
            if edge >> 2 == last:
                mass = values[VALUES * last] * ((keys[end] & 7) != NO_LANE)
                break

        if self.rooted:  # Only the quartets that hold the root count, and the top ends them all.
            sum_0 = sum_1 = sum_2 = state[0] = 0
        result[0] = sum_0 + mass * state[TRIPLES]
        result[1] = sum_1 + mass * state[TRIPLES + 4]
        result[2] = sum_2 + mass * state[TRIPLES + 8]
        result[ALL] = (state[0] + mass) * state[1] * state[2] * state[3]
        self.gene = ~above[last]
        return work


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _attach(
    state: cython.p_double, c: cython.size_t, mass: cython.double, j: cython.size_t
) -> cython.double:
    """Joins a clade of lane `c` to a subtree, and returns the quartets of pairing `j` it ends."""
    partner = c ^ (j + 1)
    # The last term is 1 if the pair of `c` lacks lane 0, in a form that folds for a constant `j`.
    own: cython.size_t = 2 * j + (c >> 1 if j == 0 else c & 1 if j == 1 else (c + 1) >> 1 & 1)
    other = own ^ 1
    pairs = mass * state[partner]
    state[TRIPLES + 4 * j + partner] += mass * (state[PAIRED + other] - state[DOUBTED + other])
    state[PAIRED + own] += pairs
    state[DOUBTED + own] += pairs
    return mass * state[TRIPLES + 4 * j + c]


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _join(
    one: cython.p_double,
    two: cython.p_double,
    j: cython.int,
    speciation: cython.double,
) -> cython.double:
    """Joins a subtree to another, and returns the quartets of pairing `j` that this ends."""
    paired_1, paired_2 = one + (PAIRED + 2 * j), two + (PAIRED + 2 * j)
    doubted_1, doubted_2 = one + (DOUBTED + 2 * j), two + (DOUBTED + 2 * j)
    triples_1, triples_2 = one + (TRIPLES + 4 * j), two + (TRIPLES + 4 * j)
    total = paired_1[0] * paired_2[1] - doubted_1[0] * doubted_2[1]
    total += paired_1[1] * paired_2[0] - doubted_1[1] * doubted_2[0]
    c: cython.int
    for c in range(4):
        partner = c ^ (j + 1)
        other: cython.int = c * partner == 0  # the pair that `c` is not in
        total += triples_1[c] * two[c] + triples_2[c] * one[c]
        triples_1[c] += (
            triples_2[c]
            + (paired_1[other] - doubted_1[other]) * two[partner] * speciation
            + (paired_2[other] - doubted_2[other]) * one[partner] * speciation
        )
    for c in range(2):
        first: cython.int = c * (2 if j == 0 else 1)  # the lower lane of pair `c`
        partner = first ^ (j + 1)
        pairs = one[first] * two[partner] + one[partner] * two[first]
        paired_1[c] += paired_2[c] + pairs
        doubted_1[c] += doubted_2[c] + pairs
    return total * speciation
