"""One chain: it learns the model's parameters while it burns in, and then draws trees."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mlsupertree.monitor import Monitor
from mlsupertree.posterior._chain import Chain, slots_needed
from mlsupertree.posterior.ages import Clocks, dated_trees, likely_root
from mlsupertree.posterior.coverage import Sampling, coverage_kernel
from mlsupertree.posterior.rates import Rates, fit_rates
from mlsupertree.posterior.reliability import Prior, Reliability
from mlsupertree.posterior.sources import Sources, with_root
from mlsupertree.search.joins import to_joins
from mlsupertree.trees import surgery
from mlsupertree.trees.tree import Forest, Tree

BURN_IN = 0.3  # of a chain's work
MAX_ROUNDS = 8  # of learning in the burn-in
FIT_SHARE = 0.3  # Learning may add this much to a chain's work...
FIT_WORK, FIT_WORK_PER_NODE = 1e6, 200  # ...and costs this much each time.
LONGEST_PERIOD = 16  # sweeps between two moves of a firmly placed subtree
BUSY = 0.3  # A subtree that changes place in this share of its moves has one in every sweep.
# Chains part from their common start in a first round at this temperature. Log heights start with
# at least this error, so that exact ages do not lock the first arrangement in.
HEAT, FIRST_ERROR = 1.5, 0.2


@dataclass(frozen=True, eq=False)
class Problem:
    """What all chains share. With `dated` trees, the taxa start with `ROOT` even if it is in none
    of the source trees."""

    sources: Sources
    dated: Forest | None
    constraint: Forest | None
    start: Tree
    rates: Rates
    prior: Prior | None = None

    @classmethod
    def of(
        cls, sources: Sources, start: Tree, constraint: Tree | None, prior: Prior | None = None
    ) -> Problem:
        bound = None if constraint is None else Forest.of([constraint])
        dated, studies = dated_trees(sources) or (None, [])
        gives_heights = np.zeros(len(sources.leaders()), bool)
        gives_heights[studies] = True
        if dated is not None and not sources.rooted:
            start = surgery.add_root(likely_root(start, dated))
            sources = replace(sources, trees=with_root(sources.trees))
            dated, bound = with_root(dated), bound and with_root(bound)
            prior = prior and prior._replace(tree=with_root(prior.tree))
        rates = fit_rates(sources, surgery.reroot(start, 0), gives_heights)
        return cls(sources, dated, bound, start, rates, prior)


class Walker:
    """A chain with its model."""

    def __init__(self, problem: Problem, seed: int, stop: NDArray[np.uint8]) -> None:
        sources, self.taxa = problem.sources, problem.start.taxa
        size = len(self.taxa)
        slots, age_slots = slots_needed(size)
        self.reliability = Reliability(sources, problem.constraint)
        self.rates = problem.rates
        self.sampling = Sampling(sources)
        self.clocks = None if problem.dated is None else Clocks(problem.dated)
        self.votes = self.reliability.votes(slots, problem.prior)
        self.coverage = coverage_kernel(self.taxa, slots, yule=not self.clocks)
        self.ages = self.clocks.kernel(age_slots) if self.clocks else None
        self.chain = Chain(size, self.votes, self.coverage, self.ages, seed, stop)
        # The tip that the tree hangs from cannot jump, so it is one that many trees hold.
        root = 0 if sources.rooted else int(np.bincount(sources.trees.taxon + 1)[1:].argmax())
        self.chain.plant(_joins(problem.start, root), root)
        self.order = self.chain.postorder()
        self.periods = np.ones(2 * size - 2, np.int32)
        self.visits = np.zeros(2 * size - 2)

    def tree(self) -> Tree:
        return written(self.chain, self.taxa)

    def learn(self, progress: float) -> None:
        """Fits the model to the present tree, this far into the burn-in."""
        tree, left = self.tree(), max(0, 1 - progress / 0.7)
        self.reliability.give(self.votes, self.rates.values / (1 if progress else HEAT))
        self.sampling.learn(tree, self.coverage)
        self.chain.refresh()
        self.order = self.chain.postorder()
        if self.clocks and self.ages:
            self.clocks.learn(self.chain.dated_nodes(), self.ages, FIRST_ERROR * left**2)
            self.chain.sweep(1 if progress else 8, self.order, np.ones_like(self.periods), True)

    def burn(self, work: float, sweeps: float) -> float:
        """Sweeps until either is spent, and returns the work of one sweep."""
        before, done = self.chain.work, 0
        while not done or (self.chain.work - before < work and done < sweeps):
            count = 1 + done // 4
            self.chain.sweep(count, self.order, self.periods)
            done += count
        self.visits += done / self.periods
        return (self.chain.work - before + 1) / done

    def focus(self) -> None:
        """Visits most often the subtrees that change place most for their cost."""
        moves, costs = np.asarray(self.chain.moves), np.asarray(self.chain.costs)
        rate = np.minimum((moves + 0.1) / (self.visits + 1), BUSY) / BUSY
        cost = (costs + 1) / (self.visits + 1)
        wait = np.sqrt(np.maximum(cost / cost.mean(), 1) / rate)
        self.periods = (2 ** np.round(np.log2(wait))).clip(1, LONGEST_PERIOD).astype(np.int32)

    def parameters(self) -> dict[str, float]:
        learned = {**self.rates.parameters, **self.sampling.parameters()}
        return {**learned, **(self.clocks.parameters() if self.clocks else {})}


@dataclass(frozen=True)
class Task:
    """A chain ends after so much work or so many sweeps, once it has its fewest samples."""

    seed: int
    work: int
    sweeps: int
    fewest_samples: int
    most_samples: int
    setting: str  # what else decides its outcome, beyond the identity of a resume file


def run_chain(shared: tuple[Problem, Monitor], task: Task) -> dict[str, Any]:
    """The parameters are refitted between stretches, so the sample averages over their errors."""
    problem, monitor = shared
    walker = Walker(problem, task.seed, monitor.flag)
    fit_work = FIT_WORK + FIT_WORK_PER_NODE * len(problem.sources.trees.parent)
    fits = int(min(FIT_SHARE * task.work / fit_work, task.sweeps / 200))
    rounds = int(np.clip(fits // 2, 2, MAX_ROUNDS))
    walker.learn(0)
    for done in range(1, rounds + 1):
        pace = walker.burn(BURN_IN / rounds * task.work, BURN_IN / rounds * task.sweeps)
        if monitor.stopped:
            return {}
        walker.learn(done / rounds)
        walker.focus()
        monitor.progress(BURN_IN * done / rounds)

    # The length is fixed beforehand, or it would depend on which trees are drawn.
    sweeps = int((1 - BURN_IN) * min(task.work / pace, task.sweeps))
    gap = max(1, -(-sweeps // task.most_samples))
    count = max(task.fewest_samples, sweeps // gap)
    stretch = -(-count // max(1, fits - rounds))
    trees = np.empty((2, count, 2 * len(walker.taxa) - 1), np.int32)
    for index in range(count):
        if index and not index % stretch and not monitor.stopped:
            walker.learn(1)
        walker.chain.sweep(gap, walker.order, walker.periods)
        walker.chain.write(trees[0, index], trees[1, index])
        monitor.progress(BURN_IN + (1 - BURN_IN) * (index + 1) / count)
    return {"trees": trees, "parameters": walker.parameters()}


def written(chain: Chain, taxa: tuple[str, ...]) -> Tree:
    """The chain's tree, rooted beside the tip that it hangs from."""
    parent, taxon = np.empty((2, 2 * len(taxa) - 1), np.int32)
    chain.write(parent, taxon)
    return Tree.bare(taxa, parent, taxon)


def _joins(tree: Tree, root: int) -> NDArray[np.int32]:
    """The joins of a canonical tree, hung from any tip."""
    swap = np.arange(2 * len(tree.taxa) - 2, dtype=np.int32)
    swap[[0, root]] = root, 0
    return swap[to_joins(surgery.relabel(tree, swap[: len(tree.taxa)], tree.taxa))]
