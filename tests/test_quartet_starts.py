"""The trees that the quartet search starts from."""

import random
from collections import Counter
from dataclasses import replace
from itertools import combinations, islice

import numpy as np
import pytest

import naive
import strategies
from mlsupertree.errors import InputError, NotEnoughMemoryError
from mlsupertree.methods.quartets import objective, room, starts
from mlsupertree.methods.quartets._cherries import pick_cherries
from mlsupertree.methods.quartets.internode import internode_distances
from mlsupertree.methods.quartets.objective import Quartets
from mlsupertree.options import complete
from mlsupertree.search.engine import SearchOptions, search
from mlsupertree.trees import surgery
from naive_quartets import Case


def ones(profile):
    return np.ones(profile.num_trees, np.int64)


def picked(profile):
    parents = pick_cherries(Quartets(profile).genes, ones(profile))
    return surgery.canonical(surgery.from_parents(profile.taxa, parents))


@pytest.mark.parametrize("threads", [1, 3])
def test_internode_distances_are_mean_numbers_of_branches(threads):
    profile = strategies.random_profile(5, 10, 30, polytomies=0.2)
    distances = internode_distances(Quartets(profile).genes, ones(profile), threads)
    genes = [(naive.leaves(gene), naive.splits(gene)) for gene in profile.trees]
    for (i, a), (j, b) in combinations(enumerate(profile.taxa), 2):
        counts = [
            sum((a in side) != (b in side) for side, _ in splits)
            for taxa, splits in genes
            if {a, b} <= taxa
        ]
        assert distances[i, j] == distances[j, i] == pytest.approx(16 * np.mean(counts))


def test_a_taxon_borrows_unknown_distances_from_its_relatives():
    truth = strategies.random_tree(random.Random(2), strategies.names(20))
    first, *_, last = naive.tips(truth)
    genes = [naive.restrict(truth, naive.leaves(truth) - {name}) for name in (first, last)]
    start = next(Quartets(naive.to_profile(8 * genes)).starts(1, None))
    assert naive.rf(start, truth) <= 4


@pytest.mark.parametrize("seed", range(8))
def test_each_cherry_is_the_commonest_of_one_of_its_taxa(seed):
    """Replays the joins on plain graphs."""
    profile = strategies.random_profile(seed, 14, 9, missing=0.2, polytomies=0)
    size = len(profile.taxa)
    parents = pick_cherries(Quartets(profile).genes, ones(profile))
    graphs, backings = [], []
    for gene in profile.trees:
        name = [t if t >= 0 else -1 - node for node, t in enumerate(gene.taxon.tolist())]
        graph = {each: set() for each in name}
        for node, parent in enumerate(gene.parent[:-1]):
            graph[name[node]].add(name[parent])
            graph[name[parent]].add(name[node])
        graphs.append(graph)
        backings.append(dict.fromkeys(gene.tips.tolist(), 1))

    def commonest(taxon):
        live = [g for g in graphs if taxon in g and len(g) >= 6]
        votes = Counter(t for g in live for t in g[min(g[taxon])] - {taxon} if t >= 0)
        return {t for t in votes if votes[t] == max(votes.values())}

    for new in range(size, 2 * size - 1):
        a, b = np.flatnonzero(parents == new).tolist()
        assert b in commonest(a) or a in commonest(b)
        for graph, backing in zip(graphs, backings, strict=True):
            held = sorted({a, b} & set(graph), key=backing.get)
            if len(held) == 2:
                if graph[a] != graph[b] and backing[a] == backing[b]:
                    if new > size:
                        return  # Which tip stays now goes by the order of the kernel's queue.
                    held = [b, a] if b in commonest(a) else held
                backing[held[1]] += backing[held[0]] * (graph[a] == graph[b])
                (fork,) = graph.pop(held[0])
                one, other = graph.pop(fork) - {held[0]}
                graph[one] ^= {fork, other}
                graph[other] ^= {fork, one}
            if held:
                graph[new], backing[new] = graph.pop(held[-1]), backing[held[-1]]
                graph[min(graph[new])] ^= {held[-1], new}


@pytest.mark.parametrize("ladder", [False, True])
def test_cherries_rebuild_a_tree_from_its_parts(ladder):
    rng = random.Random(3)
    truth = strategies.ladder(60) if ladder else strategies.random_tree(rng, strategies.names(60))
    names = sorted(naive.leaves(truth))
    genes = [naive.restrict(truth, set(rng.sample(names, 54))) for _ in range(30)]
    assert naive.rf(picked(naive.to_profile(genes)), truth) == 0


def test_cherries_keep_the_splits_around_polytomies():
    truth = strategies.random_tree(random.Random(4), strategies.names(50), 0.5)
    assert naive.splits(truth) <= naive.splits(picked(naive.to_profile([truth])))


@pytest.mark.parametrize("seed", range(6))
def test_cherries_give_a_binary_tree_of_any_genes(seed):
    missing = 0.9 if seed % 2 else 0.1
    profile = Case(seed, "none", copies=True, num_taxa=8, missing=missing).profile
    tree = picked(profile)
    assert tree.is_binary and len(tree.tips) == len(profile.taxa)


@pytest.mark.parametrize("few_taxa", [0, 250])
def test_samples_of_genes_do_not_depend_on_their_order(monkeypatch, few_taxa):
    profile = strategies.random_profile(5, 30, 60, missing=0.1)
    backwards = replace(profile, trees=profile.trees.take(np.arange(60)[::-1]))

    def first_three(profile):
        return [tree.key for tree in islice(Quartets(profile).starts(1, None), 3)]

    monkeypatch.setattr(starts, "FEW_TAXA", few_taxa)
    of_all = first_three(profile)
    monkeypatch.setattr(starts, "START_DEPTH", 10)
    assert first_three(profile) == first_three(backwards) != of_all


def test_a_search_of_a_sample_is_finished_on_all_the_genes(monkeypatch):
    profile = strategies.random_profile(6, 14, 120, missing=0.1)
    options = complete(SearchOptions, {"threads": 1})
    expected = search(Quartets(profile), options).tree
    monkeypatch.setattr(objective, "SKETCH_DEPTH", 20)
    sketched = []
    next(Quartets(profile).starts(1, sketched.append))
    assert 10 < np.count_nonzero(sketched[0].profile.weights) < 50
    assert search(Quartets(profile), options).tree.key == expected.key


def test_a_search_that_cannot_fit_ends_before_its_first_start(monkeypatch):
    profile = strategies.random_profile(6, 20, 5)
    monkeypatch.setattr(room, "JOIN_BYTES", 10**14)
    with pytest.raises(
        NotEnoughMemoryError, match=r"the search of gene trees with \d+ tips.*needs about"
    ):
        next(Quartets(profile).starts(1, None))


def test_more_tips_than_a_search_can_number_are_an_error(monkeypatch):
    monkeypatch.setattr(room, "MAX_JOINS", 30)
    with pytest.raises(InputError, match="takes fewer than 30"):
        search(Quartets(strategies.random_profile(6, 20, 5)), complete(SearchOptions, {}))
