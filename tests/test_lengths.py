import random
from dataclasses import replace

import numpy as np
import pytest

import naive
import strategies
from mlsupertree.annotation.lengths import fit_lengths
from mlsupertree.trees.tree import Forest
from strategies import measured_tree, restriction


def fit(tree, inputs, weights=None):
    weights = np.ones(len(inputs)) if weights is None else np.array(weights, float)
    return fit_lengths(tree, Forest.of(inputs), weights)


@pytest.mark.parametrize("seed", range(40))
def test_rescaled_restrictions_give_back_the_path_lengths(seed):
    rng = random.Random(seed)
    truth = measured_tree(rng, rng.randint(6, 30), rooted=seed % 2)
    if seed % 5 == 0:
        truth.length[rng.sample(range(truth.num_nodes - 1), 3)] = 0
    root, names = truth.taxa[: seed % 2], list(truth.taxa[seed % 2 :])
    rng.shuffle(names)
    # A chain of inputs, each sharing only three taxa with the last.
    subsets = [names[first : first + 7] for first in range(0, len(names) - 3, 4)]
    inputs = [restriction(truth, [*root, *taxa], 10 ** rng.uniform(-2, 2)) for taxa in subsets]
    fitted = replace(truth, length=fit(truth, inputs, [rng.uniform(0.5, 2) for _ in inputs]).length)
    assert (fitted.length[len(root) : -1] >= 0).all()
    wanted, found = naive.path_lengths(truth), naive.path_lengths(fitted)
    pairs = [pair for pair in wanted if any(set(pair) <= set(taxa) for taxa in subsets)]
    wanted, found = (np.array([paths[pair] for pair in pairs]) for paths in (wanted, found))
    assert found / found.mean() == pytest.approx(wanted / wanted.mean(), abs=1e-4)


def test_inputs_in_other_units_may_share_one_short_path():
    truth = naive.to_tree("((a,b),((c,d),(e,f)),(g,h));")
    truth = replace(truth, length=np.where(np.isin(truth.taxon, [2, 3]), 0.001, 1))
    for rate in (1e-4, 1e4):
        fitted = fit(truth, [restriction(truth, "abcd"), restriction(truth, "cdefgh", rate)])
        assert fitted.rates[1] / fitted.rates[0] == pytest.approx(rate, rel=1e-3)


def test_lengths_are_in_the_units_of_the_median_input():
    truth = measured_tree(random.Random(1), 9)
    fitted = fit(truth, [restriction(truth, truth.taxa, rate) for rate in (1000, 2, 0.5)])
    assert fitted.length[:-1] == pytest.approx(2 * truth.length[:-1])
    assert fitted.rates == pytest.approx([500, 1, 0.25])


def test_an_absurd_branch_has_little_say():
    truth = measured_tree(random.Random(1), 20)
    inputs = [restriction(truth, truth.taxa) for _ in range(10)]
    inputs[0].length[3] = 1e6
    assert fit(truth, inputs).length[:-1] == pytest.approx(truth.length[:-1], rel=0.25)


@pytest.mark.parametrize("seed", range(20))
def test_any_lengths_give_finite_lengths_in_any_order(seed):
    rng = random.Random(seed)
    profile = strategies.random_profile(seed, 12, 6, polytomies=0.2, missing=0.5)
    odd = [0, 0, -0.1, np.nan, 1e-9, 1e9, 1e300 if seed < 5 else 1, *[0.1, 0.3] * 4]
    inputs = [replace(t, length=np.array(rng.choices(odd, k=t.num_nodes))) for t in profile.trees]
    tree = measured_tree(rng, 12)
    length = fit(tree, inputs).length[:-1]
    assert np.isfinite(length).all()
    assert (length >= 0).all()
    assert fit(tree, inputs[::-1]).length[:-1].tolist() == length.tolist()


def test_a_tip_that_no_input_measures_is_marked():
    truth = measured_tree(random.Random(2), 7)
    fitted = fit(truth, [restriction(truth, truth.taxa[:-1]), naive.to_tree(truth)])
    assert truth.taxon[fitted.guessed].tolist() == [6]
    assert fitted.length[fitted.guessed] > 0
    assert np.isnan(fitted.rates[1])


def test_inputs_without_lengths_or_weight_give_none():
    truth = measured_tree(random.Random(1), 6)
    assert fit(truth, [naive.to_tree(truth)]) is None
    assert fit(truth, [naive.to_tree(truth), truth], [1, 0]) is None
