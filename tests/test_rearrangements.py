"""NNI, SPR and TBR distances against breadth-first search over all trees."""

import random
from functools import cache
from itertools import product

import numpy as np
import pytest

import naive
import strategies
from mlsupertree.errors import InputError
from mlsupertree.methods.rearrangements.completion import completed_trees
from mlsupertree.methods.rearrangements.distances import Ruler
from mlsupertree.methods.rearrangements.method import DEFAULT_EFFORT
from mlsupertree.trees import surgery
from mlsupertree.trees.tree import ROOT, Forest

METRICS = [("nni", False), ("spr", False), ("tbr", False), ("spr", True)]


def rearrangement_distances(tree, inputs, metric, effort=DEFAULT_EFFORT, threads=1):
    return Ruler(metric, inputs, effort, threads).bounds(tree, inputs)


@cache
def tree_space(metric, rooted, num_taxa):
    """Every binary tree, its splits, and the moves between each two.

    Trees are a move apart if one cut leaves both with the same two parts. A part that is pruned
    and regrafted keeps its point of attachment, which one leaf of the other part marks.
    """
    from scipy.sparse import coo_matrix
    from scipy.sparse.csgraph import shortest_path

    taxa = strategies.names(num_taxa - rooted, rooted)
    trees = list(naive.all_trees(taxa))
    all_splits = [frozenset(naive.splits(tree)) for tree in trees]

    def part(splits, keep, whole=None):
        """Splits among `keep`; with `whole`, the rest counts as one more leaf."""
        if whole is not None:
            return frozenset(side for split in splits for side in split if side < keep)
        kept = (frozenset(side & keep for side in split) for split in splits)
        return frozenset(split for split in kept if min(map(len, split)) > 1)

    everyone = frozenset(taxa)
    tips = [frozenset([frozenset([name]), everyone - {name}]) for name in taxa]
    groups = {}
    for index, splits in enumerate(all_splits):
        if metric == "nni":
            keys = [splits - {split} for split in splits]
        else:
            keys = [
                (
                    moving,
                    part(splits, moving, None if metric == "tbr" else everyone),
                    part(splits, everyone - moving),
                )
                for split in [*splits, *tips]
                for moving in split
                if not (rooted and ROOT in moving)
            ]
        for key in keys:
            groups.setdefault(key, []).append(index)
    pairs = np.array([pair for group in groups.values() for pair in product(group, group)])
    graph = coo_matrix((np.ones(len(pairs)), pairs.T)).tocsr()
    forest = Forest.of([naive.to_tree(tree, taxa) for tree in trees])
    return forest, all_splits, cache(lambda i: shortest_path(graph, unweighted=True, indices=i))


@pytest.mark.parametrize(("metric", "rooted"), METRICS)
@pytest.mark.parametrize("num_taxa", [4, 5, 6, 7])
def test_distances_equal_breadth_first_search(metric, rooted, num_taxa):
    forest, _, moves_from = tree_space(metric, rooted, num_taxa)
    for index in random.Random(1).sample(range(len(forest)), min(len(forest), 24)):
        lower, upper = rearrangement_distances(forest[index], forest, metric)
        assert lower.tolist() == upper.tolist() == moves_from(index).tolist()


@pytest.mark.parametrize(("metric", "rooted"), METRICS)
def test_a_polytomy_counts_as_its_nearest_resolution(metric, rooted, num_taxa=7):
    forest, all_splits, moves_from = tree_space(metric, rooted, num_taxa)
    rng = random.Random(2)
    sources = [strategies.random_tree(rng, forest.taxa, 0.3) for _ in range(200)]
    resolutions = [
        [index for index, splits in enumerate(all_splits) if own <= splits]
        for own in map(naive.splits, sources)
    ]
    inputs = Forest.of([naive.to_tree(source, forest.taxa) for source in sources])
    for index in rng.sample(range(len(forest)), 24):
        expected = [moves_from(index)[each].min() for each in resolutions]
        lower, upper = rearrangement_distances(forest[index], inputs, metric)
        assert lower.tolist() == upper.tolist() == expected


@pytest.mark.parametrize(
    ("metric", "rooted", "taxa", "splits", "counts"),
    [
        ("nni", False, "abcdef", "((a,b),c,(d,(e,f)));", [1, 6, 20, 40, 34, 4]),
        ("nni", False, "abcdef", "((a,b),(c,d),(e,f));", [1, 6, 24, 30, 44]),
        ("tbr", False, "abcdef", "((a,b),c,(d,(e,f)));", [1, 34, 70]),
        ("tbr", False, "abcdef", "((a,b),(c,d),(e,f));", [1, 30, 74]),
        ("spr", False, "abcdefg", "((a,b),c,(d,(e,(f,g))));", [1, 56, 558, 330]),
        ("spr", False, "abcdefg", "(((a,b),c),(d,e),(f,g));", [1, 56, 528, 360]),
        ("spr", True, [ROOT, *"abcd"], "(((a,b),c),d);", [1, 10, 4]),
        ("spr", True, [ROOT, *"abcd"], "((a,b),(c,d));", [1, 12, 2]),
    ],
)
def test_the_number_of_trees_at_each_distance(metric, rooted, taxa, splits, counts):
    tree = naive.to_tree(naive.rooted(splits) if rooted else splits)
    forest = Forest.of([naive.to_tree(other) for other in naive.all_trees(taxa)])
    assert np.bincount(rearrangement_distances(tree, forest, metric).upper).tolist() == counts


def random_pairs(seed, num_taxa, rooted, count=40, **sampling):
    rng = random.Random(seed)
    taxa = strategies.names(num_taxa, rooted)
    truth = strategies.random_tree(rng, taxa)
    sources = strategies.random_sources(rng, taxa, count, truth=truth, **sampling)
    return naive.to_tree(truth), naive.to_profile(sources).trees


@pytest.mark.parametrize(("metric", "rooted"), METRICS)
@pytest.mark.parametrize("polytomies", [0, 0.3])
def test_less_effort_gives_bounds_around_the_distance(metric, rooted, polytomies):
    tree, inputs = random_pairs(3, 13, rooted, moves=4, polytomies=polytomies, missing=0.1)
    best = rearrangement_distances(tree, inputs, metric)
    assert best.exact.mean() > 0.7
    for effort in (0, 30, 1000):
        rough = rearrangement_distances(tree, inputs, metric, effort)
        assert np.all(rough.lower <= best.upper) and np.all(best.lower <= rough.upper)
        assert effort or not rough.exact.all()


@pytest.mark.parametrize(("metric", "rooted"), METRICS)
def test_bounds_ignore_threads_and_the_order_of_inputs(metric, rooted):
    tree, inputs = random_pairs(4, 30, rooted, moves=8, polytomies=0.1)
    forwards = rearrangement_distances(tree, inputs, metric, 500)
    backwards = rearrangement_distances(tree, inputs.take(np.arange(40)[::-1]), metric, 500, 3)
    assert not forwards.exact.all()
    assert np.array_equal(forwards, np.array(backwards)[:, ::-1])


def test_the_metrics_are_ordered_and_symmetric():
    tree, inputs = random_pairs(5, 11, False, moves=3, missing=0)
    nni, spr, tbr = (rearrangement_distances(tree, inputs, m) for m in ("nni", "spr", "tbr"))
    assert np.all(tbr.upper <= spr.lower) and np.all(spr.upper <= nni.lower)
    for metric, bounds in {"nni": nni, "spr": spr, "tbr": tbr}.items():
        for source, lower, upper in zip(inputs, *bounds, strict=True):
            back = rearrangement_distances(source, Forest.of([tree]), metric)
            assert back.lower[0] <= upper and lower <= back.upper[0]


@pytest.mark.parametrize(("metric", "rooted"), METRICS[1:])
@pytest.mark.parametrize("polytomies", [0, 0.3])
@pytest.mark.parametrize(("num_taxa", "effort"), [(11, 10**6), (24, 0), (24, 3000)])
def test_a_completion_keeps_its_input_and_its_distance(
    metric, rooted, polytomies, num_taxa, effort
):
    tree, inputs = random_pairs(6, num_taxa, rooted, 30, moves=5, polytomies=polytomies)
    completed = Forest.of(list(completed_trees(tree, inputs, metric, effort)))
    for whole, source in zip(completed, inputs, strict=True):
        assert sorted(naive.tips(whole)) == list(tree.taxa)
        assert naive.splits(naive.restrict(whole, naive.leaves(source))) == naive.splits(source)
    before = rearrangement_distances(tree, inputs, metric, effort)
    after = rearrangement_distances(tree, completed, metric, 10**6 if num_taxa == 11 else 10**5)
    assert np.all(before.lower <= after.upper) and np.all(after.lower <= before.upper)
    if num_taxa == 11:
        assert before.exact.all() and np.array_equal(before, after)


@pytest.mark.parametrize("metric", ["nni", "spr", "tbr"])
def test_a_tip_moved_along_a_deep_ladder(metric, count=5000):
    tree = strategies.ladder(count)
    order = np.r_[0:5, 6 : count - 5, 5, count - 5 : count]
    moved = surgery.relabel(tree, np.argsort(order), tree.taxa)
    lower, upper = rearrangement_distances(tree, Forest.of([moved]), metric)
    assert lower[0] == upper[0] == (count - 11 if metric == "nni" else 1)


def test_an_unresolved_supertree_is_refused():
    inputs = naive.to_profile(["((a,b),c,(d,e));"]).trees
    with pytest.raises(InputError) as refusal:
        rearrangement_distances(naive.to_tree("(a,b,c,(d,e));"), inputs, "spr")
    assert refusal.value.code == "unresolved-tree"


def test_a_tree_past_the_limit_is_refused():
    tree = strategies.ladder(60_001)
    with pytest.raises(InputError) as refusal:
        rearrangement_distances(tree, Forest.of([tree]), "nni")
    assert refusal.value.code == "too-large"
