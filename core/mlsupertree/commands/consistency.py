"""How often each estimator finds the true tree, as the sample grows."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Annotated, Any, Literal, TypedDict

import numpy as np

from mlsupertree.commands.declaration import Run, command
from mlsupertree.errors import InputError, OptionError, counted, listed
from mlsupertree.jobs import JobOptions, run_jobs
from mlsupertree.notes import Notes
from mlsupertree.options import Option, declared, flag
from mlsupertree.report.formats import plot_kind
from mlsupertree.result import SUMMARY, Output, Result
from mlsupertree.simulation import experiments
from mlsupertree.simulation.experiments import Experiment
from mlsupertree.simulation.model import Model
from mlsupertree.simulation.options import DEFAULT_SITES, ModelOptions, read_model, require_binary
from mlsupertree.simulation.trials import ESTIMATORS, Setting, applicable, trial, wilson_interval
from mlsupertree.table import Table
from mlsupertree.trees.newick import newick
from mlsupertree.trees.profile import InputFile
from mlsupertree.trees.tree import Tree
from mlsupertree.writing.files import Destination, atomic_binary

OWN_SIZES = (3, 10, 30, 100, 300, 1_000)
OWN_SITES = (30, 100, 300, 1_000, 3_000, 10_000)
OWN_REPLICATES = 50
MOST_CELLS = 200_000_000  # tips or characters in one sample
MOST_TRIALS = 1_000_000


class ConsistencyOptions(TypedDict, total=False):
    """Experiment"""

    experiment: Annotated[
        Literal["custom", "mrp", "lineage-sorting", "long-branch"],
        Option("custom", "One of the ready experiments, or custom for your own tree and model."),
    ]
    estimators: Annotated[
        Sequence[str],
        Option(
            (),
            "Estimators to try, in place of the experiment's own: " + ", ".join(ESTIMATORS) + ".",
            kind="names",
            choices=tuple(ESTIMATORS),
        ),
    ]
    sizes: Annotated[
        Sequence[int | str] | str,
        Option(
            (),
            "Sample sizes, such as 10,100,1000: trees, genes, or under cfn sites.",
            metavar="N,N,...",
            kind="names",
        ),
    ]
    replicates: Annotated[
        int | None,
        Option(
            None, "How many samples of each size to simulate; by default 50 or 100.", 1, 100_000
        ),
    ]
    target: Annotated[
        float,
        Option(
            0.95,
            "Report the sample size from which this share of the estimates is the true tree.",
            0,
            1,
        ),
    ]


@dataclass(frozen=True, eq=False, repr=False)
class Consistency(Result):
    """`table` has a row for each model, estimator and sample size."""

    OUTPUTS = (
        Output(
            "output",
            "table",
            "table of recovery",
            "Write the table here, and not to standard output.",
            "table",
        ),
        Output(
            "plot",
            "plot",
            "plot",
            "Draw how often each estimator finds the true tree, by sample size, as .png, .svg "
            "or .pdf.",
        ),
        SUMMARY,
    )

    table: Table
    settings: tuple[Setting, ...]

    @property
    def curves(self) -> dict[tuple[str, str], list[dict[str, Any]]]:
        """The rows of each model and estimator, by growing size."""
        groups = groupby(self.table.rows(), lambda row: (row["model"], row["estimator"]))
        return {key: list(rows) for key, rows in groups}

    @property
    def needed(self) -> dict[tuple[str, str], int | None]:
        """By model and estimator, the least size from which every size meets the target."""
        sizes = {}
        for key, rows in self.curves.items():
            failed = max(
                (r["size"] for r in rows if r["share"] < self.options["target"]), default=0
            )
            sizes[key] = min((row["size"] for row in rows if row["size"] > failed), default=None)
        return sizes

    def _results(self) -> Mapping[str, object]:
        return {
            "experiment": self.options["experiment"],
            "true_tree": newick(self.settings[0].model.tree),
            "unit": self.settings[0].unit,
            "needed": [
                {"model": model, "estimator": name, "size": size}
                for (model, name), size in self.needed.items()
            ],
            "table": list(self.table.rows()),
        }

    def _headline(self) -> str:
        return counted(len(self.curves), "curve")

    def write_plot(self, path: Destination, *, kind: str | None = None) -> None:
        """Draws the curves as PNG, SVG or PDF, by `kind` or else the path's suffix."""
        from mlsupertree.report.recovery import write_curves

        kind = plot_kind(path, kind)
        with atomic_binary(path) as stream:
            with_error = self.options["experiment"] == "custom"
            write_curves(self.curves, self.settings[0].unit, with_error, stream, kind)


@command(
    [ConsistencyOptions, ModelOptions, JobOptions],
    """Measure how often estimators find the true tree as samples grow.

    EXPERIMENT is mrp, lineage-sorting or long-branch. Without one, give your own --tree and model
    to learn how much data it needs. A table goes to standard output.
    """,
    shorthand="experiment",
)
def consistency(run: Run) -> Consistency:
    """Runs the estimators on independent simulated samples of each size."""
    options, notes, files = run.options, run.notes, run.files
    own = options["experiment"] == "custom"
    experiment = _custom(options, notes, files) if own else _ready(options)
    settings = tuple(_with_estimators(each, options["estimators"]) for each in experiment.settings)
    sizes = _sizes(options["sizes"]) or experiment.sizes
    replicates = options["replicates"] or experiment.replicates
    _check_scale(settings, sizes, replicates)

    cells = [(index, size) for index in range(len(settings)) for size in sizes]
    tasks = [[*cell, replicate] for cell in cells for replicate in range(replicates)]
    shared = settings, options["seed"]
    outcomes = run_jobs(
        trial,
        shared,
        tasks,
        options,
        executor=run.executor,
        notes=notes,
        label="trials",
        monitor=run.monitor,
        whole=True,
    )
    trials = {
        cell: outcomes[at * replicates : (at + 1) * replicates] for at, cell in enumerate(cells)
    }
    rows = [
        _row(setting, name, size, [each[column] for each in trials[index, size]])
        for index, setting in enumerate(settings)
        for column, name in enumerate(setting.estimators)
        for size in sizes
    ]
    table = Table({key: [row[key] for row in rows] for key in rows[0]})
    result = Consistency(run.record(), table, settings)
    _state_recovery(result)
    return result


def _ready(options: Any) -> Experiment:
    name, values = options["experiment"], dict(options)
    for key, option in declared(ModelOptions).items():
        if values[key] != option.default and (key != "beta" or name == "long-branch"):
            raise OptionError(
                "fixed-model",
                f"--experiment {name} has its own model, so {flag(key)} can only be used with "
                "--experiment custom.",
            )
    if name == "long-branch":
        return experiments.long_branch()
    return (experiments.mrp if name == "mrp" else experiments.lineage_sorting)(options["beta"])


def _custom(options: Any, notes: Notes, files: list[InputFile]) -> Experiment:
    if options["tree"] is None and options["taxa"] is None:
        raise OptionError(
            "no-true-tree",
            "Choose --experiment mrp, lineage-sorting or long-branch, or give a true tree of your "
            "own with --tree FILE or --taxa N.",
        )
    model = read_model(options, options["seed"], notes, files)
    require_binary(model.truth, "An experiment")
    if len(model.truth.taxa) < 4:
        raise InputError("too-few-taxa", "An experiment needs 4 taxa, or 3 with --rooted.")
    if model.process == "cfn" and (model.subsets or model.missing or options["sites"]):
        raise OptionError(
            "option-without-model",
            "Under --model cfn, a sample is one alignment of all taxa, whose length --sizes gives. "
            "For --sites, --missing or subsets, use --model coalescent-cfn.",
        )
    _check_coverage(model)
    quartet = "triplet" if model.rooted else "quartet"
    names = {
        "coalescent": (quartet, "rf-median", "mrp"),
        "exponential": (quartet, "rf-median", "mrp"),
        "cfn": ("logdet-nj", "logdet-quartets", "parsimony", "cfn-ml"),
        "coalescent-cfn": (quartet, "rf-median", "logdet-nj"),
    }[model.process]
    sites = (options["sites"] or DEFAULT_SITES) if model.process == "coalescent-cfn" else None
    title = model.process + ("" if model.beta is None else f", beta = {model.beta:g}")
    sizes = OWN_SITES if model.process == "cfn" else OWN_SIZES
    return Experiment((Setting(title, model, names, sites),), sizes, OWN_REPLICATES)


def _check_coverage(model: Model) -> None:
    taxa = model.tree.taxa
    if model.subsets:
        counts = np.bincount(np.concatenate(model.subsets), minlength=len(taxa))
        if not counts.all():
            raise InputError(
                "unsampled-taxa",
                f"No subset holds {listed(taxa[taxon] for taxon in np.flatnonzero(counts == 0))}, "
                "so no sample can give the true tree. Prune the tree, or add subsets.",
            )


def _items(values: Sequence[int | str]) -> list[str]:
    return [item for value in values for item in re.split(r"[,;\s]+", str(value)) if item]


def _sizes(values: Sequence[int | str]) -> tuple[int, ...]:
    items = _items(values)
    if bad := [item for item in items if not re.fullmatch("[1-9][0-9]{0,11}", item)]:
        raise OptionError(
            "bad-option",
            f"--sizes must be whole numbers above 0, such as 10,100,1000, not {listed(bad)}.",
        )
    return tuple(sorted(set(map(int, items))))


def _with_estimators(setting: Setting, values: Sequence[str]) -> Setting:
    names, allowed = tuple(dict.fromkeys(_items(values))), applicable(setting.model)
    if bad := [name for name in names if name not in allowed]:
        message = f"--estimators cannot be {listed(bad)} here. Choose from {', '.join(allowed)}."
        raise OptionError("bad-estimator", message)
    return replace(setting, estimators=names or setting.estimators)


def _check_scale(settings: Sequence[Setting], sizes: Sequence[int], replicates: int) -> None:
    first = settings[0]
    if sizes[-1] * len(first.model.tree.taxa) * (first.num_sites or 1) > MOST_CELLS:
        message = f"One sample holds at most {MOST_CELLS:,} tips or characters. Lower --sizes."
        raise OptionError("too-large", message)
    if len(settings) * len(sizes) * replicates > MOST_TRIALS:
        raise OptionError("too-large", f"An experiment has at most {MOST_TRIALS:,} trials.")


def _row(setting: Setting, name: str, size: int, trials: list[dict[str, Any]]) -> dict[str, Any]:
    truth, count = setting.model.truth, len(trials)
    missed = [each["missed"] for each in trials]
    correct = missed.count(0)
    lower, upper = wilson_interval(correct, count)
    estimates = [Tree.bare(truth.taxa, each["parent"], each["taxon"]) for each in trials]
    keys = [tree.key for tree in estimates]
    ((key, times),) = Counter(keys).most_common(1)
    return {
        "model": setting.title,
        "estimator": name,
        "size": size,
        "replicates": count,
        "correct": correct,
        "share": correct / count,
        "share_lower": lower,
        "share_upper": upper,
        "mean_error": sum(missed) / count / (len(truth.taxa) - 3),
        "usual_estimate": newick(estimates[keys.index(key)]),
        "usual_share": times / count,
    }


def _state_recovery(result: Consistency) -> None:
    unit, target, needed = result.settings[0].unit, result.options["target"], result.needed
    for (title, name), rows in result.curves.items():
        last, size = rows[-1], needed[title, name]
        sample = counted(last["size"], unit.removesuffix("s"))
        text = f"the true tree in {last['share']:.0%} of samples of {sample}"
        if size is not None:
            text += f", and in {100 * target:g}% or more from {size:,} on"
        elif last["usual_share"] > max(0.5, last["share"]):
            text += f", and one other tree in {last['usual_share']:.0%}"
        else:
            text += f", and misses {last['mean_error']:.1%} of its splits on average"
        result.notes.remark(f"{title}: {name} gives {text}.")
