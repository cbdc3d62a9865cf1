"""Draws supertrees from their posterior distribution, in chains that run as jobs."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mlsupertree.jobs import job_seed
from mlsupertree.journal import fingerprint
from mlsupertree.monitor import Monitor
from mlsupertree.posterior.chain import Task, evenly, run_chain
from mlsupertree.posterior.probabilities import SplitProbabilities
from mlsupertree.posterior.reliability import Prior
from mlsupertree.posterior.sources import Sources
from mlsupertree.posterior.walker import Problem
from mlsupertree.trees import surgery
from mlsupertree.trees.profile import Profile
from mlsupertree.trees.tree import Forest, Tree

CHAINS = 2  # at an effort of 1
MAX_CHAINS = 8
FEW_TAXA = 1000  # Up to here, further chains cost under a second.
LEAST_EFFORT = 0.1
# At an effort of 1. On 10,000 taxa, five times as much lowers the Brier score by 2%.
SWEEPS, SPREAD = 1000, 0.035
# By the number of taxa: the work that a chain is planned for, and that which it may go on for.
WORK = [0, 10**6], [4.2e7, 4e10]
MOST_WORK = [0, 2000, 10**6], [6e7, 6e8, 1.1e11]
SEEDS = 2  # the key of the chains' seeds, among those of other jobs
MAX_NODES = 200_000  # in one chain's sample, unless more trees are asked for

# Called with `work`, `shared` and `tasks`, like `jobs.run_jobs` with its options bound.
Runner = Callable[[Callable[[Any, Any], Any], Any, Sequence[Any]], list[Any]]


def one_by_one(work: Callable[[Any, Any], Any], shared: Any, tasks: Sequence[Any]) -> list[Any]:
    return [work(shared, task) for task in tasks]


@dataclass(frozen=True, eq=False)
class Posterior:
    """`splits` are counted in `size` trees, of which some are kept whole, chain after chain.

    `parameters` are what the chains learned, on average.
    """

    drawn: NDArray[np.int32]  # `parent` and `taxon` of each tree that is kept
    drawn_on: tuple[str, ...]  # which may start with `ROOT` though the profile's taxa do not
    splits: SplitProbabilities
    parameters: dict[str, float]
    size: int
    num_chains: int
    model: str = (  # for the methods paragraph
        "an exponential error model (@steel2008) in which each source split has a rate of its own, "
        "from its support and length, and in which the taxa that each study sampled and the "
        "heights of its nodes also count. The model's parameters were estimated from the data"
    )

    @classmethod
    def of(
        cls, chains: list[dict[str, Any]], drawn_on: tuple[str, ...], taxa: tuple[str, ...]
    ) -> Posterior:
        """From the outcomes of jobs."""
        drawn = np.concatenate([chain["trees"] for chain in chains], axis=1)
        counts = [chain["splits"] for chain in chains]
        learned = {
            name: float(np.mean([chain["parameters"][name] for chain in chains]))
            for name in chains[0]["parameters"]
        }
        size = sum(each["size"] for each in counts)
        return cls(drawn, drawn_on, SplitProbabilities.of(taxa, counts), learned, size, len(chains))

    @property
    def num_kept(self) -> int:
        return int(self.drawn.shape[1])

    @property
    def samples(self) -> Forest:
        return self.thinned(self.num_kept)

    def thinned(self, count: int) -> Forest:
        """So many of the kept trees, evenly spaced, or all; canonical, on the profile's taxa."""
        taxa = self.splits.taxa
        trees = as_trees(self.drawn[:, evenly(count, self.num_kept)], self.drawn_on)
        number = np.arange(len(trees.taxa)) - (len(trees.taxa) - len(taxa))
        return surgery.relabel(trees, number, taxa, overwrite=True)


def as_trees(drawn: NDArray[np.int32], taxa: tuple[str, ...]) -> Forest:
    parent, taxon = drawn
    unknown = np.full(parent.size, np.nan)
    start = parent.shape[1] * np.arange(len(parent) + 1, dtype=np.int64)
    return Forest(taxa, start, parent.ravel(), taxon.ravel(), unknown, unknown.copy())


@dataclass(frozen=True, eq=False)
class Chains:
    """How to sample. `start` is a good binary tree on all taxa that displays the constraint.

    Both are canonical. The work is counted, so a seed gives one sample wherever the chains run.
    """

    start: Tree
    constraint: Tree | None = None
    seed: int = 1
    effort: float = 1
    min_samples: int = 0
    monitor: Monitor = field(default_factory=Monitor)
    run: Runner = one_by_one
    prior: Prior | None = None

    def with_effort(self, effort: float) -> Chains:
        return replace(self, effort=effort)

    def tasks(self, model: str) -> list[Task]:
        """More effort buys both more chains and longer ones."""
        size = len(self.start.taxa)
        count = int(np.clip(CHAINS * self.effort**0.5, CHAINS, MAX_CHAINS))
        each = max(self.effort, LEAST_EFFORT) * CHAINS / count
        work = int(each * np.interp(size, *WORK))
        sweeps = int(each * max(SWEEPS, 15 * SWEEPS / size))  # The smallest trees cost nothing.
        longest = int(each * np.interp(size, *MOST_WORK)), SPREAD / each**0.5
        fewest = max(20, -(-self.min_samples // count))
        most = max(fewest, min(int(1000 * max(each, 1)), MAX_NODES // (2 * size)))
        setting = f"{model} {fingerprint(self.start.key)}"
        if self.prior is not None:
            setting += f" {fingerprint([self.prior.tree, self.prior.shown, self.prior.saved])}"
        seeds = (job_seed(self.seed, SEEDS, index) for index in range(count))
        return [Task(seed, work, sweeps, *longest, fewest, most, setting) for seed in seeds]

    def posterior(
        self, work: Callable[[Any, Task], Any], shared: object, taxa: tuple[str, ...], model: str
    ) -> Posterior | None:
        """Runs the chains, which draw trees on `taxa`. There is none if they are stopped."""
        tasks = self.tasks(model)
        chains: list[dict[str, Any]] = []
        while not self.monitor.stopped:
            chains += self.run(work, shared, tasks)
            if self.monitor.stopped:
                break
            found = Posterior.of(chains, taxa, self.start.taxa)
            more = range(len(chains), min(2 * len(chains), MAX_CHAINS))
            can_afford = len(taxa) <= FEW_TAXA and self.effort >= 1
            if found.splits.convergence.reached or not (more and can_afford):
                return found
            # Chains can settle on different parameters, and then only more of them help.
            tasks = [replace(tasks[0], seed=job_seed(self.seed, SEEDS, index)) for index in more]
        return None


def sample_posterior(profile: Profile, chains: Chains) -> Posterior | None:
    """Under the model of the source trees' support, sampling and lengths."""
    problem = Problem.of(Sources.of(profile), chains.start, chains.constraint, chains.prior)
    shared = problem, chains.monitor.for_jobs()
    return chains.posterior(run_chain, shared, problem.start.taxa, "sources 2")
