"""What an audit found, in words."""

import math
from collections import Counter
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from mlsupertree.diagnostics.audit import Audit
from mlsupertree.errors import MAX_LISTED, counted, listed
from mlsupertree.notes import Notes
from mlsupertree.trees.tree import NULL
from mlsupertree.writing.wording import percent

_WORST_NAMED = 5


def findings(audit: Audit) -> dict[str, str]:
    """The facts that every check states, in words."""
    incidence, sizes, studies = audit.incidence, audit.num_tips, audit.studies
    source = "" if studies.are_trees else f" of {studies.counted(len(studies))}"
    scales = Counter(audit.scales)
    given = [f"{scale} in {counted(n, 'tree')}" for scale, n in sorted(scales.items())]
    repeats = int(audit.repeats.sum())
    return {
        "occupancy": f"{counted(len(audit.names), 'tree')}{source} on "
        f"{counted(incidence.num_taxa, 'taxon', 'taxa')}. A tree has "
        f"{_range(sizes[audit.profile.weights > 0])} taxa, and a taxon is in "
        f"{_range(incidence.occupancy)} of the {studies.plural()}: "
        f"{percent(incidence.fill)} occupancy.",
        "coverage": _coverage_in_words(audit) + _resolution_in_words(audit),
        "support": f"Support values: {', '.join(given)}.",
        "duplicates": f"{counted(repeats, 'tree has', 'trees have')} the same taxa and "
        f"topology as an earlier {'one' if studies.are_trees else 'study'}."
        if repeats
        else f"No two {studies.plural()} have the same taxa and topology.",
    }


def _coverage_in_words(audit: Audit) -> str:
    found = audit.coverage
    if found is None:
        return "Coverage was not measured: there are too many taxa and trees."
    if found.exact and found.share == 1:
        return f"Every {found.unit} of taxa is in some tree."
    if found.share == 1:
        return f"Each of {found.samples:,} sampled {found.unit}s of taxa is in some tree."
    text = f"{percent(found.share)} of the {found.unit}s of taxa are in some tree"
    if found.exact:
        total = math.comb(audit.incidence.num_taxa, 4 - audit.profile.rooted)
        count = f"{round(found.share * total):,} of {total:,}"
        return f"{text} (exactly {count})."
    error = f"standard error {percent(found.standard_error)}"
    return f"About {text} (estimated from {found.samples:,} of them; {error})."


def _resolution_in_words(audit: Audit) -> str:
    held, found = audit.coverage, audit.resolved
    if held is None or found is None:
        return ""
    about = "" if found.exact else "about "
    if found.share < held.share and percent(found.share) != percent(held.share):
        return (
            f" But the trees resolve only {about}{percent(found.share)} of all {found.unit}s, "
            "because of their polytomies."
        )
    return f" The trees resolve {'' if found.exact or found is held else 'nearly '}all of these."


def state_findings(audit: Audit, notes: Notes) -> None:
    """Tells the user the findings, and warns of those that need a look."""
    say, facts = notes.remark, findings(audit)
    say(facts["occupancy"])
    _state_overlap(audit, notes)
    say(facts["coverage"])
    if audit.resolved and len(worst := audit.worst(audit.resolved)[:_WORST_NAMED]):
        shares = audit.resolved.per_taxon
        named = (f"{audit.taxon_names[taxon]} ({percent(shares[taxon])})" for taxon in worst)
        say(f"The taxa with the fewest {audit.resolved.unit}s resolved: {listed(named)}.")
    say(facts["duplicates"])
    say(facts["support"])
    if not audit.profile.rooted:
        say("The cleaned trees are unrooted; --rooted keeps the source trees' roots.")
    kept = np.bincount(audit.studies.of_tree, audit.written) > 0
    # A burn-in is no surprise, and has had its remark.
    early = kept[audit.studies.of_tree] & (audit.profile.weights == 0)
    if len(omitted := audit.names[~audit.written & ~early]):
        notes.warn(
            f"The cleaned trees leave out {counted(len(omitted), 'tree')} of weight zero or "
            f"with fewer than three taxa: {listed(omitted)}."
        )
    if (audit.profile.weights[audit.written] != 1).any():
        say("The cleaned trees carry their weights as [&W], which many programs ignore.")


def _state_overlap(audit: Audit, notes: Notes) -> None:
    num_groups = int(audit.group.max())
    if num_groups > 1:
        groups = (
            f"[{listed(audit.names[audit.group == group])}]"
            for group in range(1, min(num_groups, MAX_LISTED) + 1)
        )
        notes.warn(
            f"The trees fall into {num_groups:,} groups that share too few taxa to be joined, "
            f"so a search would refuse them: {'; '.join(groups)}"
            + ("; ..." if num_groups > MAX_LISTED else ".")
        )
    elif num_groups == 1:
        notes.remark("The trees overlap enough to be joined into one.")
    if silent := [*compress(audit.studies.names, audit.study_group == 0)]:
        notes.warn(
            f"{audit.studies.counted(len(silent))} {'have' if silent[1:] else 'has'} no vote, "
            f"because a vote needs an interior branch and a weight above zero: {listed(silent)}."
        )
    if len(lost := audit.taxon_names[audit.unplaceable]):
        notes.warn(
            f"No tree can place {counted(len(lost), 'taxon', 'taxa')}, which a search would "
            f"leave out: {listed(lost)}."
        )
    if len(single := audit.taxon_names[audit.only_tree != NULL]):
        taxa = counted(len(single), "taxon is", "taxa are")
        notes.remark(f"{taxa} in only {audit.studies.one}: {listed(single)}.")


def _range(values: NDArray[np.int64]) -> str:
    low, high = int(values.min()), int(values.max())
    return f"{low:,}" if low == high else f"{low:,} to {high:,}"
