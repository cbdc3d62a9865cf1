"""Each format and dialect gives the trees that it means, or a refusal that says where and why."""

import bz2
import gzip
import io
import lzma
from pathlib import Path

import dendropy
import numpy as np
import pytest
from Bio import Phylo

import naive
import strategies
from mlsupertree.errors import InputError
from mlsupertree.notes import Notes
from mlsupertree.reading import Newick, batch, files, parse_newick, read_profile, taxa

INPUTS = Path(__file__).parents[1] / "test-data" / "inputs"
TREE = "((A,B),C,(D,E));"
SHAPE = naive.canonical(TREE)
NEXUS = (
    "#NEXUS\nbegin trees;\ntranslate 1 A, 2 B, 3 C, 4 D, 5 E;\ntree t = ((1,2),3,(4,5));\nend;\n"
)
TAXA = "#NEXUS\nbegin taxa; taxlabels A B C D E; end;\n"


def read(trees, **options):
    notes = Notes()
    trees = Newick(trees) if isinstance(trees, str) else trees
    return read_profile(trees, options, notes, lenient=True), " ".join(
        notes.warnings + notes.remarks
    )


def shapes(trees, **options):
    return [naive.nested(tree) for tree in read(trees, **options)[0].trees]


def refusal(trees, **options):
    with pytest.raises(InputError) as caught:
        read(trees, **options)
    return caught.value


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


def test_a_translation_holds_for_its_own_block_only():
    numbers = "((1,2),3,(4,5));"
    found = shapes(numbers + NEXUS + NEXUS.replace("1 A", "1 C").replace("3 C", "3 A") + numbers)
    other = naive.canonical("((C,B),A,(D,E));")
    assert found == [naive.canonical(numbers), SHAPE, other, naive.canonical(numbers)]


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
    assert "skipped 1 tree" in read(f"#{TREE}\n{TREE}")[1]
    assert "taxon numbers" in read("tread ((0 1)2(3 4));")[1]


RICH = "(('a b':0.5,'O''N':1.5)90:0.25,C:1,(D:2,E:3)80:4);"


@pytest.mark.parametrize(
    "convert",
    [
        lambda tree: tree,
        lambda tree: dendropy.TreeList([tree]),
        lambda tree: Newick(tree.as_string("nexus", translate_tree_taxa=True)),
        lambda tree: Newick(tree.as_string("nexml")),
        lambda tree: Phylo.read(io.StringIO(RICH.replace("'O''N'", "X")), "newick"),
        lambda tree: parse_newick(RICH),
    ],
)
def test_trees_of_other_libraries(convert):
    tree = read(convert(dendropy.Tree.get(data=RICH, schema="newick")))[0].trees[0]
    assert sorted(naive.split_lengths(tree).values()) == [0.25, 0.5, 1, 1.5, 2, 3, 4]
    assert sorted(tree.support[~np.isnan(tree.support)]) == [0.8, 0.9]
    assert len(tree.taxa) == 5


def test_phyloxml_as_biopython_writes_and_holds_it():
    tree = Phylo.read(io.StringIO("((A:1,B:2)90:3,C:4,(D:5,E:6)80:7);"), "newick").as_phyloxml()
    Phylo.write(tree, text := io.StringIO(), "phyloxml")
    expected = parse_newick("((A:1,B:2)90:3,C:4,(D:5,E:6)80:7);")
    for source in tree, text.getvalue():
        found = read(source)[0].trees
        np.testing.assert_equal((found.length, found.support), (expected.length, expected.support))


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


def test_mrbayes_simple_consensus_votes_once():
    text = (
        "#NEXUS\nbegin trees;\n[Note: This tree contains information on the topology, ...]\n"
        "tree con_50_majrule = ((A,B)0.55,C,(D,E)1.00);\n"
        "[Note: This tree contains information only on the topology\n and branch lengths.]\n"
        "tree con_50_majrule = ((A,B),C,(D,E));\nend;\n"
    )
    assert shapes(text * 2, min_support=70) == [naive.canonical("(A,B,C,(D,E));")] * 2
    assert "Took once" in read(text)[1]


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


def test_a_name_may_touch_its_tree():
    assert read(f"gene1{TREE}\ngene2{TREE}\n")[0].names == ("gene1", "gene2")


def test_a_wrapped_sequence_is_no_taxon():
    rows = "A\nAA\nB\nAC\nC\nAG\nD\nAT\nE\nTT\n"
    text = f"#NEXUS begin data; dimensions ntax=5; matrix\n{rows}; end; begin trees; tree t = %s"
    assert "TAXLABELS" in str(refusal(text % "((1,2),3,(4,5));"))
    assert shapes(text % TREE) == [SHAPE]


def test_a_dendropy_node_is_its_subtree():
    assert shapes(dendropy.Tree.get(data=TREE, schema="newick").seed_node) == [SHAPE]


def test_joined_encodings_do_not_make_two_taxa_of_one():
    text = "((M\u00fcller,b),(c,d));\n"
    assert "Windows-1252" in str(refusal(io.BytesIO(text.encode() + text.encode("cp1252"))))


def test_a_ghost_tree_votes_once():
    shape = "((A#,B#)90#,C#,(D#,E#)80#);\n"
    first, one, two = (shape.replace("#", text) for text in ("[0.1/0.3]:0.2", ":0.1", ":0.3"))
    profile, said = read(first + one + two + one + first + first)
    assert [np.nanmax(tree.length) for tree in profile.trees] == [0.2, 0.1, 0.2, 0.2]
    assert "Took once" in said


def test_node_numbers_are_not_support():
    shape = "(((A,B){},C){},(D,E){},(F,G){});\n"
    profile, said = read(shape.format(10, 9, 11, 12) + shape.format(98, 97, 99, 100))
    assert np.isnan(profile.trees[0].support).all()
    assert np.nanmin(profile.trees[1].support) == 0.97
    assert "number the nodes" in said


def test_a_weight_beside_bracketed_support_is_not_lost():
    with pytest.raises(InputError, match="weight or the root's support"):
        read("((A,B):1[90],C,(D,E):1[80])[2.5];")
    profile, _ = read("[&W 2.5]((A,B):1[90],C,(D,E):1[80])[100];")
    assert profile.weights.tolist() == [2.5]


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("gene\ttree\ng1\t@\ng2\tNA\ng3\t\n\ng4\t@\n", ("g1", "g4")),
        (
            "chr\tfrom\tto\tphy\tlnL (ML)\nc\t1\t9\tNA\tNA\nc\t9\t19\t@\t-1\nc\t19\t29\t@\t-2",
            ("c_9_19", "c_19_29"),
        ),
        ("c\t1\t9\tNA\nc\t9\t19\t@\nc\t19\t29\t@\n", ("c_9_19", "c_19_29")),
        ('Chromosome,Window,NewickTree,ID\nc,1,"@",T1\nc,2,"@",T1\n', ("c_1_T1", "c_2_T1")),
        ('"","x"\n"1","@"\n"2",NA\n"3","@"\n', ("1", "3")),
        ('"gene" "tree"\n"1" "g1" "@"\n"2" "g2" "@"\n', ("1", "2")),
        ('gene;tree;note\ng1;"@";a (b)\ng2;"@";\n', ("g1", "g2")),
        ("gene, tree\ng1, @\ng2, [&R] @\n", ("g1", "g2")),
        ("g1,@\ng2,@\n", ("g1", "g2")),
        ("tree\tgene\n@\tCOI (part)\n@\t16S\n", ("COI (part)", "16S")),
        ("gene\ttree\nCOI (part)\t@\ngene\ttree\n16S\t@\n", ("COI (part)", "16S")),
        ('"x"\n"@"\n"@"\n', ("text_1", "text_2")),
        ("tree\n@\nNA\n@\n", ("text_1", "text_3")),
        ("NA\n@\nNA;\nNone\n@\ng5: NA\n", ("text_2", "text_5")),
    ],
)
def test_trees_in_a_column_and_missing_trees(text, names):
    profile, said = read(text.replace("@", TREE))
    assert [naive.nested(tree) for tree in profile.trees] == [SHAPE] * 2
    assert profile.names == names
    assert ("with NA" in said) == ("NA" in text)


@pytest.mark.parametrize(
    "text",
    [
        "topology\tcount\n@\t12\n@\t3\n",
        "#gene\tweight\ttree\na\t12\t @ \n  \n# note\nb\t3\t@\n",
        'sep=,\nOur trees,,\n,,\ngene,Weight,tree\na,12,"@"\nb,3,"@"\n',
    ],
)
def test_a_column_of_weights_is_not_lost(text):
    profile, _ = read(text.replace("@", TREE))
    assert profile.weights.tolist() == [12, 3]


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


def test_simmap_times_add_up():
    text = "((1:{a b,0.5:c,1},2:{0,2}):{0,1e0:1,2:0,1},3:{0,5},(4:{0,6},5:{0,7}):{1,8});"
    tree = read(NEXUS.replace("trees", "SMPTREES").replace("((1,2),3,(4,5));", text))[0].trees[0]
    assert naive.nested(tree) == SHAPE
    assert sorted(tree.length[:-1]) == [1.5, 2, 4, 5, 6, 7, 8]


ROWS = "matrix\nA 0\nB 0\nC 1\nD 1\nE 1\n; end;"
NUMBERED = "begin trees; tree t = ((1,2),3,(4,5)); end;"
TRANSPOSED = "matrix\nu 00111\nv 00111\nw 00111\nx 00111\ny 00111\n; end;"


@pytest.mark.parametrize(
    "blocks",
    [
        f"begin characters; dimensions newtaxa ntax=5 nchar=1; {ROWS}",
        f"begin taxa; taxlabels E C A B D; end; begin characters; dimensions newtaxa; {ROWS}",
        f"begin distances; dimensions newtaxa ntax=5; {ROWS}",
        f"begin data; dimensions ntax=5; format transpose=no; {ROWS}",
        f"begin data; dimensions ntax=5; format transpose; taxlabels A B C D E; {TRANSPOSED}",
        f"{TAXA} begin data; dimensions ntax=5; format transpose; {TRANSPOSED}",
        "begin data; format nolabels; taxlabels A B C D E; matrix\n01\n02\n10\n11\n12\n; end;",
        f"{TAXA} begin characters; dimensions nchar=1; matrix\nE 0\nC 0\nA 1\nB 1\nD 1\n; end;",
        f"{TAXA} begin notes; text text='see [1;\n\nit''s\n(a,b)'; end;",
        f"{TAXA} begin notes; text 'tis so;\nend;\nbegin sets; taxset x = 'A' ; end;",
    ],
)
def test_taxon_numbers_beside_other_blocks(blocks):
    assert shapes(f"#NEXUS\n{blocks}\n{NUMBERED}") == [SHAPE]


@pytest.mark.parametrize("form", ["transpose", "nolabels", "labels = no"])
def test_rows_that_are_not_taxa_give_numbers_no_names(form):
    data = f"#NEXUS begin data; dimensions ntax=5; format {form}; {TRANSPOSED}"
    assert "TAXLABELS" in refusal(data + NUMBERED).message
    assert shapes(f"{data} begin trees; tree t = {TREE}") == [SHAPE]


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


@pytest.mark.parametrize(
    "text",
    [
        TREE,
        "((A:1,B:2)90:3,C:4,(D:5,E:6):7);",
        "((A:1,B:2)0.5:3,C:4,(D:5,E:6)1:7);",
        "((A:1,B:2):3[&&NHX:D=N:B=90],C:4,(D:5,E:6):7[&&NHX:B=40]);",
    ],
)
@pytest.mark.parametrize("library", ["ete4", "ete3", "treeswift"])
def test_trees_of_ete_and_treeswift(library, text):
    module = pytest.importorskip(library)
    if library == "treeswift":
        tree = module.read_tree_newick(text)
        sources = tree, tree.root
    else:
        sources = (module.Tree(text, parser=0) if library == "ete4" else module.Tree(text),)
    expected = read(text)[0].trees
    for source in sources:
        np.testing.assert_equal(vars(read(source)[0].trees), vars(expected))
