"""Matrix representation with likelihood."""

import json
import random
import re
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scipy.optimize import minimize

import naive
import strategies
from mlsupertree import Newick, infer, score
from mlsupertree.methods.mrl.objective import MatrixLikelihood
from mlsupertree.monitor import Monitor
from mlsupertree.trees.surgery import collapse
from mlsupertree.trees.tree import NULL
from naive_cfn import naive_logs


def noisy(seed, num_taxa, num_trees, **settings):
    taxa = strategies.names(num_taxa, settings.get("rooted", False))
    truth = strategies.random_tree(random.Random(seed), taxa)
    return strategies.random_profile(seed, num_taxa, num_trees, truth=truth, moves=1, **settings)


def naive_matrix(profile):
    """The Baum-Ragan states, and the weight of each column."""
    columns, weights = [], []
    for tree, weight in zip(profile.trees, profile.weights, strict=True):
        for a, b in sorted(sorted(map(sorted, split)) for split in naive.splits(tree)):
            columns.append([0 if t in a else 1 if t in b else NULL for t in profile.taxa])
            weights.append(weight)
    return np.array(columns).T, np.array(weights)


def text(profile):
    return naive.newick(profile.trees)


@pytest.mark.parametrize(
    ("rooted", "polytomies"), [(False, 0), (True, 0), (False, 0.5), (False, 1)]
)
def test_the_score_is_the_likelihood_at_the_best_lengths(rooted, polytomies):
    profile = noisy(1, 8, 12, rooted=rooted, weighted=True)
    states, weights = naive_matrix(profile)
    best = infer(text(profile), criterion="mrp", rooted=rooted).topology
    tree = naive.to_tree(strategies.collapsed(random.Random(3), naive.nested(best), polytomies))
    assert (tree.num_nodes < best.num_nodes) == (polytomies > 0)

    objective = MatrixLikelihood(profile)
    fitted = objective.fitted(tree).tree()
    assert naive.splits(collapse(fitted, fitted.length == 0)) <= naive.splits(tree)

    def cost(lengths):
        return -weights @ naive_logs(replace(tree, length=lengths), states)

    length_of, taxa = naive.split_lengths(fitted), naive.leaves(tree)
    start = [max(length_of[frozenset([c, taxa - c])], 1e-9) for c in naive.clades(tree)[:-1]]
    assert objective.score(tree) == pytest.approx(-cost(start), abs=1e-4)
    assert minimize(cost, start, bounds=[(1e-9, 10)] * len(start)).fun > cost(start) - 1e-3


def test_infer_equals_brute_force():
    profile = noisy(1, 6, 8)
    objective = MatrixLikelihood(profile)
    best = max(objective.score(naive.to_tree(tree)) for tree in naive.all_trees(profile.taxa))
    result = infer(text(profile), criterion="mrl")
    assert result.score == pytest.approx(best, abs=1e-3)
    assert not result.summary["exact"]


def test_a_weight_counts_as_copies_on_any_scale():
    trees = list(map(naive.text, noisy(2, 12, 6).trees))
    copied = infer(Newick("\n".join(trees + trees[:1] * 2)), criterion="mrl")
    for unit in 1, 1e-6:
        weights = unit * np.array([3, 1, 1, 1, 1, 1])
        weighted = infer(Newick("\n".join(trees)), criterion="mrl", weights=weights)
        assert weighted.score / unit == pytest.approx(copied.score, abs=0.01)


def test_the_order_of_the_inputs_does_not_matter():
    trees = list(map(naive.text, noisy(3, 25, 10).trees))
    first, second = (infer(Newick("\n".join(t)), criterion="mrl") for t in (trees, trees[::-1]))
    assert first.newick == second.newick


def test_the_command_keeps_a_constraint_and_agrees_with_score(run):
    Path("in.nwk").write_text(text(noisy(4, 20, 10)).text)
    Path("c.nwk").write_text(constraint := "((t00,t19),(t07,t08),t03,t12);")
    options = "in.nwk", "--criterion", "mrl", "--summary"
    assert naive.rf(run("infer", *options, "free").stdout, constraint) > 1
    tree = run("infer", *options, "a", "--constraint", "c.nwk").stdout
    assert naive.displays(tree, constraint)
    run("score", *options, "b", "--tree", "-", stdin=tree)
    free, a, b = (json.loads(Path(name).read_text())["score"] for name in ("free", "a", "b"))
    assert free > a == b


def test_a_stopped_search_of_a_large_matrix_states_a_lower_bound(monkeypatch):
    monkeypatch.setattr("mlsupertree.methods.mrl.objective.QUICK_CELLS", 0)
    monitor, trees = Monitor(), Path(__file__).parents[1] / "examples" / "studies.nwk"
    monitor.stop()
    result = infer(trees, criterion="mrl", monitor=monitor)
    assert "roughly fitted" in result.summary["score_description"]
    closely = score(trees, tree=result, criterion="mrl")
    assert "roughly" not in closely.summary["score_description"]
    assert result.score < closely.score


def test_a_stopped_search_is_no_worse_than_its_start():
    trees = text(noisy(5, 20, 10))
    start = Newick(infer(trees, criterion="mrl").newick)
    monitor = Monitor()
    monitor.stop()
    result = infer(trees, criterion="mrl", start=start, monitor=monitor)
    assert result.summary["cut_short"]
    assert result.score >= score(trees, start, criterion="mrl").score - 1e-3


@pytest.mark.skipif(not shutil.which("iqtree2"), reason="needs IQ-TREE")
def test_the_likelihood_agrees_with_iqtree(tmp_path):
    profile = noisy(6, 20, 15)
    rows = ["".join(row) for row in np.array(list("01?"))[naive_matrix(profile)[0]]]
    fasta = "".join(f">{name}\n{row}\n" for name, row in zip(profile.taxa, rows, strict=True))
    (tmp_path / "m.fa").write_text(fasta)
    result = infer(text(profile), criterion="mrl")
    (tmp_path / "t.nwk").write_text(naive.text(result.topology))
    command = "iqtree2 -s m.fa -st BIN -m JC2 -te t.nwk -nt 1 -keep-ident -blmin 1e-9 -me 1e-5"
    subprocess.run(command.split(), cwd=tmp_path, check=True, capture_output=True)
    report = (tmp_path / "m.fa.iqtree").read_text()
    theirs = float(re.search(r"Log-likelihood of the tree: (\S+)", report)[1])
    assert result.score == pytest.approx(theirs, abs=0.01)
