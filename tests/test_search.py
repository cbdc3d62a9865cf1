import random
from dataclasses import replace
from itertools import islice

import numpy as np
import pytest

import naive
import strategies
from mlsupertree.methods.mrp.objective import MatrixParsimony, Parsimony
from mlsupertree.methods.rf.objective import RobinsonFoulds
from mlsupertree.monitor import Monitor
from mlsupertree.options import complete
from mlsupertree.search.build import compatible_supertree
from mlsupertree.search.engine import SearchOptions, search
from mlsupertree.search.exact import Optima
from mlsupertree.search.ties import wander

KINDS = [RobinsonFoulds, Parsimony]


def found(objective, *, start=None, constraint=None, monitor=None, **options):
    options = complete(SearchOptions, {"threads": 1, "effort": 0.2} | options)
    return search(objective, options, start=start, constraint=constraint, monitor=monitor)


def small_profile(seed, num_taxa):
    rooted = seed % 2
    return strategies.random_profile(
        seed, num_taxa - rooted, 6, rooted=rooted, weighted=seed % 3, polytomies=0.2
    )


def noisy_profile(seed, num_taxa=90, num_trees=10, **sampling):
    rng = random.Random(seed)
    taxa = strategies.names(num_taxa, sampling.pop("rooted", False))
    truth = strategies.random_tree(rng, taxa)
    sampling = {"missing": 0.6, "moves": 3} | sampling
    return naive.to_profile(
        strategies.random_sources(rng, taxa, num_trees, truth=truth, **sampling)
    )


@pytest.fixture(scope="module")
def every_tree():
    trees = {}

    def on(taxa):
        if len(taxa) not in trees:
            trees[len(taxa)] = [naive.to_tree(tree) for tree in naive.all_trees(taxa)]
        return [replace(tree, taxa=taxa) for tree in trees[len(taxa)]]

    return on


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    ("seed", "num_taxa"), list(enumerate([4, 5, 5, 6, 6, 6, 7, 7, 7, 7, 8, 8]))
)
def test_search_equals_brute_force(kind, seed, num_taxa, every_tree):
    objective = kind(small_profile(seed, num_taxa))
    result = found(objective, effort=1)
    best = min(map(objective.score, every_tree(objective.taxa)))
    measure = naive.rf if kind is RobinsonFoulds else naive.parsimony
    assert naive.total(measure, result.tree, objective.profile) == best


@pytest.mark.parametrize("seed", range(10))
def test_exact_solver_lists_every_optimum(seed, every_tree):
    objective = RobinsonFoulds(strategies.random_profile(seed, 7, 3, polytomies=0.3))
    trees = every_tree(objective.taxa)
    constraint = None
    if seed % 2:
        rng = random.Random(seed)
        constraint = strategies.random_tree(rng, rng.sample(objective.taxa, 6), 0.3)
        trees = [tree for tree in trees if naive.displays(tree, constraint)]
        constraint = naive.to_tree(constraint, objective.taxa)
    scores = np.array([objective.score(tree) for tree in trees])
    expected = [naive.nested(trees[i]) for i in np.flatnonzero(scores == scores.min())]
    optima = Optima(objective.small_problem(), objective.taxa, constraint)
    assert optima.count == len(expected)
    assert set(map(naive.nested, optima)) == set(expected)


@pytest.mark.parametrize("seed", range(4))
def test_rf_ties_go_to_the_shortest_tree(seed):
    profile = strategies.random_profile(seed, 9, 4, missing=0.4)
    result = found(RobinsonFoulds(profile), effort=1)
    assert result.exact
    assert Parsimony(profile).score(result.tree) == min(
        map(Parsimony(profile).score, result.optima)
    )


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("seed", range(8))
def test_compatible_rooted_inputs_are_all_displayed(kind, seed):
    profile = noisy_profile(seed, 60, 25, rooted=True, missing=0.9, moves=0, polytomies=0.2)
    result = found(kind(profile), effort=0)
    assert result.exact
    assert all(naive.displays(result.tree, source) for source in profile.trees)


def test_build_knows_incompatible_inputs():
    trees = [(("a", "b"), "c"), (("b", "d"), "a"), (("c", "d"), "b")]
    assert compatible_supertree(naive.to_profile([naive.rooted(t) for t in trees[:2]])) is not None
    assert compatible_supertree(naive.to_profile([naive.rooted(t) for t in trees])) is None


@pytest.mark.parametrize("kind", KINDS)
def test_one_seed_gives_one_tree_on_any_threads_and_in_any_order(kind):
    profile = noisy_profile(1, 200)
    backwards = replace(profile, trees=profile.trees.take(np.arange(profile.num_trees)[::-1]))
    runs = [(profile, 1), (profile, 2), (profile, 3), (backwards, 2)]
    assert len({naive.nested(found(kind(p), threads=threads).tree) for p, threads in runs}) == 1


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("seed", range(6))
def test_constraint_is_displayed(kind, seed):
    rng = random.Random(seed)
    profile = noisy_profile(seed, [10, 40, 90][seed % 3])
    constraint = strategies.random_tree(
        rng, rng.sample(profile.taxa, len(profile.taxa) * 2 // 3), 0.5
    )
    start = naive.to_tree(strategies.random_tree(rng, profile.taxa)) if seed > 2 else None
    result = found(kind(profile), start=start, constraint=naive.to_tree(constraint, profile.taxa))
    assert naive.displays(result.tree, constraint)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("seed", range(3))
def test_result_is_never_worse_than_the_start(kind, seed):
    objective = kind(noisy_profile(seed, moves=8))
    start = found(objective, effort=1).tree
    monitor = Monitor()
    monitor.stop()
    for more in {"effort": 0}, {"monitor": monitor}:
        result = found(objective, start=start, seed=9, **more)
        assert objective.score(result.tree) <= objective.score(start)


def test_time_limit_gives_a_whole_tree_and_says_so():
    profile = noisy_profile(0, moves=10)
    result = found(RobinsonFoulds(profile), effort=10_000, time_limit=0.05)
    assert result.cut_short == "time limit"
    assert not result.exact
    assert len(naive.splits(result.tree)) == len(profile.taxa) - 3


@pytest.mark.parametrize("seed", range(3))
def test_matrix_parsimony_equals_brute_force(seed):
    rng = np.random.default_rng(seed)
    taxa = strategies.names(6)
    matrix, counts = rng.integers(-1, 2, (6, 150)), rng.integers(1, 5, 150)
    columns = [{t: s for t, s in zip(taxa, column, strict=True) if s >= 0} for column in matrix.T]

    def length(tree):
        return counts @ [naive.fitch(tree, column) for column in columns]

    tree = found(MatrixParsimony(taxa, matrix, counts), effort=1).tree
    assert length(naive.nested(tree)) == min(map(length, naive.all_trees(taxa)))


@pytest.mark.parametrize("seed", range(3))
def test_wandering_stays_among_the_best_trees(seed):
    objective = RobinsonFoulds(strategies.random_profile(seed, 9, 3, missing=0.5))
    optima = set(map(naive.nested, Optima(objective.small_problem(), objective.taxa)))
    walk = wander(objective, found(objective).tree, None, seed)
    visited = {naive.nested(tree) for tree in islice(walk, 50)}
    assert len(visited) > 1
    assert visited <= optima


def test_a_start_with_no_effort_is_the_only_start():
    profile = strategies.random_profile(1, 30, 12)
    start = naive.to_tree(strategies.random_tree(random.Random(1), profile.taxa))
    options = complete(SearchOptions, {"effort": 0})
    assert search(RobinsonFoulds(profile), options, start=start).starts == 1


@pytest.mark.parametrize("kind", KINDS)
def test_a_large_source_tree_that_displays_the_others_needs_no_search(kind, monkeypatch):
    monkeypatch.setattr("mlsupertree.search.objective.FEW_TAXA", 20)
    rng, taxa = random.Random(1), strategies.names(30)
    whole = strategies.random_tree(rng, taxa, polytomies=0.5)
    parts = [naive.restrict(whole, set(rng.sample(taxa, 12))) for _ in range(10)]
    objective = kind(naive.to_profile([*parts, whole]))
    result = found(objective)
    assert result.exact and result.tree.is_binary and not result.starts
    assert naive.splits(whole) <= naive.splits(result.tree)
    dissent = strategies.random_tree(rng, taxa[:12])
    assert not found(kind(naive.to_profile([*parts, whole, dissent]))).exact
