import random
import re
from dataclasses import replace

import numpy as np
import pytest

import naive
import strategies
from mlsupertree import Newick, SupertreeError, infer, score, species_tree
from mlsupertree.annotation.clock import clock_roots
from mlsupertree.simulation.trees import yule_tree
from mlsupertree.taxonomy.clades import broken_by_root
from mlsupertree.trees import surgery


def naive_deviation(tree, node, share):
    """Generalised least squares on the paths from the root, whose covariance is what they share."""
    variance = tree.length + 0.01 * np.nanmean(tree.length)
    rooted, noisy = (
        surgery.reroot(replace(tree, length=x), node, share) for x in (tree.length, variance)
    )
    clades = naive.clades(rooted)[:-1]
    below = np.array([[name in clade for clade in clades] for name in tree.taxa], float)
    paths, ones = below @ rooted.length[:-1], np.ones(len(below))
    precision = np.linalg.inv(below * noisy.length[:-1] @ below.T)
    errors = paths - ones @ precision @ paths / (ones @ precision @ ones)
    return errors @ precision @ errors


def root_split(tree):
    clades = naive.clades(tree)
    return {clades[node] for node in np.flatnonzero(tree.parent == tree.num_nodes - 1)}


def sides(*names):
    return set(map(frozenset, names))


@pytest.mark.parametrize("seed", range(6))
def test_probabilities_are_the_integrated_likelihood_of_each_branch(seed):
    rng = random.Random(seed)
    tree = strategies.random_tree(rng, strategies.names(4 + seed), 0.3 * (seed > 3))
    tree = strategies.with_lengths(rng, naive.to_tree(tree))
    shares = (np.arange(60) + 0.5) / 60
    deviations = np.array(
        [[naive_deviation(tree, node, x) for x in shares] for node in range(tree.num_nodes - 1)]
    )
    mass = (deviations ** (-(len(tree.taxa) - 1) / 4)).mean(axis=1) * tree.length[:-1]
    found = clock_roots(tree)
    assert found.probability == pytest.approx(mass / mass.sum(), abs=0.005)
    assert found.share == pytest.approx(shares[deviations.argmin(axis=1)], abs=0.01)


@pytest.mark.parametrize("count", [4, 9, 60])
@pytest.mark.parametrize("command", [infer, species_tree])
def test_a_clock_tree_gets_its_root_back(command, count):
    truth = yule_tree(count, count)
    truth = replace(truth, length=truth.length / 100)  # too low to be taken for dates
    result = command(Newick(surgery.canonical(truth).newick), auto_root=True)
    assert root_split(result.tree) == root_split(truth)
    depths = [tip.distance_from_root() for tip in result.to_dendropy().leaf_node_iter()]
    assert max(depths) == pytest.approx(min(depths), rel=1e-4)
    assert result.summary["rooted"]
    assert result.summary["root_evidence"] == "clock"


def test_the_probability_is_about_how_often_the_root_is_right():
    rng, right, said = np.random.default_rng(1), [], []
    for seed in range(200):
        truth = yule_tree(20, seed)
        length = truth.length * rng.lognormal(0, 0.4, truth.num_nodes)
        tree = surgery.canonical(replace(truth, length=length))
        probability = clock_roots(tree).probability
        right.append(naive.clades(tree)[probability.argmax()] in root_split(truth))
        said.append(probability.max())
    right, said = np.array(right), np.array(said)
    assert right.mean() == pytest.approx(said.mean(), abs=0.1)
    assert right[said > 0.9].mean() > 0.9 > right[said < 0.6].mean()


def test_one_fast_tip_draws_the_midpoint_but_not_the_clock():
    clade = "(({0}1:1,{0}2:1):1,({0}3:1,{0}4:1):1):1"
    tree = Newick(
        f"(({clade.format('a')},{clade.format('b')}):1,{clade.format('c')[:-1]}2);".replace(
            "a1:1", "a1:4"
        )
    )
    outgroup = frozenset(["c1", "c2", "c3", "c4"])
    assert outgroup in root_split(score(tree, tree, auto_root=True).tree)
    assert outgroup not in root_split(score(tree, tree, midpoint=True).tree)


def test_a_taxon_whose_length_is_guessed_has_no_say():
    source = "((a:1,b:2):0.4,(c:1.5,d:1):0.3,(e:1,f:1.8):2);"
    larger = "(((a,x),b),(c,d),(e,f));"
    first, second = (
        score(Newick(source + extra), Newick(tree), auto_root=True).summary["root_candidates"][0]
        for extra, tree in (("", source), (larger, larger))
    )
    assert first["clade"] == second["clade"]
    assert first["probability"] == pytest.approx(second["probability"], abs=0.005)


def test_an_unsure_root_names_its_rival():
    tree = Newick("((a:1,b:2):0.2,(c:1.5,d:1):0.3,(e:1,f:1.8):0.2);")
    result = score(tree, tree, auto_root=True)
    first, second, *_ = result.summary["root_candidates"]
    assert 0.5 > first["probability"] >= second["probability"]
    assert frozenset(first["clade"]) in root_split(result.tree)
    assert "The next best" in " ".join(result.notes.remarks)
    assert 0 < sum(result.branches["root_probability"]) < 1


def families(count, lengths):
    """Duplications in the ancestors of abc, of de and of all. The lengths keep a clock from a."""

    def abc(x):
        return f"((a_{x}:9,b_{x}:1):1,c_{x}:1):1"

    def de(x):
        return f"(d_{x}:1,e_{x}:1):1"

    trees = [
        f"(({abc(1)},{abc(2)}):1,{de(1)});",
        f"({abc(1)},({de(1)},{de(2)}):1);",
        f"(({abc(1)},{de(1)}):1,({abc(2)},{de(2)}):1);",
    ]
    text = "\n".join(trees * count)
    return Newick(text if lengths else text.replace(":1", "").replace(":9", ""))


@pytest.mark.parametrize("lengths", [False, True])
@pytest.mark.parametrize("command", [infer, species_tree])
def test_duplications_root_the_tree_against_the_clock(command, lengths):
    result = command(families(20, lengths), taxon_pattern="^(.)_", multi_copy=True, auto_root=True)
    assert root_split(result.tree) == sides("abc", "de")
    assert result.summary["root_evidence"] == "duplications"
    assert result.summary["root_candidates"][0]["probability"] > 0.99


def test_a_few_families_leave_the_root_unsure():
    result = species_tree(families(3, False), taxon_pattern="^(.)_", auto_root=True)
    assert result.summary["root_candidates"][0]["probability"] < 0.9


def test_a_tree_in_coalescent_units_is_rooted_by_the_genes_own_lengths():
    genes = Newick("(((a:1,b:1):1,c:2):1,(d:1,e:1):2);")
    result = species_tree(genes, lengths="coalescent", auto_root=True)
    assert root_split(result.tree) == sides("abc", "de")


def test_calibrations_date_the_tree_from_that_root(tmp_path):
    (table := tmp_path / "ages.tsv").write_text("a\tb\t10\n")
    genes = Newick("((a:0.1,b:0.11):0.1,c:0.19,(d:0.1,e:0.1):0.3);")
    result = species_tree(genes, auto_root=True, calibrations=table)
    assert root_split(result.tree) == sides("abc", "de")
    assert result.summary["root_evidence"] == "clock"
    assert result.tree.node_columns["age"][-1] == pytest.approx(30, rel=0.2)


@pytest.mark.parametrize(
    ("text", "options", "code"),
    [
        ("((a,b),(c,d));", {}, "no-lengths"),
        ("(((a,a),b),(c,d));", {"multi_copy": True}, "no-lengths"),
        ("((a:1,b:1):1,(c:1,d:1):1);", {"midpoint": True}, "two-rootings"),
        ("((a:1,b:1):1,(c:1,d:1):1);", {"rooted": True}, "two-rootings"),
    ],
)
@pytest.mark.parametrize("command", [infer, species_tree])
def test_a_root_that_nothing_can_place_is_an_error(command, text, options, code):
    with pytest.raises(SupertreeError) as error:
        command(Newick(text), auto_root=True, **options)
    assert error.value.code == code


GENERA = {name: f"g__{name[0]};s__{name}" for name in ("Aa", "Ab", "Ac", "Ba", "Bb", "Ca", "Cb")}


@pytest.mark.parametrize("command", [infer, species_tree])
def test_a_fast_species_does_not_draw_the_root_into_its_genus(command):
    tree = Newick("(((Aa:7,Ab:1):1,Ac:2):2,(Ba:1,Bb:1):3,(Ca:1,Cb:1):3);")
    assert frozenset({"Aa"}) in root_split(command(tree, auto_root=True).tree)
    families = {name: f"f__{'X' if name[0] in 'AB' else 'Y'};{g}" for name, g in GENERA.items()}
    result = command(tree, auto_root=True, taxonomy=families)
    assert frozenset({"Ca", "Cb"}) in root_split(result.tree)
    assert not result.summary["taxonomy"]["broken"]


def test_a_taxonomy_alone_leaves_the_root_open_between_its_highest_groups():
    result = infer(Newick("(((Aa,Ab),Ac),(Ba,Bb),(Ca,Cb));"), auto_root=True, taxonomy=GENERA)
    candidates = result.summary["root_candidates"][:3]
    assert result.summary["root_evidence"] == "taxonomy"
    assert {each["clade"][0] for each in candidates} == {"Aa", "Ba", "Ca"}
    assert [each["probability"] for each in candidates] == pytest.approx([0.31] * 3, abs=0.01)


@pytest.mark.parametrize("seed", range(8))
def test_the_groups_that_each_root_breaks_are_counted(seed):
    rng = random.Random(seed)
    true = strategies.random_tree(rng, strategies.names(9))
    named = re.sub(r"\)", lambda at: f")G{at.start()}", naive.text(true))
    result = score(Newick(naive.text(true)), Newick(naive.text(true)), taxonomy=Newick(named))
    tree, known = result.topology, result.classification
    groups = [{tree.taxa[t] for t in known.members(group)} for group in known.named_groups]
    expected = [
        sum(bool(group & side and group - side) for group in groups if len(group) < 9)
        for side in naive.clades(tree)[:-1]
    ]
    assert broken_by_root(known, tree).tolist() == expected
