"""A published tree, and the samples that source trees add to it."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mlsupertree.arrays import Indices
from mlsupertree.errors import InputError, counted, listed
from mlsupertree.placement.grafting import grafted
from mlsupertree.placement.odds import MOST_CELLS, Odds, learned_prior, says
from mlsupertree.placement.overlay import Overlay
from mlsupertree.reading.names import name_key
from mlsupertree.table import Table, from_rows
from mlsupertree.trees import surgery
from mlsupertree.trees.families import Families
from mlsupertree.trees.profile import Profile
from mlsupertree.trees.spans import first_nodes, last_tips
from mlsupertree.trees.sums import clade_sizes
from mlsupertree.trees.tree import NULL, ROOT, Forest, Tree

# A sample's rows end when they hold this much probability, or are so many.
ENOUGH, MOST_ROWS = 0.99, 7
COLUMNS = "sample", "rank", "probability", "taxon_1", "taxon_2", "num_taxa", "place", "trees"


def on_shared_names(published: Tree, profile: Profile) -> tuple[Tree, Profile]:
    """Both over the taxa of either, which keep their published names."""
    own = {name_key(name): name for name in profile.taxa if name}
    spelling = {own[key]: name for name in published.taxa if (key := name_key(name)) in own}
    for name in published.taxa if profile.taxon_of else ():  # It may have the tips' own labels.
        if name_key(name) not in own and len(found := profile.taxon_of(name)) == 1:  # type: ignore[misc]
            spelling.setdefault(own.get(name_key(found[0]), ROOT), name)
    names = tuple(spelling.get(name, name) if name else ROOT for name in profile.taxa)
    if (shared := len(set(names) & set(published.taxa))) < 3 - profile.rooted:
        raise InputError(
            "too-few-taxa",
            f"--tree shares only {counted(shared, 'taxon', 'taxa')} with the source trees. Its "
            f"tips are {listed(published.taxa)}, and theirs are {listed(filter(None, names))}.",
        )
    if (repeated := surgery.repeated_tips(published)).any():
        twice = listed(sorted({published.taxa[taxon] for taxon in published.taxon[repeated]}))
        raise InputError("repeated-taxon", f"--tree has a taxon at several tips: {twice}.")
    taxa = sorted({*names, *published.taxa})
    published = surgery.add_root(published) if profile.rooted else published
    trees = surgery.with_taxa(replace(profile.trees, taxa=names), taxa)
    return surgery.with_taxa(published, taxa, keep_root=True), replace(profile, trees=trees)


class Placed(NamedTuple):
    tree: Tree
    table: Table
    unplaced: list[str]


def placed(published: Tree, profile: Profile, seed: int, threads: int) -> Placed:
    """`profile` is single-copy, and over the taxa of `published`, some of which that lacks."""
    tree, say = _resolved(published), says(profile)
    overlay = Overlay(tree, profile.trees, seed, threads)
    samples = np.setdiff1d(np.arange(len(tree.taxa)), tree.tips)
    prior, rates = learned_prior(overlay, say), overlay.rates
    home, describe = tree.branch_columns["home"], _Branches(tree)
    is_branch = _is_branch(tree)
    tips, each = profile.trees.taxon != NULL, np.repeat(profile.shares, profile.trees.num_tips)
    studies = np.bincount(profile.trees.taxon[tips], each, len(tree.taxa))

    rows: list[tuple[Any, ...]] = []
    waiting, unplaced = {}, []
    for sample, nodes, logs in Odds(overlay, say, prior).likely(samples):
        if not logs.any():
            unplaced.append(tree.taxa[sample])
            continue
        nodes, logs = nodes[is_branch[nodes]], logs[is_branch[nodes]]
        homes, which = np.unique(home[nodes], return_inverse=True)
        odds = np.bincount(which, np.exp(logs - logs.max()))
        probability = np.round(odds / odds.sum(), 6)
        best = np.argsort(-probability, kind="stable")[:MOST_ROWS]
        best = best[: np.searchsorted(np.cumsum(probability[best]), ENOUGH) + 1]
        for rank, branch in enumerate(best, 1):
            where = describe(homes[branch])
            rows.append(
                (tree.taxa[sample], rank, probability[branch], *where, round(studies[sample]))
            )
        waiting[sample] = homes[best[0]]

    # One sample joins each branch at a time, so that those that share one find their relatives.
    while waiting:
        queue = np.array(sorted(waiting))
        nodes = _best_parts(Odds(overlay, say, prior), queue, np.array([*map(waiting.get, queue)]))
        order = np.argsort(-studies[queue], kind="stable")
        chosen = order[np.unique(nodes[order], return_index=True)[1]]
        tree = grafted(overlay, rates, queue[chosen], nodes[chosen])
        overlay = replace(overlay, reference=tree)
        for sample in queue[chosen].tolist():
            del waiting[sample]
    tree = overlay.reference
    tree = surgery.collapse(
        replace(tree, branch_columns={}), tree.branch_columns["resolves"], keep_root=True
    )
    table = from_rows(COLUMNS, rows)
    return Placed(surgery.drop_root(tree) if profile.rooted else tree, table, unplaced)


def _best_parts(odds: Odds, samples: Indices, homes: Indices) -> Indices:
    """For ascending samples, the likeliest of the parts into which others have cut their homes."""
    tree = odds.overlay.reference
    home = tree.branch_columns["home"]
    by_home = np.argsort(home, kind="stable")
    begin, end = np.searchsorted(home[by_home], [homes, homes + 1])
    if (total := (counts := end - begin).sum()) > MOST_CELLS and len(samples) > 1:
        halves = zip(np.array_split(samples, 2), np.array_split(homes, 2), strict=True)
        return np.concatenate([_best_parts(odds, *half) for half in halves])
    starts = np.cumsum(counts) - counts
    nodes = by_home[np.repeat(begin - starts, counts) + np.arange(total)]
    logs = odds.among(np.repeat(samples * odds.size, counts) + nodes, tree.branch_columns["new"])
    logs[~_is_branch(tree)[nodes]] = -np.inf
    best = np.flatnonzero(logs == np.repeat(np.maximum.reduceat(logs, starts), counts))
    return nodes[best[np.searchsorted(best, starts)]]


def _resolved(published: Tree) -> Tree:
    """A rooted binary tree. Its branch column "resolves" marks what stands for a polytomy, and
    "home" is the same for all parts of one published branch, or of one polytomy."""
    top = 0 if published.taxa[0] == ROOT else published.num_nodes - 1
    binary = Families.of(Forest.of([published]), np.array([top], np.int32))
    tree, resolves = binary.trees[0], binary.resolves_polytomy
    home = np.arange(tree.num_nodes)
    for node in np.flatnonzero(resolves)[::-1]:
        above = tree.parent[node]
        home[node] = home[above] if resolves[above] else tree.num_nodes + above
    pair = tree.children(-1)
    home[pair] = home[_root_branch(tree, resolves)]
    columns = {"resolves": resolves, "home": home, "new": np.zeros(tree.num_nodes, bool)}
    return replace(tree, branch_columns=columns)


def _root_branch(tree: Tree, resolves: NDArray[np.bool_]) -> int:
    """The child of the root that stands for both: a real one, and else that of fewer taxa."""
    size = clade_sizes(tree)
    return int(
        min(
            tree.children(-1),
            key=lambda node: (
                tree.taxa[0] == ROOT and tree.taxon[node] == 0,
                resolves[node],
                size[node],
            ),
        )
    )


def _is_branch(tree: Tree) -> NDArray[np.bool_]:
    is_branch = (tree.parent != NULL) & (tree.parent != tree.num_nodes - 1)
    is_branch[_root_branch(tree, tree.branch_columns["resolves"])] = True
    return is_branch


class _Branches:
    """Names a published branch by the clade below it, and that by its first and last taxon."""

    def __init__(self, tree: Tree) -> None:
        self.tree, self.first, self.size = tree, first_nodes(tree.parent), clade_sizes(tree)
        self.last = last_tips(tree.taxon)

    def __call__(self, home: int) -> tuple[str, str, int, str]:
        within, node = divmod(home, self.tree.num_nodes)
        one, other = (self.tree.taxa[self.tree.taxon[end[node]]] for end in (self.first, self.last))
        return one, other, int(self.size[node]), "in_polytomy" if within else "sister"
