"""The quartet kernels against enumeration."""

import math
import random
from dataclasses import replace
from itertools import permutations, product

import numpy as np
import pytest

import naive
import strategies
from mlsupertree.methods.quartets import _frontiers, objective
from mlsupertree.methods.quartets._counts import QuartetCounts
from mlsupertree.methods.quartets.coalescent import branch_quartets
from mlsupertree.methods.quartets.counts import Branches
from mlsupertree.methods.quartets.objective import Quartets
from mlsupertree.methods.quartets.subtrees import Subtrees
from mlsupertree.methods.quartets.weighting import choose_weighting
from mlsupertree.notes import Notes
from mlsupertree.options import complete
from mlsupertree.search._climber import Climber
from mlsupertree.search.engine import SearchOptions, search
from mlsupertree.search.joins import to_joins, to_tree
from mlsupertree.search.starts import NEVER_STOP
from mlsupertree.splits.concordance import first_siblings
from mlsupertree.trees import surgery
from mlsupertree.trees.profile import Profile
from mlsupertree.trees.tree import Forest
from naive_quartets import SCHEMES, Case, agreement, around

KINDS = list(product(SCHEMES, [False, True], [False, True]))


@pytest.fixture(scope="module", params=list(enumerate(KINDS * 2)), ids=str)
def case(request):
    seed, (scheme, rooted, copies) = request.param
    return Case(seed + seed // 2, scheme, rooted=rooted, copies=copies)


@pytest.mark.parametrize("polytomies", [0, 0.4, 1])
def test_scores_equal_enumeration(case, polytomies):
    tree = case.random_tree(polytomies)
    expected = [agreement(tree, quartets) for quartets in case.quartets]
    assert case.objective.input_scores(tree) == pytest.approx(expected, abs=1e-9)


def test_resolved_weight_equals_enumeration(case):
    expected = [sum(quartet[-1] for quartet in quartets) for quartets in case.quartets]
    assert case.objective.resolved == pytest.approx(expected)


def test_branch_tallies_equal_enumeration(case):
    tree = case.random_tree()
    clades, sibling = naive.clades(tree), first_siblings(tree)
    branches = Branches(tree)
    branch, gene, votes, _ = branches.tally(case.objective.genes)
    assert len(branches.nodes) == len(tree.taxa) - 3
    for row, node in enumerate(branches.nodes):
        b, c = clades[node - 1], clades[sibling[node]]
        sets = clades[node] - b, b, c, clades[-1] - clades[node] - c
        found = np.zeros((len(case.quartets), 3))
        found[gene[branch == row]] = votes[branch == row]
        assert found == pytest.approx(np.array([around(sets, q) for q in case.quartets]))


def new_climber(criterion, reach=2**110):
    criterion.set_guide(())
    climber = Climber(criterion, NEVER_STOP)
    climber.set_reach(reach, 0)
    return climber


def check_gains(objective, tree, rescore, reach=2**110):
    """Whole-tree moves and moves in sectors gain what a rescoring does, in one fixed unit."""
    taxa = objective.taxa
    whole = new_climber(objective.criterion(), reach)
    whole.plant(to_joins(tree))
    sector = new_climber(whole.criterion.workspace(len(taxa)), reach)
    gains, scores = [], [rescore(tree)]
    for size in (0, 6, 30, len(taxa)):
        whole.hang_from(size % len(taxa))
        gain = 0 if size else whole.anneal(1, 0, 0.3, 1)
        for top, joins, leaves in whole.sectors(size, 1) if size else []:
            sector.narrow(whole, top, leaves)
            sector.plant(joins)
            gain += sector.anneal(1, 0, 0.3, size)
            whole.fuse(sector.joins(), -(2**110), top, leaves)
        whole.hang_from(0)
        gains.append(gain)
        scores.append(rescore(to_tree(whole.joins(), taxa)))
    gains, changes = np.array(gains, float), np.diff(scores)
    largest = np.abs(changes).argmax()
    assert gains[largest] * changes[largest] > 0
    assert gains * (changes[largest] / gains[largest]) == pytest.approx(changes, abs=1e-4)


def test_moves_gain_what_enumeration_says(case):
    check_gains(case.objective, case.random_tree(), case.score)


@pytest.mark.parametrize("scheme", ["none", "hybrid"])
@pytest.mark.parametrize("rooted", [False, True])
def test_many_taxa_in_sparse_genes(scheme, rooted):
    case = Case(1, scheme, rooted=rooted, num_taxa=90, num_trees=24, missing=0.92)
    tree = case.random_tree(0.3)
    assert case.objective.score(tree) == pytest.approx(case.score(tree))
    check_gains(case.objective, case.random_tree(), case.objective.score, reach=0)


@pytest.mark.parametrize("scheme", SCHEMES)
@pytest.mark.parametrize("rooted", [False, True])
def test_few_taxa_get_the_best_of_all_trees(scheme, rooted):
    case = Case(3, scheme, rooted=rooted, num_taxa=6 - rooted)
    found = search(case.objective, complete(SearchOptions, {"threads": 1}))
    assert found.exact
    best = max(map(case.score, naive.all_trees(case.profile.taxa)))
    assert case.score(found.tree) == pytest.approx(best)


def test_counts_stay_exact_past_64_bits():
    ladder = strategies.ladder(10_000)
    profile = Profile(Forest.of([ladder]), np.array([999_983.0]), ("ladder",))
    assert Quartets(profile).score(ladder) == 999_983 * math.comb(10_000, 4) > 2**64


def test_moves_stay_exact_past_64_bits():
    ladder, rng = strategies.ladder(1500), random.Random(1)
    order = np.arange(1500)
    for place in rng.sample(range(0, 1498, 2), 40):
        order[[place, place + 1]] = place + 1, place
    other = surgery.relabel(ladder, order, ladder.taxa)
    objective = Quartets(Profile(Forest.of([ladder, other]), np.array([16e6, 1.0]), ("a", "b")))
    climber = new_climber(objective.criterion(), reach=0)
    climber.plant(to_joins(other))
    gain = climber.climb(2)
    assert np.array_equal(to_tree(climber.joins(), ladder.taxa).taxon, ladder.taxon)
    assert gain > 0 == gain % (objective.score(ladder) - objective.score(other))


@pytest.mark.parametrize("threads", [1, 2])
def test_batches_of_genes_give_what_all_at_once_do(case, threads, monkeypatch):
    tree = case.random_tree()
    profile = replace(case.profile, study=np.array([0, 1, 1, 3]))
    weighting = case.objective.weighting
    whole, parts = Quartets(profile, weighting), Quartets(profile, weighting, threads)
    scores, counts = whole.input_scores(tree), branch_quartets(whole, tree).counts
    monkeypatch.setattr(objective, "BATCH_NODES", 1)
    monkeypatch.setattr(objective, "BATCH_NODES_PER_TAXON", 0)
    assert list(parts.in_batches(lambda numbers, _: numbers.tolist())) == [[0], [1, 2], [3]]
    assert np.array_equal(parts.input_scores(tree), scores)
    assert branch_quartets(parts, tree).counts == pytest.approx(counts, nan_ok=True)


def test_sets_that_leave_taxa_out_are_tallied_as_by_enumeration(case):
    tree = case.random_tree(0.3)
    subtrees, genes = Subtrees(tree), case.objective.genes
    sets = subtrees.frontiers(genes, spare=True)
    counts = QuartetCounts(genes, sets)
    for _ in range(4):
        lane = np.array(case.rng.sample([n % 5 for n in range(len(tree.taxa))], len(tree.taxa)))
        tips = (lane[tree.taxon] == np.arange(4)[:, None]) & (tree.taxon >= 0)
        _, gene, weights = counts.tally(subtrees.unite(sets, tips)[None], False)
        found = np.zeros((len(case.quartets), 3))
        found[gene] = weights[:, :3]
        names = [{tree.taxa[t] for t in np.flatnonzero(lane == c)} for c in range(5)]
        inside = [[q for q in each if not names[4] & set(q[:4])] for each in case.quartets]
        assert found == pytest.approx(np.array([around(names[:4], each) for each in inside]))


@pytest.mark.parametrize("ladder", [False, True])
def test_frontiers_that_are_forgotten_or_sorted_anew_give_the_same_counts(ladder, monkeypatch):
    profile = strategies.random_profile(2, 200, 3, missing=0.1)
    tree = strategies.ladder(200) if ladder else profile_tree(profile)
    tree = replace(tree, taxa=profile.taxa)

    def outcome():
        objective = Quartets(profile)
        climber = new_climber(objective.criterion(), reach=0)
        climber.plant(to_joins(tree))
        return objective.score(tree), climber.climb(1), climber.criterion.work

    expected = outcome()
    assert expected[0] == sum(shared_quartets(tree, gene) for gene in profile.trees)
    monkeypatch.setattr(_frontiers, "CAPACITY", 50)
    assert outcome() == expected


def profile_tree(profile):
    return naive.to_tree(strategies.random_tree(random.Random(1), profile.taxa))


def shared_quartets(tree, gene):
    """Of two binary trees, from the overlaps of the three sides of each pair of their nodes."""

    def sides(tree):
        below = [np.isin(tree.taxa, list(clade)) for clade in naive.clades(tree)]
        forks = [[below[kid] for kid in tree.children(node)] for node in range(tree.num_nodes)]
        return np.array([[a, b, below[-1] & ~a & ~b] for a, b, *_ in filter(None, forks)], int)

    overlap, total = np.einsum("uit,vjt->ijuv", sides(tree), sides(gene)), 0
    for i, j, k in permutations(range(3)):
        for lone in range(3):
            a, b, c = overlap[0, i], overlap[1, j], overlap[2, k]
            total += (a * b * c * ((a, b, c)[lone] - 1)).sum()
    return total // 4


@pytest.mark.parametrize("seed", range(4))
def test_nearby_weights_equal_their_formula(seed):
    profile = Case(seed, "none").profile
    trees = profile.trees
    lengths = np.where(np.arange(len(trees.parent)) % 7 == seed, np.nan, trees.length)
    profile = replace(profile, trees=replace(trees, length=lengths))
    weighting = choose_weighting(profile, "nearby", Notes())
    support, decay = weighting.branches(profile.trees).of_all_nodes()
    for gene, first in zip(profile.trees, trees.start, strict=False):
        degree = np.bincount(gene.parent[:-1], minlength=gene.num_nodes) + (gene.parent >= 0)
        for node, parent in enumerate(gene.parent[:-1]):
            relative = gene.length[node] / np.nanmean(gene.length)
            nodes = sum(math.log2(max(degree[end] - 1, 1)) for end in (node, parent)) / 2
            far = math.exp(-0.2 * nodes) / (1 + 0.05 * np.nan_to_num(relative, nan=1))
            assert decay[first + node] == pytest.approx(far)
            if gene.taxon[node] < 0:
                kept = np.nan_to_num(np.maximum(1 - np.exp(-10 * relative), 0.01), nan=1)
                assert support[first + node] == pytest.approx(gene.support[node] * kept)
