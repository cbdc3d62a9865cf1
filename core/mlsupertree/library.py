"""Trees, alignments and summaries for their own sake, outside any command."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from mlsupertree.annotation.rooting import named_taxa
from mlsupertree.errors import InputError
from mlsupertree.notes import Notes
from mlsupertree.reading import TreeInput
from mlsupertree.reading.given import trees_as_written
from mlsupertree.reading.inputs import gather, tree_names
from mlsupertree.reading.taxa import check_labels
from mlsupertree.sequences import reading as sequences
from mlsupertree.sequences.alignment import Alignment
from mlsupertree.sequences.reading import AlignmentInput
from mlsupertree.splits.distances import rf_distances
from mlsupertree.table import Table
from mlsupertree.trees import surgery
from mlsupertree.trees.newick import newick_lines
from mlsupertree.trees.tree import NULL, ROOT, Tree
from mlsupertree.writing.files import Destination, write_text


def read_trees(trees: TreeInput, *, support_field: str | None = None) -> dict[str, Tree]:
    """Reads trees of any format, rooted as they are written and with support from 0 to 1.

    The keys are the trees' names, in the order of the files. The mapping can be given to `infer`.

    >>> from mlsupertree import Newick, read_trees
    >>> read_trees(Newick("gene = ((b,a)90,c);"))["gene"].newick
    '((a,b)0.9,c);'
    """
    forest, names = trees_as_written(trees, Notes(), support_field)
    return dict(zip(names, forest, strict=True))


def list_trees(trees: TreeInput) -> Table:
    """A row for each tree as it is written, however many different labels the trees have.

    It gives the names that tables of weights, new names and species must use.

    >>> from mlsupertree import Newick, list_trees
    >>> list(list_trees(Newick("gene = ((b_1:1,a_1:1):2,a_2);")))
    [{'tree': 'gene', 'labels': ['b_1', 'a_1', 'a_2'], 'length': 4.0, 'tips_without_length': 1}]
    """
    batch = gather(trees, Notes(), "trees", renamed=True)
    check_labels(batch)
    forest = batch.forest()
    is_tip, known = forest.taxon != NULL, np.isfinite(forest.length)
    labels = np.array(batch.labels, object)[forest.taxon[is_tip]]
    lengths = np.where(known & (forest.parent != NULL), forest.length, 0).clip(0)
    return Table(
        {
            "tree": tree_names(batch.entries),
            "labels": [*map(list, np.split(labels, np.cumsum(forest.num_tips)[:-1]))],
            "length": np.add.reduceat(lengths, forest.start[:-1]).tolist(),
            "tips_without_length": forest.count(is_tip & ~known & (forest.parent != NULL)).tolist(),
        }
    )


def write_trees(trees: TreeInput, path: Destination, *, quote_underscores: bool = False) -> None:
    """Writes trees of any kind as Newick, one on each line.

    `quote_underscores` is for readers, such as scikit-bio, that turn bare underscores into spaces.
    """
    forest, _ = trees_as_written(trees, Notes())
    write_text(path, newick_lines(forest, quote_underscores=quote_underscores))


def restrict(tree: TreeInput, taxa: Iterable[str]) -> Tree:
    """The tree on some of its taxa, with their path lengths, its root and its columns kept.

    >>> from mlsupertree import Newick, restrict
    >>> restrict(Newick("(((a:1,b:1):2,c:3):1,d:4);"), ["a", "c", "d"]).newick
    '((a:3,c:3):1,d:4);'
    """
    whole = _one(tree)
    names = sorted(set(whole.tip_names))
    # The spare name lets the selection hold every taxon.
    kept = named_taxa([*names, ""], [taxa] if isinstance(taxa, str) else list(taxa), "selection")
    return surgery.with_taxa(whole, [names[index] for index in kept], keep_root=True)


def rf_distance(first: TreeInput, second: TreeInput, *, rooted: bool = False) -> int:
    """The number of splits, or if `rooted` of clades, that only one of two trees has.

    Both are first restricted to the taxa that they share.

    >>> from mlsupertree import Newick, rf_distance
    >>> rf_distance(Newick("((a,b),c,(d,e));"), Newick("((a,c),b,(d,e),f);"))
    2
    """
    pair, _ = trees_as_written([_one(first), _one(second)], Notes())
    if surgery.repeated_tips(pair).any():
        raise InputError("repeated-taxon", "The RF distance needs each taxon at one tip of a tree.")
    shared = [pair.taxa[taxon] for taxon in np.intersect1d(pair[0].tips, pair[1].tips)]
    if len(shared) < 4 - rooted:
        raise InputError("too-few-taxa", f"The trees share {len(shared)} taxa, too few to differ.")
    pair = surgery.with_taxa(pair, shared, keep_root=rooted)
    pair = surgery.add_root(pair) if rooted else pair
    return int(rf_distances(pair[0], pair)[1])


def read_alignments(
    alignments: AlignmentInput, *, data_type: str = "auto", full_names: bool = False
) -> list[Alignment]:
    """Reads and checks them as `gene_trees` does. Each has a `name`, `taxa` and their `states`."""
    read = sequences.read_alignments
    return read(alignments, Notes(), data_type=data_type, full_names=full_names)[0]


def summary_page(summary: Mapping[str, Any]) -> str:
    """Any run's counts, warnings and provenance as one HTML page, from its summary alone."""
    from mlsupertree.report.page import render

    counts = [(n, key[4:].replace("_", " ")) for key, n in summary.items() if key[:4] == "num_"]
    figures = [(f"{count:,}", meaning) for count, meaning in counts if isinstance(count, int)]
    title = summary["command"].replace("-", " ").capitalize()
    return render("page.html", summary, title=title, figures=figures, sections=[])


def _one(given: TreeInput) -> Tree:
    if isinstance(tree := getattr(given, "tree", given), Tree):
        return surgery.drop_root(tree) if tree.taxa[0] == ROOT else tree
    forest, _ = trees_as_written(given, Notes())
    if len(forest) > 1:
        raise InputError("several-trees", f"One tree is needed here, not {len(forest):,}.")
    return forest[0]
