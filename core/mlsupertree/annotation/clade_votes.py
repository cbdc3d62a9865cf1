"""The source trees for and against named clades, in DiscoVista's classes (Sayyari et al. 2018)."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from mlsupertree.annotation.annotated import Annotation
from mlsupertree.errors import counted
from mlsupertree.table import Table
from mlsupertree.trees import surgery
from mlsupertree.trees.profile import ABOUT_ZERO
from mlsupertree.trees.spans import first_nodes, under_one_root
from mlsupertree.trees.tree import NULL, Forest

VOTES = "strongly_for", "weakly_for", "unresolved", "weakly_against", "strongly_against"
MOST_TOLD = 5
_STATES = {
    "yes": "is in the tree",
    "no": "is not in the tree",
    "open": "is left open by the tree",
    "untestable": "cannot be tested. A clade needs two taxa inside it and two outside.",
}


class _Judges:
    """Canonical, single-copy trees. Only the taxa that a tree has count in it."""

    def __init__(self, trees: Forest, threshold: float) -> None:
        self.trees, self.splits = trees, np.flatnonzero(trees.is_split)
        self.first = first_nodes(under_one_root(trees.parent, trees.start))[self.splits]
        self.owner = trees.tree_of(self.splits)
        self.size, self.tips = self._tally(trees.taxon != NULL)
        support, length = trees.support[self.splits], trees.length[self.splits]
        # Programs leave a branch of no length without a value.
        self.strong = np.where(np.isnan(support), ~(length < ABOUT_ZERO), support >= threshold)

    def _tally(self, marked: NDArray[np.bool_]) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
        """The marked tips below each split, and in each tree."""
        sums = np.zeros(len(marked) + 1, np.int32)
        np.cumsum(marked, out=sums[1:])
        return sums[self.splits + 1] - sums[self.first], np.diff(sums[self.trees.start])

    def meet(self, is_member: NDArray[np.bool_]) -> tuple[NDArray[np.bool_], ...]:
        """The splits that are the clade, those against it, and the trees that can tell."""
        below, members = self._tally(np.append(is_member, False)[self.trees.taxon])
        others = self.tips - members
        above, others_below = members[self.owner] - below, self.size - below
        others_above = others[self.owner] - others_below
        same = (above + others_below == 0) | (below + others_above == 0)
        against = (below > 0) & (above > 0) & (others_below > 0) & (others_above > 0)
        return same, against, (members > 1) & (others > 1)

    def votes(self, is_member: NDArray[np.bool_]) -> NDArray[np.intp]:
        """Each tree's place in `VOTES`, or `NULL` if it lacks the taxa."""
        same, against, able = self.meet(is_member)
        votes = np.full(len(self.trees), VOTES.index("unresolved"))
        for splits, side in (same, "for"), (against, "against"):
            votes[self.owner[splits]] = VOTES.index(f"weakly_{side}")
            votes[self.owner[splits & self.strong]] = VOTES.index(f"strongly_{side}")
        return np.where(able, votes, NULL)


def add_clade_votes(annotation: Annotation, clades: Mapping[str, set[str]]) -> None:
    profile, percent = annotation.profile, annotation.options["strong_support"]
    members = np.array([[name in taxa for name in profile.taxa] for taxa in clades.values()])
    own = _Judges(surgery.as_forest(annotation.topology), 0)
    met = [own.meet(each) for each in members]
    states = [
        "untestable" if not able else "yes" if same.any() else "no" if opposed.any() else "open"
        for same, opposed, (able,) in met
    ]
    *counts, by_absence = _counts(annotation, members, [state == "no" for state in states]).T
    pro, contra = counts[0] + counts[1], counts[3] + counts[4]
    annotation.parts["clade_votes"] = Table(
        {
            "clade": list(clades),
            "taxa": members.sum(axis=1),
            "in_tree": states,
            "branch": [f"b{same.argmax() + 1}" if same.any() else None for same, *_ in met],
            **dict(zip(VOTES, counts, strict=True)),
            "lack_taxa": np.abs(np.round(profile.shares.sum() - sum(counts), 5)),
            "for_by_absence": by_absence,
            "share_for": np.round(pro / np.where(pro + contra > 0, pro + contra, np.nan), 6),
        }
    )
    annotation.methods["clades"] = (
        "The trees for and against named clades were counted as in DiscoVista (@sayyari2018b), "
        f"with support of {percent:g}% or more taken as strong."
    )
    for row, name in enumerate(list(clades)[:MOST_TOLD]):
        votes = (
            f". It has {counted(round(pro[row]), 'source tree')} for it and {contra[row]:,.0f} "
            "against it."
        )
        if absent := round(by_absence[row]):
            votes += f" Of those for it, {absent:,} lack the taxa that break it up in the tree."
        annotation.notes.remark(
            f"{name} {_STATES[states[row]]}{votes * (states[row] != 'untestable')}"
        )


def _counts(
    annotation: Annotation, members: NDArray[np.bool_], broken: list[bool]
) -> NDArray[np.float64]:
    """By clade, each of `VOTES`, and then the votes for it that the result shares on their taxa.

    A tree with copies divides its vote, as it does on a branch.
    """
    cast = np.zeros((len(members), annotation.profile.num_trees, len(VOTES) + 1))
    for trees, owner in annotation.voters():
        judges = _Judges(trees, annotation.options["strong_support"] / 100)
        pruned = any(broken) and _Judges(surgery.induced(annotation.topology, trees).trees, 0)
        for tally, is_member, is_broken in zip(cast, members, broken, strict=True):
            votes = judges.votes(is_member)
            np.add.at(tally, (owner[votes != NULL], votes[votes != NULL]), 1)
            if pruned and is_broken:
                shared = np.isin(votes, (0, 1)) & np.isin(pruned.votes(is_member), (0, 1))
                np.add.at(tally[:, -1], owner[shared], 1)
    voters = np.maximum(cast[:, :, :-1].sum(axis=2, keepdims=True), 1)
    return np.round(annotation.profile.shares @ (cast / voters), 6)
