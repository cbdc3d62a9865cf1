"""What gene families say of a given species tree: where its root is, and where genes duplicated."""

from __future__ import annotations

from collections.abc import Callable
from heapq import heappop, heappush
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mlsupertree.trees import surgery
from mlsupertree.trees._reconciliation import Reconciler, places
from mlsupertree.trees.families import Families
from mlsupertree.trees.spans import first_nodes
from mlsupertree.trees.sums import clade_sizes
from mlsupertree.trees.tree import ROOT, Forest, Tree

# So many pairs of a root and a node of a family take about a second.
MOST_WORK = 1e8
FEWEST_FAMILIES = 100
EVERY_ROOT_UP_TO = 5 * MOST_WORK  # which the fewest families reach at about 1,200 taxa
PATIENCE = 50  # roots in a row that are no cheaper


class RootCosts(NamedTuple):
    """`costs[i, node]` is what `families[i]` costs if the root is on the branch above `node`."""

    families: NDArray[np.intp]
    costs: NDArray[np.int32]


def root_costs(families: Families, species: Tree) -> RootCosts:
    """Twice the duplications plus the losses, for each branch of a canonical, unrooted tree.

    Each family takes the root of its own that costs least. Only families with a duplication are
    asked, and past `MOST_WORK` a sample of them. Their order does not depend on that of the source.
    """
    trees = families.trees
    asked = np.flatnonzero(trees.count(families.is_duplication))
    asked = asked[np.argsort(families.hashes[trees.start[asked + 1] - 1], kind="stable")]
    work = np.cumsum(np.diff(trees.start)[asked]) * species.num_nodes
    asked = asked[: max(FEWEST_FAMILIES, np.searchsorted(work, MOST_WORK))]
    reconciler = Reconciler(trees.take(asked))

    def cost(node: int) -> NDArray[np.int32]:
        return reconciler.reconcile(surgery.reroot(species, node))[0]

    if work[: len(asked)].max(initial=0) <= EVERY_ROOT_UP_TO:
        return RootCosts(asked, np.column_stack([*map(cost, range(species.num_nodes - 1))]))
    return RootCosts(asked, _by_descent(species, cost))


def _by_descent(species: Tree, cost: Callable[[int], NDArray[np.int32]]) -> NDArray[np.int32]:
    """From the middle of the tree, tries the neighbours of the cheapest branches so far.

    Costs rise with the distance from the best root, so a branch that is not tried is given those of
    the nearest that is, which flatter it.
    """
    parent, top = species.parent, species.num_nodes - 1
    by_parent, sizes = np.argsort(parent, kind="stable"), clade_sizes(species)
    first_child = np.searchsorted(parent[by_parent], np.arange(top + 2))

    def beside(node: int) -> list[int]:
        ends = node, int(parent[node])
        below = (by_parent[first_child[end] : first_child[end + 1]].tolist() for end in ends)
        return [other for other in (*chain(*below), ends[1]) if other != top]

    middle = int(np.abs(2 * sizes[:-1] - sizes[-1]).argmin())
    tried = {middle: cost(middle)}
    least, idle = int(tried[middle].sum()), 0
    waiting = [(least, middle)]
    while waiting and idle < PATIENCE:
        for node in beside(heappop(waiting)[1]):
            if node not in tried:
                tried[node] = cost(node)
                heappush(waiting, (total := int(tried[node].sum()), node))
                least, idle = min(least, total), (idle + 1) * (total >= least)
    # The tried branches are connected, so all that lie below none of them are nearest the highest.
    nearest = np.full(top + 1, list(tried).index(max(tried)))
    first = first_nodes(parent)
    for row, node in sorted(enumerate(tried), key=lambda item: -item[1]):
        nearest[first[node] : node + 1] = row
    return np.column_stack([*tried.values()])[:, nearest[:-1]]


def reconciled(
    genes: Forest, families: Families, species: Tree
) -> tuple[Families, NDArray[np.int32]]:
    """The families of `genes`, rooted anew to fit a rooted species tree, and each node's place in
    that tree: the last common ancestor of its species. Roots that were given stand."""
    if genes.taxa[0] != ROOT:
        first = families.trees.start[:-1]
        best = first + Reconciler(families.trees).reconcile(species)[1]
        # A present root has no branch, and nor has one within a polytomy. Both stay as they are.
        present = families.origin[families.trees.start[1:] - 2]
        nodes = np.where(families.origin[best] < 0, present, families.origin[best])
        roots = np.clip(nodes - genes.start[:-1], 0, np.diff(genes.start) - 1)
        families = Families.of(genes, roots.astype(np.int32))
    return families, places(families.trees, species)
