"""Rooting, tagging, cutting and reconciling gene families."""

import random
from dataclasses import replace

import numpy as np
import pytest

import naive
import naive_families as twin
import strategies
from mlsupertree import simulate
from mlsupertree.notes import Notes
from mlsupertree.reading import Newick, read_profile
from mlsupertree.simulation.trees import coalescent_trees, yule_tree
from mlsupertree.trees import _families, surgery
from mlsupertree.trees.copies import signs_of_paralogy
from mlsupertree.trees.families import Families
from mlsupertree.trees.reconciliation import root_costs


def families_of(text, **options):
    profile = read_profile(Newick(text), {"multi_copy": True, **options}, Notes(), lenient=True)
    return Families.of(profile.trees)


@pytest.mark.parametrize("seed", range(12))
def test_the_root_implies_the_fewest_events(seed):
    size = (70, 90) if seed < 2 else (6, 11)  # Past 64 species, a set takes two words.
    trees = twin.random_families(seed, *size, polytomies=0.3 * (seed % 2), missing=0.02).trees
    for tree, root in zip(trees, _families.best_roots(trees), strict=True):
        events = [twin.overlap_events(each) for each in twin.rootings(tree)]
        assert events[root] == min(events)


def test_of_equal_roots_the_most_central_is_taken():
    families = families_of("(a:1,b:1,(c:1,(d:1,e:1):9):1);")
    assert twin.nested(families.trees[0]) == ((("a", "b"), "c"), ("d", "e"))


@pytest.mark.parametrize("seed", range(8))
def test_a_duplication_has_a_species_on_both_sides(seed):
    families = Families.of(twin.random_families(seed, polytomies=0.3, rooted=seed % 2).trees)
    nodes = [twin.nested(tree, node) for tree in families.trees for node in range(tree.num_nodes)]
    assert families.species.tolist() == [len(twin.species(node)) for node in nodes]
    assert families.shared.tolist() == [
        0 if isinstance(node, str) else len(set.intersection(*map(twin.species, node)))
        for node in nodes
    ]
    assert {len(node) for node in nodes if not isinstance(node, str)} == {2}


def test_a_polytomy_implies_no_deeper_duplication_than_it_must():
    families = families_of("((a,b,a,c),(d,e));", rooted=True)
    assert families.species[families.is_duplication].tolist() == [1]
    assert [naive.text(tree) for tree in families.orthologs.trees] == ["(a,b,c,(d,e));"]


def test_orthologs_keep_their_lengths_and_their_family():
    families = families_of(
        "(a,b,(c,d)); ((((a:1,b:2):3,c:4):5,(a:6,c:7):8):9,(d:1,e:1):1);", rooted=True
    )
    trees, gene = families.orthologs
    assert gene.tolist() == [0, 1, 1]
    pair, rest = sorted((naive.path_lengths(trees[i]) for i in (1, 2)), key=len)
    assert pair == {("a", "c"): 13}
    assert (rest["a", "c"], rest["c", "d"]) == (8, 20)


@pytest.mark.parametrize("seed", range(6))
def test_root_costs_match_reconciliation_under_every_pair_of_roots(seed):
    profile = twin.random_families(seed)
    species = naive.to_tree(strategies.random_tree(random.Random(seed), profile.taxa))
    asked, costs = root_costs(Families.of(profile.trees), species)
    assert len(asked)
    for family, row in zip(asked, costs, strict=True):
        genes = twin.rootings(profile.trees[family])
        assert row.tolist() == [
            min(twin.reconciliation_cost(gene, rooted) for gene in genes)
            for rooted in twin.rootings(species)
        ]


@pytest.mark.parametrize("seed", range(3))
def test_the_descent_in_a_large_tree_finds_the_cheapest_root(monkeypatch, seed):
    drawn = simulate(taxa=150, count=30, duplication=0.1, loss=0.1, scale=3, seed=seed)
    families, species = Families.of(drawn.trees), surgery.canonical(drawn.true_tree)
    exact = root_costs(families, species).costs
    monkeypatch.setattr("mlsupertree.trees.reconciliation.EVERY_ROOT_UP_TO", 0)
    quick = root_costs(families, species).costs
    best, tried = exact.sum(axis=0).argmin(), (quick == exact).all(axis=0)
    assert quick.sum(axis=0).argmin() == best and tried[best] and tried.mean() < 0.5
    assert (quick.sum(axis=0) <= exact.sum(axis=0)).mean() > 0.95


@pytest.mark.parametrize("scale", [0.05, 1, 10])
@pytest.mark.parametrize(("each", "missing"), [(2, 0), (2, 0.6), (5, 0.2), (8, 0.75)])
def test_individuals_are_not_taken_for_paralogs(scale, each, missing):
    names = [f"s{i}" for i in range(8)]
    text = naive.text(yule_tree(8, 1))
    for number, name in enumerate(names, 1):
        text = text.replace(f"t{number}", f"({','.join(f'{name}_{k}' for k in range(each))})")
    tree = naive.to_tree(naive.nested(text), as_is=True)
    tree = replace(tree, length=np.where(tree.taxon < 0, scale, 0.0))
    held = np.random.RandomState(each).random_sample((200, len(tree.taxa))) >= missing
    genes = coalescent_trees(tree, held[held.sum(axis=1) > 3], 1)
    genes = surgery.relabel(genes, np.arange(len(tree.taxa)) // each, tuple(names))
    assert signs_of_paralogy(Families.of(genes)) is None


def test_a_doubling_without_loss_is_paralogy():
    families = families_of(5 * "((((a,b),c),((a,b),c)),d,e);")
    assert "pair with those of other species" in signs_of_paralogy(families)


def test_copies_that_vary_in_number_are_paralogs():
    rng = np.random.RandomState(0)
    copies = [
        ["(" + ",".join(name * rng.geometric(0.7)) + ")" for name in "abcde"] for _ in range(80)
    ]
    families = families_of("".join("(({},{}),{},({},{}));".format(*row) for row in copies))
    assert "varies from gene to gene" in signs_of_paralogy(families)
