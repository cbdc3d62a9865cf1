"""The true tree of a simulation, and the subsets of its taxa to sample."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from mlsupertree.errors import InputError, counted, listed
from mlsupertree.notes import Notes
from mlsupertree.reading.batch import Batch
from mlsupertree.reading.files import PathLike
from mlsupertree.reading.given import require_one_tree
from mlsupertree.reading.inputs import TreeInput, gather
from mlsupertree.reading.names import Naming, name_key
from mlsupertree.reading.profiles import clip_lengths
from mlsupertree.reading.tables import is_file, read_sheet
from mlsupertree.reading.taxa import assign_taxa, check_labels
from mlsupertree.trees import surgery
from mlsupertree.trees.profile import InputFile
from mlsupertree.trees.tree import NULL, Forest, Tree

Subsets = PathLike | Iterable[Iterable[str]]

FEWEST_TAXA = 3


def _as_written(batch: Batch) -> Forest:
    forest = batch.forest()
    check_labels(batch)
    taxa, new_taxon = assign_taxa(batch, Naming())
    return surgery.relabel(forest, new_taxon, taxa, keep_root=True)


def read_true_tree(source: TreeInput, notes: Notes, sources: list[InputFile]) -> Tree:
    """One tree over its own taxa, hung from its root as written, without support."""
    batch = gather(source, notes, "tree")
    sources += batch.sources
    forest = _as_written(batch)
    require_one_tree(len(forest), "tree")
    tree = forest[0]
    if repeated := sorted({tree.taxa[t] for t in tree.taxon[surgery.repeated_tips(tree)]}):
        message = f"--tree has a taxon in more than one place: {listed(repeated)}."
        raise InputError("repeated-taxon", message)
    if len(tree.taxa) < FEWEST_TAXA:
        raise InputError("too-few-taxa", f"--tree needs at least {FEWEST_TAXA} taxa.")
    clip_lengths(tree.length, notes)
    tree.support[:] = np.nan
    return tree


def read_subsets(
    table: Subsets, taxa: Sequence[str], sources: list[InputFile]
) -> tuple[NDArray[np.int32], ...]:
    """The taxa that each line, or each list, names."""
    position = {name_key(name): index for index, name in enumerate(taxa)}
    if not is_file(table) and not hasattr(table, "columns"):
        table = [list(names) for names in table]  # type: ignore[union-attr]
    sheet = read_sheet(table, "subsets", sources, lambda cell: name_key(cell) in position)
    if not sheet.rows:
        raise sheet.error(None, "there must be at least one subset")
    subsets = []
    for row in sheet.rows:
        # A cell that is no taxon may be several, on a line with separators of its own.
        names = [
            name
            for cell in row.cells
            for name in ([cell] if name_key(cell) in position else re.split("[\t,;]", cell))
            if name.strip()
        ]
        if unknown := [name for name in names if name_key(name.strip()) not in position]:
            trees = row.text.lstrip().startswith("(")
            cause = f"the true tree lacks {listed(unknown)}"
            raise sheet.error(row, "for trees, use --subsets-from" if trees else cause)
        subsets.append(np.array(sorted({position[name_key(n.strip())] for n in names}), np.int32))
        if len(subsets[-1]) < FEWEST_TAXA:
            raise sheet.error(row, f"a subset is a line of at least {FEWEST_TAXA} taxa")
    return tuple(subsets)


def subsets_of_trees(
    trees: TreeInput, taxa: Sequence[str], notes: Notes, sources: list[InputFile]
) -> tuple[NDArray[np.int32], ...]:
    """The taxa that each tree shares with `taxa`."""
    batch = gather(trees, notes, "subsets_from")
    sources += batch.sources
    forest = _as_written(batch)
    position = {name_key(name): index for index, name in enumerate(taxa)}
    new_taxon = np.array([position.get(name_key(name), NULL) for name in forest.taxa], np.int32)
    if foreign := [name for name, new in zip(forest.taxa, new_taxon, strict=True) if new == NULL]:
        notes.warn(
            f"Ignored the taxa of --subsets-from that the true tree lacks: {listed(foreign)}."
        )
    shared = [np.unique(new_taxon[tree.tips]) for tree in forest]
    shared = [subset[subset != NULL] for subset in shared]
    subsets = tuple(subset for subset in shared if len(subset) >= FEWEST_TAXA)
    if not subsets:
        message = f"No tree of --subsets-from shares {FEWEST_TAXA} taxa with the true tree."
        raise InputError("too-few-taxa", message)
    if small := len(shared) - len(subsets):
        notes.warn(
            f"Skipped {counted(small, 'tree')} of --subsets-from with fewer than {FEWEST_TAXA} of "
            "the true tree's taxa."
        )
    return subsets
