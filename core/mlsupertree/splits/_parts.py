"""States of subtrees whose memory follows the size of the source trees.

A state has a *part* for each source tree that spans the subtree's branch, which means that the
subtree holds some of its taxa but not all. A subtree that holds them all can leave the tree out,
since no other subtree has a say on it.

Each source tree has blocks of its own, with the four words of `_characters.py`. In the same way, a
part has an *entry* for a block only if the subtree holds some but not all of the taxa on side 1 of
its characters. Any other block reads as `side_0`. A part that only one child has is not copied:
it points to the child's entries.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

import cython
import numpy as np
from cython.cimports.libc.stdlib import calloc, free, malloc
from cython.cimports.libc.string import memcpy
from cython.cimports.mlsupertree._types import ConstInts, ConstLongs, Ints, Longs, Word, Words
from cython.cimports.mlsupertree.splits._blocks import FIT_0, FIT_1, HAS_0, HAS_1, unite
from cython.cimports.mlsupertree.splits._parts import Entry, Part, State, seek

from mlsupertree.memory import require_memory


@cython.final
@cython.cclass
class Parts:
    """The states in numbered slots. Slot `i` is the tip of taxon `i`."""

    if TYPE_CHECKING:  # Declared in the .pxd.
        states: cython.pointer[State]
        num_slots: int
        num_nodes: int  # The slots past these are few, and are filled again and again.
        source_taxa: Ints  # how many taxa each source tree has
        block_taxa: Ints  # and each block, on side 1
        leaf_memory: Words
        pair_memory: Words  # scratch for `merge`
        side_0: cython.p_ulonglong

    def __init__(self, num_slots: int, num_nodes: int) -> None:
        self.states = cython.cast("State*", calloc(num_slots, cython.sizeof(State)))
        if not self.states:
            raise MemoryError
        self.num_slots, self.num_nodes = num_slots, num_nodes
        self.side_0[HAS_0] = self.side_0[FIT_0] = ~cython.cast(Word, 0)

    def __dealloc__(self) -> None:
        for slot in range(self.num_slots):
            if self.states[slot].part_room:
                free(self.states[slot].parts)
            free(self.states[slot].entries)
        free(self.states)

    def load(
        self, start: ConstLongs, parent: ConstInts, taxon: ConstInts, character: ConstLongs
    ) -> None:
        """Fills the leaves from a forest.

        `character` numbers the nodes that are characters, and is -1 at the rest. The numbers fall
        from the left of a tree to its root, and no two trees share a block.
        """
        # For each node, the lowest block with a character over it, and the next block's node.
        block: Ints = np.full(parent.shape[0], -1, np.int32)
        bits: Words = np.zeros(parent.shape[0], np.uint64)
        higher: Longs = np.zeros(parent.shape[0], np.int64)
        num_blocks: Ints = np.zeros(parent.shape[0], np.int32)
        num_parts: cython.Py_ssize_t = 0
        num_entries: cython.Py_ssize_t = 0
        self.source_taxa = np.zeros(start.shape[0], np.int32)
        self.block_taxa = np.zeros(np.max(character, initial=0) // 64 + 1, np.int32)
        for tree in range(start.shape[0] - 1):
            for node in range(start[tree + 1] - 2, start[tree] - 1, -1):
                above = start[tree] + parent[node]
                block[node], bits[node] = block[above], bits[above]
                higher[node], num_blocks[node] = higher[above], num_blocks[above]
                if character[node] >= 0:
                    if character[node] >> 6 != block[above]:
                        block[node], bits[node], higher[node] = character[node] >> 6, 0, above
                        num_blocks[node] += 1
                    bits[node] |= cython.cast(Word, 1) << (character[node] & 63)
                if taxon[node] >= 0:
                    self.states[taxon[node]].size += 1
                    self.source_taxa[tree] += 1
                    num_parts += 1
                    num_entries += num_blocks[node]

        size = num_parts * cython.sizeof(Part) + num_entries * cython.sizeof(Entry)
        require_memory(3 * size, "the search")  # The interior nodes take about twice as much.
        self.leaf_memory = np.empty(size // 8 + 1, np.uint64)
        self.pair_memory = np.empty(2 * start.shape[0], np.uint64)
        part = cython.cast("Part*", cython.address(self.leaf_memory[0]))
        entry = cython.cast("Entry*", part + num_parts)
        for slot in range(self.num_slots):
            state = self.states + slot
            if state[0].size:
                state[0].parts = part
                part += state[0].size
            state[0].size, state[0].num_taxa = 0, 1
        for tree in range(start.shape[0] - 1):
            for tip in range(start[tree], start[tree + 1] - 1):
                if taxon[tip] < 0:
                    continue
                state = self.states + taxon[tip]
                state[0].parts[state[0].size] = Part(tree, 1, num_blocks[tip], entry)
                state[0].size += 1
                state[0].num_entries += num_blocks[tip]
                node = tip
                for i in range(num_blocks[tip] - 1, -1, -1):
                    entry[i].block, entry[i].count = block[node], 1
                    entry[i].words[HAS_1] = entry[i].words[FIT_1] = bits[node]
                    entry[i].words[HAS_0] = entry[i].words[FIT_0] = ~bits[node]
                    self.block_taxa[block[node]] += 1
                    node = higher[node]
                entry += num_blocks[tip]

    def reserve(
        self, slot: cython.Py_ssize_t, parts: cython.Py_ssize_t, entries: cython.Py_ssize_t
    ) -> cython.int:
        """Makes room in a slot that is no leaf. One of the tree's nodes gives back much excess."""
        state = self.states + slot
        is_node: cython.bint = slot < self.num_nodes
        if state[0].part_room <= parts or (is_node and state[0].part_room > 4 * parts + 64):
            free(state[0].parts)
            state[0].part_room = parts + (parts >> 3) + 2
            state[0].parts = cython.cast("Part*", malloc(state[0].part_room * cython.sizeof(Part)))
        if state[0].entry_room <= entries or (is_node and state[0].entry_room > 4 * entries + 64):
            free(state[0].entries)
            state[0].entry_room = entries + (entries >> 3) + 1
            size = state[0].entry_room * cython.sizeof(Entry)
            state[0].entries = cython.cast("Entry*", malloc(size))
        if not state[0].parts or not state[0].entries:
            with cython.gil:
                raise MemoryError
        return 0

    def join(
        self,
        into: cython.pointer[Part],
        one: cython.pointer[Part],
        other: cython.pointer[Part],
        room: cython.pointer[Entry],
    ) -> cython.int:
        """Merges two parts of a source tree, and returns how many entries it put in the `room`."""
        x, y = one[0].entries, other[0].entries
        x_end, y_end = x + one[0].size, y + other[0].size
        side_0 = cython.address(self.side_0[0])
        size: cython.int = 0
        while x != x_end or y != y_end:
            out = room + size
            if x == x_end or (y != y_end and y[0].block < x[0].block):
                x, y, x_end, y_end = y, x, y_end, x_end
            out[0].block, out[0].count = x[0].block, x[0].count
            words = side_0
            if y != y_end and y[0].block == x[0].block:
                out[0].count += y[0].count
                words = cython.address(y[0].words[0])
                y += 1
            unite(cython.address(out[0].words[0]), cython.address(x[0].words[0]), words)
            x += 1
            size += out[0].count < self.block_taxa[out[0].block]
        into[0].count, into[0].size, into[0].entries = one[0].count + other[0].count, size, room
        return size

    def merge(
        self, into: cython.Py_ssize_t, a: cython.Py_ssize_t, b: cython.Py_ssize_t
    ) -> cython.Py_ssize_t:
        """Returns the work that it took."""
        few, many = self.states + a, self.states + b
        if few[0].size > many[0].size:
            few, many = many, few
        # First the source trees that both have, for the room that they take.
        places = cython.cast("Py_ssize_t*", cython.address(self.pair_memory[0]))
        entries: cython.Py_ssize_t = 0
        at: cython.Py_ssize_t = 0
        for i in range(few[0].size):
            source = few[0].parts[i].source
            at = places[i] = seek(many[0].parts, cython.sizeof(Part), at, many[0].size, source)
            if at < many[0].size and many[0].parts[at].source == source:
                entries += few[0].parts[i].size + many[0].parts[at].size
        self.reserve(into, few[0].size + many[0].size, entries)

        state = self.states + into
        out, room = state[0].parts, state[0].entries
        at = 0
        for i in range(few[0].size):
            part = few[0].parts + i
            if at < places[i]:
                memcpy(out, many[0].parts + at, (places[i] - at) * cython.sizeof(Part))
                out += places[i] - at
                at = places[i]
            if at == many[0].size or many[0].parts[at].source != part[0].source:
                out[0] = part[0]
                out += 1
                continue
            if part[0].count + many[0].parts[at].count < self.source_taxa[part[0].source]:
                out[0].source = part[0].source
                room += self.join(out, part, many[0].parts + at, room)
                out += 1
            at += 1
        memcpy(out, many[0].parts + at, (many[0].size - at) * cython.sizeof(Part))
        state[0].size = out - state[0].parts + many[0].size - at
        state[0].num_taxa = few[0].num_taxa + many[0].num_taxa
        state[0].num_entries = few[0].num_entries + many[0].num_entries - entries
        state[0].num_entries += room - state[0].entries
        return 20 + 10 * few[0].size + many[0].size // 2 + 4 * entries
