"""Which trees and taxa can take part in one supertree."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from mlsupertree.errors import MAX_LISTED, InputError, counted, listed
from mlsupertree.trees import surgery
from mlsupertree.trees._surgery import gather
from mlsupertree.trees.profile import Profile
from mlsupertree.trees.tree import NULL, Forest, Tree


def informative(profile: Profile) -> NDArray[np.bool_]:
    """Marks the trees that have a vote: a weight, four taxa, and an interior branch."""
    trees = profile.trees
    num_taxa = num_tips = trees.num_tips
    if profile.multi_copy:
        num_taxa = num_tips - trees.count(surgery.repeated_tips(trees))
    return (profile.weights > 0) & (num_taxa > 3) & (np.diff(trees.start) > num_tips + 1)


def unplaceable(profile: Profile) -> NDArray[np.bool_]:
    """Marks the taxa that no informative tree holds."""
    trees, voting = profile.trees, informative(profile)
    missing = np.ones(len(profile.taxa) + 1, bool)  # Interior nodes write to the spare place.
    held = trees.taxon if voting.all() else trees.taxon[trees.per_node(voting)]
    missing[held] = False
    missing[0] &= not profile.rooted
    return missing[:-1]


def overlap_groups(profile: Profile) -> NDArray[np.int32]:
    """Each tree's group, numbered from 0 in order of appearance; `NULL` if it is not informative.

    Groups merge for as long as their pooled taxa share two, of which `ROOT` may be one.
    """
    trees, num_taxa = profile.trees, len(profile.taxa)
    start, taxon = trees.start, trees.taxon
    if profile.multi_copy or profile.rooted:
        ignored = surgery.repeated_tips(trees) | (profile.rooted & (taxon == 0))
        taxon = np.where(ignored, np.int32(NULL), taxon)
    shared = 1 if profile.rooted else 2
    voting = informative(profile)
    groups = merged = gather(start, taxon, voting.view(np.uint8), num_taxa, shared)
    while 1 < (count := int(merged.max()) + 1) < len(merged):
        # Two groups may share two taxa although no one tree of either does with the other.
        owner = np.repeat(merged, np.diff(start)).astype(np.int64)
        pairs = np.unique((owner * num_taxa + taxon)[(owner != NULL) & (taxon != NULL)])
        start = np.searchsorted(pairs, np.arange(count + 1) * num_taxa).astype(np.int64)
        taxon = (pairs % num_taxa).astype(np.int32)
        merged = gather(start, taxon, np.ones(count, np.uint8), num_taxa, shared)
        groups = np.where(voting, merged[groups], np.int32(NULL))
    return groups


def outside_largest_group(profile: Profile) -> NDArray[np.bool_]:
    """Marks the informative trees outside the group of most taxa, and then of most trees."""
    groups = overlap_groups(profile)

    def size(group: int) -> tuple[int, int, list[int]]:
        members = np.flatnonzero(groups == group)
        taxa = np.unique(profile.trees.take(members).taxon)
        return -len(taxa), -len(members), taxa.tolist()

    return (groups != NULL) & (groups != min(range(groups.max() + 1), key=size, default=NULL))


def with_taxonomy(profile: Profile, taxonomy: Tree | None) -> Profile:
    """With one more tree, whose splits together weigh less than one split of any other."""
    if taxonomy is None:
        return profile
    light = profile.weights[profile.weights > 0].min(initial=1) / (4 * len(profile.taxa))
    weights, names = np.append(profile.weights, light), (*profile.names, "the taxonomy")
    return Profile(Forest.of([*profile.trees, taxonomy]), weights, names, profile.multi_copy)


def require_overlap(profile: Profile, hint: str = "", taxonomy: Tree | None = None) -> None:
    """Refuses trees that cannot give one supertree."""
    groups = overlap_groups(profile)
    if groups.max() == NULL:
        need = "three taxa and a clade" if profile.rooted else "four taxa and a resolved split"
        if not profile.rooted and (profile.trees.num_tips == 3).any():
            hint += " Trees of three taxa need --rooted."
        raise InputError(
            "uninformative",
            f"No tree is informative. A tree needs at least {need}, and a weight above zero.{hint}",
        )
    if groups.max() > 0 and taxonomy is not None:
        groups = overlap_groups(profile := with_taxonomy(profile, taxonomy))
    if groups.max() == 0:
        return
    rule = "no taxon" if profile.rooted else "fewer than two taxa"
    lines = [
        f"The trees fall into {groups.max() + 1:,} groups that share {rule} with each other, "
        "so nothing tells how to join them:"
    ]
    for group in np.argsort(-np.bincount(groups[groups != NULL]), kind="stable")[:MAX_LISTED]:
        members = np.flatnonzero(groups == group)
        held = np.unique(profile.trees.take(members).taxon)
        taxa = [profile.taxa[index] for index in held[held >= profile.rooted]]
        lines.append(
            f"  {counted(len(members), 'tree')} ({listed(profile.names[i] for i in members)}) "
            f"on {counted(len(taxa), 'taxon', 'taxa')}: {listed(taxa)}"
        )
    lines.append(
        "Add a tree that overlaps the groups, join them with --taxonomy, or keep one with "
        "--largest-group. If the names should match, see --taxon-pattern, --map and --rename."
    )
    raise InputError("disconnected", "\n".join(lines))
