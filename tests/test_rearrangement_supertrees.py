"""`infer` and `score` under the NNI, SPR and TBR metrics."""

import json
import random

import numpy as np
import pytest

import naive
import strategies
from mlsupertree import Newick, SupertreeError, infer, score, simulate
from mlsupertree.methods.rearrangements.objective import Rearrangements
from mlsupertree.monitor import Monitor

METRICS = [("nni", False), ("spr", False), ("tbr", False), ("spr", True)]
LADDER = "(((((((a,b),c),d),e),f),g),h);"
# One long transfer: many splits, but one SPR move.
TRANSFER = "(((((((h,a),b),c),d),e),f),g);"


def text_of(profile):
    pairs = zip(profile.weights, profile.trees, strict=True)
    return Newick("\n".join(f"[&W {weight}] {naive.text(tree)}" for weight, tree in pairs))


@pytest.mark.parametrize(("criterion", "rooted"), METRICS)
@pytest.mark.parametrize("seed", range(4))
def test_the_search_finds_the_best_of_all_small_trees(criterion, rooted, seed):
    profile = strategies.random_profile(
        seed, 6 - rooted, 7, rooted=rooted, weighted=True, polytomies=0.1, missing=0.1
    )
    objective = Rearrangements(profile, criterion)
    best = min(objective.score(naive.to_tree(tree)) for tree in naive.all_trees(profile.taxa))
    result = infer(text_of(profile), metric=criterion, rooted=rooted, threads=1)
    assert result.score == best
    assert result.summary["score_is_exact"] and result.summary["exact"]
    climbed = infer(text_of(profile), metric=criterion, rooted=rooted, threads=1, effort=0.01)
    assert climbed.score == best and not climbed.summary["exact"]
    assert "log_likelihood" not in result.summary


def test_a_transfer_costs_one_move_and_weights_multiply():
    trees, options = Newick(f"[&W 2.5] {TRANSFER} {LADDER} (a,b,c,d,e);"), {"rooted": True}
    spr = score(trees, Newick(LADDER), metric="spr", **options)
    assert (spr.score, spr.summary["moves"]) == (2.5, "rooted-spr")
    assert spr.sources["distance_lower"].tolist() == [1, 0, 0]
    assert score(trees, Newick(LADDER), metric="nni", **options).score == 2.5 * 6


def test_the_climb_improves_on_the_rf_tree_whatever_the_order_and_threads():
    lines = simulate(taxa=14, count=60, scale=0.4, rooted=True, missing=0.1).text.split()
    options = {"metric": "spr", "rooted": True}
    result = infer(Newick("".join(lines)), threads=1, **options)
    median = infer(Newick("".join(lines)), rooted=True)
    assert result.score < score(Newick("".join(lines)), Newick(median.newick), **options).score
    random.Random(1).shuffle(lines)
    again = infer(Newick("".join(lines)), threads=3, **options)
    assert naive.splits(again.topology) == naive.splits(result.topology)


@pytest.mark.parametrize("metric", ["nni", "spr", "tbr"])
def test_a_bound_is_never_given_as_exact_and_the_start_is_never_lost(metric):
    trees = Newick(simulate(taxa=25, count=8, scale=0.1).text)
    options = {"metric": metric, "distance_effort": 300}
    result = infer(trees, effort=0.003, threads=1, **options)
    summary, sources = result.summary, result.sources
    assert summary["score_lower"] < summary["score_upper"] == summary["score"]
    assert not summary["score_is_exact"] and "upper bound" in " ".join(summary["warnings"])
    assert "used all its steps" in " ".join(summary["remarks"])
    bounded = np.count_nonzero(sources["distance_lower"] < sources["distance_upper"])
    assert summary["num_bounded_inputs"] == bounded
    assert score(trees, Newick(result.newick), **options).score == result.score
    again = infer(trees, start=Newick(result.newick), effort=0.003, seed=2, threads=1, **options)
    assert again.score <= result.score


@pytest.mark.parametrize("source", [LADDER, "((((a,b),c),g),h);"])
def test_the_constraint_holds(source):
    result = infer(Newick(source * 2), metric="tbr", constraint=Newick("((a,g),(b,h));"))
    assert naive.splits("((a,g),(b,h));") <= naive.splits(
        naive.restrict(result.topology, set("abgh"))
    )
    assert result.score == 2


def test_the_command_writes_extended_trees(run, tmp_path):
    sources = [LADDER, LADDER, "(((h,a),c),(e,g));", "((a,c),b);", "((a,e,f),b,d);"]
    (tmp_path / "in.nwk").write_text("\n".join(sources))
    options = "--metric spr --rooted --summary s.json --extended-trees out.nwk".split()
    assert run("infer", "in.nwk", *options, "-o", "tree.nwk").exit_code == 0
    for whole, source in zip((tmp_path / "out.nwk").read_text().split(), sources, strict=True):
        source = naive.rooted(source)
        assert naive.leaves(whole) == set("abcdefgh")
        pruned = naive.restrict(naive.rooted(whole), naive.leaves(source))
        assert naive.splits(pruned) == naive.splits(source)
    extended = score(tmp_path / "out.nwk", tmp_path / "tree.nwk", metric="spr", rooted=True)
    assert extended.score == json.loads((tmp_path / "s.json").read_text())["score"] > 0


@pytest.mark.parametrize("metric", ["rf", "nni"])
def test_only_spr_and_tbr_extend(metric):
    with pytest.raises(SupertreeError) as refusal:
        infer(Newick(LADDER), metric=metric, extend=True)
    assert refusal.value.code == "extend-without-spr"


@pytest.mark.parametrize("metric", ["nni", "spr", "tbr"])
def test_the_quick_bounds_after_a_stop_hold_the_distances(metric, monkeypatch):
    monkeypatch.setattr("mlsupertree.methods.rearrangements.distances.GRACE_STEPS", -1)
    trees, monitor = text_of(strategies.random_profile(3, 11, 12, moves=3)), Monitor()
    monitor.stop()
    hurried = infer(trees, metric=metric, monitor=monitor)
    monkeypatch.undo()
    careful = score(trees, tree=hurried, metric=metric)
    assert "The run was stopped early" in "".join(hurried.notes.warnings)
    assert "stopped early" not in "".join(careful.notes.warnings)
    for side, sign in ("distance_lower", 1), ("distance_upper", -1):
        assert (sign * (np.subtract(careful.sources[side], hurried.sources[side])) >= 0).all()
