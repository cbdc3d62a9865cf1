"""Trees given beside a profile: to start from, to obey, to score or to compare."""

from __future__ import annotations

import re
from typing import NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from mlsupertree.errors import InputError, counted, listed
from mlsupertree.notes import Notes
from mlsupertree.reading import support
from mlsupertree.reading.batch import Batch
from mlsupertree.reading.inputs import Newick, TreeInput, gather, tree_names
from mlsupertree.reading.names import Naming, name_key
from mlsupertree.reading.polytomies import with_polytomies
from mlsupertree.reading.taxa import assign_taxa, check_labels
from mlsupertree.trees import surgery
from mlsupertree.trees.profile import InputFile, Profile
from mlsupertree.trees.spans import first_nodes, last_tips
from mlsupertree.trees.tree import NULL, Forest, Tree

# The row that stands for the root in an exported matrix.
_MATRIX_OUTGROUP = re.compile("MRP_outgroup_*", re.IGNORECASE)


class GivenTrees(NamedTuple):
    trees: Forest
    names: tuple[str, ...]
    sources: tuple[InputFile, ...]


class GivenTree(NamedTuple):
    tree: Tree
    sources: tuple[InputFile, ...]


class NamedClade(NamedTuple):
    """The smallest clade that holds two tips."""

    name: str
    first: str
    last: str


def trees_as_written(
    trees: TreeInput, notes: Notes, support_field: str | None = None
) -> tuple[Forest, tuple[str, ...]]:
    """Trees with their own roots, over their sorted taxa, with support from 0 to 1; and names."""
    batch = gather(trees, notes, "trees", support_field)
    return _as_written(batch), tree_names(batch.entries)


def require_one_tree(count: int, role: str) -> None:
    if count != 1:
        raise InputError("several-trees", f"--{role} takes one tree, not {count:,}.")


def published_tree(
    tree: TreeInput, notes: Notes, sources: list[InputFile]
) -> tuple[Tree, list[NamedClade]]:
    """The one tree of `--tree` as it was written, and its named clades from the lowest up."""
    batch = gather(tree, notes, "tree", clade_names=True)
    sources += batch.sources
    require_one_tree(len(batch.entries), "tree")
    written = batch.forest()
    first = written.taxon[first_nodes(written.parent)]
    last = written.taxon[last_tips(written.taxon)]
    clades = [
        NamedClade(name, batch.labels[first[node]], batch.labels[last[node]])
        for node, name in cast(list[tuple[int, str]], batch.scanner.clade_names)
    ]
    return _as_written(batch)[0], clades


def _as_written(batch: Batch) -> Forest:
    check_labels(batch)
    forest = batch.forest()
    support.rescale(forest, tree_names(batch.entries), None, batch.notes)
    taxa, new_taxon = assign_taxa(batch, Naming())
    return surgery.relabel(forest, new_taxon, taxa, keep_root=True)


def parse_newick(text: str, *, keep_root: bool = False) -> Forest:
    """The trees of a text in canonical form."""
    return surgery.canonical(trees_as_written(Newick(text), Notes())[0], keep_root=keep_root)


def read_tree(
    source: TreeInput, profile: Profile, notes: Notes, role: str = "tree", *, complete: bool = False
) -> GivenTree:
    """`read_trees` for an option that takes one tree."""
    trees, _, sources = read_trees(source, profile, notes, role, complete=complete)
    require_one_tree(len(trees), role)
    return GivenTree(trees[0], sources)


def read_trees(
    source: TreeInput,
    profile: Profile,
    notes: Notes,
    role: str = "candidates",
    *,
    complete: bool = False,
) -> GivenTrees:
    """Canonical trees over the profile's taxa, for the option `--role`.

    Tips may bear the taxa's names, or labels as the inputs have them. Other tips are pruned.
    With `complete`, a tree that lacks a taxon is refused.
    """
    batch = gather(source, notes, role)
    check_labels(batch)
    forest, names = batch.forest(), tree_names(batch.entries)
    support.rescale(forest, names, None, Notes())
    new_taxon = np.array(_match(batch, profile, role), np.int32)
    if profile.taxon_of is not None:
        forest, new_taxon = with_polytomies(
            forest, new_taxon, profile.taxa, profile.taxon_of, notes
        )
    if profile.rooted:
        forest = _rooted(forest, new_taxon, profile, role, notes)
    else:
        forest = surgery.relabel(forest, new_taxon, profile.taxa)
    if surgery.repeated_tips(forest).any():
        if len(apart := np.flatnonzero(surgery.scattered(forest))):
            raise InputError(
                "repeated-taxon",
                f"--{role} has a taxon in more than one place: "
                f"{listed(profile.taxa[index] for index in apart)}.",
            )
        forest = surgery.merge_copies(forest)
    sizes = forest.num_tips
    index = int(sizes.argmin())
    tree = f"--{role}" if len(forest) == 1 else f"{names[index]} of --{role}"
    if sizes[index] <= profile.rooted:
        raise InputError(
            "missing-taxa",
            f"{tree} has none of the source trees' taxa, such as {profile.taxa[-1]}. Its tips are "
            f"{listed(batch.labels)}.",
        )
    if complete and sizes[index] < len(profile.taxa):
        missing = np.setdiff1d(np.arange(len(profile.taxa)), forest[index].tips)
        raise InputError(
            "missing-taxa",
            f"{tree} lacks {counted(len(missing), 'taxon', 'taxa')} of the source trees: "
            f"{listed(profile.taxa[taxon] for taxon in missing)}.",
        )
    return GivenTrees(forest, names, tuple(batch.sources))


def _match(batch: Batch, profile: Profile, role: str) -> list[int]:
    """Each label's taxon, or `NULL` if it has none or several."""
    position = {name_key(name): index for index, name in enumerate(profile.taxa) if name}
    taxa = {label: position.get(name_key(label), NULL) for label in batch.labels}
    found: dict[str, list[int]] = {}
    if profile.taxon_of is not None:
        renamed = {label: profile.taxon_of(label) for label in taxa}
        for label, names in renamed.items():
            found[label] = [position[key] for key in map(name_key, names) if key in position]
        as_inputs = {
            label: found[label][0] if found[label] and len(names) == 1 else NULL
            for label, names in renamed.items()
        }
        # A label can be both a taxon and the old name of another: go by the tree as a whole.
        if len(set(as_inputs.values())) > len(set(taxa.values())):
            taxa, as_inputs = as_inputs, taxa
        taxa = {label: as_inputs[label] if t == NULL else t for label, t in taxa.items()}
    foreign = sorted(
        label for label, taxon in taxa.items() if taxon == NULL and not found.get(label)
    )
    if profile.rooted and (outgroups := [*filter(_MATRIX_OUTGROUP.fullmatch, foreign)]):
        batch.notes.remark(f"--{role} is rooted at {outgroups[0]}.")
        taxa[outgroups[0]] = 0
        foreign.remove(outgroups[0])
    if foreign:
        batch.notes.warn(
            f"Pruned {counted(len(foreign), 'taxon', 'taxa')} from --{role} that the source trees "
            f"do not place: {listed(foreign)}."
        )
        unplaced = counted(len(foreign), "taxon", "taxa")
        batch.notes.step(f"A given tree was pruned of {unplaced} that no source tree placed.")
    return [taxa[label] for label in batch.labels]


def _rooted(
    forest: Forest, new_taxon: NDArray[np.int32], profile: Profile, role: str, notes: Notes
) -> Forest:
    """With `ROOT` at the matrix's outgroup, or else at the root as written."""
    at_outgroup = forest.count(np.append(new_taxon, NULL)[forest.taxon] == 0) > 0
    trees = []
    unresolved = 0
    for tree, has_root in zip(forest, at_outgroup, strict=True):
        if has_root:
            trees.append(surgery.relabel(tree, new_taxon, profile.taxa))
        else:
            unresolved += int(np.count_nonzero(tree.parent == tree.num_nodes - 1)) > 2
            trees.append(
                surgery.relabel(surgery.add_root(tree), np.append(0, new_taxon), profile.taxa)
            )
    if unresolved and role != "constraint":
        notes.warn(
            f"--{role} has more than two branches at its root, which --rooted takes as a polytomy."
        )
    return Forest.of(trees)
