"""Manifests, and the tables of weights, new names and species."""

import io
import random

import numpy as np
import pandas as pd
import pytest

import naive
import strategies
from mlsupertree import check
from mlsupertree.errors import InputError
from mlsupertree.notes import Notes
from mlsupertree.reading import Newick, read_profile, read_tree
from mlsupertree.trees.profile import single_copy
from profile_reading import read, refusal

TREE = "((A,B),C,(D,E));"
NAMED = f"one: {TREE}\nstudy two: {TREE}\n'=3': {TREE}"


def test_a_manifest_takes_the_names_of_a_files_trees_from_their_table(tmp_path):
    names = "pair", "# 3, 'COI'", "=rbcL"
    texts = "(a,b);", "((a,b),(c,d));", "((a,c),(b,d));"
    cleaned = check(dict(zip(names, map(Newick, texts), strict=True)))
    cleaned.write(tmp_path / "clean.nwk")
    cleaned.write_sources(tmp_path / "sources.tsv")
    (tmp_path / "list").write_text("name\tpath\ttree_names\n\tclean.nwk\tsources.tsv\n")
    assert read(None, manifest=tmp_path / "list")[0].names == names[1:]
    (tmp_path / "clean.nwk").write_text(texts[1])
    assert "it has 1 tree, and its table names 2" in refusal(None, manifest=tmp_path / "list")


def test_manifests_name_trees(tmp_path):
    (tmp_path / "1.dat").write_text(TREE)
    (tmp_path / "0.dat").write_text(TREE)
    (tmp_path / "list").write_text(f"rbcL, 2020.tre\t1.dat\nmatK\t{tmp_path}/0.dat\n")
    assert read(None, manifest=tmp_path / "list")[0].names == ("rbcL, 2020.tre", "matK")
    (tmp_path / "2.dat").write_text(f"own: {TREE} {TREE}")
    (tmp_path / "list").write_text('"# ""3"""\t1.dat\n"COI/16S.nwk"\t2.dat\n')
    assert read(None, manifest=tmp_path / "list")[0].names == ('# "3"', "own", "COI/16S_2")
    (tmp_path / "list").write_text("matK\t3.dat\n")
    assert "line 1" in refusal(None, manifest=tmp_path / "list")


@pytest.mark.parametrize(
    "weights",
    [
        [2.5, 1, 0],
        np.array([2.5, 1, 0]),
        {"=3": 0, "study_two": 1, "one": 2.5},
        "2.5\n1\n0",
        "weight\n2,5\n\n1\n0\n",
        "2.5 1 0",
        "3\t0\n1\t2.5\n2\t1",
        "tree,weight\n1,2.5\n2,1\n3,0",
        'tree,weight,note\none,2.5,"two\n""lines"", 3"\nstudy two,1,5" wide\n=3,0,',
        "5/2, 100%, 0",
        "one 2.5\nstudy two 1\n=3 0",
        "one: 2.5\n=3: 0\nstudy two: 1",
        "sep=;\nMy weights;\n;\nTree;Weight\none;2,5\nstudy two;1\n'=3;0\n;",
        'tips,tree,weight\n5,"one","2,5"\n5,study_two,1\n5,=3,0',
        "\t2.5\tone\n\t1\tstudy two\n\t0\t=3\n# a remark",
    ],
)
def test_weights(weights):
    assert read(NAMED, weights=weights)[0].weights.tolist() == [2.5, 1, 0]


@pytest.mark.parametrize(
    ("weights", "cause"),
    [
        ([1, float("nan"), 1], "not a number"),
        ([0, 0, 0], "weight above zero"),
        ("1\nx\n1", "line 2: the weight is not a number"),
        ("1,000\n1\n1", "1.000 or 1000"),
        ("one\t1\nstudy two\t1", "no weight is given for =3"),
        ("one\t1\nstudy two\t\n=3\t1", "study two is not a number"),
        ("one\t1\none\t2\nstudy two\t1\n=3\t1", "already has another weight"),
        ("tree,weight\none,2,5\nstudy two,1\n=3,1", "decimal comma"),
        ("one\t1\t2\nstudy two\t1\t2\n=3\t1\t2", "head the column"),
        ("\n", "empty"),
        (":", "give a tree's name"),
        ("1,5\n2,1\n3,1", "decimal comma or a tree's number"),
        ('note,weight,tree\n"a\nb",1,one\n,1,\x1b[0m', "line 4: the line has a control character"),
    ],
)
def test_bad_weights(weights, cause):
    assert cause in refusal(NAMED, weights=weights)


def test_a_list_of_weights_is_not_taken_for_names():
    assert read(f"1: {TREE} 2: {TREE}", weights="2\n1")[0].weights.tolist() == [2, 1]


def test_a_table_multiplies_written_weights():
    assert read(f"[&W 1/2] {TREE} {TREE}", weights=[3, 3])[0].weights.tolist() == [1.5, 3]


@pytest.mark.parametrize(
    "table",
    [
        {"A": "Z z", "F": None},
        "A = Z z\nF =\nunused = other",
        "old\tnew\nA\tZ z\nF\t",
        'Synonyms\nA,"Z z",\nF,,',
        "A 'Z z'\nF ''",
        "New name,note,Old name\nZ z,,A\n,,F",
        "A = Y\nY = Z z\nF = G\nG =",
    ],
)
def test_rename(table):
    profile, _ = read("((A,B),C,(D,(E,F)));", rename=table)
    assert naive.nested(profile.trees[0]) == naive.canonical((("Z z", "B"), "C", ("D", "E")))


def test_rename_edge_cases():
    assert naive.nested(read(TREE, rename="A=C\nC=A")[0].trees[0]) == ("A", ("B", "C"), ("D", "E"))
    assert "changed no name" in read(TREE, rename="X=A")[1]
    assert "no source tree has: X." in read(TREE, rename="X=Y\nA=Z")[1]
    assert "line 2" in refusal(TREE, rename="A=X\nA=Y")
    assert "line 1" in refusal(TREE, rename="A\nB=Y")
    assert "line 1" in refusal(TREE, rename="A two words")
    assert "--multi-copy" in refusal(TREE, rename="A=D")
    assert "every taxon" in refusal(TREE, rename=dict.fromkeys("ABCDE"))


@pytest.mark.parametrize(
    "table",
    [
        {"a1": "A a", "a:2": "A a", "b": "B", "c": "C", "d": "D"},
        {"A a": ["a1", "a:2"], "B": ["b"], "C": ["c"], "D": ["d"]},
        "a1 A a\na:2 A a\nb B\nc C\nd D",
        "sample,species,site\na1,A a,x\na:2,A a,y\nb,B,\nc,C,\nd,D,",
        "Species\tSample ID\nA a\ta1\nA a\ta:2\nB\tb\nC\tc\nD\td",
        "A a:a1;a:2\nB:b\nC:c\nD:d",
        "'A a' 2 a1 a:2\nB 1 b\nC 1 c\nD 1 d",
    ],
)
def test_maps(table):
    profile, _ = read("((a1,'a:2'),B,(c,d));", map=table)
    assert profile.multi_copy
    assert naive.nested(single_copy(profile).trees[0]) == ("A a", "B", ("C", "D"))


def tabled(text="((a,b),(c,d),e);", **tables):
    options = {name: io.StringIO(table) for name, table in tables.items()}
    return read_profile(Newick(text), options, Notes(), lenient=True)


@pytest.mark.parametrize(
    "table",
    [
        '"","tree","weight"\n"1","y",5\n"2","x",2\n',
        '"tree" "weight"\n"1" "y" 5\n"2" "x" 2\n',
        ",tree,weight\n0,y,5\n1,x,2\n",
        "number,tree,weight\n1,y,5\n2,x,2\n",
        ",weight\n0,2\n1,5\n",
    ],
)
def test_row_numbers_do_not_override_names(table):
    assert tabled("x: (a,b); y: (a,b);", weights=table).weights.tolist() == [2, 5]


def test_decimal_commas_under_a_heading_are_not_row_numbers():
    with pytest.raises(InputError, match="decimal comma"):
        tabled("(a,b); (a,b);", weights="weight\n1,5\n2,5\n")


@pytest.mark.parametrize("row", ["a,NA", "a\t#N/A", "a => x", "a:x", "a,x (L., 1758)"])
def test_a_new_name_that_is_none_is_refused(row):
    with pytest.raises(InputError, match="line 1"):
        tabled(rename=row)


def test_a_species_called_na_needs_quotes():
    assert tabled("(a,b);", map='a,"NA"\nb,EU\nc,NA\n').taxa == ("EU", "NA")
    with pytest.raises(InputError, match="quote it"):
        tabled("(a,b);", map="a,NA\nb,EU\n")


@pytest.mark.parametrize(
    "table",
    [
        "ID,Locality,Species\na,x,P_alba\nb,x,Q_alba\n",
        "id,sample,species\n1,a,P_alba\n2,b,Q_alba\n",
        "sample,genus,species\na,P,alba\nb,Q,Q_alba\n",
        '"ind"\t"sp"\n"1"\t"a"\t"P_alba"\n"2"\t"b"\t"Q_alba"\n',
    ],
)
def test_maps_with_more_columns(table):
    assert tabled("(a,b);", map=table).taxa == ("P_alba", "Q_alba")


def test_nan_is_an_empty_cell():
    assert read_profile(
        Newick("(a,b,c);"), {"rename": {"a": np.nan}}, Notes(), lenient=True
    ).taxa == ("b", "c")


@pytest.mark.parametrize(
    "table",
    [
        "tree,year\nx,1998\ny,2005",
        "Study\tTaxa\nx\t12\ny\t40",
        "Sources\n\ntree;pmid\nx;123456\ny;654321",
        "tree year\nx 98\ny 99",
        '"","tree","sites"\n"1","x",2\n"2","y",5\n',
        "x,1998\ny,2005",
        "year\n1998\n2005",
        pd.DataFrame({"tree": ["x", "y"], "year": [1998, 2005]}),
    ],
)
def test_other_numbers_are_not_taken_for_weights(table):
    assert "head them `weight`" in refusal(f"x: {TREE} y: {TREE}", weights=table)


@pytest.mark.parametrize(
    "table",
    [
        "tree,year,weight\nx,2020,1998\ny,2021,2005",
        "tree\tRelative weight\nx\t1998\ny\t2005",
        "weight\n1998\n2005",
        "Weights of 2020\nx\t1998.0\ny\t2005",
        "My two trees\nx 1998.0\ny 2005",
        "tree,value\nx,1998.0\ny,2005",
        pd.DataFrame({"weight": [2005, 1998], "tree": ["y", "x"]}),
        pd.DataFrame([["y", 2005], ["x", 1998]]),
        pd.DataFrame({"weight": [2005, 1998]}, ["y", "x"]),
        pd.Series({"y": 2005, "x": 1998}),
        pd.Series([1998, 2005]),
        [("y", 2005), ("x", 1998)],
    ],
)
def test_numbers_that_are_plainly_weights(table):
    assert read(f"x: {TREE} y: {TREE}", weights=table)[0].weights.tolist() == [1998, 2005]


def test_names_of_digits_are_not_the_wholes_of_decimals():
    assert read(f"10: {TREE} 20: {TREE}", weights="20,5\n10,1")[0].weights.tolist() == [1, 5]


def test_data_frames_of_names():
    for rename in (
        pd.DataFrame({"A": ["A", "F"], "B": ["NA", None]}),
        pd.DataFrame({"new": ["NA", pd.NA], "old": ["A", "F"]}, dtype="string"),
        pd.Series({"A": "NA", "F": np.nan}),
    ):
        assert read("(A,B,(C,F));", lenient=True, rename=rename)[0].taxa == ("B", "C", "NA")
    for table in (
        pd.DataFrame({"x": ["a", "b"], "y": ["P", "Q"]}),
        pd.DataFrame({"species": ["P", "Q"], "individual": ["a", "b"]}),
        pd.Series({"a": "P", "b": "Q"}),
    ):
        assert read("(a,b);", lenient=True, map=table)[0].taxa == ("P", "Q")


def test_an_open_quote_does_not_swallow_rows():
    table = 'old,new,note\nA,X,"see the paper\nB,Y,\n'
    assert "line 2: a quote is never closed" in refusal(TREE, rename=table)


@pytest.mark.parametrize(
    "text",
    [
        '"name"\t"path"\n"x, 1"\t"a b.tre"\n"y"\t"c,d.tre"\n',
        "path;name\na b.tre;x, 1\nc,d.tre;y\n",
        'Study,File\n"x, 1",a b.tre\ny,"c,d.tre"\n',
        '"","name","path"\n"1","x, 1","a b.tre"\n"2","y","c,d.tre"\n',
        "x, 1\ta b.tre\ta note\n\ny\tc,d.tre\t\n",
    ],
)
def test_manifests_as_spreadsheets_save_them(tmp_path, text):
    for name, content in {"a b.tre": TREE, "c,d.tre": TREE.lower(), "list": text}.items():
        (tmp_path / name).write_text(content)
    assert read(None, lenient=True, manifest=tmp_path / "list")[0].names == ("x, 1", "y")
    (tmp_path / "list").write_text('"a b.tre"\nc,d.tre\n')
    assert read(None, lenient=True, manifest=tmp_path / "list")[0].names == ("a b", "c,d")
    (tmp_path / "list").write_text("lost.tre\nc,d.tre\n")
    assert "no file lost.tre" in refusal(None, manifest=tmp_path / "list")


def shape(text, **options):
    return naive.nested(read(text, **options)[0].trees[0])


@pytest.mark.parametrize(
    "table",
    [
        "Fam = a a,b,c",
        "Fam\t=\ta_a, b,\nc\nOther = x,y",
        "Fam = 'a a','b'\n,c",
        "Fam,a a,b,c\nOther,x,,",
        "Fam;a a;b;c",
        "Fam\ta a, b, c",
        "old,new\nFam,a a,b,c",
        "old,new 1,new 2,new 3,note\nFam,a a,b,c,d",
        "Fam = Gen, c\nGen = a a, b, c",
        {"Fam": ["a a", "b", "c"]},
    ],
)
def test_several_new_names_make_a_polytomy(table):
    found = shape("((Fam,B),C,(D,E)); (('a a',b),c,(D,E));", rename=table)
    assert found == naive.canonical(((("a a", "b", "c"), "B"), "C", ("D", "E")))


@pytest.mark.parametrize(
    ("table", "name"),
    [
        ("A = 'x,y'", "x,y"),
        ("A = x=y,", "x=y"),
        ('A,"Smith, J"', "Smith, J"),
        ("A\tAus bus Linnaeus, 1758", "Aus bus Linnaeus, 1758"),
        ("A = Aus (L., nom. nud.)", "Aus (L., nom. nud.)"),
        ("old,new,note\nA,x,y", "x"),
        ({"A": "Smith, J"}, "Smith, J"),
        ({"A": "'x,y'"}, "x,y"),
    ],
)
def test_one_new_name_with_a_comma(table, name):
    assert set(read(TREE, rename=table)[0].taxa) == {name, *"BCDE"}


@pytest.mark.parametrize(
    "table", ['A,"x,y"', {"A": "x,y"}, "A,Xus,a typo", "A,B,GBIF", "A,Xus,Smith 2010", "A,,junk"]
)
def test_doubtful_lists_of_new_names(table):
    assert "could be" in refusal(TREE, rename=table)


@pytest.mark.parametrize("rooted", [False, True])
@pytest.mark.parametrize("seed", range(10))
def test_polytomies_equal_substitution_in_the_text(seed, rooted):
    rng = random.Random(seed)
    groups = {"A": "a1,a2", "B": "b1,b2,b3", "C": "c1"}
    trees = (strategies.random_tree(rng, rng.sample("ABCDEFG", 5), 0.2) for _ in range(4))
    text = expanded = "".join(map(naive.text, trees))
    for old, new in groups.items():
        expanded = expanded.replace(old, f"({new})")
    table = "\n".join(map(" = ".join, groups.items()))
    found = read(text, lenient=True, rooted=rooted, rename=table)[0].trees
    expected = read(expanded, lenient=True, rooted=rooted)[0].trees
    assert [*map(naive.nested, found)] == [*map(naive.nested, expected)]


def test_a_group_stands_for_the_members_that_its_tree_lacks():
    table = "Fam = a,b,c,d,e\nGen = d,e"
    expected = naive.canonical("(((b,c),X),a,((d,e),Y));")
    assert shape("((Fam,X),a,(Gen,Y));", rename=table) == expected
    assert shape("((Fam,X),(a,b),(Y,Z));", rename="Fam = a,b") == naive.canonical(
        "(X,(a,b),(Y,Z));"
    )


def test_polytomies_of_species_and_in_given_trees():
    profile, _ = read("((F_1,B_1),C_1,(D_1,E_1));", taxon_pattern="(.)_", rename="F = x,y")
    expected = naive.canonical("(((x,y),B),C,(D,E));")
    assert naive.nested(profile.trees[0]) == expected
    given = read_tree(Newick("((F_2,B),C,(D,E));"), profile, notes := Notes(), complete=True)
    assert (naive.nested(given.tree), notes.warnings) == (expected, [])


def test_a_list_that_runs_on_is_not_a_row_of_its_own():
    assert shape(TREE, rename="Fam = x,y,\nA,B") == naive.canonical(TREE)


def test_an_old_name_covers_its_numbered_occurrences():
    assert shape("((A%1,A%2),B,(C,(D,E)));", rename="A =") == naive.canonical("(B,C,(D,E));")


@pytest.mark.parametrize(
    ("table", "warning"),
    [
        ("Corvel_rubrx = B\nD = X", "Corvel_rubrx (the trees have Corvel_rubr)."),
        ("Outgrop =", "Outgrop"),
        ("D = X\nX = Y", "D to Y"),
    ],
)
def test_a_row_that_matches_nothing_gets_a_warning(table, warning):
    notes = Notes()
    read_profile(Newick("((Corvel_rubr,B),C,(D,E));"), {"rename": io.StringIO(table)}, notes)
    (only,) = notes.warnings
    assert warning in only


def test_the_name_table_of_a_matrix_gets_no_warning():
    notes = Notes()
    read_profile(Newick(TREE), {"rename": {f"t{name}": name for name in "ABCDE"}}, notes)
    assert not notes.warnings
