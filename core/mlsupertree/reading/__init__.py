"""From files, text and tree objects to a profile."""

from mlsupertree.reading.given import GivenTree, GivenTrees, parse_newick, read_tree, read_trees
from mlsupertree.reading.inputs import Newick, TreeInput
from mlsupertree.reading.options import ReadOptions
from mlsupertree.reading.profiles import read_profile

__all__ = [
    "GivenTree",
    "GivenTrees",
    "Newick",
    "ReadOptions",
    "TreeInput",
    "parse_newick",
    "read_profile",
    "read_tree",
    "read_trees",
]
