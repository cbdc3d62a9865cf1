"""A table of named clades."""

from __future__ import annotations

import re
from itertools import product, takewhile

from mlsupertree.errors import counted, listed
from mlsupertree.notes import Notes
from mlsupertree.reading.names import name_key
from mlsupertree.reading.tables import Row, TableInput, cleaned, read_sheet
from mlsupertree.trees.profile import InputFile, Profile

_HEADING = re.compile(
    r"(?i)#?((clade|group|taxon|tip|sample)s?(.?name)?|name|species|taxa|members)"
)


def read_clades(
    table: TableInput, profile: Profile, notes: Notes, sources: list[InputFile]
) -> dict[str, set[str]]:
    """A row is a clade and its members in either order, a taxon and its clades, or a group.

    A member is a taxon, a group of the taxonomy, or a clade of an earlier row.
    """
    taxa = {name_key(name): name for name in profile.taxa if name}
    clades: dict[str, set[str]] = {}

    def taxa_of(name: str) -> set[str]:
        found = (
            profile.taxon_of(name) if profile.taxon_of and name_key(name) not in taxa else [name]
        )
        return {taxa[key] for key in map(name_key, found) if key in taxa}

    def names_in(cell: str) -> list[str]:
        parts = [cell] if taxa_of(cell) else re.split(r"[,;+]", cell)
        return [name for part in parts if (name := cleaned(part))]

    def is_known(cell: str) -> bool:
        return any(map(taxa_of, names_in(cell)))

    sheet = read_sheet(table, "clades", sources, is_known, "\t=;, ")
    rows = sheet.rows
    for at, row in enumerate(takewhile(lambda row: not any(map(is_known, row.cells)), sheet.rows)):
        if _HEADING.fullmatch(row.cell(0)):  # A title may stand above the header.
            rows = sheet.rows[at + 1 :]

    def begins_with_taxa(row: Row) -> bool:
        """A known first cell that holds several taxa may also be a group, which names its clade."""
        first, names = row.cell(0), names_in(row.cell(0))
        return len(taxa_of(first)) == 1 or (len(names) > 1 and is_known(first))

    name_follows = 2 * sum(map(begins_with_taxa, rows)) > len(rows)
    # Then either a row's first cell goes into all the clades after it, or its last cell is a name.
    name_is_last = name_follows and any(
        row.cell(2) and row.cell(1) != row.cell(0) and name_key(row.cell(1)) in taxa for row in rows
    )
    unknown = []
    for row in rows:
        if not row.cell(0):
            raise sheet.error(row, "the line must begin with a name")
        cells = [*filter(None, row.cells)]
        cut = len(cells) - 1 if name_is_last else 1
        names, listing = (cells[cut:], cells[:cut]) if name_follows else (cells[:1], cells[1:])
        members = [name for cell in listing for name in names_in(cell)] or names
        for name, member in product(names, members):
            found = taxa_of(member) or clades.get(member, set())
            clades[name] = clades.get(name, set()) | found
            unknown += [member] * (not found)
    if not any(clades.values()):
        cause = "no clade has a taxon of the trees. On each line, give a name and then its taxa"
        raise sheet.error(None, cause)
    if unknown := [*dict.fromkeys(unknown)]:
        count = counted(len(unknown), "name")
        notes.warn(f"Left out {count} of --clades that the trees lack: {listed(unknown)}.")
    return clades
