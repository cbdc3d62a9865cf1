"""The exponential model of RF distance by enumeration, and by its recurrence in full."""

import math
from functools import cache

import numpy as np

import naive

C = naive.nested("((a,b),c,(d,(e,f)))")
S = naive.nested("((a,b),(c,d),(e,f))")


@cache
def every_split_set(taxa):
    return [frozenset(naive.splits(tree)) for tree in naive.all_trees(taxa)]


def log_likelihood(tree, source, beta):
    """ln of the probability of all the resolutions of `source`, summed over every binary tree."""
    taxa = naive.leaves(source)
    centre, needed = naive.splits(naive.restrict(tree, taxa)), naive.splits(source)
    masses = [(math.exp(-beta * len(one ^ centre)), needed <= one) for one in every_split_set(taxa)]
    return math.log(sum(mass for mass, fits in masses if fits) / sum(mass for mass, _ in masses))


def log_normaliser(tree, beta):
    """For a canonical `Tree`, keeping the logarithm of every coefficient."""
    resolutions = np.cumsum(np.log([1, *range(1, 2 * tree.num_nodes, 2)]))
    kept = math.log(-math.expm1(-2 * beta)) if beta else -math.inf
    open_at, z = {}, np.array([-np.inf, 0])
    for node, (parent, taxon) in enumerate(zip(tree.parent, tree.taxon, strict=True)):
        if taxon < 0:
            f = open_at.pop(node, z)
            closed = np.logaddexp.reduce(f + resolutions[: len(f)])
            h = np.array([kept + closed, *(f[1:] - 2 * beta)])
            short, long = sorted([open_at.get(parent, z), h], key=len)
            open_at[parent] = product = np.full(len(short) + len(long) - 1, -np.inf)
            for power, coefficient in enumerate(short):
                part = slice(power, power + len(long))
                product[part] = np.logaddexp(product[part], coefficient + long)
    return closed
