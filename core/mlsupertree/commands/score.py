"""The score and annotations of a tree from any program."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any, TypedDict

import numpy as np

from mlsupertree.annotation.rooting import RootingOptions, check_rooting
from mlsupertree.annotation.support import SupportOptions, check_support
from mlsupertree.commands.annotate import (
    ConflictOptions,
    annotate,
    dater_for,
    frozen,
    read_named_clades,
)
from mlsupertree.commands.declaration import Run, command
from mlsupertree.commands.studies import TaxonomyOptions, read_studies, with_prior
from mlsupertree.commands.supertree import Supertree
from mlsupertree.dating.options import DatingOptions
from mlsupertree.errors import InputError, counted, listed
from mlsupertree.jobs import run_jobs
from mlsupertree.methods.method import Method
from mlsupertree.methods.registry import chosen_method, method_groups
from mlsupertree.notes import Notes
from mlsupertree.options import Option, RunOptions, complete
from mlsupertree.reading import ReadOptions, TreeInput, read_tree
from mlsupertree.search.engine import SearchOptions, search
from mlsupertree.search.objective import Objective
from mlsupertree.trees import surgery
from mlsupertree.trees.profile import Profile
from mlsupertree.trees.tree import Tree

if TYPE_CHECKING:
    from mlsupertree.posterior.sampler import Posterior

# Past so many taxa, the search for the chains' start gets no more work. On 1,000 and 2,200 taxa, a
# full search changes the probabilities by less than another seed does.
FULLY_SEARCHED = 100


class ScoreOptions(TypedDict, total=False):
    """The tree"""

    tree: Annotated[TreeInput, Option(None, "The tree to score.", kind="file")]
    keep_lengths: Annotated[
        bool, Option(False, "Keep the tree's own branch lengths, and fit none to the source trees.")
    ]


@command(
    [
        ScoreOptions,
        *method_groups("score"),
        ReadOptions,
        TaxonomyOptions,
        RootingOptions,
        DatingOptions,
        SupportOptions,
        ConflictOptions,
        RunOptions,
    ],
    """Score and annotate a tree from any program.

    TREES are the source trees: files, folders, or - for standard input. Taxa that are not in both
    the tree and the source trees are pruned.
    """,
    required=("tree",),
)
def score(run: Run, trees: TreeInput) -> Supertree:
    """Scores `tree` against the source trees, and annotates it as a search would its own.

    The tree need not be binary. Taxa that only it has, or only the source trees have, are pruned.
    """
    options, notes = run.options, run.notes
    check_support(options)
    method = chosen_method(options)
    profile = read_studies(run, method, trees, lenient=True)
    if not profile.weights.any():
        raise InputError("uninformative", "Every source tree has weight 0, so nothing is scored.")
    read = read_tree(options["tree"], profile, notes, role="tree")
    run.files += [*profile.sources, *read.sources]
    profile, tree = _on_shared_taxa(profile, read.tree, notes)
    run.classification = run.classification and run.classification.on(profile.taxa)
    keep = options["keep_lengths"] or not (profile.trees.length > 0).any()
    check_rooting(profile, options, has_lengths=keep and bool((tree.length > 0).any()))
    if not keep:
        tree = tree.stripped()
    if not tree.is_binary:
        notes.remark("The tree has polytomies, and is scored as it stands.")
    read_named_clades(run, profile)
    dater, method = dater_for(run, profile), method.prepared(profile, notes)
    objective = method.objective(profile)
    posterior = None
    if method.sampled and _wants_probabilities(options):
        posterior = _posterior(run, method, objective)
    return frozen(Supertree, run, method, annotate(run, method, objective, tree, posterior, dater))


def _wants_probabilities(options: Mapping[str, Any]) -> bool:
    """They take a search and a sample, and so nearly all of the time."""
    unlabelled = options["support"] == "none" and not options["collapse"]
    return not unlabelled and options["support"] != "agreement"


def _posterior(run: Run, method: Method, objective: Objective) -> "Posterior | None":
    """The chains start from the RF median, so the given tree has no say in its own labels."""
    from mlsupertree.methods.rf.objective import RobinsonFoulds
    from mlsupertree.posterior.sampler import Chains

    seed, effort = run.options["seed"], min(1, FULLY_SEARCHED / len(objective.profile.taxa))
    given = {"seed": seed, "effort": effort, "threads": run.options["threads"]}
    options: Any = complete(SearchOptions, given)
    start = search(RobinsonFoulds(objective.profile), options, monitor=run.monitor).tree
    jobs = partial(
        run_jobs, options=options, executor=run.executor, label="chains", monitor=run.monitor
    )
    chains = Chains(start, seed=seed, monitor=run.monitor, run=jobs)
    return method.posterior(objective, with_prior(run, chains, objective.profile))


def _on_shared_taxa(profile: Profile, tree: Tree, notes: Notes) -> tuple[Profile, Tree]:
    held = np.zeros(len(profile.taxa), bool)
    held[tree.tips] = True
    if held.sum() < 3:
        shared = counted(int(held[profile.rooted :].sum()), "taxon", "taxa")
        raise InputError("too-few-taxa", f"The tree shares only {shared} with the source trees.")
    if held.all():
        return profile, tree
    absent = [profile.taxa[taxon] for taxon in np.flatnonzero(~held)]
    notes.warn(
        f"The tree lacks {counted(len(absent), 'taxon', 'taxa')} of the source trees: "
        f"{listed(absent)}. The source trees are pruned to match, so this score cannot be "
        "compared with that of a complete tree."
    )
    lacking = counted(len(absent), "taxon", "taxa")
    notes.step(f"The source trees were pruned of {lacking} that the given tree lacked.")
    taxa = [profile.taxa[taxon] for taxon in np.flatnonzero(held)]
    pruned = replace(profile, trees=surgery.with_taxa(profile.trees, taxa))
    return pruned, surgery.with_taxa(tree, taxa)
