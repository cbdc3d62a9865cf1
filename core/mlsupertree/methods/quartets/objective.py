"""The quartet criterion, which on a rooted profile counts triplets."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cached_property
from itertools import combinations
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from mlsupertree.arrays import Floats, Indices
from mlsupertree.errors import InputError
from mlsupertree.methods.mrp.objective import Parsimony
from mlsupertree.methods.quartets._counts import QuartetCounts
from mlsupertree.methods.quartets._criterion import QuartetCriterion
from mlsupertree.methods.quartets._frontiers import Frontiers
from mlsupertree.methods.quartets._genes import Genes, shape_hashes
from mlsupertree.methods.quartets.counts import Agreement
from mlsupertree.methods.quartets.room import check_room
from mlsupertree.methods.quartets.starts import SPARSE, depth_of, rough_trees, sample_of
from mlsupertree.methods.quartets.tagged import Tagged, tagged
from mlsupertree.methods.quartets.weighting import Weighting
from mlsupertree.search.objective import Landscape, LocalObjective, SmallProblem, Tuning
from mlsupertree.splits._characters import Sum
from mlsupertree.splits._criterion import Criterion
from mlsupertree.splits.characters import SPLITS, Ranking
from mlsupertree.splits.weights import fixed_point
from mlsupertree.trees.families import Families
from mlsupertree.trees.profile import Profile, single_copy
from mlsupertree.trees.tree import Tree

WEIGHT_BITS = 24
MAX_GENE_WORDS = 64
# A batch of genes has about so many nodes, or if that is more, so many for each taxon. It then
# fits the processor's cache, and still outweighs what each branch costs whatever the genes.
BATCH_NODES = 300_000
BATCH_NODES_PER_TAXON = 32
# Where the average pair of taxa is in four times so many genes, a search of a sample comes first.
SKETCH_DEPTH = 1500
# Past so many, the tree is cut into sectors for the threads, and walks end sooner. On 10,000 taxa
# that halves the search, and gives the same tree.
MANY_JOINS = 500_000

Outcome = TypeVar("Outcome")


class Quartets(LocalObjective):
    """On sparse profiles, ties go to the tree that `Parsimony` prefers.

    With `families`, the tips of a species are paralogs, and else they are individuals.
    """

    maximise = True

    def __init__(
        self,
        profile: Profile,
        weighting: Weighting | None = None,
        threads: int = 1,
        families: Families | None = None,
        strict: bool = False,
    ) -> None:
        super().__init__(profile)
        self.weighting = weighting = weighting or Weighting()
        self.threads, self.families = threads, families
        self.name = "triplet" if profile.rooted else "quartet"  # Those that hold the root.
        unit = "rooted triplets" if profile.rooted else "quartets"
        unit = unit if families is None else f"speciation {unit.split()[-1]}"
        self.description = f"weight of the source trees' {unit} that the tree displays"
        self._source = Tagged(profile.trees, weighting)
        if families is not None:
            self._source = tagged(profile.trees, families, profile.rooted, weighting, strict)
        if weighting.scheme in ("length", "hybrid") and not self.resolved @ profile.weights:
            message = "Under length weights no quartet has any weight. Use --weighting auto."
            raise InputError("lengths-too-long", message)
        self.counts_whole = weighting.scheme == "none" and not profile.multi_copy

    @property
    def for_branches(self) -> Quartets:
        """The objective whose quartets give the branches' frequencies.

        Weights by nearness favour the genes that agree with a branch, and would inflate them.
        Any say for paralogs would show conflict where there is none.
        """
        weighting = self.weighting.for_branches or self.weighting
        if weighting is self.weighting and self.families is None:
            return self
        return Quartets(self.profile, weighting, self.threads, self.families, strict=True)

    @cached_property
    def genes(self) -> Genes:
        """All that have any weight, at once, as a search needs them."""
        self._check_room()
        voting = self.profile.weights > 0
        return self._source.genes(np.where(voting, np.arange(len(voting)), -1), self.profile.rooted)

    def _check_room(self) -> None:
        tips = self._source.trees.num_tips[self.profile.weights > 0]
        check_room(tips, len(self.taxa), self.threads)

    def release(self) -> None:
        """Frees the memory that a search took."""
        genes = vars(self).pop("genes", None)
        if genes is not None and self.profile.weights.all():
            self.resolved = genes.resolved

    def in_batches(
        self, work: Callable[[Indices, Genes], Outcome], with_pairs: bool = False
    ) -> Iterator[Outcome]:
        """Calls `work(numbers, genes)` on runs of the genes. No study is in two of them."""
        profile, nodes = self.profile, self._source.trees.start[1:]
        numbers = np.arange(profile.num_trees)
        last = np.zeros(profile.num_trees, np.intp)
        np.maximum.at(last, profile.studies, numbers)
        ends = np.flatnonzero(np.maximum.accumulate(last[profile.studies]) == numbers)
        batch = nodes[ends] // max(BATCH_NODES, BATCH_NODES_PER_TAXON * len(self.taxa))
        batches = np.split(numbers, 1 + ends[np.flatnonzero(np.diff(batch))])

        def run(chosen: Indices) -> Outcome:
            return work(chosen, self._source.genes(chosen, profile.rooted, with_pairs))

        if self.threads == 1 or len(batches) == 1:
            yield from map(run, batches)
        else:
            with ThreadPoolExecutor(self.threads) as pool:
                yield from pool.map(run, batches)

    @cached_property
    def resolved(self) -> Floats:
        """Each gene's weight of quartets, which is the most that it could score."""
        return np.concatenate(list(self.in_batches(lambda _, genes: genes.resolved)))

    def input_scores(self, tree: Tree) -> Floats:
        agreement = Agreement(tree, self.profile.rooted, self.profile.multi_copy)
        return np.concatenate(list(self.in_batches(lambda _, genes: agreement.of(genes), True)))

    def total(self, terms: NDArray[np.float64]) -> float:
        """The weighted sum of a term per source tree; an `int`, with no limit, if all is whole."""
        weights = self.profile.weights
        if self.counts_whole and (weights == np.round(weights)).all():
            return sum(
                int(w) * int(t) for w, t in zip(weights.tolist(), terms.tolist(), strict=True)
            )
        return math.fsum(weights * terms)

    @cached_property
    def _weights(self) -> NDArray[np.int64]:
        return fixed_point(self.profile.weights, WEIGHT_BITS)

    @cached_property
    def _grain(self) -> float:
        """Fine, yet coarser than the rounding errors of a gene's count, so that ties stay ties."""
        bits = math.frexp(self.genes.resolved.max())[1]
        if self.counts_whole:
            return 2.0 ** min(0, 62 - bits)
        return 2.0 ** min(max(44 - bits, min(12, 62 - bits)), 1000)

    @cached_property
    def _depth(self) -> float:
        """The number of genes that hold the average pair of taxa."""
        return depth_of(self.profile.trees, self.profile.weights)

    @cached_property
    def _parsimony(self) -> Parsimony:
        return Parsimony(single_copy(self.profile))

    @cached_property
    def _held(self) -> NDArray[np.uint64]:
        """Per taxon of a sparse profile, a bit for each of its genes. Genes may share one."""
        genes = self.genes
        words = min(-(-len(genes.resolved) // 64), MAX_GENE_WORDS) * (self._depth < SPARSE)
        held = np.zeros((genes.num_taxa, words), np.uint64)
        if words:
            order = np.argsort(shape_hashes(self.profile.trees), kind="stable")
            edges = np.delete(genes.tips, genes.first_tip[1:] - 1)
            bit = np.argsort(order)[np.searchsorted(genes.first, edges >> 2, "right") - 1]
            bit %= 64 * words
            taxon = np.repeat(np.arange(genes.num_taxa), np.diff(genes.first_tip) - 1)
            np.bitwise_or.at(held, (taxon, bit // 64), np.uint64(1) << (bit % 64).astype(np.uint64))
        return held

    @cached_property
    def _ranking(self) -> Ranking:
        """The quartets take the first layer, which the character kernel then leaves empty."""
        if self._depth >= SPARSE:
            return Ranking((SPLITS,), (1,), 1)
        # `Sum` triples the tie-breakers, so the quartets are tripled too.
        bound = 4 * int(math.fsum(self.genes.resolved * self._grain * self._weights)) + 4
        splits = self._parsimony.splits
        return Ranking.of((SPLITS, *Parsimony.layers), (bound, *splits.bounds[1:]), splits.vote)

    @property
    def breaks_ties(self) -> bool:
        return self._depth < SPARSE

    def criterion(self) -> Criterion:
        scale, *breakers = self._ranking.strict
        kernel = QuartetCriterion(self.genes, self._weights, self._grain, 3 * scale, self._held)
        if not breakers:
            return kernel
        ties = self._parsimony.splits.criterion(
            lambda guide: (0, *(level * (guide is None) for level in breakers))
        )
        return Sum(kernel, ties)

    @cached_property
    def tuning(self) -> Tuning:
        tips = np.diff(self.genes.first) + 1.0
        if self.families is not None:
            tips = np.minimum(tips - (not self.profile.rooted), len(self.taxa))
        quartets = tips * (tips - 1) * (tips - 2) / 24 * (4 if self.profile.rooted else tips - 3)
        voting = (self._weights > 0) & (tips > 3)
        votes = (self.genes.resolved * self._grain * self._weights)[voting] / quartets[voting]
        vote = max(1, int(math.fsum(votes) / max(1, len(votes))))
        joins = self.genes.num_joins
        return Tuning(
            3 * self._ranking.strict[SPLITS] * vote,
            slack_share=0.4 if joins < MANY_JOINS else 0.25,
            sector_size=128 if joins < MANY_JOINS else 32,
            patience=0,  # Fusing more starts pays better than annealing.
            starts=8 if self._depth < 4 * SPARSE else 4,  # Many genes leave few local optima.
            budget=0.5 + 2.5e-3 * math.sqrt(min(joins, 300_000)),
        )

    def starts(self, threads: int, sketch: Callable[[Landscape], Tree]) -> Iterator[Tree]:
        if "genes" not in vars(self):
            self._check_room()
        trees, weighting, weights = self.profile.trees, self.weighting, self.profile.weights
        if self._depth > 4 * SKETCH_DEPTH:
            sample = weights * sample_of(trees, SKETCH_DEPTH / self._depth)
            if 0 < depth_of(trees, sample) < self._depth / 2:  # Many genes may have one shape.
                part = replace(self.profile, weights=sample)
                yield sketch(Quartets(part, weighting, threads, self.families))
        if self.families is not None:
            trees, family = self.families.orthologs_as_read
            plain = weighting.scheme in ("none", "length")
            weighting = Weighting("support", None if plain else np.nan_to_num(trees.support, nan=1))
            weights = weights[family]
        source = Tagged(trees, weighting)
        yield from rough_trees(source, weights, threads, lambda: sketch(self._parsimony))

    def small_problem(self) -> SmallProblem | None:
        size = len(self.taxa)
        quartets = np.array(list(combinations(range(size), 4)), np.int32)
        counts = QuartetCounts(self.genes, Frontiers(self.genes, size, size))
        total = math.fsum(self.genes.resolved * self._grain * self._weights)
        grain = self._grain / 2.0 ** max(0, math.frexp(total)[1] - 56)
        if grain < self._grain and grain * self.genes.resolved.max() < 2**16:
            return None  # Steep weights leave the exact solver too few bits for the quartets.
        weights = np.zeros((len(quartets), 3), np.int64)
        for row, quartet in enumerate(quartets):
            _, held, tallies = counts.tally(quartet[None], False)
            weights[row] = self._weights[held] @ np.round(tallies[:, :3] * grain).astype(np.int64)
        masks = 1 << quartets.astype(np.int64)
        first = masks[:, :1] + masks[:, 1:]
        second = masks.sum(axis=1, keepdims=True) - first
        return SmallProblem(first.ravel(), second.ravel(), weights.ravel())
