"""Rows of cells, from a file as people save it or from a data frame, mapping or sequence."""

from __future__ import annotations

import csv
import io
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

from mlsupertree.errors import InputError
from mlsupertree.reading import files
from mlsupertree.reading.inputs import Renamed
from mlsupertree.reading.names import unquoted
from mlsupertree.trees.profile import InputFile

TableInput = files.PathLike | Mapping[str, Any] | Iterable[Any]
Finder = Callable[[str], Any]  # Gives something true for a name that the run knows.

_COMMENT = re.compile(r"""(?m)^[ \t]*(#([ \t#].*)?|"?sep=."?[ \t]*)$|\x1a$""")
_SUBSTITUTION = re.compile(r"(?m)^[^\t;,=\n]+ = [^,\t\n]+, ?[^,\s\d]")
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f]")
# Written tables disarm a name that starts like a formula with an apostrophe.
_DISARMED = re.compile(r"^'(?=[=+\-@])")
_PATH_HEADING = re.compile(r"([a-z]+[ _-])?(path|file ?(name|path)?)", re.IGNORECASE)


class Row(NamedTuple):
    """Only a file's row has a `line` and a `text`. It is `spaced` if blanks part its cells."""

    cells: list[str]
    line: int = 0
    text: str = ""
    spaced: bool = False

    def cell(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""

    def having(self, *cells: str) -> Row:
        return Row([*cells], self.line, self.text, self.spaced)

    def quotes(self, cell: str, marks: str = "'\"") -> bool:
        return any(mark + cell.replace(mark, 2 * mark) + mark in self.text for mark in marks)


class Sheet(NamedTuple):
    """The rows that hold something. Only a file has a `separator`, and a data frame a `header`."""

    name: str
    rows: list[Row]
    separator: str = ""
    header: Row | None = None

    def error(self, row: Row | None, cause: str) -> InputError:
        if row is None or not row.line:
            return InputError("bad-table", f"{self.name}: {cause}.")
        found = files.excerpt(row.text.strip())
        return InputError("bad-table", f"{self.name}, line {row.line}: {cause}. Found: {found}")


def read_sheet(
    table: Any, role: str, sources: list[InputFile], is_known: Finder, separators: str = "\t=;, "
) -> Sheet:
    """A file's separator is the first that sets apart a name that `is_known`.

    `csv.Sniffer` fails below a title and on rows of unequal length, and cuts at decimal commas.
    """
    if hasattr(table, "itertuples"):
        index = len(table.columns) == 1
        rows = [Row([*_flat(cells)]) for cells in table.itertuples(index, None)]
        return Sheet(f"--{role}", rows, header=Row([""] * index + [*map(str, table.columns)]))
    if not is_file(table):
        items = table.items() if hasattr(table, "items") else table
        return Sheet(f"--{role}", [Row([*_flat(item)]) for item in items])
    loaded = files.load(table, role)
    sources.append(loaded.source)
    # The Supertree Toolkit allows tabs around its `=`, and commas after it that part no columns.
    text = re.sub(r"[ \t]=\t|\t= ", " = ", _COMMENT.sub("", loaded.text))
    separators = "=" if "=" in separators and _SUBSTITUTION.search(text) else separators
    lines, present = text.split("\n"), [mark for mark in separators if mark in text]
    last = text.strip().rpartition("\n")[2]
    fitting = (mark for mark in present if _sets_apart(_rows(lines, mark), mark, is_known))
    mark = next(chain(fitting, (mark for mark in present if mark in last), separators))
    sheet = Sheet(loaded.path, _without_margin([*_rows(lines, mark)]), mark)
    if not sheet.rows:
        raise InputError("empty-table", f"{loaded.path}: the --{role} table is empty.")
    for row in sheet.rows:
        if not row.cells or _CONTROL.search(row.text):
            cause = "the line has a control character" if row.cells else "a quote is never closed"
            raise sheet.error(row, cause)
    return sheet


def is_file(table: object) -> bool:
    return isinstance(table, str | os.PathLike) or hasattr(table, "read")


def _sets_apart(rows: Iterable[Row], separator: str, is_known: Finder) -> bool:
    return any(r.cells[1:] and separator in r.text and any(map(is_known, r.cells)) for r in rows)


def words(text: str) -> list[str]:
    """The cells of a text with blanks between them."""
    if "'" not in text and '"' not in text:
        return text.split()
    return [*map(cleaned, re.findall(r"""'(?:[^']|'')*'(?!\S)|"[^"]*"(?!\S)|\S+""", text))]


def cleaned(cell: str) -> str:
    """Without the blanks and quotes around it. `'a','b'` is not one quoted name."""
    if "'" not in cell and '"' not in cell and cell.isascii():
        return cell.strip()
    cell = cell.replace("\xa0", " ").strip()
    return cell if re.search(r"'\s*,\s*'", cell) else _DISARMED.sub("", unquoted(cell))


def _rows(lines: list[str], separator: str) -> Iterator[Row]:
    """What cannot be read ends them, as a row without cells."""
    source = chain((line + " " for line in lines), [""])  # A line break in a cell is a blank.
    reader = csv.reader(source, delimiter=separator.strip(" ") or "\t", skipinitialspace=True)
    line = 0
    try:
        for cells in reader:
            text = " ".join(lines[line : reader.line_num])
            if cells and reader.line_num > len(lines):
                raise csv.Error  # A quote has taken in all the rest.
            # A line may have been typed with spaces into a table of tabs.
            spaced = separator == " " or (separator == "\t" and "\t" not in text)
            if any(cells := words(text) if spaced else [*map(cleaned, cells)]):
                yield Row(cells, line + 1, text, spaced)
            line = reader.line_num
    except csv.Error:
        yield Row([], line + 1, lines[line])


def _without_margin(rows: list[Row]) -> list[Row]:
    """Without the empty columns or the row numbers that a table may have at its left."""
    while rows and all(row.cells[:1] == [""] for row in rows):
        rows = [row.having(*row.cells[1:]) for row in rows]
    # R and pandas give their row numbers a blank heading, or none.
    if len(rows) > 1 and all(row.cells[2:] and row.cells[0].isdecimal() for row in rows[1:]):
        header = rows[0].cells[not rows[0].cell(0) :]
        if len(header) == len(rows[1].cells) - 1 and not header[0].isdecimal():
            return [rows[0].having(*header), *(row.having(*row.cells[1:]) for row in rows[1:])]
    return rows


def _flat(value: object) -> Iterator[str]:
    """Cells, which are empty for `None` and for what pandas makes of an empty cell."""
    if isinstance(value, str):
        yield value.strip()
    elif isinstance(value, Iterable):
        yield from chain.from_iterable(map(_flat, value))
    else:
        text = str(int(value) if isinstance(value, bool) else value)
        yield "" if text in ("None", "nan", "<NA>") else text


def read_manifest(table: TableInput, sources: list[InputFile]) -> list[Renamed]:
    """Files by the names that they are to have, if any. Paths start from the manifest's folder."""
    folder = Path(table).parent if isinstance(table, str | os.PathLike) else Path()

    def exists(cell: str) -> bool:
        return os.path.isfile(folder / cell)

    sheet, entries = read_sheet(table, "manifest", sources, exists, "\t;,"), []
    rows, column, tables = sheet.rows, 1, []
    for at, row in enumerate([sheet.header] if sheet.header else rows[:5], not sheet.header):
        headed = [i for i, cell in enumerate(row.cells) if _PATH_HEADING.fullmatch(cell)]
        if headed and not any(map(exists, row.cells)):
            rows, column = sheet.rows[at:], headed[-1]
            tables = [i for i, cell in enumerate(row.cells) if cell == "tree_names"]
    for row in rows:
        name, path = row.cell(int(not column)), row.cell(column)
        name, path = (name, path) if path else ("", name)
        if exists(whole := cleaned(row.text)):
            name, path = "", whole
        elif not exists(path):
            raise sheet.error(row, f"there is no file {path}. Give a name, a tab and a path")
        named = (_tree_names(folder / row.cell(i), sources) for i in tables if row.cell(i))
        entries.append(Renamed(folder / path, name, next(named, ())))
    return entries


def _tree_names(table: Path, sources: list[InputFile]) -> tuple[str, ...]:
    """From the table that `check` or `gene-trees` wrote. A tree without a `line` was left out."""
    loaded = files.load(table, "manifest")
    sources.append(loaded.source)
    rows = csv.DictReader(io.StringIO(loaded.text), delimiter="\t")
    names = (next(iter(row.values())) for row in rows if row.get("line") != "")
    return tuple(_DISARMED.sub("", name) for name in names)
