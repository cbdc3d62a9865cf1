"""The methods, and the options that choose one."""

from collections.abc import Mapping
from typing import Annotated, Any, TypedDict

from mlsupertree.errors import OptionError
from mlsupertree.methods import bayes, mrl, mrp, quartets, rearrangements, rf
from mlsupertree.methods.method import Method
from mlsupertree.options import Option, declared, flag

METHODS: tuple[type[Method], ...] = (
    *rf.METHODS,
    *quartets.METHODS,
    *rearrangements.METHODS,
    *mrp.METHODS,
    *mrl.METHODS,
    *bayes.METHODS,
)
_CRITERIA = {method.criterion: method.help for method in METHODS if method.help}
_METRICS = tuple(method.metric for method in METHODS if method.criterion == "ml")


class CriterionOptions(TypedDict, total=False):
    """Criterion"""

    criterion: Annotated[
        str,
        Option(
            "ml",
            " ".join(f"{name}: {text}" for name, text in _CRITERIA.items()),
            kind="choice",
            choices=tuple(_CRITERIA),
        ),
    ]
    metric: Annotated[
        str,
        Option(
            "rf",
            "The distance that the ml criterion sums, from each source tree to the supertree "
            "pruned to its taxa. rf is the Robinson-Foulds distance, the number of splits that "
            "only one of the two has. quartet and triplet count agreement, so a higher score is "
            "better. nni, spr and tbr count the moves that turn one tree into the other.",
            kind="choice",
            choices=_METRICS,
        ),
    ]


def method_groups(command: str) -> list[type]:
    """The options that choose a method, and those of the methods that apply to a command."""
    groups = dict.fromkeys(group for method in METHODS for group in method.groups)
    own = (group for group in groups if command in getattr(group, "commands", [command]))
    return [CriterionOptions, *own]


def chosen_method(options: Mapping[str, Any]) -> Method:
    """Refuses the options of other methods, where ignoring them would mislead."""
    choice = options["criterion"], options["metric"]
    chosen = next((each for each in METHODS if (each.criterion, each.metric) == choice), None)
    if chosen is None:
        message = f"--metric {choice[1]} belongs to --criterion ml, and not to {choice[0]}."
        raise OptionError("metric-without-ml", message)
    for group in (group for each in METHODS for group in each.groups if group not in chosen.groups):
        for name, option in declared(group).items():
            if option.misplaced and options.get(name, option.default) != option.default:
                takers = " or ".join(_spelt(each) for each in METHODS if group in each.groups)
                raise OptionError(option.misplaced, f"{flag(name)} needs {takers}.")
    return chosen.of(options)


def _spelt(method: type[Method]) -> str:
    if method.criterion != "ml":
        return f"--criterion {method.criterion}"
    return "--criterion ml and " * (method.metric == "rf") + f"--metric {method.metric}"
