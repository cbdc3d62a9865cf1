"""Seeded random trees and profiles. Each `rng` is a `random.Random`."""

import random
from dataclasses import replace

import numpy as np

import naive
from mlsupertree.trees import surgery
from mlsupertree.trees.tree import NULL, ROOT, Tree


def names(count, rooted=False):
    """Sorted names of taxa, after `ROOT` if `rooted`."""
    width = len(str(count - 1))
    return (ROOT,) * rooted + tuple(f"t{index:0{width}}" for index in range(count))


def random_tree(rng, taxa, polytomies=0.0):
    """A naive tree, with each interior branch collapsed with the probability `polytomies`."""
    parts = [name for name in taxa if name != ROOT]
    while len(parts) > 1:
        pair = [parts.pop(rng.randrange(len(parts))) for _ in range(2)]
        parts.append(tuple(pair))
    tree = collapsed(rng, parts[0], polytomies)
    return naive.rooted(tree) if ROOT in taxa else tree


def collapsed(rng, tree, probability):
    if isinstance(tree, str):
        return tree
    children = []
    for child in (collapsed(rng, child, probability) for child in tree):
        merge = not isinstance(child, str) and rng.random() < probability
        children += child if merge else [child]
    return tuple(children)


def perturbed(rng, tree, moves):
    """The naive tree after moving so many random tips to random branches."""
    for _ in range(moves):
        taxa = naive.leaves(tree)
        name = rng.choice(sorted(taxa - {ROOT}))
        tree = rng.choice(list(naive.insertions(naive.restrict(tree, taxa - {name}), name)))
    return naive.canonical(tree)


def random_sources(rng, taxa, count, *, missing=0.3, polytomies=0.0, truth=None, moves=0):
    """Naive trees that between them hold all `taxa`, each with at least four and any `ROOT`.

    They are random, or else restrictions of `truth` with `moves` tips misplaced.
    """
    subsets = [{n for n in taxa if n == ROOT or rng.random() >= missing} for _ in range(count)]
    for name in sorted(set(taxa).difference(*subsets)):
        rng.choice(subsets).add(name)
    trees = []
    for subset in subsets:
        while len(subset) < min(4, len(taxa)):
            subset.add(rng.choice(taxa))
        tree = random_tree(rng, sorted(subset)) if truth is None else naive.restrict(truth, subset)
        trees.append(collapsed(rng, perturbed(rng, tree, moves), polytomies))
    return trees


def random_profile(seed, num_taxa=7, num_trees=5, *, rooted=False, weighted=False, **sampling):
    """A `Profile` of `random_sources`. Weights are multiples of 1/4, so their sums are exact."""
    rng = random.Random(seed)
    taxa = names(num_taxa, rooted)
    trees = random_sources(rng, taxa, num_trees, **sampling)
    return naive.to_profile(trees, [rng.randint(1, 12) / 4 for _ in trees] if weighted else None)


def with_lengths(rng, tree):
    """The `Tree` with a random length on every branch."""
    lengths = [rng.expovariate(10) for _ in range(tree.num_nodes - 1)]
    return replace(tree, length=np.array([*lengths, np.nan]))


def measured_tree(rng, count, rooted=False, polytomies=0.0):
    """A random `Tree` of so many taxa, with lengths."""
    return with_lengths(rng, naive.to_tree(random_tree(rng, names(count, rooted), polytomies)))


def ladder(count):
    """The canonical caterpillar `Tree` (t0,t1,(t2,(t3,...))), at any size."""
    nodes = 2 * count - 2
    tips = np.arange(count)
    parent = np.concatenate(
        [np.clip(nodes - tips, count, nodes - 1), np.arange(count + 1, nodes), [NULL]]
    )
    taxon = np.concatenate([tips, np.full(count - 2, NULL)])
    return Tree.bare(names(count), parent.astype(np.int32), taxon.astype(np.int32))


def restriction(tree, taxa, rate=1.0):
    """A `Tree` on some of its taxa, as a gene of that rate would have it."""
    pruned = surgery.restrict(tree, np.isin(tree.taxa, list(taxa)))
    return replace(pruned, length=pruned.length * rate)


def with_values(rng, trees):
    """A `Forest` with random lengths, and random support of which half is 0 or 1."""
    support = [rng.choice([0, 1, rng.random(), rng.random()]) for _ in trees.parent]
    return replace(
        trees,
        length=np.array([rng.expovariate(5) for _ in trees.parent]),
        support=np.where(trees.taxon == NULL, support, np.nan),
    )
