"""What the splits of the source trees say about SU|AB, SA|UB and SB|UA, as log-likelihoods.

A subtree's state has four words for each *block* of 64 splits, as in the kernel of the search:
words 0 and 1 say whether it holds a taxon of side 0 and of side 1, and words 2 and 3 whether its
Fitch set is {0} or {1}. Here every split has two rates of its own, and a state that only one move
will read is kept for the blocks of the moving subtree alone.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

import cython
import numpy as np
from cython.cimports.mlsupertree._types import Doubles, Ints, Word, Words, lowest_bit
from cython.cimports.mlsupertree.splits._blocks import unite


@cython.final
@cython.cclass
class Votes:
    """The states of subtrees, in numbered slots. Slot `i` is leaf `i` of a sector."""

    if TYPE_CHECKING:  # Declared in the .pxd.
        num_blocks: int
        num_groups: int
        num_lifted: int
        states: Words
        occupied: Words  # a bit for each block that is not all zero
        displayed: Doubles
        saved: Doubles
        lifted: Ints
        work: int

    def __init__(self, num_slots: int, num_splits: int) -> None:
        self.num_blocks = num_splits // 64 + 1
        self.num_groups = self.num_blocks // 64 + 1
        self.states = np.zeros(num_slots * 4 * self.num_blocks, np.uint64)
        self.occupied = np.zeros(num_slots * self.num_groups, np.uint64)
        self.displayed, self.saved = np.zeros((2, num_splits + 1))
        self.lifted = np.zeros(self.num_blocks, np.int32)

    def set_leaf(
        self, leaf: cython.Py_ssize_t, block: cython.Py_ssize_t, state: cython.p_ulonglong
    ) -> cython.void:
        if state[0] | state[1]:
            for word in range(4):
                self.states[4 * (leaf * self.num_blocks + block) + word] = state[word]
            bit: Word = cython.cast(Word, 1) << (block & 63)
            self.occupied[leaf * self.num_groups + (block >> 6)] |= bit

    def merge(
        self, into: cython.Py_ssize_t, a: cython.Py_ssize_t, b: cython.Py_ssize_t
    ) -> cython.int:
        """Joins two whole states, and says whether that changed a Fitch set."""
        states, width = cython.address(self.states[0]), 4 * self.num_blocks
        out, one, other = states + into * width, states + a * width, states + b * width
        occupied, groups = cython.address(self.occupied[0]), self.num_groups
        changed: Word = 0
        for group in range(groups):
            now: Word = occupied[a * groups + group] | occupied[b * groups + group]
            blocks: Word = now | occupied[into * groups + group]
            occupied[into * groups + group] = now
            while blocks:
                at: cython.Py_ssize_t = 4 * (64 * group + lowest_bit(blocks))
                blocks &= blocks - 1
                zero, unit = out[at + 2], out[at + 3]
                unite(out + at, one + at, other + at)
                changed |= (zero ^ out[at + 2]) | (unit ^ out[at + 3])
                self.work += 3
        return changed != 0

    def merge_above(
        self,
        into: cython.Py_ssize_t,
        a: cython.Py_ssize_t,
        b: cython.Py_ssize_t,
        node: cython.Py_ssize_t,
    ) -> cython.void:
        """Joins two states, for moves within the subtree in slot `node`."""
        states, width = cython.address(self.states[0]), 4 * self.num_blocks
        out, one, other = states + into * width, states + a * width, states + b * width
        for group in range(self.num_groups):
            blocks: Word = self.occupied[node * self.num_groups + group]
            while blocks:
                at: cython.Py_ssize_t = 4 * (64 * group + lowest_bit(blocks))
                blocks &= blocks - 1
                unite(out + at, one + at, other + at)
                self.work += 2

    def lift(self, s: cython.Py_ssize_t, a: cython.Py_ssize_t, b: cython.Py_ssize_t) -> cython.void:
        """Starts a move of subtree `s`. The other two cover the rest of the tree."""
        states, width = cython.address(self.states[0]), 4 * self.num_blocks
        moved, one, other = states + s * width, states + a * width, states + b * width
        count: cython.int = 0
        for group in range(self.num_groups):
            blocks: Word = self.occupied[s * self.num_groups + group]
            while blocks:
                at: cython.Py_ssize_t = 4 * (64 * group + lowest_bit(blocks))
                blocks &= blocks - 1
                # A split can tell places apart only if the rest has taxa of both its sides.
                both: Word = (one[at] | other[at]) & (one[at + 1] | other[at + 1])
                self.lifted[count] = at
                count += (moved[at + 2] | moved[at + 3]) & both != 0
                self.work += 2
        self.num_lifted = count

    def merge_behind(
        self, into: cython.Py_ssize_t, a: cython.Py_ssize_t, b: cython.Py_ssize_t
    ) -> cython.void:
        """Joins two states, for the present move."""
        states, width = cython.address(self.states[0]), 4 * self.num_blocks
        out, one, other = states + into * width, states + a * width, states + b * width
        for i in range(self.num_lifted):
            at = self.lifted[i]
            unite(out + at, one + at, other + at)

    def step(
        self,
        s: cython.Py_ssize_t,
        u: cython.Py_ssize_t,
        a: cython.Py_ssize_t,
        b: cython.Py_ssize_t,
        logs: cython.p_double,
    ) -> cython.void:
        """Writes the log-likelihoods of SU|AB, SA|UB and SB|UA, less a constant."""
        states, width = cython.address(self.states[0]), 4 * self.num_blocks
        logs[0] = logs[1] = logs[2] = 0
        work: cython.int = 5 * self.num_lifted
        for i in range(self.num_lifted):
            at = self.lifted[i]
            in_s, in_u = states + s * width + at, states + u * width + at
            in_a, in_b = states + a * width + at, states + b * width + at
            unlike_u, unlike_a = in_s[3] ^ in_u[3], in_s[3] ^ in_a[3]
            # Two of the four have each Fitch set.
            voters: Word = (unlike_u | unlike_a) & ~(unlike_u ^ unlike_a ^ in_s[3] ^ in_b[3])
            voters &= (in_s[2] | in_s[3]) & (in_u[2] | in_u[3])
            voters &= (in_a[2] | in_a[3]) & (in_b[2] | in_b[3])
            if not voters:
                continue
            mixed: Word = in_s[0] & in_s[1] | in_u[0] & in_u[1]
            mixed |= in_a[0] & in_a[1] | in_b[0] & in_b[1]
            while voters:
                bit = lowest_bit(voters)
                voters &= voters - 1
                split: cython.Py_ssize_t = 16 * at + bit
                choice = (unlike_u >> bit & 1) << (unlike_a >> bit & 1)
                logs[choice] += self.saved[split] + self.displayed[split] * (~mixed >> bit & 1)
                work += 5
        self.work += work
