"""How far each split of each source tree can be trusted, learned from how the trees agree.

A split of rate w is exp(w) times as likely to be true as either split that is one NNI from it. The
rate is linear in the split's support (as a logit) and its length (as a logarithm), plus a term for
its study. Where several studies speak of one branch, each casts a vote for one of its three
resolutions, and the likelihood of these votes has no normalising constant to compute. EM fits it.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from mlsupertree.arrays import Floats, Indices
from mlsupertree.posterior._clades import KeyTable
from mlsupertree.posterior.sources import Sources, clade_hashes, split_keys
from mlsupertree.trees import surgery
from mlsupertree.trees.spans import first_nodes, owners, parents
from mlsupertree.trees.sums import clade_sizes
from mlsupertree.trees.tree import NULL, Forest, Tree

# The terms of the rate: with support, a constant, the support and the length; without it, a
# constant and the length. The prior's means are near what the simulated profiles teach.
TERMS = "supported", "support", "supported_length", "bare", "bare_length"
PRIOR_MEAN = np.array([1.5, 1.1, 0.1, 3.3, 0.7])
PRIOR_SD = np.array([0.7, 0.3, 0.3, 1.0, 0.4])
STUDY_SD = 0.2
TURNS = 12
SUPPORT_RANGE = 0.02, 0.997  # Full support is what 100 to 1,000 replicates can show.
LEAST_RATE = 0.05
# For splits without and with support: the odds of an error that no disagreement shows, and the
# correlation of two studies' errors. Support already tells which branches are hard. All were set
# so that branches of 0.95 are that reliable on SMIDGen's profiles, stripped and as they are.
UNSEEN, CORRELATION = np.array([[0.01, 0.001], [1, 0.4]])
FEW_VOTERS = 4


@dataclass(frozen=True, eq=False)
class Rates:
    """A rate for each split of the source trees, and the coefficients of the terms they have."""

    values: Floats
    parameters: dict[str, float]


def fit_rates(sources: Sources, tree: Tree, dated: NDArray[np.bool_]) -> Rates:
    """From the votes on the branches of a good binary tree, whose root has two children.

    `dated` marks the studies that give heights. If any does, the tree's root is the real one.
    """
    trees = sources.trees
    nodes = np.flatnonzero(trees.is_split)
    owner = owners(trees)[nodes]
    study, features = sources.study[owner], _features(trees, nodes, owner)
    low, high, vote = _votes(trees, nodes, owner, tree)
    near = np.flatnonzero(vote != NULL)

    # A weight ranks a study against those that speak of the same branch, and says no more.
    weight = sources.study_weights[sources.study]
    heaviest = _over_taxa(trees, np.maximum, _by_taxon(trees, np.maximum, weight), 0)[owner]
    local = np.zeros(tree.num_nodes)
    np.maximum.at(local, low[near], weight[owner[near]])
    heaviest[vote == 0] = local[low[vote == 0]]
    say = sources.weights[owner] / heaviest

    branch = low[near] * tree.num_nodes + high[near]
    coefficients, offsets = _fit(
        features[near], study[near], len(sources.study_weights), branch, vote[near], say[near]
    )
    kind = features[:, 0].astype(np.intp)
    rates = -np.logaddexp(-(features @ coefficients + offsets[study]), np.log(UNSEEN[kind]))

    # Studies err together where a branch is hard, so what N of them say grows only as sqrt(N), as
    # in the local posterior of a quartet. Few studies can speak of a rare taxon, though.
    at_ends = (np.bincount(end[near], say[near])[end[near]] for end in (low, high))
    counted = np.minimum(*list(at_ends))
    total, times = (np.bincount(study[near], each, len(offsets)) for each in (counted, None))
    voters = (total / times.clip(1))[study]
    voters[near] = counted
    rarest = _over_taxa(trees, np.minimum, _by_taxon(trees, np.add, sources.shares), np.inf)
    voters = np.minimum(voters, np.maximum(rarest[owner], FEW_VOTERS)).clip(1)

    rates = say * np.maximum(rates, LEAST_RATE) / np.sqrt(1 + CORRELATION[kind] * (voters - 1))
    if dated.any():
        shown = np.flatnonzero((vote == 0) & ~dated[study])
        rates[shown] += say[shown] * _pull(tree, low[shown], high[shown]) / voters[shown]
    named = zip(TERMS, coefficients.tolist(), features.T, strict=True)
    return Rates(
        rates,
        {f"rate_{name}": value for name, value, column in named if column.any()},
    )


def _pull(tree: Tree, low: Indices, high: Indices) -> Floats:
    """The log odds by which the prior of ages favours an NNI of each path, which must be made up.

    A small clade has more room for its age than a large one, so the prior alone would bunch the
    species of a basal grade, against the study that reports the grade.
    """
    size = clade_sizes(tree)
    rival = np.minimum(size[low - 1], size[low] - size[low - 1]) + size[high] - size[low]
    is_ancestor = first_nodes(tree.parent)[high] <= low
    return np.log(np.where(is_ancestor, (size[low] - 1) / (rival - 1).clip(1), 1).clip(1))


def _by_taxon(trees: Forest, how: np.ufunc, values: Floats) -> Floats:
    """For each taxon, the sum or the greatest of the values of the trees that hold it."""
    result, tips = np.zeros(len(trees.taxa)), trees.taxon != NULL
    how.at(result, trees.taxon[tips], values[owners(trees)[tips]])
    return result


def _over_taxa(trees: Forest, how: np.ufunc, values: Floats, neutral: float) -> Floats:
    """For each tree, the least or the greatest of its taxa's values."""
    return how.reduceat(np.append(values, neutral)[trees.taxon], trees.start[:-1])


def _fit(
    features: Floats, study: Indices, num_studies: int, branch: Indices, vote: Indices, say: Floats
) -> tuple[Floats, Floats]:
    """The coefficients, and each study's own term."""
    coefficients, offsets = PRIOR_MEAN.copy(), np.zeros(num_studies)
    branch = np.unique(branch, return_inverse=True)[1]
    # A study alone says nothing of itself, and nor do the trees of its sample.
    _, first, pair = np.unique(branch * num_studies + study, return_index=True, return_inverse=True)
    used = np.flatnonzero(np.bincount(branch[first])[branch] > 1)
    if not len(used):
        return coefficients, offsets
    features, study, branch, pair = features[used], study[used], branch[used], pair[used]
    say, rivals = say[used], (vote[used] + np.arange(3)[:, None]) % 3
    of_all, of_study = 3 * branch + rivals, 3 * pair + rivals
    for _ in range(TURNS):
        rates = (features @ coefficients + offsets[study]).clip(LEAST_RATE, 30)
        # What the other studies make of this vote and of its two rivals.
        logs = np.bincount(of_all[0], say * rates, of_all.max() + 1)[of_all]
        logs -= np.bincount(of_study[0], say * rates, of_study.max() + 1)[of_study]
        against = np.exp((logs[1:] - logs[0] - rates).clip(-50, 50)).sum(axis=0)
        chance = 1 / (1 + 2 * np.exp(-rates))
        slope = say * (1 / (1 + against) - chance) * (rates > LEAST_RATE)
        curve = say * chance * (1 - chance)
        step = np.linalg.solve(
            features.T * curve @ features + np.diag(PRIOR_SD**-2),
            slope @ features - (coefficients - PRIOR_MEAN) / PRIOR_SD**2,
        )
        step /= max(1, np.abs(step).max())
        coefficients += step
        pull = np.bincount(study, slope - curve * (features @ step), num_studies)
        precision = np.bincount(study, curve, num_studies) + STUDY_SD**-2
        offsets += ((pull - offsets * STUDY_SD**-2) / precision).clip(-1, 1)
    return coefficients, offsets


def _votes(trees: Forest, nodes: Indices, holder: Indices, tree: Tree) -> NDArray[np.intp]:
    """For each split, the two ends of the tree's path that it speaks of, and its vote.

    That is 0 if the tree displays it, 1 or 2 if either NNI would, and otherwise all are `NULL`.
    """
    pruned, origin = surgery.induced(tree, trees)
    owner, above, hashes = owners(pruned), parents(pruned), clade_hashes(pruned)
    # Each child of an interior node pairs with its parent's sibling. Below the root, which is
    # no node of the unrooted tree, it pairs with a child of that sibling instead.
    node = np.flatnonzero(pruned.is_split)
    beside = hashes[above[node]] - hashes[node]
    top = pruned.parent[above[node]] == NULL
    last_child = above[node] - 1
    across = top & (node != last_child) & (pruned.taxon[last_child] == NULL)
    beside[across] = hashes[last_child[across] - 1]
    keep = ~top | across
    node, beside, upper = node[keep], beside[keep], np.where(top, last_child, above[node])[keep]
    one, whole = hashes[node - 1], hashes[pruned.start[1:] - 1][owner[node]]
    sides = np.array([hashes[node], one + beside, hashes[node] - one + beside])

    own = clade_hashes(trees)
    keys = split_keys(own[nodes], own[trees.start[1:] - 1][holder])
    table = KeyTable(keys)
    found = table.positions(split_keys(sides, whole).ravel()).reshape(3, -1)
    low, high, vote = votes = np.full((3, len(nodes) + 1), NULL, np.intp)
    low[found], high[found], vote[found] = origin[node], origin[upper], np.arange(3)[:, None]
    return votes[:, table.positions(keys)]


def _features(trees: Forest, nodes: Indices, owner: Indices) -> Floats:
    support = trees.support[nodes].clip(*SUPPORT_RANGE)
    bare = np.isnan(support)
    logit = np.nan_to_num(np.log(support / (1 - support)))
    length = np.maximum(trees.length[nodes], 0)
    known = np.isfinite(length)
    count = np.maximum(np.bincount(owner[known], minlength=len(trees)), 1)
    mean = (np.bincount(owner[known], length[known], len(trees)) / count)[owner]
    known &= mean > 0
    size = np.zeros(len(nodes))
    size[known] = np.log(length[known] / mean[known] + 0.02)
    size[known] -= (np.bincount(owner, size, len(trees)) / count)[owner[known]]
    return np.column_stack([~bare, logit, size * ~bare, bare, size * bare])
