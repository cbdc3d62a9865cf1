"""The method's options, and what it adds to a result."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Annotated, Any, Literal, TypedDict, cast

import numpy as np

from mlsupertree.annotation.annotated import Annotation
from mlsupertree.methods.method import Method
from mlsupertree.methods.quartets.weighting import Scheme, Weighting, choose_weighting
from mlsupertree.notes import Notes
from mlsupertree.options import Option, only_in
from mlsupertree.search.objective import Objective
from mlsupertree.trees.copies import report_scattered, signs_of_paralogy
from mlsupertree.trees.families import Families
from mlsupertree.trees.profile import Profile

if TYPE_CHECKING:
    from mlsupertree.methods.quartets.objective import Quartets

_WEIGHTED_BY = {
    "support": "branch support in its own tree (@zhang2022)",
    "length": "branch length in its own tree (@zhang2022)",
    "hybrid": "branch support and length in its own tree (@zhang2022)",
    "nearby": (
        "the support (@zhang2022) and relative length of its interior path in its own tree, and by "
        "the nearness of its tips"
    ),
}

_COPIES = {
    "individuals": (
        " Several tips of a species were taken as individuals, which shared one vote, and "
        "concordance was averaged over draws of one individual of each species."
    ),
    "paralogs": (
        " Each gene family was rooted, and its nodes were tagged by the species that their "
        "children share (@zhang2020). The more they shared, the less a node counted as a "
        "speciation in the search, and for the branches' support they could share none. "
        "Concordance was counted on each family's subtrees of orthologs (@willson2022)."
    ),
}


class CopiesOptions(TypedDict, total=False):
    """Criterion"""

    copies: Annotated[
        Literal["auto", "individuals", "paralogs"],
        Option(
            "auto",
            "Whether several tips of one species in a gene tree are individuals or paralogs. Among "
            "paralogs, only the quartets and triplets that arose by speciation count. auto decides "
            "from the trees.",
            misplaced="copies-without-quartets",
        ),
    ]


class WeightingOptions(TypedDict, total=False):
    """Criterion"""

    weighting: Annotated[
        Scheme,
        Option(
            "none",
            "Give the surer parts of each source tree more say. support weights each split by its "
            "support value, for RF and MRP. Quartets and triplets also take the other schemes of "
            "species-tree.",
            misplaced="weighting-without-quartets",
        ),
    ]


@only_in("infer", "score")
class GeneFlowOptions(TypedDict, total=False):
    """Conflict"""

    find_gene_flow: Annotated[
        bool,
        Option(
            False,
            "Test the quartets for conflict that lineage sorting cannot explain, as from hybrids.",
            misplaced="gene-flow-without-quartets",
        ),
    ]
    gene_flow_fdr: Annotated[
        float,
        Option(
            0.05,
            "The share of the reported events of gene flow that may be false (the false discovery "
            "rate).",
            0,
            0.5,
            "Q",
        ),
    ]


@dataclass(frozen=True, eq=False)
class Quartet(Method):
    """In a job, `weighting` and `families` are `None`, and are made anew from the profile."""

    metric = "quartet"
    groups = (WeightingOptions, CopiesOptions, GeneFlowOptions)
    sentence = (
        "the weight of the source trees' quartets that the tree displays, as in ASTRAL "
        "(@mirarab2014)"
    )
    stored_as = "quartets", "quartet_objective"
    multi_copy = True
    sampled = False

    weighting: Weighting | None = None
    families: Families | None = None

    def prepared(self, profile: Profile, notes: Notes) -> Method:
        copies, families = _choose_copies(profile, self.options.get("copies", "auto"), notes)
        weighting = choose_weighting(profile, self.options["weighting"], notes)
        options = {**self.options, "weighting": weighting.scheme, "copies": copies}
        return replace(self, options=options, weighting=weighting, families=families)

    def objective(self, profile: Profile) -> "Quartets":
        from mlsupertree.methods.quartets.objective import Quartets

        scheme, trees = self.options["weighting"], profile.trees
        weighting = self.weighting or Weighting(
            scheme,
            None if scheme in ("none", "length") else trees.support,
            np.nan_to_num(trees.length) if scheme in ("length", "hybrid") else None,
        )
        families = self.families
        if families is None and self.options.get("copies") == "paralogs":
            families = Families.of(trees)
        return Quartets(profile, weighting, self.options["threads"], families)

    def for_jobs(self, profile: Profile) -> tuple[Method, Profile]:
        weighting, trees = self.weighting or Weighting(), profile.trees
        if weighting.scheme not in ("none", "length"):
            trees = replace(trees, support=weighting.branches(trees).of_all_nodes()[0].copy())
        return replace(self, weighting=None, families=None), replace(profile, trees=trees)

    def identity(self) -> tuple[Mapping[str, Any], str]:
        paralogs = self.options.get("copies") == "paralogs"
        return {"copies": "paralogs"} if paralogs else {}, self.options["weighting"]

    def reported(self, objective: Objective) -> Objective:
        cast("Quartets", objective).release()
        return objective

    def measure(self, objective: Objective, annotation: Annotation) -> None:
        from mlsupertree.methods.quartets.coalescent import branch_quartets
        from mlsupertree.methods.quartets.lengths.annotate import (
            add_coalescent_lengths,
            add_input_lengths,
        )

        objective = cast("Quartets", objective)
        annotation.families = objective.families
        quartets = branch_quartets(objective.for_branches, annotation.topology)
        annotation.branch_columns.update(quartets.columns)
        annotation.label(
            annotation.branch_columns["pp1"].copy(),
            "local posterior probabilities",
            "Branch support is the local posterior probability (@sayyari2016).",
        )
        coalescent = self.options.get("coalescent_units")
        annotation.fields["length_units"] = "coalescent" if coalescent else "input"
        if coalescent:
            add_coalescent_lengths(annotation, quartets.lengths)
        else:
            add_input_lengths(annotation)

    def describe(self, objective: Objective, annotation: Annotation) -> None:
        each = cast("Quartets", objective).resolved
        resolved, scheme = objective.total(each), self.options["weighting"]
        share = min(1.0, annotation.score / resolved) if resolved else None
        annotation.source_columns["resolved"] = each
        annotation.fields.update(weighting=scheme, resolved=resolved, normalised_score=share)
        if share is not None:
            text = f"The score is {100 * share:.4g}% of the weight that the gene trees resolve."
            annotation.notes.remark(text)
        sentence = (Triplet if annotation.profile.rooted else Quartet).sentence
        annotation.methods["criterion"] = f"The criterion was {sentence}."
        if scheme != "none":
            text = f" Each was weighted by {_WEIGHTED_BY[scheme]}."
            if not (annotation.profile.trees.length > 0).any():
                text = text.replace(" and relative length", "")
            annotation.methods["criterion"] += text
        if annotation.profile.multi_copy:
            annotation.fields["copies"] = self.options["copies"]
            annotation.methods["criterion"] += _COPIES[self.options["copies"]]
        if self.families is not None:
            duplications = self.families.trees.count(self.families.is_clear_duplication)
            annotation.source_columns["duplications"] = duplications
        if self.options.get("find_gene_flow"):
            from mlsupertree.methods.quartets.flow.findings import add_gene_flow

            add_gene_flow(cast("Quartets", objective).for_branches, annotation)


def _choose_copies(profile: Profile, copies: str, notes: Notes) -> tuple[str, Families | None]:
    """What the tips of a species are taken for, and the families if that is paralogs."""
    if not profile.multi_copy:
        return "individuals", None
    families = None if copies == "individuals" else Families.of(profile.trees)
    reason = ", as --copies says"
    if copies == "auto" and profile.orthogroups:
        copies, reason = "paralogs", ", as the trees are OrthoFinder's"
    elif families is not None and copies == "auto":
        voters = np.flatnonzero(profile.weights)
        whole = len(voters) == profile.num_trees
        sign = signs_of_paralogy(families if whole else Families.of(profile.trees.take(voters)))
        copies, other = ("paralogs", "individuals") if sign else ("individuals", "paralogs")
        sign = sign or "neither their numbers nor their places show duplication"
        reason = f", because {sign}. If they are {other}, give --copies {other}"
    notes.remark(f"Several tips of one species are taken as {copies}{reason}.")
    if copies == "individuals":
        report_scattered(profile.trees, notes)
        return copies, None
    return copies, families


class Triplet(Quartet):
    metric = "triplet"
    sentence = (
        "the weight of the source trees' rooted triplets that the tree displays, the rooted form "
        "of ASTRAL's quartet score (@mirarab2014)"
    )
    rooted = True


METHODS = Quartet, Triplet
