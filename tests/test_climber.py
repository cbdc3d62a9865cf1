"""Every gain that the climber reports equals a full rescoring by the naive twins."""

import random

import numpy as np
import pytest

import naive
import strategies
from mlsupertree.methods.mrp.objective import Parsimony
from mlsupertree.methods.rf.objective import RobinsonFoulds
from mlsupertree.search import starts
from mlsupertree.search._climber import Climber
from mlsupertree.search.joins import to_joins, to_tree
from mlsupertree.search.starts import NEVER_STOP, add_stepwise
from mlsupertree.splits import characters

SEEDS = range(12)


def spanned(tree, source):
    """The interior branches of the tree that have taxa of the source on both sides."""
    taxa = naive.leaves(source)
    return sum(all(side & taxa for side in split) for split in naive.splits(tree))


class Case:
    def __init__(self, kind, seed, num_taxa=14, num_trees=14):
        self.rng = random.Random(seed)
        self.profile = strategies.random_profile(
            seed, num_taxa, num_trees, rooted=seed % 3 == 0, weighted=seed % 2, polytomies=0.15
        )
        if seed % 4 == 0:
            support = self.profile.trees.support
            support[:] = [self.rng.randrange(101) / 100 for _ in support]
        self.objective = kind(self.profile)
        self.climber = self.new_climber(self.objective.criterion())
        self.climber.plant(self.random_joins())

    def new_climber(self, criterion):
        climber = Climber(criterion, NEVER_STOP)
        climber.set_reach(2**110, 0)
        return climber

    def random_joins(self):
        return to_joins(naive.to_tree(strategies.random_tree(self.rng, self.profile.taxa)))

    def rescored(self, joins=None):
        """The kernel's score, up to a constant."""
        tree = to_tree(self.climber.joins() if joins is None else joins, self.profile.taxa)
        quarters = np.round(4 * self.profile.weights).astype(int)
        weights = (quarters // np.gcd.reduce(quarters)).tolist()
        per_split, per_step, per_branch, per_trust = self.objective.ranking.strict
        tree = naive.nested(tree)
        return -sum(
            per_split * weight * len(naive.splits(source) - shown(tree, source))
            + per_step * weight * naive.parsimony(tree, source)
            + per_branch * spanned(tree, source)
            - per_trust * trusted(tree, source)
            for weight, source in zip(weights, self.profile.trees, strict=True)
        )


def trusted(tree, source):
    """The support, in percent, of the splits that the tree displays."""
    taxa, splits = naive.leaves(source), shown(tree, source)
    return sum(
        round(100 * support)
        for clade, support in zip(naive.clades(source), source.support, strict=True)
        if frozenset([clade, taxa - clade]) in splits and not np.isnan(support)
    )


def shown(tree, source):
    return naive.splits(naive.restrict(tree, naive.leaves(source)))


@pytest.fixture(params=[10**9, -1], ids=["dense", "sparse"], autouse=True)
def kernel(request, monkeypatch):
    monkeypatch.setattr(characters, "BLOCKS_PER_PART", request.param)


@pytest.fixture(params=[(k, s) for k in (RobinsonFoulds, Parsimony) for s in SEEDS], ids=str)
def case(request):
    return Case(*request.param)


def test_moves_gain_what_a_rescoring_does(case):
    before = case.rescored()
    for step in range(4):
        case.climber.hang_from(case.rng.randrange(len(case.profile.taxa)))
        if step % 2:
            gain = case.climber.climb(1)
        else:
            gain = case.climber.anneal(1, 2 * case.objective.tuning.unit, 0.1, step)
        after = case.rescored()
        assert gain == after - before
        before = after


def test_fusing_gains_what_a_rescoring_does(case):
    case.climber.climb(50)
    for _ in range(3):
        donor = case.climber.joins()
        case.climber.anneal(1, case.objective.tuning.unit // 2, 0, case.rng.getrandbits(30))
        before = case.rescored()
        gain, _ = case.climber.fuse(donor, 1)
        assert 0 <= gain == case.rescored() - before


def test_fusing_at_any_cost_copies_the_donor(case):
    donor, before = case.random_joins(), case.rescored()
    gain, _ = case.climber.fuse(donor, -(2**110))
    assert gain == case.rescored(donor) - before
    taxa = case.profile.taxa
    assert naive.splits(to_tree(case.climber.joins(), taxa)) == naive.splits(to_tree(donor, taxa))


@pytest.mark.parametrize("seed", range(6))
def test_a_sector_gains_what_the_whole_tree_does(seed):
    case = Case(RobinsonFoulds, seed, num_taxa=24, num_trees=14 if seed else 70)
    sector = case.new_climber(case.climber.criterion.workspace(24))
    pieces = case.climber.sectors(8, seed)
    assert len(pieces) > 1
    before = case.rescored()
    for top, joins, leaves in pieces:
        sector.narrow(case.climber, top, leaves)
        sector.plant(joins)
        gain = sector.anneal(1, case.objective.tuning.unit, 0, seed)
        assert case.climber.fuse(sector.joins(), -(2**110), top, leaves)[0] == gain
        before += gain
    assert case.rescored() == before


@pytest.mark.parametrize("seed", range(4))
def test_source_trees_of_several_blocks_gain_what_the_dense_kernel_says(seed):
    case = Case(RobinsonFoulds, seed, num_taxa=400, num_trees=6)
    climber, objective = case.climber, case.objective
    judge = case.new_climber(objective.splits.dense(objective.ranking))
    sector = case.new_climber(climber.criterion.workspace(100))
    climber.set_reach(objective.tuning.unit, 0.7)
    add_stepwise(climber, objective.layout(), None, seed)
    for step in range(3):
        climber.hang_from(case.rng.randrange(len(case.profile.taxa)))
        judge.plant(climber.joins())
        gain = climber.anneal(1, objective.tuning.unit // 2, 0, step)
        for top, joins, leaves in climber.sectors(40, step):
            sector.narrow(climber, top, leaves)
            sector.plant(joins)
            gain += sector.climb(1)
            climber.fuse(sector.joins(), -(2**110), top, leaves)
        assert judge.fuse(climber.joins(), -(2**110))[0] == gain != 0


@pytest.mark.parametrize("seed", range(3))
def test_scouted_taxa_rebuild_the_tree_that_the_source_trees_are_cut_from(seed, monkeypatch):
    monkeypatch.setattr(starts, "SCOUTED", 10)
    rng, names = random.Random(seed), [f"t{i:03}" for i in range(150)]
    true = strategies.random_tree(rng, names)
    sources = [naive.restrict(true, set(rng.sample(names, size))) for size in (150, 40, 40)]
    objective = RobinsonFoulds(naive.to_profile(sources))
    climber = Climber(objective.criterion(), NEVER_STOP)
    climber.set_reach(2**110, 0)
    add_stepwise(climber, objective.layout(), None, seed)
    assert objective.score(to_tree(climber.joins(), objective.taxa)) == 0
