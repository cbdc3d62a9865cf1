"""The protocol of criteria that can only score a whole tree.

`input_scores` and `guide` are all that such a criterion must have. To be faster it can override
`Rescorer.rescore`, which sees only the source trees that a move changes, `SourceClimber.moves`,
to propose few moves and the best first, or all of `WholeTreeClimber`.
"""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from mlsupertree.monitor import Monitor
from mlsupertree.search.engine import Found, SearchOptions
from mlsupertree.search.objective import LocalObjective, Objective
from mlsupertree.trees.spans import owners
from mlsupertree.trees.topology import Marks, Move, Topology
from mlsupertree.trees.tree import NULL, Tree


class WholeTreeClimber(ABC):
    """A tree on its way uphill, with whatever a criterion remembers about it."""

    topology: Topology
    score: float
    radii: tuple[int, ...] = (1, 4)  # The polisher climbs with moves of each reach in turn.

    def moves(self, joint: int, subtree: int, radius: int) -> Iterable[Move]:
        """The moves of one subtree to try, in order. The first that succeeds ends the list."""
        return self.topology.moves(joint, subtree, radius)

    @abstractmethod
    def attempt(self, move: Move) -> bool:
        """Makes the move, and updates `topology` and `score`, only if the score gets better."""

    def settle(self) -> None:  # noqa: B027
        """Refits any parameters, before each pass over the tree. It must not worsen the score."""

    def tree(self) -> Tree:
        return self.topology.tree()


class Rescorer(Objective):
    """The terms as a climb sees them."""

    def rescore(
        self, tree: Tree, inputs: NDArray[np.intp], before: NDArray[np.float64]
    ) -> NDArray[np.float64] | None:
        """The terms of some source trees after a move, which were `before` until then.

        It may give up, with `None`, once it knows that their weighted sum is no better.
        """
        return self.input_scores(tree)[inputs]


class WholeTreeObjective(Rescorer):
    """An objective for the polisher."""

    @abstractmethod
    def guide(self) -> LocalObjective:
        """The fast criterion whose best tree the polisher starts from."""

    def follow(self, monitor: Monitor) -> None:
        """Learns which monitor will stop the search, for scoring that is slow enough to heed it."""

    def hurry(self) -> None:
        """Learns that the search was stopped, and that its tree is wanted soon."""

    def climb(
        self, tree: Tree, options: SearchOptions, constraint: Tree | None, monitor: Monitor
    ) -> Tree:
        from mlsupertree.search.polish import polish

        return polish(self, tree, constraint=constraint, monitor=monitor).tree

    def best_of_all(
        self, starts: list[Tree], effort: float, constraint: Tree | None, monitor: Monitor
    ) -> Found | None:
        """The outcome of trying every tree, if that is feasible."""
        return None

    def climber(self, topology: Topology) -> WholeTreeClimber:
        return SourceClimber(self, topology)


class SourceClimber(WholeTreeClimber):
    """For terms that depend only on the supertree pruned to the source tree's taxa."""

    def __init__(self, objective: Rescorer, topology: Topology) -> None:
        self.objective = objective
        profile = objective.profile
        trees = profile.trees
        owner = owners(trees)
        counts = (trees.taxon != NULL) & (profile.weights[owner] > 0)
        holds = np.zeros((len(profile.taxa), len(trees)), np.bool_)
        holds[trees.taxon[counts], owner[counts]] = True
        packed = np.packbits(holds, axis=1, bitorder="little")
        self._inputs_of_taxon = [int.from_bytes(row.tobytes(), "little") for row in packed]
        self.terms = np.array(objective.input_scores(topology.tree()), np.float64)
        self.arrive(topology)

    def arrive(self, topology: Topology) -> None:
        self.topology = topology
        self.score = math.fsum(self.objective.profile.weights * self.terms)
        self._inputs = Marks(topology, self._inputs_of_taxon)

    def changed_inputs(self, move: Move) -> NDArray[np.intp]:
        """The source trees, of weight above zero, on whose taxa the move changes the tree."""
        mask = 0
        for s, u, a, b in self._inputs.crossings(move):
            mask |= s & u & a & b
        packed = np.frombuffer(mask.to_bytes(len(self.terms) // 8 + 1, "little"), np.uint8)
        return np.flatnonzero(np.unpackbits(packed, bitorder="little"))

    def attempt(self, move: Move) -> bool:
        inputs = self.changed_inputs(move)
        if not len(inputs):
            return False
        topology = self.topology.moved(move)
        before = self.terms[inputs]
        after = self.objective.rescore(topology.tree(), inputs, before)
        if after is None:
            return False
        terms = self.terms.copy()
        terms[inputs] = after
        if self.objective.gain(self.terms, terms) <= 0:
            return False
        self.terms = terms
        self.arrive(topology)
        return True
