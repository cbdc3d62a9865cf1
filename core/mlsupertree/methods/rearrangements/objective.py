"""The weighted sum of NNI, SPR or TBR distances to the source trees."""

from __future__ import annotations

import math
from collections.abc import Iterable
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from mlsupertree.methods.rearrangements.distances import Bounds, Metric, Ruler
from mlsupertree.methods.rearrangements.method import DEFAULT_EFFORT
from mlsupertree.methods.rf.objective import RobinsonFoulds
from mlsupertree.monitor import Monitor
from mlsupertree.search.engine import Found
from mlsupertree.search.exact import all_trees
from mlsupertree.search.whole_tree import Rescorer, SourceClimber, WholeTreeObjective
from mlsupertree.trees.profile import Profile
from mlsupertree.trees.topology import Move, Topology
from mlsupertree.trees.tree import Tree

# These are rules of thumb, with no record of a comparison with other values.
CLIMB_STEPS = 2e9  # of one climb, at the default effort
STEPS_PER_TRIAL = 20_000  # What it costs to build a tree to measure, and so much for each taxon.
STEPS_PER_TAXON = 100
# A climb allows each distance this share of the steps that the final score does.
HASTE = {"nni": 1 / 500, "spr": 1 / 500, "tbr": 1 / 100, "rooted-spr": 1 / 100}
# A move is judged on ever larger samples of the source trees, and dropped once it trails by so many
# standard errors.
FIRST_SAMPLE = 24
GROWTH = 2
TRAILING = 2.5
# Every tree is tried if their number times (sources + fixed cost) is within this times the effort.
MOST_PAIRS = 2e6
FIXED_COST = 200
MOST_TAXA = 10


class Rearrangements(WholeTreeObjective):
    """Takes a profile with one tip per taxon in each tree. Its terms are upper bounds.

    `distance_effort` limits the searches for each distance, and `effort` scales a climb's steps.
    """

    name: Metric
    max_spread = None

    def __init__(
        self,
        profile: Profile,
        metric: Metric,
        distance_effort: int = DEFAULT_EFFORT,
        effort: float = 1.0,
        threads: int = 1,
    ) -> None:
        super().__init__(profile)
        self.name = metric
        self.description = (
            f"weighted sum of the {metric.upper()} moves found to reach the source trees"
        )
        self.distance_effort, self.effort, self.threads = distance_effort, effort, threads
        self.ruler = Ruler(self.name, profile.trees, distance_effort, threads)
        self.ran_out = False  # whether a climb ended for lack of steps
        self._measured: dict[bytes, Bounds] = {}

    def bounds(self, tree: Tree) -> Bounds:
        if (key := tree.key) not in self._measured:
            self._measured[key] = self.ruler.bounds(tree, self.profile.trees)
        return self._measured[key]

    def input_scores(self, tree: Tree) -> NDArray[np.float64]:
        return self.bounds(tree).upper.astype(np.float64)

    def climber(self, topology: Topology) -> SourceClimber:
        return _Climber(self, topology)

    def guide(self) -> RobinsonFoulds:
        return RobinsonFoulds(self.profile)

    def follow(self, monitor: Monitor) -> None:
        self.ruler.monitor = monitor

    def best_of_all(
        self, starts: list[Tree], effort: float, constraint: Tree | None, monitor: Monitor
    ) -> Found | None:
        """Ties go to the starts. The result is exact only if no tree's lower bound is less."""
        profile = self.profile
        if not 3 < len(profile.taxa) <= MOST_TAXA:
            return None
        num_trees = math.prod(range(2 * len(profile.taxa) - 5, 0, -2))
        if num_trees * (profile.num_trees + FIXED_COST) > MOST_PAIRS * effort:
            return None
        every_tree = all_trees(profile.taxa, constraint)
        measured: dict[bytes, tuple[Tree, NDArray[np.float64], NDArray[np.float64]]] = {}
        for tried, tree in enumerate(chain(starts, every_tree)):
            if cut := monitor.stopped and tried >= len(starts):
                break
            lower, upper = np.array(self.ruler.bounds(tree, profile.trees), np.float64)
            measured.setdefault(tree.key, (tree, lower, upper))
        least = self.best_terms(upper for _, _, upper in measured.values())
        tied = tuple(tree for tree, _, upper in measured.values() if self.gain(least, upper) >= 0)
        if cut:
            return Found(tied[0], cut_short=monitor.reason)
        hopes = [self.gain(least, lower) for _, lower, _ in measured.values()]
        exact = max(hopes) == 0
        return Found(tied[0], exact, tied=tied if exact and hopes.count(0) == len(tied) else ())


class _Hasty(Rescorer):
    """The same sum with less effort, as a climb sees it."""

    max_spread = None

    def __init__(self, objective: Rearrangements) -> None:
        super().__init__(objective.profile)
        effort = int(objective.distance_effort * HASTE[objective.ruler.moves])
        self.ruler = Ruler(objective.name, self.profile.trees, effort, objective.threads)
        self.ruler.monitor = objective.ruler.monitor
        self._rank = _weighted_shuffle(self.profile)

    def input_scores(self, tree: Tree) -> NDArray[np.float64]:
        return self.ruler.bounds(tree, self.profile.trees).upper.astype(np.float64)

    def rescore(
        self, tree: Tree, inputs: NDArray[np.intp], before: NDArray[np.float64]
    ) -> NDArray[np.float64] | None:
        order = np.argsort(self._rank[inputs])
        after = before.copy()
        weights, done = self.weights[inputs], 0
        while done < len(order):
            # A sampled tree stands for its share of the rest, or for its own weight if greater.
            share = math.fsum(weights[order[done:]]) / max(done, 1) + weights.min()
            change = (after - before) * np.maximum(weights / share, 1)
            if change.sum() > TRAILING * math.sqrt(np.square(change).sum()):
                return None
            sample = order[done : done + max(FIRST_SAMPLE, GROWTH * done)]
            after[sample] = self.ruler.bounds(tree, self.profile.trees.take(inputs[sample])).upper
            self.ruler.steps += STEPS_PER_TRIAL + STEPS_PER_TAXON * len(tree.taxa)
            done += len(sample)
        return after


def _weighted_shuffle(profile: Profile) -> NDArray[np.intp]:
    """Each source tree's rank in a draw by weight, whatever order the trees are in."""
    weights = profile.weights
    contents = [tree.key for tree in profile.trees]
    order = sorted(range(len(weights)), key=lambda index: (contents[index], weights[index]))
    waits = np.empty(len(weights))
    waits[order] = np.random.RandomState(0).exponential(size=len(weights))
    with np.errstate(divide="ignore", over="ignore"):
        return np.argsort(np.argsort(waits / weights))


class _Climber(SourceClimber):
    radii = (1, 3, 12)

    def __init__(self, objective: Rearrangements, topology: Topology) -> None:
        self.careful, self.hasty = objective, _Hasty(objective)
        super().__init__(self.hasty, topology)
        self.start = topology.tree()

    def moves(self, joint: int, subtree: int, radius: int) -> Iterable[Move]:
        if self.score == 0:
            return
        for move in super().moves(joint, subtree, radius):
            if self.hasty.ruler.steps > CLIMB_STEPS * self.careful.effort:
                self.careful.ran_out = True
                return
            yield move

    def attempt(self, move: Move) -> bool:
        self.hasty.ruler.steps += STEPS_PER_TRIAL // 10
        return super().attempt(move)

    def tree(self) -> Tree:
        """Ends the climb, and sets `score` with full effort. Haste may have misjudged the start."""
        best = self.topology.tree()
        self.score = self.careful.score(best)
        if (
            not self.careful.ruler.hurried
            and (at_start := self.careful.score(self.start)) <= self.score
        ):
            best, self.score = self.start, at_start
        return best
