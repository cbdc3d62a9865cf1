"""The supertree of a set of input trees."""

from typing import TYPE_CHECKING

from mlsupertree.actions.criteria import (
    REARRANGEMENTS,
    CriterionOptions,
    ExtendOptions,
    chosen_method,
)
from mlsupertree.actions.guides import TreeSearchOptions, read_guides
from mlsupertree.actions.result import Supertree
from mlsupertree.analysis.rooting import RootingOptions, check_rooting
from mlsupertree.notes import Notes
from mlsupertree.options import complete
from mlsupertree.reading import ReadOptions, TreeInput
from mlsupertree.search.dispatch import search_any
from mlsupertree.search.monitor import Monitor

if TYPE_CHECKING:
    from typing_extensions import Unpack


class InferOptions(
    CriterionOptions, ExtendOptions, ReadOptions, TreeSearchOptions, RootingOptions, total=False
):
    pass


def infer(
    trees: TreeInput, *, monitor: Monitor | None = None, **given: "Unpack[InferOptions]"
) -> Supertree:
    """Finds the binary tree on all taxa that agrees best with the input trees.

    By default that is the weighted Robinson-Foulds median, which is the maximum-likelihood
    supertree of Steel & Rodrigo (2008) if its normalising constant is taken to be the same for
    all trees. The search is exact for few taxa, and heuristic beyond.

    `trees` is a path, a `Newick` text, a DendroPy or Biopython tree, or a list of these. The
    options are those of the command. `monitor` can follow the search and stop it.
    """
    options, notes = complete(InferOptions, given), Notes()
    method = chosen_method(options)
    profile = method.read(trees, options, notes)
    check_rooting(profile, options)
    start, constraint, files = read_guides(profile, options, notes)
    objective = method.build(profile, notes)
    found = search_any(objective, options, start=start, constraint=constraint, monitor=monitor)

    result = Supertree("infer", objective, found.tree, options, notes)
    result.files += files
    result.give_account()
    result.record_search(found)
    if options["metric"] in REARRANGEMENTS:
        from mlsupertree.actions.rearrangements import add_distances

        add_distances(result)
    return result
