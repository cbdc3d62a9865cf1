"""Finds events of gene flow among the paths of a species tree.

A path between two forks has two subtrees at each end, and under the coalescent their two rival
quartets are equally frequent. Gene flow closes a cycle, and upsets that balance on just the paths
that lie within the cycle. So an event is a longest unbalanced path, and accounts for all within it.

A path is written as its two *ends*: the subtrees that its last branches lead into.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mlsupertree.arrays import Floats, Indices
from mlsupertree.methods.quartets.flow.symmetry import Symmetry, p_values
from mlsupertree.trees.spans import first_nodes
from mlsupertree.trees.sums import clade_sizes
from mlsupertree.trees.tree import NULL, Tree

# All paths are tested if they are no more than this, which holds up to 57 taxa...
FEW_PATHS = 1500
# ...and else those of up to so many branches, and the extensions of any with this deviate.
NEAR, FOLLOWED_Z = 2, 2.0
# An event takes in a further branch at this deviate. In simulation, 2.5 to 4 do about as well.
EXTENDING_Z = 3.0
# One reading of an event beats another by so much in squared deviates: a likelihood ratio near 20.
DECISIVE = 6.0
# If AC|BD is in excess and subtree i received the genes, row i has the signs of `with_the_rest`.
_SIGNS = np.array([[0, 1, -1, 1], [1, 0, 1, -1], [-1, 1, 0, 1], [1, -1, 1, 0]])


class Reading(NamedTuple):
    """`subtrees` are the likeliest recipient, its neighbour, the donor, and its neighbour."""

    subtrees: list[int]
    paired: bool  # whether the quartets rule out that the two neighbours exchanged the genes
    directed: bool
    share: float
    frequencies: Floats  # of the recipient with its neighbour, the donor, the donor's neighbour
    genes: float


class Event(NamedTuple):
    reading: Reading
    branches: Indices  # the nodes below those of its path
    p_value: float
    q_value: float


class Scan:
    """The tests of a tree's paths. Paths end at a polytomy, and are not tested there."""

    def __init__(self, symmetry: Symmetry) -> None:
        self.symmetry, self.tree = symmetry, symmetry.tree
        self.halves = _halves(self.tree)
        self.first = first_nodes(self.tree.parent)
        forked = self.halves[:, 0] != NULL
        self.branch_nodes = np.flatnonzero(forked[::2] & forked[1::2])
        ends = 2 * self.branch_nodes[:, None] + np.arange(2)
        counts = _path_counts(self.halves, ends)
        found: list[tuple[Indices, Floats, Indices]] = [
            (ends[:0], np.empty(0), np.empty(0, np.intp))
        ]
        while len(ends):
            z, steps = symmetry.of(self._subtrees(ends)).z, len(found)
            found.append((ends, z, np.full(len(z), steps)))
            whole = steps < NEAR or counts.sum() <= FEW_PATHS
            ends = self._extended(ends if whole else ends[np.abs(z) > FOLLOWED_Z])
        self.ends, self.z, self.steps = map(np.concatenate, zip(*found, strict=True))
        self.row = {pair: row for row, pair in enumerate(map(tuple, self.ends.tolist()))}
        # Every path has its part of the error rate, tested or not. The few short ones have more.
        self.penalty = self.steps**2 * np.sum(counts / np.arange(1, len(counts) + 1) ** 2)

    def _subtrees(self, ends: Indices) -> Indices:
        return self.halves[ends].reshape(-1, 4)

    def _extended(self, ends: Indices) -> Indices:
        """The paths that are one branch longer, with neighbours in the tree near each other."""
        longer = np.column_stack([self._subtrees(ends).ravel(), np.repeat(ends[:, ::-1], 2)])
        return np.unique(np.sort(longer[self.halves[longer[:, 0], 0] != NULL]), axis=0)

    def events(self, rate: float, root: int | None) -> list[Event]:
        """The strongest first. `root` is the node below the root's branch, if that is known.

        Benjamini and Hochberg's rule counts events here. Were it to count tests, the dozens that
        one true event upsets would let false events in.
        """
        p, forks = np.nan_to_num(p_values(self.z), nan=np.inf), self._forks(self.ends)
        events: list[Event] = []
        while len(p) and (adjusted := p * self.penalty).min() <= rate * (len(events) + 1):
            best = int(np.lexsort((-np.abs(self.z), adjusted))[0])
            row, reading = self._longest(best, root)
            on_path = self._passes(forks[[row]], np.arange(self.tree.num_nodes))[0]
            path = np.flatnonzero(on_path)
            events.append(Event(reading, path[:-1], p[best], adjusted[best] / (len(events) + 1)))
            p[on_path[forks].all(axis=1)] = np.inf
            # A path that meets this one must hold up without the taxa that moved.
            hopeful = np.flatnonzero(p * self.penalty <= rate * len(self.branch_nodes))
            if len(met := hopeful[self._passes(forks[hopeful], path).any(axis=1)]):
                again = self.symmetry.of(self._subtrees(self.ends[met]), reading.subtrees[0])
                p[met] = np.maximum(p[met], np.nan_to_num(p_values(again.z), nan=np.inf))
        q = np.minimum.accumulate([event.q_value for event in reversed(events)])[::-1]
        return [event._replace(q_value=value) for event, value in zip(events, q, strict=True)]

    def _forks(self, ends: Indices) -> Indices:
        return np.where(ends & 1, self.tree.parent[ends >> 1], ends >> 1)

    def _below(self, node: Indices, above: Indices) -> NDArray[np.bool_]:
        return (self.first[above] <= node) & (node <= above)

    def _passes(self, forks: Indices, nodes: Indices) -> NDArray[np.bool_]:
        """By path and node, whether the path passes through the node."""
        one, other = (self._below(forks[:, [side]], nodes) for side in range(2))
        top = forks.max(axis=1)
        while (low := ~self._below(forks.min(axis=1), top)).any():
            top[low] = self.tree.parent[top[low]]
        return (one != other) | (nodes == top[:, None])

    def _longest(self, row: int, root: int | None) -> tuple[int, Reading]:
        """Once the partners are known, a path grows only into them, and not into another event."""
        while True:
            reading = self._read(row, root)
            ways = reading.subtrees[::2] if reading.paired else reading.subtrees
            longer = self._extended(self.ends[[row]]).tolist()
            rows = [self.row.get((a, b)) for a, b in longer if a in ways or b in ways]
            strong = [each for each in rows if each and abs(self.z[each]) > EXTENDING_Z]
            if not strong:
                return row, reading
            row = max(strong, key=lambda each: abs(self.z[each]))

    def _read(self, row: int, root: int | None) -> Reading:
        """Which of the four subtrees moved. The taxa between the ends tell, if there are any."""
        four = self._subtrees(self.ends[[row]])[0]
        four = four if self.z[row] > 0 else four[[0, 1, 3, 2]]
        tested = self.symmetry.with_the_rest(four)
        fit = (np.fmax(_SIGNS * tested.z[:4], 0) ** 2).sum(axis=1)
        sizes = clade_sizes(self.tree)[four >> 1]
        sizes = np.where(four & 1, len(self.tree.tips) - sizes, sizes)
        # Where the quartets cannot tell, a lineage is likelier than all that lies outside one.
        if root is None:
            outside = 2 * sizes > sizes.sum()
        else:
            outside = (self._below(np.array(root), four >> 1) != four & 1) | (four >> 1 == root)
        partner = np.arange(4) ^ 2  # Ties go to the smaller pair, and then to its smaller member.
        prior = DECISIVE * (outside + outside[partner] / 2) + (sizes + sizes[partner]) / sizes.sum()
        mover = int(np.argmax(fit - prior - 1e-3 * sizes / sizes.sum()))
        order = np.arange(4) ^ mover
        lead = fit[mover] - fit[order]
        # The excess of each parent's resolution is its share of the genes, less lineage sorting.
        tree, donor, neither = tested.frequencies[[4, order[3]]].T
        minor, major = (max(np.nanmax(each - neither), 0) for each in (donor, tree))
        return Reading(
            four[order].tolist(),
            bool(min(lead[1], lead[3]) > DECISIVE),
            bool(lead[1:].min() > DECISIVE),
            float(minor / (minor + major)),
            tested.frequencies[4],
            float(tested.genes[4]),
        )


def _halves(tree: Tree) -> Indices:
    """The two subtrees into which each forks, or `NULL` at a tip or a polytomy."""
    leaving: list[list[int]] = [[] for _ in range(tree.num_nodes)]
    for node, parent in enumerate(tree.parent[:-1].tolist()):
        leaving[parent].append(2 * node)
        leaving[node].append(2 * node + 1)
    halves = np.full((2 * tree.num_nodes, 2), NULL, np.intp)
    for three in leaving:
        if len(three) == 3:
            for back in three:
                halves[back ^ 1] = [each for each in three if each != back]
    return halves


def _path_counts(halves: Indices, branches: Indices) -> Floats:
    """The number of paths of one branch, of two, and so on."""
    arriving: NDArray[Any] = np.zeros(len(halves))
    counts = []
    arriving[branches] = 1
    forked = np.flatnonzero(halves[:, 0] != NULL)
    while total := arriving[forked].sum():
        counts.append(total / 2)
        arriving = np.bincount(halves[forked].ravel(), np.repeat(arriving[forked], 2), len(halves))
    return np.array(counts)
