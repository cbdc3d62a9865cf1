"""The HTML report of a tree."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from mlsupertree.annotation.support import CONFIDENT
from mlsupertree.diagnostics.occupancy import Incidence, Studies
from mlsupertree.errors import counted
from mlsupertree.report import page
from mlsupertree.report.evidence import evidence, kept_sources
from mlsupertree.report.paragraph import search_record, tree_methods
from mlsupertree.report.scene import SLICES, Scene
from mlsupertree.report.sections import MOST_ROWS
from mlsupertree.report.tree_findings import Findings, Fit
from mlsupertree.report.viewer import SCRIPTS, Viewer
from mlsupertree.writing.wording import cell, score

if TYPE_CHECKING:
    from mlsupertree.commands.supertree import Supertree

TITLES = {"infer": "Supertree", "species-tree": "Species tree", "score": "Scored tree"}


def tree_report(result: Supertree) -> str:
    scene, summary, studies = Scene.of(result), result.summary, Studies.of(result.profile)
    viewer, fit = Viewer(scene), Fit(result, studies)
    kept = kept_sources(result, fit.tree[fit.worst[:MOST_ROWS]])
    findings = Findings(result, viewer, studies, fit, kept)
    sections = [*findings.sections()]  # These also tag the viewer's taxa.
    sources = studies.plural(result.SOURCE_NOUN)
    trees = "" if studies.are_trees else f", of {summary['num_trees']:,} trees"
    figures = [(cell(summary["num_taxa"]), "taxa"), (cell(len(studies)), sources + trees)]
    if num_branches := len(result.branch_nodes):
        doubtful = int(np.sum(scene.support.values < CONFIDENT))
        figures.append((f"{doubtful:,} of {num_branches:,}", "branches are doubtful"))
    bound = "≤" * bool(summary.get("num_bounded_inputs"))
    figures.append((bound + score(summary["score"]), f"score ({summary['criterion']})"))
    incidence = Incidence.of(result.profile).by_study(studies)
    taxon_place = np.argsort(np.argsort(viewer.taxon_rows, kind="stable"))
    return page.render(
        "tree.html",
        summary,
        scripts=SCRIPTS,
        title=f"{TITLES[summary['command']]} of {counted(summary['num_taxa'], 'taxon', 'taxa')}",
        figures=figures,
        sections=sections,
        not_sought=findings.not_sought(),
        scene=scene,
        slices=SLICES,
        noun=result.SOURCE_NOUN,
        sources=sources,
        data={**viewer.data(), "evidence": evidence(result, viewer, studies, kept)},
        fit_bins=page.share_bins(fit.share),
        support_bins=page.share_bins(scene.support.values),
        overlap=page.overlap_figures(incidence, studies, taxon_place),
        search=search_record(summary),
        methods=tree_methods(result, summary),
    )
