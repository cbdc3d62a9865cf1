"""Each format and dialect gives the trees that it means, or an error that says where and why."""

import bz2
import gzip
import io
import lzma
from pathlib import Path

import numpy as np
import pytest

import strategies
from format_reading import NEXUS, SHAPE, TAXA, TREE, read, refusal, shapes
from mlsupertree.errors import InputError
from mlsupertree.reading import Newick, batch, files, taxa

INPUTS = Path(__file__).parents[1] / "test-data" / "inputs"


@pytest.mark.parametrize(
    "text",
    [
        " ( ( A , B ) ,\n C ,\t( D , E ) ) ; ",
        "((A:1,B:.5)x:1e-3,C:-1,(D:,E:nan)'a ''b''':2E+1)root:0.0;",
        '(("A",\u2018B\u2019),\u00a0C,(D,E));\u00a0',
        "[a [nested] note]((A[x],[y]B)[z]:[w]1,C,(D,E));;",
        "(((((A),B),C,(D,E))));",
        "5 1\n((A #1,B:0.1 #2) $1,C,(D,E)'>.06<.08');\n// end of file",
        "# a remark\n((A,B),C,(D,E))\n:0.0\n;\x1a",
        "tree one = [&U] ((A,B),C,(D,E));",
        NEXUS,
        NEXUS.replace("\n", "\r"),
        NEXUS.replace("#NEXUS\n", "").replace("end;", ""),
        NEXUS.replace("tree t =", "TREE [c] * 'a = b' [&lnP=-1] = [&U]"),
        NEXUS.replace("(1,2)", "(1<color=3>,2[%selected = on])<x=1>"),
        NEXUS + 'begin figtree; set a.b="x"; set c=#-1; end;',
        TAXA + "begin trees; tree t = ((a,2),C,(4,e)); end;",
        "#NEXUS begin data; matrix\nA 0\nB 0\nC 1\nD 1\nE 1\n; end;\n"
        "begin trees; tree t = ((1,2),3,(4,5)); end;",
        "tread 'a title; (of sorts)'\n((A B )=95 C (D E ));\nproc/;",
        "xread 'x' 1 5\nA 0\nB 0\nC 1\nD 1\nE 1\n;\ntread ((0 1)2(3 4));\nproc-;",
    ],
)
def test_dialects(text):
    assert shapes(text) == [SHAPE]


def test_files_of_every_format_joined_by_cat():
    names = ["base.nwk", "bom.nex", "mrbayes_running.t", "treebase_blocks.nex", "bom.nwk"]
    names += ["nexml.xml", "nexml.xml", "tnt_named.tre", "tnt_named.tre", "phyloxml.xml"]
    names += ["mrbayes_running.t", "no_semicolons.nwk", "nexus_numbers_no_translate.nex"]
    joined = b"".join((INPUTS / name).read_bytes() for name in names)
    assert shapes(io.BytesIO(joined)) == shapes(INPUTS / "base.nwk") * len(names)


@pytest.mark.parametrize("compress", [bytes, gzip.compress, bz2.compress, lzma.compress])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_content_tells_compression_and_encoding(tmp_path, compress, encoding):
    path = tmp_path / "trees.gz"
    path.write_bytes(compress("((Ä,B),C,(D,é));\r\n".encode(encoding)))
    assert read(path)[0].taxa == ("B", "C", "D", "Ä", "é")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("((A,B),C,(D,E)));", "more parentheses close"),
        ("(A,B),C,(D,E);", "more parentheses close"),
        ("((A,B),C,(D,E))((A,B),C);", "semicolon"),
        ("((A:1 B:1),C,(D,E));", "comma is missing"),
        ("((A B),C,(D,E));", "comma is missing"),
        ("(('A,B),C,(D,E));", "not closed"),
        ("(('',B),C,(D,E));", "no name"),
        ("((A:1:2,B),C,(D,E));", "cannot stand here"),
        ("((A:1x,B),C,(D,E));", "not a number"),
        ("((A:0,5,B:1),C,(D,E));", "decimal comma"),
        ("((A,B\0),C,(D,E));", "cannot stand here"),
        ("[&W -1] ((A,B),C,(D,E));", "weight"),
        ("[&W 1/0] ((A,B),C,(D,E));", "weight"),
        ("0.5 ((A,B),C,(D,E));", "weight"),
        ("Gene trees (all loci)", "not a tree"),
        ("tread ((A B) C (D E);", "parentheses"),
        ("tread (A B)(D E);", "parentheses"),
        ("<html></html>", "neither NeXML nor phyloXML"),
        ("<phyloxml><phylogeny></phyloxml>", "not well formed"),
        ("<nexml><network/></nexml>", "network"),
        ('<nexml><tree><node id="a"/><node id="b"/></tree></nexml>', "one tree"),
        ("#NEXUS begin trees; translate 1 A, 2 B; tree t = (1,2,3); end;", "no TRANSLATE"),
        ("#NEXUS begin trees; translate 1 A 2 B, 3 C; tree t = (1,2,3); end;", "commas"),
        ("#NEXUS begin trees; tre t = (A,B,C); end;", "is not TREE"),
        ("#NEXUS begin trees; tree (A,B,C); end;", "NAME ="),
        ("#NEXUS begin trees; title x\ntree t = (A,B,C); end;", "semicolon is missing"),
        ("#NEXUS begin trees; tree t = (A,B,C); tr", "ends in the middle"),
    ],
)
def test_a_fault_is_named_with_its_line(text, cause):
    error = refusal(f"{TREE}\n\n{text}\n")
    assert error.code == "malformed"
    assert "text, line 3: " in error.message
    assert cause in error.message


def test_faults_of_all_files_are_listed_up_to_ten():
    message = refusal({"one": Newick(f"(A,);\n{TREE}\n(A;"), "two": Newick("(A:x);")}).message
    assert [line.split(":")[0].strip() for line in message.split("\n")[1:]] == [
        "one, line 1",
        "one, line 3",
        "two, line 1",
    ]
    assert refusal("(A,);\n" * 1000).message.count("line") == 10


@pytest.mark.parametrize("entity", ['"A"', 'SYSTEM "name.txt"'], ids=["internal", "external"])
def test_xml_entities_are_refused(entity):
    clade = "<phylogeny><clade><name>&e;</name></clade></phylogeny>"
    text = f"<!DOCTYPE phyloxml [<!ENTITY e {entity}>]><phyloxml>{clade}</phyloxml>"
    assert "DOCTYPE is not read" in refusal(text).message


def test_limits(monkeypatch):
    monkeypatch.setattr(files, "MAX_BYTES", 1000)
    monkeypatch.setattr(batch, "MAX_TREES", 3)
    for module in batch, taxa:
        monkeypatch.setattr(module, "MAX_TAXA", 5)
    assert len(shapes(TREE * 3)) == 3
    assert refusal(TREE * 4).code == "too-many-trees"
    assert refusal(TREE + "(A,F);").code == "too-many-taxa"
    assert refusal(io.BytesIO(gzip.compress(b" " * 2000))).code == "too-large"


def test_unreadable_inputs(tmp_path):
    assert refusal(io.BytesIO(gzip.compress(TREE.encode())[:-9])).code == "bad-compression"
    assert refusal(io.BytesIO(b"\x81\x8d\x00\xd8\x00")).code == "not-text"
    assert refusal(tmp_path / "absent").code == "unreadable"
    assert refusal(tmp_path).code == "empty-folder"
    assert "Newick(text)" in refusal([TREE]).message
    with pytest.raises(TypeError):
        read([5])


def test_names_and_weights_beside_trees():
    profile, _ = read(
        f"[&W 1/4] {TREE}\nOG1: {TREE}\nmy tree\t{TREE}\n((A,B),C,(D,E))[2.5]; [ clann ]\n"
        "((A,B)[90],C,(D,E))[100];"
    )
    assert profile.names == ("text_1", "OG1", "my tree", "clann", "text_5")
    assert profile.weights.tolist() == [0.25, 1, 1, 2.5, 1]


def test_doubtful_labels_are_reported():
    assert "comma missing" in read(TREE + "((A,B)C,D,E);")[1]
    profile, said = read(TREE + "((A#1,B{Test}),C,(D,lane#1));")
    assert profile.taxa == (*"ABCDE", "lane#1")
    assert "A#1, B{Test}" in said
    assert "Skipped 1 tree" in read(f"#{TREE}\n{TREE}")[1]
    assert "taxon numbers" in read("tread ((0 1)2(3 4));")[1]


def test_a_long_ladder_in_newick_and_xml():
    *names, last = strategies.names(20_000)
    newick = "".join(f"({name}," for name in names) + last + ")" * len(names)
    tips = [f"<clade><name>{name}</name></clade>" for name in (*names, last)]
    xml = "".join("<clade>" + tip for tip in tips[:-1]) + tips[-1] + "</clade>" * len(names)
    for text in newick, f"<phyloxml><phylogeny>{xml}</phylogeny></phyloxml>":
        assert np.array_equal(read(text)[0].trees.parent, strategies.ladder(20_000).parent)


@pytest.mark.parametrize("text", ["\u00d7\u2020\u00b1", "\u00c3\u00a9", "\u4e2d", "O\u2019B"])
def test_any_utf8_is_read_as_utf8(text):
    assert text in read(io.BytesIO(f"({text},b);".encode()))[0].taxa


def test_a_name_may_touch_its_tree():
    assert read(f"gene1{TREE}\ngene2{TREE}\n")[0].names == ("gene1", "gene2")


def test_joined_encodings_do_not_make_two_taxa_of_one():
    text = "((M\u00fcller,b),(c,d));\n"
    assert "Windows-1252" in str(refusal(io.BytesIO(text.encode() + text.encode("cp1252"))))


def test_a_ghost_tree_votes_once():
    shape = "((A#,B#)90#,C#,(D#,E#)80#);\n"
    first, one, two = (shape.replace("#", text) for text in ("[0.1/0.3]:0.2", ":0.1", ":0.3"))
    profile, said = read(first + one + two + one + first + first)
    assert [np.nanmax(tree.length) for tree in profile.trees] == [0.2, 0.1, 0.2, 0.2]
    assert "it counts once" in said


def test_a_weight_beside_bracketed_support_is_not_lost():
    with pytest.raises(InputError, match="weight or the root's support"):
        read("((A,B):1[90],C,(D,E):1[80])[2.5];")
    profile, _ = read("[&W 2.5]((A,B):1[90],C,(D,E):1[80])[100];")
    assert profile.weights.tolist() == [2.5]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("id\tt1\tt2\n1\t@\t@\n", "several columns"),
        ("id\ttree\n1\t@\n2\t((A,B),C\n", "line 3"),
        ("id\ttree\n1\t@\n2\tfailed\n3\t@\n", "line 3"),
        ("A:1,B:2):3,C);\ng1,@\n", "line 1"),
        ("id\tweight\ttree\n1\t2\t@\n2\t@\n", "another column"),
        ('"@","@"\n', "line 1"),
        ("id\ttree\n1\t@@\n", "several columns"),
        (">A\nACGT\n", "FASTA"),
        (" 2 4\nA ACGT\nB ACGT\n", "PHYLIP"),
        ("2\nA 0.0 0.1\nB 0.1 0.0\n", "distance matrix"),
        ("# STOCKHOLM 1.0\nA ACGT\n//\n", "Stockholm"),
        ('{"version": "v2", "tree": {}}', "JSON"),
        ("version https://git-lfs.github.com/spec/v1\n", "LFS"),
        ("a.tre\nb.tre\n", "--manifest"),
        ("<recPhylo></recPhylo>", "<recPhylo>"),
        ("((A,(B)#H1:0.2::0.7),(C,#H1:::0.3));", "network"),
        ("#NEXUS begin networks; network n = ((A,(B)#H1),(C,#H1)); end;", "PhyloNet"),
        ("((A:{0,0.1:1},B),C,D);", "SIMMAP"),
    ],
)
def test_what_is_not_read_is_named(text, cause):
    assert cause in refusal(text.replace("@", TREE)).message
