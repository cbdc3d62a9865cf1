"""What equally good trees and the bootstrap add to a result."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated, Any

import numpy as np

from mlsupertree.annotation.annotated import Annotation
from mlsupertree.annotation.same_root import rooted_like
from mlsupertree.annotation.support import SupportOptions
from mlsupertree.errors import counted, listed
from mlsupertree.jobs import job_seed
from mlsupertree.options import Option

if TYPE_CHECKING:
    from mlsupertree.methods.estimator import Estimator
    from mlsupertree.uncertainty.ties import Ties

RUNS, REPLICATES = range(2)  # Each kind of job has its own seeds. The chains' come next.
Jobs = Callable[[Callable[[Any, int], Any], list[int], str], list[Any]]  # work, seeds and a label


class UncertaintyOptions(SupportOptions, total=False):
    """Support and uncertainty"""

    ties: Annotated[
        bool,
        Option(False, "Find the equally good trees, their consensus and the unstable taxa."),
    ]
    max_ties: Annotated[
        int | None,
        Option(
            None,
            "List at most so many equally good trees. The default is 10,000, or fewer in a "
            "sample of large trees.",
            1,
            10_000,
        ),
    ]
    bootstrap: Annotated[
        int,
        Option(
            0,
            "Label the branches with their support in so many resamples of the source trees.",
            0,
            100_000,
            "REPLICATES",
        ),
    ]
    bootstrap_effort: Annotated[
        float, Option(0.25, "How hard to search each replicate, as a share of --effort.", 0, 1)
    ]


def add_ties(annotation: Annotation, ties: "Ties", stopped_by: str | None) -> None:
    say, listed_trees = annotation.notes.remark, len(ties.trees)
    unstable = list(ties.unstable["taxon"])
    annotation.parts.update(ties=ties, consensus=rooted_like(annotation, ties.consensus))
    annotation.branch_columns["tie_share"] = ties.share
    lost = int((ties.share != 1).sum())
    annotation.fields["ties"] = {
        "count": ties.count,
        "listed": listed_trees,
        "sample": ties.count is None,
        "finished": ties.finished,
        "num_strict_branches": len(annotation.branch_nodes) - lost,
        "unstable_taxa": unstable,
    }
    if not ties.finished:
        annotation.notes.warn(
            f"The search for equally good trees was cut short ({stopped_by}) with "
            f"{counted(listed_trees, 'tree')} listed. No branch is known to be in all such trees, "
            "so the consensus has none."
        )
        return
    if not lost:
        say(
            "No other tree scores as well."
            if ties.count
            else "The search found no other tree that scores as well, but it cannot rule one out."
        )
        return
    if ties.count is None:
        say(
            f"Listed a sample of {counted(listed_trees, 'equally good tree')}. There may be "
            "more, and their consensus may be less resolved."
        )
    else:
        some = f", of which {listed_trees:,} are listed" if listed_trees < ties.count else ""
        say(f"Exactly {ties.count:,} trees are equally good{some}.")
    say(f"Their strict consensus lacks {lost:,} of {len(annotation.branch_nodes):,} branches.")
    if unstable:
        taxa = counted(len(unstable), "unstable taxon", "unstable taxa")
        say(f"Without {taxa}, the listed trees are all the same: {listed(unstable)}.")


def add_bootstrap(annotation: Annotation, estimator: "Estimator", run_jobs: Jobs) -> None:
    from mlsupertree.methods.estimator import run_replicate, unpacked
    from mlsupertree.uncertainty.bootstrap import Bootstrap, draw_counts

    wanted, profile, nodes = (
        annotation.options["bootstrap"],
        annotation.profile,
        annotation.branch_nodes,
    )
    seeds = [job_seed(annotation.options["seed"], REPLICATES, index) for index in range(wanted)]
    done = run_jobs(run_replicate, seeds, "replicates")
    if estimator.constraint and (older := [one["seed"] for one in done if "free" not in one]):
        # A resume file of the first release lacks the trees found without the constraint.
        done = [one for one in done if "free" in one]
        done += run_jobs(run_replicate, older, "unconstrained replicates")
    annotation.fields["bootstrap"] = {"replicates": len(done), "asked": wanted}
    if len(done) < wanted:
        annotation.notes.warn(
            f"The bootstrap was cut short ({estimator.monitor.reason}) after {len(done):,} of "
            f"{wanted:,} replicates." + ("" if done else " The labels are not bootstrap values.")
        )
    if not done:
        return
    voters = estimator.voters
    draws = (draw_counts(voters, profile.studies, one["seed"]) > 0 for one in done)
    trees, free = (
        [[unpacked(arrays, profile.taxa) for arrays in one[key]] for one in done if key in one]
        for key in ("trees", "free")
    )
    found = Bootstrap.of(annotation.topology, annotation.verdicts, draws, trees, free)
    support = np.full(annotation.topology.num_nodes, np.nan)
    support[nodes] = found.support[nodes]
    annotation.parts["bootstrap"] = found
    annotation.branch_columns.update(bootstrap=support, bootstrap_deciding=found.deciding)
    annotation.label(
        support,
        f"bootstrap proportions, from {counted(len(done), 'replicate')}"
        + " searched without the constraint" * bool(free),
        f"The trees were resampled in {counted(len(done), 'bootstrap replicate')}. Branch "
        "support is the share that have the branch, of those that can decide it."
        + " For this, each was searched without the constraint."
        * bool(free),
        "bootstrap",
    )
    if partial := int((found.deciding[nodes] < len(done)).sum()):
        annotation.notes.remark(
            f"For {partial:,} of the branches, some replicates drew no source tree that can "
            "decide the branch, and are not counted for it."
        )
