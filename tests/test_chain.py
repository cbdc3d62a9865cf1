"""The chain draws each tree as often as enumeration says that it should."""

import math
import random
from collections import Counter

import numpy as np
import pytest

import naive
import naive_posterior as twin
import strategies
from mlsupertree.posterior._ages import Ages
from mlsupertree.posterior._chain import Chain, slots_needed
from mlsupertree.posterior._coverage import Coverage
from mlsupertree.posterior.reliability import Reliability
from mlsupertree.posterior.sources import Sources
from mlsupertree.search.joins import to_joins
from mlsupertree.trees import surgery
from mlsupertree.trees._traversal import Ancestry
from mlsupertree.trees.spans import under_one_root
from mlsupertree.trees.tree import ROOT, Forest, Tree

STRAY = 0.1


def clades_of(tree):
    """The taxa below each node of a `Tree`."""
    below = [{tree.taxa[taxon]} if taxon >= 0 else set() for taxon in tree.taxon]
    for node, parent in enumerate(tree.parent[:-1]):
        below[parent] |= below[node]
    return [frozenset(names) for names in below]


class Case:
    """Random source trees with random values for every term, in a chain and as a function."""

    def __init__(self, seed, size, *, dated=False, constraint=None, num_sources=4, scale=1.0):
        rng, numbers = random.Random(seed), np.random.RandomState(seed)
        self.taxa = taxa = (ROOT,) * dated + tuple("abcdefghijklmnopqrstuvwxyz"[: size - dated])
        names = taxa[dated:]
        trees = [
            strategies.random_tree(rng, rng.sample(names, rng.randint(4, len(names))))
            for _ in range(num_sources)
        ]
        trees.append(((names[0], names[1]), names[2], names[3], names[4]))  # a polytomy
        trees.append(trees[0])  # a copy
        self.constraint = constraint
        bound = constraint and Forest.of([naive.to_tree(constraint, taxa)])
        model = Reliability(Sources.of(naive.to_profile(trees, taxa=taxa)), bound)
        slots, age_slots = slots_needed(size)
        votes = model.votes(slots)
        below = [clade for tree in model.trees for clade in clades_of(tree)]
        whole = [clades_of(tree)[-1] for tree in model.trees for _ in tree.parent]
        self.splits = [(below[node], whole[node]) for node in model.nodes]
        self.displayed, self.saved = scale * numbers.uniform(0, 0.7, (2, len(self.splits)))
        votes.set_rates(model.totals(self.displayed), model.totals(self.saved))

        self.studies = [frozenset(rng.sample(names, rng.randint(2, 4))) for _ in range(num_sources)]
        self.missed = -scale * numbers.uniform(0, 1, (num_sources, 4))
        self.shape = numbers.uniform(0, 0.5, size + 1)
        self.shape += self.shape[::-1].copy()
        coverage = Coverage(slots, np.ones(size, np.int32), self.shape)
        pairs = [(i, taxa.index(name)) for i, study in enumerate(self.studies) for name in study]
        coverage.set_studies(*np.array(pairs, np.int32).T.copy(), self.missed)

        ages, self.dated = None, []
        if dated:
            rooted = Forest.of([naive.to_tree(tree, taxa, as_is=True) for tree in trees[:-1]])
            above = Ancestry(under_one_root(rooted.parent, rooted.start))
            ages = Ages(age_slots, rooted.start, rooted.taxon, above)
            table = numbers.uniform([0, 1], [1, 12], (2 * len(rooted.parent), 2))
            ages.set_evidence(table, STRAY)
            self.dated = [clades_of(tree) for tree in rooted]
            keys = [(i, clade) for i, clades in enumerate(self.dated) for clade in clades]
            self.evidence = dict(zip(keys, table.reshape(-1, 2, 2), strict=True))

        self.chain = Chain(size, votes, coverage, ages, seed, np.zeros(1, np.uint8))
        start = strategies.random_tree(rng, taxa)
        while not self.allows(start):
            start = strategies.random_tree(rng, taxa)
        self.chain.plant(to_joins(naive.to_tree(start, taxa)), 0)

    def allows(self, tree):
        bound = self.constraint
        return not bound or naive.splits(bound) <= naive.splits(
            naive.restrict(tree, naive.leaves(bound))
        )

    def log_weight(self, tree):
        """Without the ages."""
        total = sum(self.shape[len(side)] / 2 for side in twin.sides(tree))
        for split, displayed, saved in zip(self.splits, self.displayed, self.saved, strict=True):
            shown, steps = twin.split_terms(tree, *split)
            total += displayed * shown - saved * steps
        for study, missed in zip(self.studies, self.missed, strict=True):
            total += sum(missed[min(len(side), 3)] for side in twin.missed_subtrees(tree, study))
        return total

    def exact(self):
        weights = {}
        for tree in filter(self.allows, naive.all_trees(self.taxa)):
            weight = math.exp(self.log_weight(tree))
            if self.dated:
                weight *= twin.age_likelihood(tree, self.dated, self.evidence, STRAY)
            weights[naive.to_tree(tree, self.taxa).key] = weight
        total = sum(weights.values())
        return {key: weight / total for key, weight in weights.items()}

    def tree(self):
        columns = np.empty((2, 2 * len(self.taxa) - 1), np.int32)
        self.chain.write(*columns)
        return surgery.canonical(Tree.bare(self.taxa, *columns))

    def counts(self, draws, advance):
        columns = np.empty((draws, 2, 2 * len(self.taxa) - 1), np.int32)
        for parent, taxon in columns:
            advance()
            self.chain.write(parent, taxon)
        rows, counts = np.unique(columns, axis=0, return_counts=True)
        found = Counter()
        for row, count in zip(rows, counts, strict=True):
            found[surgery.canonical(Tree.bare(self.taxa, *row)).key] += count
        return found


def assert_fits(counts, exact):
    """By Pearson's statistic, with the rare trees pooled."""
    draws = sum(counts.values())
    assert counts.keys() <= exact.keys()
    common = [key for key, share in exact.items() if share * draws >= 10]
    seen = np.array([counts[key] for key in common])
    expected = draws * np.array([exact[key] for key in common])
    seen = np.append(seen, draws - seen.sum())
    expected = np.append(expected, max(draws - expected.sum(), 1))
    assert len(common) > 8
    assert ((seen - expected) ** 2 / expected).sum() < len(common) + 5 * (2 * len(common)) ** 0.5


@pytest.mark.parametrize(
    ("seed", "size", "dated", "constraint"),
    [
        (1, 5, False, None),
        (2, 6, False, None),
        (3, 7, False, None),
        (4, 7, False, (("a", "e"), "c", "d")),
        (5, 6, True, None),
        (6, 7, True, None),
        (7, 6, True, (ROOT, ("a", "b"), "c")),
    ],
)
def test_frequencies_equal_enumeration(seed, size, dated, constraint):
    case = Case(seed, size, dated=dated, constraint=constraint)
    order = case.chain.postorder()
    periods = (1 << np.arange(2 * size - 2) % 2).astype(np.int32)
    counts = case.counts(12_000, lambda: case.chain.sweep(12, order, periods))
    assert_fits(counts, case.exact())


def test_random_moves_have_the_same_law():
    case = Case(8, 6)
    assert_fits(case.counts(10_000, lambda: case.chain.wander(40)), case.exact())


@pytest.mark.parametrize("dated", [False, True])
def test_gains_add_up_on_a_larger_tree_with_many_words_of_sources(dated):
    case = Case(9, 16, dated=dated, num_sources=70, scale=0.1)
    before = case.log_weight(naive.nested(case.tree()))
    for _ in range(3):
        case.chain.wander(500)
        now = case.log_weight(naive.nested(case.tree()))
        assert case.chain.gain == pytest.approx(now - before, abs=1e-8)
    assert np.sum(case.chain.moves) > 100
