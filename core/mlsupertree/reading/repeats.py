"""Source trees that were given twice."""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from mlsupertree.errors import counted, listed
from mlsupertree.notes import Notes
from mlsupertree.trees.profile import Profile
from mlsupertree.trees.tree import Forest


def warn(profile: Profile, notes: Notes) -> None:
    if copies := [f"{profile.names[a]} = {profile.names[b]}" for a, b in _repeats(profile)]:
        notes.warn(
            f"{counted(len(copies), 'tree repeats', 'trees repeat')} an earlier one down to its "
            f"branch lengths, which gives that tree another vote: {listed(copies)}. If a tree is "
            "only a copy, leave it out."
        )


def _repeats(profile: Profile) -> list[tuple[int, int]]:
    """Two genes may well give one topology. They do not give the same branch lengths too."""
    trees, studies = profile.trees, profile.studies
    # Three lengths tell most trees apart, so few are compared in full.
    first, last = trees.start[:-1], np.maximum(trees.start[1:] - 2, trees.start[:-1])
    probes = np.nan_to_num(trees.length[[first, (first + last) // 2, last]]).round(10)
    keys = np.array([1, np.e, np.pi]) @ probes
    order = np.argsort(keys)
    order = order[((profile.weights > 0) & (keys > 0))[order]]
    tied = np.flatnonzero(np.diff(keys[order]) < 1e-12)
    if not len(tied):
        return []
    alike = np.union1d(order[tied], order[tied + 1])
    some = trees.take(alike)
    some.support[:] = 0  # Programs write a tree both with and without its support.
    originals = alike[duplicate_trees(some)[1]]
    apart = studies[alike] != studies[originals]
    return [*zip(alike[apart].tolist(), originals[apart].tolist(), strict=True)]


def duplicate_trees(trees: Forest) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Per canonical tree, the first with its topology, and the first that also has its numbers."""
    shapes = np.column_stack([trees.parent, trees.taxon])
    numbers = np.nan_to_num(np.column_stack([trees.length, trees.support]), nan=-1.0).round(10)
    topologies: dict[bytes, int] = {}
    copies: dict[tuple[int, bytes], int] = {}
    same_topology, same_tree = [], []
    for index, (begin, end) in enumerate(pairwise(trees.start.tolist())):
        first = topologies.setdefault(shapes[begin:end].tobytes(), index)
        same_topology.append(first)
        same_tree.append(copies.setdefault((first, numbers[begin:end].tobytes()), index))
    return np.array(same_topology, np.int64), np.array(same_tree, np.int64)
