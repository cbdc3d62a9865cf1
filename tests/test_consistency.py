"""Where each estimator converges, in exact expectation and in the experiments."""

import json
import math
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from multiprocessing import get_context

import numpy as np
import pytest
from scipy.stats import binomtest

import naive
from mlsupertree import Newick, SupertreeError, consistency
from mlsupertree.methods.mrp.objective import Parsimony
from mlsupertree.methods.quartets.objective import Quartets
from mlsupertree.methods.rf.objective import RobinsonFoulds
from mlsupertree.options import complete
from mlsupertree.search.engine import SearchOptions, search
from mlsupertree.simulation.trials import wilson_interval
from mlsupertree.splits.distances import rf_distances
from mlsupertree.trees.profile import Profile
from mlsupertree.trees.tree import ROOT
from naive_coalescent import ANOMALOUS, FIVE, coalescent_law
from naive_likelihood import C, S


@cache
def every_tree(taxa):
    return naive.to_profile(list(naive.all_trees(taxa)))


def in_the_limit(truth, beta):
    """Every tree, weighted by its probability under the exponential model."""
    every = every_tree(naive.leaves(truth))
    masses = np.exp(-beta * rf_distances(naive.to_tree(truth), every.trees))
    return Profile(every.trees, masses / masses.sum(), every.names)


def finds(criterion, profile, truth):
    found = search(criterion(profile), complete(SearchOptions, {"threads": 1}))
    return naive.splits(found.tree) == naive.splits(truth)


@pytest.mark.parametrize(
    ("criterion", "beta", "on_c", "on_s"),
    [
        (Parsimony, 0, 627 / 105, 621 / 105),
        (Parsimony, 0.1, 5.853779, 5.821326),
        (Parsimony, 0.5, 5.125183, 5.283549),
        (RobinsonFoulds, 0.1, 5.076458, 5.011553),
    ],
)
def test_expected_scores_when_the_caterpillar_is_true(criterion, beta, on_c, on_s):
    objective = criterion(in_the_limit(C, beta))
    scores = [objective.score(naive.to_tree(tree)) for tree in (C, S)]
    assert scores == pytest.approx([on_c, on_s], abs=1e-6)


@pytest.mark.parametrize(
    ("truth", "rf_threshold", "mrp_threshold"),
    [
        (C, 0.200070, 0.200070),
        (S, 0, 0),
        ("((a,b),c,(d,(e,(f,g))));", 0.300423, 0.259788),
        ("(((a,b),c),(d,e),(f,g));", 0, 0),
        ("((a,b),c,(d,(e,(f,(g,h)))));", 0.437620, 0.368087),
        ("((((a,b),c),d),(e,f),(g,h));", 0.374880, 0.378410),
        ("(((a,b),c),((d,e),f),(g,h));", 0.232929, 0.268574),
        ("(((a,b),(c,d)),(e,f),(g,h));", 0, 0),
    ],
)
def test_the_rf_median_and_mrp_fail_below_a_threshold(truth, rf_threshold, mrp_threshold):
    for criterion, threshold in (RobinsonFoulds, rf_threshold), (Parsimony, mrp_threshold):
        assert finds(criterion, in_the_limit(truth, threshold + 1e-3), truth)
        assert not threshold or not finds(criterion, in_the_limit(truth, threshold - 1e-3), truth)
    assert finds(Quartets, in_the_limit(truth, 0.02), truth)


@pytest.mark.parametrize(
    ("species", "rooted", "tree", "probability", "rf", "differing"),
    [
        (ANOMALOUS, True, "(((a,b),c),d);", 0.086291, 3.009979, 2.501437),
        (ANOMALOUS, True, "((a,b),(c,d));", 0.131571, 2.943307, 2.541039),
        (ANOMALOUS, True, "((a,c),(b,d));", 0.100479, 3.195818, 2.729480),
        (ANOMALOUS, True, "(((a,b),d),c);", 0.084230, 3.037990, 2.541039),
        (FIVE, False, "((a,b),c,(d,e));", 0.078814, 3.048822, 3.139837),
        (FIVE, False, "((a,b),e,(c,d));", 0.120695, 3.026916, 3.237378),
        (FIVE, False, "((a,c),e,(b,d));", 0.105231, 3.155385, 3.381311),
        (FIVE, False, "((a,b),d,(c,e));", 0.075323, 3.117660, 3.237378),
    ],
)
def test_expectations_in_the_anomaly_zone(species, rooted, tree, probability, rf, differing):
    law = coalescent_law(species, rooted)
    tree = naive.rooted(tree) if rooted else naive.nested(tree)
    taxa = naive.leaves(tree)
    genes = naive.to_profile([naive.from_splits(taxa, splits) for splits in law], [*law.values()])
    total = math.comb(4, 3) if ROOT in taxa else math.comb(5, 4)
    found = (
        law[frozenset(naive.splits(tree))],
        RobinsonFoulds(genes).score(naive.to_tree(tree)),
        total - Quartets(genes).score(naive.to_tree(tree)),
    )
    assert found == pytest.approx((probability, rf, differing), abs=1e-6)
    assert finds(Quartets, genes, naive.rooted(species) if rooted else species)
    assert not finds(RobinsonFoulds, genes, naive.rooted(species) if rooted else species)


@pytest.mark.parametrize(
    ("experiment", "size", "truth", "decoy", "consistent"),
    [
        ("mrp", 20_000, "(a,b,(c,(d,(e,f))));", "(a,b,((c,d),(e,f)));", "exact-ml"),
        ("lineage-sorting", 100_000, "(((a,b),c),d);", "((a,b),(c,d));", "triplet"),
        ("long-branch", 200_000, "(a,b,(c,d));", "(a,(b,d),c);", "cfn-ml logdet-quartets"),
    ],
)
def test_the_ready_experiments_show_their_theorems(experiment, size, truth, decoy, consistent):
    result = consistency(experiment=experiment, sizes=[size], replicates=2, threads=1)
    for row in result.table.rows():
        right = row["estimator"] in consistent.split()
        assert (row["usual_estimate"], row["usual_share"]) == (truth if right else decoy, 1)
        assert (row["share"], row["mean_error"] == 0) == (right, right)
        assert result.needed[row["model"], row["estimator"]] == (size if right else None)


def test_ties_favour_no_tree():
    """One rooted triplet of four taxa leaves five trees tied, whichever of them is true."""
    for truth in "(((a,b):9,c):9,d);", "(((d,c):9,b):9,a);":
        options = {"subsets": ["abc", "bcd"], "rooted": True, "estimators": "rf-median"}
        result = consistency(tree=Newick(truth), sizes=[1], replicates=60, threads=1, **options)
        assert result.table["share"][0] < 0.5


def test_a_sampling_that_cannot_decide_is_never_enough():
    tree = Newick("((((a,b):3,c):3,d):3,(e,f):3);")
    options = {"sizes": "2,50", "replicates": 12, "estimators": ["quartet"], "threads": 1}
    whole = consistency(tree=tree, **options)
    assert whole.table["share"][-1] == 1 and whole.needed["coalescent", "quartet"] in (2, 50)
    sparse = consistency(tree=tree, subsets=["acde", "bcdf"], **options)
    assert sparse.needed == {("coalescent", "quartet"): None}


def test_genes_can_be_summarised_or_concatenated():
    options = {"model": "coalescent-cfn", "missing": 0.1, "sizes": [40], "replicates": 2}
    tree = Newick("(((a:1,b:1):2,c:3):2,(d:2,e:2):3);")
    table = consistency(tree=tree, estimators="quartet,logdet-nj,parsimony", **options).table
    assert table["share"] == [1, 1, 1]


def test_results_ignore_where_trials_run_and_can_be_resumed(tmp_path):
    options = {"taxa": 7, "scale": 0.5, "sizes": "3,9", "replicates": 4}
    expected = consistency(threads=1, **options).table.columns
    consistency(resume=tmp_path / "trials", **{**options, "replicates": 2})
    resumed = consistency(resume=tmp_path / "trials", threads=3, **options)
    assert resumed.table.columns == expected and "4 of 8" in resumed.notes.remarks[0]
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        assert consistency(executor=pool, **options).table.columns == expected


@pytest.mark.parametrize(("successes", "trials"), [(0, 40), (1, 1), (17, 50), (100, 100)])
def test_bands_are_wilson_intervals(successes, trials):
    expected = binomtest(successes, trials).proportion_ci(method="wilson")
    assert wilson_interval(successes, trials) == pytest.approx(tuple(expected))


def test_the_command_writes_a_table_a_plot_and_a_summary(run, tmp_path):
    arguments = "lineage-sorting --sizes 10,100 --replicates 3 --summary s.json"
    result = run("consistency", *arguments.split(), "--plot", "curves.svg")
    header, *rows = (line.split("\t") for line in result.stdout.splitlines())
    assert header[:3] == ["model", "estimator", "size"] and len(rows) == 2 * 3 * 2
    assert "triplet" in (tmp_path / "curves.svg").read_text()
    assert len(json.loads((tmp_path / "s.json").read_text())["table"]) == len(rows)


@pytest.mark.parametrize(
    ("options", "code"),
    [
        ({}, "no-true-tree"),
        ({"experiment": "mrp", "taxa": 9}, "fixed-model"),
        ({"experiment": "long-branch", "beta": 1}, "fixed-model"),
        ({"experiment": "mrp", "estimators": "cfn-ml"}, "bad-estimator"),
        ({"taxa": 9, "missing": 0.1, "estimators": "commonest"}, "bad-estimator"),
        ({"taxa": 9, "sizes": "1,000"}, "bad-option"),
        ({"taxa": 9, "sizes": [10**9]}, "too-large"),
        ({"taxa": 3}, "too-few-taxa"),
        ({"taxa": 9, "model": "cfn", "sites": 10}, "option-without-model"),
        ({"tree": Newick(FIVE), "subsets": ["abcd"]}, "unsampled-taxa"),
        ({"tree": Newick("((a,b,c):1,(d,e):1);")}, "unresolved-tree"),
    ],
)
def test_refusals(options, code):
    with pytest.raises(SupertreeError) as refusal:
        consistency(**options)
    assert refusal.value.code == code
