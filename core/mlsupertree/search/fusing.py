"""Tree fusing (Goloboff 1999): the best tree so far takes the better regions of each start."""

from concurrent.futures import Executor

from mlsupertree.search.joins import Joins
from mlsupertree.search.sectorial import Improver, Settled

CHEAP = 60_000_000  # Work, about 0.06 s, that is too little to be worth saving. A rule of thumb.


class Incumbent:
    """Also counts the starts and the work, which decide when the search ends."""

    best: Joins

    def __init__(self, improver: Improver) -> None:
        self.improver = improver
        self.tries = self.hits = self.idle = self.work = 0

    def challenge(self, rival: Settled) -> None:
        improver = self.improver
        self.tries += 1
        self.work += rival.work
        if self.tries == 1:
            self.best, self.hits = rival.joins, 1
            return
        before = improver.work
        fused = improver.fused(self.best, rival.joins)
        lead = improver.lead(rival.joins, fused)
        if lead > 0:  # Parsimony is no sum over regions, so the whole can beat its parts.
            fused, lead = rival.joins, 0
        if improver.lead(fused, self.best) > 0:
            self.hits = self.idle = 0
        else:
            self.idle += 1
        self.hits += lead == 0
        self.best = fused
        self.work += improver.work - before

    @property
    def settled(self) -> bool:
        """Whether costly starts have all reached one score, which leaves more of them no hope."""
        unanimous = (
            self.hits == self.tries >= max(2, self.improver.tuning.starts) * self.improver.effort
        )
        return unanimous and self.work > CHEAP

    def wants_more(self, least: int = 0) -> bool:
        """Starts go on until several in a row have brought nothing; longer where they are cheap."""
        improver = self.improver
        enough = max(improver.tuning.starts, least) * improver.effort
        if self.work < 0.1 * improver.budget:
            enough *= 4
        room = self.work * (1 + 1 / self.tries) < improver.budget
        return self.idle < enough and room and not self.settled and not improver.monitor.stopped

    def finish(self, seed: int, pool: Executor | None) -> Joins:
        """Settles the seams that fusing has left."""
        if self.tries == 1 or self.improver.monitor.stopped:
            return self.best
        final = self.improver.settle(self.best, seed, 0.25, pool).joins
        if self.improver.lead(final, self.best) > 0:
            self.hits = 0
        return final
