"""Adds up the internode distances between the tips of gene trees."""

from __future__ import annotations

import cython
import numpy as np
from cython.cimports.mlsupertree._types import (
    ConstLongs,
    DoubleTable,
    Ints,
    IntTable,
    Word,
    WordTable,
)
from cython.cimports.mlsupertree.methods.quartets._counts_state import DOUBT

from mlsupertree.methods.quartets._genes import Genes

# A sum of distances lies below this bit, and the number of its terms above.
COUNT_SHIFT = 38
# So many tips share one pass over the distance matrix, and stay in cache meanwhile.
BLOCK_TIPS = 1 << 16


def add_distances(
    genes: Genes,
    child: IntTable,
    weights: ConstLongs,
    sums: WordTable,
    part: cython.int,
    parts: cython.int,
) -> None:
    """Adds each pair of tips to one of its two cells, in the rows that are `part` modulo `parts`.

    A branch is as long as it is sure, in sixteenths. Whole numbers make the order of genes moot.
    """
    num_taxa: cython.int = sums.shape[0]
    first: ConstLongs = genes.first
    values: DoubleTable = genes.values
    largest: cython.int = genes.largest + 1
    block: cython.int = BLOCK_TIPS
    shift: cython.int = COUNT_SHIFT
    # Per tip of the block, from left to right: its taxon and depth, twice the depth of its join
    # with the tip before it, the end and weight of its gene, and the next tip of its taxon.
    table: IntTable = np.empty((6, block + largest), dtype=np.int32)
    taxon, depth = cython.address(table[0, 0]), cython.address(table[1, 0])
    gap, end = cython.address(table[2, 0]), cython.address(table[3, 0])
    weight, following = cython.address(table[4, 0]), cython.address(table[5, 0])
    latest: Ints = np.full(num_taxa, -1, dtype=np.int32)
    size: Ints = np.empty(largest, dtype=np.int32)
    left: Ints = np.empty(largest, dtype=np.int32)
    level: Ints = np.empty(largest, dtype=np.int32)
    count: cython.int = 0
    gene: cython.Py_ssize_t
    join: cython.int
    side: cython.int
    other: cython.int
    row_taxon: cython.int

    with cython.nogil:
        for gene in range(weights.shape[0]):
            joins: cython.int = first[gene + 1] - first[gene]
            if joins and weights[gene]:
                children = cython.address(child[first[gene], 0])
                for join in range(joins):
                    size[join] = 0
                    for side in range(2):
                        below: cython.int = ~children[2 * join + side] - first[gene]
                        size[join] += size[below] if below >= 0 else 1
                left[joins - 1], level[joins - 1] = count, 0
                count += joins + 1
                for join in range(joins - 1, -1, -1):
                    below = ~children[2 * join] - first[gene]
                    middle = left[join] + (size[below] if below >= 0 else 1)
                    gap[middle] = 2 * level[join]
                    for side in range(2):
                        tip = middle if side else left[join]
                        below = ~children[2 * join + side] - first[gene]
                        if below >= 0:
                            sure = 16.5 - 16 * values[first[gene] + below, DOUBT]
                            left[below] = tip
                            level[below] = level[join] + cython.cast(cython.int, sure)
                        else:
                            taxon[tip], depth[tip] = children[2 * join + side], level[join]
                            end[tip], weight[tip] = count, weights[gene]
                            following[tip], latest[taxon[tip]] = latest[taxon[tip]], tip
            if count < block and gene + 1 < weights.shape[0]:
                continue
            for row_taxon in range(num_taxa):
                row = cython.address(sums[row_taxon, 0])
                tip = latest[row_taxon] if row_taxon % parts == part else -1
                while tip >= 0:
                    times: Word = weight[tip]
                    own: Word = (cython.cast(Word, 1) << shift) + depth[tip]
                    least = 2 * depth[tip]
                    for other in range(tip + 1, end[tip]):
                        least = min(least, gap[other])
                        row[taxon[other]] += times * (own + (depth[other] - least))
                    tip = following[tip]
                latest[row_taxon] = -1
            count = 0
