"""Keeps the trees and taxa that can give one supertree."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mlsupertree.errors import counted, listed
from mlsupertree.notes import Notes
from mlsupertree.trees import overlap, surgery
from mlsupertree.trees.profile import Profile
from mlsupertree.trees.tree import NULL, Tree


def connected(
    profile: Profile, options: Mapping[str, Any], notes: Notes, taxonomy: Tree | None = None
) -> Profile:
    """Refuses trees that cannot give one supertree, and leaves out the taxa that nothing places."""
    hint = " Try a lower --min-support." * bool(options["min_support"])
    if options["largest_group"]:
        profile = _largest_group(profile, notes, keep_taxa=bool(options.get("complete")))
        taxonomy = taxonomy and surgery.with_taxa(taxonomy, profile.taxa)
    overlap.require_overlap(profile, hint, taxonomy)
    return _without_unplaceable(profile, notes, taxonomy, bool(options.get("complete")))


def _largest_group(profile: Profile, notes: Notes, keep_taxa: bool) -> Profile:
    if not (outside := overlap.outside_largest_group(profile)).any():
        return profile
    trees, lost = profile.trees, np.zeros(len(profile.taxa) + 1, bool)
    lost[trees.take(np.flatnonzero(outside)).taxon] = not keep_taxa
    lost[trees.take(np.flatnonzero(~outside)).taxon] = lost[NULL] = False
    taxa = f", with {counted(int(lost.sum()), 'taxon', 'taxa')}" * (not keep_taxa)
    names = listed(compress(profile.names, outside))
    notes.warn(f"--largest-group left out {counted(int(outside.sum()), 'tree')}{taxa}: {names}.")
    left_out = counted(int(outside.sum()), "tree")
    notes.step(f"Only the largest set of overlapping trees was kept, without {left_out}{taxa}.")
    return _on_taxa(profile.take(np.flatnonzero(~outside)), ~lost)


def _on_taxa(profile: Profile, keep: NDArray[np.bool_]) -> Profile:
    trees = surgery.with_taxa(profile.trees, compress(profile.taxa, keep))
    return replace(profile, trees=surgery.order_copies(trees) if profile.multi_copy else trees)


def _without_unplaceable(
    profile: Profile, notes: Notes, taxonomy: Tree | None, complete: bool
) -> Profile:
    voting = np.zeros(profile.num_trees, bool)
    voting[profile.studies[overlap.informative(profile)]] = True
    if silent := [*compress(profile.names, ~voting[profile.studies])]:
        notes.remark(
            f"There is no vote for {counted(len(silent), 'tree')} with no resolved split or with "
            f"weight 0: {listed(silent)}."
        )
    lost = overlap.unplaceable(overlap.with_taxonomy(profile, taxonomy))
    if complete and taxonomy is not None:  # One genus and its outgroup make no split.
        lost[taxonomy.tips] = False
    if not lost.any():
        return profile
    notes.warn(
        f"Left out {counted(int(lost.sum()), 'taxon', 'taxa')} that no source tree can place: "
        f"{listed(compress(profile.taxa, lost))}."
    )
    left_out = counted(int(lost.sum()), "taxon", "taxa")
    notes.step(f"The analysis left out {left_out} that no tree could place.")
    return _on_taxa(profile, ~lost)
