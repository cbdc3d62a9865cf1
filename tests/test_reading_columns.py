"""Trees in a column of a table, with their names and weights."""

import pytest

import naive
from format_reading import SHAPE, TREE, read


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
