"""Counts the splits of a chain's trees by their hashes, so that the trees need not be kept."""

from __future__ import annotations

from typing import TYPE_CHECKING

import cython
import numpy as np
from cython.cimports.mlsupertree._types import Word, WordTable
from numpy.typing import NDArray


@cython.final
@cython.cclass
class Tally:
    """A hash table that grows. A row is a key and its count, which is 0 if the row is free."""

    if TYPE_CHECKING:  # Declared in the .pxd.
        rows: WordTable
        used: int

    def __init__(self) -> None:
        self.rows = np.zeros((256, 2), np.uint64)

    def row(self, key: Word) -> cython.p_ulonglong:
        mask: Word = self.rows.shape[0] - 1
        at: Word = key & mask
        while self.rows[at, 1] and self.rows[at, 0] != key:
            at = (at + 1) & mask
        return cython.address(self.rows[at, 0])

    def add(self, key: Word) -> cython.int:
        row = self.row(key)
        self.used += not row[1]
        row[0], row[1] = key, row[1] + 1
        if 2 * self.used > self.rows.shape[0]:
            with cython.gil:
                self.grow()
        return 0

    def grow(self) -> None:
        old: WordTable = self.rows
        self.rows = np.zeros((2 * old.shape[0], 2), np.uint64)
        for i in range(old.shape[0]):
            if old[i, 1]:
                row = self.row(old[i, 0])
                row[0], row[1] = old[i, 0], old[i, 1]

    def counts(self) -> tuple[NDArray[np.uint64], NDArray[np.uint64]]:
        """The keys, in no order, and how often each was added."""
        keys, counts = np.asarray(self.rows).T
        return keys[counts > 0], counts[counts > 0]
