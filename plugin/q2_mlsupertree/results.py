"""From the library's results to formats."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping
from pathlib import Path
from typing import Any

from q2_types.tree import NewickFormat

from mlsupertree import OptionError
from q2_mlsupertree.declarations import File, files_of
from q2_mlsupertree.formats import (
    PLOT_SUFFIXES,
    SupertreeRecordV1DirectoryFormat,
    SupertreeTableV1Format,
    TreeSetV1DirectoryFormat,
)

Writer = Callable[[Path], object]
_LABEL = re.compile(r"(?:'[^']*')+|[^(),:;']+")
# By kind of output. The only plain text that a record holds is CONSEL's matrix.
SUFFIXES = {
    "tree": ["nwk"],
    "trees": ["nwk"],
    "table": ["tsv"],
    "summary": ["json"],
    "report": ["html"],
    "plot": PLOT_SUFFIXES,
    "text": ["mt"],
}


def phylogeny(newick: str) -> NewickFormat:
    """Underscores are quoted, or scikit-bio would read `MAG_1` as `MAG 1`."""
    with (file := NewickFormat()).open() as stream:
        stream.write(_LABEL.sub(_quoted, newick.rstrip()) + "\n")
    return file


def _quoted(label: re.Match[str]) -> str:
    return f"'{label[0]}'" if "_" in label[0] and label[0][0] != "'" else label[0]


def table(write: Writer) -> SupertreeTableV1Format:
    write(Path(str(file := SupertreeTableV1Format())))
    return file


def tree_set(write: Writer) -> TreeSetV1DirectoryFormat:
    write(Path(str(folder := TreeSetV1DirectoryFormat()), "trees.nwk"))
    return folder


def named(names: Iterable[str], newick: str) -> Writer:
    """A writer that puts a name before each line of Newick."""

    def statement(name: str, line: str) -> str:
        tree = line if "(" in line else f"({line[:-1]});"  # A bare tip can take no name.
        return "'" + name.replace("'", "''") + f"' = {tree}\n"

    return lambda path: path.write_text("".join(map(statement, names, newick.split("\n"))), "utf-8")


def recorded(command: str, without: Collection[str]) -> dict[str, File]:
    return {name: file for name, file in files_of(command).items() if name not in without}


def record(
    result: Any,
    without: Collection[str] = ("output",),
    writers: Mapping[str, Writer] = {},
    plot_formats: Collection[str] | None = None,
) -> SupertreeRecordV1DirectoryFormat:
    """Every output of the command that the run made. `writers` replace the result's own."""
    folder = SupertreeRecordV1DirectoryFormat()
    for name, file in recorded(result.summary["command"], without).items():
        ends = plot_formats if plot_formats and file.kind == "plot" else SUFFIXES[file.kind]
        for path in (Path(str(folder), f"{file.stem}.{end}") for end in ends):
            try:
                (writers.get(name) or getattr(result, file.writer))(path)
            except OptionError as error:
                if error.code != "not-computed":
                    raise
            else:
                if not path.stat().st_size:  # as of a bootstrap that was stopped at once
                    path.unlink()
    return folder
