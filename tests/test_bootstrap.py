import json
import random
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import naive
from mlsupertree import Monitor, Newick, SupertreeError, infer, species_tree
from mlsupertree.commands.uncertainty import REPLICATES
from mlsupertree.jobs import job_seed
from mlsupertree.uncertainty.bootstrap import draw_counts, population
from naive_likelihood import C, S
from strategies import names, random_sources, random_tree

RNG = random.Random(4)
NOISY = random_sources(RNG, names(14), 12, truth=random_tree(RNG, names(14)), moves=2)


def support(result):
    """By the smaller side of each split."""
    taxa, clades = set(result.profile.taxa), naive.clades(result.topology)
    return {
        "".join(sorted(min(clades[node], taxa - clades[node], key=len))): value
        for node, value in zip(result.branch_nodes, result.branches["support"], strict=True)
    }


def test_support_is_the_binomial_chance_of_a_majority():
    values = support(infer(naive.newick([C, S, S]), bootstrap=300, threads=1))
    assert values == {"ab": 1, "ef": 1, "cd": pytest.approx(20 / 27, abs=0.08)}


def test_what_no_input_resolves_gets_only_chance_support():
    values = support(infer(Newick(3 * "((a,b),c,d,(e,f));"), bootstrap=150, threads=1))
    assert sorted(values.values()) == [pytest.approx(1 / 3, abs=0.12), 1, 1]


@pytest.mark.parametrize("rooted", [False, True])
def test_replicates_that_lose_taxa_or_overlap_count_where_they_can(rooted):
    ladder = "a"
    for name in "bcdefghijklm":
        ladder = (ladder, name)
    windows = [naive.restrict(ladder, set("abcdefghijklm"[i : i + 5])) for i in range(0, 9, 2)]
    result = infer(naive.newick(windows), rooted=rooted, bootstrap=40, threads=1)
    found, nodes = result.bootstrap, result.branch_nodes
    assert len(found.trees) > found.replicate[-1] + 1 == 40
    assert found.trees.num_tips.min() < 13
    assert 0 < found.deciding[nodes].min() < 40
    for tree in found.trees:  # Each holds what one of its inputs says, in full.
        assert any(
            naive.leaves(source) <= naive.leaves(tree) and naive.rf(tree, source) == 0
            for source in result.profile.trees
        )
    assert np.mean(result.branches["support"]) > 0.8


def test_one_seed_gives_one_result_anywhere_and_in_any_order():
    def outcome(trees=NOISY, **options):
        result = infer(naive.newick(trees), bootstrap=8, runs=3, **options)
        return result.newick, result.fields["run_scores"], result.bootstrap.trees.taxon.tolist()

    with ProcessPoolExecutor(1) as processes:
        first = outcome(threads=1)
        assert first == outcome(threads=2) == outcome(NOISY[::-1]) == outcome(executor=processes)
    assert first != outcome(seed=2)


@pytest.mark.parametrize(
    "options",
    [
        {"criterion": "mrp"},
        {"criterion": "mrl"},
        {"metric": "triplet"},
        {"metric": "spr"},
        {"exact_likelihood": True},
    ],
)
def test_every_criterion(options):
    trees = Newick(5 * "((a,b),(c,(d,e)));((a,b),(c,(d,f)));" + "((a,c),(b,((d,e),f)));")
    values = support(infer(trees, bootstrap=5, threads=1, **options))
    assert values["ab"] == 1


@pytest.mark.parametrize("weighting", ["support", "hybrid"])
def test_a_species_tree_keeps_its_quartet_weights_and_gene_copies(weighting):
    weak = "((a:.1,c:.1)1:.1,b:.1,(d:.1,e:.1)100:.1);"
    strong = "(((a:.1,a:.1)100:.1,b:.1)100:.1,c:.1,(d:.1,e:.1)100:.1);"
    trees = Newick(20 * weak + 10 * strong)
    result = species_tree(trees, weighting=weighting, multi_copy=True, bootstrap=10)
    assert support(result) == {"ab": 1, "de": 1}


def test_a_stopped_bootstrap_says_so():
    monitor = Monitor()
    monitor.stop()
    result = infer(naive.newick(NOISY), bootstrap=5, monitor=monitor)
    assert result.bootstrap is None
    assert "not bootstrap values" in result.notes.warnings[-1]


def test_a_run_resumes_and_refuses_other_inputs(run, tmp_path):
    Path("in.nwk").write_text("\n".join(map(naive.text, NOISY)))
    common = "infer", "in.nwk", "--runs", 2, "--resume", tmp_path / "jobs"
    run(*common, "--bootstrap", 3)
    resumed = run(*common, "--bootstrap", 6, "--replicates", "r.nwk", "--summary", "s.json")
    assert "3 of 6 replicates" in resumed.stderr
    assert resumed.stdout == run("infer", "in.nwk", "--runs", 2, "--bootstrap", 6).stdout
    assert Path("r.nwk").read_text().count(";") == 6
    assert str(tmp_path) not in json.dumps(json.loads(Path("s.json").read_text()))
    for other in ["--seed", 2], ["--criterion", "mrp"], ["--effort", 2], ["--rooted"]:
        refused = run(*common, *other)
        assert (refused.exit_code, refused.stdout) == (1, "")
        assert "other inputs or parameters" in refused.stderr
    with pytest.raises(SupertreeError, match="needs `bootstrap`"):
        infer("in.nwk", metric="quartet", resume="unused")


def test_the_exact_likelihood_takes_a_repeated_draw_as_copies():
    trees = [C] * 10 + [S] * 11
    options = {"exact_likelihood": True, "beta": 0.5, "threads": 1}
    result = infer(naive.newick(trees), bootstrap=30, **options)
    voters = population(result.profile)
    for index, found in enumerate(result.bootstrap.trees):
        counts = draw_counts(voters, result.profile.studies, job_seed(1, REPLICATES, index))
        assert naive.rf(found, C if counts[:10].sum() >= 10 else S) == 0


def test_a_constraint_lends_no_branch_support():
    trees = Newick(20 * "(((A,B),X),C,(D,E));")
    result = infer(trees, constraint=Newick("((A,C),B,D,E);"), bootstrap=10, threads=1)
    true = naive.splits("(((A,B),X),C,(D,E));")
    taxa, tree = naive.leaves(result.topology), result.topology
    for clade, support in zip(naive.clades(tree), tree.support, strict=True):
        if 1 < len(clade) < len(taxa) - 1:
            assert support == (frozenset([clade, taxa - clade]) in true)
    assert all(not naive.rf(one, "((A,C),B,D);") for one in result.bootstrap.trees)
