"""The method's options, and what it adds to a result."""

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING, Annotated, Any, TypedDict, cast

import numpy as np

from mlsupertree.annotation.annotated import Annotation
from mlsupertree.errors import counted
from mlsupertree.methods.method import Method, Scored
from mlsupertree.notes import Notes
from mlsupertree.options import Option, only_in
from mlsupertree.search.objective import Objective
from mlsupertree.trees.profile import Profile
from mlsupertree.trees.tree import Forest, Tree
from mlsupertree.writing import wording

if TYPE_CHECKING:
    from mlsupertree.methods.rearrangements.objective import Rearrangements

DEFAULT_EFFORT = 1_000_000
_SENTENCE = (
    "the weighted sum of {} distances from the source trees to the tree pruned to their taxa"
)


class DistanceOptions(TypedDict, total=False):
    """Criterion"""

    distance_effort: Annotated[
        int,
        Option(
            DEFAULT_EFFORT,
            "Steps allowed in each search for an NNI, SPR or TBR distance. Past them, the distance "
            "is given as a lower and an upper bound.",
            0,
            10**15,
            "STEPS",
        ),
    ]


@only_in("infer", "score")
class ExtendOptions(TypedDict, total=False):
    """Criterion"""

    extend: Annotated[
        bool,
        Option(
            False,
            "Complete each source tree to all taxa, at its SPR or TBR distance from the tree.",
            misplaced="extend-without-spr",
        ),
    ]


class _Moves(Method):
    def objective(self, profile: Profile) -> Objective:
        from mlsupertree.methods.rearrangements.objective import Rearrangements

        settings, threads = self.identity()[0], self.options["threads"]
        return Rearrangements(profile, cast(Any, self.metric), threads=threads, **settings)

    def identity(self) -> tuple[Mapping[str, Any], str]:
        effort = self.options.get("effort", 1.0)
        return {"distance_effort": self.options["distance_effort"], "effort": effort}, "none"

    def describe(self, objective: Objective, annotation: Annotation) -> None:
        """Adds the bounds on the distances, and any extended trees."""
        measured = cast("Rearrangements", objective)
        profile, notes, upper = annotation.profile, annotation.notes, annotation.score
        bounds, moves = measured.bounds(annotation.topology), measured.ruler.moves
        lower = math.fsum(profile.weights * bounds.lower)
        inexact = int(np.count_nonzero(~bounds.exact & (profile.weights > 0)))
        annotation.source_columns.update(distance_lower=bounds.lower, distance_upper=bounds.upper)
        annotation.fields.update(
            moves=moves,
            score_lower=lower,
            score_upper=upper,
            score_is_exact=not inexact,
            num_bounded_inputs=inexact,
        )
        if moves == "rooted-spr":
            annotation.methods["criterion"] = annotation.methods["criterion"].replace(
                "SPR", "rooted SPR"
            )
        if inexact:
            remedy = "A greater --distance-effort"
            if measured.ruler.hurried:
                remedy = "The run was stopped early, so running `score` on this tree"
            notes.warn(
                f"The score is an upper bound: the true sum lies between {lower:,.12g} and "
                f"{upper:,.12g}, because the exact distance to {counted(inexact, 'source tree')} "
                f"could not be found. {remedy} may narrow that."
            )
            annotation.score_text = (
                f"between {wording.score(lower)} and {wording.score(upper)}, as some distances "
                "could only be bounded"
            )
        else:
            notes.remark(f"Every {self.metric.upper()} distance in the score is exact.")
        if measured.ran_out:
            notes.remark(
                "The search used all its steps. A greater --effort may find a better tree."
            )
        if self.options.get("extend"):
            from mlsupertree.methods.rearrangements.completion import completed_trees

            metric, effort = cast(Any, self.metric), measured.distance_effort
            completed = completed_trees(annotation.topology, profile.trees, metric, effort)
            annotation.parts["extended_trees"] = Forest.of(list(completed))

    def score_rivals(self, objective: Objective, trees: list[Tree], notes: Notes) -> Scored:
        notes.remark(
            "Where --distance-effort was too small to find a distance exactly, its upper bound "
            "is used."
        )
        return super().score_rivals(objective, trees, notes)


class NNI(_Moves):
    metric = "nni"
    groups = (DistanceOptions,)
    sentence = _SENTENCE.format("NNI") + " (@steel2008)"
    stored_as = "rearrangements", "NNI"


class SPR(_Moves):
    metric = "spr"
    groups = DistanceOptions, ExtendOptions
    sentence = _SENTENCE.format("SPR") + " (@steel2008; @whidden2014)"
    stored_as = "rearrangements", "SPR"


class TBR(_Moves):
    metric = "tbr"
    groups = DistanceOptions, ExtendOptions
    sentence = _SENTENCE.format("TBR") + " (@steel2008)"
    stored_as = "rearrangements", "TBR"


METHODS = NNI, SPR, TBR
