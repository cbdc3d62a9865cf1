"""Gene families by sets and recursion. A rooted tree is nested pairs of names, which may repeat."""

import math
import random
from dataclasses import replace
from itertools import combinations

import numpy as np

import strategies
from mlsupertree.trees import surgery
from mlsupertree.trees.tree import NULL, ROOT


def random_families(seed, num_taxa=6, num_tips=11, *, rooted=False, **sampling):
    """A profile whose trees repeat taxa, with random lengths and support."""
    rng = random.Random(seed)
    sampling = {"num_trees": 4, "missing": 0.15, **sampling}
    profile = strategies.random_profile(seed, num_tips, rooted=rooted, **sampling)
    trees = strategies.with_values(rng, profile.trees)
    kept = num_taxa + rooted
    further = [rng.randrange(rooted, kept) for _ in range(num_tips - num_taxa)]
    trees = surgery.relabel(trees, np.array([*range(kept), *further]), trees.taxa[:kept])
    return replace(profile, trees=surgery.order_copies(trees), multi_copy=True)


def nested(tree, node=-1):
    node = range(tree.num_nodes)[node]
    if tree.taxon[node] != NULL:
        return tree.taxa[tree.taxon[node]]
    return tuple(nested(tree, child) for child in np.flatnonzero(tree.parent == node))


def species(tree):
    return {tree} if isinstance(tree, str) else set().union(*map(species, tree))


def rootings(tree):
    return [nested(surgery.reroot(tree, node)) for node in range(tree.num_nodes - 1)]


def overlap_events(tree):
    if isinstance(tree, str):
        return 0
    sets, whole = [species(child) for child in tree], species(tree)
    own = 3 - min(2, sets.count(whole)) if sum(map(len, sets)) > len(whole) else 0
    return own + sum(map(overlap_events, tree))


def path_to(names, species_tree):
    """The clades of a rooted species tree that hold all the names, from the root down."""
    for child in () if isinstance(species_tree, str) else species_tree:
        if names <= species(child):
            return [species_tree, *path_to(names, child)]
    return [species_tree]


def reconciliation_cost(tree, species_tree):
    """Twice the duplications, plus the losses."""
    if isinstance(tree, str):
        return 0
    depth = len(path_to(species(tree), species_tree))
    steps = [len(path_to(species(child), species_tree)) - depth for child in tree]
    own = 2 + sum(steps) if 0 in steps else sum(steps) - 2
    return own + sum(reconciliation_cost(child, species_tree) for child in tree)


def tagged_quartets(family, support, cost, strict):
    """Yields the weighted quartets of a rooted binary `Tree`, as naive_quartets.tip_quartets does.

    `support` and `cost` go by its nodes. With `ROOT` among its taxa, the quartets hold the root.
    """
    up = {}
    for node in reversed(range(family.num_nodes)):
        up[node] = [node, *up.get(family.parent[node], [])]
    name = {tip: family.taxa[family.taxon[tip]] for tip in np.flatnonzero(family.taxon != NULL)}
    speciation, share = {}, dict.fromkeys(name, 1)
    for node in set(up) - set(name):
        left, right = map(species, nested(family, node))
        shared = len(left & right) / len(left | right)
        speciation[node] = shared == 0 if strict else (1 - shared) ** 5
        share[node] = len(left | right) / (len(left) + len(right))

    def ancestor(*tips):
        return next(node for node in up[tips[0]] if all(node in up[tip] for tip in tips))

    def below(top, node):
        return up[node][: up[node].index(top)]

    def path(a, b):
        return below(ancestor(a, b), a) + below(ancestor(a, b), b)

    def weight(inner, arms, tops):
        sure = 1 - math.prod(1 - support[node] for node in inner)
        kept = math.prod(share[node] for tip, top in tops.items() for node in below(top, tip))
        real = math.prod(speciation[top] for top in set(tops.values()))
        return sure * math.exp(-sum(cost[node] for node in arms)) * kept * real

    for a, b in combinations(name, 2):
        pair = ancestor(a, b)
        others = [tip for tip in name if pair not in up[tip]]
        for c in others:
            three = ancestor(a, b, c)
            inner, tops = below(three, pair), dict.fromkeys((a, b, c), three)
            if family.taxa[0] == ROOT:
                arms = path(a, b) + up[c][:-1]
                yield name[a], name[b], name[c], ROOT, weight(inner, arms, tops)
                continue
            for d in others:
                four, other, arms = ancestor(a, b, c, d), ancestor(c, d), path(a, b) + path(c, d)
                names = name[a], name[b], name[c], name[d]
                if three not in up[d]:
                    yield *names, weight(inner, arms, {**tops, d: four})
                elif a < c < d and other not in up[pair]:
                    yield *names, weight(path(pair, other), arms, {**tops, d: four})
