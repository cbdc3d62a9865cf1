"""The tree objects of other libraries give what their Newick would."""

import io

import dendropy
import numpy as np
import pytest
from Bio import Phylo

import naive
from format_reading import SHAPE, TREE, read, shapes
from mlsupertree.reading import Newick, parse_newick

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


def test_a_dendropy_node_is_its_subtree():
    assert shapes(dendropy.Tree.get(data=TREE, schema="newick").seed_node) == [SHAPE]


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
