"""The options that describe a model of data, shared by `simulate` and `consistency`."""

from dataclasses import replace
from typing import Annotated, TypedDict

import numpy as np

from mlsupertree.errors import InputError, OptionError, counted
from mlsupertree.jobs import job_seed
from mlsupertree.notes import Notes
from mlsupertree.options import Option, flag
from mlsupertree.reading import TreeInput
from mlsupertree.simulation.families import EventOptions, Events
from mlsupertree.simulation.model import Model, Process
from mlsupertree.simulation.model_tree import (
    Subsets,
    read_subsets,
    read_true_tree,
    subsets_of_trees,
)
from mlsupertree.simulation.trees import yule_tree
from mlsupertree.trees.profile import InputFile
from mlsupertree.trees.tree import NULL, Tree

DEFAULT_SITES = 1000
DEFAULT_MUTATION_RATE = 0.05


class ModelOptions(TypedDict, total=False):
    """Model"""

    tree: Annotated[TreeInput | None, Option(None, "The true tree.", kind="file")]
    taxa: Annotated[
        int | None,
        Option(None, "Instead of --tree, draw a Yule tree of so many taxa.", 3, 1_000_000),
    ]
    model: Annotated[
        Process,
        Option(
            "coalescent",
            "What to draw. coalescent gives gene trees with incomplete lineage sorting, and "
            "exponential gives trees with Robinson-Foulds error. cfn gives two-state characters on "
            "the true tree, and coalescent-cfn gives them on gene trees.",
        ),
    ]
    beta: Annotated[
        float | None,
        Option(
            None,
            "Rate of the exponential model; higher is less error. With the coalescent, it adds "
            "that error to each gene tree.",
            minimum=0,
        ),
    ]
    rooted: Annotated[bool, Option(False, "Draw rooted trees.")]
    scale: Annotated[
        float,
        Option(
            1.0,
            "Multiply the true tree's branch lengths by this. They are coalescent units, or under "
            "cfn changes per site.",
            0,
            1e12,
        ),
    ]
    sites: Annotated[
        int | None,
        Option(None, f"Sites in each alignment; by default {DEFAULT_SITES}.", 1, 100_000_000),
    ]
    mutation_rate: Annotated[
        float | None,
        Option(
            None,
            "Under coalescent-cfn, changes per site and coalescent unit; by default "
            f"{DEFAULT_MUTATION_RATE}.",
            minimum=0,
        ),
    ]
    subsets: Annotated[
        Subsets | None,
        Option(
            None,
            "Subsets of taxa for the draws to use in turn. Each line has three or more names, with "
            "tabs, commas or blanks between them.",
            kind="file",
        ),
    ]
    subsets_from: Annotated[
        TreeInput | None,
        Option(
            None,
            "Trees whose sets of taxa the draws use in turn, so as to copy a real study's "
            "sampling.",
            kind="file",
        ),
    ]
    missing: Annotated[
        float,
        Option(0.0, "Leave each taxon out of each draw with this probability.", 0, 1),
    ]


_USED_BY = {
    "beta": ("exponential", "coalescent"),
    "rooted": ("exponential", "coalescent"),
    "sites": ("cfn", "coalescent-cfn"),
    "mutation_rate": ("coalescent-cfn",),
}


def read_model(options: ModelOptions, seed: int, notes: Notes, sources: list[InputFile]) -> Model:
    """Checks the options against each other and against the tree."""
    _check_options(options)
    if options["tree"] is not None:
        tree = read_true_tree(options["tree"], notes, sources)
    else:
        assert options["taxa"] is not None
        tree = yule_tree(options["taxa"], job_seed(seed))
    subsets: tuple[np.ndarray, ...] = ()
    if options["subsets"] is not None:
        subsets = read_subsets(options["subsets"], tree.taxa, sources)
    if options["subsets_from"] is not None:
        subsets = subsets_of_trees(options["subsets_from"], tree.taxa, notes, sources)
    rate = options["mutation_rate"]
    if rate is None:
        rate = DEFAULT_MUTATION_RATE if options["model"] == "coalescent-cfn" else 1.0
    tree = replace(tree, length=tree.length * options["scale"])
    model = Model(
        options["model"],
        tree,
        options["rooted"],
        options["beta"],
        rate,
        subsets,
        options["missing"],
    )
    _check_tree(model)
    return model


def with_events(model: Model, options: EventOptions) -> Model:
    """The model with duplication, loss and transfer, if any has a rate."""
    events = Events(options["duplication"], options["loss"], options["transfer"])
    if not (given := [flag(name) for name, rate in vars(events).items() if rate]):
        return model
    if not model.process.startswith("coalescent"):
        message = f"{given[0]} belongs to --model coalescent, not {model.process}."
        raise OptionError("option-without-model", message)
    if events.duplication and (model.has_characters or model.beta is not None):
        message = "--duplication gives gene trees only. It takes neither --beta nor coalescent-cfn."
        raise OptionError("option-without-model", message)
    if not np.isfinite(model.tree.length[:-1]).all():
        raise InputError("no-lengths", f"{given[0]} needs the length of every branch of --tree.")
    events.check(model.tree)
    return replace(model, events=events)


def _check_options(options: ModelOptions) -> None:
    process, values = options["model"], dict(options)
    if (options["tree"] is None) == (options["taxa"] is None):
        message = "Give either --tree FILE, the true tree, or --taxa N for a random one."
        raise OptionError("no-true-tree", message)
    if options["subsets"] is not None and options["subsets_from"] is not None:
        raise OptionError("two-samplings", "Give --subsets or --subsets-from, not both.")
    if process == "exponential" and options["beta"] is None:
        raise OptionError("no-beta", "--model exponential needs --beta, its rate.")
    for name, processes in _USED_BY.items():
        if values[name] is not None and values[name] is not False and process not in processes:
            message = f"{flag(name)} belongs to --model {' or '.join(processes)}, not {process}."
            raise OptionError("option-without-model", message)


def _check_tree(model: Model) -> None:
    tree, process = model.tree, model.process
    needs_root = model.rooted or process.startswith("coalescent")
    if needs_root and np.count_nonzero(tree.parent == tree.num_nodes - 1) > 2:
        raise InputError(
            "unrooted-tree",
            f"{'--rooted' if model.rooted else 'The coalescent'} needs a rooted tree, and --tree "
            "has more than two branches at its root. Root it, or resolve a true polytomy there "
            "with branches of length 0.",
        )
    if process == "exponential":
        require_binary(model.truth, "The exponential model")
        return
    if process == "cfn":
        tree = model.truth
    needed = (tree.taxon == NULL) | model.has_characters
    if unknown := np.count_nonzero(needed[:-1] & ~np.isfinite(tree.length[:-1])):
        kind = "branch" if model.has_characters else "interior branch"
        raise InputError(
            "no-lengths",
            f"--model {process} needs the length of every {kind}, "
            f"and --tree gives none for {counted(int(unknown), 'branch', 'branches')}.",
        )


def require_binary(tree: Tree, user: str) -> None:
    if not tree.is_binary:
        message = f"{user} needs a fully resolved true tree, and --tree has a polytomy."
        raise InputError("unresolved-tree", message)
