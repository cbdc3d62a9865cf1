"""The plugin's formats. Archives name their format, so a change of layout needs a new version."""

import csv
import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

from qiime2.plugin import ValidationError, model

import mlsupertree
from mlsupertree import SupertreeError
from q2_mlsupertree.arguments import one_file
from q2_mlsupertree.declarations import SUMMARY_VERSION
from q2_mlsupertree.messages import silenced

# The framework validates at level "min" whenever an artifact is used. Reading a large file
# there, or many files, would only repeat what the action is about to do.
QUICK_BYTES = 100_000
QUICK_FILES = 10
QUICK_ROWS = 100

PLOT_SUFFIXES = ["png", "svg", "pdf"]
MATRIX_SUFFIXES = {"nexus": "nex", "phylip": "phy", "tnt": "tnt", "fasta": "fasta", "csv": "csv"}
# The library's tables put an apostrophe before text that a spreadsheet would take for a formula.
DISARMED = re.compile(r"^'(?=\s*[=+\-@])")
_CELLS = "([01?]+)"
_ROWS = {
    "nex": re.compile(rf"^(?:'.*'|[^\s']+) +{_CELLS}$", re.M),
    "phy": re.compile(rf"(?<=\n)\S+ +{_CELLS}$", re.M),
    "tnt": re.compile(rf"^[A-Za-z]\S* +{_CELLS}$", re.M),
    "fasta": re.compile(rf"^>.+\n{_CELLS}$", re.M),
    "csv": re.compile(r'(?<=\n)(?:".*"|[^,\n]+),([01?,]+)$', re.M),
}


@contextmanager
def _as_invalid() -> Iterator[None]:
    try:
        yield
    except (SupertreeError, UnicodeError, csv.Error, json.JSONDecodeError) as error:
        raise ValidationError(str(error)) from None


class _ReadByLibrary(model.TextFileFormat):
    def read(self, source: Any) -> None:
        raise NotImplementedError

    def _validate_(self, level: str) -> None:
        if level == "max" or self.path.stat().st_size <= QUICK_BYTES:
            with _as_invalid(), silenced():
                self.read(one_file(self))


class TreeFileFormat(_ReadByLibrary):
    """One or more trees in Newick, NEXUS, TNT, NeXML or phyloXML, compressed or not."""

    def read(self, source: Any) -> None:
        mlsupertree.list_trees(source)


class AlignmentFileFormat(_ReadByLibrary):
    """One or more alignments in FASTA, PHYLIP, NEXUS, Clustal or Stockholm, compressed or not."""

    def read(self, source: Any) -> None:
        mlsupertree.read_alignments([source], full_names=True)


class _FileSet(model.DirectoryFormat):
    def validate(self, level: str = "max") -> None:
        files = sorted(path for path in Path(str(self)).glob("[!.]*") if path.is_file())
        if level != "min" or len(files) <= QUICK_FILES:
            return super().validate(level)
        for path in files[:QUICK_FILES]:
            self.members.format(path, mode="r").validate(level)


class TreeSetV1DirectoryFormat(_FileSet):
    """Tree files as they were given. A tree without a name of its own takes its file's."""

    members = model.FileCollection(r"[^/]+", format=TreeFileFormat)

    @members.set_path_maker
    def member_path(self, name: str) -> str:
        return name


class AlignmentSetV1DirectoryFormat(_FileSet):
    """Alignment files as they were given."""

    members = model.FileCollection(r"[^/]+", format=AlignmentFileFormat)

    @members.set_path_maker
    def member_path(self, name: str) -> str:
        return name


class SupertreeTableV1Format(model.TextFileFormat):
    """Tab-separated text with a header, as the command writes it."""

    def _validate_(self, level: str) -> None:
        csv.field_size_limit(max(csv.field_size_limit(), 2**30))  # A clade can be long.
        with _as_invalid(), self.open() as stream:
            rows = csv.reader(stream, delimiter="\t")
            header = next(rows, [])
            if len(header) < 2 or not all(header) or len(set(header)) < len(header):
                raise ValidationError("The first line must name two or more different columns.")
            for row in islice(rows, None if level == "max" else QUICK_ROWS):
                if len(row) != len(header):
                    raise ValidationError(
                        f"Line {rows.line_num} has {len(row)} cells for {len(header)} columns."
                    )


SupertreeTableV1DirectoryFormat = model.SingleFileDirectoryFormat(
    "SupertreeTableV1DirectoryFormat", "table.tsv", SupertreeTableV1Format
)


class _Member(model.BinaryFileFormat):
    """A file that its directory validates together with the others."""

    def _validate_(self, level: str) -> None:
        if not self.path.stat().st_size:
            raise ValidationError("The file is empty.")


class MRPMatrixV1DirectoryFormat(model.DirectoryFormat):
    """A matrix for another program, with each column's weight and each row's real name."""

    matrix = model.FileCollection(rf"matrix\.({'|'.join(_ROWS)})", format=_Member)
    column_weights = model.File(r"column-weights\.txt", format=_Member)
    name_table = model.File(r"name-table\.tsv", format=_Member)

    @matrix.set_path_maker
    def matrix_path(self, suffix: str) -> str:
        return f"matrix.{suffix}"

    def rows(self) -> list[str]:
        """Each row's cells."""
        matrix, *others = Path(str(self)).glob("matrix.*")
        if others:
            raise ValidationError("There is more than one matrix.")
        found = _ROWS[matrix.suffix[1:]].findall(matrix.read_text("utf-8"))
        return [row.replace(",", "") for row in found]

    def names(self) -> list[str]:
        """Each row's real name, quoted in the file as in Newick. An outgroup has only a label."""
        lines = Path(str(self), "name-table.tsv").read_text("utf-8").split("\n")
        rows = (line.split("\t") for line in lines if line and not line.startswith("# "))
        names = (row[-1] or row[0] for row in rows)
        return [
            name[1:-1].replace("''", "'") if name.endswith("'") else DISARMED.sub("", name)
            for name in names
        ]

    def _validate_(self, level: str) -> None:
        with _as_invalid():
            weights = Path(str(self), "column-weights.txt").read_text("utf-8").split()
            if not all(re.fullmatch("[1-9][0-9]*", weight) for weight in weights):
                raise ValidationError("The column weights must be whole numbers above 0.")
            if level == "min":
                return
            names, rows = self.names(), self.rows()
        if len(rows) != len(names):
            raise ValidationError(
                f"There are {len(rows)} rows of 0, 1 and ? for {len(names)} names."
            )
        for name, row in zip(names, rows, strict=True):
            if len(row) != len(weights):
                raise ValidationError(f"{name} has {len(row)} cells for {len(weights)} weights.")


class SupertreeSummaryFormat(model.TextFileFormat):
    """The JSON that the command's `--summary` writes."""

    def _validate_(self, level: str) -> None:
        with _as_invalid(), self.open() as stream:
            summary = json.load(stream)
        if not isinstance(summary, dict) or summary.get("format") != "mlsupertree-summary":
            raise ValidationError("This is not a summary of mlsupertree.")
        if summary.get("format_version") not in range(1, SUMMARY_VERSION + 1):
            raise ValidationError("This summary needs a later release of mlsupertree.")
        needed = {"command", "parameters", "inputs", "warnings", "remarks", "software"}
        if missing := needed - summary.keys():
            raise ValidationError(f"The summary lacks {', '.join(sorted(missing))}.")


class SupertreeRecordV1DirectoryFormat(model.DirectoryFormat):
    """A run's summary, with its report and whatever else its options asked for."""

    summary = model.File(r"summary\.json", format=SupertreeSummaryFormat)
    tables = model.FileCollection(r"[a-z-]+\.tsv", format=SupertreeTableV1Format, optional=True)
    trees = model.FileCollection(r"[a-z-]+\.nwk", format=TreeFileFormat, optional=True)
    others = model.FileCollection(r"[a-z-]+\.(html|png|svg|pdf|mt)", format=_Member, optional=True)

    @tables.set_path_maker
    def table_path(self, name: str) -> str:
        return f"{name}.tsv"

    @trees.set_path_maker
    def trees_path(self, name: str) -> str:
        return f"{name}.nwk"

    @others.set_path_maker
    def other_path(self, name: str) -> str:
        return name
