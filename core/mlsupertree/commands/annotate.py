"""From a finished tree to a result, in the same way for every method and command."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, TypedDict, TypeVar

from mlsupertree.annotation.annotated import Annotation
from mlsupertree.annotation.rooting import add_root, roots_asked
from mlsupertree.annotation.support import choose_support
from mlsupertree.commands.declaration import Run
from mlsupertree.commands.probabilities import add_probabilities
from mlsupertree.commands.supertree import Supertree
from mlsupertree.errors import counted
from mlsupertree.methods.method import Method
from mlsupertree.options import Option
from mlsupertree.reading.tables import TableInput
from mlsupertree.search.objective import Objective
from mlsupertree.trees.profile import Profile
from mlsupertree.trees.tree import Tree
from mlsupertree.writing import wording

if TYPE_CHECKING:
    from mlsupertree.dating.dater import Dater
    from mlsupertree.posterior.sampler import Posterior

Made = TypeVar("Made", bound=Supertree)
WORST_NAMED = 3


class ConflictOptions(TypedDict, total=False):
    """Conflict"""

    clades: Annotated[
        TableInput | None,
        Option(
            None,
            "Count the source trees for and against these clades: on each line a name and its "
            "taxa, or a taxon and its clade.",
            kind="file",
        ),
    ]
    strong_support: Annotated[
        float,
        Option(
            75.0,
            "The support, in percent, from which a source tree's vote on a clade counts as strong.",
            0,
            100,
            "PERCENT",
        ),
    ]
    bar_branches: Annotated[
        Sequence[str],
        Option(
            (),
            "The branches that --quartet-bars draws, such as b3,b7. The default is those of "
            "--clades, or else the doubtful ones.",
            kind="names",
        ),
    ]


def read_named_clades(run: Run, profile: Profile) -> None:
    """Before the search, so that a faulty table costs none."""
    if run.options["clades"] is not None:
        from mlsupertree.reading.clades import read_clades

        run.clades = read_clades(run.options["clades"], profile, run.notes, run.files)


def dater_for(run: Run, profile: Profile) -> "Dater | None":
    """Only a run with dated source trees or calibrations has one."""
    if run.options["calibrations"] is None and "age" not in profile.trees.node_columns:
        return None
    from mlsupertree.dating.clades import calibrations_of
    from mlsupertree.dating.dater import Dater

    if (table := run.options["calibrations"]) is None:
        return Dater(profile, run.options, ())
    calibrations = calibrations_of(table, profile, run.merged, run.files, run.notes)
    return Dater(profile, run.options, calibrations)


def annotate(
    run: Run,
    method: Method,
    objective: Objective,
    tree: Tree,
    posterior: "Posterior | None",
    dater: "Dater | None",
) -> Annotation:
    """Scores and measures a tree, and tells the user in a few lines what it is."""
    profile, say, scored = objective.profile, run.notes.remark, method.reported(objective)
    # Much of measuring takes one thread, so the others can score meanwhile.
    with ThreadPoolExecutor(1) as side:
        scoring = side.submit(scored.input_scores, tree) if method.options["threads"] > 1 else None
        annotation = Annotation(profile, tree, run.options, run.notes)
        annotation.posterior = posterior
        if run.classification is not None and run.options["auto_root"]:
            from mlsupertree.taxonomy.clades import broken_by_root

            annotation.broken_by_root = broken_by_root(run.classification, tree)
        if dater and dater.by_sources:
            dater.date(annotation)
        method.measure(objective, annotation)
        if dater and dater.by_lengths:
            dater.date(annotation)
    annotation.input_scores = scoring.result() if scoring else scored.input_scores(tree)
    annotation.score = score = scored.total(annotation.input_scores)
    annotation.score_text = wording.score(score)
    annotation.fields.update(criterion=scored.name, score_description=scored.description)
    annotation.methods["criterion"] = f"The criterion was {method.sentence}."

    rooted = roots_asked(profile, run.options) or annotation.root
    say(
        f"{'A rooted' if rooted else 'An unrooted'} tree of "
        f"{len(profile.taxa) - profile.rooted:,} taxa, from "
        f"{counted(profile.num_trees, 'source tree')}."
    )
    say(
        f"Score: {score:{',.0f' if float(score).is_integer() else ',.12g'}} ({scored.description})."
    )
    method.describe(objective, annotation)
    if posterior is not None:
        add_probabilities(annotation, posterior)
    elif method.sampled and run.monitor.stopped:
        run.notes.warn(
            f"The run was cut short ({run.monitor.reason}) before the branches had probabilities."
        )
    if annotation.lengths_remark:
        say(annotation.lengths_remark)
    return annotation


def frozen(kind: type[Made], run: Run, method: Method, annotation: Annotation) -> Made:
    """Roots the tree, and gives the result with its closing remarks."""
    weak = choose_support(annotation)
    add_root(annotation)
    if run.classification is not None:
        from mlsupertree.taxonomy.describe import describe

        describe(annotation, run.classification)
    if run.clades:
        from mlsupertree.annotation.clade_votes import add_clade_votes

        add_clade_votes(annotation, run.clades)
    if run.outliers:
        annotation.parts["outliers"] = run.outliers.table
        annotation.fields["outliers"] = run.outliers.summary
    result = kind(
        run.record(),
        method,
        annotation.profile,
        replace(annotation.topology, branch_columns=annotation.branch_columns),
        annotation.root,
        annotation.score,
        annotation.input_scores,
        annotation.verdicts,
        annotation.agreement,
        weak,
        annotation.fields,
        annotation.source_columns,
        {**annotation.methods, "score": annotation.score_text},
        **annotation.parts,
    )
    say = run.notes.remark
    if result.num_unsupported:
        say(
            f"No {kind.SOURCE_NOUN} supports {result.num_unsupported:,} of "
            f"{counted(len(result.branch_nodes), 'interior branch', 'interior branches')}."
        )
    shares, names = result.contradicted_share, result.profile.names
    if worst := [index for index in result.worst_inputs[:WORST_NAMED] if shares[index] > 0]:
        named = ", ".join(f"{names[i]} ({100 * shares[i]:.3g}%)" for i in worst)
        say(f"These trees have the largest share of their splits contradicted: {named}.")
    if run.outliers:
        run.outliers.describe(run.notes)
    return result
