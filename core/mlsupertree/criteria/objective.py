"""What the search and the results need to know of a criterion on one profile."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

import numpy as np
from numpy.typing import NDArray

from mlsupertree.profile import Profile
from mlsupertree.tree import Tree

if TYPE_CHECKING:
    from mlsupertree.kernels.criterion import Criterion


class Objective(ABC):
    """A score of whole trees that is a weighted sum over the input trees."""

    name: ClassVar[str]  # as the summary gives it
    description: ClassVar[str]  # what the score is, in a phrase
    maximise: ClassVar[bool] = False

    def __init__(self, profile: Profile) -> None:
        self.profile = profile

    @abstractmethod
    def input_scores(self, tree: Tree) -> NDArray[np.float64]:
        """Each input's unweighted term, for a canonical tree on all of the profile's taxa."""

    def score(self, tree: Tree) -> float:
        return math.fsum(self.profile.weights * self.input_scores(tree))


@dataclass(frozen=True)
class SmallProblem:
    """Weighted partial splits, such that the best tree displays the greatest weight of them.

    Each side is a bit mask of at least two taxa.
    """

    side_0: NDArray[np.int64]
    side_1: NDArray[np.int64]
    weights: NDArray[np.int64]


class LocalObjective(Objective):
    """An objective that can answer the search's question about four subtrees."""

    @abstractmethod
    def criterion(self) -> Criterion:
        """A new kernel, with taxon `i` in slot `i`."""

    def starts(self, threads: int) -> list[Tree]:
        """Good trees to search from. With none, the search adds the taxa one by one."""
        return []

    def small_problem(self) -> SmallProblem | None:
        """The objective in the form that the exact solver takes, if it has one."""
        return None
