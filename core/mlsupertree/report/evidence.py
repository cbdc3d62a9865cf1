"""What a page tells of a chosen branch or source tree. Its long arrays are deflated."""

from __future__ import annotations

import base64
import zlib
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mlsupertree.annotation.branches import corner_taxa
from mlsupertree.diagnostics.occupancy import Studies
from mlsupertree.report.layout import printable
from mlsupertree.report.viewer import Viewer
from mlsupertree.trees.profile import single_copy
from mlsupertree.trees.tree import NULL, Forest

if TYPE_CHECKING:
    from mlsupertree.commands.supertree import Supertree

MOST_NODES = 2_000_000  # of the source trees in a page, at 2 to 3 bytes each with their votes
WORDS = {
    "length": "Length",
    "probability": "Probability that it is true",
    "agreement": "Share of the deciding trees that agree, by weight",
    "bootstrap": "Share of the bootstrap replicates that have it",
    "bootstrap_deciding": "Replicates that can decide it",
    "tie_share": "Share of the equally good trees that have it",
    "root_probability": "Probability that the root is on it",
    "q1": "Share of the quartets for it",
    "q2": "Share of the quartets for rival 1",
    "q3": "Share of the quartets for rival 2",
    "pp1": "Local posterior probability",
    "pp2": "The same for rival 1",
    "pp3": "The same for rival 2",
    "effective_genes": "Genes that these rest on",
    "polytomy_p": "p-value of the test for a polytomy",
    "rivals_p": "p-value of the test for equally frequent rivals",
    "coalescent_length": "Length in coalescent units",
}


def kept_sources(result: Supertree, first: NDArray[np.intp]) -> NDArray[np.bool_]:
    """Marks the source trees that the page holds: all, or else `first` and then the worst."""
    order = np.concatenate([first, result.worst_inputs[~np.isin(result.worst_inputs, first)]])
    order = order[result.profile.shares[order] > 0]
    kept = np.zeros(result.profile.num_trees, bool)
    kept[order[np.cumsum(np.diff(result.profile.trees.start)[order]) <= MOST_NODES]] = True
    return kept


def evidence(
    result: Supertree, viewer: Viewer, studies: Studies, kept: NDArray[np.bool_]
) -> dict[str, Any]:
    profile, judged, nodes = result.profile, result.verdicts, result.branch_nodes
    listed = np.flatnonzero(kept[judged.input])
    listed = listed[np.argsort(judged.node[listed], kind="stable")]
    votes = judged.input[listed] * 8 + judged.verdict[listed]
    trees = single_copy(profile.take(np.flatnonzero(kept))).trees if kept.any() else None
    sizes = np.zeros(profile.num_trees, np.int64)
    sizes[kept] = 0 if trees is None else np.diff(trees.start)
    columns = {"length": result.topology.length, **result.topology.branch_columns}
    facts = {name: column[nodes] for name, column in columns.items() if column.dtype != object}
    names, shown = profile.taxa, viewer.scene
    return {
        "noun": result.SOURCE_NOUN,
        "names": [*map(printable, profile.names)],
        "complete": bool(kept[profile.shares > 0].all()),
        "numStudies": len(studies),
        "study": None if studies.are_trees else studies.of_tree.tolist(),
        "studyNames": None if studies.are_trees else [*map(printable, studies.names)],
        "share": None if studies.are_trees else profile.shares.round(9).tolist(),
        "splits": result.split_counts.own.tolist(),
        "contradicted": result.split_counts.contradicted.tolist(),
        # Only a folded tree has taxa that are no tips.
        "taxa": None if shown.holder is None else [*map(shown.label, names)],
        "commoner": shown.commoner.tolist(),
        "factNames": [(name, WORDS.get(name, name.replace("_", " "))) for name in facts],
        "facts": _deflated(np.column_stack([*facts.values()]), "<f4"),
        "counts": _deflated(shown.counts, "<f4"),
        "corners": _deflated(corner_taxa(result.topology).T),
        "taxonRows": _deflated([*[NULL] * profile.rooted, *viewer.taxon_rows]),
        "voteCounts": _deflated(
            np.bincount(judged.node[listed], minlength=judged.num_nodes)[nodes]
        ),
        "voteSteps": _deflated(np.diff(votes, prepend=0)),
        "sourceSizes": _deflated(sizes),
        "sources": _deflated([] if trees is None else _postfix(trees)),
    }


def _postfix(trees: Forest) -> NDArray[np.integer]:
    """For a tip its taxon, and for a fork the negative of its number of children."""
    above = trees.parent + np.repeat(trees.start[:-1], np.diff(trees.start))
    children = np.bincount(above[trees.parent != NULL], minlength=len(above))
    return np.where(trees.taxon == NULL, -children, trees.taxon)


def _deflated(values: ArrayLike, kind: str = "<i4") -> str:
    return base64.b64encode(zlib.compress(np.asarray(values, kind).tobytes(), 2)).decode()
