"""Tests of rival trees, and of a clade's monophyly."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any, TypedDict

import numpy as np
from numpy.typing import NDArray

from mlsupertree.annotation.rooting import named_taxa
from mlsupertree.commands.declaration import Run, command
from mlsupertree.errors import InputError, OptionError, counted, listed
from mlsupertree.methods.registry import chosen_method, method_groups
from mlsupertree.notes import Notes
from mlsupertree.options import Option, thread_count
from mlsupertree.reading import ReadOptions, TreeInput, read_trees
from mlsupertree.result import SUMMARY, Output, Result
from mlsupertree.search.engine import SearchOptions
from mlsupertree.search.objective import Objective
from mlsupertree.table import Column, Table
from mlsupertree.trees.overlap import informative
from mlsupertree.trees.profile import InputFile, Profile
from mlsupertree.trees.tree import Forest, Tree
from mlsupertree.uncertainty.topology_tests import ROUNDING, resampling_tests, sign_test
from mlsupertree.writing.files import Destination, write_text

CLADE_NAMES = ("with_clade", "without_clade")
LEVEL = 0.05
FEW_INPUTS = 20  # that tell two trees apart, for resampling them to be a close approximation


class CompareOptions(TypedDict, total=False):
    """What to test"""

    candidates: Annotated[
        TreeInput | None,
        Option(
            None,
            "The rival trees. Each must be binary, and hold all of the source trees' taxa.",
            kind="file",
        ),
    ]
    clade: Annotated[
        tuple[str, ...],
        Option(
            (),
            "Test whether these taxa are a clade: search for the best trees with and without it. "
            "Repeat the option, or separate names by commas.",
            kind="names",
        ),
    ]
    resamples: Annotated[
        int, Option(10_000, "How many times each test resamples the source trees.", 100, 10_000_000)
    ]


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Result):
    """`table` has a row for each tree of `trees`, and `scores` a row for each source tree.

    `matrix[study, tree]` is what the tests resampled: weighted, and higher where better. It has
    the studies that have a vote: a source tree each, or all those of a sample.
    """

    OUTPUTS = (
        Output(
            "output",
            "table",
            "table of tests",
            "Write the table of tests here, and not to standard output.",
            "table",
        ),
        Output(
            "scores", "table", "table of scores", "Write each source tree's score on each rival."
        ),
        Output(
            "consel",
            "text",
            "scores for CONSEL",
            "Write each source tree's score on each rival, in the format of CONSEL's makermt.",
        ),
        Output(
            "compared_trees",
            "trees",
            "compared trees",
            "Write the rivals, in the order of the table.",
            "trees",
            "write_trees",
        ),
        SUMMARY,
    )

    table: Table
    scores: Table
    matrix: NDArray[np.float64]
    trees: Forest
    fields: Mapping[str, Any]

    @property
    def newick(self) -> str:
        """The trees that were compared, one to a line, in the order of the table."""
        return self.trees.newick

    def _results(self) -> Mapping[str, object]:
        rows = zip(self.table, self.newick.splitlines(), strict=True)
        return {**self.fields, "trees": [{**row, "newick": text} for row, text in rows]}

    def _headline(self) -> str:
        return counted(len(self.trees), "tree")

    def write_consel(self, path: Destination) -> None:
        """Writes `matrix` as the .mt file that CONSEL's makermt reads: a row for each tree."""
        rows = (" ".join(map(repr, row)) + "\n" for row in self.matrix.T.tolist())
        write_text(path, ["{1} {0}\n".format(*self.matrix.shape), *rows])


@command(
    [CompareOptions, *method_groups("compare"), ReadOptions, SearchOptions],
    """Test rival trees, or the monophyly of a clade, against the source trees.

    TREES are files, folders, or - for standard input. The KH, SH, AU and winning-sites tests take
    the source trees as their independent observations. The table goes to standard output.
    """,
)
def compare(run: Run, trees: TreeInput) -> Comparison:
    """KH, SH, AU and winning-sites tests of rival trees, which resample the source trees.

    By default a source's score is its exact RF log-likelihood, at each tree's own best beta. With
    `clade`, the best trees found with and without that clade join any `candidates`.
    """
    options, notes, monitor = run.options, run.notes, run.monitor
    if options["candidates"] is None and not options["clade"]:
        raise OptionError("nothing-to-compare", "Give --candidates, or a --clade to test.")
    method = chosen_method(options).for_tests()
    profile = method.read(trees, options, notes, lenient=not options["clade"])
    method = method.prepared(profile, notes)
    objective = method.objective(profile)
    names, rivals, run.files = _candidates(profile, options, notes)
    fields: dict[str, Any] = {
        "criterion": objective.name,
        "score_description": objective.description,
    }
    if options["clade"]:
        from mlsupertree.search.clade import best_either_way

        inside = _clade(profile, options["clade"])
        rivals = [*best_either_way(objective, inside, options, monitor), *rivals]
        names = [*CLADE_NAMES, *names]
        fields["cut_short"] = monitor.reason or False
        if monitor.reason:
            notes.warn(f"The searches were cut short ({monitor.reason}), which biases the tests.")
    if len(set(names)) < len(names) or "tree" in names:
        names = [f"{rank + 1}_{name}" for rank, name in enumerate(names)]

    columns, weighted, closeness = method.score_rivals(objective, rivals, notes)
    voting = informative(profile)
    if not voting.any():
        raise InputError("uninformative", "No source tree has both a split and a weight.")
    matrix = profile.by_study(weighted[voting], voting) * (1 if objective.maximise else -1) + 0.0
    closeness = profile.by_study((closeness * profile.shares[:, None])[voting], voting)
    table = Table({"tree": names, **columns, **_tested(matrix, closeness, options)})
    fields.update(num_taxa=len(profile.taxa) - profile.rooted, num_trees=profile.num_trees)
    _state_tests(table, objective, notes)
    if options["clade"]:
        fields["monophyly"] = _monophyly(matrix[:, :2], closeness[:, :2], options, notes)
    scores = Table({"tree": profile.names, **dict(zip(names, weighted.T, strict=True))})
    bare = Forest.of([tree.stripped() for tree in rivals])
    return Comparison(run.record(), table, scores, matrix, bare, fields)


def _candidates(
    profile: Profile, options: Any, notes: Notes
) -> tuple[list[str], list[Tree], list[InputFile]]:
    if options["candidates"] is None:
        return [], [], list(profile.sources)
    read = read_trees(options["candidates"], profile, notes, complete=True)
    trees = list(read.trees)
    if vague := [name for name, tree in zip(read.names, trees, strict=True) if not tree.is_binary]:
        raise InputError(
            "unresolved-candidate",
            f"Candidates must be binary, and these are not: {listed(vague)}. To find the best "
            "resolution of one, give it to infer as --constraint.",
        )
    if len(trees) < 2 and not options["clade"]:
        raise InputError("one-candidate", "--candidates holds one tree, and a test needs two.")
    return list(read.names), trees, [*profile.sources, *read.sources]


def _clade(profile: Profile, names: tuple[str, ...]) -> NDArray[np.bool_]:
    inside = np.zeros(len(profile.taxa), bool)
    inside[named_taxa(profile.taxa, names, "clade")] = True
    if not 1 < inside.sum() < len(inside) - 1:
        raise OptionError(
            "trivial-clade",
            "There is nothing to test, because every possible tree has this clade. --clade needs "
            f"two taxa or more, and must leave out {'one' if profile.rooted else 'two'} or more.",
        )
    return inside


def _tested(
    matrix: NDArray[np.float64], closeness: NDArray[np.float64], options: Any
) -> dict[str, Column]:
    totals = np.array([math.fsum(column) for column in matrix.T])
    tests = resampling_tests(matrix, options["resamples"], options["seed"], thread_count(options))
    ranked = np.argsort(-totals, kind="stable").tolist()
    best = ranked[0]
    rival = np.full(len(totals), best)
    # Copies of the best tree stand with it, against the best tree that differs from them.
    copies = (np.abs(matrix - matrix[:, [best]]) > ROUNDING * np.abs(matrix)).sum(axis=0) == 0
    rival[copies] = next((other for other in ranked if not copies[other]), best)
    lead = closeness - closeness[:, rival]
    margin = ROUNDING * np.abs(closeness)
    wins, losses = (lead > margin).sum(axis=0), (lead < -margin).sum(axis=0)
    # A few source trees that all agree leave no spread to resample, yet they may agree by luck.
    floor = 0.5 ** (wins + losses)
    return {
        "delta": totals[best] - totals,
        "bp": tests.bp,
        "p_kh": np.maximum(tests.kh, floor),
        "p_sh": np.maximum(tests.sh, floor),
        "p_au": np.maximum(tests.au, floor),
        "wins": wins,
        "losses": losses,
        "p_winning_sites": list(map(sign_test, wins.tolist(), losses.tolist())),
    }


def _state_tests(table: Table, objective: Objective, notes: Notes) -> None:
    names, rows = table["tree"], list(table.rows())
    best = int(np.argmin(table["delta"]))
    notes.remark(f"Of {len(names):,} trees, {names[best]} is best ({objective.description}).")
    rejected = [row["tree"] for row in rows if row["p_au"] < LEVEL]
    notes.remark(f"At the {LEVEL:.0%} level, the AU test rejects {listed(rejected) or 'none'}.")
    few = [row["tree"] for row in rows if row["delta"] and row["wins"] + row["losses"] < FEW_INPUTS]
    if few:
        notes.warn(
            f"Fewer than {counted(FEW_INPUTS, 'source tree')} distinguish the best tree from "
            f"{listed(few)}. With so few, rely on the winning-sites test, which is exact."
        )


def _monophyly(
    matrix: NDArray[np.float64],
    closeness: NDArray[np.float64],
    options: Any,
    notes: Notes,
) -> dict[str, Any]:
    """The tests of the two searched trees alone, whatever other candidates there are."""
    tested = _tested(matrix, closeness, options)
    against, for_it = map(float, tested["p_au"])
    verdict = "rejected" if against < LEVEL else "supported" if for_it < LEVEL else "undecided"
    notes.remark(
        f"Monophyly is {verdict} at the {LEVEL:.0%} level: the AU test gives p = {against:.3g} "
        f"for the best tree with the clade, and {for_it:.3g} for the best without it."
    )
    return {"verdict": verdict, "p_with_clade": against, "p_without_clade": for_it}
