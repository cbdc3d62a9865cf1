"""From source trees as they were read, and a taxonomy, to what a run analyses."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from mlsupertree.errors import listed
from mlsupertree.notes import Notes
from mlsupertree.reading.connection import connected
from mlsupertree.reading.names import Naming, name_key
from mlsupertree.taxonomy.classification import Classification
from mlsupertree.taxonomy.hierarchy import key
from mlsupertree.taxonomy.matching import Matching
from mlsupertree.taxonomy.reading import read_taxonomy
from mlsupertree.taxonomy.tips import Tips, checked_rank
from mlsupertree.trees.profile import InputFile, Profile, single_copy
from mlsupertree.trees.tree import NULL


@dataclass(frozen=True)
class Regrouped:
    """Gives the taxa of a label, also of a merged name or a group's, as in a calibration."""

    naming: Callable[[str], tuple[str, ...]]
    changes: Mapping[str, tuple[str, ...]]

    def __call__(self, label: str) -> tuple[str, ...]:
        names = (self.changes.get(name_key(name), (name,)) for name in self.naming(label))
        return tuple(dict.fromkeys(name for group in names for name in group))


def classified(
    profile: Profile, options: Mapping[str, Any], notes: Notes, multi_copy: bool, lenient: bool
) -> tuple[Profile, Classification]:
    """The profile may then have taxa that no tree holds, and groups of trees that share none.

    `multi_copy` keeps several tips of a taxon, and `lenient` is that of `read_profile`.
    """
    naming = profile.taxon_of if isinstance(profile.taxon_of, Naming) else Naming()
    known, sources = {*map(key, profile.taxa)} - {""}, list[InputFile]()

    def is_tip(cell: str) -> bool:
        return any(key(name) in known for name in (cell, *naming(cell)))

    taxonomy = read_taxonomy(options["taxonomy"], is_tip, sources)
    tips = Tips(profile, Matching(taxonomy, profile.taxa, naming, notes), notes)
    rank, fold = (checked_rank(options[name], {*taxonomy.rank}, name) for name in ("rank", "fold"))
    if rank:
        tips.merge_to(rank)
    if options.get("complete"):
        tips.complete()
    tips.find_members(to_units=bool(rank or options.get("complete")))
    profile, nodes = tips.result()
    profile = replace(profile, sources=(*profile.sources, *sources))
    if not multi_copy:
        profile = single_copy(profile)
    stands_for = {tips.name(node): tuple(sorted(names)) for node, names in tips.stands_for.items()}
    added = np.array([node in tips.added for node in nodes])
    classification = Classification.of(taxonomy, profile.taxa, nodes, added, stands_for)
    classification = replace(classification, merged_to=rank, folded_to=fold)
    if not lenient:
        profile = connected(profile, options, notes, classification.tree())
    classification, taxa = classification.on(profile.taxa), profile.taxa
    # `--largest-group` may have left a taxon to the taxonomy.
    held = np.bincount(profile.trees.taxon + 1, minlength=len(taxa) + 1)[1:] > 0
    classification = replace(classification, added=classification.added | ~held)
    changes = {
        name_key(name): tuple(taxa[taxon] for taxon in classification.members(group).tolist())
        for group in np.flatnonzero(classification.groups.taxon == NULL).tolist()
        if (name := classification.names[group]) and key(name) not in known
    }
    _report_homonyms(classification, notes)
    return replace(profile, taxon_of=Regrouped(naming, changes | tips.changes())), classification


def with_groups(profile: Profile, names: Sequence[str]) -> tuple[str, ...]:
    """An option's names, with each group or merged name replaced by its taxa."""
    changes = profile.taxon_of.changes if isinstance(profile.taxon_of, Regrouped) else {}
    taxa = {*map(name_key, profile.taxa)}
    parts = (
        part for name in names for part in ([name] if name_key(name) in taxa else name.split(","))
    )
    return tuple(taxon for part in parts for taxon in changes.get(name_key(part), [part]))


def _report_homonyms(classification: Classification, notes: Notes) -> None:
    """A ranked group in two places is mostly a slip in one row. Unranked, it may be a subgenus."""
    groups = np.flatnonzero((classification.groups.taxon == NULL) & (classification.ranks != ""))
    counts = Counter(zip(classification.names[groups], classification.ranks[groups], strict=True))
    if twice := sorted(name for (name, _), count in counts.items() if count > 1):
        notes.warn(
            "The taxonomy puts these groups under different higher ones in different rows, so each "
            f"counts as several: {listed(twice)}."
        )
