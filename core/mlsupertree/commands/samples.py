"""What a posterior sample gives besides labels: trees with lengths, a consensus and its rogues."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, Any, TypedDict

import numpy as np

from mlsupertree.annotation.annotated import Annotation
from mlsupertree.annotation.lengths import fit_lengths
from mlsupertree.annotation.rooting import named_taxa
from mlsupertree.annotation.same_root import rooted_like
from mlsupertree.commands.probabilities import DIGITS
from mlsupertree.errors import OptionError, counted, listed
from mlsupertree.methods.method import Method
from mlsupertree.options import Option, flag, thread_count
from mlsupertree.trees.profile import Profile
from mlsupertree.trees.tree import Forest, Tree

if TYPE_CHECKING:
    from mlsupertree.posterior.sampler import Posterior

MOST_TIPS = 50_000_000  # in all the sampled trees


class SampleOptions(TypedDict, total=False):
    """Support and uncertainty"""

    num_samples: Annotated[
        int,
        Option(
            0,
            "Draw so many trees from the posterior distribution, with branch lengths.",
            0,
            100_000,
        ),
    ]
    find_rogues: Annotated[
        bool,
        Option(
            False,
            "Find the consensus of the posterior distribution, and the rogue taxa whose wandering "
            "blurs it.",
        ),
    ]


def check_samples(method: Method, profile: Profile, options: Any) -> None:
    for name in "num_samples", "find_rogues":
        if options[name] and not method.sampled:
            message = (
                f"{flag(name)} needs a sample of supertrees, and quartets and triplets give local "
                "posteriors instead. Use --bootstrap with them, or another metric."
            )
            raise OptionError("no-posterior", message)
    if options["num_samples"] * len(profile.taxa) > MOST_TIPS:
        message = f"The sampled trees may hold {MOST_TIPS:,} tips in all. Lower --num-samples."
        raise OptionError("too-large", message)


def add_samples(
    annotation: Annotation,
    posterior: "Posterior",
    draw_more: "Callable[[Tree, int], Posterior | None]",
) -> None:
    options, tree = annotation.options, annotation.topology
    if options["find_rogues"]:
        _add_consensus(annotation, posterior.samples)
    if not (wanted := options["num_samples"]):
        return
    if posterior.num_kept < wanted:
        posterior = draw_more(tree.stripped(), wanted) or posterior
    topologies = posterior.thinned(wanted)
    if len(topologies) < wanted:
        annotation.notes.warn(
            f"The run was stopped when only {len(topologies):,} of the trees had been sampled."
        )
    if dating := annotation.parts.get("dating"):
        annotation.parts["samples"] = dating.sample(topologies, options["seed"])
        return

    def measured(topology: Tree) -> Tree:
        fitted = fit_lengths(topology, annotation.single_copy, annotation.profile.weights)
        topology = topology if fitted is None else replace(topology, length=fitted.length)
        return rooted_like(annotation, topology)

    distinct = {topology.key: topology for topology in topologies}
    with ThreadPoolExecutor(thread_count({"threads": options["threads"]})) as pool:
        done = dict(zip(distinct, pool.map(measured, distinct.values()), strict=True))
    annotation.parts["samples"] = Forest.of([done[topology.key] for topology in topologies])


def _add_consensus(annotation: Annotation, samples: Forest) -> None:
    from mlsupertree.splits.consensus import majority_rule
    from mlsupertree.uncertainty.rogues import find_rogues

    outgroup = named_taxa(samples.taxa, annotation.options["outgroup"], "outgroup")
    rogues = find_rogues(samples, frozenset(samples.taxa[taxon] for taxon in outgroup))
    whole, names = majority_rule(samples, np.ones(len(samples), np.int64)), rogues.table["taxon"]
    before, after = (int(np.sum(tree.support > 0)) for tree in (whole, rogues.consensus))
    annotation.parts.update(
        sample_consensus=rooted_like(annotation, _rounded(whole)),
        rogues=rogues.table,
        pruned_consensus=rooted_like(annotation, _rounded(rogues.consensus)),
    )
    annotation.fields["rogues"] = {
        "taxa": names,
        "num_consensus_branches": before,
        "num_pruned_consensus_branches": after,
    }
    text = f"The consensus of the posterior has {counted(before, 'branch', 'branches')}"
    annotation.methods["rogues"] = (
        "Taxa were taken as rogues if pruning them raised the summed support of the sample's "
        f"majority-rule consensus (@aberer2013), which held for {len(names) or 'none'}."
    )
    if not len(names):
        annotation.notes.remark(f"{text}, and no rogue taxon blurs it.")
        return
    taxa = counted(len(names), "rogue taxon", "rogue taxa")
    annotation.notes.remark(f"{text}, and would have {after:,} without {taxa}: {listed(names)}.")


def _rounded(tree: Tree) -> Tree:
    return replace(tree, support=tree.support.round(DIGITS))
