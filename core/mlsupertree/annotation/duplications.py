"""The duplications that gene families place on each branch of a species tree."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from mlsupertree.annotation.branches import interior_branches, listed_clades
from mlsupertree.annotation.rooting import RootPlace
from mlsupertree.table import Table
from mlsupertree.trees import surgery
from mlsupertree.trees._traversal import Ancestry
from mlsupertree.trees.families import Families
from mlsupertree.trees.profile import Profile
from mlsupertree.trees.reconciliation import reconciled, root_costs
from mlsupertree.trees.sums import clade_sizes, subtree_sums
from mlsupertree.trees.tree import NULL, Tree


def duplication_table(
    profile: Profile, families: Families, topology: Tree, root: RootPlace | None
) -> Table:
    """A row for each node of the rooted tree. Without a root, the tree gets the one that implies
    the fewest duplications and losses. Only studies of some weight count, each as one."""
    number = np.full(topology.num_nodes, NULL)
    inner = interior_branches(topology)
    number[inner] = np.arange(len(inner)) + 1
    tree = replace(topology, branch_columns={"number": number})
    if profile.rooted:
        tree = surgery.prune_root(tree)
    elif root is not None:
        tree = surgery.reroot(tree, *root)
    else:
        asked, costs = root_costs(families, topology)
        tree = surgery.reroot(tree, int(np.argmin(profile.weights[asked] @ costs)))
    families, place = reconciled(profile.trees, families, tree)

    size, share = tree.num_nodes, profile.shares * (profile.weights > 0)
    clear = families.is_clear_duplication
    doubtful = families.is_duplication & ~clear
    family = families.family
    once = np.unique(family[clear] * size + place[clear])
    duplicated = np.bincount(once % size, share[once // size], size)
    present = _families_present(tree, family, place, families.trees.taxon != NULL, share)
    counts = {
        "duplications": np.bincount(place[clear], share[family[clear]], size),
        "doubtful": np.bincount(place[doubtful], share[family[doubtful]], size),
        "families_duplicated": duplicated,
        "families_present": present,
    }
    names = [f"b{each}" if each > 0 else "tip" for each in tree.branch_columns["number"].tolist()]
    sizes = clade_sizes(tree)
    return Table(
        {
            "branch": [*names[:-1], "root"],
            **{
                name: np.round(column, 9).astype(np.int64 if profile.study is None else np.float64)
                for name, column in counts.items()
            },
            "percent_duplicated": 100 * duplicated / np.where(present > 1e-9, present, np.nan),
            "clade_size": sizes,
            "clade": listed_clades(tree.tip_names, np.cumsum(tree.taxon != NULL) - sizes, sizes),
        }
    )


def _families_present(
    tree: Tree,
    family: NDArray[np.intp],
    place: NDArray[np.int32],
    is_tip: NDArray[np.bool_],
    share: NDArray[np.float64],
) -> NDArray[np.float64]:
    """Per node, the families that have a gene below it. Each tip counts, less one where it meets
    the next tip of its family."""
    size = tree.num_nodes
    family, tip = np.divmod(np.unique(family[is_tip] * size + place[is_tip]), size)
    first = np.flatnonzero(np.diff(family) == 0)
    tip = tip.astype(np.int32)
    meeting = np.asarray(Ancestry(tree.parent).common_ancestors(tip[first], tip[first + 1]))
    counts = np.bincount(tip, share[family], size) - np.bincount(
        meeting, share[family[first]], size
    )
    return subtree_sums(tree, counts)
