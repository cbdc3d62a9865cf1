import json
import random
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import naive
from mlsupertree import SupertreeError, compare, infer
from mlsupertree.methods.rf.likelihood import ExactLikelihood
from mlsupertree.uncertainty.topology_tests import resampling_tests, sign_test
from naive_likelihood import C, S
from strategies import names, random_sources, random_tree

FAR = naive.nested("((a,f),(b,e),(c,d))")


def test_the_sign_test_is_the_binomial():
    for wins, losses in (0, 0), (0, 5), (7, 3), (40, 60), (4900, 5100):
        assert sign_test(wins, losses) == pytest.approx(stats.binom.cdf(wins, wins + losses, 0.5))


def test_two_trees_give_the_normal_p_value():
    scores = np.random.RandomState(1).normal(size=(400, 2))
    lead = scores[:, 0] - scores[:, 1]
    scores[:, 0] += 1.5 * lead.std() / 20 - lead.mean()
    for values in resampling_tests(scores, 10_000, 1):
        assert values[1] == pytest.approx(stats.norm.sf(1.5), abs=0.012)


def test_results_do_not_depend_on_threads_order_or_repeated_trees():
    scores = np.random.RandomState(2).normal(size=(50, 3))
    first = np.array(resampling_tests(scores, 3000, 1))
    other = np.array(resampling_tests(scores[::-1, [0, 1, 2, 0]], 3000, 1, threads=2))
    assert (other == first[:, [0, 1, 2, 0]]).all()


def test_each_test_holds_its_error_rate():
    """Two equally good trees, and a poor one. The rate at 10% is known to about 2%."""
    rng, rejected = np.random.RandomState(3), np.zeros(4)
    for seed in range(250):
        scores = rng.normal(size=(60, 3)) - [0, 0, 1]
        tests, wins = resampling_tests(scores, 400, seed), (scores[:, 0] > scores[:, 1]).sum()
        rejected += (
            np.array([tests.kh[0], tests.sh[0], tests.au[0], sign_test(wins, 60 - wins)]) < 0.1
        )
    assert (rejected / 250 < 0.15).all()
    assert (rejected / 250 > 0.02).all()


def test_the_command(run):
    Path("in.nwk").write_text("\n".join(map(naive.text, [C] * 10 + [S] * 11)))
    Path("rivals.nwk").write_text("\n".join(map(naive.text, [S, C, FAR])))
    files = "--consel", "x.mt", "--scores", "x.tsv", "--summary", "s.json"
    done = run("compare", "in.nwk", "--candidates", "rivals.nwk", "--beta", 0.5, *files)
    assert len(done.stdout.splitlines()) == 4
    median, best, far = json.loads(Path("s.json").read_text())["trees"]
    assert (best["delta"], best["log_likelihood"]) == (0, pytest.approx(-59.645350))
    assert (median["wins"], median["losses"], far["losses"]) == (11, 10, 21)
    for test in "p_kh", "p_sh", "p_au", "p_winning_sites":
        assert far[test] < 0.001 and median[test] > 0.3
    assert Path("x.mt").read_text().startswith("3 21\n")
    totals = np.loadtxt("x.mt", skiprows=1).sum(axis=1)
    assert totals == pytest.approx([row["log_likelihood"] for row in (median, best, far)])
    assert len(Path("x.tsv").read_text().splitlines()) == 22


def test_a_few_inputs_that_agree_prove_little():
    result = compare(naive.newick([C] * 3), candidates=naive.newick([C, S, C]))
    for test in "p_kh", "p_sh", "p_au", "p_winning_sites":
        assert list(result.table[test]) == pytest.approx([1, 1 / 8, 1])
    assert "exact" in result.notes.warnings[0]


@pytest.mark.parametrize(
    "options", [{"criterion": "mrp"}, {"metric": "quartet"}, {"metric": "spr"}]
)
def test_other_criteria(options):
    result = compare(naive.newick([C] * 30 + [S] * 3), candidates=naive.newick([S, C]), **options)
    assert "log_likelihood" not in result.table.columns
    assert result.table["delta"][0] > 0 == result.table["delta"][1]
    assert result.table["p_au"][0] < 0.001


@pytest.mark.parametrize(
    ("clade", "verdict"), [("a,b", "supported"), ("a,c", "rejected"), ("c,d", "undecided")]
)
def test_monophyly(clade, verdict):
    result = compare(naive.newick([C] * 10 + [S] * 11), clade=clade)
    assert result.fields["monophyly"]["verdict"] == verdict


@pytest.mark.parametrize("seed", range(6))
def test_the_best_trees_with_and_without_a_clade(seed):
    rng = random.Random(seed)
    truth = random_tree(rng, names(6))
    sources = random_sources(rng, names(6), 9, missing=0.1, truth=truth, moves=1)
    split = min(naive.splits(truth), key=lambda sides: sorted(map(sorted, sides)))
    result = compare(
        naive.newick(sources), clade=sorted(min(split, key=min)), beta=0.7, resamples=100
    )
    objective = ExactLikelihood(naive.to_profile(sources), 0.7)
    for row, wanted in enumerate([True, False]):
        allowed = [t for t in naive.all_trees(names(6)) if (split in naive.splits(t)) == wanted]
        best = max(objective.score(naive.to_tree(tree)) for tree in allowed)
        assert result.table["log_likelihood"][row] == pytest.approx(best)
        assert (split in naive.splits(result.trees[row])) == wanted


@pytest.mark.parametrize("options", [{}, {"criterion": "mrp"}, {"metric": "quartet"}])
def test_a_clade_among_many_taxa(options):
    rng = random.Random(1)
    sources = random_sources(rng, names(30), 20, truth=random_tree(rng, names(30)), moves=2)
    free = infer(naive.newick(sources), **options)
    side = next(c for c in naive.clades(free.topology) if 3 < len(c) < 20)
    result = compare(naive.newick(sources), clade=sorted(side), resamples=100, **options)
    split = frozenset([side, frozenset(names(30)) - side])
    assert [split in naive.splits(tree) for tree in result.trees] == [True, False]


@pytest.mark.parametrize(
    ("options", "code"),
    [
        ({}, "nothing-to-compare"),
        ({"candidates": naive.newick([C])}, "one-candidate"),
        ({"candidates": naive.newick([C, "((a,b),c,d,e,f)"])}, "unresolved-candidate"),
        ({"clade": "a"}, "trivial-clade"),
        ({"clade": "a,z"}, "unknown-clade"),
    ],
)
def test_refusals(options, code):
    with pytest.raises(SupertreeError) as caught:
        compare(naive.newick([C, S]), **options)
    assert caught.value.code == code
