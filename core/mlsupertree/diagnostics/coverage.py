"""The covering property: is every quartet of taxa (triplet, if rooted) in some source tree?

Steel & Rodrigo's (2008) consistency theorem assumes that it is. A tree *holds* a quartet when it
has all four taxa, whether or not it resolves them. As a polytomy tells nothing, the share that some
tree *resolves* is measured too. Triplets are the quartets that include `ROOT`.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from itertools import chain, combinations, pairwise

import numpy as np
from numpy.typing import NDArray

from mlsupertree.diagnostics import _coverage as kernel
from mlsupertree.diagnostics.occupancy import Incidence
from mlsupertree.diagnostics.resolution import is_binary, resolved_by_any
from mlsupertree.trees.tree import Forest

# Work is counted in 64-bit words visited.
EXACT_WORK = 5 * 10**8
SAMPLED_WORK = 5 * 10**8
MOST_SAMPLES = 10**6
MOST_RESOLVED = 250_000  # quartets, each of which may have to be looked up in many trees
FEWEST_SAMPLES_PER_TAXON = 10
MOST_BITS = 2**33  # Taxa times distinct taxon sets: 1 GiB.


@dataclass(frozen=True, eq=False)
class Coverage:
    """A share of the quartets or triplets, and `per_taxon` of those that include each taxon."""

    unit: str
    share: float
    per_taxon: NDArray[np.float64]
    samples: int = 0
    standard_error: float = 0.0

    @property
    def exact(self) -> bool:
        return self.samples == 0


def coverage(incidence: Incidence, rooted: bool, seed: int) -> Coverage | None:
    """Exact where that is quick, and otherwise an unbiased estimate. None if past `MOST_BITS`."""
    size, unit = (3, "triplet") if rooted else (4, "quartet")
    num_taxa = incidence.num_taxa
    if num_taxa < size or incidence.num_tips.max() == num_taxa:
        return Coverage(unit, 1.0, np.ones(num_taxa))
    sets = _distinct_sets(incidence, size)
    if num_taxa * sets.num_trees > MOST_BITS:
        return None
    trees_of = _holders(sets)
    if math.comb(num_taxa, size) * trees_of.shape[1] > EXACT_WORK:
        _, values = _sample(sets, trees_of, size, MOST_SAMPLES, np.random.default_rng(seed))
        per_taxon = values.mean(axis=1)
        return Coverage(unit, float(per_taxon.mean()), per_taxon, values.size, _error(values))
    covered = np.zeros(num_taxa + 1, np.int64)
    for first in [0] if rooted else range(1, num_taxa + 1):
        kernel.count_covered(trees_of, first, trees_of[0].copy(), covered)
    per_taxon = covered[1:] / math.comb(num_taxa - 1, size - 1)
    return Coverage(unit, int(covered[1:].sum()) // size / math.comb(num_taxa, size), per_taxon)


def resolved_coverage(held: Coverage, incidence: Incidence, trees: Forest, seed: int) -> Coverage:
    """The share that some tree resolves. `trees` are those of `incidence` that have weight."""
    num_taxa, rooted = incidence.num_taxa, held.unit == "triplet"
    size = 4 - rooted
    binary = is_binary(trees)
    if num_taxa < size or binary.all() or (trees.num_tips[binary] == num_taxa + rooted).any():
        return held
    if (total := math.comb(num_taxa, size)) <= MOST_RESOLVED:
        every = chain.from_iterable(combinations(range(rooted, num_taxa + rooted), size))
        quartets = np.zeros((total, 4), np.int32)
        quartets[:, :size] = np.fromiter(every, np.int32).reshape(total, size)
        found = quartets[resolved_by_any(trees, quartets), :size] - rooted
        per_taxon = np.bincount(found.ravel(), minlength=num_taxa) / (total * size / num_taxa)
        return Coverage(held.unit, len(found) / total, per_taxon)
    sets = _distinct_sets(incidence, size)
    rows, values = _sample(sets, _holders(sets), size, MOST_RESOLVED, np.random.default_rng(seed))
    asked = values.ravel() > 0
    is_resolved = np.zeros(values.size, bool)
    is_resolved[asked] = resolved_by_any(trees, rows[asked] - (not rooted))
    # As a part of what is held, so that it never comes out as more.
    resolved = values * is_resolved.reshape(values.shape)
    per_taxon = held.per_taxon * resolved.sum(axis=1) / values.sum(axis=1).clip(1e-300)
    return Coverage(held.unit, float(per_taxon.mean()), per_taxon, values.size, _error(resolved))


def _holders(sets: Incidence) -> NDArray[np.uint64]:
    """Bit sets of the trees that hold each taxon, after row 0 for the root, which all hold."""
    trees_of = np.zeros((sets.num_taxa + 1, sets.num_trees // 64 + 1), np.uint64)
    trees_of[0] = ~np.uint64(0)
    bits = np.uint64(1) << (sets.tree % 64).astype(np.uint64)
    np.bitwise_or.at(trees_of, (sets.taxon + 1, sets.tree // 64), bits)
    return trees_of


def _distinct_sets(incidence: Incidence, smallest: int) -> Incidence:
    """Each taxon set once, sorted, so that the order of the sources cannot change the sample."""
    keys = {
        incidence.taxon[begin:end].tobytes()
        for begin, end in pairwise(incidence.start.tolist())
        if end - begin >= smallest
    }
    ordered = sorted(keys)
    start = np.cumsum([0, *map(len, ordered)], dtype=np.int64) // incidence.taxon.itemsize
    return Incidence(incidence.num_taxa, start, np.frombuffer(b"".join(ordered), np.int32))


def _sample(
    sets: Incidence, trees_of: NDArray[np.uint64], size: int, most: int, rng: np.random.Generator
) -> tuple[NDArray[np.int32], NDArray[np.float64]]:
    """Samples each taxon's quartets in whichever of two ways has the lower variance bound.

    Returns them as rows of `trees_of`, and for each taxon values whose mean is its held share.

    `bound` is the share that a taxon would have if its trees held no quartet twice. Where it is
    below 1, quartets are drawn from those trees and count for `bound / holders` (the estimator of
    a union's size), which stays precise however sparse the overlap. Elsewhere they are uniform.
    """
    num_taxa, others = sets.num_taxa, size - 1
    budget = min(most, SAMPLED_WORK // trees_of.shape[1])
    draws = max(FEWEST_SAMPLES_PER_TAXON, budget // num_taxa)
    tree_share = np.prod([(sets.num_tips - k) / (num_taxa - k) for k in range(1, size)], axis=0)
    bound = np.bincount(sets.taxon, tree_share[sets.tree], num_taxa)

    # Uniform draws come from one more set, of all taxa, placed after the trees' own.
    members = np.concatenate([sets.taxon, np.arange(num_taxa, dtype=np.int32)])
    start = np.append(sets.start, len(members))
    place = len(sets.taxon) + np.repeat(np.arange(num_taxa), draws).reshape(num_taxa, draws)
    sparse = (bound > 0) & (bound < 1)
    by_taxon = np.argsort(sets.taxon, kind="stable")
    first = np.searchsorted(sets.taxon[by_taxon], np.arange(num_taxa + 1))
    for taxon in np.flatnonzero(sparse):
        places = by_taxon[first[taxon] : first[taxon + 1]]
        place[taxon] = rng.choice(places, draws, p=tree_share[sets.tree[places]] / bound[taxon])

    owner = np.searchsorted(start, place.ravel(), side="right") - 1
    chosen = [place.ravel()]
    for taken in range(1, others + 1):
        pick = start[owner] + rng.integers(0, start[owner + 1] - start[owner] - taken)
        for earlier in np.sort(chosen, axis=0):
            pick += pick >= earlier
        chosen.append(pick)
    quartets = np.zeros((place.size, 4), np.int32)
    quartets[:, :size] = members[np.transpose(chosen)] + 1
    holders = np.empty(place.size, np.int32)
    kernel.count_holders(trees_of, quartets, holders)

    counts = holders.reshape(place.shape)
    values = np.where(sparse[:, None], bound[:, None] / np.maximum(counts, 1), counts > 0)
    return quartets, values


def _error(values: NDArray[np.float64]) -> float:
    num_taxa, draws = values.shape
    return float(math.sqrt(values.var(axis=1, ddof=1).sum() / draws) / num_taxa)
