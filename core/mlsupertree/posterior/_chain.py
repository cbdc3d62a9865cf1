"""A Markov chain on binary trees, with or without the ages of their nodes.

A move prunes a subtree and draws its new place. It first draws a *floor*, an exponential distance
below the log-probability of the present place. The places that can be reached without passing below
the floor are the same from any one of them, so a Gibbs draw among them keeps detailed balance. A
firmly placed subtree costs two steps, and a loosely placed one can go as far as the evidence lets
it. With ages, each other place is given an age by importance sampling, which keeps the balance too.

The tree hangs from one tip. A node's number is also the slot of the subtree below it. Two slots
follow for the walk up the tree, then those for what is above each node of one path, by depth, then
those for what a walk down has left behind.
"""

from __future__ import annotations

import cython
import numpy as np
from cython.cimports.libc.math import exp, log
from cython.cimports.mlsupertree._types import (
    Bytes,
    ConstDoubles,
    ConstInts,
    ConstWords,
    Doubles,
    Ints,
    IntTable,
    Longs,
    Word,
    Words,
    scramble,
)
from cython.cimports.mlsupertree.posterior._ages import Ages
from cython.cimports.mlsupertree.posterior._coverage import Coverage
from cython.cimports.mlsupertree.posterior._tally import Tally
from cython.cimports.mlsupertree.posterior._votes import Three, Votes
from numpy.typing import NDArray

# The mean distance to the floor. Deeper floors find more places at each move, and cost more.
DEPTH = cython.declare(cython.double, 4.0)
ROOT = cython.declare(cython.int, 0)  # the tip that the tree hangs from
NONE = cython.declare(cython.int, -1)

# A subtree that a walk has yet to enter, with the two slots that make up what is behind it.
Visit = cython.struct(
    gain=cython.double,
    age_gain=cython.double,
    ahead=cython.int,
    behind=cython.int,
    beside=cython.int,
    depth=cython.int,
)


def slots_needed(num_tips: int) -> tuple[int, int]:
    """By the votes and the coverage, and by the ages."""
    return 4 * num_tips + 4, 2 * num_tips + 2


@cython.final
@cython.cclass
class Chain:
    """`work` is in units of about a nanosecond. `gain` adds up the changes in log-probability,
    ages aside. `moves` and `costs` count, for each node, its changes of place and its work."""

    votes: Votes
    coverage: Coverage
    ages: Ages
    dated: cython.bint
    num_tips: cython.int
    first: Ints  # The root's only child is its first.
    second: Ints
    parent: Ints
    age: Doubles
    path: Ints
    depth: Ints
    known: cython.int  # how many nodes of the path have their states above
    pending: Ints
    visit_memory: Doubles

    hashes: Words
    whole: Word
    tally: Tally
    counting: cython.bint

    random: Word
    stop: Bytes
    steps: cython.longlong
    clock: cython.longlong
    gain = cython.declare(cython.double, visibility="public")
    moves = cython.declare(Longs, visibility="readonly")
    costs = cython.declare(Longs, visibility="readonly")

    # The draw among the places offered so far.
    moved: cython.int
    floor: cython.double
    scale: cython.double
    total: cython.double
    chosen: cython.int
    chosen_gain: cython.double
    chosen_age: cython.double

    def __init__(
        self,
        num_tips: cython.int,
        votes: Votes,
        coverage: Coverage,
        ages: Ages | None,
        seed: Word,
        stop: Bytes,
    ) -> None:
        self.num_tips, self.votes, self.coverage = num_tips, votes, coverage
        self.ages, self.dated = ages, ages is not None  # type: ignore[assignment]
        self.random, self.stop = scramble(seed), stop
        size = 2 * num_tips
        self.first, self.second, self.parent = np.zeros((3, size), np.int32)
        self.path, self.depth, self.pending = np.zeros((3, size), np.int32)
        self.moves, self.costs = np.zeros((2, size - 2), np.int64)
        self.age, self.hashes = np.zeros(size), np.zeros(size, np.uint64)
        self.clock = self.draw() >> 40
        self.visit_memory = np.zeros(size * cython.sizeof(Visit) // 8)

    @property
    def work(self) -> int:
        return self.spent()

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def spent(self) -> cython.longlong:
        work = 40 * self.steps + self.votes.work + self.coverage.work
        return work + self.ages.work if self.dated else work

    # The tree

    def plant(self, joins: IntTable, ages: ConstDoubles | None = None) -> None:
        """Takes joins that hang from tip 0, and the age of every node. Tip 0 is the oldest."""
        assert joins.shape[0] == self.num_tips - 2 > 0
        node: cython.int = 0
        for row in range(self.num_tips - 2):
            node = self.num_tips + row
            a, b = self.first[node], self.second[node] = joins[row, 0], joins[row, 1]
            self.parent[a] = self.parent[b] = node
        self.parent[node], self.first[ROOT], self.known = ROOT, node, 0
        for node in range(self.num_tips, 2 * self.num_tips - 2):
            self.merge(node)
        for node in range(2 * self.num_tips - 2 if ages is not None else 0):
            self.age[node] = ages[node]  # type: ignore[index]

    def postorder(self) -> NDArray[np.int32]:
        """All nodes but the root."""
        left: cython.int = 2 * self.num_tips - 3
        nodes = np.empty(left, np.int32)
        order: Ints = nodes
        size: cython.int = 1
        self.pending[0] = self.first[ROOT]
        while size:
            size, left = size - 1, left - 1
            node = order[left] = self.pending[size]
            if node >= self.num_tips:
                self.pending[size], self.pending[size + 1] = self.first[node], self.second[node]
                size += 2
        return nodes

    def write(self, parent: Ints, taxon: Ints) -> None:
        """Fills the columns of a rooted tree: the tip that it hangs from, the rest, and a root."""
        order: Ints = self.postorder()
        place, last = self.pending, order.shape[0] + 1
        assert parent.shape[0] == taxon.shape[0] == last + 1
        place[ROOT] = parent[0] = last
        taxon[0], taxon[last], parent[last] = ROOT, NONE, NONE
        for i in range(last - 1, 0, -1):
            node = order[i - 1]
            place[node], parent[i] = i, place[self.parent[node]]
            taxon[i] = node if node < self.num_tips else NONE

    def write_back(self, nodes: ConstInts, parent: Ints, age: Doubles | None = None) -> None:
        """Gives a larger tree this arrangement of its `nodes`, whose last stays their top."""
        top, last = self.first[ROOT], 2 * self.num_tips - 3
        assert nodes.shape[0] == last + 1
        name = self.pending
        for node in range(last + 1):
            name[node] = nodes[node]
        name[top], name[last] = name[last], name[top]
        for node in range(1, last + 1):
            if node != top:
                parent[name[node]] = name[self.parent[node]]
            if age is not None and node >= self.num_tips:
                age[name[node]] = self.age[node]

    def count_splits(self, tally: Tally, leaves: ConstWords, whole: Word) -> None:
        """From now on each sweep enters the splits below the top in the tally.

        It takes the hashes of the leaves and of all taxa, to which the root may add nothing.
        """
        self.tally, self.whole, self.counting = tally, whole, True
        for leaf in range(self.num_tips):
            self.hashes[leaf] = leaves[leaf]
        order: Ints = self.postorder()
        for i in range(order.shape[0]):
            if (node := order[i]) >= self.num_tips:
                self.hashes[node] = self.hashes[self.first[node]] + self.hashes[self.second[node]]

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def enter_splits(self) -> cython.int:
        top, size = self.first[ROOT], cython.address(self.coverage.size[0])
        repeated: cython.int = NONE
        if self.hashes[top] == self.whole:  # Without the root, the top's two branches are one.
            a, b = self.first[top], self.second[top]
            repeated = a if size[a] > size[b] else b
        for node in range(2 * self.num_tips - 2):
            if size[node] > 1 and node != top and node != repeated and node != ROOT:
                self.tally.add(min(self.hashes[node], self.whole - self.hashes[node]))
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.inline
    @cython.exceptval(check=False)
    def sibling(self, node: cython.int) -> cython.int:
        above = self.parent[node]
        return self.first[above] + self.second[above] - node

    @cython.cfunc
    @cython.nogil
    @cython.inline
    @cython.exceptval(check=False)
    def put(self, new: cython.int, old: cython.int) -> cython.void:
        above = self.parent[new] = self.parent[old]
        if self.first[above] == old:
            self.first[above] = new
        else:
            self.second[above] = new

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def regraft(self, node: cython.int, target: cython.int) -> cython.void:
        """Makes `node` the sibling of `target`. The path must lead to its parent."""
        joint = self.parent[node]
        left = self.parent[joint]
        self.known = self.depth[joint]
        self.put(self.sibling(node), joint)
        self.put(joint, target)
        self.first[joint], self.second[joint], self.parent[target] = target, node, joint
        meeting = self.parent[joint]
        while meeting != ROOT and not self.on_path(meeting):
            meeting = self.parent[meeting]
        for _ in range(2):
            while left != meeting:
                self.merge(left)
                left = self.parent[left]
            left = joint
        self.known = 0 if meeting == ROOT else self.depth[meeting] + 1
        # From here up, subtrees hold the same taxa as before.
        while meeting != ROOT and self.votes.merge(
            meeting, self.first[meeting], self.second[meeting]
        ):
            meeting = self.parent[meeting]

    # The states

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def merge(self, node: cython.int) -> cython.void:
        a, b = self.first[node], self.second[node]
        self.hashes[node] = self.hashes[a] + self.hashes[b]
        self.votes.merge(node, a, b)
        self.coverage.merge(node, a, b)
        if self.dated:
            self.ages.merge(node, a, b, NONE)

    @cython.cfunc
    @cython.nogil
    @cython.inline
    @cython.exceptval(check=False)
    def on_path(self, node: cython.int) -> cython.bint:
        return self.depth[node] < self.known and self.path[self.depth[node]] == node

    @cython.cfunc
    @cython.nogil
    @cython.inline
    @cython.exceptval(check=False)
    def above(self, node: cython.int) -> cython.int:
        """The slot of all that is above a node of the path."""
        return 2 * self.num_tips + 2 + self.depth[node] if self.depth[node] else ROOT

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def lead_path_to(self, node: cython.int) -> cython.void:
        size: cython.int = 0
        while node != ROOT and not self.on_path(node):
            self.pending[size] = node
            size += 1
            node = self.parent[node]
        depth = -1 if node == ROOT else self.depth[node]
        while size:
            size, depth = size - 1, depth + 1
            node = self.path[depth] = self.pending[size]
            self.depth[node], self.known = depth, depth + 1
            if depth:
                beside, higher = self.sibling(node), self.above(self.parent[node])
                self.votes.merge_above(self.above(node), beside, higher, node)
                self.coverage.merge(self.above(node), beside, higher)

    # A move

    @cython.cfunc
    @cython.nogil
    @cython.inline
    @cython.exceptval(check=False)
    def draw(self) -> Word:
        self.random += 1
        return scramble(self.random)

    @cython.cfunc
    @cython.nogil
    @cython.inline
    @cython.exceptval(check=False)
    def uniform(self) -> cython.double:
        return (cython.cast(cython.longlong, self.draw() >> 12) + 0.5) * 2.0**-52

    @cython.cfunc
    @cython.nogil
    @cython.inline
    @cython.exceptval(check=False)
    def step(
        self, behind: cython.int, a: cython.int, b: cython.int, logs: cython.p_double
    ) -> cython.void:
        self.steps += 1
        self.votes.step(self.moved, behind, a, b, logs)
        self.coverage.step(self.moved, behind, a, b, logs)

    @cython.cfunc
    @cython.nogil
    @cython.inline
    @cython.exceptval(check=False)
    def passing(self, a: cython.int, b: cython.int, node: cython.int) -> cython.double:
        return self.ages.passing(self.moved, a, b, self.age[node]) if self.dated else 0

    @cython.cfunc
    @cython.nogil
    @cython.cdivision(True)
    @cython.exceptval(check=False)
    def offer(
        self, node: cython.int, slot: cython.int, gain: cython.double, age_gain: cython.double
    ) -> cython.void:
        """Enters the branch above `node` in the draw. `slot` has the subtree below it."""
        merit = gain * (1 - 1 / DEPTH)  # The floor's own law accounts for the rest of the gain.
        weight: cython.double = 1
        if self.dated:
            low, high = max(self.age[node], self.age[self.moved]), self.age[self.parent[node]]
            if high <= low:
                return
            weight = self.ages.joining(self.moved, slot, low, high, -1, self.draw())
            if not low < self.ages.drawn < high:
                return
            merit += age_gain + self.ages.excess
        if merit > self.scale + 100:
            self.total, self.scale = self.total * exp(self.scale - merit), merit
        weight *= exp(merit - self.scale)
        self.total += weight
        if self.uniform() * self.total < weight:
            self.chosen, self.chosen_gain = node, gain
            self.chosen_age = self.ages.drawn if self.dated else 0

    @cython.cfunc
    @cython.nogil
    @cython.inline
    @cython.exceptval(check=False)
    def has_room(self, node: cython.int) -> cython.bint:
        """Whether the moved subtree has any place below this node."""
        return node >= self.num_tips and (not self.dated or self.age[node] > self.age[self.moved])

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def walk_down(self, visit: Visit) -> cython.void:  # type: ignore[valid-type]
        visits = cython.cast(cython.pointer[Visit], cython.address(self.visit_memory[0]))  # type: ignore[valid-type]
        logs = cython.declare(Three)
        visits[0] = visit
        size: cython.int = 1
        while size:
            size -= 1
            here = visits[size]
            behind = here.behind
            if here.beside != NONE:
                behind = 3 * self.num_tips + 2 + here.depth
                self.votes.merge_behind(behind, here.behind, here.beside)
                self.coverage.merge(behind, here.behind, here.beside)
            a, b = self.first[here.ahead], self.second[here.ahead]
            self.step(behind, a, b, logs)
            for side in range(1, 3):
                gain = here.gain + logs[side] - logs[0]
                if gain >= self.floor:
                    age_gain = here.age_gain + self.passing(a, b, here.ahead)
                    self.offer(a, a, gain, age_gain)
                    if self.has_room(a):
                        visits[size] = Visit(gain, age_gain, a, behind, b, here.depth + 1)
                        size += 1
                a, b = b, a

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def walk_up(self) -> cython.void:
        logs = cython.declare(Three)
        child, below = self.parent[self.moved], self.sibling(self.moved)
        gain: cython.double = 0
        age_gain: cython.double = 0
        while self.parent[child] != ROOT:
            node, beside = self.parent[child], self.sibling(child)
            self.step(below, self.above(node), beside, logs)
            gain, side_gain = gain + logs[1] - logs[0], gain + logs[2] - logs[0]
            if max(gain, side_gain) >= self.floor:
                age_gain -= self.passing(below, beside, node)
            if side_gain >= self.floor:
                side_age_gain = age_gain + self.passing(beside, below, node)
                self.offer(beside, beside, side_gain, side_age_gain)
                if self.has_room(beside):
                    self.walk_down(
                        Visit(side_gain, side_age_gain, beside, self.above(node), below, 0)
                    )
            if gain < self.floor:
                break
            both = 2 * self.num_tips + (self.depth[node] & 1)
            self.votes.merge_behind(both, below, beside)
            self.coverage.merge(both, below, beside)
            if self.dated:
                self.ages.merge(both, below, beside, self.moved)
            self.offer(node, both, gain, age_gain)
            child, below = node, both

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def move(self, node: cython.int, in_place: cython.bint) -> cython.void:
        """Draws a place for the subtree of `node`, or only an age for its parent."""
        if node == ROOT or self.parent[node] == ROOT:
            return
        joint, beside, before = self.parent[node], self.sibling(node), self.spent()
        self.steps += 1
        self.moved, self.scale, self.total = node, 0, 1
        self.chosen, self.chosen_gain, self.chosen_age = beside, 0, self.age[joint]
        if self.dated:
            # A Metropolis step for the age where it is, whose weight then enters the draw.
            low, high = max(self.age[node], self.age[beside]), self.age[self.parent[joint]]
            guide = self.draw()
            self.total = self.ages.joining(node, beside, low, high, self.chosen_age, guide)
            self.scale = self.ages.excess
            weight = self.ages.joining(node, beside, low, high, -1, guide)
            gap = self.ages.excess - self.scale
            odds = weight * exp(gap) if gap else weight
            if low < self.ages.drawn < high and self.uniform() * self.total < odds:
                self.total, self.scale, self.chosen_age = weight, self.ages.excess, self.ages.drawn
        if not in_place:
            self.floor = DEPTH * log(self.uniform())
            self.lead_path_to(joint)
            self.votes.lift(node, beside, self.above(joint))
            self.walk_up()
            if self.has_room(beside):
                self.walk_down(Visit(0, 0, beside, self.above(joint), NONE, 0))
        self.age[joint] = self.chosen_age
        if self.chosen != beside:
            self.gain += self.chosen_gain
            self.moves[node] += 1
            self.regraft(node, self.chosen)
        self.costs[node] += self.spent() - before

    def sweep(
        self, count: cython.int, order: ConstInts, periods: ConstInts, in_place: cython.bint = False
    ) -> None:
        """Moves the nodes in this order, each once in its period, which is a power of two."""
        with cython.nogil:
            for _ in range(count):
                self.clock += 1
                for i in range(order.shape[0]):
                    if self.stop[0]:
                        break
                    # Neighbours take their turns together, and so share a path.
                    if not (self.clock + (i >> 5)) & (periods[order[i]] - 1):
                        self.move(order[i], in_place)
                if self.counting:
                    self.enter_splits()

    def wander(self, count: cython.int) -> None:
        """Moves nodes at random. Unlike a sweep, this is reversible as a whole."""
        for _ in range(count):
            self.move(self.draw() % (2 * self.num_tips - 2), False)
