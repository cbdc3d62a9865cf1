"""The clades that hold a taxon in any tree of a sample."""

from __future__ import annotations

import cython
import numpy as np
from cython.cimports.mlsupertree._types import ConstInts, ConstLongs, Longs
from numpy.typing import NDArray


@cython.final
@cython.cclass
class Ancestors:
    """`above` has each node's parent among the nodes of all trees, or -1 below a root. `side`
    numbers the clade below each node, so that equal clades of different trees have one number."""

    above: ConstInts
    side: ConstInts
    asked: cython.longlong
    seen: Longs  # per clade, the last question that met it
    found: Longs

    def __init__(self, above: ConstInts, side: ConstInts, num_sides: int) -> None:
        assert above.shape[0] == side.shape[0]
        self.above, self.side = above, side
        self.seen, self.found = np.zeros((2, num_sides), np.int64)

    def of(self, tips: ConstLongs) -> NDArray[np.int64]:
        """The distinct clades above some nodes."""
        count: cython.Py_ssize_t = 0
        self.asked += 1
        for i in range(tips.shape[0]):
            node = self.above[tips[i]]
            while node >= 0:
                if self.seen[self.side[node]] != self.asked:
                    self.seen[self.side[node]], self.found[count] = self.asked, self.side[node]
                    count += 1
                node = self.above[node]
        return np.array(self.found[:count])
