"""A chain's tree and its model. The tree changes in rounds, one sector after another.

Within a round, a sector sees the Fitch sets that its neighbours had when the round began, and the
branches between sectors stay. Every round cuts the tree anew. A small tree is one sector.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from mlsupertree.posterior._chain import Chain, slots_needed
from mlsupertree.posterior._tally import Tally
from mlsupertree.posterior.ages import Clocks, SectorAges, dated_trees, likely_root
from mlsupertree.posterior.coverage import Sampling, Shapes
from mlsupertree.posterior.rates import Rates, fit_rates
from mlsupertree.posterior.reliability import Prior, Reliability
from mlsupertree.posterior.sectors import Sectors, hung_from, in_postorder
from mlsupertree.posterior.sources import Sources, clade_hashes, with_root
from mlsupertree.trees import surgery
from mlsupertree.trees._traversal import Ancestry
from mlsupertree.trees.spans import under_one_root
from mlsupertree.trees.sums import clade_sizes
from mlsupertree.trees.tree import NULL, Forest, Tree

SECTOR_LEAVES = 600  # at most
# The weight of cutting a branch that was cut last time. A branch between sectors cannot change, so
# all must take turns: to prefer those that have lasted would raise the probabilities.
AGAIN = 0.01
LONGEST_PERIOD = 16  # sweeps between two moves of a firmly placed subtree
BUSY = 0.3  # A subtree that changes place in this share of its moves has one in every sweep.
# Chains part from their common start in a first round at this temperature. Log heights start with
# at least this error, so that exact ages do not lock the first arrangement in.
HEAT, FIRST_ERROR = 1.5, 0.2


@dataclass(frozen=True, eq=False)
class Problem:
    """What all chains share. With `dated` trees, the taxa start with `ROOT` even if it is in none
    of the source trees, and then `is_root_added`."""

    sources: Sources
    dated: Forest | None
    constraint: Forest | None
    start: Tree
    rates: Rates
    prior: Prior | None
    is_root_added: bool

    @classmethod
    def of(
        cls, sources: Sources, start: Tree, constraint: Tree | None, prior: Prior | None = None
    ) -> Problem:
        bound = None if constraint is None else Forest.of([constraint])
        dated, studies = dated_trees(sources) or (None, [])
        gives_heights = np.zeros(len(sources.leaders()), bool)
        gives_heights[studies] = True
        is_root_added = dated is not None and not sources.rooted
        if dated is not None and is_root_added:
            start = surgery.add_root(likely_root(start, dated))
            sources = replace(sources, trees=with_root(sources.trees))
            dated, bound = with_root(dated), bound and with_root(bound)
            prior = prior and prior._replace(tree=with_root(prior.tree))
        rates = fit_rates(sources, surgery.reroot(start, 0), gives_heights)
        return cls(sources, dated, bound, start, rates, prior, is_root_added)


class Walker:
    """`age` and `periods` are by node, and so are the rows of `record`: visits, moves and work."""

    def __init__(self, problem: Problem, seed: int, stop: NDArray[np.uint8]) -> None:
        self.problem, sources = problem, problem.sources
        self.seeds, self.stop = iter(range(seed << 32, (seed + 1) << 32)), stop
        self.reliability = Reliability(sources, problem.constraint, problem.prior)
        self.sampling = Sampling(sources)
        self.shapes = Shapes(problem.start.taxa, yule=problem.dated is None)
        self.clocks = None
        if dated := problem.dated:
            self.clocks = Clocks(dated)
            self.ancestry = Ancestry(under_one_root(dated.parent, dated.start))
        # The tip that the tree hangs from cannot jump, so it is one that many trees hold.
        root = 0 if sources.rooted else int(np.bincount(sources.trees.taxon + 1)[1:].argmax())
        self.tree = tree = hung_from(problem.start, root)
        self.age = np.maximum(1 - 1.5 / clade_sizes(tree), 0)
        self.age[-1] = 1
        self.periods = np.ones(tree.num_nodes, np.int32)
        self.record = np.zeros((3, tree.num_nodes))
        self.was_cut = np.zeros(tree.num_nodes, bool)

    @property
    def has_sectors(self) -> bool:
        return len(self.tree.taxa) > SECTOR_LEAVES + 1

    def burn(self, progress: float, work: float, sweeps: float) -> float:
        """A round that sweeps until either is spent. It returns the work of one sweep."""
        pace = 0.0
        for chain, nodes in self._round(progress):
            order, periods = chain.postorder(), self.periods[nodes]
            before, done = chain.work, 0
            allowed = before + work * len(nodes) / len(self.periods)
            while not done or (chain.work < allowed and done < sweeps):
                count = 1 + done // 4
                chain.sweep(count, order, periods)
                done += count
            self._note(chain, nodes, done)
            pace += (chain.work - before + 1) / done
        return pace

    def draw(self, learn: bool, sweeps: int, tally: Tally, kept: list[int]) -> NDArray[np.int32]:
        """A round that counts the splits after each sweep. It returns the `parent` and `taxon` of
        the trees after these numbers of sweeps."""
        tree = self.tree
        taxon = np.maximum(tree.taxon - self.problem.is_root_added, NULL)
        hashes = clade_hashes(surgery.as_forest(replace(tree, taxon=taxon)))
        parents = np.tile(tree.parent, (len(kept), 1))
        for chain, nodes in self._round(1 if learn else None):
            order, periods, done = chain.postorder(), self.periods[nodes], 0
            chain.count_splits(tally, hashes[nodes], hashes[-1])
            for parent, count in zip(parents, kept, strict=True):
                chain.sweep(count - done, order, periods)
                chain.write_back(nodes, parent)
                done = count
            chain.sweep(sweeps - done, order, periods)
            self._note(chain, nodes, sweeps)
        return np.stack([parents, tree.taxon[in_postorder(parents)]])

    def _round(self, progress: float | None) -> Iterator[tuple[Chain, NDArray[np.int32]]]:
        """The chain of each sector and its nodes. So far into the burn-in, the model is first
        fitted to the present tree."""
        tree, clocks = self.tree, self.clocks
        sectors = Sectors(tree, SECTOR_LEAVES, next(self.seeds), np.where(self.was_cut, AGAIN, 1))
        dated = SectorAges(clocks.trees, self.ancestry, sectors) if clocks else None
        if progress is not None:
            self.gains = self.reliability.gains(
                self.problem.rates.values / (1 if progress else HEAT)
            )
            self.sampling.learn(tree)
            if clocks and dated:
                clocks.learn(dated.dated_nodes(), FIRST_ERROR * max(0, 1 - progress / 0.7) ** 2)
        splits = self.reliability.narrowed(sectors)
        coverage_of = self.sampling.narrowed(sectors, self.shapes)
        parent = tree.parent.copy()
        for sector, size in enumerate(sectors.num_leaves.tolist()):
            if self.stop[0]:
                break
            nodes, (slots, age_slots) = sectors.nodes(sector), slots_needed(size)
            votes = splits.votes(sector, slots, *self.gains)
            ages = dated.kernel(sector, age_slots, clocks.evidence) if clocks and dated else None
            chain = Chain(
                size, votes, coverage_of(sector, slots), ages, next(self.seeds), self.stop
            )
            age = self.age[nodes]
            age[0] = self.age[parent[nodes[-1]]]
            chain.plant(sectors.joins(sector), age)
            if ages and progress is not None:
                chain.sweep(1 if progress else 8, chain.postorder(), np.ones_like(nodes), True)
            yield chain, nodes
            chain.write_back(nodes, parent, self.age)
        (order,) = in_postorder(parent[None])
        self.tree = replace(tree, parent=parent, taxon=tree.taxon[order])
        self.age, self.periods = self.age[order], self.periods[order]
        self.record, self.was_cut = self.record.take(order, axis=1), sectors.is_top[order]

    def _note(self, chain: Chain, nodes: NDArray[np.int32], sweeps: int) -> None:
        done = sweeps / self.periods[nodes], chain.moves, chain.costs
        for row, values in zip(self.record, done, strict=True):
            row[nodes] += values

    def focus(self) -> None:
        """Visits most often the subtrees that change place most for their cost."""
        visits, moves, costs = self.record
        rate = np.minimum((moves + 0.1) / (visits + 1), BUSY) / BUSY
        cost = (costs + 1) / (visits + 1)
        wait = np.sqrt(np.maximum(cost / cost.mean(), 1) / rate)
        self.periods = (2 ** np.round(np.log2(wait))).clip(1, LONGEST_PERIOD).astype(np.int32)

    def parameters(self) -> dict[str, float]:
        learned = {**self.problem.rates.parameters, **self.sampling.parameters()}
        return {**learned, **(self.clocks.parameters() if self.clocks else {})}
