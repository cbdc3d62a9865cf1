"""The method's options, and what it adds to a result."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from mlsupertree.annotation.annotated import Annotation
from mlsupertree.errors import OptionError
from mlsupertree.methods.method import Method
from mlsupertree.methods.rf.method import BetaOptions, LikelihoodOptions, Median
from mlsupertree.options import flag
from mlsupertree.search.objective import Objective
from mlsupertree.trees.tree import Tree

if TYPE_CHECKING:
    from mlsupertree.posterior.sampler import Chains, Posterior

EFFORT = 6  # The tree itself rests on the sample, so the chains run this many times as long.


class Bayes(Median):
    """The chains start from the RF median, and the score is still the sum of RF distances."""

    criterion = "bayes"
    help = "the tree with the most expected true splits, by a Bayesian sample of supertrees."
    groups = BetaOptions, LikelihoodOptions  # type: ignore[assignment]
    sentence = (
        "the expected number of true splits, which is the sum of their posterior "
        "probabilities. The score is the weighted sum of Robinson-Foulds distances (@robinson1981) "
        "from the source trees"
    )
    optimises_score = False

    @classmethod
    def of(cls, options: Mapping[str, Any]) -> Method:
        for name in "ties", "max_ties", "bootstrap":
            if options.get(name):
                message = (
                    f"{flag(name)} does not go with --criterion bayes, whose sample of trees "
                    "already shows what is uncertain."
                )
                raise OptionError("bayes-resampling", message)
        return super(Median, cls).of(options)

    def posterior(self, objective: Objective, chains: "Chains") -> "Posterior | None":
        longer = chains.with_effort(EFFORT * chains.effort)
        if not self.options.get("exact_likelihood"):
            return super().posterior(objective, longer)
        from mlsupertree.methods.bayes.exponential import sample_exponential

        return sample_exponential(objective.profile, longer, self.options["beta"])

    def likeliest(self, objective: Objective, posterior: "Posterior", chains: "Chains") -> Tree:
        from mlsupertree.posterior.choice import most_probable

        return most_probable(posterior, chains.constraint, chains.seed)

    def describe(self, objective: Objective, annotation: Annotation) -> None:
        plain = {**self.options, "exact_likelihood": False}
        Median(plain).describe(objective, annotation)
        if annotation.posterior is not None:
            annotation.fields["criterion"] = self.criterion
            return
        annotation.methods["criterion"] = f"The criterion was {Median.sentence}."
        annotation.notes.warn(
            "No trees were sampled before the run stopped, so this is the tree of --criterion ml."
        )

    def consensus(self, *_: object) -> None:
        return None


METHODS = (Bayes,)
