"""Several tips of one species: whether they are individuals or paralogs, and draws of one each."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from mlsupertree.errors import counted, listed
from mlsupertree.notes import Notes
from mlsupertree.trees import surgery
from mlsupertree.trees.families import Families, Samples, node_hashes
from mlsupertree.trees.profile import Profile
from mlsupertree.trees.tree import NULL, Forest, picked

# Individuals are plausible if genes hold on average this share of a species' further tips.
FILLED = 1 / 3
# Twelve draws take each of up to four individuals equally often. Large data need fewer.
MOST_DRAWS = 12
MOST_NODES_DRAWN = 3_000_000


def report_scattered(trees: Forest, notes: Notes) -> None:
    counts = surgery.scattered(trees)
    if len(taxa := np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]):
        named = (f"{trees.taxa[i]} ({counted(int(counts[i]), 'tree')})" for i in taxa)
        notes.warn(f"These taxa are not monophyletic in some source trees: {listed(named)}.")


def one_of_each(trees: Forest) -> Iterator[Samples]:
    """Several times, the trees pruned to one tip of each species, by a hash of their content."""
    tips = np.flatnonzero(trees.taxon != NULL)
    cell = np.repeat(np.arange(len(trees)), trees.num_tips) * len(trees.taxa) + trees.taxon[tips]
    hashes = node_hashes(trees)[tips]
    order = np.lexsort((hashes, cell))
    first = np.flatnonzero(np.diff(cell[order], prepend=-1))
    copies = np.diff(first, append=len(tips))
    luck = hashes[order[first]]
    for draw in range(min(max(MOST_NODES_DRAWN // len(trees.taxon), 1), MOST_DRAWS)):
        # The copies take turns, and each round of turns begins at a random one.
        begin = (luck >> (4 * (draw // copies)).astype(np.uint64) & np.uint64(0xFFFF)).astype(int)
        kept = tips[order[first + (begin + draw) % copies]]
        taxon = np.full_like(trees.taxon, NULL)
        taxon[kept] = trees.taxon[kept]
        yield Samples(surgery.canonical(replace(trees, taxon=taxon)), np.arange(len(trees)))


def signs_of_paralogy(families: Families) -> str | None:
    """Why the tips of a species cannot be individuals, as a clause, or `None` if they can."""
    trees = families.trees
    tips = np.flatnonzero(trees.taxon != NULL)
    cells, cell_of_tip, copies = np.unique(
        families.family[tips] * len(trees.taxa) + trees.taxon[tips],
        return_inverse=True,
        return_counts=True,
    )
    if copies.max() == 1:
        return None
    copies_of_node = np.zeros(len(trees.taxon), np.int64)
    copies_of_node[tips] = copies[cell_of_tip]
    if _pair_with_other_species(families, copies_of_node):
        return "they pair with those of other species more often than individuals could"
    if _vary_like_births(cells % len(trees.taxa), copies):
        return "their number varies from gene to gene as it does by duplication and loss"
    return None


def _pair_with_other_species(families: Families, copies: NDArray[np.int64]) -> bool:
    """Under the coalescent, two individuals of a species are no less likely to be sisters than
    one of them and one of another species. After a shared duplication they are."""
    taxon, num_taxa = families.trees.taxon.astype(np.int64), len(families.trees.taxa)
    is_tip = taxon != NULL
    cherries = is_tip[:-2] & is_tip[1:-1] & ~is_tip[2:] & ~families.resolves_polytomy[2:]
    first = np.flatnonzero(cherries)
    alike = taxon[first] == taxon[first + 1]
    mixed = first[~alike]
    one, other = np.append(mixed, mixed + 1), np.append(mixed + 1, mixed)
    # A mixed cherry stands for so many of one species, by the numbers of pairs of either kind.
    implied = (copies[one] - 1) / (2 * copies[other])
    pairs, pair = np.unique(taxon[one] * num_taxa + taxon[other], return_inverse=True)
    by_nearest = np.zeros(num_taxa)
    np.maximum.at(by_nearest, pairs // num_taxa, np.bincount(pair, implied, len(pairs)))
    least = round(by_nearest.sum(), 6)
    return bool(np.count_nonzero(alike) + math.sqrt(least) < least / 2)


def _vary_like_births(species: NDArray[np.int64], copies: NDArray[np.int64]) -> bool:
    """A sample of individuals with some missing gives binomial counts, and birth and death give
    geometric ones. The size of each sample costs the binomial one unit, as in Akaike's criterion.
    """
    genes, total = np.bincount(species), np.bincount(species, copies)
    most = np.zeros(len(genes), np.int64)
    np.maximum.at(most, species, copies)
    if np.sum(total - genes) >= FILLED * np.sum(genes * (most - 1)):
        return False
    log_factorial = np.append(0, np.cumsum(np.log(np.arange(1, most.max() + 1))))
    size = most[species]
    ways = np.sum(log_factorial[size] - log_factorial[copies] - log_factorial[size - copies])
    genes, total, most = (each[most > 1] for each in (genes, total, most))
    # The best of a grid of chances, for counts that cannot be 0.
    chance = np.linspace(0, 1, 201)[1:-1, None]
    binomial = total * np.log(chance) + (genes * most - total) * np.log1p(-chance)
    binomial -= genes * np.log1p(-((1 - chance) ** most))
    geometric = genes * np.log(genes / total) + (total - genes) * np.log(1 - genes / total)
    return bool(geometric.sum() > ways + binomial.max(axis=0).sum() - len(genes))


def are_paralogs(profile: Profile, copies: str) -> bool:
    """What several tips of a taxon are, by the option `copies` or else by the trees."""
    if not profile.multi_copy or copies != "auto":
        return profile.multi_copy and copies == "paralogs"
    return profile.orthogroups or signs_of_paralogy(Families.of(profile.trees)) is not None


def in_single_copies(profile: Profile, paralogs: bool) -> Profile:
    """The trees that have weight, or single-copy parts of them.

    Families fall into subtrees of orthologs. Individuals take turns, in trees that share a vote.
    """
    profile = profile.take(np.flatnonzero(profile.weights))
    if not profile.multi_copy:
        return profile
    if paralogs:
        families = Families.of(profile.trees)
        columns = picked(profile.trees.node_columns, families.origin)
        families = replace(families, trees=replace(families.trees, node_columns=columns))
        parts, source = families.orthologs_as_read
        return Profile(parts, profile.weights[source], ("",) * len(parts))
    draws = [tree for draw in one_of_each(profile.trees) for tree in draw.trees]
    source = np.arange(len(draws)) % profile.num_trees
    weights = profile.weights[source] * profile.num_trees / len(draws)
    return Profile(Forest.of(draws), weights, ("",) * len(draws), study=profile.studies[source])
