"""Studies that share data, and so share a vote."""

from __future__ import annotations

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from mlsupertree.errors import counted, listed
from mlsupertree.reading.batch import Batch
from mlsupertree.reading.names import name_key
from mlsupertree.reading.tables import Finder, Row, Sheet, TableInput, read_sheet
from mlsupertree.reading.weights import tree_finder

_GROUP = re.compile(r"(?i)(.*[ _])?(groups?|data[ _]?set|cluster)([ _].*)?")
_OTHER = re.compile(r"(?i).*(weight|year).*")


def share_by_group(
    table: TableInput,
    batch: Batch,
    names: Sequence[str],
    weights: NDArray[np.float64],
    study: NDArray[np.int64] | None,
) -> NDArray[np.int64] | None:
    """Divides, in place, each study's weight by the number of voting studies in its group.

    Returns each tree's study, with each group as one. A tree that the table lacks stays alone.
    """
    own = np.arange(len(names)) if study is None else study
    find = tree_finder(batch.entries, names)
    sheet = read_sheet(table, "groups", batch.sources, find)
    group_of: dict[int, str] = {}
    for row in _rows(sheet, find):
        tree, group = row.cells
        if not (trees := find(tree)):
            cause = f"no tree is called {tree or '(blank)'}. The trees are {listed(names)}"
            raise sheet.error(row, cause)
        for each in own[trees].tolist() if group not in ("", "NA", "-") else ():
            if name_key(group_of.setdefault(each, group)).casefold() != name_key(group).casefold():
                raise sheet.error(row, f"{tree} is already in the group {group_of[each]}")
    members: dict[str, list[int]] = {}
    for each in np.flatnonzero(np.bincount(own, weights) > 0).tolist():
        if each in group_of:
            members.setdefault(name_key(group_of[each]).casefold(), []).append(each)
    if not (shared := [studies for studies in members.values() if len(studies) > 1]):
        batch.notes.warn("--groups has no effect, because no two studies are in one group.")
        return study
    leader, size = np.arange(len(names)), np.ones(len(names))
    for studies in shared:
        leader[studies], size[studies] = studies[0], len(studies)
    weights /= size[own]
    named = sorted(f"{group_of[s[0]]} ({counted(len(s), 'study', 'studies')})" for s in shared)
    batch.notes.remark(f"The studies of a group share one vote: {listed(named)}.")
    batch.notes.step("The studies of each group shared one vote.")
    return leader[own]


def _rows(sheet: Sheet, find: Finder) -> list[Row]:
    """Of a tree's name and its group."""
    rows, width = sheet.rows, max((len(row.cells) for row in sheet.rows), default=1)
    named = max(range(width), key=lambda i: sum(bool(find(c)) for c in {r.cell(i) for r in rows}))
    first = next((at for at, row in enumerate(rows) if find(row.cell(named))), 0)
    header, others = sheet.header or Row([]), [i for i in range(width) if i != named]
    for at, row in enumerate(rows[:first], 1):
        if any(_GROUP.fullmatch(row.cell(i)) for i in others) or at == 1:
            header, rows = row, sheet.rows[at:]
    headed = [i for i in others if _GROUP.fullmatch(header.cell(i))]
    if len(columns := headed or [i for i in others if not _OTHER.fullmatch(header.cell(i))]) != 1:
        cause = "give a tree's name and its group, or head the column `group`"
        raise sheet.error(sheet.rows[0] if sheet.rows else None, cause)
    if header.line and not headed and header.cell(columns[0]) in (r.cell(columns[0]) for r in rows):
        rows = sheet.rows  # The first row is no header, but has a misspelt name.
    return [row.having(row.cell(named), row.cell(columns[0])) for row in rows]
