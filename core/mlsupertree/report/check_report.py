"""The HTML report of `check`."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from mlsupertree.diagnostics.audit import Audit
from mlsupertree.diagnostics.findings import findings
from mlsupertree.errors import counted, listed
from mlsupertree.report import page
from mlsupertree.report.network import overlap_network
from mlsupertree.report.outlier_section import outlier_section
from mlsupertree.report.paragraph import check_methods
from mlsupertree.report.sections import MOST_ROWS, Column, Section
from mlsupertree.table import Table
from mlsupertree.writing.wording import cell, percent

if TYPE_CHECKING:
    from mlsupertree.commands.check import Check

MOST_TREES = 500
MOST_THIN = 20
TREES_SORTED_BY = 60
SHARES = "occupancy", "resolution", "coverage", "resolved"
TREE_COLUMNS = {
    "tree": "",
    "taxa": "",
    "occupancy": "its share of all taxa.",
    "splits": "its interior branches.",
    "resolution": "their share of a binary tree's.",
    "weight": "",
    "support_scale": "",
    "shared_taxa": "its taxa that another study has too.",
    "own_taxa": "those that no other study has.",
    "overlapping_trees": "the studies that share enough taxa with it to be joined to it.",
    "largest_overlap": "the most taxa that it shares with one other study.",
    "group": "trees of one number can be joined. A tree without a vote has none.",
    "line": "its line among the cleaned trees.",
    "same_topology_as": "the first earlier tree with the same taxa and branches.",
    "identical_to": "the first that also has the same lengths and support.",
}


def check_report(result: Check) -> str:
    audit, summary, facts = result.audit, result.summary, findings(result.audit)
    studies, trees = audit.studies, audit.sources
    of_trees = "" if studies.are_trees else f", of {summary['num_trees']:,} trees"
    figures = [
        (cell(summary["num_taxa"]), "taxa"),
        (cell(len(studies)), studies.plural() + of_trees),
        (percent(summary["occupancy"]), "occupancy"),
        (cell(summary["num_taxa_in_one_tree"]), f"taxa in only {studies.one}"),
    ]
    if found := audit.resolved:
        share = "≈" * (not found.exact) + percent(found.share)
        figures.append((share, f"of {found.unit}s are resolved by a tree"))
    sections = [*_sections(audit, facts)]
    if result.screening:
        sections.append(outlier_section(result.screening.table, summary["outliers"]))
    voting = studies.first[audit.study_group > 0]
    loosest = voting[np.argsort(np.asarray(trees["shared_taxa"])[voting], kind="stable")[:10]]
    overlap = ["tree", "taxa", "shared_taxa", "overlapping_trees", "largest_overlap"]
    return page.render(
        "check.html",
        summary,
        title=f"Check of {counted(summary['num_trees'], 'tree')}",
        figures=figures,
        sections=sections,
        sources=studies.plural(),
        overlap=page.overlap_figures(audit.incidence, studies, _taxon_places(audit)),
        graph=overlap_network(audit),
        loosest=Section(
            "", "", "", "", _columns(trees, loosest, {k: TREE_COLUMNS[k] for k in overlap})
        ),
        trees=Section(
            "trees",
            "Trees",
            "",
            f"{facts['support']} {facts['duplicates']}"
            + " Each study is shown by its first tree." * (not studies.are_trees),
            _columns(trees, studies.first[:MOST_TREES], TREE_COLUMNS),
            len(studies),
            "--sources",
        ),
        findings=facts,
        methods=check_methods(result.record, summary),
    )


def _sections(audit: Audit, facts: Mapping[str, str]) -> Iterator[Section]:
    yield _groups(audit)
    yield _thin(audit, facts["coverage"])
    yield _hanging(audit)
    if (audit.study_group == 0).any():
        yield _silent(audit)
    yield _similar(audit.similar_names)


def _groups(audit: Audit) -> Section:
    count, sources = int(audit.group.max()), audit.studies.plural()
    if count < 2:
        joined = f"The {sources} overlap enough to be joined into one tree."
        return Section("groups", "", joined if count else "No tree has a vote.")
    names = np.array(audit.studies.names, object)
    members = [names[audit.study_group == group + 1] for group in range(min(count, MOST_ROWS))]
    return Section(
        "groups",
        "Groups that cannot be joined",
        f"The {sources} fall into {count:,} groups that share too few taxa to be joined.",
        "Add a tree that overlaps the groups, join them with --taxonomy, or keep one of them with "
        "--largest-group.",
        [
            Column("group", range(1, len(members) + 1)),
            Column(sources, [*map(len, members)]),
            Column("names", [*map(listed, members)]),
        ],
        count,
        "--sources",
    )


def _thin(audit: Audit, headline: str) -> Section:
    worst, title = audit.worst(audit.resolved), "Thinly covered taxa"
    if audit.resolved is None or not len(worst):
        return Section("coverage", title, headline)
    unit, rows, sources = audit.resolved.unit, worst[:MOST_THIN], audit.studies.plural()
    meanings = {
        "taxon": "",
        "trees": f"the {sources} that hold it.",
        "coverage": f"the share of its {unit}s whose taxa are together in some tree.",
        "resolved": "the share that some tree also resolves, and does not leave in a polytomy.",
    }
    columns = _columns(audit.taxa, rows, meanings)
    columns[1] = columns[1]._replace(heading=sources)
    return Section(
        "coverage",
        title,
        f"{headline} The thinnest evidence is for:",
        f"A {unit} is a set of {'four' if unit == 'quartet' else 'three'} taxa, the smallest on "
        "which trees can differ. Where few of a taxon's are resolved, many places may suit it "
        "equally well. Few real data sets resolve all, and a tree can be sound without that.",
        columns,
        len(worst),
        "--taxa",
        [f"{audit.taxon_names[at]} ({percent(audit.resolved.per_taxon[at])})" for at in rows],
    )


def _hanging(audit: Audit) -> Section:
    studies, single = audit.studies, audit.only_tree[audit.only_tree >= 0]
    title = f"Taxa in only {studies.one}"
    if not len(single):
        return Section("single", title, f"No taxon is in only {studies.one}.")
    trees, counts = np.unique(single, return_counts=True)
    order = np.argsort(-counts, kind="stable")[:MOST_ROWS]
    return Section(
        "single",
        title,
        f"{counted(len(single), 'taxon is', 'taxa are')} in only {studies.one}.",
        "Nothing tests the places of these taxa.",
        [
            Column("source", [studies.names[study] for study in studies.of_tree[trees[order]]]),
            Column("taxa", counts[order]),
            Column(
                "names", [listed(audit.taxon_names[audit.only_tree == t]) for t in trees[order]]
            ),
        ],
        len(trees),
        "--taxa",
        audit.taxon_names[audit.only_tree >= 0][:MOST_ROWS],
    )


def _silent(audit: Audit) -> Section:
    silent = np.flatnonzero(audit.study_group == 0)
    trees = audit.studies.first[silent[:MOST_ROWS]]
    reasons = np.select(
        [audit.profile.weights[trees] == 0, audit.num_tips[trees] < 4 - audit.profile.rooted],
        ["Its weight is zero.", "It has too few taxa to have an interior branch."],
        "It is one polytomy.",
    )
    names = [audit.studies.names[study] for study in silent[:MOST_ROWS]]
    return Section(
        "silent",
        "Trees without a vote",
        f"{audit.studies.counted(len(silent))} {'have' if len(silent) > 1 else 'has'} no vote.",
        "A search ignores them."
        + " With --rooted, three taxa are enough." * (not audit.profile.rooted),
        [Column("tree", names), Column("why", reasons.tolist())],
        len(silent),
        "--sources",
        names,
    )


def _similar(table: Table) -> Section:
    if not len(table):
        return Section("names", "", "No two names look like spellings of one taxon.")
    columns = _columns(table, range(min(len(table), MOST_TREES)), dict.fromkeys(table.columns, ""))
    return Section(
        "names",
        "Names that look alike",
        f"{counted(len(table), 'pair')} of names may be one taxon.",
        "No tree holds both names of a pair. If they are one taxon, merge them with --rename.",
        columns,
        len(table),
        "--similar-names",
        [f"{one} and {two}" for one, two in zip(columns[0].cells, columns[1].cells, strict=True)],
    )


def _columns(table: Table, rows: Iterable[int], meanings: Mapping[str, str]) -> list[Column]:
    """The chosen rows, without the columns that are empty in all of them."""
    rows, columns = list(rows), []
    for name, meaning in meanings.items():
        cells = [table[name][row] for row in rows]
        if name in SHARES:
            cells = ["" if np.isnan(share) else percent(share) for share in cells]
        if any(map(cell, cells)):
            columns.append(Column(name.replace("_", " "), cells, meaning))
    return columns


def _taxon_places(audit: Audit) -> NDArray[np.intp]:
    """Sorts taxa by the largest trees that hold them, so that each tree's taxa lie together."""
    incidence = audit.incidence
    rank = np.argsort(np.argsort(-incidence.num_tips, kind="stable"))[incidence.tree]
    pattern = np.zeros(incidence.num_taxa, np.int64)
    large = rank < TREES_SORTED_BY
    np.add.at(pattern, incidence.taxon[large], 1 << (TREES_SORTED_BY - rank[large]))
    first = np.full(incidence.num_taxa, incidence.num_trees)
    np.minimum.at(first, incidence.taxon, rank)
    if incidence.fill > 0.3:  # With few gaps, it shows more to put the gaps together.
        return np.argsort(np.lexsort((-pattern, -incidence.occupancy)))
    return np.argsort(np.lexsort((first, -pattern)))
