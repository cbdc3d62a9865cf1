"""At a fork of a reference tree, a source tree's quartets point to the side that a tip is on."""

from __future__ import annotations

import cython
import numpy as np
from cython.cimports.mlsupertree._types import (
    ConstDoubles,
    ConstInts,
    ConstLongs,
    Doubles,
    DoubleTable,
    Ints,
    IntTable,
    Longs,
    Word,
    scramble,
)
from cython.cimports.mlsupertree.trees._traversal import Ancestry

# The sides of a fork are its last child, its first child, and the rest of the tree.
LAST = cython.declare(cython.int, 0)
UP = cython.declare(cython.int, 2)
DRAWS = cython.declare(cython.int, 7)  # Triples at each fork. An odd number rarely ties.


@cython.cfunc
def _first_nodes(parent: ConstInts) -> Ints:
    first: Ints = np.arange(parent.shape[0], dtype=np.int32)
    for node in range(parent.shape[0] - 1):
        first[parent[node]] = min(first[parent[node]], first[node])
    return first


@cython.final
@cython.cclass
class Compass:
    """One source tree, and the rooted binary reference on the taxa that they share.

    `twin` has, for each tip of the reference, its node in the source tree. The reference's root
    is no fork: its two children are neighbours.
    """

    ancestry: Ancestry
    source_first: Ints
    parent: ConstInts
    first: Ints
    twin: ConstInts
    seed: Word
    state: Word
    # The source tree's nodes on each side of the last triple: a run, or all but a run.
    low: Ints
    high: Ints
    outside: Ints

    def __init__(self, source: ConstInts, parent: ConstInts, twin: ConstInts, seed: Word) -> None:
        assert parent.shape[0] == twin.shape[0] >= 5, "three shared taxa"
        self.ancestry, self.source_first = Ancestry(source), _first_nodes(source)
        self.parent, self.first, self.twin, self.state = parent, _first_nodes(parent), twin, seed
        self.seed = seed
        self.low, self.high, self.outside = np.zeros((3, 3), np.int32)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def neighbour(self, node: cython.int, side: cython.int) -> cython.int:
        if side != UP:
            return node - 1 if side == LAST else self.first[node - 1] - 1
        root: cython.int = self.parent.shape[0] - 1
        if self.parent[node] != root:
            return self.parent[node]
        return self.first[node] - 1 if node == root - 1 else root - 1

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def side_of(self, fork: cython.int, neighbour: cython.int) -> cython.int:
        return (
            UP if self.parent[neighbour] != fork else cython.cast(cython.int, neighbour != fork - 1)
        )

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def draw(self, fork: cython.int, side: cython.int, skip: cython.int) -> cython.int:
        """The twin of the tip where a random walk ends, so near tips are likelier."""
        self.state += 1
        luck: Word = scramble(self.state)
        node: cython.int = self.neighbour(fork, side)
        while self.first[node] != node:
            back: cython.int = self.side_of(node, fork)
            turn: cython.int = 1 + (luck & 1)
            luck >>= 1
            if self.neighbour(node, (back + turn) % 3) == skip:
                turn = 3 - turn
            fork, node = node, self.neighbour(node, (back + turn) % 3)
        return self.twin[node]

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def aim(self, fork: cython.int, skip: cython.int) -> cython.void:
        """Draws a tip on each side, and divides the source tree where their paths meet."""
        for side in range(3):
            self.low[side] = self.draw(fork, side, skip)
        middle: cython.int = min(
            self.ancestry.lca(self.low[0], self.low[1]),
            self.ancestry.lca(self.low[0], self.low[2]),
            self.ancestry.lca(self.low[1], self.low[2]),
        )
        for side in range(3):
            tip: cython.int = self.low[side]
            self.outside[side] = not self.source_first[middle] <= tip < middle
            top: cython.int = middle
            if not self.outside[side]:
                top -= 1
                while self.source_first[top] > tip:
                    top = self.source_first[top] - 1
            self.low[side], self.high[side] = self.source_first[top], top

    def survey(
        self,
        node: ConstInts,
        first_row: ConstLongs,
        sample: ConstInts,
        tip_of: ConstInts,
        weight: cython.double,
        square: cython.double,
        votes: DoubleTable,
    ) -> None:
        """Casts a vote of `weight` in each row of `votes` whose sample the source tree has.

        Fork `i` has the rows from `first_row[node[i]]` to the next, and `tip_of` turns each row's
        `sample` into a node of the source tree, or -1. The vote is divided among the columns of the
        sides, and as `square` goes to column 3. It does not depend on which other rows there are.
        """
        assert node.shape[0] == self.parent.shape[0] and votes.shape[1] == 4
        assert sample.shape[0] == votes.shape[0] == first_row[first_row.shape[0] - 1]
        runs: IntTable = np.empty((9, DRAWS), np.int32)  # low, high and outside, for each side
        tally: cython.int
        inside: cython.int
        with cython.nogil:
            for fork in range(node.shape[0] - 1):
                aimed: cython.bint = False
                for row in range(first_row[node[fork]], first_row[node[fork] + 1]):
                    tip: cython.int = tip_of[sample[row]]
                    if tip < 0:
                        continue
                    if not aimed:
                        aimed, self.state = True, scramble(self.seed + fork)
                        for draw in range(DRAWS):
                            self.aim(fork, -1)
                            for side in range(3):
                                runs[side, draw] = self.low[side]
                                runs[3 + side, draw] = self.high[side]
                                runs[6 + side, draw] = self.outside[side]
                    for side in range(3):
                        tally = 0
                        for draw in range(DRAWS):
                            inside = (runs[side, draw] <= tip) & (tip <= runs[3 + side, draw])
                            tally += inside ^ runs[6 + side, draw]
                        votes[row, side] += weight / DRAWS * tally
                        votes[row, 3] += square / DRAWS * tally

    def wander(self, length: ConstDoubles, distance: Doubles, votes: DoubleTable) -> None:
        """Takes each tip off the reference, and moves it past each fork that points onwards.

        Per node of the reference, `distance` gets the length that its tip went. `votes` gets the
        shares of the triples that pointed back, and anywhere, at either fork beside its place.
        """
        assert length.shape[0] == distance.shape[0] == votes.shape[0] == self.parent.shape[0]
        assert votes.shape[1] == 4
        tally: Ints = np.zeros(3, np.int32)
        with cython.nogil:
            for tip in range(self.parent.shape[0]):
                if self.first[tip] != tip:
                    continue
                joint = self.neighbour(tip, UP)
                for end in range(2):
                    last, column = joint, 2 * end
                    side: cython.int = (self.side_of(joint, tip) + 1 + end) % 3
                    fork = self.neighbour(joint, side)
                    gone: cython.double = 0
                    while self.first[fork] != fork:
                        self.ask(fork, tip, tally)
                        back: cython.int = self.side_of(fork, last)
                        if last == joint:
                            votes[tip, column] = tally[back] / DRAWS
                            votes[tip, column + 1] = (tally[0] + tally[1] + tally[2]) / DRAWS
                        side = (back + 1 + (tally[(back + 2) % 3] > tally[(back + 1) % 3])) % 3
                        if 2 * tally[back] >= tally[0] + tally[1] + tally[2]:
                            break
                        gone += length[fork] * (self.parent[last] != fork)
                        gone += length[last] * (self.parent[fork] != last)
                        last, fork = fork, self.neighbour(fork, side)
                    distance[tip] = max(distance[tip], gone)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def ask(self, fork: cython.int, tip: cython.int, tally: Ints) -> cython.void:
        twin: cython.int = self.twin[tip]
        tally[0] = tally[1] = tally[2] = 0
        for _ in range(DRAWS):
            self.aim(fork, tip)
            for side in range(3):
                tally[side] += (self.low[side] <= twin <= self.high[side]) ^ self.outside[side]


def ways_up(parent: ConstInts, starts: ConstLongs, found: Longs) -> int:
    """Writes to `found` the nodes above the given ones, once for each sample, and counts them.

    Both hold `sample * len(parent) + node`, and `starts` ascend. Returns -1 if room runs out.
    """
    size: cython.longlong = parent.shape[0]
    visitor: Longs = np.full(size, -1, np.int64)
    count: cython.longlong = 0
    for i in range(starts.shape[0]):
        sample, node = starts[i] // size, parent[starts[i] % size]
        while node >= 0 and visitor[node] != sample:
            if count == found.shape[0]:
                return -1
            visitor[node], found[count] = sample, sample * size + node
            count, node = count + 1, parent[node]
    return count
