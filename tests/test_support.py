"""The choice of labels, contracted branches, samples, and splits weighted by their support."""

import random
import re
from pathlib import Path

import numpy as np
import pytest

import naive
from mlsupertree import Newick, OptionError, infer, mrp_matrix, read_trees, score, species_tree
from mlsupertree.trees.sums import root_sums
from strategies import names, random_sources, random_tree

STUDIES = Path(__file__).parents[1] / "examples" / "studies.nwk"
# Only a study of four taxa has x, and the rest is beyond doubt.
LADDER = "(a:1,(b:1,(c:1,(d:1,(e:1,(f:1,(g:1,h:1):1):1):1):1):1):1);"
ROGUE = Newick(6 * LADDER + "(x:1,a:1,(g:1,h:1):1);")


@pytest.mark.parametrize("function", [infer, species_tree])
def test_each_kind_of_support_labels_the_same_tree(function):
    plain = function(STUDIES, bootstrap=4)
    assert plain.summary["support"] == "bootstrap"
    probability = "probability" if function is infer else "pp1"
    for kind, column in ("probability", probability), ("agreement",) * 2, ("bootstrap",) * 2:
        result = function(STUDIES, bootstrap=4, support=kind)
        assert result.branches["support"].tolist() == plain.branches[column].tolist()
        assert result.tree.key == plain.tree.key
    assert not re.search(r"\)\d", function(STUDIES, support="none").newick)


def test_bootstrap_labels_bring_their_replicates():
    assert infer(ROGUE, support="bootstrap").summary["bootstrap"]["replicates"] == 100
    with pytest.raises(OptionError, match="needs a search"):
        score(ROGUE, Newick(LADDER), support="bootstrap")


@pytest.mark.parametrize("rooting", [{}, {"outgroup": "Outgroup"}, {"rooted": True}])
def test_weak_branches_are_contracted_in_the_tree_and_kept_in_the_table(rooting, tmp_path):
    whole = infer(STUDIES, support="agreement", **rooting)
    result = infer(STUDIES, support="agreement", collapse=0.9, **rooting)
    kept = whole.branches["support"] >= 0.9
    assert 0 < kept.sum() < len(kept) == len(result.branches)
    assert result.summary["num_collapsed_branches"] == (~kept).sum()
    assert np.nanmin(result.tree.support) >= 0.9
    assert naive.splits(result.tree) <= naive.splits(whole.tree)
    assert np.sum(result.tree.support >= 0.9) == np.sum(whole.tree.support >= 0.9)
    result.write_plot(tmp_path / "plot.svg")
    result.write_report(tmp_path / "report.html")
    assert f"{(~kept).sum()} were collapsed for" in (tmp_path / "report.html").read_text()


@pytest.mark.parametrize("rooting", [{}, {"outgroup": "b"}, {"midpoint": True}, {"rooted": True}])
def test_samples_are_whole_trees_with_lengths_and_change_nothing(rooting, tmp_path):
    result = infer(ROGUE, num_samples=30, find_rogues=True, **rooting)
    assert result.newick == infer(ROGUE, **rooting).newick
    result.write_samples(tmp_path / "samples.nwk")
    trees = read_trees(tmp_path / "samples.nwk").values()
    assert len(trees) == 30 and len({tree.key for tree in trees}) > 1
    for tree in trees:
        assert sorted(tree.tip_names) == list(result.taxa)
        assert (tree.length[:-1] >= 0).all()
        assert len(tree.children(-1)) == (2 if rooting else 3)


def test_a_loosely_placed_taxon_is_a_rogue():
    result = infer(Newick(6 * re.sub(":1", "", LADDER) + "(x,a,(g,h));"), find_rogues=True)
    assert list(result.rogues["taxon"]) == result.summary["rogues"]["taxa"] == ["x"]
    assert naive.splits(result.pruned_consensus) == naive.splits(LADDER)
    assert np.nansum(result.sample_consensus.support) < np.nansum(result.pruned_consensus.support)


def test_more_samples_than_the_labels_need_are_drawn():
    result = infer(Newick(6 * LADDER), num_samples=2500)
    assert len(result.samples) == 2500 > result.summary["posterior"]["samples"]
    with pytest.raises(OptionError, match="local posteriors"):
        infer(ROGUE, num_samples=1, metric="quartet")


@pytest.mark.parametrize("criterion", ["ml", "mrp", "mrl"])
@pytest.mark.parametrize("more", [0, 8])
def test_the_bootstrap_does_not_support_a_tie_breaker(criterion, more):
    """Nothing says where E goes beside B and G. More taxa take the exact solver away."""
    ladder = "".join(f"(t{i}," for i in range(more)) + "A" + ")" * more
    trees = Newick(5 * f"(((F,C),H),{ladder}); (((F,C),E),(B,G));")
    result = infer(trees, criterion=criterion, bootstrap=40)
    pairs = [_has(tree, "BG") for tree in result.bootstrap.trees]
    assert np.mean(pairs) < 0.9


def _has(tree, pair):
    return any(clade in (set(pair), naive.leaves(tree) - set(pair)) for clade in naive.clades(tree))


def labelled(rng, tree):
    return re.sub(r"\)(?!;)", lambda _: f"){rng.randrange(2, 101)}", naive.text(tree))


@pytest.mark.parametrize("criterion", ["ml", "mrp"])
@pytest.mark.parametrize("seed", range(4))
def test_the_search_by_support_finds_the_best_of_all_small_trees(criterion, seed):
    rng, taxa = random.Random(seed), names(6)
    sources = random_sources(rng, taxa, 6, truth=random_tree(rng, taxa), moves=2, missing=0.1)
    trees = Newick("".join(labelled(rng, source) for source in sources))
    matrix = mrp_matrix(trees, support_weights=True)
    cells = dict(matrix.rows())

    def by_definition(tree):
        total = 0
        for column, weight in enumerate(matrix.columns["weight"]):
            states = {name: int(row[column]) for name, row in cells.items() if row[column] != "?"}
            steps = naive.fitch(tree, states)
            total += weight * (steps if criterion == "mrp" else steps > 1)
        return total

    result = infer(trees, criterion=criterion, weighting="support", bootstrap=2)
    least = min(by_definition(naive.to_tree(tree)) for tree in naive.all_trees(taxa))
    assert result.score == pytest.approx(by_definition(result.tree)) == pytest.approx(least)


def test_one_firm_split_outweighs_two_weak_ones():
    trees = Newick("((a,b)100,c,d); ((a,c)30,b,d); ((a,c)30,b,d);")
    assert naive.splits(infer(trees).tree) == naive.splits("((a,c),b,d);")
    assert naive.splits(infer(trees, weighting="support").tree) == naive.splits("((a,b),c,d);")
    for options in {"weighting": "length"}, {"weighting": "support", "exact_likelihood": True}:
        with pytest.raises(OptionError, match="weighting"):
            infer(trees, **options)


def test_a_dated_tree_keeps_its_ages_when_contracted_and_its_samples_are_dated(tmp_path):
    result = infer(STUDIES.with_name("dated.nwk"), rooted=True, collapse=1, num_samples=3)
    assert result.summary["num_collapsed_branches"]
    for tree in result.tree, *result.samples:
        assert np.ptp(root_sums(tree, tree.length)[tree.taxon >= 0]) < 1e-6
    result.write_phylogram(tmp_path / "plot.svg")
