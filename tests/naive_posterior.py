"""The terms of the posterior, from their definitions, on nested tuples."""

import math

import numpy as np

import naive

GRID = (np.arange(500) + 0.5) / 500


def subtrees(tree):
    yield tree
    if not isinstance(tree, str):
        for child in tree:
            yield from subtrees(child)


def sides(tree):
    """The taxa on each side of each branch, with those of the branches that lead on from it."""
    everything = naive.leaves(tree)
    below = {naive.leaves(node) for node in subtrees(tree)} - {everything}
    return below | {everything - side for side in below}


def split_terms(tree, inside, taxa):
    """Whether the tree displays a split of some of its taxa, and the split's Fitch length."""
    return any(side & taxa == inside for side in sides(tree)), fitch_length(tree, inside, taxa)


def fitch_length(tree, inside, taxa):
    def fitch(node):
        if isinstance(node, str):
            return ({node in inside} if node in taxa else {True, False}), 0
        states, steps = fitch(node[0])
        for child in node[1:]:
            other, more = fitch(child)
            states, steps = (
                (states & other) or (states | other),
                steps + more + (not states & other),
            )
        return states, steps

    return fitch(tree)[1]


def missed_subtrees(tree, taxa):
    """The largest sides that hold none of the taxa."""
    free = [side for side in sides(tree) if not side & taxa]
    return [side for side in free if not any(side < other for other in free)]


def age_likelihood(tree, sources, evidence, stray):
    """The integral over all ages that fit a tree of the form `(ROOT, left, right)`.

    `sources` are lists of clades, and `evidence[i, clade]` two pairs of an age and a sharpness.
    """

    def younger_than(node):
        if isinstance(node, str):
            return np.ones(len(GRID))
        density = younger_than(node[0]) * younger_than(node[1])
        for i, clades in enumerate(sources):
            taxa = max(clades, key=len)
            if all(naive.leaves(child) & taxa for child in node):
                clade, *lower = (
                    min((c for c in clades if naive.leaves(each) & taxa <= c), key=len)
                    for each in (node, *node)
                )
                age, sharpness = evidence[i, clade][int(clade in lower)]
                student = 2 / math.pi * sharpness / (1 + ((GRID - age) * sharpness) ** 2) ** 2
                density = density * (stray + (1 - stray) * student)
        return (np.cumsum(density) - density / 2) / len(GRID)

    return younger_than(tree[1:])[-1]
