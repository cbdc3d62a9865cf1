"""One tree for each alignment."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any, Literal, TypedDict

import numpy as np

from mlsupertree.commands.declaration import Run, command
from mlsupertree.errors import counted, listed
from mlsupertree.jobs import JobOptions, run_jobs
from mlsupertree.monitor import Monitor
from mlsupertree.options import Option
from mlsupertree.reading.files import PathLike
from mlsupertree.reading.tables import read_manifest
from mlsupertree.result import SUMMARY, Output, Result
from mlsupertree.sequences import estimators
from mlsupertree.sequences.alignment import Alignment
from mlsupertree.sequences.reading import AlignmentInput, read_alignments
from mlsupertree.table import Table, from_rows
from mlsupertree.trees.profile import InputFile
from mlsupertree.trees.tree import NULL, Forest, Tree

_BY_DISTANCE = {"logdet-nj": estimators.logdet_nj, "logdet-quartets": estimators.logdet_quartets}
_BY_SEARCH = {"parsimony": estimators.parsimony, "cfn-ml": estimators.cfn_ml}
_SCORES = {"parsimony": "parsimony_length", "cfn-ml": "log_likelihood"}


class GeneTreeOptions(TypedDict, total=False):
    """Method and alignments"""

    method: Annotated[
        Literal["logdet-nj", "logdet-quartets", "parsimony", "cfn-ml"],
        Option(
            "logdet-nj",
            "logdet-nj: neighbour joining on log-det distances. logdet-quartets: only the splits "
            "that every quartet supports. parsimony and cfn-ml (two-state maximum likelihood) "
            "take binary data, or DNA as purines and pyrimidines.",
        ),
    ]
    data_type: Annotated[
        Literal["auto", "dna", "protein", "binary"],
        Option(
            "auto",
            "Whether the sequences are DNA, protein or two-state characters. auto decides for "
            "each alignment, by its letters.",
        ),
    ]
    full_names: Annotated[
        bool, Option(False, "Take a whole FASTA header as the name, and not its first word.")
    ]
    manifest: Annotated[
        PathLike | None,
        Option(
            None,
            "A list of further alignments. Each line has a name, a tab and a path.",
            kind="file",
        ),
    ]
    effort: Annotated[
        float,
        Option(1.0, "How hard parsimony and cfn-ml search, as a multiple of the default.", 0, 1000),
    ]


@dataclass(frozen=True, eq=False, repr=False)
class GeneTrees(Result):
    """An unrooted tree for each alignment, in their order.

    `alignments` has a row for each. `pairs` lists the pairs of sequences whose distance could not
    be measured.
    """

    OUTPUTS = (
        Output(
            "output",
            "trees",
            "gene trees",
            "Write the trees here, and not to standard output.",
            "trees",
        ),
        Output(
            "table",
            "table",
            "table of alignments",
            "Write each alignment's type of data, its numbers of taxa and sites, and how much "
            "of it is missing.",
            "alignments",
            "write_alignments",
        ),
        Output(
            "pairs",
            "table",
            "table of unmeasured pairs",
            "Write the pairs of sequences whose distance could not be measured, with the "
            "distance that each was given.",
        ),
        SUMMARY,
    )

    trees: Forest
    alignments: Table
    pairs: Table

    def __len__(self) -> int:
        return len(self.trees)

    def _headline(self) -> str:
        return f"{counted(len(self), 'tree')} by {self.options['method']}"

    @property
    def newick(self) -> str:
        """A tree on each line."""
        return self.trees.newick

    def _results(self) -> Mapping[str, object]:
        return {
            "method": self.options["method"],
            "num_trees": len(self),
            "num_taxa": len(self.trees.taxa),
            "num_saturated_pairs": sum(self.alignments.columns.get("saturated_pairs", [])),
            "num_imputed_pairs": sum(self.alignments.columns.get("imputed_pairs", [])),
        }


@command(
    [GeneTreeOptions, JobOptions],
    """Estimate one tree from each alignment.

    ALIGNMENTS are FASTA, PHYLIP, NEXUS, Clustal or Stockholm files, folders of them, or - for
    standard input. Gaps and ambiguity codes are missing data. The trees are ready for species-tree.
    """,
)
def gene_trees(run: Run, alignments: AlignmentInput) -> GeneTrees:
    """Estimates a tree from each alignment. Gaps and ambiguity codes are missing data.

    A tree depends on its own alignment alone, wherever its job runs.
    """
    options, notes = run.options, run.notes
    method = options["method"]
    listing: list[InputFile] = []
    more = [] if options["manifest"] is None else read_manifest(options["manifest"], listing)
    read, files = read_alignments(
        [alignments, more], notes, data_type=options["data_type"], full_names=options["full_names"]
    )
    if method in _BY_SEARCH:
        if any(alignment.data_type == "dna" for alignment in read):
            notes.warn(
                f"{method} reads DNA as purines and pyrimidines, so transitions are ignored."
            )
        read = [alignment.in_two_states() for alignment in read]

    settings = method, options["seed"], options["effort"]
    outcomes = run_jobs(
        _estimate,
        (*settings, run.monitor.for_jobs()),
        [(alignment.taxa, alignment.states) for alignment in read],
        options,
        executor=run.executor,
        identity=settings,
        notes=notes,
        label="alignments",
        monitor=run.monitor,
        whole=True,
    )
    trees, run.files = _forest(read, outcomes), files + listing
    table = _alignment_table(read, trees, outcomes, method)
    result = GeneTrees(run.record(), trees, table, _pair_table(read, outcomes))
    _state_problems(result)
    return result


def _estimate(shared: tuple[str, int, float, Monitor], task: tuple[Any, Any]) -> dict[str, Any]:
    (method, seed, effort, monitor), (taxa, states) = shared, task
    if method in _BY_DISTANCE:
        estimate = _BY_DISTANCE[method](states, taxa)
    else:
        estimate = _BY_SEARCH[method](states, taxa, seed=seed, effort=effort, monitor=monitor)
    tree, distances = estimate.tree, estimate.distances
    outcome: dict[str, Any] = {"parent": tree.parent, "taxon": tree.taxon, "length": tree.length}
    outcome["score"] = estimate.score
    if distances is not None:
        values = distances.finite() if method == "logdet-nj" else distances.values
        for problem, marked in ("saturated", distances.saturated), ("imputed", distances.imputed):
            first, second = np.nonzero(np.triu(marked))
            outcome[problem] = [first, second, values[first, second]]
    return outcome


def _forest(read: list[Alignment], outcomes: list[dict[str, Any]]) -> Forest:
    taxa = tuple(sorted({name for alignment in read for name in alignment.taxa}))
    position = {name: index for index, name in enumerate(taxa)}
    trees = []
    for alignment, outcome in zip(read, outcomes, strict=True):
        # Both lists of taxa are sorted, so the trees stay canonical.
        taxon = np.array([*map(position.get, alignment.taxa), NULL], np.int32)[outcome["taxon"]]
        support = np.full(len(taxon), np.nan)
        trees.append(Tree(taxa, outcome["parent"], taxon, outcome["length"], support))
    return Forest.of(trees)


def _alignment_table(
    read: list[Alignment], trees: Forest, outcomes: list[dict[str, Any]], method: str
) -> Table:
    columns: dict[str, Any] = {
        "alignment": [alignment.name for alignment in read],
        "data_type": [alignment.data_type for alignment in read],
        "taxa": trees.num_tips,
        "sites": [alignment.states.shape[1] for alignment in read],
        "missing_share": [np.count_nonzero(a.states == NULL) / a.states.size for a in read],
        "splits": trees.count(trees.is_split),
    }
    if method in _SCORES:
        columns[_SCORES[method]] = [outcome["score"] for outcome in outcomes]
    else:
        for problem in "saturated", "imputed":
            columns[f"{problem}_pairs"] = [len(outcome[problem][0]) for outcome in outcomes]
    return Table(columns)


def _pair_table(read: list[Alignment], outcomes: list[dict[str, Any]]) -> Table:
    rows = [
        (alignment.name, alignment.taxa[first], alignment.taxa[second], problem, value)
        for alignment, outcome in zip(read, outcomes, strict=True)
        for problem in ("saturated", "imputed")
        if problem in outcome
        for first, second, value in zip(*(part.tolist() for part in outcome[problem]), strict=True)
    ]
    names = "alignment", "taxon_1", "taxon_2", "problem", "distance"
    return from_rows(names, rows)


def _state_problems(result: GeneTrees) -> None:
    columns: Mapping[str, Any] = result.alignments.columns
    notes, method = result.notes, result.options["method"]

    def named(marked: Any) -> str:
        return listed(columns["alignment"][index] for index in np.flatnonzero(marked))

    if sum(counts := columns.get("saturated_pairs", [])):
        value = "the largest distance in the alignment" if method == "logdet-nj" else "infinity"
        notes.warn(
            f"No distance can be measured for {counted(sum(counts), 'pair')} of sequences in "
            f"{named(counts)}, which are too different (saturated). Such a pair was given "
            f"{value}. --pairs lists them."
        )
    if sum(counts := columns.get("imputed_pairs", [])):
        notes.warn(
            "There are too few shared sites to measure a distance for "
            f"{counted(sum(counts), 'pair')} of sequences in {named(counts)}, so it was estimated "
            "from the other sequences. --pairs lists them."
        )
    if (few := columns["taxa"] < 4).any():
        notes.warn(
            "These alignments have fewer than four sequences, so their trees have no interior "
            f"branch: {named(few)}."
        )
    kinds, numbers = np.unique(columns["data_type"], return_counts=True)
    data = ", ".join(
        f"{n:,} {k.replace('dna', 'DNA')}" for k, n in zip(kinds, numbers, strict=True)
    )
    notes.remark(
        f"Estimated {counted(len(result), 'unrooted tree')} ({data}) on "
        f"{counted(len(result.trees.taxa), 'taxon', 'taxa')}, by {method}."
    )
    possible = int(np.maximum(columns["taxa"] - 3, 0).sum())
    if unresolved := possible - int(columns["splits"].sum()):
        notes.remark(f"The data leave {unresolved:,} of {possible:,} interior branches unresolved.")
