"""The RF and MRP criteria, on two-state characters packed 64 to a word.

A subtree's state is a *block* of four words for each 64 characters:

| word | bit is set if the subtree... | merged by |
|---|---|---|
| `HAS_0`, `HAS_1` | holds a taxon of side 0, of side 1 | OR |
| `FIT_0`, `FIT_1` | has the Fitch set {0}, {1} | OR, then both cleared where both are set |

A character supports SU|AB if S and U are purely of one side and A and B purely of the other. On the
first two words that counts displayed splits, on the Fitch sets steps saved. A third layer has a bit
per source tree, set if the subtree holds one of its taxa; there the pattern counts the trees that
do not span the central branch. A fourth weighs displayed splits by their *trust*: the support
values of the source trees, which are not to be confused with the support in an answer.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import cython
import numpy as np
from cython.cimports.libc.string import memset
from cython.cimports.mlsupertree._types import (
    ConstInts,
    ConstLongs,
    ConstWords,
    Ints,
    Longs,
    Score,
    Word,
    Words,
    WordTable,
    lowest_bit,
    popcount,
    scramble,
)
from cython.cimports.mlsupertree.splits._blocks import (
    BLOCK,
    ENTRY,
    FIT_0,
    FIT_1,
    HAS_0,
    HAS_1,
    unite,
)
from cython.cimports.mlsupertree.splits._characters import Tally, note_leaf
from cython.cimports.mlsupertree.splits._criterion import Answer, Block, Criterion
from numpy.typing import NDArray


def hash_clades(
    start: ConstLongs, parent: ConstInts, taxon: ConstInts
) -> tuple[NDArray[np.uint64], NDArray[np.int32]]:
    """For each node of a forest, a hash of the taxa below it and the size of its subtree."""
    hashes = np.zeros(parent.shape[0], np.uint64)
    sizes = np.ones(parent.shape[0], np.int32)
    below: Words = hashes
    size: Ints = sizes
    for tree in range(start.shape[0] - 1):
        for node in range(start[tree], start[tree + 1] - 1):
            if taxon[node] >= 0:
                below[node] = scramble(taxon[node])
            below[start[tree] + parent[node]] += below[node]
            size[start[tree] + parent[node]] += size[node]
    return hashes, sizes


@cython.cfunc
@cython.nogil
@cython.inline
@cython.exceptval(check=False)
def paired(pure: Word, s: Word, u: Word, a: Word, b: Word) -> Word:
    """The characters on which exactly one of `u`, `a` and `b` is like `s`."""
    return pure & ~(s ^ u ^ a ^ b) & ((s ^ u) | (s ^ a))


@cython.cclass
class Characters(Criterion):
    """Displayed splits, steps saved, compactness and trust, times `multipliers(guide)`.

    Its two kinds differ in how they keep states. A sector is always of the dense kind.
    """

    if TYPE_CHECKING:  # Declared in the .pxd.
        multipliers: Any
        per_split: Score
        per_step: Score
        per_branch: Score
        per_trust: Score
        num_blocks: int
        weights: Longs
        usual_weight: Longs  # Per block, so that only the `unusual` are added one by one.
        unusual: Words
        trust: Longs
        has_trust: int

    def __init__(self, capacity: int, weights: Longs, multipliers: Any) -> None:
        self.capacity, self.multipliers = capacity, multipliers
        self.set_guide(None)
        self.num_blocks = blocks = weights.shape[0] // 64 + 1
        self.weights = np.zeros(64 * blocks, np.int64)
        self.weights[: weights.shape[0]] = weights
        self.trust = np.zeros(64 * blocks, np.int64)
        self.usual_weight = np.zeros(blocks, np.int64)
        self.unusual = np.zeros(blocks, np.uint64)

    def set_guide(self, guide: tuple[float, ...] | None) -> None:
        levels = (*self.multipliers(guide), 0)[:4]
        self.per_split, self.per_step, self.per_branch, self.per_trust = levels

    def load_trust(self, trust: Longs) -> None:
        self.trust[: trust.shape[0]] = trust
        self.has_trust = bool(np.any(trust))

    def set_weights(self, block: cython.Py_ssize_t, used: cython.int) -> cython.int:
        """Readies a block whose first `used` characters have their weights."""
        self.usual_weight[block] = self.weights[64 * block + (used >> 1)]
        self.unusual[block] = 0
        for bit in range(used):
            if self.weights[64 * block + bit] != self.usual_weight[block]:
                self.unusual[block] |= cython.cast(Word, 1) << bit
        return 0

    def fill(self, sector: DenseCharacters, slots: cython.p_int, count: cython.int) -> cython.int:
        """Does the sector's `narrow`, with only what can tell its trees apart.

        That is the characters with two leaves on each side, and for compactness the source trees
        that two leaves hold and two lack.
        """
        with cython.gil:
            raise NotImplementedError

    def weigh(self, block: cython.Py_ssize_t, bits: Word) -> cython.longlong:
        odd: Word = bits & self.unusual[block]
        total: cython.longlong = self.usual_weight[block] * popcount(bits ^ odd)
        while odd:
            total += self.weights[64 * block + lowest_bit(odd)]
            odd &= odd - 1
        return total

    def tally(
        self,
        block: cython.Py_ssize_t,
        s: cython.p_ulonglong,
        u: cython.p_ulonglong,
        a: cython.p_ulonglong,
        b: cython.p_ulonglong,
        counts: cython.pointer[Tally],
    ) -> cython.void:
        """Adds what one block says of the three pairings."""
        bits: Word = (s[FIT_0] | s[FIT_1]) & (u[FIT_0] | u[FIT_1])
        bits &= (a[FIT_0] | a[FIT_1]) & (b[FIT_0] | b[FIT_1])
        bits = paired(bits, s[FIT_1], u[FIT_1], a[FIT_1], b[FIT_1])
        if not bits:
            return
        with_u, with_a = bits & ~(s[FIT_1] ^ u[FIT_1]), bits & ~(s[FIT_1] ^ a[FIT_1])
        with_b = bits ^ with_u ^ with_a
        # A subtree purely of one side has that side as its Fitch set.
        pure: Word = (s[HAS_0] ^ s[HAS_1]) & (u[HAS_0] ^ u[HAS_1])
        pure &= (a[HAS_0] ^ a[HAS_1]) & (b[HAS_0] ^ b[HAS_1])
        counts[0].steps[0] += self.weigh(block, with_u)
        counts[0].steps[1] += self.weigh(block, with_a)
        counts[0].steps[2] += self.weigh(block, with_b)
        counts[0].splits[0] += self.weigh(block, with_u & pure)
        counts[0].splits[1] += self.weigh(block, with_a & pure)
        counts[0].splits[2] += self.weigh(block, with_b & pure)
        bits &= pure if self.has_trust and self.per_trust else 0
        while bits:
            bit = lowest_bit(bits)
            bits &= bits - 1
            pairing = (with_a >> bit & 1) + 2 * (with_b >> bit & 1)
            counts[0].trust[pairing] += self.trust[64 * block + bit]

    def answer(self, counts: cython.pointer[Tally], support: cython.pointer[Score]) -> cython.void:
        for k in range(3):
            support[k] = (
                self.per_split * counts[0].splits[k]
                + self.per_step * counts[0].steps[k]
                + self.per_branch * counts[0].branches[k]
                + self.per_trust * counts[0].trust[k]
            )


@cython.cclass
class DenseCharacters(Characters):
    """Every slot has every block. That is fastest, but its size is taxa times characters."""

    if TYPE_CHECKING:  # Declared in the .pxd.
        states: Words
        occupied: Words  # a bit for each block that is not all zero, so that those cost little
        num_groups: int
        num_spans: int  # words of the compactness layer
        holds: Words
        # Per depth of the walk, the blocks that can still matter: U's words, then their number.
        trail: Words
        trail_length: Ints
        trail_holds: Words
        lifted: int
        chosen: Words  # scratch for `narrow`

    def __init__(self, capacity: int, weights: Longs, num_sources: int, multipliers: Any) -> None:
        Characters.__init__(self, capacity, weights, multipliers)
        blocks, spans = int(self.num_blocks), num_sources // 64 + 1
        self.num_spans = spans
        self.states = np.zeros(3 * capacity * BLOCK * blocks, np.uint64)
        self.occupied = np.zeros(3 * capacity * (blocks // 64 + 1), np.uint64)
        self.holds = np.zeros(3 * capacity * spans, np.uint64)
        self.trail = np.zeros((capacity + 1) * ENTRY * blocks, np.uint64)
        self.trail_length = np.zeros(capacity + 1, np.int32)
        self.trail_holds = np.zeros((capacity + 1) * spans, np.uint64)
        self.chosen = np.zeros(BLOCK * (blocks + spans), np.uint64)
        self.set_size(weights.shape[0])

    def workspace(self, capacity: int) -> Criterion:
        weights = np.zeros(64 * self.num_blocks - 1, np.int64)
        return DenseCharacters(capacity, weights, 64 * self.num_spans - 1, self.multipliers)

    def set_size(self, num_characters: cython.int) -> cython.int:
        self.num_blocks = max(1, (num_characters + 63) >> 6)
        self.num_groups = (self.num_blocks + 63) >> 6
        for block in range(self.num_blocks):
            self.set_weights(block, min(64, num_characters - 64 * block))
        return 0

    def state(self, slot: cython.Py_ssize_t) -> cython.p_ulonglong:
        return cython.address(self.states[slot * BLOCK * self.num_blocks])

    def blocks_of(self, slot: cython.Py_ssize_t) -> cython.p_ulonglong:
        return cython.address(self.occupied[slot * self.num_groups])

    def held(self, slot: cython.Py_ssize_t) -> cython.p_ulonglong:
        return cython.address(self.holds[slot * self.num_spans])

    def set_leaf(
        self, leaf: cython.int, block: cython.int, side_0: Word, side_1: Word
    ) -> cython.int:
        """Adds characters to a leaf. Side 1 overrides side 0."""
        state = self.state(leaf) + BLOCK * block
        state[HAS_1] = state[FIT_1] = state[HAS_1] | side_1
        state[HAS_0] = state[FIT_0] = (state[HAS_0] | side_0) & ~state[HAS_1]
        self.blocks_of(leaf)[block >> 6] |= cython.cast(Word, 1) << (block & 63)
        return 0

    def load_clades(
        self,
        taxon: ConstInts,
        size: ConstInts,
        clades: ConstLongs,
        roots: ConstLongs,
        sets: ConstWords,
    ) -> None:
        """Makes each of these nodes of a forest a character; `sets` hash their trees' taxa."""
        run: Word = 0
        assert clades.shape[0] == roots.shape[0] == sets.shape[0] <= 64 * self.num_blocks
        inside: Words = np.zeros(self.capacity, np.uint64)
        count: cython.Py_ssize_t = clades.shape[0]
        with cython.nogil:
            for i in range(count):
                bit: Word = cython.cast(Word, 1) << (i & 63)
                for node in range(clades[i] - size[clades[i]] + 1, clades[i]):
                    if taxon[node] >= 0:
                        inside[taxon[node]] |= bit
                run |= bit  # Characters on one set of taxa in one word reach the leaves together.
                if i + 1 == count or i & 63 == 63 or sets[i + 1] != sets[i]:
                    for node in range(roots[i] - size[roots[i]] + 1, roots[i]):
                        if taxon[node] >= 0:
                            self.set_leaf(taxon[node], i >> 6, run, inside[taxon[node]])
                            inside[taxon[node]] = 0
                    run = 0

    def load_matrix(self, side_0: WordTable, side_1: WordTable) -> None:
        """Takes the characters as packed rows, one per leaf."""
        assert side_0.shape[0] == self.capacity and side_0.shape[1] <= self.num_blocks
        for leaf in range(side_0.shape[0]):
            for block in range(side_0.shape[1]):
                self.set_leaf(leaf, block, side_0[leaf, block], side_1[leaf, block])

    def load_inputs(self, taxon: ConstInts, size: ConstInts, roots: ConstLongs) -> None:
        """Gives each of these trees of a forest a bit in the compactness layer."""
        assert roots.shape[0] <= 64 * self.num_spans
        for i in range(roots.shape[0]):
            for node in range(roots[i] - size[roots[i]] + 1, roots[i]):
                if taxon[node] >= 0:
                    self.held(taxon[node])[i >> 6] |= cython.cast(Word, 1) << (i & 63)

    def merge(self, into: cython.int, a: cython.int, b: cython.int) -> cython.int:
        out, one, other = self.state(into), self.state(a), self.state(b)
        for group in range(self.num_groups):
            now: Word = self.blocks_of(a)[group] | self.blocks_of(b)[group]
            blocks: Word = now | self.blocks_of(into)[group]  # The old ones must be cleared.
            self.blocks_of(into)[group] = now
            self.work += 3 + 2 * popcount(now)
            while blocks:
                at: cython.Py_ssize_t = BLOCK * (64 * group + lowest_bit(blocks))
                blocks &= blocks - 1
                unite(out + at, one + at, other + at)
        out, one, other = self.held(into), self.held(a), self.held(b)
        for word in range(self.num_spans):
            out[word] = one[word] | other[word]
        return 0

    def lift(self, s: cython.int) -> cython.int:
        """Lists the blocks where S has a definite Fitch set. No other can tell places apart."""
        state, entry = self.state(s), cython.address(self.trail[0])
        length: cython.int = 0
        for group in range(self.num_groups):
            blocks: Word = self.blocks_of(s)[group]
            while blocks:
                block: cython.Py_ssize_t = 64 * group + lowest_bit(blocks)
                blocks &= blocks - 1
                if state[BLOCK * block + FIT_0] | state[BLOCK * block + FIT_1]:
                    entry[HAS_0] = entry[HAS_1] = entry[FIT_0] = entry[FIT_1] = 0
                    entry[BLOCK] = block
                    entry += ENTRY
                    length += 1
        self.lifted, self.trail_length[0] = s, length
        self.work += 20 + 2 * length
        return 0

    def step(
        self,
        depth: cython.int,
        behind: cython.int,
        a: cython.int,
        b: cython.int,
        support: cython.pointer[Score],
    ) -> cython.int:
        level: cython.Py_ssize_t = depth
        stride: cython.Py_ssize_t = ENTRY * self.trail_length[0]
        old = cython.address(self.trail[level * stride])
        new = old + stride
        all_s, all_behind = self.state(self.lifted), self.state(behind)
        all_a, all_b = self.state(a), self.state(b)
        counts = cython.declare(Tally)
        memset(cython.address(counts), 0, cython.sizeof(Tally))
        in_a: Word = 0
        in_b: Word = 0
        length: cython.int = 0
        for i in range(self.trail_length[depth]):
            u = old + ENTRY * i
            block: cython.Py_ssize_t = u[BLOCK]
            s, x, y = all_s + BLOCK * block, all_a + BLOCK * block, all_b + BLOCK * block
            live: Word = s[FIT_0] | s[FIT_1]
            live_a, live_b = live & (x[HAS_0] | x[HAS_1]), live & (y[HAS_0] | y[HAS_1])
            if not live_a | live_b:
                continue
            in_a |= live_a
            in_b |= live_b
            unite(new, u, all_behind + BLOCK * block)
            new[BLOCK] = block
            self.tally(block, s, new, x, y, cython.address(counts))
            new += ENTRY
            length += 1
        self.trail_length[depth + 1] = length
        self.work += 15 + 5 * self.trail_length[depth] + 2 * self.num_spans

        old = cython.address(self.trail_holds[level * self.num_spans])
        new = old + self.num_spans
        s, added, x, y = self.held(self.lifted), self.held(behind), self.held(a), self.held(b)
        for word in range(self.num_spans):
            u0: Word = (old[word] if depth else 0) | added[word]
            new[word] = u0
            bits = paired(~cython.cast(Word, 0), s[word], u0, x[word], y[word])
            counts.branches[0] += popcount(bits & ~(s[word] ^ u0))
            counts.branches[1] += popcount(bits & ~(s[word] ^ x[word]))
            counts.branches[2] += popcount(bits & ~(s[word] ^ y[word]))
        self.answer(cython.address(counts), support)
        return (in_a != 0) | (in_b != 0) << 1

    def narrow(self, whole: Criterion, slots: cython.p_int, count: cython.int) -> cython.int:
        assert count <= self.capacity
        return cython.cast(Characters, whole).fill(self, slots, count)

    def take_weights(
        self, whole: Characters, block: cython.Py_ssize_t, bits: Word, at: cython.int
    ) -> cython.int:
        """Copies the weights of some of a block's characters to `at`, and returns their end."""
        while bits:
            self.weights[at] = whole.weights[64 * block + lowest_bit(bits)]
            self.trust[at] = whole.trust[64 * block + lowest_bit(bits)]
            bits &= bits - 1
            at += 1
        self.has_trust = whole.has_trust
        return at

    def clear(
        self, num_leaves: cython.int, num_characters: cython.int, num_sources: cython.int
    ) -> cython.int:
        """Lays out empty leaves for a sector whose weights have been taken."""
        self.set_size(num_characters)
        self.num_spans = (num_sources + 63) >> 6
        # The new layout leaves old words anywhere, so every block counts as occupied.
        for slot in range(3 * self.capacity):
            for group in range(self.num_groups):
                spare: cython.int = max(0, 64 * (group + 1) - self.num_blocks)
                self.blocks_of(slot)[group] = ~cython.cast(Word, 0) >> spare
        memset(self.state(0), 0, cython.sizeof(Block) * self.num_blocks * num_leaves)
        memset(self.held(0), 0, cython.sizeof(Word) * self.num_spans * num_leaves)
        self.work += num_leaves * (50 + num_characters)
        return 0

    def fill(self, sector: DenseCharacters, slots: cython.p_int, count: cython.int) -> cython.int:
        seen = cython.address(sector.chosen[0])
        memset(seen, 0, cython.sizeof(Block) * self.num_blocks)
        for leaf in range(count):
            state = self.state(slots[leaf])
            for group in range(self.num_groups):
                blocks: Word = self.blocks_of(slots[leaf])[group]
                while blocks:
                    at: cython.Py_ssize_t = BLOCK * (64 * group + lowest_bit(blocks))
                    blocks &= blocks - 1
                    note_leaf(seen + at, state + at)
        kept: cython.int = 0
        for block in range(self.num_blocks):  # Now word 0 is what to keep, and word 1 where to.
            seen[BLOCK * block] &= seen[BLOCK * block + 1]
            seen[BLOCK * block + 1] = kept
            kept = sector.take_weights(self, block, seen[BLOCK * block], kept)

        spans = seen + BLOCK * self.num_blocks  # The same two words for each of this layer's.
        sources: cython.int = 0
        for word in range(self.num_spans):
            held: Word = 0
            lacked: Word = 0
            held_twice: Word = 0
            lacked_twice: Word = 0
            for leaf in range(count):
                bits = self.held(slots[leaf])[word]
                held_twice, lacked_twice = held_twice | held & bits, lacked_twice | lacked & ~bits
                held, lacked = held | bits, lacked | ~bits
            spans[2 * word], spans[2 * word + 1] = held_twice & lacked_twice, sources
            sources += popcount(held_twice & lacked_twice)

        sector.clear(count, kept, sources)
        for leaf in range(count):
            state = self.state(slots[leaf])
            for group in range(self.num_groups):
                blocks = self.blocks_of(slots[leaf])[group]
                while blocks:
                    at = BLOCK * (64 * group + lowest_bit(blocks))
                    blocks &= blocks - 1
                    gather(sector.state(leaf), seen[at + 1], state + at, seen[at], BLOCK)
            for word in range(self.num_spans):
                source = self.held(slots[leaf]) + word
                gather(sector.held(leaf), spans[2 * word + 1], source, spans[2 * word], 1)
        return 0


def gather(
    into: cython.p_ulonglong, at: Word, source: cython.p_ulonglong, mask: Word, width: cython.int
) -> cython.int:
    """Packs the masked bits of each word of a block into a row of blocks, from bit `at` on."""
    packed = cython.declare(Block, [0, 0, 0, 0])
    used: cython.int = 0
    while mask:
        low = lowest_bit(mask)
        run: Word = mask & ~(mask + (mask & -mask))  # the lowest run of ones
        for word in range(width):
            packed[word] |= (source[word] & run) >> (low - used)
        used += popcount(run)
        mask ^= run
    shift: cython.int = at & 63
    into += width * (at >> 6)
    for word in range(width if used else 0):
        into[word] |= packed[word] << shift
        if shift + used > 64:
            into[width + word] |= packed[word] >> (64 - shift)
    return 0


@cython.final
@cython.cclass
class Sum(Criterion):
    """A criterion plus three times another, which is a constraint or a tie-breaker.

    The second adds nothing to the total of an answer, by which walks judge how far to go.
    """

    main: Criterion
    extra: Criterion

    def __init__(self, main: Criterion, extra: Criterion) -> None:
        self.capacity, self.main, self.extra = main.capacity, main, extra

    def workspace(self, capacity: int) -> Criterion:
        return Sum(self.main.workspace(capacity), self.extra.workspace(capacity))

    def set_guide(self, guide: tuple[float, ...] | None) -> None:
        self.main.set_guide(guide)
        self.extra.set_guide(guide)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def merge(self, into: cython.int, a: cython.int, b: cython.int) -> cython.int:
        self.main.merge(into, a, b)
        return self.extra.merge(into, a, b)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def lift(self, s: cython.int) -> cython.int:
        self.main.lift(s)
        return self.extra.lift(s)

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
        more = cython.declare(Answer)
        promising = self.main.step(depth, behind, a, b, support)
        promising |= self.extra.step(depth, behind, a, b, more)
        for k in range(3):  # These add up to 0, and differ as three times the second's do.
            support[k] += 3 * more[k] - more[0] - more[1] - more[2]
        self.work += self.main.work + self.extra.work
        self.main.work = self.extra.work = 0
        return promising

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def narrow(self, whole: Criterion, slots: cython.p_int, count: cython.int) -> cython.int:
        self.main.work = self.extra.work = 0
        self.main.narrow(cython.cast(Sum, whole).main, slots, count)
        return self.extra.narrow(cython.cast(Sum, whole).extra, slots, count)
