"""The trees that are as good as the best one found."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from mlsupertree.monitor import Monitor
from mlsupertree.search.engine import Found
from mlsupertree.search.exact import all_trees, best_trees
from mlsupertree.search.objective import LocalObjective, Objective
from mlsupertree.search.polish import Polisher
from mlsupertree.search.ties import LEAPS, wander
from mlsupertree.search.whole_tree import SourceClimber, WholeTreeObjective
from mlsupertree.splits.concordance import Verdict, verdicts
from mlsupertree.table import Table
from mlsupertree.trees import surgery
from mlsupertree.trees.sums import subtree_sums
from mlsupertree.trees.topology import Marks, Topology
from mlsupertree.trees.tree import NULL, Forest, Tree
from mlsupertree.uncertainty.unstable import unstable_groups

MAX_TIES = 10_000
SAMPLE_NODES = 1 << 20  # Unless told otherwise, a sample of large trees stops at so many nodes.
PATIENCE = 50  # A walk ends after so many steps with no new tree, and one more per tree found.
MOST_STEPS = 4  # times the default size of a sample, while its consensus is still losing branches
EXACT_WORK = 2e9  # for branch and bound, about two seconds
MAX_SCORINGS = 300  # of whole trees; past them, a walk scores only splits that it has not tried
ALL_TREES_UP_TO = 7  # taxa, which have 945 trees


@dataclass(frozen=True, eq=False)
class Ties:
    """Distinct binary trees of one score. The first is the result."""

    trees: Forest
    count: int | None  # of all the best trees, listed or not; None if these are a sample
    share: NDArray[np.float64]  # per node of the first tree: of the trees that have its branch
    finished: bool = True  # If not, no branch is known to be in all, and their shares are nan.

    @property
    def consensus(self) -> Tree:
        """The strict consensus; of all the best trees if their count is known."""
        return surgery.collapse(self.trees[0], self.share != 1)

    @cached_property
    def unstable(self) -> Table:
        """Taxa without which the listed trees are all one. Those of a group move together."""
        groups = unstable_groups(self.trees)
        return Table(
            {
                "taxon": [self.trees.taxa[taxon] for group in groups for taxon in group],
                "group": [rank + 1 for rank, group in enumerate(groups) for _ in group],
                "group_size": [len(group) for group in groups for _ in group],
            }
        )


def find_ties(
    objective: Objective,
    found: Found,
    constraint: Tree | None,
    limit: int | None,
    seed: int,
    monitor: Monitor,
) -> Ties | Tree:
    """The ties of the found tree, or else a better tree that turned up among them."""
    first = found.tree.stripped()
    trees = {first.key: first}
    if len(first.taxa) < 4:
        return Ties(Forest.of([first]), 1, np.ones(first.num_nodes))
    optima = found.optima
    if optima is None and isinstance(objective, LocalObjective):
        optima = best_trees(objective, constraint, EXACT_WORK, monitor)
        if optima and not objective.are_best([first, optima[0]])[0]:
            return optima[0]
    if optima:
        limit = min(limit or MAX_TIES, optima.count)
        # Ranks at even steps spread the list over all the optima.
        for rank in range(limit):
            if len(trees) < limit:
                tree = optima[rank * optima.count // limit]
                trees.setdefault(tree.key, tree)
        masks = subtree_sums(first, np.where(first.taxon == NULL, 0, 2.0**first.taxon))
        share = optima.shares()[masks.astype(np.int64)]
        return Ties(Forest.of(list(trees.values())), optima.count, share)
    if found.tied:
        every = Forest.of(found.tied)
        listed = every.take(np.arange(min(limit or MAX_TIES, len(every))))
        return Ties(listed, len(every), _counts(first, every) / len(every))
    if isinstance(objective, LocalObjective):
        walk = wander(objective, first, constraint, seed, monitor)
    else:
        assert isinstance(objective, WholeTreeObjective)
        walk = _walk(objective, first, constraint, seed, monitor)
    return _sample(objective, first, walk, limit, monitor)


def _sample(
    objective: Objective, first: Tree, walk: Iterator[Tree], limit: int | None, monitor: Monitor
) -> Ties | Tree:
    """Once the list is full, the walk goes on until half of it has cost the consensus nothing."""
    usual = min(MAX_TIES, max(100, SAMPLE_NODES // first.num_nodes))
    limit = limit or usual
    terms, listed, met = objective.input_scores(first), [first], {hash(first.key)}
    agreeing = np.ones(first.num_nodes, np.int64)
    steps = last_new = last_loss = 0
    while steps - last_new <= PATIENCE + len(met) and (
        len(met) <= limit or steps < min(2 * last_loss + PATIENCE, MOST_STEPS * usual)
    ):
        new = []
        for tree in islice(walk, PATIENCE):
            if monitor.stopped:
                break
            if (key := hash(tree.key)) not in met:
                met.add(key)
                new.append(tree)
        steps += PATIENCE
        if new:
            # A walk never loses, so a gain still shows in the last tree.
            if objective.gain(terms, objective.input_scores(new[-1])) > 0:
                return new[-1]
            counts = _counts(first, Forest.of(new))
            if (counts[agreeing == len(met) - len(new)] < len(new)).any():
                last_loss = steps
            agreeing, last_new = agreeing + counts, steps
            listed += new[: limit - len(listed)]
        if monitor.stopped:
            return Ties(Forest.of(listed), None, np.where(_branches(first), np.nan, 1), False)
    return Ties(Forest.of(listed), None, agreeing / len(met))


def _branches(tree: Tree) -> NDArray[np.bool_]:
    return (tree.taxon == NULL) & (tree.parent != NULL)


def _counts(tree: Tree, trees: Forest) -> NDArray[np.int64]:
    """Per node, how many of the trees have its branch."""
    return np.where(_branches(tree), verdicts(tree, trees).counts()[:, Verdict.AGREES], len(trees))


def _walk(
    objective: WholeTreeObjective, tree: Tree, constraint: Tree | None, seed: int, monitor: Monitor
) -> Iterator[Tree]:
    """The ties among some candidates, and then a tree after each pass of NNIs that lose nothing.

    The candidates are all trees if they are few, and else good ones under the guide's criterion.
    """
    terms = objective.input_scores(tree)
    changes = {tree.key: 0}

    def change(other: Tree) -> int:
        if other.key not in changes:
            changes[other.key] = objective.gain(terms, objective.input_scores(other))
        return changes[other.key]

    if few := len(tree.taxa) <= ALL_TREES_UP_TO:
        candidates = all_trees(tree.taxa, constraint)
    else:
        candidates = islice(wander(objective.guide(), tree, constraint, seed, monitor), LEAPS)
    for other in candidates:
        if monitor.stopped:
            return
        if change(other) >= 0:
            yield other
            if change(other):
                return
    if few:
        return

    rng, guard = np.random.RandomState(seed), Polisher(constraint)
    topology, bits = Topology.of(tree), [1 << taxon for taxon in range(len(tree.taxa))]
    climber, marks = objective.climber(topology), Marks(topology, bits)
    tried: set[int] = set()
    while True:
        for joint in rng.permutation(topology.joints).tolist():
            sides = topology.links[joint]
            moves = [move for side in sides for move in topology.moves(joint, side, 1)]
            if monitor.stopped:
                return
            if (pick := rng.randint(len(moves) + 1)) == len(moves):
                continue
            move = moves[pick]
            if not guard.allows(topology, move):
                continue
            moved = topology.moved(move)
            # A move that no source tree can see is free.
            if not isinstance(climber, SourceClimber) or len(climber.changed_inputs(move)):
                if marks.topology is not topology:
                    marks = Marks(topology, bits)
                ((s, u, a, b),) = marks.crossings(move)
                split = min(s | a, u | b)
                if len(changes) > MAX_SCORINGS and split in tried:
                    continue
                tried.add(split)
                if change(other := moved.tree()) < 0:
                    continue
                if change(other):
                    yield other
                    return
            topology = moved
            if isinstance(climber, SourceClimber):
                climber.arrive(topology)
        yield topology.tree()
