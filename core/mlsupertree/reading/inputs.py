"""Gathers the trees of every kind of input into one batch."""

from __future__ import annotations

import io
import os
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import IO, Any, Protocol, TypeAlias

from mlsupertree.errors import InputError, counted, listed
from mlsupertree.notes import Notes
from mlsupertree.reading import files, folders, foreign, newick
from mlsupertree.reading._newick import Fault
from mlsupertree.reading.batch import Batch, Entry
from mlsupertree.reading.objects import add_object
from mlsupertree.trees.tree import Forest, Tree

_NEXSON = re.compile(rb'"(?:nex:)?nexml"\s*:')
_REMARK = re.compile(rb"(?:#|//)[^\n]*")


@dataclass(frozen=True)
class Newick:
    """Trees as text, in Newick or any other format that is read. A bare string is a path."""

    text: str


class TreeObject(Protocol):
    """A tree of DendroPy, Biopython, scikit-bio, ete or TreeSwift."""

    def __getattribute__(self, name: str, /) -> Any: ...


@dataclass(frozen=True)
class Renamed:
    """A file of a manifest, with the name that its tree is to have, if that is not empty.

    Any `tree_names` are those of its trees, in their order.
    """

    path: files.PathLike
    name: str
    tree_names: tuple[str, ...] = ()


@dataclass(frozen=True)
class Stored:
    """A file that is read as if `name` were its path. An alignment's alphabet may be known."""

    path: files.PathLike
    name: str
    data_type: str = "auto"


TreeInput: TypeAlias = (
    files.PathLike | Newick | IO[Any] | Tree | TreeObject | Iterable[Any] | Mapping[str, Any]
)


class _Gatherer:
    def __init__(self, batch: Batch, role: str) -> None:
        self.batch, self.role = batch, role
        self.empty: list[str] = []
        self.paths: set[str] = set()
        self.twice: list[str] = []
        self.contents: dict[str, str] = {}  # by checksum, the first file of several trees
        self.copies: list[str] = []

    def add(self, trees: Any, name: str | None = None) -> None:
        batch = self.batch
        if isinstance(trees, str | os.PathLike):
            for path in folders.expand(trees, batch.notes, folders.TREES):
                self.add_path(path)
        elif isinstance(trees, Renamed) and not trees.name and not trees.tree_names:
            self.add(trees.path)
        elif isinstance(trees, Renamed):
            self.add_listed(trees)
        elif isinstance(trees, Stored):
            self.add_path(trees.path, trees.name)
        elif isinstance(trees, Newick):
            self.add_file(files.Reader(io.StringIO(trees.text), self.role, name))
        elif isinstance(trees, Mapping):
            for key, value in trees.items():
                self.add_named(value, str(key))
        elif add_object(batch, trees, Entry(name or f"tree{len(batch.entries) + 1}", 0)):
            pass
        elif isinstance(getattr(trees, "trees", None), Forest) and not hasattr(trees, "weights"):
            self.add(trees.trees, name)  # a result that holds many
        elif hasattr(trees, "readline"):
            self.add_file(files.Reader(trees, self.role, name))
        elif isinstance(trees, Iterable) and not isinstance(trees, bytes):
            for item in trees:
                self.add(item, name)
        else:
            raise TypeError(
                f"trees must be paths, Newick(text), open files or tree objects, "
                f"not {type(trees).__name__}"
            )

    def add_named(self, trees: object, name: str) -> None:
        first = len(self.batch.entries)
        self.add(trees, name)
        entries = self.batch.entries[first:]
        for index, entry in enumerate(entries, 1):
            entry.name = name if len(entries) == 1 else f"{name}_{index}"
            entry.group = name

    def add_listed(self, file: Renamed) -> None:
        first = len(self.batch.entries)
        self.add_path(file.path, file.name or None)
        entries, stem = self.batch.entries[first:], files.without_extension(file.name)
        if file.tree_names and entries and len(file.tree_names) != len(entries):
            found = f"has {counted(len(entries), 'tree')}, and its table names"
            self.batch.complain(entries[0].path, f"it {found} {len(file.tree_names):,}")
        for entry, name in zip(entries, file.tree_names, strict=False):
            entry.name = name
        for index, entry in enumerate(() if file.tree_names else entries, 1):
            entry.name = file.name if len(entries) == 1 else entry.name or f"{stem}_{index}"

    def add_path(self, path: files.PathLike, name: str | None = None) -> None:
        if (real := os.path.realpath(path)) in self.paths:
            self.twice.append(files.without_folders(name or os.path.abspath(path)))
        else:
            self.paths.add(real)
            self.add_file(files.Reader(path, self.role, name))

    def add_file(self, file: files.Reader) -> None:
        batch = self.batch
        first, num_faults = len(batch.entries), len(batch.faults)
        for _ in batch.pieces(file):
            blank = _read_file(batch)
        count = len(batch.entries) - first
        if not count and (kind := foreign.what_is(batch.data)) and not _NEXSON.search(batch.data):
            del batch.faults[num_faults:]
            batch.complain(f"{file.path}, line 1", f"this is not a tree file, but {kind}")
        elif blank:
            self.empty.append(file.name)
        elif not count and len(batch.faults) == num_faults:
            batch.complain(file.path, foreign.without_trees(batch.data))
        elif count > 1 and file.source.sha256 in self.contents:
            self.copies.append(f"{file.name} = {self.contents[file.source.sha256]}")
        elif count > 1:
            self.contents[file.source.sha256] = file.name

    def finish(self) -> None:
        batch, notes = self.batch, self.batch.notes
        batch.close()
        batch.refuse_faults()
        if not batch.entries:
            verb = "is" if len(self.empty) == 1 else "are"
            why = (
                f": {listed(self.empty)} {verb} empty"
                if self.empty
                else (", because none were given")
            )
            raise InputError("no-trees", f"There are no trees{why}.")
        if self.empty:
            notes.warn(f"Skipped {counted(len(self.empty), 'empty file')}: {listed(self.empty)}.")
        if batch.repeats:
            notes.remark(
                "MrBayes or IQ-TREE wrote the same tree several times in "
                f"{listed(batch.repeats)}, and it counts once."
            )
        if self.twice:
            notes.warn(
                f"These files were given more than once, and count once: {listed(self.twice)}."
            )
        if self.copies:
            notes.warn(
                f"These files are identical, and each has a vote: {listed(self.copies)}. If one "
                "is only a copy, leave it out."
            )
        if batch.missing:
            lines = counted(sum(batch.missing.values()), "line")
            where = listed(map(os.path.basename, batch.missing))
            notes.warn(f"Skipped {lines} with NA or the like in place of a tree, in {where}.")


def gather(
    trees: TreeInput,
    notes: Notes,
    role: str,
    support_field: str | None = None,
    renamed: bool = False,
    clade_names: bool = False,
) -> Batch:
    """Reads all the trees, or refuses with the faults of all the inputs."""
    gatherer = _Gatherer(Batch(notes, support_field, renamed), role)
    gatherer.batch.scanner.clade_names = [] if clade_names else None
    gatherer.add(trees)
    gatherer.finish()
    return gatherer.batch


def tree_names(entries: list[Entry]) -> tuple[str, ...]:
    """A different name for each tree: its own or else its file's, lengthened where they clash."""
    file_names = {entry.path: entry.file for entry in entries}
    file_names = {path: file or files.without_folders(path) for path, file in file_names.items()}
    stems = {path: files.stem(file) for path, file in file_names.items()}
    sizes, seen = Counter(entry.path for entry in entries), dict.fromkeys(stems, 0)
    names = []
    for entry in entries:
        seen[entry.path] += 1
        suffix = f"_{seen[entry.path] + entry.skipped}" if sizes[entry.path] > 1 else ""
        names.append(
            (entry.name and files.without_folders(entry.name)) or stems[entry.path] + suffix
        )
    if len(set(names)) == len(names):
        return tuple(names)
    clashing, stem_counts = Counter(names), Counter(stems.values())
    file_counts = Counter(file_names.values())
    for index, entry in enumerate(entries):
        own, file, name = stems[entry.path], file_names[entry.path], names[index]
        if clashing[name] > 1 and len(stems) > 1 and file_counts[file] == 1:
            file = own if stem_counts[own] == 1 else file
            names[index] = f"{file}/{name}" if entry.name else file + name[len(own) :]
    clashing, numbers = Counter(names), Counter[str]()
    for index, name in enumerate(names):
        while clashing[name] > 1 and names[index] in clashing:
            numbers[name] += 1
            names[index] = f"{name}_{numbers[name]}"
    return tuple(names)


def _read_file(batch: Batch) -> bool:
    """Reads the open file, which may join several formats. Returns whether it was blank."""
    data, offset, blank = batch.data, 0, True
    first = len(batch.entries)
    commented = 0
    while offset < len(data):
        try:
            start = newick.skip(batch, offset)
            if start == len(data):
                break
            if data.find(b"[", offset, start) < 0 and (end := batch.scan_lines(start)) > start:
                offset = end
            elif data.startswith(b"(", start):
                offset = newick.read_statement(batch, offset, start)
            elif data.startswith(b";", start):
                offset = start + 1
                continue
            elif (remark := _REMARK.match(data, start)) and remark[0][:6].lower() != b"#nexus":
                commented += b"(" in remark[0] and b";" in remark[0]
                offset = remark.end()
                if b"\t" in remark[0]:  # It may be a table's header.
                    from mlsupertree.reading import columns

                    offset = columns.read(batch, start) or offset
                if len(batch.entries) == first:
                    continue
            elif data[start] not in b"#<" and (absent := newick.NO_TREE.match(data, start)):
                batch.missing[batch.path] += 1
                offset = absent.end()
                continue
            else:
                offset = _read_other(batch, offset, start)
        except Fault as fault:
            offset = newick.resume(batch, fault)
            if len(batch.entries) == first and fault.args[0] == newick.NOT_A_TREE:
                return False  # For some other kind of file, its first line says enough.
        blank = False
    if commented:
        batch.notes.warn(
            f"Skipped {counted(commented, 'tree')} in {batch.file} on lines that start with # or "
            "//."
        )
    return blank


def _read_other(batch: Batch, comments: int, start: int) -> int:
    """Reads what does not start as a plain tree does, and returns its end."""
    from mlsupertree.reading import columns, nexus, tnt

    data = batch.data
    if nexus.START.match(data, start):
        return nexus.read(batch, start)
    if tnt.START.match(data, start):
        return tnt.read(batch, start)
    if data.startswith(b"<", start):
        from mlsupertree.reading import markup

        return markup.read(batch, start)
    if data.startswith(b"{", start) and _NEXSON.search(data, start):
        from mlsupertree.reading import nexson

        return nexson.read(batch, start)
    end = columns.read(batch, data.rfind(b"\n", comments, start) + 1 or start)
    return end or newick.read_statement(batch, comments, start)
