"""The method's options, and what it adds to a result."""

import math
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any, Literal, TypedDict

import numpy as np

from mlsupertree.annotation.annotated import Annotation
from mlsupertree.errors import OptionError, counted
from mlsupertree.methods.by_support import SplitMethod
from mlsupertree.methods.method import Method, Scored
from mlsupertree.methods.quartets.method import WeightingOptions
from mlsupertree.monitor import Monitor
from mlsupertree.notes import Notes
from mlsupertree.options import Option, only_in
from mlsupertree.search.objective import Objective
from mlsupertree.trees.profile import Profile
from mlsupertree.trees.tree import NULL, Forest, Tree

if TYPE_CHECKING:
    from mlsupertree.methods.rf.likelihood import Likelihood


class BetaOptions(TypedDict, total=False):
    """Criterion"""

    beta: Annotated[
        float | None,
        Option(
            None,
            "How steeply a source tree's likelihood falls with its RF distance from the supertree; "
            "higher means less error. Each tree's weight multiplies it. By default it is estimated "
            "by maximum likelihood.",
            0,
            1e9,
            misplaced="likelihood-without-rf",
        ),
    ]


@only_in("infer")
class LikelihoodOptions(TypedDict, total=False):
    """Criterion"""

    exact_likelihood: Annotated[
        bool,
        Option(
            False,
            "Go on from the tree of least RF distance to one of higher likelihood, counting the "
            "small term that depends on a tree's shape. With --criterion bayes, sample that "
            "likelihood.",
            misplaced="likelihood-without-rf",
        ),
    ]


@only_in("infer")
class ConsensusOptions(TypedDict, total=False):
    """Support and uncertainty"""

    consensus_method: Annotated[
        Literal["strict", "majority-minus"],
        Option(
            "strict",
            "How to sum up the equally good trees. strict keeps the branches that all the best "
            "binary trees have. majority-minus keeps those of all trees of least RF distance, "
            "resolved or not (Cotton & Wilkinson 2007).",
            misplaced="majority-without-rf",
        ),
    ]


class Median(SplitMethod):
    help = "the tree with the least weighted distance to the source trees."
    groups = BetaOptions, LikelihoodOptions, ConsensusOptions, WeightingOptions
    sentence = (
        "the weighted sum of Robinson-Foulds distances (@robinson1981) from the source trees to "
        "the tree pruned to their taxa. Its minimum is the maximum-likelihood supertree under the "
        "exponential error model (@steel2008), if the model's normalising constant, which depends "
        "slightly on the tree's shape (@bryant2009), is held fixed"
    )
    stored_as = "splits", "RobinsonFoulds"

    @classmethod
    def of(cls, options: Mapping[str, Any]) -> Method:
        exact = options.get("exact_likelihood")
        weighted = options.get("weighting", "none") != "none"
        if options.get("consensus_method") == "majority-minus":
            if exact or weighted or options["constraint"] is not None:
                message = (
                    "--consensus-method majority-minus is defined by the plain RF median. It "
                    "takes no --exact-likelihood, --weighting or --constraint."
                )
                raise OptionError("majority-without-rf", message)
        if exact and weighted:
            message = (
                "The model of --exact-likelihood has one rate for all the splits of a tree, so "
                "it cannot be used with --weighting."
            )
            raise OptionError("weighting-without-quartets", message)
        method = super().of(options)
        return Exact(method.options) if exact else method

    def objective(self, profile: Profile) -> Objective:
        from mlsupertree.methods.rf.objective import RobinsonFoulds

        return RobinsonFoulds(profile, self.factors(profile))

    def likelihood(self, profile: Profile, tree: Tree) -> "Likelihood | None":
        from mlsupertree.methods.rf.likelihood import likelihood

        return likelihood(profile, tree, self.options["beta"]) if tree.is_binary else None

    def describe(self, objective: Objective, annotation: Annotation) -> None:
        """The likelihood can be slow, so unless it is asked for, it waits until it is read."""
        super().describe(objective, annotation)
        if self.options["beta"] is None and not self.options.get("exact_likelihood"):
            return
        if (found := self.likelihood(annotation.profile, annotation.topology)) is None:
            return
        annotation.parts["known_likelihood"] = found
        annotation.source_columns["log_likelihood"] = found.input_logs
        if not found.estimated:
            rate = f"the given beta of {found.beta:g}"
        elif math.isinf(found.beta):
            rate = "an infinite beta, as no source tree conflicts with the tree"
        elif found.beta == 0:
            rate = "beta 0: the source trees are no closer to the tree than random trees would be"
        else:
            rate = f"the estimated beta of {found.beta:.6g}"
        annotation.notes.remark(f"Log-likelihood: {found.log_likelihood:,.6f}, at {rate}.")
        if self.options.get("exact_likelihood"):
            annotation.score_text = f"{found.log_likelihood:.3f} (the log-likelihood, at {rate})"

    def consensus(self, annotation: Annotation, starts: Forest, monitor: Monitor) -> Tree | None:
        if self.options["consensus_method"] != "majority-minus":
            return None
        from mlsupertree.methods.rf.majority import majority_minus

        found = majority_minus(annotation.profile, starts, monitor)
        branches = int((found.tree.taxon == NULL).sum()) - 1
        annotation.fields["majority_minus"] = {
            "exact": found.exact,
            "median_score": found.score,
            "num_branches": branches,
        }
        annotation.notes.remark(
            f"The majority-rule(-) supertree has {counted(branches, 'branch', 'branches')}. It is "
            + ("exact." if found.exact else "the consensus of the medians that a heuristic found.")
        )
        return found.tree

    def for_tests(self) -> Method:
        return self if self.weighted else Exact(self.options)


class Exact(Median):
    """The likelihood with its normalising constant. The score is still the sum of distances."""

    sentence = (
        "the likelihood under the exponential error model (@steel2008) with the Robinson-Foulds "
        "distance (@robinson1981), including the normalising constant that depends on the tree's "
        "shape (@bryant2009)"
    )
    stored_as = "likelihood", "ExactLikelihood"
    weights_are_counts = False  # A weight scales beta.

    def objective(self, profile: Profile) -> Objective:
        from mlsupertree.methods.rf.likelihood import ExactLikelihood

        return ExactLikelihood(profile, self.options["beta"])

    def identity(self) -> tuple[Mapping[str, Any], str]:
        return {"beta": self.options["beta"]}, "none"

    def reported(self, objective: Objective) -> Objective:
        return super().objective(objective.profile)

    def score_rivals(self, objective: Objective, trees: list[Tree], notes: Notes) -> Scored:
        with ThreadPoolExecutor(self.options["threads"]) as pool:
            fits = [*filter(None, pool.map(partial(self.likelihood, objective.profile), trees))]
        return Scored(
            {
                "log_likelihood": [fit.log_likelihood for fit in fits],
                "beta": [fit.beta for fit in fits],
            },
            np.column_stack([fit.input_logs for fit in fits]),
            # Shape and beta move every likelihood a little. Only conflicts make a winner.
            -np.column_stack([fit.conflicts for fit in fits]).astype(np.float64),
        )


METHODS = (Median,)
