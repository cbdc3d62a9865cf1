"""How much memory a quartet search takes, so that one that cannot fit ends at once."""

import numpy as np
from numpy.typing import NDArray

from mlsupertree.errors import InputError
from mlsupertree.memory import require_memory
from mlsupertree.methods.quartets._criterion import memo_entries
from mlsupertree.methods.quartets._frontiers import CAPACITY
from mlsupertree.methods.quartets._genes import JOIN_BYTES, MAX_JOINS
from mlsupertree.methods.quartets.starts import START_DEPTH

# In bytes. They were checked against the peaks of runs on simulated genes.
FRONTIER_BYTES = 16  # for each tip, until the store is full
START_BYTES = JOIN_BYTES + 36  # for each tip of the genes that cherries are picked from
TAXON_BYTES = 600
MEMO_BYTES = 96  # for each entry
SECTOR_BYTES = 1200  # for each gene and thread


def search_bytes(tips: NDArray[np.int64], num_taxa: int, threads: int) -> float:
    """About what a search takes beyond the gene trees as read. `tips` is by gene."""
    total, depth = float(tips.sum()), float(np.sum(np.minimum(tips / num_taxa, 1) ** 2))
    start = START_BYTES * total * min(1, START_DEPTH / max(depth, 1))
    climb = min(FRONTIER_BYTES * total, 4 * CAPACITY) + TAXON_BYTES * num_taxa
    climb += MEMO_BYTES * memo_entries(num_taxa)
    climb += threads * min(SECTOR_BYTES * len(tips), FRONTIER_BYTES * total)
    return max(start, JOIN_BYTES * total + climb)


def check_room(tips: NDArray[np.int64], num_taxa: int, threads: int) -> None:
    total, advice = int(tips.sum()), "Use a part of the gene trees."
    if total >= MAX_JOINS:
        limit = f"a search takes fewer than {MAX_JOINS:,}"
        message = f"The gene trees have {total:,} tips in all, and {limit}. {advice}"
        raise InputError("too-many-tips", message)
    need = search_bytes(tips, num_taxa, threads)
    require_memory(need, f"the search of gene trees with {total:,} tips", advice)
