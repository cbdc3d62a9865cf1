"""The lengths that source trees give for paths in a supertree."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mlsupertree.annotation.paths import Paths
from mlsupertree.annotation.samples import draw_samples, fingerprints, num_draws, shuffled
from mlsupertree.arrays import Floats
from mlsupertree.splits.distances import split_comparison
from mlsupertree.trees.sums import root_sums
from mlsupertree.trees.tree import NULL, ROOT, Forest, Tree

_FEW = 3  # A branch that fewer source trees display is measured by quartets too.
_WORK = 200_000


class Measurements(NamedTuple):
    """The first `counts[0]` are the first source tree's, and so on."""

    paths: Paths
    path: NDArray[np.int32]
    length: Floats
    counts: NDArray[np.int64]
    all_displayed: bool  # The supertree displays every source tree.


def measurements(tree: Tree, inputs: Forest, weights: Floats) -> Measurements:
    """Each source branch that a canonical tree displays is one, and so are some quartets."""
    traced = np.full((3, len(inputs.parent)), NULL, np.int32)
    split_comparison(tree, inputs).trace(traced)
    length = np.maximum(inputs.length, 0)
    pairs = inputs.start[:-1][inputs.num_tips == 2]
    length[pairs] += length[pairs + 1]
    usable = (traced[0] != NULL) & np.isfinite(length)
    all_displayed = bool(np.count_nonzero(traced[0] == NULL) == len(inputs) + len(pairs))
    if tree.taxa[0] == ROOT:
        usable &= traced[0] != 0
    takes_part = (weights > 0) & (inputs.count(usable & (length > 0)) > 0)
    usable &= inputs.per_node(takes_part)
    paths, path = Paths.of(tree, traced[:, usable])
    whole = Measurements(paths, path, length[usable], inputs.count(usable), all_displayed)

    # A path counts for each of its branches only in part.
    shown = paths.through(np.bincount(path[whole.length > 0], None, len(paths)) / paths.hops)
    thin = (shown < _FEW) & (tree.taxon == NULL) & (tree.parent != NULL)
    if all_displayed or not (thin.any() and takes_part.any()):
        return whole
    return _with_quartets(inputs, weights * takes_part, whole, thin)


def _with_quartets(
    inputs: Forest, weights: Floats, whole: Measurements, thin: NDArray[np.bool_]
) -> Measurements:
    """Adds what source trees say of the `thin` branches where they do not display them.

    One misplaced taxon takes a split from a tree, but leaves most quartets around it. The
    measurement is the mean interior path of the quartets drawn that agree with the supertree.
    """
    tree, order = whole.paths.tree, shuffled(fingerprints(inputs), weights)
    samples = draw_samples(tree, inputs, order, num_draws(len(inputs.parent), _WORK))
    thin_above = root_sums(tree, thin)

    def crosses_thin(nodes: NDArray[np.int32]) -> NDArray[np.bool_]:
        crosses: NDArray[np.bool_] = thin_above[nodes[:2]].sum(axis=0) > 2 * thin_above[nodes[2]]
        return crosses

    def keys(source: NDArray[np.intp], nodes: NDArray[np.int32]) -> NDArray[np.int64]:
        return (source * tree.num_nodes + nodes[0]) * tree.num_nodes + nodes[1]

    # A tip's own branch is always displayed, and a path across a pruned root has two entries.
    lower, other, _ = samples.nodes
    asked = np.flatnonzero((tree.taxon[lower] == NULL) & (lower < other))
    asked = asked[(tree.taxon[other[asked]] == NULL) & crosses_thin(samples.nodes[:, asked])]
    middles, nodes = samples.middles[:, asked], samples.nodes[:, asked]
    agreeing = np.count_nonzero(middles > 0, axis=0)
    source = order[np.searchsorted(samples.start, asked, "right") - 1]

    known = np.repeat(np.arange(len(inputs)), whole.counts)
    known_nodes = whole.paths.nodes[whole.path].T
    rivals = crosses_thin(whole.paths.nodes.T)[whole.path]
    displayed = np.isin(keys(source, nodes), keys(known[rivals], known_nodes[:, rivals]))
    new = (agreeing > 0) & ~displayed
    length = np.maximum(middles[:, new], 0).sum(axis=0) / agreeing[new]

    source = np.append(known, source[new])
    by_source = np.argsort(source, kind="stable")
    paths, path = Paths.of(tree, np.hstack([known_nodes, nodes[:, new]])[:, by_source])
    counts = np.bincount(source, None, len(inputs))
    return Measurements(paths, path, np.append(whole.length, length)[by_source], counts, False)
