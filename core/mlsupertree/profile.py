"""A profile: the input trees, cleaned and ready for any criterion."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from mlsupertree.tree import ROOT, Forest


@dataclass(frozen=True)
class Source:
    """An input file or text, as provenance records it."""

    role: str
    name: str
    sha256: str


@dataclass(frozen=True, eq=False)
class Profile:
    """Input trees in the user's order, each in canonical form, over taxa sorted by name.

    With `multi_copy`, a taxon may label several tips of a tree. Trees too small to hold a split
    and trees of weight zero keep their places, so that tables have a row for every input.
    """

    trees: Forest
    weights: NDArray[np.float64]
    names: tuple[str, ...]
    multi_copy: bool = False
    sources: tuple[Source, ...] = ()

    @classmethod
    def of(cls, trees: Forest) -> Profile:
        """A profile of unnamed trees of equal weight, which must be in canonical form."""
        return cls(trees, np.ones(len(trees)), tuple(f"tree{i + 1}" for i in range(len(trees))))

    @property
    def taxa(self) -> tuple[str, ...]:
        """In rooted analysis, the first is `ROOT`."""
        return self.trees.taxa

    @property
    def rooted(self) -> bool:
        return self.taxa[0] == ROOT

    @property
    def num_trees(self) -> int:
        return len(self.trees)
