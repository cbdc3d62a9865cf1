"""Brings the tips of the source trees to one level, and adds the species that they lack."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import replace
from itertools import groupby

import numpy as np
from numpy.typing import NDArray

from mlsupertree.errors import InputError, OptionError, counted, listed
from mlsupertree.notes import Notes
from mlsupertree.reading.batch import MAX_TAXA
from mlsupertree.reading.names import name_key
from mlsupertree.taxonomy.hierarchy import Taxonomy, key
from mlsupertree.taxonomy.matching import Matching
from mlsupertree.taxonomy.ranks import RANKS, rank_of_word
from mlsupertree.trees import surgery
from mlsupertree.trees.profile import Profile
from mlsupertree.trees.tree import NULL


def checked_rank(word: str | None, ranks: set[str], option: str) -> str:
    if not word:
        return ""
    if (rank := rank_of_word(word)) and rank in ranks:
        return rank
    known = ", ".join(rank for rank in RANKS if rank in ranks) or "none"
    raise OptionError(
        "bad-rank", f"--{option} {word} is not a rank of the taxonomy, which has {known}."
    )


class Tips:
    """The taxa of a run, as nodes of the taxonomy. One that it lacks has a number past its end.

    A tip that names a group stands for one member at a time. That says where the group belongs, and
    nothing on whether its members are each other's closest relatives.
    """

    def __init__(self, profile: Profile, matching: Matching, notes: Notes) -> None:
        self.profile, self.matching, self.notes = profile, matching, notes
        self.taxonomy: Taxonomy = matching.taxonomy
        size = len(self.taxonomy)
        self.of_taxon = [size + i if node == NULL else node for i, node in enumerate(matching.node)]
        self.names = dict(zip(self.of_taxon, profile.taxa, strict=True))
        self.units = self.taxonomy.species()  # the level of the result's tips
        self.members: dict[int, list[int]] = {}  # of the groups that are tips, the best known first
        self.stands_for: dict[int, set[str]] = defaultdict(set)
        self.added: set[int] = set()

    @property
    def held(self) -> set[int]:
        return {node for node in self.of_taxon if node < len(self.taxonomy)}

    def name(self, node: int) -> str:
        if node not in self.names:
            self.names[node] = self.matching.tip_name(node)
        return self.names[node]

    def merge_to(self, rank: str) -> None:
        group = self.taxonomy.at_rank(rank)
        self.units = sorted({*group} - {NULL})
        old = self.of_taxon
        lifted = (group[node] if node < len(group) else NULL for node in old)
        self.of_taxon = [
            up if up != NULL and self.name(up) else node
            for node, up in zip(old, lifted, strict=True)
        ]
        if moved := [(a, b) for a, b in zip(old, self.of_taxon, strict=True) if a != b]:
            pairs = listed(f"{self.name(a)} to {self.name(b)}" for a, b in moved)
            self.notes.remark(f"--rank {rank} merged {counted(len(moved), 'name')}: {pairs}.")

    def _unstudied(self) -> list[int]:
        """The units that are no tip and hold none, each under a name of its own."""
        held = self.held
        covered, taken = held | self.taxonomy.above(held), {*map(key, self.profile.taxa), ""}
        fresh = {key(self.name(node)): node for node in self.units if node not in covered}
        return [node for name, node in sorted(fresh.items()) if name not in taken]

    def complete(self) -> None:
        self.added = set(self._unstudied())
        if len(self.added) + len(self.of_taxon) > MAX_TAXA:
            raise InputError(
                "too-many-taxa",
                f"--complete would add {len(self.added):,} taxa, and the limit is {MAX_TAXA:,} in "
                "all. Cut the taxonomy down to the group that you study.",
            )

    def find_members(self, to_units: bool) -> None:
        """A group with no member in any tree gets one from the taxonomy, unless such groups are the
        usual tips and `to_units` is off."""
        taxonomy, held, trees = self.taxonomy, self.held, self.profile.trees
        ends = held - taxonomy.above(held)
        lone = ends & taxonomy.above(self.units)
        if lone and (to_units or 2 * len(lone) < len(ends)):
            chosen = {}
            for node in reversed(self._unstudied()):
                chosen.update({group: node for group in taxonomy.ancestors(node) if group in lone})
            ends = ends - chosen.keys() | {*chosen.values()}
            if chosen:
                pairs = sorted(f"{self.name(b)} for {self.name(a)}" for a, b in chosen.items())
                self.notes.warn(
                    f"No source tree has a member of {counted(len(chosen), 'group')} at its tips, "
                    f"so one from the taxonomy stands in: {listed(pairs)}."
                )
            self.added |= {*chosen.values()}
        weights = trees.per_node(self.profile.weights)
        votes = np.bincount(trees.taxon + 1, weights, len(trees.taxa) + 1)[1:].round(9)
        known: dict[int, float] = defaultdict(float)
        for node, vote in zip(self.of_taxon, votes.tolist(), strict=True):
            known[node] += vote
        self.members = {group: [] for group in held - ends}
        for node in sorted(ends, key=lambda node: (-known[node], self.name(node))):
            for group in taxonomy.ancestors(node):
                if group in self.members:
                    self.members[group].append(node)

    def result(self) -> tuple[Profile, list[int]]:
        """The profile on its new taxa, and the node of each, or `NULL`."""
        profile, trees = self.profile, self.profile.trees
        nodes = {*self.of_taxon, *self.added}.union(*self.members.values()) - self.members.keys()
        order = sorted(nodes, key=self.name)
        taxa = tuple(map(self.name, order))
        position = np.full(len(self.taxonomy) + len(profile.taxa) + 1, NULL, np.int32)
        position[order] = np.arange(len(order))
        at = np.array([*self.of_taxon, NULL])[trees.taxon]
        self._replace_groups(at)
        # The tips' taxa change one by one, so the forest takes the new list before it is rebuilt.
        dropped = (at == NULL) & (trees.taxon != NULL)
        taxon = np.where(dropped, np.int32(len(taxa)), position[at])
        trees = replace(trees, taxa=(*taxa, "?"), taxon=taxon)
        trees = surgery.relabel(trees, np.append(np.arange(len(taxa)), NULL), taxa)
        multi_copy = bool(surgery.repeated_tips(trees).any())
        trees = surgery.order_copies(trees) if multi_copy else trees
        profile = replace(profile, trees=trees, multi_copy=multi_copy)
        return profile, [node if node < len(self.taxonomy) else NULL for node in order]

    def changes(self) -> dict[str, tuple[str, ...]]:
        """The taxa that stand for each name that is no longer one."""
        return {
            name_key(name): tuple(map(self.name, self.members.get(node, [node])))
            for name, node in zip(self.profile.taxa, self.of_taxon, strict=True)
            if node in self.members or self.name(node) != name
        }

    def _replace_groups(self, at: NDArray[np.int64]) -> None:
        """Puts in place of each group a member that its tree lacks, or `NULL` if there is none."""
        if not self.members:
            return
        start, members = self.profile.trees.start, self.members
        tips = np.flatnonzero(np.isin(at, list(members)))
        owners = np.searchsorted(start, tips, "right") - 1
        for tree, owned in groupby(
            zip(owners.tolist(), tips.tolist(), strict=True), lambda t: t[0]
        ):
            groups = {tip: int(at[tip]) for _, tip in owned}
            placed, chosen = set(at[start[tree] : start[tree + 1]].tolist()), {}
            for group in sorted({*groups.values()}, reverse=True):  # A group follows its parent.
                chosen[group] = next((node for node in members[group] if node not in placed), NULL)
                placed.update(members[group])
                self.stands_for[chosen[group]].add(self.name(group))
            at[list(groups)] = [chosen[group] for group in groups.values()]
        idle = self.stands_for.pop(NULL, set())
        names = sorted(map(self.name, members))
        self.notes.remark(
            f"{counted(len(names), 'name stands', 'names stand')} for the members of a group. "
            "Such a tip places the group, but is no evidence that the group is a clade: "
            f"{listed(names)}."
        )
        if idle:
            self.notes.remark(
                "Where a tree has a group beside all of its known members, the group's own tip is "
                f"left out: {listed(sorted(idle))}."
            )
