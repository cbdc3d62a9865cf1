"""Rearranges one binary tree under any criterion.

The tree hangs from one of its leaves. A node's number is also the criterion's slot for the subtree
below it: leaves count from 0, interior nodes from `capacity`. The subtrees *above* nodes are kept
for one path from the top only, in the slots from `2 * capacity` on, by depth.

Trees cross to Python as *joins*: row `i` holds the two children of node `num_leaves + i`, children
before parents. The tree hangs from the one leaf that no row names.
"""

from __future__ import annotations

import cython
import numpy as np
from cython.cimports.mlsupertree._types import (
    Bytes,
    ConstInts,
    Ints,
    IntTable,
    Longs,
    Score,
    Word,
    Words,
    scramble,
)
from cython.cimports.mlsupertree.splits._criterion import Answer, Criterion
from numpy.typing import NDArray

from mlsupertree.splits.characters import SCORE_BITS

# The best of several scores, each with Gumbel noise added, is a draw from their Boltzmann law.
# These are its 1,024 quantiles, so a draw takes 10 bits. Like every share here, they are in 256ths.
GUMBEL = np.round(-256 * np.log(-np.log((np.arange(1024) + 0.5) / 1024))).astype(np.int64)
FIRST_SAVINGS = cython.declare(cython.int, 200_000)  # of visits: a few milliseconds' worth

Sector = tuple[int, NDArray[np.int32], NDArray[np.int32]]  # see `Climber.sectors`

# A subtree that a walk has yet to enter.
Visit = cython.struct(gain=Score, ahead=cython.int, behind=cython.int, depth=cython.int)


@cython.final
@cython.cclass
class Climber:
    """A tree, and the states that its criterion holds for it."""

    criterion = cython.declare(Criterion, visibility="readonly")
    num_leaves = cython.declare(cython.int, visibility="readonly")
    most_visits = cython.declare(cython.int, visibility="public")  # in a walk; 0 for any number
    visits = cython.declare(cython.longlong, visibility="public")  # to forks, in all walks so far
    # Each walk earns so many visits, and can spend only what has been saved; 0 for no such limit.
    mean_visits = cython.declare(cython.int, visibility="public")
    savings: cython.longlong
    capacity: cython.int
    root: cython.int  # the leaf that the tree hangs from...
    top: cython.int  # ...and its neighbour
    first: Ints  # Per slot: its children, and whether the criterion's state is up to date.
    second: Ints
    fresh: Bytes
    parent: Ints
    path: Ints  # from the top down: the `known` nodes that have a state above them
    depth: Ints  # of a node on that path
    known: cython.int

    slack: Score
    slack_share: cython.int
    heat: Score  # the temperature
    heat_share: cython.int
    random: Word
    gumbel: Longs
    stop: Bytes
    gain: Score

    visit_memory: Words  # a walk's stack
    pending: Ints
    order: Ints
    trail: Ints
    mark: Longs  # A node is marked if this equals `stamp`, so a new stamp clears all marks.
    stamp: cython.longlong

    def __init__(self, criterion: Criterion, stop: Bytes) -> None:
        self.criterion = criterion
        self.stop = stop
        self.gumbel = GUMBEL
        self.capacity = size = criterion.capacity
        self.first, self.second = np.zeros((2, 3 * size), np.int32)
        self.parent, self.path, self.depth = np.zeros((3, 2 * size), np.int32)
        self.pending, self.order, self.trail = np.zeros((3, 2 * size), np.int32)
        self.fresh = np.ones(3 * size, np.uint8)
        self.mark = np.zeros(3 * size, np.int64)
        self.visit_memory = np.zeros((size + 4) * cython.sizeof(Visit) // 8, np.uint64)

    def set_reach(self, slack: Score, share: float) -> None:
        """A walk ends once it has lost `slack` plus this share of the last answer's total."""
        self.slack, self.slack_share = slack, round(256 * share)

    # The tree

    @cython.cfunc
    @cython.nogil
    @cython.inline
    @cython.exceptval(-1, check=False)
    def sibling(self, node: cython.int) -> cython.int:
        above = self.parent[node]
        return self.first[above] + self.second[above] - node

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def replace(self, old: cython.int, new: cython.int) -> cython.int:
        """Hangs `new` where `old` hangs."""
        above = self.parent[old]
        self.parent[new] = above
        if above == self.root:
            self.top = new
        elif self.first[above] == old:
            self.first[above] = new
        else:
            self.second[above] = new
        return self.forget(above)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def attach(self, node: cython.int, joint: cython.int, target: cython.int) -> cython.int:
        self.replace(target, joint)
        self.first[joint], self.second[joint] = target, node
        self.parent[target] = self.parent[node] = joint
        self.fresh[joint] = False
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def move(self, node: cython.int, target: cython.int) -> cython.int:
        """Makes `node` the sibling of `target`."""
        joint = self.parent[node]
        self.replace(joint, self.sibling(node))
        return self.attach(node, joint, target)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def turn(self, clade: cython.int, target: cython.int) -> cython.int:
        """Joins the rest of the tree to `clade` at the branch above `target`."""
        length: cython.int = 0
        while target != clade:
            self.trail[length] = target
            length += 1
            target = self.parent[target]
        for i in range(length - 1, 0, -1):
            self.move(self.sibling(self.trail[i]), self.sibling(self.trail[i - 1]))
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def list_nodes(self, top: cython.int) -> cython.int:
        """Lists nodes in `order`, parents first, down to the leaves or the latest marks."""
        count: cython.int = 0
        size: cython.int = 1
        self.pending[0] = top
        while size:
            size -= 1
            node = self.order[count] = self.pending[size]
            count += 1
            if node >= self.capacity and self.mark[node] != self.stamp:
                self.pending[size], self.pending[size + 1] = self.first[node], self.second[node]
                size += 2
        return count

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def list_all(self) -> cython.int:
        self.stamp += 1
        return self.list_nodes(self.top)

    def plant(self, joins: IntTable) -> None:
        """Replaces the tree."""
        count: cython.int = joins.shape[0] + 2
        shift: cython.int = self.capacity - count
        unnamed: cython.longlong = cython.cast(cython.longlong, count) * (count - 1) // 2
        node: cython.int = 0
        assert 2 < count <= self.capacity and joins.shape[1] == 2
        for row in range(count - 2):
            node = self.capacity + row
            for side in range(2):
                child: cython.int = joins[row, side]
                if child < count:
                    unnamed -= child  # What is left of the sum of all leaves is the root.
                else:
                    child += shift
                self.parent[child] = node
                self.first[node], self.second[node] = self.second[node], child
            self.fresh[node] = False
        self.num_leaves, self.top, self.root, self.known = count, node, unnamed, 0
        self.parent[node] = self.root
        self.savings = FIRST_SAVINGS

    def joins(self) -> NDArray[np.int32]:
        return self.outline(self.list_all(), False)[0]

    @cython.cfunc
    def outline(
        self, count: cython.int, renumber: cython.bint
    ) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
        """The joins of the listed nodes and, if they number the leaves from 1 anew, the leaves."""
        num_leaves: cython.int = (count + 3) // 2
        joins = np.empty((num_leaves - 2, 2), np.int32)
        leaves = np.zeros(num_leaves, np.int32)
        rows: IntTable = joins
        nodes: Ints = leaves
        number = self.trail
        row: cython.int = 0
        leaf: cython.int = 0
        for i in range(count - 1, -1, -1):
            node = self.order[i]
            if node < self.capacity or self.mark[node] == self.stamp:
                leaf += 1
                nodes[leaf] = node
                number[node] = leaf if renumber else node
            else:
                rows[row, 0], rows[row, 1] = number[self.first[node]], number[self.second[node]]
                number[node] = num_leaves + row
                row += 1
        return joins, leaves

    def hang_from(self, leaf: cython.int) -> None:
        """Changes how the tree is held, and not the unrooted tree."""
        assert 0 <= leaf < self.num_leaves
        if leaf == self.root:
            return
        below, node = leaf, self.parent[leaf]
        self.top = node
        while below != self.root:
            above = self.parent[node]
            self.parent[node] = below
            if node != self.root:
                self.first[node] += self.second[node] - below  # the child that is not `below`
                self.second[node] = above
                self.fresh[node] = False
            below, node = node, above
        self.root, self.known = leaf, 0

    # The criterion's states

    @cython.cfunc
    @cython.nogil
    @cython.inline
    @cython.exceptval(-1, check=False)
    def on_path(self, node: cython.int) -> cython.bint:
        return self.depth[node] < self.known and self.path[self.depth[node]] == node

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def forget(self, changed: cython.int) -> cython.int:
        """Drops the states that a change of this node's children makes stale."""
        node = changed
        while node != self.root and not self.on_path(node):
            node = self.parent[node]
        self.known = 0 if node == self.root else self.depth[node] + 1
        while changed != self.root and self.fresh[changed]:
            self.fresh[changed] = False
            changed = self.parent[changed]
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def refresh(self, top: cython.int) -> cython.int:
        node = top
        while not self.fresh[top]:
            if not self.fresh[self.first[node]]:
                node = self.first[node]
            elif not self.fresh[self.second[node]]:
                node = self.second[node]
            else:
                self.criterion.merge(node, self.first[node], self.second[node])
                self.fresh[node] = True
                node = self.parent[node]
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.inline
    @cython.exceptval(-1, check=False)
    def slot_at(self, depth: cython.int) -> cython.int:
        return 2 * self.capacity + depth if depth else self.root

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def above(self, node: cython.int) -> cython.int:
        """The slot that holds all the tree but the subtree of `node`."""
        size: cython.int = 0
        while node != self.root and not self.on_path(node):
            self.pending[size] = node
            size += 1
            node = self.parent[node]
        depth = -1 if node == self.root else self.depth[node]
        while size:
            size -= 1
            depth += 1
            node = self.path[depth] = self.pending[size]
            self.depth[node] = depth
            self.known = depth + 1
            if depth:
                slot = self.slot_at(depth)
                self.first[slot], self.second[slot] = self.sibling(node), self.slot_at(depth - 1)
                self.refresh(self.first[slot])
                self.criterion.merge(slot, self.first[slot], self.second[slot])
        return self.slot_at(depth)

    def refresh_all(self) -> None:
        """Leaves every state below a node up to date, and none above."""
        with cython.nogil:
            self.refresh(self.top)
        self.known = 0

    # Walks

    @cython.cfunc
    @cython.nogil
    @cython.inline
    @cython.exceptval(check=False)
    def draw(self) -> Word:
        self.random += 1
        return scramble(self.random)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def walk(self, moved: cython.int, one: cython.int, other: cython.int) -> cython.int:
        """The best place for a subtree that now lies between two others; `moved` if there is none.

        With heat, the place is drawn instead. Adds the change in score to `gain`.
        """
        visits = cython.cast(cython.pointer[Visit], cython.address(self.visit_memory[0]))  # type: ignore[valid-type]
        support = cython.declare(Answer)
        size: cython.int = 0
        for _ in range(2):
            if one >= self.capacity:
                visits[size] = Visit(0, one, other, 0)
                size += 1
            one, other = other, one
        if not size:
            return moved
        self.refresh(moved)
        self.refresh(one)
        self.refresh(other)
        self.criterion.lift(moved)

        peak: Score = 0
        chosen_gain: Score = 0
        chosen_merit: Score = 0
        heat: Score = -1
        chosen = moved
        allowed: cython.longlong = self.most_visits
        if allowed and self.mean_visits:
            self.savings += self.mean_visits
            allowed = min(allowed, self.savings)
        before = self.visits
        last: cython.longlong = before + allowed if allowed else -1
        while size and self.visits != last:
            size -= 1
            self.visits += 1
            visit = visits[size]
            a, b = self.first[visit.ahead], self.second[visit.ahead]
            promising = self.criterion.step(visit.depth, visit.behind, a, b, support)
            total: Score = support[0] + support[1] + support[2]
            gain_a: Score = visit.gain + support[1] - support[0]
            gain_b: Score = visit.gain + support[2] - support[0]
            if gain_a > gain_b:  # The better side goes on the stack last, and is walked first.
                a, b, gain_a, gain_b = b, a, gain_b, gain_a
                promising = (promising >> 1) | (promising & 1) << 1
            peak = max(peak, gain_b)
            if heat < 0:  # The first answer sets the temperature, and staying gets its noise.
                heat = (self.heat + (total >> 8) * self.heat_share) >> 8
                if heat:
                    chosen_merit = heat * self.gumbel[self.draw() & 1023]
            floor: Score = peak - self.slack - (total * self.slack_share >> 8)
            noise: Word = self.draw() if heat else 0
            for _ in range(2):
                if gain_a >= floor:
                    merit: Score = gain_a + heat * self.gumbel[noise & 1023]
                    if merit > chosen_merit:
                        chosen, chosen_gain, chosen_merit = a, gain_a, merit
                    if promising & 1 and a >= self.capacity:
                        visits[size] = Visit(gain_a, a, b, visit.depth + 1)
                        size += 1
                a, b, gain_a = b, a, gain_b
                promising >>= 1
                noise >>= 10
        self.savings -= self.visits - before if allowed else 0
        self.gain += chosen_gain
        return chosen

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def regraft(self, node: cython.int) -> cython.bint:
        """Moves a subtree to its best place."""
        if node == self.top:
            return False
        place = self.walk(node, self.sibling(node), self.above(self.parent[node]))
        if place == node:
            return False
        self.move(node, self.node_at(place))
        return True

    @cython.cfunc
    @cython.nogil
    @cython.inline
    @cython.exceptval(-1, check=False)
    def node_at(self, place: cython.int) -> cython.int:
        """The node below the branch that a walk has chosen. A place further up is a slot."""
        if place == self.root:
            return self.top
        return self.path[place - 2 * self.capacity] if place >= 2 * self.capacity else place

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def sweep(self) -> cython.int:
        """Tries both sides of every branch, and counts the moves."""
        moves: cython.int = 0
        for i in range(self.list_all() - 1, -1, -1):
            if self.stop[0]:
                break
            node = self.order[i]
            moves += self.regraft(node)
            if node >= self.capacity and max(self.first[node], self.second[node]) >= self.capacity:
                rest = self.above(node)  # The other side of the branch moves within this clade.
                place = self.walk(rest, self.first[node], self.second[node])
                if place != rest:
                    self.turn(node, place)
                    moves += 1
        return moves

    def climb(self, max_sweeps: cython.int) -> Score:
        """Takes improving SPR moves until a sweep finds none, and returns the gain."""
        self.gain = self.heat = self.heat_share = 0
        with cython.nogil:
            while max_sweeps and self.sweep():
                max_sweeps -= 1
        return self.gain

    def anneal(self, sweeps: cython.int, heat: Score, share: float, seed: Word) -> Score:
        """Draws SPR moves at a falling temperature, and returns the gain.

        It starts at `heat` plus this share of the total of a walk's first answer, and falls to
        about a third of that.
        """
        assert sweeps > 0 and heat >= 0
        shares: cython.int = round(256 * share)
        self.random = scramble(seed)
        self.gain = 0
        step: Score = heat // (sweeps + sweeps // 2)
        with cython.nogil:
            for done in range(sweeps):
                self.heat = heat - step * done
                self.heat_share = shares - shares * done // (sweeps + sweeps // 2)
                self.sweep()
        return self.gain

    def begin(self, one: cython.int, other: cython.int) -> None:
        """Starts a new tree with two leaves."""
        self.root, self.top, self.known, self.num_leaves = one, other, 0, 2
        self.parent[other] = one
        self.savings = FIRST_SAVINGS
        self.heat = self.heat_share = 0

    def add_leaves(self, leaves: ConstInts, near: ConstInts, bound: Bytes) -> None:
        """Puts each leaf in turn at its best place.

        A leaf's walk starts beside the node `near` it, if that is not -1, and after a stop the leaf
        stays there. But one that is `bound` by a constraint walks on, whatever it loses on the way.
        """
        assert self.num_leaves + leaves.shape[0] <= self.capacity == near.shape[0] == bound.shape[0]
        slack: Score = self.slack
        most_visits = self.most_visits
        unlimited: Score = 1 << SCORE_BITS
        with cython.nogil:
            for i in range(leaves.shape[0]):
                joint = self.capacity + self.num_leaves - 2
                self.attach(leaves[i], joint, self.start_at(near[leaves[i]]))
                self.num_leaves += 1
                self.slack = unlimited if bound[leaves[i]] else slack
                self.most_visits = 0 if bound[leaves[i]] else most_visits
                if bound[leaves[i]] or not self.stop[0]:
                    self.regraft(leaves[i])
        self.slack, self.most_visits = slack, most_visits

    def scout(self, leaves: ConstInts, near: Ints) -> None:
        """Moves `near` to where `add_leaves` would put each leaf alone, and changes no state."""
        with cython.nogil:
            for i in range(leaves.shape[0]):
                if self.stop[0]:
                    break
                beside = self.start_at(near[leaves[i]])
                place = self.walk(leaves[i], beside, self.above(beside))
                near[leaves[i]] = beside if place == leaves[i] else self.node_at(place)

    @cython.cfunc
    @cython.nogil
    @cython.inline
    @cython.exceptval(-1, check=False)
    def start_at(self, near: cython.int) -> cython.int:
        return self.top if near < 0 or near == self.root else near

    def preorder(self) -> NDArray[np.int32]:
        """The nodes, parents first."""
        return np.array(self.order[: self.list_all()])

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def price(self, node: cython.int, target: cython.int) -> cython.int:
        """Adds to `gain` what moving `node` beside `target`, which is no ancestor, would change."""
        support = cython.declare(Answer)
        behind, ahead = self.sibling(node), self.above(self.parent[node])
        self.refresh(node)
        self.refresh(behind)
        self.stamp += 1
        step = target  # Marks the way from the target up to the path above `node`.
        while step != self.root and not (
            self.on_path(step) and self.depth[step] <= self.depth[self.parent[node]]
        ):
            self.mark[step] = self.stamp
            step = self.parent[step]
        if self.mark[behind] == self.stamp:
            behind, ahead = ahead, behind
        self.criterion.lift(node)
        depth: cython.int = 0
        while ahead != target:
            a, b = self.first[ahead], self.second[ahead]
            if self.mark[a] != self.stamp:
                a, b = b, a
            self.criterion.step(depth, behind, a, b, support)
            self.gain += support[1] - support[0]
            ahead, behind = a, b
            depth += 1
        return 0

    # Sectors and fusing

    def sectors(self, size: cython.int, seed: Word) -> list[Sector]:
        """Cuts the tree into sectors of about `size` leaves, upper sectors first.

        Each sector is its top node, its joins, and the node that each of its leaves stands for.
        Leaf 0 stands for all that is above the top.
        """
        self.random = scramble(seed)
        count = self.list_all()
        leaves: Ints = np.ones(2 * self.capacity, np.int32)
        tops = []
        top: cython.int
        for i in range(count - 1, -1, -1):
            node = self.order[i]
            if node < self.capacity:
                continue
            a, b = self.first[node], self.second[node]
            if leaves[a] + leaves[b] > size // 2 + cython.cast(cython.int, self.draw() % size):
                cut = a if leaves[a] > leaves[b] else b
                if leaves[cut] > 2 and self.num_leaves > size:
                    tops.append(cut)
                    self.mark[cut] = self.stamp
                    leaves[cut] = 1
            leaves[node] = leaves[a] + leaves[b]
        sectors = []
        for top in [self.top, *reversed(tops)]:
            self.mark[top] = 0
            count = self.list_nodes(top)
            if count > 3:
                sectors.append((top, *self.outline(count, True)))
        return sectors

    def narrow(self, whole: Climber, top: cython.int, leaves: Ints) -> None:
        """Makes this criterion the problem of a sector of another climber's tree."""
        assert leaves.shape[0] <= self.capacity
        with cython.nogil:
            leaves[0] = whole.above(top)
            whole.refresh(top)
            self.criterion.narrow(whole.criterion, cython.address(leaves[0]), leaves.shape[0])

    def fuse(
        self, joins: IntTable, least: Score, top: cython.int = -1, leaves: Ints | None = None
    ) -> tuple[int, int]:
        """Takes over another tree in each region where that gains `least` or more.

        A region lies between clades that both trees have. The other tree must hang from the same
        leaf as this one, or stand for the sector with this `top` and these `leaves`. Returns the
        gain, and the sector's new top.
        """
        count: cython.int = joins.shape[0] + 2
        twin: Ints = np.arange(2 * count - 2, dtype=np.int32)
        assert count == (self.num_leaves if leaves is None else leaves.shape[0])
        if leaves is None:
            top = self.top
        else:
            twin[:count] = leaves
        shared: Bytes = self.match(joins, top, twin)
        region: Ints = np.empty(count, np.int32)
        undo: IntTable = np.empty((count, 2), np.int32)
        total: Score = 0
        with cython.nogil:
            for last in range(count, 2 * count - 2):
                if not shared[last]:
                    continue
                region[0] = last
                size: cython.int = 1
                done: cython.int = 0
                while done < size:
                    for side in range(2):
                        if not shared[joins[region[done] - count, side]]:
                            region[size] = joins[region[done] - count, side]
                            size += 1
                    done += 1
                self.gain = done = 0  # Makes its joins from below, and undoes them if they lose.
                for i in range(size - 1, -1, -1):
                    a, b = twin[joins[region[i] - count, 0]], twin[joins[region[i] - count, 1]]
                    if self.parent[a] != self.parent[b]:
                        undo[done, 0], undo[done, 1] = a, self.sibling(a)
                        done += 1
                        self.price(a, b)
                        self.move(a, b)
                    if i:
                        twin[region[i]] = self.parent[a]
                    elif self.gain >= least:
                        twin[last] = self.parent[a]
                        total += self.gain
                        done = 0
                for i in range(done - 1, -1, -1):
                    self.move(undo[i, 0], undo[i, 1])
        return total, twin[2 * count - 3]

    @cython.cfunc
    def match(self, joins: IntTable, top: cython.int, twin: Ints) -> Bytes:
        """Marks the other tree's clades that this one has, and notes their nodes in `twin`."""
        count: cython.int = joins.shape[0] + 2
        shared: Bytes = np.zeros(2 * count - 2, np.uint8)
        theirs: Words = np.empty(2 * count - 2, np.uint64)
        ours: Words = np.empty(2 * self.capacity, np.uint64)
        by_hash = {}
        self.stamp += 1
        for row in range(count - 2):
            for side in range(2):
                child: cython.int = joins[row, side]
                if child < count:
                    shared[child] = True
                    theirs[child] = ours[twin[child]] = scramble(child)
                    self.mark[twin[child]] = self.stamp
            theirs[count + row] = theirs[joins[row, 0]] + theirs[joins[row, 1]]
            by_hash[theirs[count + row]] = count + row
        for i in range(self.list_nodes(top) - 1, -1, -1):
            node: cython.int = self.order[i]
            if self.mark[node] != self.stamp:
                ours[node] = ours[self.first[node]] + ours[self.second[node]]
                found: cython.int = by_hash.get(ours[node], -1)
                if found >= 0:
                    shared[found], twin[found] = True, node
        return shared
