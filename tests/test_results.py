"""What `infer` and `score` say about a tree."""

import random
import re
import shutil
import subprocess
from dataclasses import replace
from io import StringIO

import dendropy
import numpy as np
import pytest
from Bio import Phylo

import naive
import strategies
from mlsupertree import Newick, SupertreeError, infer, score
from mlsupertree.trees.newick import newick
from mlsupertree.trees.tree import ROOT


def row_of(result, clade):
    return next(r for r in result.branches.rows() if sorted(r["clade"].split(",")) == list(clade))


def noisy_case(seed, rooted=False, count=12, **sampling):
    rng, taxa = random.Random(seed), strategies.names(count, rooted)
    truth = strategies.random_tree(rng, taxa)
    return truth, strategies.random_sources(rng, taxa, 25, truth=truth, moves=1, **sampling)


def test_agreement_is_the_weighted_share_of_the_inputs_that_can_decide():
    inputs = Newick(
        "[&W 3] ((a,b),c,(d,e)); [&W 1] ((a,c),b,(d,e));"
        "[&W 5] (a,b,c,(d,e)); [&W 7] ((a,c),(d,e)); [&W 1] ((a,d),c,(b,e));"
    )
    result = score(inputs, Newick("((a,b),c,(d,e));"))
    row = row_of(result, "ab")
    assert row["agreement"] == pytest.approx(3 / 5)
    assert (row["supporting"], row["conflicting"], row["cannot_tell"], row["gN"]) == (1, 1, 2, 4)
    assert row["rival_1"] + row["rival_2"] == 1
    votes = [(v["tree"], v["vote"]) for v in result.votes.rows() if v["branch"] == row["branch"]]
    assert [tree for tree, _ in votes] == [result.profile.names[i] for i in (0, 1, 4)]


def test_a_branch_that_no_input_supports_gets_zero_and_is_counted():
    result = infer(Newick("((a,b),(c,d,e,f)); ((a,b),c,d,e,f);"))
    assert sorted(result.branches["agreement"]) == [0, 0, 1]
    assert any("No source tree supports 2 of 3" in remark for remark in result.notes.remarks)


@pytest.mark.parametrize("seed", range(8))
def test_the_four_taxa_of_a_row_name_its_rivals(seed):
    truth, sources = noisy_case(seed, rooted=seed % 2)
    result = score(naive.newick(sources), naive.newick([truth]), rooted=bool(seed % 2))
    for row in result.branches.rows():
        a, b, c, d = (row[f"taxon_{key}"].replace("(root)", ROOT) for key in "abcd")
        clade = frozenset(row["clade"].split(","))
        assert frozenset([clade, naive.leaves(truth) - clade]) in naive.splits(truth)
        assert {a, b, c, d} & clade in ({a, b}, {c, d})
        if seed % 2 == 0:
            rival = score(
                naive.newick([((a, c), (b, d)), tuple(naive.tips(truth))]), naive.newick([truth])
            )
            assert row_of(rival, sorted(clade))["rival_1"] == 1


@pytest.mark.skipif(not shutil.which("iqtree2"), reason="needs IQ-TREE")
def test_concordance_factors_equal_iqtree(tmp_path):
    truth, sources = noisy_case(1, count=15, polytomies=0.1)
    (tmp_path / "genes").write_text("\n".join(naive.text(naive.canonical(t)) for t in sources))
    (tmp_path / "tree").write_text(naive.text(naive.canonical(truth)))
    command = ["iqtree2", "-t", "tree", "--gcf", "genes", "--prefix", "out", "-T", "1"]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    lines = (tmp_path / "out.cf.stat").read_text().splitlines()
    header, *rows = (line.split("\t") for line in lines if line[0] != "#")
    theirs = [
        (int(r["gN"]), int(r["gCF_N"]), *sorted([int(r["gDF1_N"]), int(r["gDF2_N"])]))
        for r in (dict(zip(header, row, strict=False)) for row in rows)
        if r["gN"] != "NA"
    ]
    ours = [
        (r["gN"], r["supporting"], *sorted([r["rival_1"], r["rival_2"]]))
        for r in score(tmp_path / "genes", tmp_path / "tree").branches.rows()
    ]
    assert sorted(ours) == sorted(theirs)


def supports(tree):
    taxa = naive.leaves(tree)
    pairs = zip(naive.clades(tree)[:-1], tree.support, strict=False)
    return {(frozenset([c, taxa - c]), value) for c, value in pairs if value >= 0}


@pytest.mark.parametrize("seed", range(6))
def test_rooting_moves_no_support(seed):
    truth, sources = noisy_case(seed)
    plain = score(naive.newick(sources), naive.newick([truth]))
    for clade in naive.clades(truth)[seed:-1:4]:
        result = score(naive.newick(sources), naive.newick([truth]), outgroup=sorted(clade))
        assert clade in map(naive.leaves, naive.nested(result.tree))
        assert len(naive.nested(result.tree)) == 2
        assert supports(result.tree) == supports(plain.tree)
        assert not result.notes.warnings


@pytest.mark.parametrize("rooting", [{}, {"rooted": True}, {"outgroup": "t05"}])
def test_each_shown_branch_knows_its_split(rooting):
    truth, sources = noisy_case(1, rooted="rooted" in rooting)
    result = score(naive.newick(sources), naive.newick([truth]), **rooting)
    clades, taxa = naive.clades(result.topology), naive.leaves(truth)
    numbered = {"node": np.arange(result.topology.num_nodes)}
    shown = result.shown(replace(result.topology, branch_columns=numbered))
    for clade, node in zip(naive.clades(shown)[:-1], shown.branch_columns["node"], strict=False):
        assert clade in (clades[node], taxa - clades[node])


def test_an_outgroup_that_is_no_clade_is_reported():
    tree = Newick("((a,b),(c,'d d'),(e,(f,g)));")
    result = score(tree, tree, outgroup="a,b,d_d,c,f")
    assert re.search("not a clade.*1 taxon on the wrong side: [efg]", result.notes.warnings[0])


@pytest.mark.parametrize("seed", range(12))
def test_the_midpoint_is_midway_along_the_longest_path(seed):
    rng = random.Random(seed)
    truth = naive.to_tree(strategies.random_tree(rng, strategies.names(4 + seed)))
    truth = strategies.with_lengths(rng, truth)
    tree = score(Newick(newick(truth)), naive.newick([truth]), midpoint=True).to_dendropy()
    heights = [
        max(tip.distance_from_root() for tip in side.leaf_iter())
        for side in tree.seed_node.child_nodes()
    ]
    assert heights == pytest.approx([max(naive.path_lengths(truth).values()) / 2] * 2, rel=1e-5)


def test_rooted_inputs_give_a_rooted_tree_with_their_lengths():
    inputs = Newick("(((a:1,b:1):2,c:3):1,d:4); ((a:30,c:30):10,(d:20,e:20):20);")
    result = infer(inputs, rooted=True, dates="no")
    assert result.summary["rooted"]
    assert naive.unlabelled(result.newick) == "(((a:1,b:1):2,c:3):1,(d:2,e:2):2);"
    assert list(result.sources["taxa"]) == [4, 4]


@pytest.mark.parametrize(
    ("options", "code"),
    [
        ({"outgroup": ["z"]}, "unknown-outgroup"),
        ({"outgroup": [""]}, "unknown-outgroup"),
        ({"outgroup": list("abcd")}, "bad-outgroup"),
        ({"outgroup": "a", "rooted": True}, "two-rootings"),
        ({"midpoint": True}, "no-lengths"),
        ({"threads": -1}, "bad-option"),
    ],
)
def test_impossible_requests_are_refused(options, code):
    with pytest.raises(SupertreeError) as refusal:
        infer(Newick("((a,b),(c,d));"), **options)
    assert refusal.value.code == code


def test_sources_are_ranked_by_the_share_contradicted():
    inputs = Newick("((a,b),(c,d),(e,f)); ((a,c),(b,d),(e,f)); ((a,e),(b,f)); (a,b,c,d);")
    sources = score(inputs, Newick("((a,b),(c,d),(e,f));")).sources
    assert list(sources["rf_distance"]) == [0, 4, 2, 1]
    assert list(sources["contradicted_share"]) == pytest.approx([0, 2 / 3, 1, np.nan], nan_ok=True)
    assert list(sources["rank"]) == [3, 2, 1, 4]


@pytest.mark.parametrize("criterion", ["ml", "mrp"])
def test_score_repeats_what_infer_says(criterion):
    _, sources = noisy_case(3, count=16)
    found = infer(naive.newick(sources), criterion=criterion)
    scored = score(naive.newick(sources), Newick(found.newick), criterion=criterion)
    measure = naive.rf if criterion == "ml" else naive.parsimony
    assert found.score == scored.score == sum(measure(found.tree, tree) for tree in sources)
    assert found.newick == scored.newick


def test_score_prunes_both_ways_and_says_so():
    result = score(Newick("((a,b),(c,x),(d,e));"), Newick("((a:1,y:1):1,b:1,(d:1,(c:1,e:1):1):1);"))
    assert result.score == 2
    assert result.newick.startswith("(a:2,b:1,")
    said = " ".join(result.notes.warnings + result.notes.remarks)
    assert re.search(r"\bx\b", said)
    assert re.search(r"\by\b", said)


def test_the_whole_result_is_the_same_in_any_order():
    rng = random.Random(1)
    trees = strategies.random_profile(1, 20, 12).trees
    lines = [newick(strategies.with_lengths(rng, tree)) for tree in trees]
    first = infer(Newick("".join(lines)), threads=1)
    assert infer(Newick("".join(lines[::-1])), threads=2).newick == first.newick


def test_other_libraries_trees_go_in_and_come_out():
    line = "((a:1,b:1):1,c:1,(d:1,e:1):1);"
    inputs = [dendropy.Tree.get(data=line, schema="newick"), Phylo.read(StringIO(line), "newick")]
    tree = infer(inputs).to_dendropy()
    assert (len(tree.leaf_nodes()), tree.length(), tree.is_rooted) == (5, pytest.approx(7), False)


def test_a_deep_ladder_is_read_scored_and_written(tmp_path):
    ladder = Newick(newick(strategies.with_lengths(random.Random(1), strategies.ladder(20_000))))
    result = score(ladder, ladder, midpoint=True)
    result.write(tmp_path / "tree.nwk")
    assert result.score == score(ladder, tmp_path / "tree.nwk", support="none").score == 0
    assert len(result.branches) == 19_997


@pytest.mark.parametrize("criterion", ["ml", "mrp"])
@pytest.mark.parametrize("heavy", [1e6, 1e12, 1e90])
def test_light_trees_keep_their_ratios_beside_a_heavy_one(criterion, heavy):
    trees = Newick("((a,b),(c,d)); ((a,e),(b,d)); ((a,d),(b,e)); ((a,e),(b,d));")
    result = infer(trees, weights=[heavy, 1, 3, 1], criterion=criterion)
    assert naive.canonical(result.newick) == naive.canonical("(a,(b,e),(c,d));")


@pytest.mark.parametrize(("constraint", "idle"), [("((a,c));", True), ("((a,c),b,d);", False)])
def test_a_constraint_without_a_split_is_pointed_out(constraint, idle):
    result = infer(Newick("((a,b),(c,d));"), constraint=Newick(constraint))
    assert any("no effect" in warning for warning in result.notes.warnings) == idle


def test_one_tree_comes_back_with_its_lengths_and_can_be_scored():
    trees = Newick("((a:1,b:2):3,(c:4,d:5):6);")
    result = infer(trees)
    assert result.newick == score(trees, result).newick
    assert naive.unlabelled(result.newick) == "(a:1,b:2,(c:4,d:5):9);"
