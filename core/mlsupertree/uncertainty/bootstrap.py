"""The bootstrap over studies, each a source tree or a sample of them."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from mlsupertree.arrays import MIX
from mlsupertree.splits._characters import hash_clades
from mlsupertree.splits.concordance import Verdict, Verdicts, verdicts
from mlsupertree.trees import surgery
from mlsupertree.trees.overlap import informative, overlap_groups
from mlsupertree.trees.profile import Profile, single_copy
from mlsupertree.trees.tree import NULL, Forest, Tree

# Finds a profile's tree, from a seed and under a constraint.
Solver = Callable[[Profile, int, Tree | None], Tree]


def population(profile: Profile) -> NDArray[np.intp]:
    """The source trees that have a vote, in an order that does not depend on the order given."""
    trees = profile.trees
    clades, _ = hash_clades(trees.start, trees.parent, trees.taxon)
    keys = np.array(clades, np.uint64)
    for values in trees.support, trees.length:
        keys = (keys ^ keys >> np.uint64(31)) * MIX + np.nan_to_num(values).view(np.uint64)
    keys = (keys ^ keys >> np.uint64(29)) * MIX
    keys = np.add.reduceat(keys, trees.start[:-1])
    of_study = np.zeros_like(keys)
    np.add.at(of_study, profile.studies, keys)
    order = np.lexsort((profile.weights, keys, of_study[profile.studies]))
    return order[informative(profile)[order]]


def draw_counts(
    voters: NDArray[np.intp], studies: NDArray[np.int64], seed: int
) -> NDArray[np.int64]:
    """How often each tree is drawn, when as many studies are drawn as have a vote."""
    voting = studies[voters[np.sort(np.unique(studies[voters], return_index=True)[1])]]
    picks = np.random.RandomState(seed).randint(len(voting), size=len(voting))
    counts = np.zeros_like(studies)
    counts[voters] = np.bincount(voting[picks], minlength=len(studies))[studies[voters]]
    return counts


def replicate(
    profile: Profile,
    voters: NDArray[np.intp],
    seed: int,
    constraint: Tree | None,
    solve: Solver,
    as_copies: bool,
) -> list[Tree]:
    """A tree for each group of the drawn source trees that still overlap, on that group's taxa.

    A source tree that is drawn several times gets so many times its weight, unless `as_copies`.
    """
    counts = draw_counts(voters, profile.studies, seed)
    if as_copies:
        drawn = profile.take(copies := np.repeat(voters, times := counts[voters]))
        if drawn.study is not None:  # Each draw of a sample is a study of its own.
            draw = np.arange(len(copies)) - np.repeat(np.cumsum(times) - times, times)
            drawn = replace(drawn, study=drawn.study + draw * len(copies))
    else:
        drawn = replace(profile, weights=profile.weights * counts).take(voters[counts[voters] > 0])
    groups = overlap_groups(drawn)
    rng = np.random.RandomState([seed, 1])
    return [
        _solved(drawn.take(np.flatnonzero(groups == group)), constraint, rng, solve)
        for group in range(groups.max() + 1)
    ]


def _solved(
    profile: Profile, constraint: Tree | None, rng: np.random.RandomState, solve: Solver
) -> Tree:
    # The taxa swap places at random. Otherwise every replicate would break a tie the same way,
    # and so support what nothing in the data does.
    held = np.flatnonzero(np.bincount(profile.trees.taxon + 1)[1:])
    old = held.copy()
    rng.shuffle(old[profile.rooted :])
    new = np.full(len(profile.taxa), NULL)
    new[old] = np.arange(len(old))
    taxa = tuple(profile.taxa[taxon] for taxon in held.tolist())
    trees = surgery.relabel(profile.trees, new, taxa)
    if constraint is not None:
        constraint = surgery.relabel(constraint, new, taxa)
        constraint = constraint if len(constraint.tips) > 3 else None
    shuffled = replace(profile, trees=trees)
    tree = solve(shuffled, rng.randint(2**31), constraint)
    undecided = verdicts(tree, single_copy(shuffled).trees).counts().sum(axis=1) == 0
    bare = Tree.bare(taxa, tree.parent, tree.taxon)
    if constraint is not None:
        undecided &= verdicts(tree, Forest.of([constraint])).counts()[:, Verdict.AGREES] == 0
    return surgery.relabel(surgery.collapse(bare, undecided), old, profile.taxa)


@dataclass(frozen=True, eq=False)
class Bootstrap:
    """`trees` holds one tree for each replicate, or several if its source trees fell apart.

    Per node of the supertree, `deciding` counts the replicates that drew a source tree with taxa in
    all four subtrees around the branch, and `supporting` those of them that have the branch.
    """

    trees: Forest
    replicate: NDArray[np.int64]  # of each tree
    deciding: NDArray[np.int64]
    supporting: NDArray[np.int64]

    @classmethod
    def of(
        cls,
        tree: Tree,
        judged: Verdicts,
        draws: Iterable[NDArray[np.bool_]],
        replicates: Sequence[Sequence[Tree]],
        free: Sequence[Sequence[Tree]] = (),
    ) -> Bootstrap:
        """`judged` is of the tree by the sources, and `draws` marks each replicate's sources.

        Under a constraint, support comes from the `free` trees, which were found without it.
        """
        deciding, supporting = np.zeros((2, tree.num_nodes), np.int64)
        for drawn, trees in zip(draws, free or replicates, strict=True):
            tally = verdicts(tree, Forest.of(trees)).counts()
            decides = np.bincount(judged.node[drawn[judged.input]], minlength=tree.num_nodes) > 0
            decides &= tally.any(axis=1)
            deciding += decides
            supporting += decides & (tally[:, Verdict.AGREES] == tally.sum(axis=1))
        owner = np.repeat(np.arange(len(replicates)), [len(trees) for trees in replicates])
        forest = Forest.of([one for trees in replicates for one in trees])
        return cls(forest, owner, deciding, supporting)

    @property
    def support(self) -> NDArray[np.float64]:
        """Per node, the share of the deciding replicates that have the branch; 0 if none can."""
        return self.supporting / np.maximum(self.deciding, 1)
