import json
import math
import random
from pathlib import Path

import pytest

import naive
import naive_likelihood
from mlsupertree import Newick, SupertreeError, infer, score, simulate
from mlsupertree.methods.rf.likelihood import ExactLikelihood
from mlsupertree.trees import surgery
from mlsupertree.trees.topology import Topology
from naive_likelihood import C, S
from strategies import names, random_sources, random_tree


def test_the_median_and_the_most_likely_tree_differ(run):
    Path("in.nwk").write_text("\n".join(map(naive.text, [C] * 10 + [S] * 11)))
    for extra, tree, distance, value in [
        ([], S, 20, -59.682388),
        (["--exact-likelihood"], C, 22, -59.645350),
    ]:
        done = run("infer", "in.nwk", "--beta", 0.5, "--summary", "s.json", *extra)
        summary = json.loads(Path("s.json").read_text())
        assert naive.splits(done.stdout) == naive.splits(tree)
        assert (summary["beta"], summary["score"]) == (0.5, distance)
        assert summary["log_likelihood"] == pytest.approx(value, abs=1e-6)
        assert summary["exact"] == (not extra)


def test_weights_scale_beta():
    trees = Newick(f"[&W 1] {naive.text(C)} [&W 1.04] {naive.text(S)} [&W 0] ((a,f),(b,e),(c,d));")
    assert infer(trees, beta=0.5).log_likelihood == pytest.approx(-5.655462, abs=1e-6)
    best = infer(trees, beta=0.5, exact_likelihood=True)
    assert best.log_likelihood == pytest.approx(-5.595737, abs=1e-6)
    assert sum(best.sources["log_likelihood"]) == pytest.approx(best.log_likelihood)


@pytest.mark.parametrize("exact", [False, True])
def test_beta_has_an_answer_at_both_ends(exact):
    summary = infer(naive.newick([C, C]), exact_likelihood=exact).summary
    assert (summary["beta"], summary["log_likelihood"]) == ("infinity", 0)
    flat = infer(naive.newick(naive.all_trees("abcde")), exact_likelihood=exact)
    assert (flat.beta, flat.log_likelihood) == (0, pytest.approx(-15 * math.log(15)))


def test_only_a_binary_tree_under_rf_has_a_likelihood():
    assert score(naive.newick([C, S]), Newick("((a,b),c,d,e,f);")).summary["log_likelihood"] is None
    assert "log_likelihood" not in infer(naive.newick([C, S]), criterion="mrp").summary
    for options in {"criterion": "mrp", "beta": 0}, {"metric": "spr", "exact_likelihood": True}:
        with pytest.raises(SupertreeError, match="`metric` rf"):
            infer(naive.newick([C, S]), **options)


@pytest.mark.parametrize("seed", range(6))
def test_the_climb_finds_the_best_of_all_trees(seed):
    rng, rooted = random.Random(seed), seed % 2 == 1
    taxa = names(6 - rooted, rooted)
    sources = random_sources(rng, taxa, 8, missing=0.05, polytomies=0.2)
    result = infer(naive.newick(sources), rooted=rooted, beta=0.2, exact_likelihood=True)
    by_enumeration = sum(naive_likelihood.log_likelihood(result.topology, t, 0.2) for t in sources)
    assert result.log_likelihood == pytest.approx(by_enumeration)
    objective = ExactLikelihood(result.profile, 0.2)
    best = max(objective.score(naive.to_tree(tree)) for tree in naive.all_trees(taxa))
    assert result.log_likelihood == pytest.approx(best)


@pytest.mark.parametrize("seed", range(6))
def test_the_screened_climb_leaves_no_better_nni(seed):
    rng = random.Random(seed)
    truth = random_tree(rng, names(20))
    sources = random_sources(
        rng, names(20), 70 if seed > 3 else 12, truth=truth, moves=4, polytomies=seed % 3 / 5
    )
    result = infer(naive.newick(sources), exact_likelihood=True, threads=1)
    assert result.log_likelihood >= infer(naive.newick(sources), threads=1).log_likelihood
    objective, topology = ExactLikelihood(result.profile, result.beta), Topology.of(result.topology)
    for joint in topology.joints:
        for subtree in topology.links[joint]:
            for move in topology.moves(joint, subtree, 1):
                assert objective.score(topology.moved(move).tree()) < result.log_likelihood + 1e-7


def test_skipping_futile_moves_among_many_polytomies_loses_nothing(monkeypatch):
    trees = simulate(taxa=16, count=120, missing=0.1, scale=2).trees
    text = Newick(surgery.collapse(trees, trees.length < 1.5).newick)
    quick = infer(text, exact_likelihood=True).summary["log_likelihood"]
    monkeypatch.setattr("mlsupertree.methods.rf.likelihood.MANY_SOURCES", 1000)
    assert quick == pytest.approx(infer(text, exact_likelihood=True).summary["log_likelihood"])
