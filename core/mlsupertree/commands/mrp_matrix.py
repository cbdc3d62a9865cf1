"""`mrp-matrix`: the matrix representation of the source trees, for other programs."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Annotated, Literal, TypedDict

import numpy as np

from mlsupertree.commands.declaration import Run, command
from mlsupertree.errors import InputError, OptionError, OutputError, counted, listed
from mlsupertree.methods.by_support import split_weights
from mlsupertree.methods.mrp.labels import PLAIN, NameRule, labels_for
from mlsupertree.methods.mrp.labels import name_table as name_table_text
from mlsupertree.methods.mrp.matrices import (
    FORMATS,
    TNT_HEAVIEST,
    WholeWeights,
    needs_quotes,
    whole_weights,
)
from mlsupertree.notes import Notes
from mlsupertree.options import Option
from mlsupertree.reading import ReadOptions, TreeInput, read_profile
from mlsupertree.reading.names import name_key
from mlsupertree.result import SUMMARY, Output, Result
from mlsupertree.splits.matrix import Coding, Matrix
from mlsupertree.table import Table
from mlsupertree.trees.newick import quoted
from mlsupertree.trees.profile import Profile
from mlsupertree.writing import files
from mlsupertree.writing.files import Destination

OUTGROUP = "MRP_outgroup"
SIDE_FILE_HEAVIEST = 10_000
MOST_REPEATS = 100
MOST_ROUNDING = 0.1  # of a source tree's weight; a range of 20 to 1 fits even the repeats
MOST_CLADE_NAMES = 20_000_000


class MatrixOptions(TypedDict, total=False):
    """The matrix"""

    format: Annotated[
        Literal["nexus", "phylip", "tnt", "fasta", "csv"],
        Option("nexus", "File format of the matrix. PHYLIP is the relaxed kind."),
    ]
    coding: Annotated[
        Coding,
        Option(
            "baum-ragan",
            "Baum-Ragan codes 0 for all of a tree's taxa outside a clade. Purvis codes 0 for the "
            "sister group only, and needs --rooted.",
        ),
    ]
    support_weights: Annotated[
        bool,
        Option(False, "Multiply each column's weight by the support of its branch, from 0 to 1."),
    ]
    repeat_columns: Annotated[
        bool,
        Option(
            False,
            "Express weights by repeating columns, for programs that read no weights, such as "
            "IQ-TREE and MrBayes.",
        ),
    ]
    plain_names: Annotated[
        bool,
        Option(
            False,
            "In NEXUS and CSV too, replace names that would need quotes. MrBayes reads no others.",
        ),
    ]


def _format_of(path: Destination) -> dict[str, str]:
    suffix = os.path.splitext(path)[1].lower()
    names = [name for name, form in FORMATS.items() if suffix in form.suffixes]
    return {"format": names[0]} if names else {}


@dataclass(frozen=True, eq=False, repr=False)
class MatrixResult(Result):
    """A matrix, ready to be written. `taxa` and `labels` give each row's real and written name.

    In rooted analysis the first row is the all-zero outgroup, whose real name is empty.
    """

    OUTPUTS = (
        Output(
            "output",
            "text",
            "matrix",
            "Write the matrix here, and not to standard output.",
            suggests=_format_of,
        ),
        # The matrix is wrong without these two, so one call writes or refuses them all.
        Output(
            "column_weights",
            "text",
            "column weights",
            "Write a whole-number weight per column, as RAxML's -a takes. If the format cannot "
            "hold the weights, the default is OUTPUT.column-weights.",
            with_main=True,
        ),
        Output(
            "name_table",
            "table",
            "table of names",
            "Write the table with which --rename restores the real names. If names were "
            "replaced, the default is OUTPUT.name-table.",
            with_main=True,
        ),
        Output(
            "columns",
            "table",
            "table of columns",
            "Write each column's source tree, weight and clade.",
        ),
        SUMMARY,
    )

    matrix: Matrix
    format: str
    taxa: tuple[str, ...]
    labels: tuple[str, ...]
    whole_weights: WholeWeights
    fields: Mapping[str, object]

    def _results(self) -> Mapping[str, object]:
        return self.fields

    def _headline(self) -> str:
        return f"{counted(len(self.taxa), 'row')} and {counted(self.matrix.num_columns, 'column')}"

    def rows(self) -> Iterator[tuple[str, str]]:
        """Each row's label and cells."""
        for label, cells in zip(self.labels, self.matrix.rows(), strict=True):
            yield label, cells.tobytes().decode()

    @cached_property
    def columns(self) -> Table:
        """Each column's source tree, weight and clade."""
        matrix = self.matrix
        return Table(
            {
                "column": np.arange(1, matrix.num_columns + 1),
                "tree": np.array(matrix.profile.names, object)[matrix.tree],
                "tree_number": matrix.tree + 1,
                "support": matrix.support,
                "weight": matrix.weights,
                "whole_weight": self.whole_weights.values,
                "clade_size": matrix.ones[1] - matrix.ones[0],
                "clade": _clades(matrix),
            }
        )

    @property
    def replaced_names(self) -> dict[str, str]:
        """The real name of each label that would not be read back as it."""
        return _replaced(self.labels, self.taxa)

    def write(
        self,
        path: Destination,
        *,
        column_weights: Destination | None = None,
        name_table: Destination | None = None,
    ) -> None:
        """Writes the matrix and its side files.

        A side file that is needed, but is given no path, is written beside the matrix.
        """
        form = FORMATS[self.format]
        nameless = path == files.STANDARD_OUTPUT or files.is_stream(path)
        notes = Notes()  # These are about the files, and no part of the result.
        if (name := _format_of(path).get("format", self.format)) != self.format:
            notes.warn(
                f"{os.path.basename(path)} is written as {form.title}. "
                f"For {FORMATS[name].title}, give --format {name}."
            )
        beside = {}
        if column_weights is None and self.matrix.weighted and not form.holds_weights:
            if nameless:
                raise OutputError(
                    "weights-lost",
                    f"{form.title} cannot hold the columns' weights. Give them a file with "
                    "--column-weights FILE, or use --repeat-columns.",
                )
            beside["the column weights"] = column_weights = f"{os.fspath(path)}.column-weights"
        if name_table is None and self.replaced_names:
            if not nameless:
                beside["the name table"] = name_table = f"{os.fspath(path)}.name-table"
            else:
                notes.warn(
                    "To get the real names back later, save the replacements with --name-table "
                    "FILE."
                )
        files.check_destinations(beside, [source.name for source in self.matrix.profile.sources])

        if column_weights is not None:
            if self.format == "nexus":  # Its own weights needed no scaling, so none was stated.
                _scaling(self.matrix, SIDE_FILE_HEAVIEST, "The column weights", notes)
            files.write_text(column_weights, " ".join(map(str, self.whole_weights.values)) + "\n")
        if name_table is not None:
            files.write_text(name_table, name_table_text(self.labels, self.taxa))
        for content, where in beside.items():
            notes.remark(f"Wrote {content} to {os.path.basename(where)}, beside the matrix.")
        with files.atomic_binary(path) as stream:
            for piece in form.pieces(self.matrix, self.labels):
                stream.write(piece.encode() if isinstance(piece, str) else piece.data)


def _clades(matrix: Matrix) -> list[str]:
    """The clades of a deep tree hold a quadratic number of names, so the longest may be cut."""
    names = np.array([quoted(name) for name in matrix.profile.taxa], object)
    fits = (matrix.ones[1] - matrix.ones[0]).sum() <= MOST_CLADE_NAMES
    limit = len(names) if fits else max(MOST_CLADE_NAMES // matrix.num_columns, 10)
    clades = map(matrix.clade, range(matrix.num_columns))
    return [",".join(names[taxa[:limit]]) + ",..." * (len(taxa) > limit) for taxa in clades]


@command(
    [MatrixOptions, ReadOptions],
    """Write the matrix representation of TREES for PAUP*, TNT, RAxML, IQ-TREE, MrBayes or R.

    To find the most parsimonious tree here instead, use `infer --criterion mrp`.
    """,
)
def mrp_matrix(run: Run, trees: TreeInput) -> MatrixResult:
    """Codes each clade or split of each source tree as a binary character.

    The time to write it is linear in its cells, and the memory is that of the trees.

    Examples
    --------
    >>> from mlsupertree import Newick, mrp_matrix
    >>> for row in mrp_matrix(Newick("((a,b),c,(d,e)); ((a,c),(b,e));")).rows():
    ...     print(*row)
    a 000
    b 001
    c 010
    d 11?
    e 111
    """
    options, notes = run.options, run.notes
    if options["coding"] == "purvis" and not options["rooted"]:
        raise OptionError(
            "needs-rooted", "Purvis coding needs --rooted: only rooted trees have sister groups."
        )
    form = FORMATS[options["format"]]
    profile = read_profile(trees, options, notes, single_copy=True)
    if options["support_weights"]:
        support = split_weights(profile, notes, "--support-weights")
        profile = replace(profile, trees=replace(profile.trees, support=support))
    matrix = _weighted(Matrix.of(profile, options["coding"]), options["support_weights"], notes)

    if options["repeat_columns"]:
        scaling = _scaling(matrix, MOST_REPEATS, "Repeated columns", notes)
        matrix = matrix.repeated(scaling.values)
        whole = whole_weights(matrix.weights, 1)
    elif options["format"] == "nexus":
        scaling = whole = whole_weights(matrix.weights, SIDE_FILE_HEAVIEST)
        if matrix.weighted:
            notes.remark(
                "The weights are in a WTSET, which PAUP* reads and most other programs skip. For "
                "those, use --repeat-columns."
            )
    elif options["format"] == "tnt":
        scaling = whole = _scaling(matrix, TNT_HEAVIEST, "TNT's weights", notes)
    else:
        scaling = whole = _scaling(matrix, SIDE_FILE_HEAVIEST, "The column weights", notes)

    taxa = tuple(profile.taxa[taxon] for taxon in matrix.row_taxa)
    if left_out := sorted(set(profile.taxa) - set(taxa)):
        notes.warn(
            f"Left out {counted(len(left_out), 'taxon', 'taxa')} that no column codes: "
            f"{listed(left_out)}."
        )
    plain = options["plain_names"] and options["format"] != "tnt"
    labels = _labels(profile, taxa, PLAIN if plain else form.names, notes)
    if options["format"] == "nexus" and any(map(needs_quotes, labels)):
        notes.remark("Some names are quoted. For MrBayes or IQ-TREE, use --plain-names.")
    notes.remark(
        f"The {form.title} matrix has {counted(len(taxa), 'row')} and "
        f"{counted(matrix.num_columns, 'column')}"
        + (f"; the first row is the all-zero outgroup {labels[0]}." if profile.rooted else ".")
    )
    results = {
        "num_trees": profile.num_trees,
        "num_taxa": len(taxa) - profile.rooted,
        "num_rows": len(taxa),
        "num_columns": matrix.num_columns,
        "outgroup": labels[0] if profile.rooted else None,
        "weighted": matrix.weighted,
        "weight_factor": scaling.factor,
        "weight_rounding_error": scaling.error,
        "replaced_names": _replaced(labels, taxa),
        "left_out_taxa": left_out,
    }
    run.files += profile.sources
    return MatrixResult(run.record(), matrix, options["format"], taxa, labels, whole, results)


def _weighted(matrix: Matrix, by_support: bool, notes: Notes) -> Matrix:
    kept = matrix.reweighted(matrix.weights * matrix.support if by_support else matrix.weights)
    if not kept.num_columns:
        raise InputError(
            "no-columns", "The matrix would be empty: no tree has an interior branch of any weight."
        )
    if dropped := matrix.num_columns - kept.num_columns:
        notes.warn(f"Left out {counted(dropped, 'column')} of weight zero.")
    return kept


def _scaling(matrix: Matrix, heaviest: int, subject: str, notes: Notes) -> WholeWeights:
    given = matrix.profile.weights[matrix.tree]
    if whole_weights(given, heaviest).error > MOST_ROUNDING:
        raise InputError(
            "steep-weights",
            f"{subject} must be whole numbers up to {heaviest:,}, which cannot stand for tree "
            f"weights from {given.min():.3g} to {given.max():.3g}. Bring the weights closer "
            "together, or write NEXUS, whose WTSET holds any weights.",
        )
    whole = whole_weights(matrix.weights, heaviest)
    message = (
        f"{subject} must be whole numbers up to {heaviest:,}, so weights were multiplied by "
        f"{whole.factor:.6g}"
    )
    if whole.error:
        notes.warn(f"{message} and rounded, which changed none by more than {whole.error:.2%}.")
    elif whole.factor != 1:
        notes.remark(f"{message}. Divide the other program's lengths by that.")
    return whole


def _labels(profile: Profile, taxa: Sequence[str], rule: NameRule, notes: Notes) -> tuple[str, ...]:
    names = list(taxa)
    if profile.rooted:
        taken = {name_key(name).casefold() for name in profile.taxa}
        names[0] = OUTGROUP
        while name_key(names[0]).casefold() in taken:
            names[0] += "_"
    labels = tuple(labels_for(names, rule, reserved=profile.taxa))
    if replaced := _replaced(labels, names):
        changes = listed(f"{name} -> {label}" for label, name in replaced.items())
        notes.warn(
            f"Replaced {counted(len(replaced), 'name')} that the format cannot hold: {changes}."
        )
    return labels


def _replaced(labels: Sequence[str], names: Sequence[str]) -> dict[str, str]:
    pairs = zip(labels, names, strict=True)
    return {label: name for label, name in pairs if name and name_key(label) != name_key(name)}
