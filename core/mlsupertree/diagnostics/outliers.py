"""The tips of gene trees that are probably bad sequences, and the trees without them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from mlsupertree.arrays import Indices, significant
from mlsupertree.diagnostics.deviations import FEWEST_TIPS, FEWEST_TREES, SUSPECT, Deviations
from mlsupertree.diagnostics.strays import strays
from mlsupertree.diagnostics.tails import q_values
from mlsupertree.errors import counted, listed
from mlsupertree.methods.quartets.coalescent import branch_quartets
from mlsupertree.methods.quartets.objective import Quartets
from mlsupertree.monitor import Monitor
from mlsupertree.notes import Notes
from mlsupertree.options import complete
from mlsupertree.search.engine import SearchOptions, search
from mlsupertree.table import Column, Table
from mlsupertree.trees import surgery
from mlsupertree.trees.copies import are_paralogs, in_single_copies
from mlsupertree.trees.profile import Profile, single_copy
from mlsupertree.trees.spans import owners
from mlsupertree.trees.tree import NULL, Forest

RATE = 0.05  # of false discoveries
REASONS = {
    "wrong_species": "of individuals that lie outside their species",
    "too_close": "too close to a tip of another taxon",
    "long_branch": "on far too long a branch",
    "misplaced": "further from the usual place of the taxon than lineage sorting explains",
}


@dataclass(frozen=True, eq=False)
class Outliers:
    """`table` has a row for each outlier, and `nodes` are those in the trees as they were read."""

    table: Table
    nodes: Indices
    num_tested: int
    split_species: list[str]
    pruned: bool

    @property
    def summary(self) -> dict[str, Any]:
        reasons = Counter(self.table["reason"])
        return {
            "tips_tested": self.num_tested,
            "found": len(self.table),
            **{reason: reasons[reason] for reason in REASONS},
            "split_species": self.split_species,
            "pruned": self.pruned,
        }

    def describe(self, notes: Notes) -> None:
        table, tested = self.table, counted(self.num_tested, "tip")
        if self.split_species:
            notes.warn(
                "The individuals of these species fall into two parts of the tree, and it is not "
                f"clear which is the right one: {listed(self.split_species)}."
            )
        if not self.num_tested:
            notes.warn(
                f"No tip could be tested as an outlier. That needs a taxon in {FEWEST_TREES} "
                f"trees of {FEWEST_TIPS} or more taxa."
            )
        if not len(table):
            if self.num_tested:
                notes.remark(f"No outlier was found among the {tested} that could be tested.")
            return
        counts = Counter(table["reason"])
        kinds = "; ".join(f"{counts[key]:,} {text}" for key, text in REASONS.items() if counts[key])
        outliers = counted(len(table), "outlier")
        advice = "" if self.pruned else " --prune-outliers leaves them out."
        verb = "Pruned" if self.pruned else "Found"
        notes.remark(f"{verb} {outliers} among {tested}: {kinds}.{advice}")
        taxa = sorted(Counter(table["taxon"]).items(), key=lambda item: (-item[1], item[0]))
        notes.remark(
            "The taxa with the most outliers are "
            f"{', '.join(f'{name} ({n:,})' for name, n in taxa[:3])}."
        )
        rows = (row for row in table if row["reason"] == "wrong_species")
        if named := sorted({f"{row['tip']} ({row['taxon']})" for row in rows}):
            notes.warn(f"Most genes put these individuals outside their species: {listed(named)}.")

    def without(self, profile: Profile) -> Profile:
        trees = _as_read(profile)
        taxon = trees.taxon.copy()
        taxon[self.nodes] = NULL
        trees = surgery.canonical(replace(trees, taxon=taxon))
        multi_copy = bool(surgery.repeated_tips(trees).any())
        trees = surgery.order_copies(trees) if multi_copy else trees
        pruned = replace(profile, trees=trees, multi_copy=multi_copy, unmerged=None)
        return pruned if profile.unmerged is None else single_copy(pruned)


def methods_sentence(summary: Mapping[str, Any]) -> str:
    fate = f" Outliers were {'pruned' if summary['pruned'] else 'kept'}." * bool(summary["found"])
    return (
        "Each tip was tested for too long a branch, too short a distance to another tip and a "
        "place that lineage sorting cannot explain, allowing for the rates of genes and taxa. "
        f"At a false discovery rate of {RATE:.0%} (@benjamini1995), {summary['found']:,} of "
        f"{summary['tips_tested']:,} tips were outliers.{fate}"
    )


def find_outliers(profile: Profile, options: Mapping[str, Any], monitor: Monitor) -> Outliers:
    """The trees need the node column "label". They are held against a quick tree of their own
    quartets, so that the findings are the same under every command and criterion."""
    read = _as_read(profile)
    parts, species = _to_test(profile, read, options.get("copies", "auto"))
    origin = parts.trees.node_columns["origin"]
    # Per reason and node as read.
    p, size = np.full((2, len(REASONS), len(read.taxon)), np.nan)
    partner, split = np.full(len(read.taxon), NULL), []
    if (parts.trees.num_tips >= FEWEST_TIPS).any():
        objective = Quartets(parts, threads=options["threads"])
        quick = {"effort": 0, "seed": options["seed"], "threads": options["threads"]}
        tree = search(objective, complete(SearchOptions, quick), monitor=monitor).tree
        deviations = Deviations(
            parts, tree, branch_quartets(objective, tree), options["seed"], objective.threads
        )
        close, misplaced = deviations.too_close(), deviations.misplaced()
        long = deviations.too_long(np.fmin(close.p, misplaced.p) < SUSPECT)
        for reason, test in enumerate((close, long, misplaced), 1):
            tips = np.flatnonzero(~np.isnan(test.p))
            p[reason, origin[tips]], size[reason, origin[tips]] = test.p[tips], test.size[tips]
        partner[origin[close.partner != NULL]] = origin[close.partner[close.partner != NULL]]
        if species is not None:
            apart = strays(tree, deviations.quartets, species, RATE)
            tips = np.flatnonzero(parts.trees.taxon != NULL)
            individual = parts.trees.taxon[tips]
            p[0, origin[tips]], size[0, origin[tips]] = apart.p[individual], apart.share[individual]
            split = [profile.taxa[each] for each in apart.split]

    q, tested = p.copy(), ~np.isnan(p[1:])
    q[1:][tested] = q_values(p[1:][tested])
    nodes = np.flatnonzero((q <= RATE).any(axis=0))
    nodes = nodes[np.lexsort((read.taxon[nodes], owners(read)[nodes]))]
    reasons = (q[:, nodes] <= RATE).argmax(axis=0)
    labels = read.node_columns["label"]  # The last node is no tip, and has none.
    table: dict[str, Column] = {
        "tree": [profile.names[index] for index in owners(read)[nodes]],
        "taxon": [profile.taxa[taxon] for taxon in read.taxon[nodes]],
        "tip": labels[nodes],
        "reason": [[*REASONS][reason] for reason in reasons],
        "score": significant(size[reasons, nodes], 3),
        "q_value": significant(q[reasons, nodes], 3),
        "close_to": labels[np.where(reasons == 1, partner[nodes], NULL)],
    }
    return Outliers(
        Table(table), nodes, int(tested.any(axis=0).sum()), split, options["prune_outliers"]
    )


def _as_read(profile: Profile) -> Forest:
    unmerged = profile.unmerged
    return profile.trees if unmerged is None else surgery.with_taxa(unmerged, profile.taxa)


def _to_test(profile: Profile, read: Forest, copies: str) -> tuple[Profile, Indices | None]:
    """Unrooted single-copy trees with the node column "origin". If their taxa are individuals,
    also the species of each."""
    trees = replace(read, node_columns={"origin": np.arange(len(read.taxon))})
    trees = surgery.with_taxa(trees, profile.taxa[profile.rooted :]) if profile.rooted else trees
    multi_copy = profile.multi_copy or profile.unmerged is not None
    profile = replace(profile, trees=trees, multi_copy=multi_copy, unmerged=None)
    paralogs = are_paralogs(profile, copies)
    if multi_copy and not paralogs:
        tips = np.flatnonzero(trees.taxon != NULL)
        origin = trees.node_columns["origin"][tips]
        labels = read.node_columns["label"][origin].astype(str)
        names, first, individual = np.unique(labels, return_index=True, return_inverse=True)
        taxon = trees.taxon.copy()
        taxon[tips] = individual
        named = replace(trees, taxa=tuple(names.tolist()), taxon=taxon)
        # Otherwise the labels name sequences, or only species.
        if len(tips) >= FEWEST_TREES * len(names) and not surgery.repeated_tips(named).any():
            profile = replace(profile, trees=surgery.canonical(named), multi_copy=False)
            return in_single_copies(profile, False), read.taxon[origin[first]].astype(np.intp)
    return in_single_copies(profile, paralogs), None
