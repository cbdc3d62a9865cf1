"""Matrix representation with likelihood (Nguyen, Mirarab & Warnow 2012), under the CFN model."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from mlsupertree.methods.mrl.cfn import CfnClimber, Sites, check_size
from mlsupertree.methods.mrl.ratchet import maximise_cfn
from mlsupertree.methods.mrp.objective import Parsimony
from mlsupertree.monitor import Monitor
from mlsupertree.search.engine import SearchOptions
from mlsupertree.search.whole_tree import WholeTreeObjective
from mlsupertree.splits.matrix import Matrix
from mlsupertree.trees.profile import Profile
from mlsupertree.trees.topology import Topology, node_numbers
from mlsupertree.trees.tree import NULL, Tree

QUICK_CELLS = 5_000_000  # Up to here, a close fit of the lengths takes only seconds.


class MatrixLikelihood(WholeTreeObjective):
    """The sources share the tree's lengths, so each one's term depends on the others' weights."""

    name = "mrl"
    description = "weighted log-likelihood of the Baum-Ragan matrix under the CFN model"
    maximise = True
    precision = 1e-8  # The lengths are fitted only so closely.

    def __init__(self, profile: Profile) -> None:
        super().__init__(profile)
        matrix = Matrix.of(profile)
        check_size(len(profile.taxa), matrix.num_columns)
        states = np.full((len(profile.taxa), matrix.num_columns), NULL, np.int8)
        for taxon, row in zip(matrix.row_taxa, matrix.rows(), strict=True):
            states[taxon] = np.where(row == ord("?"), np.int8(NULL), row == ord("1"))
        self.sites = Sites(states, matrix.weights)
        self._input_of_column = matrix.tree
        self._hurried = False
        self._last: tuple[Tree, NDArray[np.float64]] | None = None

    def guide(self) -> Parsimony:
        return Parsimony(self.profile)

    def climber(self, topology: Topology) -> CfnClimber:
        return CfnClimber(self.sites, topology)

    def climb(
        self, tree: Tree, options: SearchOptions, constraint: Tree | None, monitor: Monitor
    ) -> Tree:
        best = maximise_cfn(
            self.sites,
            tree,
            seed=options["seed"],
            effort=options["effort"],
            constraint=constraint,
            monitor=monitor,
            close_fit=False,
        ).tree
        return best.stripped()

    def hurry(self) -> None:
        """After a stop, a large matrix gets only a rough fit, and its score says so."""
        if self.sites.tips.size > QUICK_CELLS and not self._hurried:
            self._hurried = True
            self.description += ", at least: the lengths are only roughly fitted"

    def fitted(self, tree: Tree) -> CfnClimber:
        """The best lengths found for a tree, which may have polytomies. Its own play no part."""
        binary, added = _resolved(tree)
        climber = self.climber(Topology.of(binary))
        if self._hurried and not len(added):
            climber.fit_roughly()
        else:
            climber.refit(_edges_above(climber.topology, binary, added))
        return climber

    def input_scores(self, tree: Tree) -> NDArray[np.float64]:
        if self._last is None or self._last[0] is not tree:
            logs = self.fitted(tree).column_logs()
            terms = np.bincount(self._input_of_column, logs, self.profile.num_trees)
            self._last = tree, terms.astype(np.float64)
        return self._last[1]


def _resolved(tree: Tree) -> tuple[Tree, NDArray[np.intp]]:
    """A binary tree with each polytomy made a ladder, and the nodes that this added."""
    unjoined = np.bincount(tree.parent[:-1], minlength=tree.num_nodes).tolist()
    unjoined[-1] -= 1  # The top keeps three children.
    children: list[list[int]] = [[] for _ in unjoined]
    parent: list[int] = []
    taxon: list[int] = []
    added = []

    def add(below: list[int], label: int) -> int:
        for child in below:
            parent[child] = len(parent)
        parent.append(NULL)
        taxon.append(label)
        return len(parent) - 1

    for node, (above, label) in enumerate(zip(tree.parent, tree.taxon, strict=True)):
        children[above].append(add(children[node], label))
        if above != NULL and len(children[above]) == 2 and unjoined[above] > 2:
            added.append(add(children[above], NULL))
            children[above] = added[-1:]
            unjoined[above] -= 1
    binary = Tree.bare(tree.taxa, np.array(parent, np.int32), np.array(taxon, np.int32))
    return binary, np.array(added, np.intp)


def _edges_above(topology: Topology, tree: Tree, nodes: NDArray[np.intp]) -> NDArray[np.bool_]:
    """Marks both ends of the branches above some nodes, in the shape of `neighbours`."""
    number = node_numbers(tree)
    lower, upper = number[nodes], number[tree.parent[nodes]]
    marked = np.zeros(topology.neighbours.shape, np.bool_)
    for near, far in (lower, upper), (upper, lower):
        marked[near, np.argmax(topology.neighbours[near] == far[:, None], axis=1)] = True
    return marked
