"""The outlying tips, on the page of a tree or of `check`."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from mlsupertree.errors import counted
from mlsupertree.report.sections import MOST_ROWS, Column, Link, Section
from mlsupertree.table import Table

_WHY = {
    "wrong_species": "lies outside its species in {score:.0%} of the quartets",
    "too_close": "is at {score:.2g} times its usual distance from {close_to}",
    "long_branch": "has a branch {score:.3g} times as long as expected",
    "misplaced": "lies {score:.3g} coalescent units from its taxon's place",
}


def outlier_section(
    table: Table,
    summary: Mapping[str, Any],
    taxon: Callable[[str, str, str], Link] = lambda name, tag, note: Link(name),
    source: Callable[[str], Link] = Link,
) -> Section:
    """`taxon` and `source` turn names into links."""
    title, tested = "Outlying tips", counted(summary["tips_tested"], "tip")
    if not len(table):
        headline = f"None of the {tested} that could be tested is an outlier."
        return Section("outliers", title, headline)
    links = {
        name: taxon(name, "outlier", f"Its tip is an outlier in {counted(count, 'tree')}.")
        for name, count in Counter(table["taxon"]).most_common()
    }
    every = list(table)
    rows = [every[row] for row in np.argsort(table["q_value"], kind="stable")[:MOST_ROWS]]
    return Section(
        "outliers",
        title,
        f"{len(table):,} of {tested} {'are outliers' if every[1:] else 'is an outlier'}, and "
        + ("were pruned." if every[1:] else "was pruned.") * summary["pruned"]
        + "may come from bad sequences." * (not summary["pruned"]),
        "Look at these sequences for contamination, paralogy or misalignment. The surest come "
        "first." + " --prune-outliers leaves them out." * (not summary["pruned"]),
        [
            Column("taxon", [links[row["taxon"]] for row in rows]),
            Column("tree", [source(row["tree"]) for row in rows]),
            Column("tip", [row["tip"] for row in rows], "its name in the tree's file."),
            Column("why", ["It " + _WHY[row["reason"]].format(**row) + "." for row in rows]),
            Column(
                "q-value",
                [f"{row['q_value']:.1g}" for row in rows],
                "the least false discovery rate at which it is an outlier.",
            ),
        ],
        len(table),
        "--outliers",
        links.values(),
    )
