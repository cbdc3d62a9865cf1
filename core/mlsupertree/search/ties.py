"""Trees that score as well as a given one."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import count

import numpy as np

from mlsupertree.monitor import Monitor
from mlsupertree.search.joins import to_joins, to_tree
from mlsupertree.search.objective import Landscape
from mlsupertree.search.sectorial import Improver
from mlsupertree.trees.tree import Tree

# Without leaps, 44 of 156 walks on random problems of up to 12 taxa kept a branch that some best
# tree lacks, and with them none. Two hotter settings did as well.
LEAPS = 32  # at the first steps, and then one in so many
LEAP_SWEEPS, LEAP_HEAT, LEAP_HEAT_SHARE = 4, (0.6, 0.6), (0.15, 0.15)
# Where the average walk meets more ties than this, as in a huge polytomy, a step would take the
# square of the taxa. Walks are then cut at so many forks, but for one step in `LEAPS`.
MOST_VISITS = 32


def wander(
    landscape: Landscape,
    tree: Tree,
    constraint: Tree | None,
    seed: int,
    monitor: Monitor | None = None,
    leaps: bool = True,
) -> Iterator[Tree]:
    """An endless random walk that loses nothing, with the tie-breakers left out.

    Between two trees, every subtree has its chance of an SPR move. To reach other islands, the walk
    also leaps: it anneals each sector, and takes the regions that are no worse. Trees may repeat,
    and the walk takes a gain if it meets one.
    """
    improver = Improver(landscape, constraint, 1, monitor or Monitor())
    tuning = replace(landscape.tuning, heat=LEAP_HEAT, heat_share=LEAP_HEAT_SHARE, guides=((),))
    improver.tuning, improver.judge = tuning, ()
    climber, rng = improver.whole, np.random.RandomState(seed)
    climber.criterion.set_guide(())
    climber.plant(to_joins(tree))
    climber.set_reach(0, 0)
    flat = False
    for step in count():
        if leaps and ((step < LEAPS and not flat) or step % LEAPS == 0):
            improver.search_sectors(LEAP_SWEEPS, rng, None)
        climber.visits, climber.most_visits = 0, MOST_VISITS if flat and step % LEAPS else 0
        climber.anneal(1, tuning.unit, 0, seed << 32 | step)
        if not climber.most_visits:
            flat = climber.visits > MOST_VISITS * 3 * len(tree.taxa)  # A tip has about three walks.
        yield to_tree(climber.joins(), tree.taxa)
