"""Where each program writes support, and on which scale."""

import io

import numpy as np
import pytest
from Bio import Phylo

import naive
from format_reading import TREE, read, refusal, shapes


@pytest.mark.parametrize(
    ("branch", "field", "support"),
    [
        ("95:1", None, 0.95),
        ("0.95", None, 0.95),
        ("95%", None, 0.95),
        (":1[95]", None, 0.95),
        ("'95.0:g__Avora; s__prima':1", None, 0.95),
        ("80.5/0.9/95", None, 0.95),
        ("80.5/0.9/95", "2", 0.9),
        ("-/95", None, 0.95),
        ("95/NA", "1", 0.95),
        ("95/", None, np.nan),
        ("[&height={1,2},posterior=0.95]:[&rate=3]1", None, 0.95),
        ("[&posterior=1.0000000000000002]", None, 1),
        ('[&prob(percent)="5",prob=9.5e-01,prob_stddev=0.1]', None, 0.95),
        ('[&!name="x,B=3",label="80/95"]', None, 0.95),
        ("7:1[&&NHX:S=x:B=95]", None, 0.95),
        ("'[q1=0.5;pp1=0.95]'", None, 0.95),
        ("'[q1=0.5;pp1=0.95]'", "q1", 0.5),
        ("n12", None, np.nan),
        ("12x", None, np.nan),
        ("-1", None, np.nan),
        ("950", None, np.nan),
    ],
)
def test_support(branch, field, support):
    tree = read(f"(A,B,(C,D){branch})100;", support_field=field)[0].trees[0]
    assert tree.support[-2] == pytest.approx(support, nan_ok=True)


def test_each_tree_has_its_own_scale():
    text = "((A,B)0.7,C,(D,E)0.69);((A,B)70,C,(D,E)1);((A,B),C,(D,E));"
    profile, said = read(text, min_support=70)
    assert profile.support_scales == (1, 100, 0)
    assert [len(naive.splits(tree)) for tree in profile.trees] == [1, 1, 2]
    assert "kept 2 without a value" in said


@pytest.mark.parametrize(
    ("labels", "scales"),
    [
        ([(95, 40), (1, 0)], (100, 100)),
        ([(95, 40), (0, 0), (1, 1)], (100, 100, 1)),
        ([(95, 40), (1, 0), (0.9, 1)], (100, 1, 1)),
        ([(1, 0), (1, 1)], (1, 1)),
    ],
)
def test_a_tree_with_no_support_above_one_percent_is_not_taken_as_certain(labels, scales):
    profile, _ = read("".join(f"((A,B){ab},C,(D,E){de});" for ab, de in labels))
    assert profile.support_scales == scales


def test_support_that_needs_an_option():
    text = "((A,B)950,C,(D,E)90);"
    assert refusal(text, min_support=50).code == "support-scale"
    assert refusal(text, support_scale=100).code == "support-scale"
    assert refusal(text, support_field="posterior").code == "no-support-field"
    assert refusal("((A,B)1/2,C,D);", support_field="3").code == "no-support-field"
    assert shapes(text, min_support=50, support_scale=1000) == [("A", "B", ("C", "D", "E"))]


def test_the_halves_of_a_root_are_one_branch_unless_rooted():
    text = "((A:1,B:1)90:1,(C:1,D:1)10:2);"
    tree = read(text)[0].trees[0]
    assert (tree.length[-2], tree.support[-2]) == (3, 0.1)
    assert shapes(text, rooted=True, min_support=50) == [("", ("A", "B"), "C", "D")]


@pytest.mark.parametrize(
    ("first", "second", "kept"),
    [
        ("Node2/40:1", "Node3/99/95:1", "(A,B,C,(D,E));"),
        ("[%consensusFrequency = 0.4 ]", "[%bootstrapFrequency = 0.9 ]", "(A,B,C,(D,E));"),
        (":1<color = 3, consensusFrequency = 0.4 >", "<a = 1, b = 2>", "(A,B,C,(D,E));"),
        ('[&label="Node2/40"]', "Node3", "(A,B,C,(D,E));"),
        ("[0.1/0.2]:0.15", "[0.3/0.1]:0.2", TREE),
    ],
)
def test_support_among_other_values(first, second, kept):
    text = f"#NEXUS begin trees; tree t = ((A,B){first},C,(D,E){second}); end;"
    assert shapes(text, min_support=70) == [naive.canonical(kept)]


def test_node_numbers_are_not_support():
    shape = "(((A,B){},C){},(D,E){},(F,G){});\n"
    profile, said = read(shape.format(10, 9, 11, 12) + shape.format(98, 97, 99, 100))
    assert np.isnan(profile.trees[0].support).all()
    assert np.nanmin(profile.trees[1].support) == 0.97
    assert "number the nodes" in said


@pytest.mark.parametrize(
    ("kind", "field", "support"),
    [
        ("bootstrap", None, 0.05),
        ("posterior probability", None, 0.05),
        ("unknown", None, 0.05),
        ("duplication_confidence_score", None, np.nan),
        ("duplication_probability", None, np.nan),
        ("bremer", None, np.nan),
        ("gCF", "gCF", 0.05),
    ],
)
def test_only_some_phyloxml_confidences_are_support(kind, field, support):
    a, b, c, d = (f"<clade><name>{name}</name></clade>" for name in "ABCD")
    text = (
        f'<phyloxml xmlns="http://www.phyloxml.org"><phylogeny rooted="false"><clade>{a}{b}<clade>'
        f'<confidence type="{kind}">0.05</confidence>{c}{d}</clade></clade></phylogeny></phyloxml>'
    )
    for source in text, Phylo.read(io.StringIO(text), "phyloxml"):
        found = read(source, support_field=field)[0].trees.support[-2]
        assert found == pytest.approx(support, nan_ok=True)
