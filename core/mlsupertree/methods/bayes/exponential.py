"""The posterior under the exponential model of RF distance, with its exact normalising constant.

All binary trees are equally likely beforehand. A few reversible moves under the model without its
normaliser propose a tree, and a Metropolis-Hastings step accepts it by what they left out.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from mlsupertree.methods.rf.likelihood import likelihood
from mlsupertree.monitor import Monitor
from mlsupertree.posterior._chain import Chain, slots_needed
from mlsupertree.posterior.chain import BURN_IN, Task
from mlsupertree.posterior.coverage import Shapes
from mlsupertree.posterior.probabilities import split_counts
from mlsupertree.posterior.reliability import Reliability
from mlsupertree.posterior.sampler import Chains, Posterior, as_trees
from mlsupertree.posterior.sectors import Sectors, hung_from
from mlsupertree.posterior.sources import Sources
from mlsupertree.search.joins import to_joins
from mlsupertree.trees import surgery
from mlsupertree.trees.profile import Profile
from mlsupertree.trees.tree import Forest, Tree

MAX_RATE = 30.0  # stands for the infinite estimate where no source tree conflicts
ACCEPTED = 0.6  # the share of proposals at which their length is set
SENTENCE = (
    "the exponential error model (@steel2008) with its exact normalising constant (@bryant2009) "
    "and a uniform prior"
)


@dataclass(frozen=True, eq=False)
class _Model:
    profile: Profile
    beta: float
    start: Tree
    constraint: Tree | None
    monitor: Monitor


def sample_exponential(profile: Profile, chains: Chains, beta: float | None) -> Posterior | None:
    """With no beta, it takes the one of greatest likelihood on the chains' start."""
    if beta is None:
        least = profile.weights[profile.weights > 0].min()
        beta = min(likelihood(profile, chains.start).beta, MAX_RATE / least)
    plain = Profile(profile.trees, profile.weights, ("",) * profile.num_trees, study=profile.study)
    model = _Model(plain, beta, chains.start, chains.constraint, chains.monitor.for_jobs())
    found = chains.posterior(_run_chain, model, profile.taxa, f"exponential 2 {beta!r}")
    return found and replace(found, model=SENTENCE)


def _run_chain(model: _Model, task: Task) -> dict[str, Any]:
    profile, tree, size = model.profile, model.start, len(model.start.taxa)
    sources, slots = Sources.of(profile), slots_needed(size)[0]
    splits = Reliability(sources, Forest.of([model.constraint]) if model.constraint else None)
    weights = np.repeat(sources.weights, sources.trees.count(sources.trees.is_split))
    gains = splits.gains(np.minimum(2 * model.beta * weights, 10 * MAX_RATE), step_share=0)
    whole = Sectors(hung_from(tree, 0), 2 * size)
    votes = splits.narrowed(whole).votes(0, slots, *gains)
    shapes = Shapes(tree.taxa, yule=False).kernel(whole, 0, slots)
    chain = Chain(size, votes, shapes, None, task.seed, model.monitor.flag)
    chain.plant(to_joins(tree))
    known: dict[bytes, float] = {}

    def log_likelihood(tree: Tree) -> float:
        if tree.key not in known:
            known[tree.key] = likelihood(profile, tree, model.beta).log_likelihood
        return known[tree.key]

    cost = 200_000 + 150 * len(profile.trees.parent)  # the work of one likelihood
    count = min(max(task.work // cost, task.fewest_samples), task.most_samples)
    burn_in, moves = int(BURN_IN * count), float(2 * size)
    rng = np.random.RandomState(task.seed)
    trees = np.empty((2, count, 2 * size - 1), np.int32)
    held = written(chain, tree.taxa)
    for turn in range(-burn_in, count):
        if model.monitor.stopped:
            return {}
        chain.gain = 0
        chain.wander(round(moves))
        drawn = written(chain, tree.taxa)
        proposed = surgery.canonical(drawn)
        left_out = log_likelihood(proposed) - log_likelihood(tree) - chain.gain
        accepted = np.log1p(-rng.random_sample()) <= left_out
        if accepted:
            tree, held = proposed, drawn
        else:
            chain.plant(to_joins(tree))
        if turn < 0:
            moves = min(max(moves * np.exp(0.3 * (accepted - ACCEPTED)), 2), 10 * size)
        else:
            trees[:, turn] = held.parent, held.taxon
    counts = split_counts(surgery.canonical(as_trees(trees, tree.taxa)))
    return {"trees": trees, "splits": counts, "parameters": {"beta": model.beta}}


def written(chain: Chain, taxa: tuple[str, ...]) -> Tree:
    """The chain's tree, rooted beside the tip that it hangs from."""
    parent, taxon = np.empty((2, 2 * len(taxa) - 1), np.int32)
    chain.write(parent, taxon)
    return Tree.bare(taxa, parent, taxon)
