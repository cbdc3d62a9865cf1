"""The search for bad sequences that may come before an analysis."""

from dataclasses import replace
from typing import Annotated, TypedDict

from mlsupertree.commands.declaration import Run
from mlsupertree.options import Option, thread_count
from mlsupertree.result import Output
from mlsupertree.trees.profile import Profile

OUTLIERS = Output(
    "outliers",
    "table",
    "table of outlying tips",
    "Write the tips that are probably bad sequences, and why. Implies --find-outliers.",
    implies={"find_outliers": True},
)


class OutlierOptions(TypedDict, total=False):
    """Outliers"""

    find_outliers: Annotated[
        bool,
        Option(
            False,
            "Test each tip of each tree for far too long a branch, and for a place that lineage "
            "sorting cannot explain.",
        ),
    ]
    prune_outliers: Annotated[
        bool,
        Option(
            False,
            "Find the tips that are probably bad sequences, and remove each from its own tree "
            "before going on.",
        ),
    ]


def screened(run: Run, profile: Profile) -> Profile:
    """The source trees to go on with. Sets `run.outliers`, if the options ask for them."""
    if not (run.options["find_outliers"] or run.options["prune_outliers"]):
        return profile
    from mlsupertree.diagnostics.outliers import find_outliers

    options = {**run.options, "threads": thread_count({"threads": run.options.get("threads", 0)})}
    with run.monitor.stage("Outliers"):
        run.outliers = found = find_outliers(profile, options, run.monitor)
    profile = found.without(profile) if found.pruned else profile
    columns = {name: each for name, each in profile.trees.node_columns.items() if name != "label"}
    return replace(profile, trees=replace(profile.trees, node_columns=columns))
