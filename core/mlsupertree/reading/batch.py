"""Where every format's reader puts its trees, and its complaints."""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from mlsupertree.errors import MAX_LISTED, InputError, counted
from mlsupertree.memory import require_memory
from mlsupertree.notes import Notes
from mlsupertree.reading._newick import Fault, Scanner, TooManyLabels
from mlsupertree.reading.files import Reader, excerpt, stem
from mlsupertree.reading.names import unquoted
from mlsupertree.reading.support import keys_and_part
from mlsupertree.trees.profile import InputFile
from mlsupertree.trees.tree import Forest

MAX_TREES = 1_000_000
MAX_TAXA = 1_000_000
MAX_NODES = 2_000_000_000  # Some kernels number all the trees' nodes in 32 bits.
NODE_BYTES = 24
_BYTES_PER_NODE = 16  # of text, as a first guess
ORTHOGROUP = re.compile(r"OG[0-9]{4,}(_tree)?(\.txt)?")  # as OrthoFinder names a tree

_CAUSES = {
    "comma": "a comma is missing, or a line break splits a name or a number",
    "comment": "a comment opened with [ is never closed",
    "decimal-comma": "a branch length has a decimal comma, where Newick needs a point",
    "length": "a branch length is not a number (a name with a colon in it needs quotes)",
    "quote": "a quoted name is not closed on its line",
    "truncated": "the file ends in the middle of a tree",
    "unclosed": "the tree ends with a parenthesis still open",
    "unexpected": "this character cannot stand here (a name with punctuation needs quotes)",
    "unnamed": "a tip has no name",
}
_STATE = re.compile(r"(?:gen\.|rep\.|STATE[_ ])([0-9]{1,99})(?:\.\{[0-9]+\})?")  # MrBayes, BEAST
_HYBRID = re.compile(rb"#(?:H|LGT|R)[0-9]+(?::[-+.0-9eE]*)+$")
NETWORK = "this is a network in extended Newick, and only trees can be read"
_NUMBER = re.compile(r"[+-]?([0-9]+[.,]?[0-9]*|[.,][0-9]+)([eE][+-]?[0-9]+)?")


def number(text: str) -> float | None:
    """The value of `2`, `0.5`, `0,5`, `1/2` or `50%`, if it is finite."""
    if _NUMBER.fullmatch(text):
        return value if math.isfinite(value := float(text.replace(",", "."))) else None
    parts = [part.strip() for part in text.replace("%", "/100").replace("\u2212", "-").split("/")]
    if len(parts) > 2 or not all(map(_NUMBER.fullmatch, parts)):
        return None
    top, bottom, *_ = (float(part.replace(",", ".")) for part in (*parts, "1"))
    return top / bottom if bottom and math.isfinite(top / bottom) else None


@dataclass(slots=True)
class Entry:
    """What is known of a tree besides its nodes."""

    path: str  # For errors alone: warnings and names take `file`.
    line: int
    name: str | None = None
    weight: float | None = None
    rooted: bool | None = None
    group: str | None = None  # its key, if it came in a mapping
    file: str = ""  # its file's name, without folders
    source: int = 0  # how many files or texts had been opened, its own included
    skipped: int = 0  # the lines before it in its file that stand for a missing tree
    state: int | None = None  # its generation, if an MCMC run sampled it
    is_frequency: bool = False  # whether its weight is its topology's share of a sample

    @property
    def place(self) -> str:
        """For errors alone, as it names folders."""
        return f"{self.path}, line {self.line}" if self.line else self.path


class Batch:
    """Trees as they were written: any shape, tips by label, and support on any scale.

    Unless the tips are to be `renamed`, their labels are taxa, and reading ends at one too many.
    """

    def __init__(self, notes: Notes, support_field: str | None, renamed: bool) -> None:
        self.notes = notes
        self.scanner = Scanner(*keys_and_part(support_field))
        self.scanner.most_labels = 0 if renamed else MAX_TAXA
        self.entries: list[Entry] = []
        self.sources: list[InputFile] = []
        self.start = [0]
        self.found: list[int] = []
        self.labels: list[str] = []
        self.spaced: set[str] = set()  # labels of several words without quotes
        self.repeats: dict[str, None] = {}  # files whose further copies of a tree were skipped
        self.missing = Counter[str]()  # by path, the lines such as NA
        self.faults: list[str] = []
        self.file, self.path, self.data = "", "", b""  # The path is for errors alone.
        self._counted_to, self._line = 0, 1

    def pieces(self, file: Reader) -> Iterator[None]:
        """Opens a file, and takes up one piece of its text after another."""
        self.file, self.path = file.name, file.path
        place, first, share, line = len(self.sources), self.scanner.size, 1.0, 1
        self.sources.append(file.source)
        for self.data in file.pieces():
            self._make_room(first + int((self.scanner.size - first) / share))
            self.scanner.load(self.data)
            self._counted_to, self._line, share = 0, line, file.share
            yield
            line = self.line(len(self.data))
        self.sources[place] = file.source

    def _make_room(self, expected: int) -> None:
        """For the present piece, and if the columns must move, for all the nodes expected."""
        size, more = self.scanner.size, len(self.data) // _BYTES_PER_NODE
        if size + more > self.scanner.capacity:
            need = NODE_BYTES * (expected - size) + 8 * size  # The columns move one at a time.
            require_memory(need, f"the trees of {self.path}")
            self.scanner.reserve(expected + expected // 10 + more)

    def close(self) -> None:
        """Ends the reading, and frees the text of the last file."""
        self.settle_labels()
        self.data = b""
        self.scanner.load(self.data)

    def line(self, offset: int) -> int:
        if offset >= self._counted_to:
            self._line += self.data.count(b"\n", self._counted_to, offset)
        else:
            self._line -= self.data.count(b"\n", offset, self._counted_to)
        self._counted_to = offset
        return self._line

    def entry(self, offset: int) -> Entry:
        path, source = self.path, len(self.sources)
        skipped = self.missing.get(path, 0)
        return Entry(path, self.line(offset), file=self.file, source=source, skipped=skipped)

    def scan(self, offset: int, entry: Entry) -> int:
        """Adds the Newick tree at `offset`, and returns where it ends. May raise a `Fault`."""
        if len(self.entries) == MAX_TREES:
            raise InputError("too-many-trees", f"{entry.place}: the limit is {MAX_TREES:,} trees.")
        if self.start[-1] > MAX_NODES:
            raise InputError("too-large", f"{entry.place}: the limit is {MAX_NODES:,} nodes.")
        try:
            end = self.scanner.scan(offset)
        except TooManyLabels:
            if not ORTHOGROUP.fullmatch(entry.name or stem(self.file)):
                raise too_many_taxa(f"more than {MAX_TAXA:,}") from None
            self.scanner.most_labels = 0  # Its tips are genes.
            end = self.scanner.scan(offset)
        if entry.name and (state := _STATE.fullmatch(entry.name)):
            entry.state = int(state[1])
        self.entries.append(entry)
        self.start.append(self.scanner.size)
        self.found.append(self.scanner.found)
        return end

    def scan_lines(self, offset: int) -> int:
        """Adds the bare trees that stand one on each line from here, and returns where they end."""
        room = MAX_TREES - len(self.entries) if self.start[-1] <= MAX_NODES else 0
        end = self.scanner.scan_lines(offset, room, self.start, self.found)
        if count := len(self.found) - len(self.entries):
            first = self.entry(offset)
            rest = None, None, None, None, first.file, first.source, first.skipped
            lines = range(first.line, first.line + count)
            self.entries += [Entry(first.path, line, *rest) for line in lines]
        return end

    def add(self, newick: str, entry: Entry) -> None:
        """Adds a tree that another format's reader has put into Newick."""
        text = newick.encode(errors="replace")
        self.scanner.load(text)
        try:
            self.scan(0, entry)
        except Fault as fault:
            cause, offset = fault.args
            self.complain(entry.place, _CAUSES.get(cause, cause), _around(text, offset))
        self.scanner.load(self.data)

    def settle_labels(self) -> range:
        """Turns the labels met since the last call into text, and returns their positions."""
        fresh = range(len(self.labels), len(self.scanner.labels))
        for raw in self.scanner.labels[fresh.start :]:
            text = raw.decode(errors="replace")
            self.labels.append(label := unquoted(text))
            if " " in label and label == text:
                self.spaced.add(label)
        return fresh

    def fault(self, fault: Fault) -> None:
        """Records what is wrong at an offset of the open file."""
        cause, offset = fault.args
        if offset >= len(self.data):
            offset = len(self.data.rstrip())
        if _HYBRID.search(self.data, max(offset - 80, 0), offset + 1):
            cause = NETWORK
        place = f"{self.path}, line {self.line(offset)}"
        self.complain(place, _CAUSES.get(cause, cause), _around(self.data, offset))

    def complain(self, place: str, cause: str, found: str | None = None) -> None:
        self.faults.append(f"{place}: {cause}." + (f" Found: {found}" if found else ""))
        if len(self.faults) > MAX_LISTED:
            self.refuse_faults()

    def refuse_faults(self) -> None:
        if len(self.faults) == 1:
            raise InputError("malformed", self.faults[0])
        if self.faults:
            total = counted(len(self.faults), "fault")
            if len(self.faults) > MAX_LISTED:
                total = f"more than {MAX_LISTED} faults"
            lines = [f"The input has {total}:", *self.faults[:MAX_LISTED]]
            raise InputError("malformed", "\n  ".join(lines))

    def forest(self) -> Forest:
        """The trees, with `labels` for taxa. Several labels may have one text."""
        return Forest(tuple(self.labels), np.array(self.start, np.int64), *self.scanner.columns())

    def holder(self, label: int) -> Entry:
        """The first tree that has a label."""
        node = np.argmax(self.scanner.columns()[1] == label)
        return self.entries[int(np.searchsorted(self.start, node, "right")) - 1]


def too_many_taxa(count: str) -> InputError:
    return InputError(
        "too-many-taxa",
        f"The trees hold {count} different names, and the limit is {MAX_TAXA:,} taxa. "
        "If the tips are genes or individuals, see --taxon-pattern and --map.",
    )


def _around(data: bytes, offset: int) -> str:
    """The text on either side of an offset, within its line."""
    line_start = data.rfind(b"\n", 0, offset) + 1
    first = max(line_start, offset - 30)
    text = data[first : offset + 200].partition(b"\n")[0].decode(errors="ignore")
    return "..." * (first > line_start) + excerpt(text.strip(), 70)
