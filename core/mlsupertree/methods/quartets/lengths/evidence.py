"""What the draws show of the waits for coalescence, and how much of that is something else.

Errors in gene trees, near transfers and the rates of a gene's clades also make quartets disagree
and forks vary in height. These grow with the depth of a node, and waits do not.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mlsupertree.annotation.paths import Paths
from mlsupertree.arrays import Floats
from mlsupertree.methods.quartets.lengths.vertical import Sums
from mlsupertree.methods.quartets.lengths.waiting import Evidence, Waits
from mlsupertree.trees.sums import root_sums
from mlsupertree.trees.tree import NULL

_MEAN_DEVIATION = 2 / np.e  # of an exponential variable of mean 1; a normal one's is much the same
_FEWEST_GENES = 4

# Allowances for what the model leaves out, set on simulated sorting, transfer and duplication.
# Halving or doubling any one moves the mean error of log lengths there by 0.02 at most.
_RIVAL_PER_SUBSTITUTION = 0.2
_RIVAL_PER_DEPTH = 0.03  # at the root, falling with the square of the depth
_RIVAL_PER_SPOILING = 0.2  # likewise
_SPREAD_PER_SPREAD = 0.05
_SPREAD_PER_HEIGHT = 0.03
_SHARE_OF_ARTEFACT = 0.5
# The prior deviations of `Artefacts`. A few nodes of like depth cannot tell those from waits.
_USUAL_RIVAL, _USUAL_VARIANCE = 0.1, 0.03


class Seen(NamedTuple):
    """Per node, means and their sampling errors, which are infinite if the genes are too few."""

    rival: Floats
    rival_error: Floats
    vote: Floats
    vote_error: Floats
    rival_path: Floats  # the mean of the rival quartets alone
    height: Floats
    lean: Floats
    noise: Floats  # the spread of the leans, which is that of the heights without the wait
    spread: Floats  # of the heights, without that noise
    spread_error: Floats

    @property
    def wait(self) -> float:
        """A first guess at the usual wait."""
        rivals = self.rival[np.isfinite(self.rival_error)]
        spreads = self.spread[np.isfinite(self.spread_error)]
        return float(rivals.sum() + spreads.sum() / 2) / max(len(rivals) + len(spreads), 1)


def seen_in(paths: Paths, sums: Sums) -> Seen:
    lower, other, top = paths.nodes.T
    count, inner = paths.tree.num_nodes, paths.tree.taxon == NULL

    def per_node(values: Floats) -> Floats:
        return np.bincount(lower, values, count).astype(np.float64)

    is_branch = np.where(other == top, paths.hops == 1, (paths.hops == 2) & (top == count - 1))
    is_branch &= inner[lower] & inner[other]
    genes = per_node(sums.kept * is_branch)
    rival = ratio(per_node(sums.rival * is_branch), genes)
    # That no gene disagrees does not show that none would.
    unseen = 3 * ratio(rival.sum(), int(np.count_nonzero(genes)))
    rival_error = ratio(np.sqrt(per_node(sums.rival_scatter * is_branch) + unseen**2), genes)
    rival_error[genes < _FEWEST_GENES] = np.inf
    vote, rivals = per_node(sums.vote * is_branch), per_node(sums.rival_votes * is_branch)
    vote_error = ratio(
        np.sqrt(per_node(sums.vote_scatter * is_branch) + ratio(vote**2, rivals)), genes
    )
    vote_error[rivals < _FEWEST_GENES] = np.inf
    votes = ratio(vote, genes), vote_error, ratio(rival * genes, rivals)

    genes = per_node(sums.heights)
    height, lean, total, noise = (
        ratio(per_node(values), genes)
        for values in (sums.height, sums.lean, sums.height_deviation, sums.lean_deviation)
    )
    total, noise = total / _MEAN_DEVIATION, noise / _MEAN_DEVIATION
    spread = np.sqrt(np.maximum(total**2 - noise**2, 0))
    inflation = 1 + 2 * ratio(noise**2, np.maximum(spread**2, 0.1 * total**2))
    spread_error = total * np.sqrt(ratio(1.5 * inflation, genes))
    spread_error[genes < _FEWEST_GENES] = np.inf
    return Seen(rival, rival_error, *votes, height, lean, noise, spread, spread_error)


def sharpened(
    middle: Floats, error: Floats, seen: Seen, unsorted: Floats, substitution: float
) -> tuple[Floats, Floats]:
    """The mean middles and their errors, with those of short branches taken from the votes.

    A mean middle is the share of quartets that agree beyond chance, times their interior path. On a
    short branch that path is hardly longer than a rival's, and the product has half the variance.
    """
    length = np.maximum(middle, 0)
    path = seen.rival_path + length / 2 * length / (length + 2 * substitution)
    voted = np.isfinite(seen.vote_error)
    vote_error = np.where(voted, seen.vote_error, 0) * path
    share = unsorted**2 * (voted & (vote_error < error))
    return middle + share * (seen.vote * path - middle), (
        1 - share * 0.999
    ) * error + share * vote_error


@dataclass
class Artefacts:
    """The parts of a rival path, and of a height's variance, that go with depth and its square."""

    rival: float = 0.0
    variance: float = 0.0

    def discount(
        self,
        seen: Seen,
        middle: tuple[Floats, Floats],
        waits: Waits,
        mean_depth: Floats,
        spoiling: float,
        substitution: float,
    ) -> Evidence:
        """Fits the two parts anew, beside one wait for all nodes, and takes them out."""
        depth, size = np.maximum(mean_depth - waits.wait, 0), waits.usual_size

        slack = (_RIVAL_PER_DEPTH / mean_depth[-1] + _RIVAL_PER_SPOILING * spoiling) * depth**2
        error = np.hypot(seen.rival_error, np.hypot(slack, _RIVAL_PER_SUBSTITUTION * substitution))
        sorting = 2 / 3 * size * np.exp(-waits.length / size)
        # A long branch is seldom mistaken.
        mistakes = depth * np.exp(-3 * ratio(np.maximum(middle[0], 0), depth))
        weight = ratio(1.0, error**2 + ((sorting + self.rival * mistakes) / 2) ** 2 + 1e-20)
        _, self.rival = two_factors(sorting, mistakes, seen.rival, weight, _USUAL_RIVAL)
        mistakes *= self.rival
        rival = seen.rival - mistakes, np.hypot(error, _SHARE_OF_ARTEFACT * mistakes)

        total = np.hypot(seen.spread, seen.noise)
        slack = np.minimum(_SPREAD_PER_HEIGHT * seen.height, total)
        slack = np.hypot(slack, _SPREAD_PER_SPREAD * seen.spread)
        # Lineages that reach the root unsorted have leans that are not noise.
        unsorted = np.exp(-root_sums(waits.tree, waits.coalescent_length))
        error = np.hypot(seen.spread_error, slack) + 2 * unsorted * total
        usual = size + np.sqrt(self.variance) * depth
        weight = 1 / (usual * np.hypot(error, usual / 2)) ** 2
        _, self.variance = two_factors(
            np.ones(len(depth)), depth**2, seen.spread**2, weight, _USUAL_VARIANCE
        )
        drift = np.sqrt(self.variance) * depth
        spread = np.sqrt(np.maximum(seen.spread**2 - drift**2, 0))
        return Evidence(*middle, *rival, spread, np.hypot(error, _SHARE_OF_ARTEFACT * drift))


def ratio(above: Floats | float, below: Floats | float) -> Floats:
    """For a `below` that is not negative. 0 over 0 is 0."""
    quotient: Floats = above / np.maximum(below, 1e-100)
    return quotient


def two_factors(
    x: Floats, y: Floats, target: Floats, weight: Floats, usual: float = np.inf
) -> tuple[float, float]:
    """The weighted least squares fit of `a * x + b * y` to the target, with neither negative.

    If `x` and `y` cannot be told apart, `b` is 0. `usual` is the deviation of a prior on `b`.
    """
    wx, wy = weight * x, weight * y
    xx, xy, yy, xt, yt = np.array([wx * x, wx * y, wy * y, wx * target, wy * target]).sum(axis=1)
    yy += usual**-2
    if xx <= 0:
        return 0.0, max(float(ratio(yt, yy)), 0)
    rest = yy - xy / xx * xy
    b = max(min((yt - xy / xx * xt) / rest, yt / yy), 0) if rest > 1e-9 * yy else 0
    return max(float((xt - b * xy) / xx), 0), float(b)
