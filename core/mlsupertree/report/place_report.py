"""The HTML report of `place`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from mlsupertree.annotation.support import CONFIDENT
from mlsupertree.errors import counted
from mlsupertree.report import page
from mlsupertree.report.paragraph import placement_methods
from mlsupertree.report.scene import Scene
from mlsupertree.report.sections import MOST_ROWS, Column, Link, Section
from mlsupertree.report.viewer import SCRIPTS, Viewer
from mlsupertree.writing.wording import cell, probability

if TYPE_CHECKING:
    from mlsupertree.commands.place import Placement

Row = dict[str, Any]


def place_report(result: Placement) -> str:
    summary, best = result.summary, result.probabilities
    viewer = Viewer(Scene.plain(result.tree, "probability of its place"))
    for row in result.placements:
        chosen = "This new sample lies" if row["rank"] == 1 else "It may instead lie"
        note = (
            f"{chosen} {_where(viewer, row)}, with probability {probability(row['probability'])}."
        )
        viewer.support[viewer.taxon(row["sample"], "new", note).node] = best[row["sample"]]
    rows = sorted(result.placements, key=lambda row: (best[row["sample"]], row["sample"]))
    doubtful = [row for row in rows if best[row["sample"]] < CONFIDENT]
    sure = [row for row in rows[len(doubtful) :] if row["rank"] == 1]
    num_doubtful = len(best) - len(sure)
    doubts = f"{counted(num_doubtful, 'sample has', 'samples have')} a doubtful place"
    sections = [
        _section(
            viewer,
            "doubtful",
            "Doubtful places",
            f"{doubts if doubtful else 'No sample has a doubtful place'}, with a probability "
            f"below {CONFIDENT}.",
            doubtful,
        ),
        _section(
            viewer,
            "sure",
            "Confident places",
            f"{counted(len(sure), 'sample is', 'samples are')} placed with confidence.",
            sure,
        ),
    ]
    figures = [
        (cell(summary["num_taxa"] - len(best)), "taxa in the given tree"),
        (cell(summary["num_trees"]), "source trees"),
        (cell(len(best)), "samples added"),
        (f"{num_doubtful:,} of {len(best):,}", "places are doubtful"),
    ]
    return page.render(
        "place.html",
        summary,
        scripts=SCRIPTS,
        title=f"Placement of {counted(len(best), 'sample')}",
        figures=figures,
        sections=sections[: 1 + bool(sure)],
        scene=viewer.scene,
        data=viewer.data(),
        methods=placement_methods(result.record, summary),
    )


def _where(viewer: Viewer, row: Row) -> str:
    one, two = (viewer.scene.label(row[key]) for key in ("taxon_1", "taxon_2"))
    clade = f"the clade of {one} and {two} ({row['num_taxa']:,} taxa)" if one != two else one
    return f"beside {clade}" if row["place"] == "sister" else f"in the polytomy of {clade}"


def _section(viewer: Viewer, id: str, title: str, headline: str, every: list[Row]) -> Section:
    rows = every[: 5 * MOST_ROWS]
    links = [viewer.taxon(row["sample"]) for row in rows]
    places = [
        Link(_where(viewer, row), viewer.ancestor([row["taxon_1"], row["taxon_2"]])) for row in rows
    ]
    columns = [
        Column("sample", links),
        Column("place", places, "the branch of the given tree that the sample would join."),
        Column("probability", [probability(row["probability"]) for row in rows]),
        Column("drawn", [row["rank"] == 1 for row in rows], "whether the tree has it there."),
        Column("studies", [row["trees"] for row in rows], "those that hold the sample."),
    ]
    return Section(
        id, title, headline, "", columns, len(every), "--placements", links, id != "sure"
    )
