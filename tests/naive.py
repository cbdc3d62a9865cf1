"""Slow, plain twins of the fast routines.

A naive tree is a name or a tuple of naive trees, such as `(("a", "b"), "c", ("d", "e"))`. Its
top means nothing: to root it, give the top one more child, `ROOT`. A split is a frozenset of its
two sides. Every function takes a `Tree` wherever it takes a naive tree.
"""

import re
from itertools import combinations

import numpy as np

from mlsupertree import Newick
from mlsupertree.trees.profile import Profile
from mlsupertree.trees.tree import NULL, ROOT, Forest, Tree


def nested(tree):
    """The naive form of a `Tree`, of plain Newick text, or of a naive tree."""
    if isinstance(tree, Tree):
        children = [[] for _ in range(tree.num_nodes)]
        for node, (parent, taxon) in enumerate(zip(tree.parent, tree.taxon, strict=True)):
            subtree = tuple(children[node]) if taxon == NULL else tree.taxa[taxon]
            children[parent].append(subtree)
        return subtree
    if isinstance(tree, str) and tree.startswith("("):
        stack = [[]]
        for token in re.findall(r"\)[^(),;]*|\(|[^(),;\s]+", tree):
            if token == "(":
                stack.append([])
            elif token[0] == ")":
                clade = tuple(stack.pop())
                stack[-1].append(clade)
            else:
                stack[-1].append(token.split(":")[0])
        return stack[0][0]
    return tree


def rooted(tree):
    return (ROOT, *nested(tree))


def tips(tree):
    """Names from left to right."""
    tree = nested(tree)
    return [tree] if isinstance(tree, str) else [name for child in tree for name in tips(child)]


def leaves(tree):
    return frozenset(tips(tree))


def clades(tree):
    """The names below each node, in postorder."""
    tree = nested(tree)
    below = [] if isinstance(tree, str) else [clade for child in tree for clade in clades(child)]
    return [*below, leaves(tree)]


def splits(tree):
    """The splits with at least two taxa on each side."""
    taxa = leaves(tree)
    return {frozenset([c, taxa - c]) for c in clades(tree) if 1 < len(c) < len(taxa) - 1}


def from_splits(taxa, compatible_splits):
    """The naive tree that has exactly these splits."""
    lowest = min(taxa)
    parts = {frozenset([name]): name for name in taxa}
    sides = [side for split in compatible_splits for side in split if lowest not in side]
    for side in sorted(sides, key=len):
        parts[side] = tuple(parts.pop(part) for part in list(parts) if part <= side)
    return tuple(parts.values())


def compatible(split, other):
    return any(not side & other_side for side in split for other_side in other)


def restrict(tree, taxa):
    """The tree on those of its tips that are in `taxa`, or None if there are none."""
    tree = nested(tree)
    if isinstance(tree, str):
        return tree if tree in taxa else None
    kept = [part for child in tree if (part := restrict(child, taxa)) is not None]
    return tuple(kept) if len(kept) > 1 else kept[0] if kept else None


def displays(tree, source):
    """Whether `tree`, pruned to the taxa of `source`, has all its splits."""
    return splits(source) <= splits(restrict(tree, leaves(source)))


def rf(tree, source):
    """The full symmetric difference between `source` and `tree` pruned to its taxa."""
    return len(splits(restrict(tree, leaves(source))) ^ splits(source))


def fitch(tree, states):
    """The fewest changes of a 0/1 character, given as a dict. Other taxa are missing data."""

    def costs(node):
        if isinstance(node, str):
            return [0 if states.get(node, state) == state else np.inf for state in (0, 1)]
        below = [costs(child) for child in node]
        return [sum(min(cost[state], cost[1 - state] + 1) for cost in below) for state in (0, 1)]

    return int(min(costs(nested(tree))))


def parsimony(tree, source):
    """The length on `tree` of the Baum-Ragan characters of `source`."""
    tree = nested(tree)
    return sum(fitch(tree, dict.fromkeys(a, 0) | dict.fromkeys(b, 1)) for a, b in splits(source))


def quartets(tree):
    """The resolved quartets, each as a split of four taxa."""
    return {
        frozenset([frozenset(left), frozenset(right)])
        for a, b in splits(tree)
        for left in combinations(a, 2)
        for right in combinations(b, 2)
    }


def insertions(tree, name):
    """Every way to attach a tip to a branch of a naive tree, or above its top."""
    yield (tree, name)
    if not isinstance(tree, str):
        for index, child in enumerate(tree):
            for grown in insertions(child, name):
                yield (*tree[:index], grown, *tree[index + 1 :])


def all_trees(taxa):
    """Every unrooted binary tree on three or more names. With `ROOT` among them, rooted trees."""
    first, second, *rest = sorted(taxa)
    trees = [second]
    for name in rest:
        trees = [grown for tree in trees for grown in insertions(tree, name)]
    return [(first, *tree) for tree in trees]


def canonical(tree):
    """Hung from the neighbour of its lowest taxon, children ordered by their lowest taxon."""
    if len(leaves(tree)) < 3:
        return tuple(sorted(tips(tree))) if len(tips(tree)) > 1 else tips(tree)[0]

    def ordered(node):
        if isinstance(node, str):
            return node
        return tuple(sorted(map(ordered, node), key=lambda child: min(tips(child))))

    return ordered(from_splits(leaves(tree), splits(tree)))


def to_tree(tree, taxa=None, *, as_is=False):
    """A `Tree` over `taxa` (by default its own, sorted), in canonical form unless `as_is`."""
    tree = nested(tree) if as_is else canonical(tree)
    taxa = tuple(sorted(leaves(tree)) if taxa is None else taxa)
    parent, taxon = [], []

    def visit(node):
        children = [] if isinstance(node, str) else [visit(child) for child in node]
        for child in children:
            parent[child] = len(parent)
        parent.append(NULL)
        taxon.append(taxa.index(node) if isinstance(node, str) else NULL)
        return len(parent) - 1

    visit(tree)
    return Tree.bare(taxa, np.array(parent, np.int32), np.array(taxon, np.int32))


def to_profile(trees, weights=None, taxa=None):
    """A `Profile` of naive trees. For rooted analysis, pass each through `rooted` first."""
    taxa = tuple(sorted(set().union(*map(leaves, trees))) if taxa is None else taxa)
    plain = Profile.of(Forest.of([to_tree(tree, taxa) for tree in trees]))
    return plain if weights is None else Profile(plain.trees, np.array(weights, float), plain.names)


def text(tree):
    """Newick text, without the `ROOT` tip. Names are not quoted."""

    def spell(node):
        if isinstance(node, str):
            return node
        return "(" + ",".join(spell(child) for child in node if child != ROOT) + ")"

    return spell(nested(tree)) + ";"


def newick(trees):
    """Several trees, as the library takes them."""
    return Newick("\n".join(map(text, trees)))


def unlabelled(line):
    """Newick text without its support values."""
    return re.sub(r"\)[\d.]+", ")", line)


def total(measure, tree, profile):
    """The weighted sum of `measure(tree, source)`, such as `rf`, over a profile."""
    tree = nested(tree)
    pairs = zip(profile.weights, profile.trees, strict=True)
    return sum(weight * measure(tree, nested(source)) for weight, source in pairs)


def split_lengths(tree):
    """The length of each split of a `Tree`, trivial ones included."""
    taxa, lengths = leaves(tree), {}
    for clade, length in zip(clades(tree)[:-1], tree.length[:-1], strict=True):
        split = frozenset([clade, taxa - clade])
        lengths[split] = lengths.get(split, 0) + length
    return lengths


def path_lengths(tree):
    """The distance between each pair of a `Tree`'s tips, keyed by their sorted names."""
    distances = dict.fromkeys(combinations(sorted(leaves(tree)), 2), 0.0)
    for (side, other), length in split_lengths(tree).items():
        for a in side:
            for b in other:
                distances[min(a, b), max(a, b)] += length
    return distances
