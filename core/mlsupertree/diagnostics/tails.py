"""P-values from the spread of the data themselves, and the control of false discoveries."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from mlsupertree.arrays import Floats
from mlsupertree.uncertainty.normal import normal_tail

Groups = NDArray[np.integer]

CLIP = 2.5  # A value counts for a mean or a spread as at most so many spreads.
PRIOR = 6  # A group's spread starts from that of all values, as if it had so many of them.
ROUNDS = 6
LEAST_SPREAD = 0.08  # Trees from sequences have more. Those without noise have none.
FREEDOM = 25  # at most. With more, estimated gene trees gave small p-values too often.


def upper_tail(values: Floats, counts: Floats, row: Groups, gene: Groups) -> Floats:
    """The p-value of each value, where each row has its own mean and spread, and each gene its
    own factor on the spread. Most values should be near 0. Each has a say of `counts`."""
    p = np.ones(len(values))
    if not len(values):
        return p

    size, gene_size = (np.bincount(group, counts)[group].astype(float) for group in (row, gene))

    def by_others(group: Groups, total: Floats, squares: Floats, prior: float) -> Floats:
        """A value must not widen the spread that it is held against."""
        squares = counts * squares
        others = (np.bincount(group, squares)[group] - squares).clip(0)
        return np.sqrt((others + PRIOR * prior) / (total - counts + PRIOR))

    centre, noise = np.zeros(len(values)), np.ones(len(values))
    median = np.partition(np.abs(values), len(values) // 2)[len(values) // 2]
    spread = np.full(len(values), max(1.5 * median, LEAST_SPREAD))
    for _ in range(ROUNDS):
        limit = CLIP * spread * noise
        residual = np.clip(values - centre, -limit, limit)
        centre += np.bincount(row, counts * residual)[row] / size
        squares = (residual / noise) ** 2
        pooled = float(np.average(squares, weights=counts))
        spread = by_others(row, size, squares, pooled).clip(LEAST_SPREAD)
        noise = by_others(gene, gene_size, (residual / spread) ** 2, 1).clip(0.5)
    t = (values - centre) / (spread * noise * np.sqrt(1 + 1 / size))
    freedom = 1 / (1 / FREEDOM + 1 / (size + PRIOR) + 1 / (gene_size + PRIOR))
    # Wallace's normal deviate for Student's t, as SciPy takes longer to import than this to run.
    z = (8 * freedom + 1) / (8 * freedom + 3) * np.sqrt(freedom * np.log1p(t**2 / freedom))
    p[t > 2] = normal_tail(z[t > 2])
    return p


def q_values(p: Floats) -> Floats:
    """The least false discovery rate at which each test is a finding (Benjamini & Hochberg)."""
    order, q = np.argsort(-p), np.empty(len(p))
    q[order] = np.minimum.accumulate(p[order] * len(p) / np.arange(len(p), 0, -1))
    return q.clip(max=1)
