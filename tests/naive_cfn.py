"""The CFN likelihood by plain pruning, and characters to try it on."""

import math
import random
from dataclasses import replace

import numpy as np

import naive
import strategies
from mlsupertree.simulation.characters import cfn_characters, cfn_length
from mlsupertree.trees.tree import NULL


def naive_logs(tree, states):
    """Felsenstein's pruning, for each column."""
    partial = np.ones((tree.num_nodes, 2, states.shape[1]))
    for node, (parent, taxon) in enumerate(zip(tree.parent[:-1], tree.taxon, strict=False)):
        if taxon != NULL:
            partial[node] = [states[taxon] != 1, states[taxon] != 0]
        p = -math.expm1(-2 * tree.length[node]) / 2
        partial[parent] *= (1 - p) * partial[node] + p * partial[node, ::-1]
    return np.log(partial[-1].mean(axis=0))


def simulated(seed, num_taxa, num_sites, missing=0.0):
    rng, generator = random.Random(seed), np.random.default_rng(seed)
    tree = naive.to_tree(strategies.random_tree(rng, strategies.names(num_taxa)))
    tree = strategies.with_lengths(rng, tree)
    states = cfn_characters(tree, num_sites, generator)
    # Whole runs of columns are missing, as in a matrix representation.
    gone = np.repeat(generator.random((num_taxa, num_sites // 20 + 1)) < missing, 20, axis=1)
    states[gone[:, :num_sites]] = NULL
    return tree, states


def long_branch_tree():
    """Roch's Theorem 9.3 with epsilon = 0.05."""
    tree = naive.to_tree((("1", "2"), ("3", "4")))
    change = np.where(np.isin(tree.taxon, [0, 2]), 0.45, 0.05)
    return replace(tree, length=np.array([*map(cfn_length, change[:-1]), np.nan]))
