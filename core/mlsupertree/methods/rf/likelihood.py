"""The exact RF likelihood of a profile, as a figure for one tree and as a criterion to climb."""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from mlsupertree.methods.rf.beta import fit_beta
from mlsupertree.methods.rf.exponential import Terms
from mlsupertree.methods.rf.objective import RobinsonFoulds
from mlsupertree.search.whole_tree import Rescorer, SourceClimber, WholeTreeObjective
from mlsupertree.splits.concordance import Verdict, verdicts
from mlsupertree.trees.overlap import informative
from mlsupertree.trees.profile import Profile
from mlsupertree.trees.topologies import topologies
from mlsupertree.trees.topology import Marks, Move, Topology, node_numbers
from mlsupertree.trees.tree import Tree

# The climb skips a move that loses more on conflicts than it could win back on shape, which is
# taken to be so many log units for each source tree that it changes. This is a rule of thumb.
SHAPE_ALLOWANCE = 0.7
# Where many sources decide a branch, a sample of them shows what shape can win, within a margin.
SHAPE_SAMPLE = 24
SHAPE_MARGIN = 0.05
# A move that changes so many sources is costly to measure. One longer than an NNI is dropped if a
# sample of them gains nothing, within so many standard errors. And a move is not tried again on the
# same subtrees if it changed nothing, or lost more than changes elsewhere were seen to win back.
MANY_SOURCES, SAMPLE_ERRORS = 4 * SHAPE_SAMPLE, 3
TIE, CLEAR_LOSS = 1e-9, 10.0
ALL_MOVES_UP_TO = 12  # taxa


@dataclass(frozen=True, eq=False)
class Likelihood:
    """Source tree `i` has the rate `beta * weight[i]`. One with no weight or no split adds nothing.

    The trees of a sample have their study's rate, and add the mean of their log-likelihoods.
    """

    beta: float
    estimated: bool
    input_logs: NDArray[np.float64]
    conflicts: NDArray[np.int64]  # per source tree, the pruned tree's splits that contradict it

    @property
    def log_likelihood(self) -> float:
        return math.fsum(self.input_logs) + 0.0


def likelihood(profile: Profile, tree: Tree, beta: float | None = None) -> Likelihood:
    """Of a binary tree on all of a single-copy profile's taxa. With no beta, it is estimated."""
    chosen = np.flatnonzero(informative(profile))
    shares = profile.shares[chosen]
    terms = Terms.of(tree, profile.trees, chosen, profile.weights[chosen] / shares)
    terms = replace(terms, shares=shares)
    rate = fit_beta(terms) if beta is None else beta
    logs, conflicts = np.zeros(profile.num_trees), np.zeros(profile.num_trees, np.int64)
    logs[chosen], conflicts[chosen] = shares * terms.logs(rate), terms.conflicts
    return Likelihood(rate, beta is None, logs, conflicts)


class ExactLikelihood(WholeTreeObjective):
    """The weights act through beta, so a source's term is its log-likelihood over its weight."""

    name = "rf-likelihood"
    description = "log-likelihood under the exponential model of Robinson-Foulds distance"
    maximise = True

    def __init__(self, profile: Profile, beta: float | None = None) -> None:
        """With no beta, each tree is scored at its own best beta."""
        super().__init__(profile)
        self.beta = beta

    def input_scores(self, tree: Tree) -> NDArray[np.float64]:
        return self.per_weight(likelihood(self.profile, tree, self.beta))

    def per_weight(self, found: Likelihood) -> NDArray[np.float64]:
        weights = self.profile.weights
        return found.input_logs / np.where(weights > 0, weights, 1)

    def guide(self) -> RobinsonFoulds:
        return RobinsonFoulds(self.profile)

    def climber(self, topology: Topology) -> SourceClimber:
        return _Climber(self, topology)


class _AtFixedBeta(Rescorer):
    """What a climber knows between two fits of beta."""

    maximise = True
    change: float  # in log-likelihood, by the move that was last measured

    def __init__(self, objective: ExactLikelihood, tree: Tree) -> None:
        super().__init__(objective.profile)
        self.objective = objective
        self.votes = informative(self.profile)
        self.tips = self.profile.trees.num_tips
        self.rates = self.profile.weights / np.where(self.votes, self.profile.shares, 1)
        # The first source tree with the same tree and weight, which is measured for all its copies.
        _, level = np.unique(self.rates, return_inverse=True)
        keys = level * len(level) + topologies(self.profile.trees).kind
        _, first, kind = np.unique(keys, return_index=True, return_inverse=True)
        self.original = first[kind]
        self.tried: set[int] = set()  # hashes of the trees tried since the last move or fit
        self.refit(tree)

    def refit(self, tree: Tree) -> None:
        found = likelihood(self.profile, tree, self.objective.beta)
        self.beta, self.conflicts = found.beta, found.conflicts
        self.terms = self.objective.per_weight(found)
        self.tried.clear()

    def input_scores(self, tree: Tree) -> NDArray[np.float64]:
        return self.terms

    def rescore(
        self, tree: Tree, inputs: NDArray[np.intp], before: NDArray[np.float64]
    ) -> NDArray[np.float64] | None:
        if (key := hash(tree.key)) in self.tried:
            return None
        self.tried.add(key)
        if (measured := self.promising(tree, inputs)) is None:
            self.change = -math.inf
            return None
        (terms, place), voting = measured, self.votes[inputs]
        self.proposed = inputs[voting], terms.conflicts[place]
        after = before.copy()
        after[voting] = (terms.logs(self.beta) / terms.weights)[place]
        self.change = math.fsum(self.profile.weights[inputs] * (after - before))
        return after

    def terms_of(self, tree: Tree, chosen: NDArray[np.intp]) -> Terms:
        return Terms.of(tree, self.profile.trees, chosen, self.rates[chosen], self.tips[chosen])

    def promising(
        self, tree: Tree, inputs: NDArray[np.intp]
    ) -> tuple[Terms, NDArray[np.intp]] | None:
        """The terms of the source trees that a move changed, unless their conflicts rule it out.

        Copies share a term, so each voting source tree's place among them is also given.
        """
        voters = inputs[self.votes[inputs]]
        chosen = voters[self.original[voters] == voters]
        terms, place = self.terms_of(tree, chosen), np.searchsorted(chosen, self.original[voters])
        if len(tree.taxa) > ALL_MOVES_UP_TO:
            clashes = terms.weights * (terms.conflicts - self.conflicts[chosen])
            if 2 * self.beta * math.fsum(clashes[place]) > SHAPE_ALLOWANCE * len(voters):
                return None
        return terms, place


class _Climber(SourceClimber):
    """Fits beta before each pass, and moves subtrees only across weakly supported branches."""

    def __init__(self, objective: ExactLikelihood, topology: Topology) -> None:
        self.fixed = _AtFixedBeta(objective, topology.tree())
        super().__init__(self.fixed, topology)
        self.few = len(topology.taxa) <= ALL_MOVES_UP_TO
        self.radii = (ALL_MOVES_UP_TO,) if self.few else (1, 3)
        self._moved = False
        self._firm: dict[tuple[int, int], bool] = {}
        self._loss: dict[tuple[int, int], float] = {}  # for each source that decides the branch
        self._settled = False
        # Moves that are not worth a second try, by the subtrees that they exchange.
        self._futile: set[Hashable] = set()
        self._bits = [1 << taxon for taxon in range(len(topology.taxa))]
        self._taxa: Marks | None = None

    def settle(self) -> None:
        if self._settled and not self._moved:
            return
        tree = self.topology.tree()
        if self._moved:
            self.fixed.refit(tree)
            self.terms = self.fixed.terms.copy()
        self.arrive(Topology.of(tree))
        self._moved, self._settled = False, True
        if not self.few and self.fixed.beta < math.inf:
            self._judge_branches(tree)

    def _judge_branches(self, tree: Tree) -> None:
        """Finds the least that an NNI loses on conflicts, if every polytomy takes its side."""
        fixed = self.fixed
        trees, weights = fixed.profile.trees, fixed.profile.weights
        judged = verdicts(tree, trees)
        totals = judged.weights(weights)
        unresolved = np.diff(trees.start) < 2 * fixed.tips - 2
        open_minded = judged.weights(weights * unresolved)[:, Verdict.CONFLICTS]
        rival = totals[:, [Verdict.RIVAL_1, Verdict.RIVAL_2]].max(axis=1) + open_minded
        voters = judged.weights(fixed.votes.astype(np.float64)).sum(axis=1)
        loss = 2 * fixed.beta * (totals[:, Verdict.AGREES] - rival)
        nodes, number = np.flatnonzero(loss > 0), node_numbers(tree)
        # A child has a lower number than its parent.
        branches = zip(number[nodes].tolist(), number[tree.parent[nodes]].tolist(), strict=True)
        self._loss = dict(zip(branches, (loss[nodes] / voters[nodes]).tolist(), strict=True))
        self._firm = {key: True for key, each in self._loss.items() if each > SHAPE_ALLOWANCE}

    def moves(self, joint: int, subtree: int, radius: int) -> Iterable[Move]:
        if not 0 < self.fixed.beta < math.inf:  # Every tree is as good, or none is better.
            return
        for move in self.topology.moves(joint, subtree, radius):
            crossed = [(min(ends), max(ends)) for ends in pairwise((joint, *move.path[:-1]))]
            if any(self._firm.get(branch) for branch in crossed):
                continue
            # For one NNI, a proof is worth its cost only where a sample can give it.
            unproved = self.few or (len(crossed) == 1 and crossed[0] not in self._loss)
            if unproved or not any(map(self._proves_firm, crossed)):
                yield move

    def _proves_firm(self, branch: tuple[int, int]) -> bool:
        """Whether both NNIs are hopeless, by a closer look than the source trees' verdicts give."""
        if branch not in self._firm:
            one, other = branch
            links = self.topology.links
            subtree = next(node for node in links[one] if node != other)
            swaps = (Move(one, subtree, (other, end)) for end in links[other] if end != one)
            self._firm[branch] = all(self._hopeless(move, branch) for move in swaps)
        return self._firm[branch]

    def _hopeless(self, move: Move, branch: tuple[int, int]) -> bool:
        if not len(inputs := self.changed_inputs(move)):
            return False
        tree, fixed = self.topology.moved(move).tree(), self.fixed
        voters = inputs[fixed.votes[inputs]]
        if branch in self._loss and len(voters) > 2 * SHAPE_SAMPLE:
            sample = self._sample(voters)
            terms = fixed.terms_of(tree, sample)
            clashes = 2 * fixed.beta * (terms.conflicts - fixed.conflicts[sample])
            gains = terms.logs(fixed.beta) + terms.weights * (clashes - self.terms[sample])
            if self._loss[branch] > gains.mean() + gains.std() + SHAPE_MARGIN:
                return True
        return fixed.promising(tree, inputs) is None

    def _sample(self, voters: NDArray[np.intp]) -> NDArray[np.intp]:
        """At even steps from the worst fitting to the best."""
        ranked = voters[np.argsort(self.terms[voters], kind="stable")]
        return ranked[:: len(ranked) // SHAPE_SAMPLE].copy()

    def _fails_in_a_sample(self, move: Move, voters: NDArray[np.intp]) -> bool:
        """Within a polytomy that the source trees share, most moves change no shape at all."""
        fixed, sample = self.fixed, self._sample(voters)
        terms = fixed.terms_of(self.topology.moved(move).tree(), sample)
        gains = terms.logs(fixed.beta) / terms.weights - self.terms[sample]
        gains *= fixed.profile.weights[sample]
        return bool(gains.mean() + SAMPLE_ERRORS * gains.std() / math.sqrt(len(sample)) < TIE)

    def attempt(self, move: Move) -> bool:
        inputs, key = self.changed_inputs(move), None
        if not self.few and len(voters := inputs[self.fixed.votes[inputs]]) >= MANY_SOURCES:
            if self._taxa is None or self._taxa.topology is not self.topology:
                self._taxa = Marks(self.topology, self._bits)
            crossed = self._taxa.crossings(move)
            key = tuple(frozenset(map(frozenset, [(s, a), (u, b)])) for s, u, a, b in crossed)
            if key in self._futile or (len(key) > 1 and self._fails_in_a_sample(move, voters)):
                self._futile.add(key)
                return False
        self.fixed.change = math.nan
        if not super().attempt(move):
            if key and (abs(self.fixed.change) < TIE or self.fixed.change < -CLEAR_LOSS):
                self._futile.add(key)
            return False
        chosen, conflicts = self.fixed.proposed
        self.fixed.conflicts[chosen] = conflicts
        self.fixed.tried.clear()
        self._moved = True
        return True
