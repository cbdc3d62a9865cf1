"""Log-det distances, Q*, and the four estimators on matrices of states."""

import math
import random
from itertools import combinations

import numpy as np
import pytest

import naive
import strategies
from mlsupertree.sequences import estimators
from mlsupertree.sequences.logdet import logdet_distances
from mlsupertree.sequences.strong_quartets import strong_quartet_tree
from mlsupertree.simulation.characters import cfn_characters
from mlsupertree.trees.tree import NULL
from naive_cfn import long_branch_tree, simulated

METHODS = [
    estimators.logdet_nj,
    estimators.logdet_quartets,
    estimators.parsimony,
    estimators.cfn_ml,
]


def related(rng, size, num_taxa, num_sites, change):
    """Copies of one sequence, in which each site is drawn anew with some probability."""
    fresh = rng.integers(size, size=(num_taxa + 1, num_sites), dtype=np.int8)
    return np.where(rng.random((num_taxa, num_sites)) < change, fresh[1:], fresh[0])


@pytest.mark.parametrize("size", [2, 4, 20])
def test_logdet_is_its_definition(size):
    rng = np.random.default_rng(size)
    states = related(rng, size, 5, 2001, 0.2)
    states[rng.random(states.shape) < 0.1] = NULL
    frequencies = np.bincount(states[states != NULL]) / (states != NULL).sum()
    scale = (1 - (frequencies**2).sum()) / (size - 1)
    found = logdet_distances(states, pseudocounts=0).values
    for i, j in combinations(range(5), 2):
        table = np.zeros((size, size))
        both = (states[i] != NULL) & (states[j] != NULL)
        np.add.at(table, (states[i, both], states[j, both]), 1)
        ratio = np.linalg.det(table) / math.sqrt(table.sum(0).prod() * table.sum(1).prod())
        assert found[i, j] == found[j, i] == pytest.approx(-scale * math.log(ratio))


@pytest.mark.parametrize("size", [2, 4, 20])
def test_logdet_is_in_substitutions_per_site(size):
    states = related(np.random.default_rng(1), size, 2, 200_000, 0.2)
    expected = -2 * math.log(0.8) * (size - 1) / size
    assert logdet_distances(states).values[0, 1] == pytest.approx(expected, rel=0.02)


def test_logdet_is_not_misled_by_composition():
    """Unrelated taxa a and c both drift towards states 0 and 1, and come to look alike."""
    rng = np.random.default_rng(1)
    left, right = related(rng, 4, 2, 50_000, 0.03)

    def evolved(row, size):
        return np.where(rng.random(len(row)) < 0.5, rng.integers(size, size=len(row)), row)

    rows = [evolved(left, 2), evolved(left, 4), evolved(right, 2), evolved(right, 4)]
    a, b, c, d = states = np.array(rows, np.int8)
    assert (a != c).sum() + (b != d).sum() < (a != b).sum() + (c != d).sum()
    for method in METHODS[:2]:
        assert naive.rf(method(states, tuple("abcd")).tree, "((a,b),(c,d))") == 0


def test_a_short_protein_has_finite_distances():
    states = related(np.random.default_rng(1), 20, 12, 40, 0.2)
    states[1] = states[0]
    assert logdet_distances(states, pseudocounts=0).saturated.any()
    distances = logdet_distances(states)
    assert np.isfinite(distances.values).all()
    assert distances.values[0, 1] == 0


def test_saturated_and_disjoint_pairs_get_their_stated_values():
    states = related(np.random.default_rng(1), 2, 5, 400, 0.1)
    states[4] = 1 - states[3]
    states[0, :200] = states[1, 200:] = NULL
    distances = logdet_distances(states)
    assert distances.saturated[4, :4].all()
    assert distances.finite()[4, 3] == distances.values[:4, :4].max()
    assert np.argwhere(distances.imputed).tolist() == [[0, 1], [1, 0]]
    assert distances.values[0, 1] == distances.values[:2, 2:].max(axis=0).min()


def naive_strong_splits(d):
    def resolved(a, b, c, e):
        return d[a, b] + d[c, e] < min(d[a, c] + d[b, e], d[a, e] + d[b, c])

    everyone = set(range(len(d)))
    for size in range(2, len(d) - 1):
        for side in combinations(range(1, len(d)), size):
            rest = everyone - set(side)
            if all(resolved(*x, *y) for x in combinations(side, 2) for y in combinations(rest, 2)):
                yield frozenset(frozenset(f"t{i}" for i in part) for part in (side, rest))


def test_q_star_is_its_definition_with_noise_ties_and_infinities():
    sizes = set()
    for seed in range(400):
        rng = random.Random(seed)
        taxa = strategies.names(rng.randint(4, 8))
        tree = strategies.with_lengths(rng, naive.to_tree(strategies.random_tree(rng, taxa)))
        noise, grain = rng.choice([0, 0.03, 0.1, 0.5]), rng.choice([2**20, 16])
        d = np.zeros((len(taxa), len(taxa)))
        for (a, b), length in naive.path_lengths(tree).items():
            value = round(abs(rng.gauss(length, noise)) * grain) / grain
            value = math.inf if seed % 3 == 0 and rng.random() < 0.07 else value
            d[taxa.index(a), taxa.index(b)] = d[taxa.index(b), taxa.index(a)] = value
        expected = set(naive_strong_splits(d))
        assert naive.splits(strong_quartet_tree(d, taxa)) == expected
        sizes.add(len(expected))
    assert sizes == set(range(6))


@pytest.mark.parametrize("method", METHODS)
def test_long_sequences_give_the_true_tree(method):
    truth, _ = simulated(1, 14, 1)
    truth.length[:-1] = 0.05
    tree = method(cfn_characters(truth, 4000, np.random.default_rng(1)), truth.taxa).tree
    assert naive.nested(tree) == naive.nested(truth)
    if method is not estimators.logdet_quartets:
        assert tree.length[:-1] == pytest.approx(0.05, abs=0.02)


def test_long_branches_mislead_only_parsimony():
    truth = long_branch_tree()
    states = cfn_characters(truth, 3_000_000, np.random.default_rng(1))
    assert [naive.rf(m(states, truth.taxa).tree, truth) for m in METHODS] == [0, 0, 2, 0]


@pytest.mark.parametrize("seed", range(3))
def test_parsimony_equals_brute_force(seed):
    truth, states = simulated(seed, 6, 40, 0.2)
    columns = [
        {name: s for name, s in zip(truth.taxa, column, strict=True) if s != NULL}
        for column in states.T
    ]
    least = min(sum(naive.fitch(t, c) for c in columns) for t in naive.all_trees(truth.taxa))
    assert estimators.parsimony(states, truth.taxa).score == least


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("count", [1, 2, 3, 4, 9])
def test_equal_sequences_are_left_unresolved(method, count):
    for row in [0, 0, 0], [0, 1, 1]:
        tree = method(np.array([row] * count, np.int8), strategies.names(count)).tree
        assert len(tree.tips) == count
        assert not naive.splits(tree)


@pytest.mark.parametrize("method", METHODS)
def test_copies_of_a_sequence_form_a_polytomy(method):
    truth, _ = simulated(1, 6, 1)
    truth.length[:-1] = 0.05
    states = cfn_characters(truth, 2000, np.random.default_rng(1))[[0, 1, 2, 3, 4, 5, 5, 5]]
    assert len(naive.splits(method(states, strategies.names(8)).tree)) == 4
