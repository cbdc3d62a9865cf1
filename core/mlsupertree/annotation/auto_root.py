"""The root of a tree without an outgroup, and how sure it is."""

from __future__ import annotations

from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mlsupertree.annotation.clock import clock_roots
from mlsupertree.trees.families import Families
from mlsupertree.trees.profile import Profile
from mlsupertree.trees.reconciliation import root_costs
from mlsupertree.trees.tree import Tree

# Beside duplications, a clock may favour one branch over another by 20 to 1 at most. So it decides
# only where their lead is under 2.5 standard errors.
_DOUBT_OF_CLOCKS = 0.05
# A named group is a clade, and not the grade around the root, at the odds that the taxonomy's prior
# starts from. Against several groups no clock can be certain: 3% of its surest roots are wrong.
_ODDS_OF_A_GROUP, _SURPRISE = 30.0, 0.03


class LikelyRoots(NamedTuple):
    """Per branch, which is each node but the last."""

    evidence: Literal["duplications", "clock", "taxonomy"]
    probability: NDArray[np.float64]
    share: NDArray[np.float64]  # of its length that would be below the root


def with_taxonomy(roots: LikelyRoots | None, broken: NDArray[np.float64]) -> LikelyRoots | None:
    """`broken` counts the taxonomy's groups that a root on each branch would break."""
    if broken.min() == broken.max():
        return roots
    even = np.full(len(broken), 1 / len(broken))
    roots = roots or LikelyRoots("taxonomy", even, np.full(len(broken), 0.5))
    odds = (roots.probability + _SURPRISE * even) * _ODDS_OF_A_GROUP ** (broken.min() - broken)
    return roots._replace(probability=odds / odds.sum())


def likely_roots(
    tree: Tree, guessed: NDArray[np.bool_] | None, families: Families | None, profile: Profile
) -> LikelyRoots | None:
    """For a canonical, unrooted tree, unless it has no lengths and no duplication tells."""
    count, length = tree.num_nodes - 1, tree.length[:-1]
    clock = clock_roots(tree, guessed) if np.isfinite(length).all() and (length > 0).any() else None
    odds = None if families is None else _odds_by_duplications(tree, families, profile)
    if odds is None:
        return None if clock is None else LikelyRoots("clock", *clock)
    if clock is not None:
        odds *= clock.probability + _DOUBT_OF_CLOCKS
    share = np.full(count, 0.5) if clock is None else clock.share
    return LikelyRoots("duplications", odds / odds.sum(), share)


def _odds_by_duplications(
    tree: Tree, families: Families, profile: Profile
) -> NDArray[np.float64] | None:
    """Of each branch against the cheapest, from how far it trails in standard errors.

    Families are the independent observations, so one large family cannot make a root sure.
    """
    asked, costs = root_costs(families, tree)
    if not len(asked):
        return None
    weights = profile.weights[asked] / profile.weights.max()
    weighted = profile.by_study(costs * weights[:, None], asked)
    behind = weighted - weighted[:, [np.argmin(weighted.sum(axis=0))]]
    if not behind.any():
        return None
    squares = (behind**2).sum(axis=0)
    odds: NDArray[np.float64] = np.exp(-(behind.sum(axis=0) ** 2) / (2 * squares + 1e-300))
    return odds
