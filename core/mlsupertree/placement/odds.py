"""The probability of each branch of a tree, as the place of a new sample.

At each fork, each source tree casts a vote for the side that the sample is on, divided as its
quartets are. As in the local posterior (Sayyari & Mirarab 2016), the true side gets a share of the
votes that is above a third, and the others get equal shares. The prior of that share is learned
from the taxa that the tree already has, by taking each off in turn.
"""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from mlsupertree.arrays import Floats, Indices
from mlsupertree.placement.overlay import Overlay
from mlsupertree.trees.profile import Profile
from mlsupertree.trees.spans import owners
from mlsupertree.trees.sums import root_sums
from mlsupertree.trees.tree import NULL

SHARES = 1 / 3 + 2 / 3 * (np.arange(48) + 0.5) / 48  # A Yule tree makes these equally likely.
PRIOR_FORKS = 4  # That even prior counts as so many forks.
ROUNDS = 30
# Genes share some of their errors, so any number of them say no more than so many independent
# ones. From 70 to 200 gave true probabilities on estimated gene trees.
MOST_VOTERS = 100
GRAIN = 14  # Votes are rounded to parts of this size, so that few likelihoods need computing.
MOST_CELLS = 1 << 21  # forks times samples, at a time


def says(profile: Profile) -> Floats:
    """For each tree, its weight, and that times the weight of its study."""
    weights = profile.weights / profile.weights.max()
    return np.column_stack([weights, weights**2 / profile.shares])


def learned_prior(overlay: Overlay, say: Floats) -> Floats:
    """The probability of each of `SHARES`, by EM."""
    subtrees, size = overlay.induced.trees, len(overlay.trees.taxa)
    tips = np.flatnonzero(subtrees.taxon != NULL)
    votes, (weight, square) = overlay.wandering().votes[tips], say[owners(subtrees)[tips]].T
    fork = (2 * subtrees.taxon[tips, None] + [0, 1]).ravel()
    home, cast, squares = (
        np.bincount(fork, each.ravel(), 2 * size).astype(float)
        for each in (
            votes[:, ::2] * weight[:, None],
            votes[:, 1::2] * weight[:, None],
            votes[:, 1::2] * square[:, None],
        )
    )
    logs, kind = _likelihoods(home[cast > 0], cast[cast > 0], squares[cast > 0])
    likelihood = np.exp(logs - logs.max(axis=1, keepdims=True))
    forks, prior = np.bincount(kind, minlength=len(logs)), np.full(len(SHARES), 1 / len(SHARES))
    for _ in range(ROUNDS):
        prior = prior * ((forks / (likelihood @ prior)) @ likelihood) + PRIOR_FORKS / len(SHARES)
        prior /= prior.sum()
    return prior


def log_odds(
    overlay: Overlay, say: Floats, prior: Floats, samples: Indices, asked: NDArray[np.bool_]
) -> Iterator[Floats]:
    """For each sample in turn, the log-likelihood of the branch above each node of the reference,
    up to a constant, by the votes at the `asked` forks. It is all 0 if there are none."""
    tree, trees = overlay.reference, overlay.trees
    forks = np.flatnonzero(asked & (tree.taxon == NULL) & (tree.parent != NULL))
    row = np.full(tree.num_nodes, NULL, np.int32)
    row[forks] = np.arange(len(forks))
    below = np.flatnonzero(row[tree.parent] != NULL)
    upper, side = row[tree.parent[below]], (tree.parent[below] != below + 1).astype(int)
    step = max(MOST_CELLS // max(len(forks), 1), 1)
    for batch in np.split(samples, range(step, len(samples), step)):
        column = np.full(len(tree.taxa) + 1, NULL, np.int32)
        column[batch] = np.arange(len(batch))
        columns, votes = column[trees.taxon], np.zeros((4 * len(forks), len(batch)))
        holding = (trees.count(columns != NULL) > 0) & (len(forks) > 0)
        for index, nodes, compass in overlay.compasses(holding):
            own = columns[trees.start[index] : trees.start[index + 1]]
            tips = np.flatnonzero(own != NULL).astype(np.int32)
            rows, (weight, square) = row[overlay.induced.node[nodes]], say[index]
            compass.survey(rows, tips, own[tips], weight, square, votes)
        by_side = votes.reshape(len(forks), 4, len(batch))
        sides, squares = by_side[:, :3], by_side[:, 3:]
        logs, kind = _likelihoods(sides, sides.sum(axis=1, keepdims=True), squares)
        top = logs.max(axis=1)
        marginal = (top + np.log(np.exp(logs - top[:, None]) @ prior))[kind]
        for each in marginal.transpose(2, 0, 1):
            # From one branch to the next, only the fork between them changes its side.
            gain = np.zeros(tree.num_nodes)
            gain[below] = each[upper, side] - each[upper, 2]
            yield np.round(root_sums(tree, gain), 9)


def _likelihoods(won: Floats, cast: Floats, squares: Floats) -> tuple[Floats, Indices]:
    """For each kind of outcome, the log-likelihood of each of `SHARES`; and the kind of each.

    Unequal votes are scaled to the effective number of voters.
    """
    scale = GRAIN * cast / np.maximum(squares + cast**2 / MOST_VOTERS, 1e-300)
    right, wrong = (np.rint(each * scale + 1e-6).astype(np.int64) for each in (won, cast - won))
    keys, kind = np.unique(right << 32 | wrong, return_inverse=True)
    logs = np.outer(keys >> 32, np.log(SHARES)) + np.outer(keys % 2**32, np.log((1 - SHARES) / 2))
    return logs / GRAIN, kind.reshape(won.shape)
