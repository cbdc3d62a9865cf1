"""One small tree in several forms, and its reading, for the tests of formats."""

import pytest

import naive
from mlsupertree.errors import InputError
from mlsupertree.notes import Notes
from mlsupertree.reading import Newick, read_profile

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
