"""From `--criterion` and `--metric` to an objective. Each is loaded only when chosen."""

from collections.abc import Mapping
from dataclasses import dataclass
from importlib import import_module
from typing import Annotated, Literal, TypedDict

from mlsupertree.criteria.objective import Objective
from mlsupertree.errors import OptionError
from mlsupertree.notes import Notes
from mlsupertree.options import Option
from mlsupertree.profile import Profile
from mlsupertree.reading import ReadOptions, TreeInput, read_profile


class CriterionOptions(TypedDict, total=False):
    criterion: Annotated[
        Literal["ml", "mrp", "mrl"],
        Option(
            "ml",
            "ml: the least weighted distance to the inputs. mrp: parsimony on their splits. "
            "mrl: two-state likelihood on their splits.",
        ),
    ]
    metric: Annotated[
        Literal["rf", "quartet", "triplet"],
        Option("rf", "The distance between trees that the ml criterion sums."),
    ]


@dataclass(frozen=True)
class Method:
    """An `Objective` class, by its module in `criteria` and its name."""

    module: str
    objective: str
    multi_copy: bool = False  # whether it takes several tips of one taxon as they are
    rooted: bool = False  # whether it always takes the inputs as rooted

    def read(self, trees: TreeInput, options: ReadOptions, notes: Notes, **how: bool) -> Profile:
        if self.rooted:
            options["rooted"] = True
        return read_profile(trees, options, notes, single_copy=not self.multi_copy, **how)

    def build(self, profile: Profile) -> Objective:
        module = import_module(f"mlsupertree.criteria.{self.module}")
        return getattr(module, self.objective)(profile)


# By metric for the ml criterion, and otherwise by criterion.
METHODS: Mapping[str, Method] = {
    "rf": Method("splits", "RobinsonFoulds"),
    "quartet": Method("quartets", "quartet_objective", multi_copy=True),
    "triplet": Method("quartets", "quartet_objective", multi_copy=True, rooted=True),
    "mrp": Method("splits", "Parsimony"),
    "mrl": Method("mrl", "MatrixLikelihood"),
}


def chosen_method(options: CriterionOptions) -> Method:
    criterion, metric = options["criterion"], options["metric"]
    if criterion != "ml" and metric != "rf":
        message = f"--metric {metric} belongs to --criterion ml, and not to {criterion}."
        raise OptionError("metric-without-ml", message)
    return METHODS[metric if criterion == "ml" else criterion]
