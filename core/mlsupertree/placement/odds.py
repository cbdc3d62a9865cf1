"""The probability of each branch of a tree, as the place of a new sample.

At each fork, each source tree casts a vote for the side that the sample is on, divided as its
quartets are. As in the local posterior (Sayyari & Mirarab 2016), the true side gets a share of the
votes that is above a third, and the others get equal shares. The prior of that share is learned
from the taxa that the tree already has, by taking each off in turn.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from mlsupertree.arrays import Floats, Indices, Mask
from mlsupertree.placement._compass import ways_up
from mlsupertree.placement.overlay import Overlay
from mlsupertree.trees._traversal import sum_downwards
from mlsupertree.trees.profile import Profile
from mlsupertree.trees.spans import first_nodes, owners
from mlsupertree.trees.tree import NULL

SHARES = 1 / 3 + 2 / 3 * (np.arange(48) + 0.5) / 48  # A Yule tree makes these equally likely.
PRIOR_FORKS = 4  # That even prior counts as so many forks.
ROUNDS = 30
# Genes share some of their errors, so any number of them say no more than so many independent
# ones. From 70 to 200 gave true probabilities on estimated gene trees.
MOST_VOTERS = 100
GRAIN = 14  # Votes are rounded to parts of this size, so that few likelihoods need computing.
MOST_CELLS = 1 << 21  # pairs of a sample and a fork, at a time
# A clade is left unsearched if all its branches, at the odds of its stem, would together have less
# than this share of the best branch's odds. Probabilities are given to six decimals.
NEGLIGIBLE = 1e-8
ROWS_PER_THREAD = 2000  # Fewer take less time than making a compass does.
SMALL_CLADE = 16  # Nodes. Such a clade is searched whole, and after each round one twice as large.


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


@dataclass(frozen=True, eq=False)
class Odds:
    """Works on *places*: `sample * size + node` is the branch above that node, for that taxon.

    The log-likelihoods of one sample's places share an unknown constant.
    """

    overlay: Overlay
    say: Floats
    prior: Floats

    @property
    def size(self) -> int:
        return self.overlay.reference.num_nodes

    def likely(self, samples: Indices) -> Iterator[tuple[int, Indices, Floats]]:
        """Each sample, the nodes below all but its hopeless branches, and their log-likelihoods.

        Those are all 0 if it has no votes.
        """
        if (found := self._search(samples)) is None:
            for half in np.array_split(samples, 2):
                yield from self.likely(half)
            return
        places, logs = found
        ends = np.searchsorted(places, [samples * self.size, (samples + 1) * self.size])
        for sample, begin, end in zip(samples.tolist(), *ends.tolist(), strict=True):
            yield sample, places[begin:end] % self.size, logs[begin:end]

    def among(self, places: Indices, asked: Mask) -> Floats:
        """The log-likelihoods of ascending places, by the votes at those that are `asked` forks."""
        below, gains = self._gains(places[asked[places % self.size]])
        gain, at = np.zeros(len(places)), np.searchsorted(places, below) % len(places)
        gain[at[places[at] == below]] = gains[places[at] == below]
        return self._summed(places, gain)

    def _search(self, samples: Indices) -> tuple[Indices, Floats] | None:
        """Asks the forks above each sample's neighbours in the source trees, and then goes down
        into the clades beside them while those have a chance. None if that takes too much room."""
        tree, size = self.overlay.reference, self.size
        room = max(MOST_CELLS, size)
        forks = np.empty(room, np.int64)
        if (count := ways_up(tree.parent, self._neighbours(samples), forks)) < 0:
            return None
        nodes_in = np.arange(size) - self._first + 1
        forks, small = forks[:count], SMALL_CLADE
        places, gain, asked = forks[:0], np.zeros(0), forks[:0]
        while len(forks):
            below, gains = self._gains(forks)
            order = np.argsort(places := np.append(places, below), kind="stable")
            places, gain = places[order], np.append(gain, gains)[order]
            asked, logs = np.append(asked, forks), self._summed(places, gain)
            sample, node = np.divmod(places, size)
            starts = np.flatnonzero(np.diff(sample, prepend=-1))
            best = np.repeat(np.maximum.reduceat(logs, starts), np.diff(starts, append=len(logs)))
            hopeful = (logs - best > np.log(NEGLIGIBLE / nodes_in[node])) & (nodes_in[node] > 1)
            tops = places[hopeful][~np.isin(places[hopeful], asked, assume_unique=True)]
            counts = np.where(nodes_in[tops % size] <= small, nodes_in[tops % size], 1)
            if len(asked) + (counts + 1).sum() // 2 > room:
                return None
            forks = np.repeat(tops + 1 - np.cumsum(counts), counts) + np.arange(counts.sum())
            forks, small = forks[tree.taxon[forks % size] == NULL], 2 * small
        return places, self._summed(places, gain)

    @cached_property
    def _first(self) -> Indices:
        return first_nodes(self.overlay.reference.parent)

    def _neighbours(self, samples: Indices) -> Indices:
        """The places of the reference's tips that are next to each sample in some source tree."""
        trees, reference = self.overlay.trees, self.overlay.reference
        node, wanted = reference.tip_nodes, np.zeros(len(trees.taxa) + 1, bool)
        wanted[samples] = True
        tips = np.flatnonzero(wanted[trees.taxon])
        tips = tips[self.overlay.usable[trees.tree_of(tips)]]
        owner, known = trees.tree_of(tips), self._known_tips
        low, high = np.searchsorted(known, trees.start)[[owner, owner + 1]]
        beside = known[low + (np.searchsorted(known, tips) - low - [[0], [1]]) % (high - low)]
        return np.unique(trees.taxon[tips].astype(np.int64) * self.size + node[trees.taxon[beside]])

    @cached_property
    def _known_tips(self) -> Indices:
        twin = self.overlay.twin
        return np.sort(twin[twin != NULL])

    def _gains(self, forks: Indices) -> tuple[Indices, Floats]:
        """The two places below each fork, and the log-likelihood of each less that of its own.

        From one branch to the next, only the fork between them changes its side.
        """
        forks = forks[np.argsort(forks % self.size, kind="stable")]
        node, votes = forks % self.size, self._votes(forks)
        sides, squares = votes[:, :3], votes[:, 3:]
        logs, kind = _likelihoods(sides, sides.sum(axis=1, keepdims=True), squares)
        top = logs.max(axis=1)
        marginal = (top + np.log(np.exp(logs - top[:, None]) @ self.prior))[kind]
        below = np.column_stack([forks - 1, forks - node + self._first[node - 1] - 1])
        return below.ravel(), (marginal[:, :2] - marginal[:, 2:]).ravel()

    def _votes(self, forks: Indices) -> Floats:
        """For places in the order of their nodes. See `Compass.survey`."""
        overlay, trees = self.overlay, self.overlay.trees
        sample, node = np.divmod(forks, self.size)
        sample, votes = sample.astype(np.int32), np.zeros((len(forks), 4))
        wanted = np.zeros(len(trees.taxa) + 1, bool)
        wanted[sample] = True
        holding = np.flatnonzero(overlay.usable & (trees.count(wanted[trees.taxon]) > 0))

        def survey(ends: tuple[int, int]) -> None:
            rows, tip_of = slice(*ends), np.full(len(wanted), NULL, np.int32)
            first_row = np.searchsorted(node[rows], np.arange(self.size + 1))
            for index, nodes, compass in overlay.compasses(holding):
                taxon = trees.taxon[trees.start[index] : trees.start[index + 1]]
                tip_of[taxon] = np.arange(len(taxon))
                own, (weight, square) = overlay.induced.node[nodes], self.say[index]
                compass.survey(own, first_row, sample[rows], tip_of, weight, square, votes[rows])
                tip_of[taxon] = NULL

        parts = min(overlay.threads, 1 + len(forks) // ROWS_PER_THREAD)
        overlay.in_parallel(survey, pairwise(len(forks) * i // parts for i in range(parts + 1)))
        return votes

    def _summed(self, places: Indices, gain: Floats) -> Floats:
        """Each place's gain, with those of the places above it."""
        node = places % self.size
        above = places - node + self.overlay.reference.parent[node]
        at = np.searchsorted(places, above)
        at[(above < places) | (np.append(places, NULL)[at] != above)] = len(places)
        logs = np.append(gain, 0)
        sum_downwards(np.append(at, NULL).astype(np.int32), logs)
        return np.round(logs[:-1], 9)


def _likelihoods(won: Floats, cast: Floats, squares: Floats) -> tuple[Floats, Indices]:
    """For each kind of outcome, the log-likelihood of each of `SHARES`; and the kind of each.

    Unequal votes are scaled to the effective number of voters.
    """
    scale = GRAIN * cast / np.maximum(squares + cast**2 / MOST_VOTERS, 1e-300)
    right, wrong = (np.rint(each * scale + 1e-6).astype(np.int64) for each in (won, cast - won))
    keys, kind = np.unique(right << 32 | wrong, return_inverse=True)
    logs = np.outer(keys >> 32, np.log(SHARES)) + np.outer(keys % 2**32, np.log((1 - SHARES) / 2))
    return logs / GRAIN, kind.reshape(won.shape)
