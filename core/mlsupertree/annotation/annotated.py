"""A finished tree, while a command gathers what the source trees say about it."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mlsupertree.annotation import branches
from mlsupertree.annotation.lengths import FittedLengths, fit_lengths
from mlsupertree.errors import counted, listed
from mlsupertree.notes import Notes
from mlsupertree.splits.concordance import Verdicts, divided_verdicts, verdicts
from mlsupertree.table import Column
from mlsupertree.trees import surgery
from mlsupertree.trees.copies import one_of_each, signs_of_paralogy
from mlsupertree.trees.families import Families, Samples
from mlsupertree.trees.profile import Profile, single_copy
from mlsupertree.trees.tree import NULL, Forest, Tree

if TYPE_CHECKING:
    from mlsupertree.annotation.rooting import RootPlace
    from mlsupertree.posterior.sampler import Posterior


class Labels(NamedTuple):
    values: NDArray[np.float64]  # per node
    name: str  # what they are, in the plural
    sentence: str  # of the methods paragraph


class Annotation:
    """`topology` is canonical, with the `ROOT` tip in rooted analysis. Nodes are numbered by it.

    Each analysis enters its findings here, and the command then freezes them as its result:

    | in | goes |
    |---|---|
    | `fields` | a key of the summary |
    | `branch_columns`, `source_columns` | a value for each node, or for each source tree |
    | `parts` | an attribute of the result, such as a further table |
    | `methods` | a sentence of the methods paragraph, by topic; "@key" cites citations.bib |
    """

    posterior: Posterior | None = None  # the sample of trees that gave the probabilities
    score: float
    score_text: str  # as the methods paragraph gives it
    input_scores: NDArray[np.float64]
    root: RootPlace | None = None  # once it is known; the options place it if nothing else has
    broken_by_root: NDArray[np.float64] | None = None  # groups of a taxonomy, by the root's branch
    kept_groups: tuple[str, ...] = ()  # of a taxonomy, which the best score would break
    fitted: FittedLengths | None = None  # in the source trees' units, whatever the tree's are

    def __init__(
        self, profile: Profile, tree: Tree, options: Mapping[str, Any], notes: Notes
    ) -> None:
        """Lengths that `tree` has are kept."""
        self.profile, self.options, self.notes = profile, options, notes
        self.fields: dict[str, Any] = {"lengths_fitted": False}
        self.branch_columns: dict[str, NDArray[Any]] = {}
        self.source_columns: dict[str, Column] = {}
        self.parts: dict[str, Any] = {}
        self.methods: dict[str, str] = {}
        self.branch_nodes = branches.interior_branches(tree)
        self.topology, self.lengths_remark = tree, ""
        self.labels: dict[str, Labels] = {}

    def label(
        self, support: NDArray[np.float64], name: str, sentence: str, kind: str = "probability"
    ) -> None:
        """Offers these values as the tree's support, for `--support KIND`."""
        self.labels[kind] = Labels(support, name, sentence)

    @cached_property
    def families(self) -> Families | None:
        """The source trees as gene families, if their copies are paralogs. A method may set it."""
        if self._with_copies is None:
            return None
        families = Families.of(self._with_copies)
        return families if self.profile.orthogroups or signs_of_paralogy(families) else None

    @cached_property
    def _with_copies(self) -> Forest | None:
        profile = self.profile
        if profile.unmerged is not None:
            return surgery.with_taxa(profile.unmerged, profile.taxa)
        return profile.trees if profile.multi_copy else None

    @cached_property
    def single_copy(self) -> Forest:
        return single_copy(self.profile).trees

    @cached_property
    def verdicts(self) -> Verdicts:
        """A tree with copies divides its vote among its orthologs, or its draws of individuals."""
        if self._with_copies is None:
            return verdicts(self.topology, self.profile.trees)
        return divided_verdicts(self.topology, self.voters())

    def voters(self) -> Iterable[Samples]:
        """Single-copy trees that vote for the source trees."""
        if (trees := self._with_copies) is None:
            return [Samples(self.profile.trees, np.arange(self.profile.num_trees))]
        return [self.families.orthologs_as_read] if self.families else one_of_each(trees)

    @cached_property
    def agreement(self) -> NDArray[np.float64]:
        return branches.agreement(self.topology, self.verdicts, self.profile.weights)

    @property
    def has_lengths(self) -> bool:
        return not np.isnan(self.topology.length).all()

    def set_lengths(self, length: NDArray[np.float64], remark: str, sentence: str) -> None:
        self.topology = replace(self.topology, length=length)
        self.lengths_remark, self.methods["lengths"] = remark, sentence

    @property
    def wants_lengths(self) -> bool:
        return not (self.has_lengths or self.options.get("keep_lengths"))

    def fit_lengths(self) -> None:
        """To those of the source trees, if they have any and the tree has none."""
        weights = self.profile.weights
        if self.wants_lengths and (fitted := fit_lengths(self.topology, self.single_copy, weights)):
            self.enter_lengths(
                fitted,
                "Branch lengths are fitted to those of the source trees, in the units of the "
                "source tree with the median rate.",
                "Branch lengths were fitted to those of the source trees, with one rate for each.",
            )

    def enter_lengths(self, fitted: FittedLengths, remark: str, sentence: str) -> None:
        topology = self.topology
        self.fitted, self.fields["lengths_fitted"] = fitted, True
        self.source_columns["rate"] = fitted.rates
        if len(guessed := topology.taxon[fitted.guessed & (topology.taxon != NULL)]):
            names = listed(topology.taxa[taxon] for taxon in guessed)
            self.notes.warn(
                f"No source tree gives a length for {counted(len(guessed), 'taxon', 'taxa')}, so "
                f"each gets the median length of the other tips: {names}."
            )
        if unmeasured := int(fitted.guessed.sum()) - len(guessed):
            count = counted(unmeasured, "interior branch", "interior branches")
            self.notes.remark(
                f"No source tree measures {count}, so the length there is written as 0."
            )
        self.set_lengths(fitted.length, remark, sentence)
