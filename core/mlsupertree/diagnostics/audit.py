"""Whether a profile can answer the question, found before any search."""

from __future__ import annotations

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from mlsupertree.diagnostics.coverage import Coverage, coverage, resolved_coverage
from mlsupertree.diagnostics.occupancy import Incidence, OverlapGraph, Studies
from mlsupertree.errors import InputError
from mlsupertree.reading import lookalikes, repeats
from mlsupertree.table import Column, Table
from mlsupertree.trees.overlap import overlap_groups, unplaceable
from mlsupertree.trees.profile import Profile, single_copy
from mlsupertree.trees.tree import NULL


class Audit:
    """The tables `taxa`, `sources`, `overlap` and `similar_names`, and the `coverage`.

    `incidence` and all that follows from it go by study, so that a sample counts once. `coverage`
    and `resolved` are None for a profile too large to measure. `group` numbers the sets of trees
    that overlap enough to be joined, from 1 for the largest; a tree that casts no vote has 0.
    `written` marks the trees that belong among the cleaned trees.
    """

    def __init__(self, profile: Profile, seed: int) -> None:
        if not profile.weights.any():
            raise InputError("uninformative", "Every tree has weight zero.")
        self.profile = profile
        self.names = np.array(profile.names, object)
        self.taxon_names = np.array(profile.taxa[profile.rooted :], object)
        self.studies, by_tree = Studies.of(profile), Incidence.of(profile)
        self.incidence, self.num_tips = by_tree.by_study(self.studies), by_tree.num_tips
        # Other programs refuse smaller trees, and would let a tree of weight zero vote.
        self.written = self.num_tips >= 3
        self.coverage = coverage(by_tree, profile.rooted, seed)
        self.similar_names = lookalikes.similar_names(profile)
        self.same_topology, self.same_tree = repeats.duplicate_trees(profile.trees)
        self._voters = single_copy(profile)
        weighted = self._voters.trees
        if not profile.weights.all():
            weighted = weighted.take(np.flatnonzero(profile.weights))
        self.resolved = self.coverage and resolved_coverage(self.coverage, by_tree, weighted, seed)
        self.group = _by_size(overlap_groups(self._voters))
        self.unplaceable = unplaceable(self._voters)[profile.rooted :]

    @cached_property
    def study_group(self) -> NDArray[np.int64]:
        """The `group` of each study, which is 0 only if none of its trees votes."""
        group = np.zeros(len(self.studies), np.int64)
        np.maximum.at(group, self.studies.of_tree, self.group)
        return group

    @cached_property
    def repeats(self) -> NDArray[np.bool_]:
        """Marks the trees that have the taxa and topology of an earlier study's tree."""
        return self.studies.of_tree[self.same_topology] != self.studies.of_tree

    @cached_property
    def graph(self) -> OverlapGraph:
        return OverlapGraph.of(self.incidence)

    @cached_property
    def only_tree(self) -> NDArray[np.int64]:
        """For each taxon that hangs on one study, its first tree; `NULL` for the others."""
        incidence = self.incidence
        tree = np.full(incidence.num_taxa, NULL)
        tree[incidence.taxon] = self.studies.first[incidence.tree]
        return np.where(incidence.occupancy == 1, tree, NULL)

    def worst(self, found: Coverage | None) -> NDArray[np.intp]:
        """The taxa that are not fully covered, or resolved, the worst first."""
        if found is None:
            return np.empty(0, np.intp)
        shares = found.per_taxon
        return np.lexsort((self.incidence.occupancy, shares))[: np.count_nonzero(shares < 1)]

    @property
    def scales(self) -> list[str]:
        """Per tree, the scale on which its support values were given."""
        return [f"0-{scale:g}" if scale else "none" for scale in self.profile.support_scales]

    @property
    def taxa(self) -> Table:
        """A row for each taxon."""
        occupancy = self.incidence.occupancy
        unknown = np.full(len(occupancy), np.nan)
        return Table(
            {
                "taxon": self.taxon_names,
                "trees": occupancy,
                "occupancy": occupancy / np.count_nonzero(self.incidence.num_tips),
                "coverage": self.coverage.per_taxon if self.coverage else unknown,
                "placeable": ~self.unplaceable,
                "only_tree": self._named(self.only_tree, self.only_tree != NULL),
                "resolved": self.resolved.per_taxon if self.resolved else unknown,
            }
        )

    @property
    def sources(self) -> Table:
        """A row for each source tree, in the order given."""
        trees, incidence, index = self._voters.trees, self.incidence, np.arange(len(self.names))
        splits = trees.count(trees.is_split)
        most_splits = trees.num_tips - 3
        study = self.studies.of_tree
        own = np.bincount(self.only_tree + 1, minlength=len(index) + 1)[1:][self.studies.first]
        whole_graph: dict[str, Column] = {
            "overlapping_trees": self.graph.neighbours(2 - self.profile.rooted)[study],
            "largest_overlap": self.graph.largest_overlap()[study],
        }
        if not self.graph.complete:
            whole_graph = {name: np.full(len(index), np.nan) for name in whole_graph}
        return Table(
            {
                "tree": self.names,
                "taxa": self.num_tips,
                "occupancy": self.num_tips / incidence.num_taxa,
                "splits": splits,
                "resolution": splits / np.where(most_splits > 0, most_splits, np.nan),
                "weight": self.profile.weights,
                "support_scale": self.scales,
                "shared_taxa": (incidence.num_tips - own)[study],
                "own_taxa": own[study],
                **whole_graph,
                "group": np.where(self.group > 0, self.group, np.nan),
                "line": np.where(self.written, np.cumsum(self.written), np.nan),
                "same_topology_as": self._named(self.same_topology, self.same_topology < index),
                "identical_to": self._named(self.same_tree, self.same_tree < index),
            }
        )

    @property
    def overlap(self) -> Table:
        """The overlap graph: a row for each pair of studies that share a taxon."""
        graph, sizes, names = self.graph, self.incidence.num_tips, self.names[self.studies.first]
        return Table(
            {
                "tree_a": names[graph.first],
                "tree_b": names[graph.second],
                "shared_taxa": graph.shared,
                "taxa_a": sizes[graph.first],
                "taxa_b": sizes[graph.second],
            }
        )

    def _named(self, trees: NDArray[np.int64], given: NDArray[np.bool_]) -> NDArray[np.object_]:
        return np.append(self.names, np.array([None]))[np.where(given, trees, NULL)]


def _by_size(groups: NDArray[np.integer]) -> NDArray[np.int64]:
    sizes = np.bincount(groups[groups != NULL])
    return np.append(np.argsort(np.argsort(-sizes, kind="stable")) + 1, 0)[groups]
