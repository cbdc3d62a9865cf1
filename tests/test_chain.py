"""The chain draws each tree as often as enumeration says that it should."""

import math
import random
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

import naive
import naive_posterior as twin
import strategies
from mlsupertree.posterior._chain import Chain, slots_needed
from mlsupertree.posterior._tally import Tally
from mlsupertree.posterior.ages import SectorAges
from mlsupertree.posterior.coverage import Sampling, Shapes
from mlsupertree.posterior.probabilities import split_counts
from mlsupertree.posterior.reliability import Reliability
from mlsupertree.posterior.sectors import Sectors, hung_from, in_postorder
from mlsupertree.posterior.sources import Sources, clade_hashes
from mlsupertree.trees import surgery
from mlsupertree.trees._traversal import Ancestry
from mlsupertree.trees.spans import under_one_root
from mlsupertree.trees.sums import clade_sizes
from mlsupertree.trees.tree import NULL, ROOT, Forest, Tree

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
        sources = Sources.of(naive.to_profile(trees, taxa=taxa))
        self.model = model = Reliability(sources, bound)
        below = [clade for tree in model.trees for clade in clades_of(tree)]
        whole = [clades_of(tree)[-1] for tree in model.trees for _ in tree.parent]
        self.splits = [(below[node], whole[node]) for node in model.nodes]
        self.displayed, self.saved = scale * numbers.uniform(0, 0.7, (2, len(self.splits)))
        self.gains = model.fixed + np.array([*map(model.totals, (self.displayed, self.saved))])

        self.studies = [frozenset(rng.sample(names, rng.randint(2, 4))) for _ in range(num_sources)]
        self.missed = -scale * numbers.uniform(0, 1, (num_sources, 4))
        self.shape = numbers.uniform(0, 0.5, size + 1)
        self.shape += self.shape[::-1].copy()
        self.shapes, self.sampling = Shapes(taxa, False), Sampling(sources)
        self.shapes.total, self.shapes.logs, self.sampling.missed = size, self.shape, self.missed
        members = [naive.to_tree(tuple(sorted(study)), taxa, as_is=True) for study in self.studies]
        self.sampling.members = Forest.of(members)

        self.dated = []
        if dated:
            self.rooted = Forest.of([naive.to_tree(tree, taxa, as_is=True) for tree in trees[:-1]])
            self.table = numbers.uniform([0, 1], [1, 12], (2 * len(self.rooted.parent), 2))
            self.dated = [clades_of(tree) for tree in self.rooted]
            keys = [(i, clade) for i, clades in enumerate(self.dated) for clade in clades]
            self.evidence = dict(zip(keys, self.table.reshape(-1, 2, 2), strict=True))

        start = strategies.random_tree(rng, taxa)
        while not self.allows(start):
            start = strategies.random_tree(rng, taxa)
        self.seed, self.start = seed, hung_from(naive.to_tree(start, taxa), 0)
        self.enter(Sectors(self.start, 2 * size), 0)

    def enter(self, sectors, sector):
        """Makes the chain of one sector of the start."""
        self.nodes, size, ages = sectors.nodes(sector), sectors.num_leaves[sector], None
        slots, age_slots = slots_needed(size)
        votes = self.model.narrowed(sectors).votes(sector, slots, *self.gains)
        coverage = self.sampling.narrowed(sectors, self.shapes)(sector, slots)
        if self.dated:
            above = Ancestry(under_one_root(self.rooted.parent, self.rooted.start))
            dated = SectorAges(self.rooted, above, sectors)
            ages = dated.kernel(sector, age_slots, self.table, STRAY)
        self.chain = Chain(size, votes, coverage, ages, self.seed, np.zeros(1, np.uint8))
        self.age = np.append((1 - 1.5 / clade_sizes(self.start)[:-1]).clip(0), 1)
        age = self.age[np.append(self.start.parent[self.nodes[-1]], self.nodes[1:])]
        self.chain.plant(sectors.joins(sector), age)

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
        parent = self.start.parent.copy()
        self.chain.write_back(self.nodes, parent)
        return self.trees(parent[None])[0]

    def trees(self, parents):
        taxon = self.start.taxon[in_postorder(parents)]
        rows = zip(parents, taxon, strict=True)
        return [surgery.canonical(Tree.bare(self.taxa, *row)) for row in rows]

    def counts(self, draws, advance):
        parents = np.tile(self.start.parent, (draws, 1))
        for parent in parents:
            advance()
            self.chain.write_back(self.nodes, parent)
        rows, counts = np.unique(parents, axis=0, return_counts=True)
        found = Counter()
        for tree, count in zip(self.trees(rows), counts, strict=True):
            found[tree.key] += count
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


# Sectors


@pytest.mark.parametrize("seed", range(3))
def test_a_sector_gains_what_the_whole_tree_does(seed):
    case = Case(seed, 26, num_sources=25, scale=0.1)
    before, sectors = case.log_weight(naive.nested(case.tree())), Sectors(case.start, 9, seed)
    moves = 0
    for sector in range(len(sectors)):
        case.enter(sectors, sector)
        case.chain.wander(100)
        now = case.log_weight(naive.nested(case.tree()))
        assert case.chain.gain == pytest.approx(now - before, abs=1e-8)
        moves += np.sum(case.chain.moves)
    assert len(sectors) > 3
    assert moves > 100


def test_a_source_tree_of_many_blocks_reaches_each_sector_whole():
    rng, taxa = random.Random(1), tuple(f"t{i:03}" for i in range(150))
    source, start = (
        strategies.random_tree(rng, taxa),
        hung_from(naive.to_tree(strategies.random_tree(rng, taxa)), 0),
    )
    model = Reliability(Sources.of(naive.to_profile([source])), None)
    rates = np.random.RandomState(1).uniform(0, 0.3, len(model.nodes))
    below = clades_of(model.trees[0])

    def log_weight(parent):
        taxon = start.taxon[in_postorder(parent[None])[0]]
        tree = naive.nested(Tree.bare(taxa, parent, taxon))
        return -rates @ [twin.fitch_length(tree, below[node], below[-1]) for node in model.nodes]

    sectors, before = Sectors(start, 90, 1), log_weight(start.parent.copy())
    for sector, size in enumerate(sectors.num_leaves):
        slots = slots_needed(size)[0]
        votes = model.narrowed(sectors).votes(sector, slots, *model.gains(rates, 1))
        shapes = Shapes(taxa, False).kernel(sectors, sector, slots)
        chain = Chain(size, votes, shapes, None, 1, np.zeros(1, np.uint8))
        chain.plant(sectors.joins(sector))
        chain.wander(200)
        chain.write_back(sectors.nodes(sector), parent := start.parent.copy())
        assert chain.gain == pytest.approx(log_weight(parent) - before)


@pytest.mark.parametrize("seed", range(3))
def test_a_sector_dates_its_nodes_as_the_whole_tree_does(seed):
    """With the same draws, a node's new age depends only on its own evidence and its bounds."""
    case = Case(seed, 26, dated=True, num_sources=25)

    def new_age(sectors, node):
        case.enter(sectors, sectors.sector[node])
        child = np.flatnonzero(case.nodes == node - 1).astype(np.int32)
        case.chain.sweep(5, child, np.ones_like(case.nodes), True)
        case.chain.write_back(case.nodes, case.start.parent.copy(), case.age)
        return case.age[node]

    whole, parts = Sectors(case.start, 60), Sectors(case.start, 9, seed)
    nodes = np.flatnonzero(case.start.taxon[:-1] == NULL)
    ages = [new_age(whole, node) for node in nodes]
    assert [new_age(parts, node) for node in nodes] == pytest.approx(ages)
    assert len(set(ages)) > 15


@pytest.mark.parametrize("is_ladder", [False, True])
def test_sectors_cover_the_tree_and_their_borders_move(is_ladder):
    tree = naive.to_tree(strategies.random_tree(random.Random(1), [f"t{i}" for i in range(400)]))
    tree = hung_from(strategies.ladder(400) if is_ladder else tree, 7)
    weight, last = np.ones(tree.num_nodes), set()
    for seed in range(40):
        sectors = Sectors(tree, 64, seed, weight)
        assert 8 < sectors.num_leaves[:-1].min() <= sectors.num_leaves.max() <= 65
        nodes = np.concatenate([sectors.nodes(i)[1:-1] for i in range(len(sectors))])
        assert sorted(nodes) == list(range(1, tree.num_nodes - 2))
        assert not last & set(sectors.tops[:-1])
        last, weight[:], weight[sectors.tops] = set(sectors.tops), 1, 1e-9


@pytest.mark.parametrize("is_root_added", [False, True])
def test_the_tally_counts_each_split_of_each_tree_once(is_root_added):
    case, tally, trees = Case(3, 20, scale=0.1), Tally(), []
    taxon = np.maximum(case.start.taxon - is_root_added, NULL)
    hashes = clade_hashes(surgery.as_forest(replace(case.start, taxon=taxon)))
    case.chain.count_splits(tally, hashes[case.nodes], hashes[-1])
    for _ in range(200):
        case.chain.sweep(1, case.chain.postorder(), np.ones_like(case.nodes))
        trees.append(case.tree())
    expected = split_counts(surgery.with_taxa(Forest.of(trees), case.taxa[is_root_added:]))
    found = dict(zip(*tally.counts(), strict=True))
    assert found == dict(zip(expected["keys"], expected["counts"], strict=True))
    assert len(found) > 500
