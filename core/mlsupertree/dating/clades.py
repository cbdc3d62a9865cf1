"""From the names in a table of calibrations to the taxa that they stand for."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Container, Sequence

from mlsupertree.dating.calibrations import Calibration
from mlsupertree.errors import InputError, listed
from mlsupertree.notes import Notes
from mlsupertree.reading.calibrations import Entry, read_calibrations
from mlsupertree.reading.names import name_key
from mlsupertree.reading.tables import Sheet, TableInput
from mlsupertree.trees.profile import InputFile, Profile


class _Names:
    """A name is a taxon, a source tree's label, a group of the taxonomy, or a binomial's genus."""

    def __init__(self, profile: Profile) -> None:
        self.taxa, self.taxon_of = profile.taxa, profile.taxon_of or (lambda _: ())
        self.position = {name_key(name): index for index, name in enumerate(self.taxa) if name}
        self.genera: dict[str, list[int]] = defaultdict(list)
        for key, index in self.position.items():
            self.genera[key.partition("_")[0]].append(index)

    def __call__(self, name: str) -> list[int]:
        key = name_key(name)
        keys = [key] if key in self.position or not key else map(name_key, self.taxon_of(name))
        found = [self.position[each] for each in keys if each in self.position]
        return found or self.genera.get(key, [])


def calibrations_of(
    table: TableInput,
    profile: Profile,
    merged: Container[str],
    sources: list[InputFile],
    notes: Notes,
) -> tuple[Calibration, ...]:
    """`merged` are the tips that --rank made. The age of such a clade is not that of its tip."""
    names = _Names(profile)
    sheet, entries = read_calibrations(table, names, sources)

    def is_merged(entry: Entry) -> bool:
        taxa = {names.taxa[taxon] for name in entry.names for taxon in names(name)}
        return all(map(names, entry.names)) and len(taxa) == 1 and taxa.pop() in merged

    if lost := [entry.label for entry in entries if is_merged(entry)]:
        notes.warn(
            "Left out the calibrations of these groups, because --rank has merged each into one "
            f"tip: {listed(lost)}."
        )
    return tuple(_resolved(entry, names, sheet) for entry in entries if not is_merged(entry))


def _resolved(entry: Entry, names: _Names, sheet: Sheet) -> Calibration:
    if unknown := [name for name in entry.names if not names(name)]:
        from difflib import get_close_matches

        near = get_close_matches(unknown[0], names.taxa, 1)
        advice = f"The closest is {near[0]}" if near else "Give the clade by two of its tips"
        raise sheet.error(entry.row, f"no taxon is called {listed(unknown)}. {advice}")
    taxa = tuple(sorted({taxon for name in entry.names for taxon in names(name)}))
    is_group = len(entry.names) == 1 and name_key(entry.names[0]) not in names.position
    if len(taxa) > 1 and not entry.most:
        raise sheet.error(entry.row, "a clade must be older than 0")
    if len(taxa) == 1 and (is_group or len(entry.names) > 1):
        cause = f"this is only {names.taxa[taxa[0]]}, and a clade needs two taxa"
        raise sheet.error(entry.row, cause)
    if len(taxa) == 1 and math.isinf(entry.most):
        raise sheet.error(entry.row, "a tip needs an age, or both bounds")
    return Calibration(entry.label, taxa, entry.least, entry.most, is_group)


def require_scale(calibrations: Sequence[Calibration]) -> None:
    """Bounds on one side alone would let the whole tree grow or shrink without end."""
    for lacking, given in (
        ("greatest", any(each.taxa[1:] and each.most < math.inf for each in calibrations)),
        ("least", any(each.taxa[1:] and each.least > 0 for each in calibrations)),
    ):
        if not given:
            raise InputError(
                "calibrations-open",
                "No source tree is in a unit of time, so --calibrations must set the scale. Give "
                f"an age, or a {lacking} age, for at least one clade.",
            )
