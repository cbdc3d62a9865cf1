"""The table of gene flow, and what a run says about it."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from mlsupertree.annotation.annotated import Annotation
from mlsupertree.annotation.rooting import add_root
from mlsupertree.arrays import Floats
from mlsupertree.errors import counted, listed
from mlsupertree.methods.quartets.flow.events import Event, Scan
from mlsupertree.methods.quartets.flow.symmetry import Symmetry, p_values
from mlsupertree.table import Table
from mlsupertree.trees.profile import ABOUT_ZERO
from mlsupertree.trees.spans import clade_mask, first_nodes
from mlsupertree.trees.sums import root_sums
from mlsupertree.trees.tree import ROOT, Tree

if TYPE_CHECKING:
    from mlsupertree.methods.quartets.objective import Quartets

MOST_TOLD = 3  # events in the closing lines, and taxa of a lineage
# Of `long_branch_ratio`. Of 9 false events in the S100 simulation 6 reach it, and no true one of 8.
LONG = 1.5
CAVEAT = (
    "An unsampled donor, ancestral population structure, contamination, hidden paralogs or "
    "long-branch attraction can leave the same pattern."
)


@dataclass(frozen=True, eq=False)
class GeneFlow:
    """`nodes` has, for each row, the nodes below the branches of `taxa_1` and `taxa_2`."""

    table: Table
    nodes: list[tuple[int, int]]
    crossed: list[int]  # the nodes below the branches between them


def add_gene_flow(objective: Quartets, annotation: Annotation) -> None:
    tree, rate = annotation.topology, annotation.options["gene_flow_fdr"]
    add_root(annotation)
    root = 0 if annotation.profile.rooted else annotation.root and annotation.root.node
    scan = Scan(Symmetry(objective, tree))
    events = scan.events(rate, root)
    sides = [[_taxa(tree, each) for each in event.reading.subtrees] for event in events]
    nodes = [(each.reading.subtrees[0] >> 1, each.reading.subtrees[2] >> 1) for each in events]
    crossed = [node for event in events for node in event.branches.tolist()]
    attraction = np.full(len(events), np.nan)
    if annotation.fitted is not None:
        length = np.nan_to_num(annotation.fitted.length)
        attraction[:] = [_attraction(tree, length, event.reading.subtrees) for event in events]
    table = _table(events, sides, attraction)
    annotation.parts["gene_flow_found"] = GeneFlow(table, nodes, crossed)
    rivals_p = np.full(tree.num_nodes, np.nan)
    rivals_p[scan.branch_nodes] = p_values(scan.z[scan.steps == 1])
    annotation.branch_columns["rivals_p"] = rivals_p
    tests = int(np.isfinite(scan.z).sum())
    annotation.fields["gene_flow"] = {"events": len(events), "tests": tests}
    annotation.methods["gene flow"] = (
        "Gene flow was sought as an inequality of the two rival quartets, which the coalescent "
        "makes equally frequent (@allman2022), for the four subtrees at the ends of each branch "
        "and of longer paths. Each test was an empirical likelihood ratio over the genes. Nested "
        f"signals were merged into events, at a false discovery rate of {rate:g}."
    )

    say, level = annotation.notes.remark, f"at a false discovery rate of {rate:g}"
    if not tests:
        say("Gene flow cannot be tested: no gene has taxa in all four subtrees around a branch.")
    elif not events:
        say(f"No sign of gene flow was found in {counted(tests, 'test')}, {level}.")
    else:
        first = f", of which the first {MOST_TOLD} are" * (len(events) > MOST_TOLD)
        say(f"Found {counted(len(events), 'sign')} of gene flow {level}{first}:")
        for number, (event, four) in enumerate(zip(events[:MOST_TOLD], sides, strict=False), 1):
            one, two = (_named(tree, four[side]) for side in (0, 2))
            way = f"from {two} into {one}" if event.reading.directed else f"between {one} and {two}"
            share = f"about {100 * event.reading.share:.2g}% of the genes"
            say(f"f{number}: {way}, {share} (q = {event.q_value:.1g}).")
        if suspects := [f"f{row + 1}" for row in np.flatnonzero(attraction >= LONG)]:
            say(
                f"In {listed(suspects)}, one pair of lineages has much longer branches than the "
                "other, so the cause may be long-branch attraction and not gene flow."
            )
        say(CAVEAT)


def _table(events: list[Event], sides: list[list[list[str]]], attraction: Floats) -> Table:
    taxa = [[",".join(four[side]) for four in sides] for side in range(4)]
    readings = [event.reading for event in events]
    frequencies = np.reshape([each.frequencies for each in readings], (-1, 3))
    return Table(
        {
            "event": [f"f{row + 1}" for row in range(len(events))],
            "taxa_1": taxa[0],
            "taxa_2": taxa[2],
            "share": np.round([each.share for each in readings], 4),
            "q_value": np.array([event.q_value for event in events]),
            "p_value": np.array([event.p_value for event in events]),
            "direction": ["2_into_1" if each.directed else "unknown" for each in readings],
            "or_neighbours": ["no" if each.paired else "yes" for each in readings],
            "long_branch_ratio": np.round(attraction, 3),
            "branches_between": np.array([len(event.branches) for event in events], int),
            "genes": np.array([each.genes for each in readings]),
            **{f"q{j + 1}": frequencies[:, j] for j in range(3)},
            "neighbour_1": taxa[1],
            "neighbour_2": taxa[3],
        }
    )


def _tips(tree: Tree, subtree: int) -> NDArray[np.bool_]:
    inside = clade_mask(tree, subtree >> 1)
    tips: NDArray[np.bool_] = (inside != subtree & 1) & (tree.taxon >= (tree.taxa[0] == ROOT))
    return tips


def _taxa(tree: Tree, subtree: int) -> list[str]:
    return [tree.taxa[taxon] for taxon in np.sort(tree.taxon[_tips(tree, subtree)])] or ["(root)"]


def _attraction(tree: Tree, length: Floats, subtrees: list[int]) -> float:
    """How many times deeper than their neighbours the subtrees of a pair in excess both are."""
    first, nodes, depths = first_nodes(tree.parent), np.arange(tree.num_nodes), []
    for subtree in subtrees:
        fork = subtree >> 1 if subtree & 1 else tree.parent[subtree >> 1]
        above = (first <= fork) & (fork <= nodes)
        distance = root_sums(tree, np.where(above, -length, length))
        away = (distance - distance[fork])[_tips(tree, subtree)]
        depths.append(max(away.mean(), ABOUT_ZERO) if len(away) else np.inf)
    ratios = np.divide(depths[::2], depths[1::2])
    return float(1 / ratios.max() if ratios.max() < 1 else max(ratios.min(), 1))


def _named(tree: Tree, taxa: list[str]) -> str:
    """The greater part of a tree is no lineage, and is named by what it lacks."""
    if 2 * len(taxa) > len(tree.tips) and len(taxa) > MOST_TOLD:
        others = sorted({*tree.tip_names} - {*taxa, ROOT})
        return f"a lineage outside {_named(tree, others)}"
    more = f" and {len(taxa) - MOST_TOLD + 1:,} more" * (len(taxa) > MOST_TOLD)
    return taxa[0] if len(taxa) == 1 else f"({', '.join(taxa[: MOST_TOLD - bool(more)])}{more})"
