"""What the search and the results need to know of a criterion on one profile."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import TYPE_CHECKING, ClassVar

import numpy as np
from numpy.typing import NDArray

from mlsupertree.splits.distances import split_counts
from mlsupertree.splits.weights import check_spread, narrowed
from mlsupertree.trees.profile import Profile
from mlsupertree.trees.tree import Forest, Tree

if TYPE_CHECKING:
    from mlsupertree.splits._criterion import Criterion

FEW_TAXA = 1000  # Up to so many, a search takes about a second.
WEIGHT_NOISE = 1e-14  # A float holds 0.1 or 1/3 to 16 digits.


class Objective(ABC):
    """A score of whole trees that is a weighted sum over the source trees."""

    name: str  # as the summary gives it
    description: str  # what the score is, in a phrase
    maximise: ClassVar[bool] = False
    precision: ClassVar[float] = 1e-11  # the share of a term that is noise, unless it is a count
    # The heaviest weight over the lightest, which leaves a light tree's term 4 of those 11 digits.
    # None suits terms that are small counts, whose weights can be narrowed.
    max_spread: ClassVar[float | None] = 1e7

    def __init__(self, profile: Profile) -> None:
        self.profile = profile

    @abstractmethod
    def input_scores(self, tree: Tree) -> NDArray[np.float64]:
        """Each source tree's unweighted term, for a canonical tree on all of the profile's taxa."""

    def score(self, tree: Tree) -> float:
        return self.total(self.input_scores(tree))

    def total(self, terms: NDArray[np.float64]) -> float:
        return math.fsum(self.profile.weights * terms)

    @cached_property
    def weights(self) -> NDArray[np.float64]:
        """Weights that rank trees as the profile's do."""
        return self.profile.weights if self.max_spread else narrowed(self.profile)

    def check_weights(self) -> None:
        """Refuses weights too steep to search by. Any tree can still be scored."""
        check_spread(self.profile, self.weights, self.max_spread or math.inf)

    def gain(self, old: NDArray[np.float64], new: NDArray[np.float64]) -> int:
        """Of two trees' `input_scores`: 1 if the new are better, -1 if worse, and 0 if equal.

        Totals would not do, for in those a heavy tree hides what the light ones say.
        """
        changed = np.flatnonzero(old != new)
        weights, change = self.weights[changed], new[changed] - old[changed]
        rise = math.fsum(weights * change)
        noise = self.precision * old[changed] if (change % 1).any() else WEIGHT_NOISE * change
        if abs(rise) <= math.fsum(weights * np.abs(noise)):
            return 0
        return 1 if (rise > 0) == self.maximise else -1

    def best_terms(self, scored: Iterable[NDArray[np.float64]]) -> NDArray[np.float64]:
        return reduce(lambda top, terms: terms if self.gain(top, terms) > 0 else top, scored)

    def are_best(self, trees: Sequence[Tree]) -> list[bool]:
        distinct = {tree.key: tree for tree in trees}
        scored = {key: self.input_scores(tree) for key, tree in distinct.items()}
        top = self.best_terms(scored.values())
        return [self.gain(top, scored[tree.key]) >= 0 for tree in trees]

    def first_best(self, trees: Sequence[Tree]) -> Tree:
        return trees[self.are_best(trees).index(True)]


@dataclass(frozen=True)
class SmallProblem:
    """Weighted partial splits, such that the best tree displays the greatest weight of them.

    Each side is a bit mask of at least two taxa.
    """

    side_0: NDArray[np.int64]
    side_1: NDArray[np.int64]
    weights: NDArray[np.int64]
    parsimony: bool = False  # whether the best tree is instead the shortest, on these characters


@dataclass(frozen=True)
class Tuning:
    """How the search treats one kind of landscape. Scores are in multiples of `unit`.

    The figures here and in the criteria are rules of thumb, with no record of a comparison with
    others. What they reach is in docs/benchmarks.md, and tests/test_frozen.py guards it.
    """

    unit: int  # the kernel's score for one vote of a typical tree; heat under 256 is lost
    slack: float = 1.0  # A walk ends once it has lost this much...
    slack_share: float = 0.0  # ...plus this share of the total of its last answer.
    addition_reach: int = 12  # times the slack, for a new taxon, which may start far from its place
    heat: tuple[float, float] = (0.3, 0.6)  # Annealing starts at a temperature in this range...
    heat_share: tuple[float, float] = (0.0, 0.0)  # ...plus a share of a walk's first total.
    guides: tuple[tuple[float, ...] | None, ...] = (None,)  # to anneal under; see `set_guide`
    sweeps: int = 12  # of one annealing
    sector_size: int = 64
    starts: int = 2  # fruitless ones in a row that end the search, if the objective offers none
    patience: int = 12  # rounds without a gain that end one start
    budget: float = 1.0  # work that ends the search; 1 is about a second


class Landscape(ABC):
    """What the search needs: an answer to its question about four subtrees, and some hints."""

    @property
    @abstractmethod
    def taxa(self) -> tuple[str, ...]: ...

    @property
    @abstractmethod
    def tuning(self) -> Tuning: ...

    @abstractmethod
    def criterion(self) -> Criterion:
        """A new kernel, with taxon `i` in slot `i`."""

    def starts(self, threads: int, sketch: Callable[[Landscape], Tree]) -> Iterator[Tree]:
        """Good trees to search from, which the search draws for as long as they pay.

        `sketch` searches another landscape quickly. With no tree, taxa are added one by one.
        """
        return iter(())

    def agreed_tree(self) -> Tree | None:
        """A tree on all taxa that leaves nothing to search for: any resolution of it will do."""
        return None

    def compatible_tree(self) -> Tree | None:
        """A tree, perhaps unresolved, all of whose resolutions are known to be best."""
        return None

    def layout(self) -> Forest | None:
        """Trees that show how well each taxon is attested, and roughly where it goes."""
        return None

    def small_problem(self) -> SmallProblem | None:
        """The objective in the form that the exact solver takes, if it has one."""
        return None


class LocalObjective(Objective, Landscape):
    """An objective that the search can climb directly."""

    @property
    def taxa(self) -> tuple[str, ...]:
        return self.profile.taxa

    def agreed_tree(self) -> Tree | None:
        """A source tree that has every taxon and displays all the others.

        The polytomies of a small one are left to the search, for its tie-breakers to resolve.
        """
        trees, voting = self.profile.trees, np.flatnonzero(self.profile.weights > 0)
        whole = voting[trees.num_tips[voting] == len(self.taxa)]
        if self.profile.multi_copy or not len(whole):
            return None
        tree = trees[int(whole[np.diff(trees.start)[whole].argmax()])].stripped()
        if not tree.is_binary and len(self.taxa) <= FEW_TAXA:
            return None
        for part in voting[:8], voting[8:]:  # Nearly always, one of the first disagrees.
            if len(part):
                counts = split_counts(tree, trees.take(part))
                if (counts.shared < counts.own).any():
                    return None
        return tree

    @property
    def breaks_ties(self) -> bool:
        """Whether its kernel prefers some trees to others of the same score."""
        return True
