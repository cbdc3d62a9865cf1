"""Support for a tree's branches, and the columns that say which branch a row is about."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from mlsupertree.splits.concordance import Verdict, Verdicts
from mlsupertree.table import Column
from mlsupertree.trees.profile import Profile
from mlsupertree.trees.spans import first_nodes
from mlsupertree.trees.sums import clade_sizes
from mlsupertree.trees.tree import NULL, ROOT, Tree

# Listing every clade of a ladder takes quadratic space. Up to 2,000 taxa, all are whole.
_MOST_NAMES = 4_500_000


def interior_branches(tree: Tree) -> NDArray[np.intp]:
    """The node below each branch that has a non-trivial split, in a canonical tree."""
    return np.flatnonzero(tree.taxon[:-1] == NULL)


def agreement(tree: Tree, judged: Verdicts, weights: NDArray[np.float64]) -> NDArray[np.float64]:
    """Per node, the weighted share of the sources able to decide its branch that agree with it."""
    votes = judged.weights(weights)[interior_branches(tree), : Verdict.UNRESOLVED]
    cast = votes.sum(axis=1)
    support = np.full(tree.num_nodes, np.nan)
    support[interior_branches(tree)] = votes[:, Verdict.AGREES] / np.where(cast > 0, cast, 1)
    return support


def concordance_columns(
    judged: Verdicts, nodes: NDArray[np.intp], profile: Profile
) -> dict[str, Column]:
    """Counts of studies, in which a sample divides its one. The last five are IQ-TREE's."""
    whole = profile.study is None and judged.shares is None
    tallies = (judged.counts() if whole else judged.weights(profile.shares))[nodes]
    num_studies = np.count_nonzero(np.bincount(profile.studies))
    counts, decisive = np.round(tallies, 9), np.round(tallies.sum(axis=1), 9)
    percent = 100 * counts.T / np.where(decisive > 0, decisive, np.nan)
    return {
        "supporting": counts[:, Verdict.AGREES],
        "rival_1": counts[:, Verdict.RIVAL_1],
        "rival_2": counts[:, Verdict.RIVAL_2],
        "conflicting": counts[:, Verdict.CONFLICTS],
        "cannot_tell": np.round(num_studies - decisive + counts[:, Verdict.UNRESOLVED], 9),
        "gN": decisive,
        "gCF": percent[Verdict.AGREES],
        "gDF1": percent[Verdict.RIVAL_1],
        "gDF2": percent[Verdict.RIVAL_2],
        "gDFP": percent[Verdict.CONFLICTS] + percent[Verdict.UNRESOLVED],
    }


def corner_taxa(tree: Tree) -> NDArray[np.int32]:
    """Four rows, with a taxon from each of the subtrees AB|CD around each interior branch."""
    nodes, first = interior_branches(tree), first_nodes(tree.parent)
    above = tree.parent[nodes]
    eldest = np.full(tree.num_nodes, tree.num_nodes)
    np.minimum.at(eldest, tree.parent[:-1], np.arange(tree.num_nodes - 1))
    # A subtree begins where its elder sibling ends. Under the top, tip 0 is C and not D.
    c = np.where(eldest[above] == nodes, nodes + 1, first[above])
    d = np.where(above < tree.num_nodes - 1, 0, np.where(first[nodes] == 1, nodes + 1, 1))
    return tree.taxon[np.array([first[nodes], eldest[nodes] + 1, c, d])]


def identity_columns(tree: Tree) -> dict[str, Column]:
    """A taxon from each of the subtrees AB|CD, and the clade: if unrooted, the smaller side."""
    nodes, first, sizes = interior_branches(tree), first_nodes(tree.parent), clade_sizes(tree)
    names = np.array([name or "(root)" for name in tree.taxa], dtype=object)
    corners = zip("abcd", corner_taxa(tree), strict=True)
    tips = names[tree.tips].tolist()
    begin, size = np.cumsum(tree.taxon != NULL)[first[nodes]] - 1, sizes[nodes]
    if tree.taxa[0] != ROOT:
        flipped = 2 * size > len(tips)
        begin, size = begin + flipped * size, np.where(flipped, len(tips) - size, size)
    return {
        **{f"taxon_{key}": names[taxa].tolist() for key, taxa in corners},
        "clade_size": size,
        "clade": listed_clades(tips, begin, size),
    }


def listed_clades(tips: list[str], begin: NDArray[np.int64], size: NDArray[np.int64]) -> list[str]:
    """Runs of names, which may wrap round the end."""
    limit, ring = max(_MOST_NAMES // len(tips), 10), tips + tips
    return [
        ",".join(ring[start : start + min(count, limit)]) + (",..." if count > limit else "")
        for start, count in zip(begin.tolist(), size.tolist(), strict=True)
    ]
