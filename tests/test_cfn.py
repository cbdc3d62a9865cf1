"""The CFN likelihood, its search and its simulator."""

import itertools
import math
import random
from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.stats import chisquare

import naive
import strategies
from mlsupertree.errors import InputError
from mlsupertree.methods.mrl import cfn
from mlsupertree.methods.mrl.cfn import CfnClimber, Sites
from mlsupertree.methods.mrl.ratchet import maximise_cfn
from mlsupertree.search.polish import Polisher
from mlsupertree.simulation.characters import cfn_characters
from mlsupertree.trees.topology import Topology
from mlsupertree.trees.tree import NULL
from naive_cfn import long_branch_tree, naive_logs, simulated

PATTERNS = np.array(list(itertools.product([0, 1], repeat=4)), np.int8).T


def random_start(seed, taxa):
    return naive.to_tree(strategies.random_tree(random.Random(seed), taxa))


def test_the_long_branch_example_has_its_exact_expectations():
    tree = long_branch_tree()
    chance = np.exp(naive_logs(tree, PATTERNS))
    by_class = [0.2610125, 0.2139875, 0.0339875, 0.1755125, 0.0315125]
    assert 2 * chance[[0b0000, 0b1000, 0b0100, 0b1010, 0b0110]] == pytest.approx(by_class)
    columns = [dict(zip("1234", column, strict=True)) for column in PATTERNS.T]
    for text, steps in [("1234", 0.9460125), ("1324", 0.8065125), ("1423", 0.9505125)]:
        rival = (tuple(text[:2]), tuple(text[2:]))
        assert chance @ [naive.fitch(rival, c) for c in columns] == pytest.approx(steps)

    sites = Sites(np.tile(PATTERNS, 1000), np.tile(chance, 1000))
    best = maximise_cfn(sites, naive.to_tree((("1", "3"), ("2", "4"))))
    assert naive.rf(best.tree, tree) == 0
    assert best.score / 1000 == pytest.approx(-2.467531, abs=1e-6)


def test_simulated_patterns_fit_the_model():
    tree = long_branch_tree()
    states = cfn_characters(tree, 50_000, np.random.default_rng(1))
    counts = np.bincount(np.array([8, 4, 2, 1]) @ states, minlength=16)
    assert chisquare(counts, 50_000 * np.exp(naive_logs(tree, PATTERNS))).pvalue > 0.01


def test_simulation_needs_lengths():
    with pytest.raises(InputError, match="needs a length"):
        cfn_characters(strategies.ladder(5), 10, np.random.default_rng(1))


@pytest.mark.parametrize("missing", [0, 0.5, 0.9])
def test_the_running_score_is_the_likelihood_of_the_tree(missing):
    truth, states = simulated(1, 25, 700, missing)
    weights = np.random.default_rng(1).choice([0, 0.5, 1, 7], states.shape[1])
    climber = CfnClimber(Sites(states, weights), Topology.of(random_start(2, truth.taxa)))
    before, polisher = climber.score, Polisher()
    polisher.climb_from(climber, climber.topology.joints, 8)
    assert polisher.moves > 10
    logs = climber.column_logs()
    assert before < climber.score == pytest.approx(weights @ logs, abs=1e-4)
    tree = climber.tree()
    tree = replace(tree, length=np.maximum(tree.length, 1e-10))
    assert logs == pytest.approx(naive_logs(tree, states), abs=1e-5)


@pytest.mark.parametrize("seed", range(3))
def test_no_optimiser_finds_better_lengths(seed):
    tree, states = simulated(seed, 7, 150, 0.2)
    climber = CfnClimber(Sites(states), Topology.of(tree))
    climber.settle(cfn.FINAL_TOLERANCE)

    def cost(lengths):
        return -naive_logs(replace(tree, length=lengths), states).sum()

    rival = minimize(cost, np.full(11, 0.1), bounds=[(1e-9, 10)] * 11)
    assert climber.score == pytest.approx(-rival.fun, abs=1e-3)


@pytest.mark.parametrize(("num_taxa", "seed"), [(4, 1), (5, 2), (6, 3), (7, 4), (7, 5)])
def test_the_search_equals_brute_force(num_taxa, seed):
    truth, states = simulated(seed, num_taxa, 60, 0.1)
    sites = Sites(states)
    climber = CfnClimber(sites, Topology.of(truth))
    best = -math.inf
    for tree in naive.all_trees(truth.taxa):
        climber.load(Topology.of(naive.to_tree(tree, as_is=True)))
        climber.settle(1e-5)
        best = max(best, climber.score)
    assert maximise_cfn(sites, random_start(0, truth.taxa)).score == pytest.approx(best, abs=0.01)


def test_the_order_and_polarity_of_columns_do_not_matter():
    truth, states = simulated(3, 15, 200, 0.3)
    flipped = np.where(states == NULL, states, 1 - states)[:, ::-1]
    first, second = (maximise_cfn(Sites(s), random_start(1, truth.taxa)) for s in (states, flipped))
    assert first.score == second.score
    assert np.array_equal(first.tree.length, second.tree.length, equal_nan=True)


def test_a_constraint_holds_through_the_ratchet():
    truth, states = simulated(3, 15, 200)
    start = random_start(1, truth.taxa)
    constraint = naive.to_tree(naive.restrict(start, truth.taxa[:7]), truth.taxa)
    assert naive.rf(truth, constraint) > 0
    assert naive.rf(maximise_cfn(Sites(states), start, constraint=constraint).tree, constraint) == 0


def test_a_deep_tree_does_not_underflow():
    ladder = strategies.ladder(3000)
    states = np.random.default_rng(1).integers(2, size=(3000, 5), dtype=np.int8)
    climber = CfnClimber(Sites(states), Topology.of(ladder))
    climber.load(climber.topology, np.zeros((ladder.num_nodes, 3)))
    assert climber.score == pytest.approx(-15_000 * math.log(2))


def test_a_matrix_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(cfn, "MAX_CELLS", 10)
    with pytest.raises(InputError, match="at most"):
        Sites(PATTERNS)
