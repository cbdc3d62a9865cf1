"""The polisher of whole-tree criteria, on a naive RF criterion."""

import random

import numpy as np
import pytest

import naive
import strategies
from mlsupertree.monitor import Monitor
from mlsupertree.search.polish import Polisher, polish
from mlsupertree.search.whole_tree import SourceClimber, WholeTreeObjective
from mlsupertree.trees.topology import Topology


class NaiveRF(WholeTreeObjective):
    name = description = "rf"

    def guide(self):
        raise AssertionError("polishing needs no guide")

    def input_scores(self, tree):
        return np.array([naive.rf(tree, source) for source in self.profile.trees], float)


def random_topology(rng, taxa):
    return Topology.of(naive.to_tree(strategies.random_tree(rng, taxa), taxa))


def all_moves(topology, radius=99):
    for joint in topology.joints:
        for subtree in topology.links[joint]:
            yield from topology.moves(joint, subtree, radius)


@pytest.mark.parametrize("count", [4, 5, 9])
def test_moves_give_each_neighbour_once_and_in_canonical_form(count):
    topology = random_topology(random.Random(count), strategies.names(count))
    for radius, expected in (1, 2 * (count - 3)), (99, 2 * (count - 3) * (2 * count - 7)):
        trees = [naive.nested(topology.moved(m).tree()) for m in all_moves(topology, radius)]
        assert len(trees) == len(set(trees) - {naive.nested(topology.tree())}) == expected
        assert all(tree == naive.canonical(tree) for tree in trees)


def test_a_deep_tree_goes_there_and_back():
    ladder = strategies.ladder(5000)
    assert np.array_equal(Topology.of(ladder).tree().parent, ladder.parent)


@pytest.mark.parametrize("seed", range(4))
def test_the_guard_allows_just_the_moves_that_keep_the_constraint(seed):
    rng = random.Random(seed)
    taxa = strategies.names(10)
    topology = random_topology(rng, taxa)
    constraint = naive.restrict(topology.tree(), rng.sample(taxa, 7))
    constraint = strategies.collapsed(rng, constraint, 0.3)
    polisher = Polisher(naive.to_tree(constraint, taxa))
    for move in all_moves(topology):
        assert polisher.allows(topology, move) == naive.displays(
            topology.moved(move).tree(), constraint
        )


def test_changed_inputs_are_those_whose_pruned_tree_changes():
    profile = strategies.random_profile(1, 9, 6)
    topology = random_topology(random.Random(1), profile.taxa)
    climber = SourceClimber(NaiveRF(profile), topology)
    pruned = [naive.restrict(topology.tree(), naive.leaves(tree)) for tree in profile.trees]
    for move in all_moves(topology):
        moved = topology.moved(move).tree()
        expected = [index for index, tree in enumerate(pruned) if naive.rf(moved, tree)]
        assert climber.changed_inputs(move).tolist() == expected


@pytest.mark.parametrize("seed", range(3))
def test_polishing_ends_at_a_local_optimum_within_the_constraint(seed):
    objective = NaiveRF(strategies.random_profile(seed, 7, 4, weighted=True))
    taxa = objective.profile.taxa
    start = random_topology(random.Random(seed), taxa).tree()
    constraint = naive.to_tree(naive.restrict(start, taxa[:4]), taxa)
    result = polish(objective, start, constraint=constraint)
    assert result.score == objective.score(result.tree) < objective.score(start)
    assert naive.displays(result.tree, constraint)
    topology = Topology.of(result.tree)
    for tree in (topology.moved(move).tree() for move in all_moves(topology)):
        assert not naive.displays(tree, constraint) or objective.score(tree) >= result.score


def test_a_stopped_monitor_gives_back_the_start():
    objective = NaiveRF(strategies.random_profile(1))
    start = random_topology(random.Random(1), objective.profile.taxa).tree()
    monitor = Monitor()
    monitor.stop()
    result = polish(objective, start, monitor=monitor)
    assert result.cut_short
    assert naive.nested(result.tree) == naive.nested(start)
