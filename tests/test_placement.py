"""New samples on a published tree."""

import itertools
import pickle

import numpy as np
import pytest

from mlsupertree import InputError, Newick, place, restrict, rf_distance, simulate
from mlsupertree.placement import odds
from mlsupertree.placement._compass import Compass
from mlsupertree.reading.given import parse_newick
from mlsupertree.trees import surgery
from mlsupertree.trees.sums import distances, root_sums


def placed(trees, tree, **options):
    return place(Newick(trees), Newick(tree), **options)


def rooted(text):
    return parse_newick(text, keep_root=True)[0]


def yule(seed, taxa=30, **model):
    drawn = simulate(taxa=taxa, seed=seed, **model)
    return drawn.trees.newick, drawn.true_tree


def without(tree, names):
    return surgery.with_taxa(tree, sorted(set(tree.tip_names) - set(names)), keep_root=True)


def noisy(seed):
    """A true tree that is not level, and a few of its taxa."""
    true, rng = yule(seed, count=1)[1], np.random.default_rng(seed)
    true.length[:] *= rng.uniform(0.5, 2, true.num_nodes)
    return true, rng.choice(true.taxa, 6, replace=False).tolist()


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("is_rooted", [False, True])
def test_true_source_trees_give_the_true_tree_and_the_published_one_stays(seed, is_rooted):
    true, samples = noisy(seed)
    published = without(true, samples)
    result = placed(true.newick * 3, published.newick, rooted=is_rooted)
    assert rf_distance(result.tree, true) == 0
    assert sorted(result.probabilities) == sorted(samples)
    left = without(result.tree, samples)
    assert left.key == published.key
    assert left.length[:-1] == pytest.approx(published.length[:-1])
    if is_rooted:
        assert surgery.with_taxa(result.tree, true.taxa, keep_root=True).key == true.key


def test_lengths_come_from_the_source_trees_in_the_published_units():
    true = "(((a:1,new:4):2,b:2):1,((c:2,d:1):1,e:3):2);"
    tenfold = "(((a:10,new:40):20,b:20):10,((c:20,d:10):10,e:30):20);"
    assert placed(tenfold, without(rooted(true), ["new"]).newick).newick == rooted(true).newick


def test_a_dated_tree_stays_level():
    genes, true = yule(3, count=20, scale=5)
    tree = placed(genes, without(true, true.taxa[::4]).newick).tree
    assert np.ptp(root_sums(tree, tree.length)[tree.taxon >= 0]) < 1e-6


def test_lengths_choose_the_side_of_the_root():
    published = "((a:1,b:2):4,(c:1,(d:1,e:3):1):4);"
    for true in (
        "(((a:1,b:2):1,x:1):3,(c:1,(d:1,e:3):1):4);",
        "((a:1,b:2):4,((c:1,(d:1,e:3):1):1,x:1):3);",
    ):
        assert placed(true, published).newick == true


def test_a_clade_of_samples_is_resolved():
    true = "((a,b),(((w,x),(y,z)),c),(d,e));"
    result = placed(true, "((a,b),c,(d,e));")
    assert rf_distance(result.tree, Newick(true)) == 0 and ":" not in result.newick
    assert {row["taxon_1"] for row in result.placements if row["rank"] == 1} == {"c"}


def test_polytomies_labels_and_taxa_that_no_source_has_are_kept():
    result = placed("((a,x),b,(c,(d,(e,y))));" * 3, "((a,b,only)90,c,d,(e,f)75);")
    assert "((a,x),b,only)0.9" in result.newick and len(result.tree.children(-1)) == 4
    inside = placed("(((a,b),x),(c,d),(e,(f,g)));" * 9, "((a,b,c,d),(e,(f,g)));")
    assert inside.newick == "((a,b,c,d,x),(e,(f,g)));"
    assert next(iter(inside.placements))["place"] == "in_polytomy"


def test_branches_that_the_sources_cannot_tell_apart_are_equally_likely():
    table = placed("((a,x),c,d);" * 30, "((a,b),(c,(d,e)),f);").placements
    assert table["probability"] == pytest.approx([1 / 5] * 5, abs=1e-3)


def test_probabilities_are_true_in_simulation():
    said, right = [], []
    for seed in range(60):
        model = {"count": [3, 10, 40][seed % 3], "missing": 0.25, "beta": 2.5, "scale": 3}
        genes, true = yule(seed, **model)
        samples = true.taxa[seed % 5 :: 8]
        result = placed(genes, without(true, samples).newick)
        for sample, probability in result.probabilities.items():
            others = set(samples) - {sample}
            kept = without(result.tree, others)
            said.append(probability)
            right.append(rf_distance(kept, restrict(true, kept.tip_names)) == 0)
    said, right = np.array(said), np.array(right)
    assert abs(said.mean() - right.mean()) < 0.08
    assert right[said > 0.95].mean() > 0.95 and right[said < 0.5].mean() < 0.6


def test_order_and_batches_do_not_matter(monkeypatch):
    genes, true = yule(5, count=15, missing=0.2)
    published = without(true, true.taxa[::3]).newick
    result = pickle.loads(pickle.dumps(placed(genes, published)))
    monkeypatch.setattr(odds, "MOST_CELLS", 1)
    monkeypatch.setattr(odds, "ROWS_PER_THREAD", 1)
    monkeypatch.setattr("mlsupertree.placement.published.MOST_CELLS", 1)
    other = placed("".join(genes.split()[::-1]), published, threads=3)
    assert list(other.placements) == list(result.placements) and other.newick == result.newick


@pytest.mark.parametrize(("count", "missing"), [(1, 0), (3, 0.6), (30, 0.3)])
def test_the_clades_left_unsearched_change_no_probability(monkeypatch, count, missing):
    genes, true = yule(count, taxa=300, count=count, missing=missing, scale=0.5)
    published = without(true, true.taxa[::10]).newick
    result = placed(genes, published)
    monkeypatch.setattr(odds, "NEGLIGIBLE", 1e-300)
    monkeypatch.setattr(odds, "SMALL_CLADE", 1000)
    everywhere = placed(genes, published)
    assert result.newick == everywhere.newick
    assert result.probabilities == pytest.approx(everywhere.probabilities, abs=2e-6)


def test_the_published_clades_keep_their_names():
    published = "(((a,b)'95:g__A; x',(c,d,e)'O''Neil')80,(((f,g)Low)High,'h i')80)Life;"
    result = placed("((((a,b),x),((c,y),d,e)),((f,g),h_i));" * 3, published)
    assert result.newick == (
        "((((a,b)'0.95:g__A; x',x),((c,y),d,e)'O''Neil')0.8,((f,g)'High; Low','h i')0.8)Life;"
    )
    assert pickle.loads(pickle.dumps(result)).newick == result.newick


def test_weights_individuals_and_paralogs():
    published = "((a,b),(c,d));"
    beside_a, beside_c = "((a,x),b,(c,d));", "((a,b),(c,x),d);"
    assert placed(f"{beside_a * 2} [&W 9] {beside_c}", published).newick == "((a,b),((c,x),d));"
    for trees in (
        "(((a1,a2),(x1,x2)),b1,(c1,d1));",
        "((((a1,x1),b1),(c1,d1)),(((a2,x2),b2),(c2,d2)));",
    ):
        assert placed(trees * 3, published, taxon_pattern="^(.)").newick == "(((a,x),b),(c,d));"


def test_the_published_names_stand():
    result = placed("(('A a',x),b,(c,d));", "((A_a,b),(c,old));", rename={"old": "d"})
    assert list(result.probabilities) == ["x"]
    assert sorted(result.tree.tip_names) == ["A_a", "b", "c", "old", "x"]


def test_a_sample_that_nothing_places_is_left_out():
    result = placed("((a,x),b,(c,d)); (y,a,b); (z,a,b,c);", "((a,b),(c,d));")
    assert result.unplaced == ["y", "z"] and "y, z" in result.notes.warnings[-1]
    assert placed("(z,a,b,c);", "((a,b),(c,d));").newick == "((a,b),(c,d));"


@pytest.mark.parametrize(
    ("tree", "code"),
    [
        ("((a,b),(c,d),x);", "no-samples"),
        ("((a,q),(r,s));", "too-few-taxa"),
        ("((a,b),(c,a));", "repeated-taxon"),
        ("((a,b),(c,d));((a,c),(b,d));", "several-trees"),
    ],
)
def test_errors(tree, code):
    with pytest.raises(InputError) as error:
        placed("((a,x),b,(c,d));", tree)
    assert error.value.code == code


@pytest.mark.parametrize("seed", range(10))
def test_the_kernel_votes_as_the_four_point_condition_does(seed):
    """On a reference of three taxa there is one triple, and so no chance."""
    source = parse_newick(yule(seed, taxa=7, count=1)[0])[0]
    source = surgery.collapse(source, np.random.default_rng(seed).random(source.num_nodes) < 0.3)
    source.length[:] = 1
    tips = np.flatnonzero(source.taxon >= 0).astype(np.int32)
    parent, first_row = np.array([2, 2, 4, 4, -1], np.int32), np.array([0, 0, 0, 4, 4, 4])
    nodes, samples = np.arange(5, dtype=np.int32), np.arange(4, dtype=np.int32)
    for first, last, up in itertools.permutations(tips[:5], 3):
        asked = np.setdiff1d(tips, [first, last, up])
        twin, votes = np.array([first, last, -1, up, -1], np.int32), np.zeros((4, 4))
        compass = Compass(source.parent, parent, twin, seed)
        compass.survey(nodes, first_row, samples, asked, 1, 1, votes)
        triple = source.taxon[[last, first, up]]
        for column, tip in enumerate(asked):
            sums = distances(source, source.taxon[[tip] * 3], triple)
            sums += distances(source, np.roll(triple, 1), np.roll(triple, 2))
            assert votes[column, :3] == pytest.approx((sums < sums.max()) * 1.0)
