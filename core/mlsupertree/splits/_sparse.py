"""The RF and MRP criteria on a large tree, with the states of `_parts.py`."""

from __future__ import annotations

from typing import Any

import cython
import numpy as np
from cython.cimports.libc.string import memset
from cython.cimports.mlsupertree._types import Ints, Longs, Score, Word, Words, lowest_bit
from cython.cimports.mlsupertree.splits._blocks import BLOCK, HAS_0, HAS_1
from cython.cimports.mlsupertree.splits._characters import (
    Characters,
    DenseCharacters,
    Tally,
    gather,
    note_leaf,
)
from cython.cimports.mlsupertree.splits._criterion import Block, Criterion
from cython.cimports.mlsupertree.splits._parts import (
    Entry,
    FourBlocks,
    FourParts,
    FourPlaces,
    Part,
    Parts,
    State,
    seek,
)
from numpy.typing import NDArray

from mlsupertree.trees.tree import Forest

NO_BLOCK = cython.declare(cython.int, 2**31 - 1)

# What a walk knows after a step: the slot of A, and how many source trees that lack S span A and B.
Level = cython.struct(a=cython.int, across_a=cython.int, across_b=cython.int)
# Characters of a block that a sector keeps, and the place of the first among the sector's.
Kept = cython.struct(bits=Word, block=cython.int, at=cython.int)
# A source tree's run of those, and its bit in the sector's compactness layer, or -1.
Share = cython.struct(first=cython.int, end=cython.int, bit=cython.int)


def room_for(count: int, size: int) -> NDArray[np.uint64]:
    return np.empty(count * size // 8 + 1, np.uint64)


@cython.cfunc
@cython.nogil
@cython.inline
@cython.exceptval(check=False)
def part_of(
    state: cython.pointer[State], at: cython.pointer[cython.Py_ssize_t], source: cython.int
) -> cython.pointer[Part]:
    """A source tree's part, or NULL. It looks from `at` on, and moves that up."""
    at[0] = seek(state[0].parts, cython.sizeof(Part), at[0], state[0].size, source)
    found = state[0].parts + at[0]
    return found if at[0] < state[0].size and found[0].source == source else cython.NULL


@cython.final
@cython.cclass
class SparseCharacters(Characters):
    """While taxa are missing from the tree, only S's own source trees count for compactness."""

    parts: Parts
    first_block: Longs  # of each source tree
    # A walk's U at each depth has a slot from here on. It has a part for each source tree that can
    # still matter, perhaps of no taxa, whose `source` is the index of S's own part.
    trail: cython.Py_ssize_t
    level_memory: Words
    lifted: cython.int

    # Scratch for `fill`, which leaves the first four at zero.
    touched: Words  # a bit for each source tree
    holders: Ints  # per source tree, the sector's leaves that have a part
    explicit: Ints  # per block, those that have an entry...
    seen: Words  # ...and what `note_leaf` has made of them
    share_memory: Words  # a `Share` for each source tree
    kept_memory: Words  # a `Kept` for each block, at most

    def __init__(
        self,
        trees: Forest,
        is_character: NDArray[np.bool_],
        weights: NDArray[np.int64],
        trust: NDArray[np.int64],
        multipliers: Any,
    ) -> None:
        """`weights` and `trust` are those of the nodes that are characters."""
        counts = trees.count(is_character)
        first_block = np.append(0, np.cumsum((counts + 63) // 64))
        ends = np.repeat(64 * first_block[: len(trees)] + np.cumsum(counts), counts)
        numbers = ends - 1 - np.arange(len(weights))
        character = np.full(len(trees.parent), -1, np.int64)
        character[is_character] = numbers
        padded = np.zeros((2, 64 * first_block[len(trees)]), np.int64)
        padded[:, numbers] = weights, trust
        Characters.__init__(self, len(trees.taxa), padded[0], multipliers)
        self.load_trust(padded[1])
        used: Longs = np.bincount(numbers >> 6)
        for block in range(used.shape[0]):
            self.set_weights(block, used[block])

        self.first_block, self.trail = first_block, 3 * self.capacity
        self.parts = Parts(4 * self.capacity + 1, 2 * self.capacity)
        self.parts.load(trees.start, trees.parent, trees.taxon, character)
        self.level_memory = room_for(self.capacity, cython.sizeof(Level))
        self.touched = np.zeros(len(trees) // 64 + 1, np.uint64)
        self.holders = np.zeros(len(trees), np.int32)
        self.explicit = np.zeros(self.num_blocks, np.int32)
        self.seen = np.zeros(BLOCK * self.num_blocks, np.uint64)
        self.share_memory = room_for(len(trees), cython.sizeof(Share))
        self.kept_memory = room_for(self.num_blocks, cython.sizeof(Kept))

    def workspace(self, capacity: int) -> Criterion:
        weights = np.zeros(64 * self.num_blocks - 1, np.int64)
        return DenseCharacters(capacity, weights, self.holders.shape[0], self.multipliers)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def merge(self, into: cython.int, a: cython.int, b: cython.int) -> cython.int:
        self.work += self.parts.merge(into, a, b)
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def lift(self, s: cython.int) -> cython.int:
        size = self.parts.states[s].size
        self.parts.reserve(self.trail, size, 0)
        behind = self.parts.states + self.trail
        for i in range(size):
            behind[0].parts[i] = Part(i, 0, 0, cython.NULL)
        behind[0].size, behind[0].num_taxa, behind[0].num_entries = size, 0, 0
        self.lifted = s
        self.work += 20 + size
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def step(
        self,
        depth: cython.int,
        behind: cython.int,
        a: cython.int,
        b: cython.int,
        support: cython.pointer[Score],
    ) -> cython.int:
        states = self.parts.states
        all_s, all_behind, all_a, all_b = (
            states + self.lifted,
            states + behind,
            states + a,
            states + b,
        )
        old = states + self.trail + depth
        new = old + 1
        needed = old[0].num_entries + all_behind[0].num_entries
        if old[0].size >= new[0].part_room or needed >= new[0].entry_room:
            self.parts.reserve(self.trail + depth + 1, old[0].size, needed)
        u, room = new[0].parts, new[0].entries
        counts = cython.declare(Tally)
        memset(cython.address(counts), 0, cython.sizeof(Tally))
        at_behind: cython.Py_ssize_t = 0
        at_a: cython.Py_ssize_t = 0
        at_b: cython.Py_ssize_t = 0
        in_a: cython.int = 0
        in_b: cython.int = 0
        in_behind: cython.int = 0
        promising: cython.int = 0
        new[0].num_entries = 0
        for i in range(old[0].size):
            before = old[0].parts + i
            s = all_s[0].parts + before[0].source
            x = part_of(all_a, cython.address(at_a), s[0].source)
            y = part_of(all_b, cython.address(at_b), s[0].source)
            if not x and not y and depth:
                continue
            added = part_of(all_behind, cython.address(at_behind), s[0].source)
            in_behind += added != cython.NULL
            if not x and not y:
                continue
            if added and before[0].count:
                room += self.parts.join(u, before, added, room)
            else:
                u[0] = added[0] if added else before[0]
            u[0].source = before[0].source
            in_a += x != cython.NULL
            in_b += y != cython.NULL
            if self.first_block[s[0].source] < self.first_block[s[0].source + 1]:
                promising |= (x != cython.NULL) | (y != cython.NULL) << 1
            if not u[0].count:
                counts.branches[1] += not y
                counts.branches[2] += not x
            elif x and y:
                self.tally_parts(s, u, x, y, cython.address(counts))
            new[0].num_entries += u[0].size
            u += 1
        new[0].size = u - new[0].parts
        new[0].num_taxa = old[0].num_taxa + all_behind[0].num_taxa
        self.work += 30 + 20 * old[0].size + 4 * (room - new[0].entries)

        counts.branches[0] = all_s[0].size - new[0].size
        placed = all_s[0].num_taxa + new[0].num_taxa + all_a[0].num_taxa + all_b[0].num_taxa
        if placed == self.capacity:
            # To another source tree, S adds a branch if it joins one that the tree spans.
            level = cython.cast("Level*", cython.address(self.level_memory[0])) + depth
            level[0] = Level(a, all_a[0].size - in_a, all_b[0].size - in_b)
            across = all_behind[0].size - in_behind
            if depth:
                last = (level - 1)[0]
                across = last.across_b if behind == last.a else last.across_a
            most = max(across, level[0].across_a, level[0].across_b)
            counts.branches[0] += most - across
            counts.branches[1] += most - level[0].across_a
            counts.branches[2] += most - level[0].across_b
        self.answer(cython.address(counts), support)
        return promising

    @cython.cfunc
    @cython.nogil
    @cython.inline
    @cython.exceptval(check=False)
    def words_of(
        self, part: cython.pointer[Part], at: cython.pointer[cython.Py_ssize_t], block: cython.int
    ) -> cython.p_ulonglong:
        """A part's state in a block. It looks from entry `at` on, and moves that past the block."""
        at[0] = seek(part[0].entries, cython.sizeof(Entry), at[0], part[0].size, block)
        if at[0] == part[0].size or part[0].entries[at[0]].block != block:
            return cython.address(self.parts.side_0[0])
        at[0] += 1
        return cython.address(part[0].entries[at[0] - 1].words[0])

    @cython.cfunc
    @cython.nogil
    @cython.inline
    @cython.exceptval(-1, check=False)
    def tally_parts(
        self,
        s: cython.pointer[Part],
        u: cython.pointer[Part],
        a: cython.pointer[Part],
        b: cython.pointer[Part],
        counts: cython.pointer[Tally],
    ) -> cython.int:
        """Goes through the blocks of one source tree for which two of the four have entries."""
        parts = cython.declare(FourParts, [s, u, a, b])
        words = cython.declare(FourBlocks)
        at = cython.declare(FourPlaces, [0, 0, 0, 0])
        while True:
            lowest = block = NO_BLOCK
            for k in range(4):
                head = parts[k][0].entries[at[k]].block if at[k] < parts[k][0].size else NO_BLOCK
                lowest, block = min(lowest, head), min(block, max(lowest, head))
            if block == NO_BLOCK:
                return 0
            for k in range(4):
                words[k] = self.words_of(parts[k], cython.address(at[k]), block)
            self.tally(block, words[0], words[1], words[2], words[3], counts)
            self.work += 15

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def fill(self, sector: DenseCharacters, slots: cython.p_int, count: cython.int) -> cython.int:
        for leaf in range(count):
            state = self.parts.states + slots[leaf]
            for i in range(state[0].size):
                part = state[0].parts + i
                self.holders[part[0].source] += 1
                self.touched[part[0].source >> 6] |= cython.cast(Word, 1) << (part[0].source & 63)
                for j in range(part[0].size):
                    entry = part[0].entries + j
                    seen = cython.address(self.seen[BLOCK * entry[0].block])
                    note_leaf(seen, cython.address(entry[0].words[0]))
                    self.explicit[entry[0].block] += 1
        self.choose(sector, count)

        shares = cython.cast("Share*", cython.address(self.share_memory[0]))
        kept = cython.cast("Kept*", cython.address(self.kept_memory[0]))
        for leaf in range(count):
            state = self.parts.states + slots[leaf]
            for i in range(state[0].size):
                part = state[0].parts + i
                share = shares[part[0].source]
                if share.bit >= 0:
                    sector.held(leaf)[share.bit >> 6] |= cython.cast(Word, 1) << (share.bit & 63)
                at: cython.Py_ssize_t = 0
                for j in range(share.first, share.end):
                    words = self.words_of(part, cython.address(at), kept[j].block)
                    gather(sector.state(leaf), kept[j].at, words, kept[j].bits, BLOCK)
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def choose(self, sector: DenseCharacters, count: cython.int) -> cython.int:
        """Lays a sector out, from what `fill` has noted of its leaves."""
        shares = cython.cast("Share*", cython.address(self.share_memory[0]))
        kept = cython.cast("Kept*", cython.address(self.kept_memory[0]))
        num_kept: cython.int = 0
        characters: cython.int = 0
        sources: cython.int = 0
        for word in range(self.touched.shape[0]):
            while self.touched[word]:
                source = 64 * word + lowest_bit(self.touched[word])
                self.touched[word] &= self.touched[word] - 1
                holders, self.holders[source] = self.holders[source], 0
                shares[source].bit = sources if 2 <= holders <= count - 2 else -1
                sources += shares[source].bit >= 0
                shares[source].first = num_kept
                for block in range(self.first_block[source], self.first_block[source + 1]):
                    if not self.explicit[block]:
                        continue
                    seen = cython.address(self.seen[BLOCK * block])
                    for _ in range(min(2, holders - self.explicit[block])):
                        note_leaf(seen, cython.address(self.parts.side_0[0]))
                    if seen[HAS_0] & seen[HAS_1]:
                        kept[num_kept] = Kept(seen[HAS_0] & seen[HAS_1], block, characters)
                        characters = sector.take_weights(
                            self, block, kept[num_kept].bits, characters
                        )
                        num_kept += 1
                    memset(seen, 0, cython.sizeof(Block))
                    self.explicit[block] = 0
                shares[source].end = num_kept
        return sector.clear(count, characters, sources)
