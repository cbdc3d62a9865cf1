"""NEXUS's translations, taxon numbers and other blocks, as various programs write them."""

import pytest

import naive
from format_reading import NEXUS, SHAPE, TAXA, TREE, read, refusal, shapes


def test_a_translation_holds_for_its_own_block_only():
    numbers = "((1,2),3,(4,5));"
    found = shapes(numbers + NEXUS + NEXUS.replace("1 A", "1 C").replace("3 C", "3 A") + numbers)
    other = naive.canonical("((C,B),A,(D,E));")
    assert found == [naive.canonical(numbers), SHAPE, other, naive.canonical(numbers)]


def test_mrbayes_simple_consensus_votes_once():
    text = (
        "#NEXUS\nbegin trees;\n[Note: This tree contains information on the topology, ...]\n"
        "tree con_50_majrule = ((A,B)0.55,C,(D,E)1.00);\n"
        "[Note: This tree contains information only on the topology\n and branch lengths.]\n"
        "tree con_50_majrule = ((A,B),C,(D,E));\nend;\n"
    )
    assert shapes(text * 2, min_support=70) == [naive.canonical("(A,B,C,(D,E));")] * 2
    assert "it counts once" in read(text)[1]


def test_a_wrapped_sequence_is_no_taxon():
    rows = "A\nAA\nB\nAC\nC\nAG\nD\nAT\nE\nTT\n"
    text = f"#NEXUS begin data; dimensions ntax=5; matrix\n{rows}; end; begin trees; tree t = %s"
    assert "TAXLABELS" in str(refusal(text % "((1,2),3,(4,5));"))
    assert shapes(text % TREE) == [SHAPE]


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
