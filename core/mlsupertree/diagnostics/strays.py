"""Individuals that most genes put apart from the rest of their species."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mlsupertree.arrays import Floats
from mlsupertree.methods.quartets.coalescent import BranchQuartets
from mlsupertree.trees import surgery
from mlsupertree.trees.spans import first_nodes
from mlsupertree.trees.sums import clade_sizes, subtree_sums
from mlsupertree.trees.tree import NULL, Tree
from mlsupertree.uncertainty.normal import normal_tail


class Strays(NamedTuple):
    p: Floats  # per individual; 1 for most
    share: Floats  # of the genes' quartets that set it apart
    split: list[int]  # the species that are in two halves, neither of which is plainly the stray


def strays(tree: Tree, quartets: BranchQuartets, species: NDArray[np.intp], rate: float) -> Strays:
    """`tree` is on the individuals. Under the coalescent, at most a third of the genes favour a
    branch that has one species, and others too, on both of its sides."""
    genes, agreeing = np.nan_to_num(quartets.genes), np.nan_to_num(quartets.counts[:, 0])
    z = (agreeing - 0.5 - genes / 3) / np.sqrt(2 / 9 * genes.clip(1e-9))
    # The search chose each branch as the best of three.
    p = np.minimum(normal_tail(z) * 3 * max(len(species) - 3, 1), 1)
    columns = {"p": p, "share": quartets.frequencies[:, 0]}
    tree = surgery.collapse(replace(tree, branch_columns=columns), p > rate)
    p, share = tree.branch_columns["p"], tree.branch_columns["share"]
    of_node = np.append(species, NULL)[tree.taxon]
    size, first, total = clade_sizes(tree), first_nodes(tree.parent), len(tree.tips)

    found = Strays(np.ones(len(species)), np.full(len(species), np.nan), [])
    for each in np.flatnonzero(np.bincount(species) > 1).tolist():
        tips, below = np.flatnonzero(of_node == each), subtree_sums(tree, of_node == each)
        above = len(tips) - below
        breaks = np.flatnonzero((below > 0) & (above > 0) & (size > below) & (total - size > above))
        # Between halves of one size, the stray is the one that sits among another species.
        say = np.ones(len(tips))
        for index, tip in enumerate(tips if len(breaks) else ()):
            beside = of_node[(tree.parent == tree.parent[tip]) & (of_node != each)]
            say[index] -= (np.bincount(beside + 1)[1:] > 1).any() / (len(tips) + 1)
        undecided = False
        for node in breaks[np.argsort(-p[breaks], kind="stable")]:
            inside = (first[node] <= tips) & (tips <= node)
            lead = round(say[inside].sum() - say[~inside].sum(), 9)
            undecided |= lead == 0
            if lead:
                stray = tree.taxon[tips[inside == (lead < 0)]]
                found.p[stray], found.share[stray] = p[node], share[node]
        if (found.p[tree.taxon[tips]] < 1).all():
            found.p[tree.taxon[tips]], undecided = 1, True
        if undecided and (found.p[tree.taxon[tips]] == 1).all():
            found.split.append(each)
    return found
