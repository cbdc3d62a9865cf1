"""From the labels of tips to one list of taxa."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from mlsupertree.errors import MAX_LISTED, InputError, counted, listed
from mlsupertree.notes import Notes
from mlsupertree.reading.batch import MAX_TAXA, NETWORK, Batch, too_many_taxa
from mlsupertree.reading.files import excerpt
from mlsupertree.reading.names import (
    Naming,
    Renames,
    followed,
    name_key,
    old_keys,
    spellings,
    unquoted,
)
from mlsupertree.reading.synonyms import read_map, read_renames
from mlsupertree.reading.tables import TableInput
from mlsupertree.trees.tree import NULL

_MARKED = re.compile(r"(.+)([#$][0-9]+|\{\w+\})")  # as for PAML and HyPhy
_HYBRID = re.compile(r"#(H|LGT|R)[0-9]+$")


def check_labels(batch: Batch) -> None:
    """Looks for labels that show the text to mean something other than what was read."""
    labels = dict.fromkeys(batch.labels)
    bare = set(batch.scanner.labels)  # A quoted label is only ever a name.
    for label in labels:
        if not name_key(label):
            cause = "a tip has no name"
        elif "#" in label and _HYBRID.search(label) and label.encode() in bare:
            cause = NETWORK
        elif label in batch.spaced and all(word in labels for word in label.split()):
            cause = "a comma is missing between two names, or one name needs quotes"
        elif not label.isascii() and _garbled(label) in labels:
            cause = "files in UTF-8 and Windows-1252 are joined. Give them one by one"
        else:
            continue
        batch.complain(batch.holder(batch.labels.index(label)).place, cause, excerpt(label))
    batch.refuse_faults()
    if spaced := sorted(batch.spaced & labels.keys()):
        batch.notes.remark(f"Words without quotes were read as one name each: {listed(spaced)}.")
    if marked := {
        label: mark[1]
        for label in labels
        if (mark := _MARKED.fullmatch(label)) and mark[1] in labels and label.encode() in bare
    }:
        batch.labels = [marked.get(label, label) for label in batch.labels]
        batch.notes.warn(
            f"These names end in a mark for PAML or HyPhy, which was removed: {listed(marked)}."
        )
    captions = (unquoted(raw.decode(errors="replace")) for raw in batch.scanner.captions)
    if inner := sorted(labels.keys() & captions):
        batch.notes.warn(
            f"These names are tips in one place and follow a `)` in another, where they are "
            f"ignored as labels of a clade: {listed(inner)}. Is a comma missing before them?"
        )


def _garbled(label: str) -> str:
    """The name as it reads if its file is UTF-8 but taken for Windows-1252."""
    return label.encode(errors="replace").decode("cp1252", "replace")


def read_naming(
    batch: Batch, rename: TableInput | None, pattern: re.Pattern[str] | None, map: TableInput | None
) -> Naming:
    """Reads the tables, and refuses labels that the pattern or the map leaves without a taxon."""
    labels, naming = list(dict.fromkeys(batch.labels)), Naming(pattern=pattern)
    renames: Renames = {}
    if rename is not None:
        keys = {key for label in labels for key in old_keys(label)}
        keys |= {name_key(naming.cut(label) or label) for label in labels}
        renames = read_renames(rename, keys, batch.sources)
        naming = replace(naming, renames=followed(renames, batch.notes))
    if pattern is not None or map is not None:
        parts = [(label, naming.cut(name)) for label in labels for name in naming.renamed(label)]
        uncut = [label for label, part in parts if not part]
        _refuse(uncut, "--taxon-pattern does not match", batch)
    if map is not None:
        keys = {name_key(part) for _, part in parts if part}
        naming = replace(naming, species=read_map(map, keys, batch.sources, batch.notes))
        unmapped = [label for label, part in parts if part and naming.mapped(part) is None]
        _refuse(unmapped, "--map gives no species for", batch)
    if renames:
        _report_renames(labels, naming, renames, batch.notes)
    return naming


def _refuse(labels: Sequence[str], cause: str, batch: Batch) -> None:
    if labels := list(dict.fromkeys(labels)):
        place = batch.holder(batch.labels.index(labels[0])).place
        raise InputError(
            "unmapped",
            f"{cause} {counted(len(labels), 'tip name')}: {listed(labels)}. "
            f"The first is in {place}.",
        )


def assign_taxa(batch: Batch, naming: Naming) -> tuple[tuple[str, ...], NDArray[np.int32]]:
    """The sorted taxa, and each label's position among them, or `NULL` if it has not one taxon."""
    names = {label: naming(label) for label in dict.fromkeys(batch.labels)}
    keys = {name: name_key(name) for group in names.values() for name in group}
    if (count := len(set(keys.values()))) > MAX_TAXA:
        raise too_many_taxa(f"{count:,}")
    if not keys:
        raise InputError("no-taxa", "--rename drops every taxon.")
    spelling = spellings(
        (name for label, group in names.items() for name in group if name in label),
        (name for label, group in names.items() for name in group if name not in label),
        batch.notes,
    )
    taxa = tuple(sorted(spelling.values()))
    position = {keys[name]: index for index, name in enumerate(taxa)}
    of_label = {label: position[keys[one[0]]] for label, one in names.items() if len(one) == 1}
    return taxa, np.array([of_label.get(label, NULL) for label in batch.labels], np.int32)


def _report_renames(labels: list[str], naming: Naming, rows: Renames, notes: Notes) -> None:
    """Says what changed, and which `rows` changed nothing."""
    plain = replace(naming, renames={})
    before, after = ({label: step(label) for label in labels} for step in (plain, naming))
    changed = sorted(label for label in labels if after[label] and after[label] != before[label])
    if changed:
        pairs = listed(f"{label} to {' + '.join(after[label])}" for label in changed)
        notes.remark(f"--rename changed {counted(len(changed), 'name')}: {pairs}.")
        notes.step(f"A table changed {counted(len(changed), 'name')}.")
    if dropped := sorted(label for label in labels if not after[label]):
        notes.step(f"The tips of {counted(len(dropped), 'name')} were pruned.")
        notes.remark(f"--rename dropped {counted(len(dropped), 'name')}: {listed(dropped)}.")
    elif not changed:
        notes.remark("--rename changed no name in the source trees.")
    groups = {name for names in after.values() if len(names) > 1 for name in names}
    alone = {name_key(names[0]) for names in after.values() if len(names) == 1}
    if added := sorted(name for name in groups if name_key(name) not in alone):
        notes.warn(
            f"The polytomies of --rename add {counted(len(added), 'taxon', 'taxa')} that no source "
            f"tree has by itself: {listed(added)}."
        )
    met = {key for label in labels for name in (label, *before[label]) for key in old_keys(name)}
    new = {name_key(name) for names in rows.values() for name in names}
    if not (idle := [old for old in rows if old not in met and old not in new]):
        return
    # A table that accounts for every tip has no slip that matters. Its other rows are for other
    # trees, as a matrix's name table is for --tree.
    untouched = sorted(met.difference(rows, new))
    if not untouched:
        return
    from difflib import get_close_matches

    for position, old in enumerate(idle[:MAX_LISTED]):
        alike = [name for name in untouched if name[:2] == old[:2] or name[-2:] == old[-2:]]
        if near := get_close_matches(old, alike, 1, 0.85):
            idle[position] += f" (the trees have {near[0]})"
    notes.warn(
        f"--rename lists {counted(len(idle), 'old name')} that no source tree has: {listed(idle)}."
    )
