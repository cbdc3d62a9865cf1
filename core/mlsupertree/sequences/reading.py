"""Alignments from files, folders and objects."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any, TypeAlias

from mlsupertree.errors import InputError, listed
from mlsupertree.notes import Notes
from mlsupertree.reading.files import load
from mlsupertree.reading.folders import ALIGNMENTS, expand
from mlsupertree.reading.inputs import Renamed, Stored
from mlsupertree.sequences import formats
from mlsupertree.sequences.alignment import Alignment, encode
from mlsupertree.trees.profile import InputFile

# A path, a mapping from names to sequences, a Biopython alignment, or a list of these.
AlignmentInput: TypeAlias = str | os.PathLike[str] | Mapping[str, str] | Iterable[Any]


def read_alignments(
    given: AlignmentInput, notes: Notes, *, data_type: str = "auto", full_names: bool = False
) -> tuple[list[Alignment], list[InputFile]]:
    """Reads and checks them all, so that a bad file is refused before any tree is made."""
    alignments: list[Alignment] = []
    sources: list[InputFile] = []
    shortened, partitioned = None, []
    for item in _items(given, notes):
        if isinstance(item, list):
            name = path = f"alignment{len(alignments) + 1}"
            found = [item]
        else:
            labelled = isinstance(item, Renamed | Stored)
            origin, label = (item.path, item.name) if labelled else (item, None)
            file = load(origin, "alignment", label)
            sources.append(file.source)
            name, path, text = file.name, file.path, file.text
            found = formats.parse(path, text)
            if formats.has_partitions(text):
                partitioned.append(name)
            if formats.is_fasta(text) and not full_names:
                shortened = shortened or next((t for t, _ in found[0] if len(t.split()) > 1), None)
                found = [[("".join(title.split()[:1]), row) for title, row in found[0]]]
        alphabet = item.data_type if isinstance(item, Stored) and data_type == "auto" else data_type
        for number, records in enumerate(found, 1):
            suffix = f"#{number}" if len(found) > 1 else ""
            # An error gives the path, but tables and warnings name no folder.
            alignments.append(replace(encode(path + suffix, records, alphabet), name=name + suffix))
    if not alignments:
        raise InputError("no-alignments", "No alignments were given.")
    if partitioned:
        notes.warn(
            f"The character sets of {listed(partitioned)} are ignored, because each matrix gives "
            "one tree. If they are genes, save each as a file of its own."
        )
    if shortened:
        notes.warn(
            f"FASTA names end at the first space, so {shortened!r} is {shortened.split()[0]!r}. "
            "To keep whole lines, pass --full-names."
        )
    return _comparable(alignments, notes), sources


def _items(given: AlignmentInput, notes: Notes) -> Iterator[Any]:
    """Files to load, and the records of alignments that are in memory."""
    if isinstance(given, str | os.PathLike):
        yield from expand(given, notes, ALIGNMENTS)
    elif isinstance(given, Renamed | Stored) or hasattr(given, "read"):
        yield given
    elif isinstance(given, Mapping):
        yield [(str(taxon), str(getattr(row, "seq", row))) for taxon, row in given.items()]
    elif not isinstance(given, Iterable) or isinstance(given, bytes):
        raise TypeError(f"a {type(given).__name__} is not a path, a mapping or an alignment")
    else:
        parts = list(given)
        if parts and all(hasattr(part, "seq") for part in parts):
            yield formats.records_of(parts)
        else:
            for part in parts:
                yield from _items(part, notes)


def _comparable(alignments: list[Alignment], notes: Notes) -> list[Alignment]:
    """Without the sequences that nothing could place."""
    kept, lost = [], []
    for alignment in alignments:
        linked = alignment.largest_group()
        if not linked.any():
            raise InputError(
                "empty-alignment", f"{alignment.name} holds only gaps and ambiguity codes."
            )
        pairs = zip(alignment.taxa, linked, strict=True)
        lost += [f"{taxon} in {alignment.name}" for taxon, has in pairs if not has]
        kept.append(alignment if linked.all() else alignment.with_rows(linked))
    if lost:
        notes.warn(
            "Left out these sequences, which have no data at any site where the others do: "
            f"{listed(lost)}."
        )
    return kept
