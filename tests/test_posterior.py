"""What the probabilities mean, and the trees that are chosen by them."""

import logging
import random
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import naive
import naive_likelihood
import strategies
from mlsupertree import Monitor, Newick, SupertreeError, infer, score, simulate
from mlsupertree.methods.bayes.exponential import sample_exponential
from mlsupertree.methods.mrp.objective import Parsimony
from mlsupertree.methods.rf.objective import RobinsonFoulds
from mlsupertree.posterior import walker
from mlsupertree.posterior.choice import likeliest_tie, most_probable
from mlsupertree.posterior.probabilities import Convergence, SplitProbabilities, split_counts
from mlsupertree.posterior.sampler import Chains, sample_posterior
from mlsupertree.splits.distances import rf_distances
from mlsupertree.trees import surgery
from mlsupertree.trees.tree import Forest

sys.path.insert(0, str(Path(__file__).parents[1] / "benchmarks"))
import studies

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
QUICK = {"threads": 1, "effort": 0.3}


def probability(result, names):
    """Of the branch with these one-letter taxa on one side, or 0 if the tree lacks it."""
    return labels(result).get(frozenset(names), 0)


def labels(result):
    """By the taxa on either side of each branch."""
    tree = result.topology
    below = [{tree.taxa[taxon]} if taxon >= 0 else set() for taxon in tree.taxon]
    for node, parent in enumerate(tree.parent[:-1]):
        below[parent] |= below[node]
    found = {frozenset(below[node]): tree.support[node] for node in result.branch_nodes}
    return found | {frozenset(tree.taxa) - side: value for side, value in found.items()}


def truths(result, true_text):
    """Each branch's probability, and whether it is true."""
    taxa = set(result.taxa)
    true = {frozenset(side) for side in naive.clades(naive.restrict(true_text, taxa))}
    pairs = [
        (value, side in true or frozenset(taxa - side) in true)
        for side, value in labels(result).items()
        if min(taxa) not in side
    ]
    return np.array(pairs, float)


def few_sources(seed, taxa="abcdefg", count=4):
    rng = random.Random(seed)
    trees = [strategies.random_tree(rng, rng.sample(taxa, rng.randint(4, 6))) for _ in range(count)]
    return naive.to_profile(trees, taxa=taxa)


# What the model knows


def test_a_branch_is_as_probable_as_its_support_says():
    found = [
        probability(infer(Newick(f"(((a,b){value},c)100,(d,e)100,f);")), "ab")
        for value in (12, 60, 85, 100)
    ]
    assert found == sorted(found)
    assert found[0] < 0.5 < found[2] < 0.95 < found[3]


def test_studies_that_agree_add_up_and_the_trees_of_one_sample_do_not():
    tree = "((a,b),c,(d,e));"
    one, three = (probability(infer(Newick(tree * count)), "ab") for count in (1, 3))
    sample = infer(Newick(tree * 30), one_vote_per="file")
    assert 0.8 < one < 0.95 < three
    assert probability(sample, "ab") == pytest.approx(one, abs=0.04)


def test_well_supported_splits_outvote_more_weak_ones_only_in_the_bayesian_tree():
    trees = Newick("((a,b)100,c,(d,e)100); ((a,c)30,b,(d,e)100); ((a,c)35,b,(d,e)100);")
    assert 0 <= labels(infer(trees))[frozenset("ac")] < 0.2
    assert probability(infer(trees, criterion="bayes"), "ab") > 0.8


@pytest.mark.parametrize("heavy", [5, 1e80])
def test_a_weight_settles_a_conflict_and_leaves_the_rest_alone(heavy):
    trees = Newick("((a,b),c,(d,e)); ((a,c),b,(d,e)); ((d,(x,y)),e,a);")
    result = infer(trees, weights=[1, heavy, 1], criterion="bayes")
    assert probability(result, "ac") > 0.7
    assert 0.7 < probability(result, "xy") < 0.97


def test_a_place_that_nothing_decides_is_improbable_and_a_basal_species_stays_near():
    backbone = "(o,((p,q),((r,s),((t,u),((v,w),(a,(b,c)))))));"
    for criterion in "ml", "mrp", "bayes":
        result = infer(Newick(backbone + "(x,(a,(b,c)));"), rooted=True, criterion=criterion)
        assert 0.3 < probability(result, "xabc") < 0.9


def test_a_basal_grade_is_believed():
    ladder = Newick(strategies.ladder(150).newick)
    assert np.median(infer(ladder, **QUICK).branches["probability"]) > 0.7


@pytest.mark.parametrize("rooted", [False, True])
@pytest.mark.parametrize("unit", [1, 1000])
@pytest.mark.parametrize(("x", "y", "clade"), [(3, 7, "ax"), (7, 3, "ay")])
def test_ages_order_what_topology_leaves_open(x, y, clade, unit, rooted):
    def study(name, age, unit):
        text = "(((a:{0},N:{0}):{1},b:{2}):{3},((c:{4},d:{4}):{5},(e:{6},f:{6}):{7}):{8});"
        lengths = age, 10 - age, 10, 10, 4, 11, 8, 7, 5
        return text.format(*(unit * length for length in lengths)).replace("N", name)

    result = infer(Newick(study("x", x, 1) + study("y", y, unit)), rooted=rooted, dates="no")
    assert probability(result, clade) > 0.7
    assert result.summary["posterior"]["parameters"]["trees_with_heights"] == 2


def test_the_parameters_follow_the_data():
    def learned(**design):
        text = studies.simulate(studies.Design(taxa=80, studies=20, **design), 1)[1]
        return infer(Newick(text), dates="no", **QUICK).summary["posterior"]["parameters"]

    clock = learned(rate_spread=0, support=False)
    assert clock["height_error"] == pytest.approx(0.15, rel=0.4)
    assert clock["scale_spread"] == pytest.approx(0.7, rel=0.4)
    assert clock["rate_bare_length"] > 0.3

    def rate(beta):
        drawn = simulate(taxa=20, count=20, model="exponential", beta=beta, seed=1)
        return infer(drawn.trees, **QUICK).summary["posterior"]["parameters"]["rate_bare"]

    assert rate(1.6) + 1 < rate(3)


def test_probabilities_are_calibrated_on_simulated_studies():
    pairs = []
    for seed in range(8):
        true, text = studies.simulate(studies.Design(taxa=80, studies=12), seed)
        pairs.append(truths(infer(Newick(text), **QUICK), true))
    given, true = np.concatenate(pairs).T
    for low, high, margin in (0, 0.5, 0.15), (0.5, 0.9, 0.12), (0.9, 1.1, 0.05):
        chosen = (low <= given) & (given < high)
        assert chosen.sum() > 50
        assert true[chosen].mean() == pytest.approx(given[chosen].mean(), abs=margin)


# The paper's own model


@pytest.mark.parametrize("bound", [None, (("a", "f"), "b", "c")])
def test_the_exponential_model_equals_enumeration(bound):
    sources = ["((a,b),(c,d),(e,f));", "((a,b),c,(d,(e,f)));", "((a,c),b,d,e);"]
    profile = naive.to_profile(sources, [1, 0.5, 2])
    trees = naive.all_trees("abcdef")
    if bound:
        trees = [
            t for t in trees if naive.splits(naive.restrict(t, set("afbc"))) == naive.splits(bound)
        ]
    logs = [
        sum(
            naive_likelihood.log_likelihood(tree, naive.nested(source), 0.5 * weight)
            for source, weight in zip(sources, profile.weights, strict=True)
        )
        for tree in trees
    ]
    exact = np.exp(logs) / np.exp(logs).sum()
    start, constraint = naive.to_tree(trees[0]), bound and naive.to_tree(bound, profile.taxa)
    drawn = sample_exponential(profile, Chains(start, constraint, min_samples=12_000), 0.5).samples
    keys = [tree.key for tree in drawn]
    seen = np.array([keys.count(naive.to_tree(tree).key) for tree in trees]) / len(keys)
    assert seen.sum() == pytest.approx(1)
    assert np.abs(seen - exact).max() < 0.012
    # Without the normaliser, trees of three cherries would be a tenth more common than this.
    cherries = np.array([sum(min(map(len, s)) == 2 for s in naive.splits(t)) for t in trees])
    assert seen[cherries == 3].sum() == pytest.approx(exact[cherries == 3].sum(), abs=0.015)


def test_the_exponential_model_is_calibrated_on_its_own_draws():
    pairs = []
    for seed in range(40):
        true = random.Random(seed).choice(naive.all_trees("abcdefg"))
        drawn = simulate(
            tree=Newick(naive.text(true)), count=3, model="exponential", beta=0.7, seed=seed
        )
        options = {"criterion": "bayes", "exact_likelihood": True, "beta": 0.7}
        pairs.append(truths(infer(drawn.trees, threads=1, effort=0.03, **options), true))
    given, true = np.concatenate(pairs).T
    assert 0.4 < given.mean() < 0.9
    for chosen in given < 0.7, given >= 0.7:
        error = np.sqrt(np.sum(given[chosen] * (1 - given[chosen])))
        assert abs(np.sum(true[chosen] - given[chosen])) < 3.5 * error


# What is read from a sample


def of_chains(*chains):
    return SplitProbabilities.of(chains[0][0].taxa, [split_counts(Forest.of(c)) for c in chains])


def test_split_probabilities_are_frequencies_on_any_tree():
    trees = random.Random(1).choices(naive.all_trees("abcdef"), k=30)
    found = of_chains([*map(naive.to_tree, trees[:10])], [*map(naive.to_tree, trees[10:])])
    for tree in [*naive.all_trees("abcdef")[::7], ("a", "b", "c", ("d", "e", "f"))]:
        counts = [sum(split in naive.splits(t) for t in trees) for split in naive.splits(tree)]
        values = found.on(naive.to_tree(tree))
        assert sorted(30 * values[~np.isnan(values)]) == pytest.approx(sorted(counts))


def test_chains_that_disagree_have_not_converged():
    one, other = (naive.to_tree(text) for text in ("((a,b),c,(d,e));", "((a,c),b,(d,e));"))
    mixed = of_chains([one, other] * 2, [one, other] * 2).convergence
    apart = of_chains([one] * 4, [other] * 4).convergence
    assert (mixed.reached, mixed.spread, mixed.disputed) == (True, 0, 0)
    assert (apart.reached, apart.disputed) == (False, 2)
    assert apart.spread == pytest.approx(2 / 3 * 0.5**0.5)


def test_chains_go_on_only_where_their_halves_differ(monkeypatch):
    loose = Newick(studies.simulate(studies.Design(taxa=150, studies=10), 1)[1])
    firm = Newick("((a,b),c,(d,e));" * 9)

    def sizes():
        return [infer(trees, threads=1).summary["posterior"]["samples"] for trees in (loose, firm)]

    monkeypatch.setattr("mlsupertree.posterior.sampler.SPREAD", 0.02)
    free = sizes()
    monkeypatch.setattr("mlsupertree.posterior.sampler.SPREAD", 10)
    planned = sizes()
    assert free[0] > 1.5 * planned[0]
    assert free[1] == planned[1]


def test_more_chains_run_while_they_disagree(monkeypatch):
    trees = Newick("((a,b),c,(d,e)); ((a,c),b,(d,f));")
    assert infer(trees).summary["posterior"]["chains"] == 2
    monkeypatch.setattr(Convergence, "LIMIT", 0)
    assert infer(trees).summary["posterior"]["chains"] == 8


def test_sectors_give_the_probabilities_of_the_whole_tree(monkeypatch):
    text = Newick(studies.simulate(studies.Design(taxa=150, studies=40, lengths=False), 1)[1])
    result = infer(text, **QUICK)
    chains = Chains(result.topology.stripped(), effort=3)
    whole = sample_posterior(result.profile, chains).splits.on(chains.start)
    monkeypatch.setattr(walker, "SECTOR_LEAVES", 64)
    differences = sample_posterior(result.profile, chains).splits.on(chains.start) - whole
    assert np.nanstd(whole) > 0.2
    assert abs(np.nanmean(differences)) < 0.025
    assert 0 < np.nanmean(abs(differences)) < 0.05


def test_a_constraint_binds_across_sectors(monkeypatch):
    monkeypatch.setattr(walker, "SECTOR_LEAVES", 16)
    profile = infer(Newick(studies.simulate(studies.Design(taxa=80), 1)[1]), **QUICK).profile
    start = naive.to_tree(strategies.random_tree(random.Random(1), profile.taxa), profile.taxa)
    bound = surgery.restrict(start, np.arange(len(profile.taxa)) % 3 == 0)
    samples = sample_posterior(profile, Chains(start, bound, effort=0.1)).samples
    assert len({tree.key for tree in samples}) > 10
    assert not any(rf_distances(tree, Forest.of([bound]))[0] for tree in samples)


def test_a_run_that_is_too_short_says_so():
    text = Newick(studies.simulate(studies.Design(taxa=150, studies=10), 1)[1])
    result = infer(text, effort=0, threads=1)
    assert not result.summary["posterior"]["converged"]
    assert any("did not converge" in warning for warning in result.notes.warnings)
    assert not infer(Newick("((a,b),c,(d,e));")).notes.warnings


@pytest.mark.parametrize("seed", range(6))
def test_the_chosen_trees_have_the_most_expected_true_splits(seed):
    profile = few_sources(seed)
    every = Forest.of([naive.to_tree(tree) for tree in naive.all_trees(profile.taxa)])
    objective = (RobinsonFoulds, Parsimony)[seed % 2](profile)
    scores = np.array([objective.score(tree) for tree in every])
    start = every[int(scores.argmin())]
    posterior = sample_posterior(profile, Chains(start, effort=0.3))
    expected = np.nansum(posterior.splits.on(every).reshape(len(every), -1), axis=1)

    def total(tree):
        return pytest.approx(np.nansum(posterior.splits.on(tree)), abs=1e-4)

    assert expected.max() == total(most_probable(posterior, None, 1))
    tied = likeliest_tie(posterior, objective, start, None, 1)
    assert objective.score(tied) == scores.min()
    assert expected[scores == scores.min()].max() == total(tied)


# The commands


def test_a_given_tree_has_no_say_in_its_own_labels():
    trees = Newick("((a,b),c,(d,(e,f)));" * 3)
    poor, star = (
        score(trees, Newick(text)) for text in ("((a,f),c,(d,(e,b)));", "((a,b),c,d,e,f);")
    )
    assert poor.branches["probability"].max() < 0.05
    assert list(star.branches["probability"]) == [probability(infer(trees), "ab")]


@pytest.mark.parametrize("criterion", ["ml", "bayes"])
def test_a_constraint_binds_every_sampled_tree(criterion):
    trees = Newick("((a:1,b:1):1,c:2,(d:1,e:1):3);" * 5 + "((a:1,b:1):1,c:2,(d:1,f:1):3);")
    bound = Newick("((a,d),b,c,e,f);")
    assert probability(infer(trees, constraint=bound, criterion=criterion), "ad") == 1


def test_one_seed_gives_one_result_in_any_order_and_anywhere():
    lines = studies.simulate(studies.Design(taxa=40, studies=8), 2)[1].splitlines()

    def outcome(lines, **options):
        result = infer(Newick("".join(lines)), criterion="bayes", effort=0.1, **options)
        return result.topology.key, result.branches["probability"].tolist()

    with ProcessPoolExecutor(1) as pool:
        elsewhere = outcome(lines, executor=pool)
    assert outcome(lines, threads=1) == outcome(lines[::-1], threads=3) == elsewhere
    assert outcome(lines, seed=2) != elsewhere


def test_chains_are_resumed(tmp_path):
    trees = Newick("((a,b),c,(d,e)); ((a,c),b,(d,f));")
    first, second = (infer(trees, resume=tmp_path / "jobs") for _ in range(2))
    assert first.newick == second.newick
    assert any("2 of 2 chains" in remark for remark in second.notes.remarks)


def test_a_stopped_run_keeps_its_tree_and_says_that_it_has_no_probabilities():
    monitor = Monitor()
    monitor.stop()
    result = infer(Newick("((a,b),c,(d,e));"), criterion="bayes", monitor=monitor)
    assert result.summary["criterion"] == "rf"
    assert "posterior" not in result.summary
    assert any("before the branches had probabilities" in each for each in result.notes.warnings)


def test_the_bayesian_tree_takes_no_bootstrap():
    with pytest.raises(SupertreeError, match="does not go with"):
        infer(Newick("((a,b),c,(d,e));"), criterion="bayes", bootstrap=10)


@pytest.mark.parametrize("seed", range(40))
def test_odd_profiles_get_probabilities(seed, caplog):
    """Tiny trees, stars, copies, weights of zero, and lengths that are zero, huge or missing."""
    caplog.set_level(logging.CRITICAL)
    rng = random.Random(seed)
    lengths = rng.choice([[0], [0, 0, 1], [1e-30, 1e30], [1, 2, 3], [-1, 1], [1, 2, None]])
    names = "abcdefghi"[: rng.randint(4, 9)]

    def text(node):
        length = rng.choice(lengths)
        if isinstance(node, str):
            return node + f":{length}" * (length is not None)
        inner = ",".join(map(text, naive.tips(node) if rng.random() < 0.15 else node))
        return f"({inner}){rng.choice([0, 50, 100, ''])}" + f":{length}" * (length is not None)

    chosen = [names, *(rng.sample(names, rng.randint(2, len(names))) for _ in range(seed % 5))]
    trees = [text(strategies.random_tree(rng, list(each))) + ";" for each in chosen]
    trees.append("((a,b),(c,d));")
    weights = [1, *(rng.choice([0, 1e-9, 1, 1]) for _ in trees[2:]), 1]
    options = {"rooted": seed % 2, "criterion": "bayes", "exact_likelihood": seed % 7 == 0}
    result = infer(Newick("".join(trees)), weights=weights, effort=0, dates="no", **options)
    values = result.branches["probability"]
    assert len(values) == len(result.taxa) - 3 + seed % 2
    assert ((values >= 0) & (values <= 1)).all()
