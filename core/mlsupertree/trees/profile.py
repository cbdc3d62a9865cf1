"""A profile: the source trees, cleaned and ready for any criterion."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from mlsupertree.errors import InputError
from mlsupertree.notes import Notes
from mlsupertree.trees import surgery
from mlsupertree.trees.tree import ROOT, Forest

# Above the least length that IQ-TREE, RAxML and PhyML write, which reaches 3e-6 in real gene trees.
ABOUT_ZERO = 1e-5


@dataclass(frozen=True)
class InputFile:
    """A source tree file or text, as provenance records it."""

    role: str
    name: str
    sha256: str


@dataclass(frozen=True, eq=False)
class Profile:
    """Source trees in the user's order, each in canonical form, over taxa sorted by name.

    With `multi_copy`, a taxon may label several tips of a tree. Trees too small to hold a split
    and trees of weight zero keep their places, so that tables have a row for every source tree.

    `support_scales` holds, for trees that were read, the value that meant full support in each:
    1, 100, or 0 if it had none. `taxon_of` turns a tip's label into its taxa as reading did:
    none for a label that it drops or cannot map, and several for one that it makes a polytomy.

    `study` is given if some trees are samples that share one vote: see `studies`. `support_floor`
    and `support_doubt` are what `support_weights` needs to know of the labels as they were written.
    """

    trees: Forest
    weights: NDArray[np.float64]
    names: tuple[str, ...]
    multi_copy: bool = False
    sources: tuple[InputFile, ...] = ()
    support_scales: tuple[float, ...] = ()
    taxon_of: Callable[[str], tuple[str, ...]] | None = None
    study: NDArray[np.int64] | None = field(default=None, metadata={"added": True})
    support_floor: float = field(default=0.0, metadata={"added": True})
    support_doubt: str = field(default="", metadata={"added": True})
    orthogroups: bool = field(default=False, metadata={"added": True})  # read from OrthoFinder
    unmerged: Forest | None = field(default=None, metadata={"added": True})  # by `single_copy`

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

    @property
    def studies(self) -> NDArray[np.int64]:
        """Each tree's study, as a number below `num_trees`. Studies are the independent units.

        The trees of an MCMC or bootstrap sample are one study, and their weights add up to its own.
        """
        return np.arange(self.num_trees) if self.study is None else self.study

    @property
    def shares(self) -> NDArray[np.float64]:
        """Each tree's part of its study. The parts add up to 1, whatever the study's weight."""
        if self.study is None:
            return np.ones(self.num_trees)
        totals = np.bincount(self.studies, self.weights)[self.studies]
        sizes = np.bincount(self.studies)[self.studies]
        return np.divide(self.weights, totals, out=1 / sizes, where=totals > 0)

    def by_study(
        self, values: NDArray[np.float64], trees: NDArray[np.integer | np.bool_]
    ) -> NDArray[np.float64]:
        """Adds up the rows of `values`, one for each of `trees`, into one for each study."""
        if self.study is None:
            return values
        order = np.argsort(study := self.study[trees], kind="stable")
        return np.add.reduceat(values[order], np.flatnonzero(np.diff(study[order], prepend=-1)))

    def take(self, chosen: NDArray[np.intp]) -> Profile:
        """The chosen trees, in the order given."""
        study, scales, indices = self.study, self.support_scales, chosen.tolist()
        return replace(
            self,
            trees=self.trees.take(chosen),
            unmerged=None if self.unmerged is None else self.unmerged.take(chosen),
            weights=self.weights[chosen],
            names=tuple(self.names[index] for index in indices),
            support_scales=scales and tuple(scales[index] for index in indices),
            study=None if study is None else np.unique(study[chosen], return_inverse=True)[1],
        )

    def support_weights(self, notes: Notes, way_out: str = "") -> NDArray[np.float64]:
        """Per node, the support as a weight: 0 means no evidence, and `nan` no value.

        Whatever weights by support starts here, as it raises an error if the labels are ambiguous.
        `way_out` ends that message, and says how to do without support.
        """
        if self.support_doubt:
            raise InputError("support-scale", f"{self.support_doubt} {way_out}".strip())
        if not self.support_floor:
            return self.trees.support
        notes.remark(
            "The lowest support values are 1/3, as with aBayes and local posteriors, so 1/3 is "
            "taken to mean no support."
        )
        floors = self.support_floor * (np.array(self.support_scales) == 1)
        floors = self.trees.per_node(floors)
        return np.maximum((self.trees.support - floors) / (1 - floors), 0)


def single_copy(profile: Profile) -> Profile:
    """The profile as split criteria see it, whatever the order of its tips.

    Sister copies of a taxon merge, and a split with one taxon on both sides is collapsed.
    """
    if not profile.multi_copy:
        return profile
    merged = surgery.merge_copies(profile.trees)
    return replace(profile, trees=merged, multi_copy=False, unmerged=profile.trees)
