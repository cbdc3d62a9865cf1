"""Each simulator against the enumeration of its model, and the command around them."""

import json
import math
from collections import Counter

import numpy as np
import pytest
from scipy.stats import chisquare, kstest

import naive
from mlsupertree import Newick, SupertreeError, gene_trees, simulate
from mlsupertree.simulation.trees import yule_tree
from mlsupertree.trees.topologies import topologies
from mlsupertree.trees.tree import ROOT
from naive_coalescent import ANOMALOUS, FIVE, coalescent_law


def exponential_law(centre, taxa, beta):
    every = [frozenset(naive.splits(tree)) for tree in naive.all_trees(taxa)]
    masses = [math.exp(-beta * len(splits ^ centre)) for splits in every]
    return {splits: mass / sum(masses) for splits, mass in zip(every, masses, strict=True)}


def assert_fits(forest, law):
    kinds = topologies(forest)
    seen = {
        frozenset(naive.splits(forest[first])): count
        for first, count in zip(kinds.first, kinds.counts, strict=True)
    }
    assert seen.keys() <= law.keys() and sum(seen.values()) == len(forest)
    expected = [len(forest) * p for p in law.values()]
    assert chisquare([seen.get(splits, 0) for splits in law], expected).pvalue > 0.001


@pytest.mark.parametrize(("species", "rooted"), [(ANOMALOUS, True), (FIVE, False), (FIVE, True)])
def test_gene_trees_fit_the_coalescent(species, rooted):
    drawn = simulate(tree=Newick(species), rooted=rooted, count=100_000)
    assert_fits(drawn.trees, coalescent_law(species, rooted))


def test_gene_trees_with_error_fit_the_dual_error_model():
    law = Counter()
    for gene, p in coalescent_law(ANOMALOUS, True).items():
        law.update({t: p * q for t, q in exponential_law(gene, [ROOT, *"abcd"], 0.7).items()})
    assert_fits(simulate(tree=Newick(ANOMALOUS), rooted=True, beta=0.7, count=100_000).trees, law)


def test_a_subset_of_gene_trees_is_the_pruned_coalescent():
    drawn = simulate(tree=Newick(FIVE), rooted=True, subsets=["acd"], count=50_000).trees
    other = math.exp(-0.05) / 3
    law = {"((a,c),d);": 1 - 2 * other, "((a,d),c);": other, "((c,d),a);": other}
    assert_fits(drawn, {frozenset(naive.splits(naive.rooted(t))): p for t, p in law.items()})


@pytest.mark.parametrize(("rooted", "subsets"), [(0, ["abcdef", "acefg"]), (1, ["abde", "bcdfg"])])
def test_error_acts_on_each_subset_in_turn(rooted, subsets):
    truth = "(((a,b),c),((d,e),(f,g)));"
    options = {"model": "exponential", "beta": 0.4, "rooted": rooted, "subsets": subsets}
    drawn = simulate(tree=Newick(truth), count=80_000, **options).trees
    for turn, subset in enumerate(subsets):
        taxa = [ROOT] * rooted + list(subset)
        centre = naive.splits(naive.restrict(naive.rooted(truth), set(taxa)))
        assert_fits(drawn.take(np.arange(turn, 80_000, 2)), exponential_law(centre, taxa, 0.4))


def test_two_lineages_meet_an_exponential_time_after_their_species_do():
    drawn = simulate(tree=Newick("((a:1,b:3):0.5,c:2);"), rooted=True, count=1500).trees
    paths = [naive.path_lengths(tree) for tree in drawn]
    for pair, apart in ((("a", "b"), 4), (("a", "c"), 3.5)):
        assert kstest([(path[pair] - apart) / 2 for path in paths], "expon").pvalue > 0.001


def test_yule_trees_are_ultrametric_and_a_third_of_those_on_four_taxa_are_balanced():
    trees = [yule_tree(4, seed) for seed in range(1800)]
    counts = Counter(naive.nested(tree) for tree in trees)
    expected = [100 * (2 if all(isinstance(c, tuple) for c in tree) else 1) for tree in counts]
    assert len(counts) == 15 and chisquare(list(counts.values()), expected).pvalue > 0.001
    tree, depth = yule_tree(2000, 1), np.zeros(3999)
    for node in range(3997, -1, -1):
        depth[node] = depth[tree.parent[node]] + tree.length[node]
    assert np.ptp(depth[tree.taxon >= 0]) < 1e-9
    assert np.nanmean(tree.length) == pytest.approx(0.5, rel=0.1)


def test_characters_change_at_the_scaled_rate():
    tree = Newick("(a:1,b:2,(c:1,d:1):3);")
    (rows,) = simulate(tree=tree, model="cfn", scale=0.05, sites=100_000).alignments
    differing = np.mean([x != y for x, y in zip(rows["a"], rows["c"], strict=True)])
    assert differing == pytest.approx((1 - math.exp(-2 * 0.25)) / 2, abs=0.005)


def test_missing_taxa_leave_at_least_four():
    assert simulate(taxa=50, missing=0.3, count=400).trees.num_tips.mean() == pytest.approx(
        35, 0.02
    )
    assert set(simulate(taxa=50, missing=1).trees.num_tips) == {4}
    assert set(simulate(tree=Newick(FIVE), subsets=["abc"], missing=1).trees.num_tips) == {3}


@pytest.mark.parametrize(
    "options",
    [
        {"beta": 1.0, "missing": 0.2},
        {"model": "exponential", "beta": 1.0, "rooted": True},
        {"model": "coalescent-cfn", "sites": 20, "missing": 0.2},
    ],
)
def test_one_seed_gives_one_result_and_a_greater_count_adds_to_it(options):
    few = simulate(taxa=9, count=7, **options).text
    assert simulate(taxa=9, count=20, **options).text.startswith(few)
    assert simulate(taxa=9, count=7, seed=2, **options).text != few


def test_batches_do_not_repeat_each_other():
    assert len(topologies(simulate(taxa=3000, count=200).trees).first) == 200


def test_gene_trees_reads_the_alignments_back(run, tmp_path):
    (tmp_path / "species.nwk").write_text("(('a x':1,b:1):1,((c:1,d:1):1,e:2):1);")
    options = "--model coalescent-cfn --count 3 --sites 30000 --true-gene-trees genes.nwk -o a.phy"
    assert run("simulate", "--tree", "species.nwk", *options.split()).exit_code == 0
    genes = (tmp_path / "genes.nwk").read_text().replace("'a x'", "a_x").split()
    found = gene_trees(tmp_path / "a.phy").trees
    assert [naive.splits(tree) for tree in found] == [naive.splits(gene) for gene in genes]


@pytest.mark.parametrize(
    "text",
    [
        "Homo_sapiens,b,c\nb,c,d,e\n",
        "\ufeffHomo sapiens\tb\tc\t\r\nb\tc\td\te\r\n\r\n",
        "# two studies\nHomo_sapiens b c\n  b c d e",
        '"Homo sapiens";"b";"c";\nb, c, d, e\n',
    ],
)
def test_subsets_as_people_save_them(tmp_path, text):
    tree = Newick("((Homo_sapiens,b):1,(c,(d,e):1):1);")
    (tmp_path / "subsets.txt").write_text(text, encoding="utf-8")
    expected = simulate(tree=tree, subsets_from=Newick("(Homo_sapiens,b,c);((b,c),(d,e),z);"))
    assert expected.trees.num_tips[:3].tolist() == [3, 4, 3]
    assert simulate(tree=tree, subsets=tmp_path / "subsets.txt").text == expected.text


def test_the_command_writes_what_the_library_gives(run, tmp_path):
    result = run("simulate", "--taxa", 6, "--true-tree", "true.nwk", "--summary", "summary.json")
    assert result.stdout == simulate(taxa=6).text
    summary = json.loads((tmp_path / "summary.json").read_text())
    assert summary["true_tree"] + "\n" == (tmp_path / "true.nwk").read_text()
    assert (summary["count"], summary["seed"]) == (100, 1)


@pytest.mark.parametrize(
    ("tree", "options", "code"),
    [
        (None, {}, "no-true-tree"),
        (FIVE, {"taxa": 5}, "no-true-tree"),
        (FIVE + FIVE, {}, "several-trees"),
        ("((a,b):1,(a,c):1);", {}, "repeated-taxon"),
        ("((a,b):1,c,d);", {}, "unrooted-tree"),
        ("((a,b),(c,d));", {}, "no-lengths"),
        (FIVE, {"model": "cfn"}, "no-lengths"),
        (FIVE, {"model": "exponential"}, "no-beta"),
        ("((a,b,c),(d,e));", {"model": "exponential", "beta": 1}, "unresolved-tree"),
        (FIVE, {"sites": 10}, "option-without-model"),
        (FIVE, {"model": "cfn", "beta": 0}, "option-without-model"),
        (FIVE, {"subsets": ["abz"]}, "bad-table"),
        (FIVE, {"subsets": ["ab"]}, "bad-table"),
        (FIVE, {"subsets_from": Newick("(x,y,z);")}, "too-few-taxa"),
        (None, {"taxa": 1000, "model": "cfn", "sites": 10**8}, "too-large"),
    ],
)
def test_refusals(tree, options, code):
    with pytest.raises(SupertreeError) as refusal:
        simulate(tree=tree and Newick(tree), **options)
    assert refusal.value.code == code


def test_gene_trees_have_no_lengths_if_the_tips_have_none():
    assert ":" not in simulate(tree=Newick(FIVE), count=20).text
