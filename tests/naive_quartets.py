"""Weighted quartets by enumeration, and gene trees to count them on."""

import math
import random
from collections import Counter
from dataclasses import replace
from itertools import combinations

import numpy as np

import naive
import strategies
from mlsupertree.methods.quartets.objective import Quartets
from mlsupertree.methods.quartets.weighting import choose_weighting
from mlsupertree.notes import Notes
from mlsupertree.trees import surgery
from mlsupertree.trees.tree import NULL, ROOT

SCHEMES = ["none", "support", "length", "hybrid"]


def tip_quartets(gene, scheme):
    """Yields each resolved quartet of tips as `(a, b, c, d, weight)`, for ab|cd, with names."""
    above = {}
    for node in reversed(range(gene.num_nodes)):
        above[node] = above.get(gene.parent[node], frozenset()) | {node}
    name = {tip: gene.taxa[gene.taxon[tip]] for tip in np.flatnonzero(gene.taxon != NULL)}
    copies, length = Counter(name.values()), np.nan_to_num(gene.length)
    for w, x, y, z in combinations(name, 4):
        if gene.taxa[0] == ROOT and name[w] != ROOT:
            break
        for a, b, c, d in (w, x, y, z), (w, y, x, z), (w, z, x, y):
            arms = (above[a] ^ above[b]) | (above[c] ^ above[d])
            if inner := ((above[a] ^ above[c]) & (above[b] ^ above[d])) - arms:
                if (above[a] ^ above[b]) & (above[c] ^ above[d]):
                    continue
                weight = 1 / math.prod(copies[name[tip]] for tip in (a, b, c, d))
                if scheme in ("support", "hybrid"):
                    weight *= 1 - math.prod(1 - gene.support[node] for node in inner)
                if scheme in ("length", "hybrid"):
                    weight *= math.exp(-sum(length[node] for node in arms))
                yield name[a], name[b], name[c], name[d], weight


def agreement(tree, quartets):
    """The weight of `tip_quartets` that a tree displays, with a taxon's copies at its tip."""
    clades = naive.clades(tree)

    def displayed(*four):
        inside = ([name in clade for name in four] for clade in clades)
        return any(a == b != c == d for a, b, c, d in inside)

    return sum(weight for *four, weight in quartets if displayed(*four))


def around(sets, quartets):
    """The weight of AB|CD, AC|BD and AD|BC, for four sets of names."""
    lane = {name: index for index, names in enumerate(sets) for name in names}
    weights = np.zeros(3)
    for a, b, c, d, weight in quartets:
        if len({lane[a], lane[b], lane[c], lane[d]}) == 4:
            weights[(lane[a] ^ lane[b]) - 1] += weight
    return weights


class Case:
    """A random profile with gaps and polytomies, its objective, and each gene's quartets."""

    def __init__(self, seed, scheme, *, rooted=False, copies=False, num_taxa=9, **sampling):
        self.rng = rng = random.Random(seed)
        sampling = {"num_trees": 4, "polytomies": 0.2, "missing": 0.15, **sampling}
        profile = strategies.random_profile(
            seed, num_taxa + 3 * copies, rooted=rooted, weighted=seed % 2, **sampling
        )
        trees = strategies.with_values(rng, profile.trees)
        if copies:
            kept = num_taxa + rooted
            species = np.array([*range(kept), kept - 1, kept - 1, kept - 2])
            trees = surgery.relabel(trees, species, trees.taxa[:kept])
        self.profile = profile = replace(profile, trees=trees, multi_copy=copies)
        self.objective = Quartets(profile, choose_weighting(profile, scheme, Notes()))
        self.quartets = [list(tip_quartets(gene, scheme)) for gene in trees]

    def random_tree(self, polytomies=0.0):
        return naive.to_tree(strategies.random_tree(self.rng, self.profile.taxa, polytomies))

    def score(self, tree):
        return self.profile.weights @ [agreement(tree, quartets) for quartets in self.quartets]
