"""What a dated run tells its user: messages, the summary's key, and the methods paragraph."""

from __future__ import annotations

import numpy as np

from mlsupertree.annotation.annotated import Annotation
from mlsupertree.arrays import Floats
from mlsupertree.dating.consensus import Consensus
from mlsupertree.dating.readings import Clocks
from mlsupertree.dating.timescale import Timescale
from mlsupertree.dating.units import Units
from mlsupertree.errors import counted, listed
from mlsupertree.trees.sums import clade_sizes
from mlsupertree.trees.tree import NULL

_MISPLACED = 1.0  # the doubt on a reading
_FAR_OFF = 1.5  # a factor between two ages that is worth a word


def describe(
    annotation: Annotation, timescale: Timescale, age: Floats, num_roots: int
) -> tuple[str, str]:
    """Enters all but the remark on the lengths and their sentence, which it returns.

    `num_roots` is the number of equally good roots, if the dated source trees chose among them.
    """
    tree, evidence = timescale.tree, timescale.evidence
    dated, units, inner = evidence.dated, evidence.units, tree.taxon == NULL
    num_calibrations = len(evidence.calibrations)
    read, lent = int(timescale.is_read.sum()), int(timescale.is_lent.sum())
    guessed = int(inner.sum()) - read - lent
    extinct = [tree.taxa[taxon] for taxon in tree.taxon[~inner & (age > 0)]]
    relative = not (timescale.bounds.absolute or num_calibrations)
    annotation.fields["length_units"] = "relative time" if relative else "time"
    annotation.fields["dating"] = {
        "root_age": float(age[-1]),
        "num_dated_trees": 0 if dated is None else len(dated.index),
        "num_calibrations": num_calibrations,
        "nodes_from_sources": read,
        "nodes_from_lengths": lent,
        "nodes_from_prior": guessed,
        "extinct_taxa": extinct,
    }
    means, sentences = [], []
    if dated is not None and units is not None and timescale.consensus is not None:
        means.append(counted(len(dated.index), "dated source tree"))
        sentences.append(
            f"Node ages were fitted to {counted(len(dated.index), 'dated source tree')}, allowing "
            "each an error in its calibration, in its clades' rates and at single nodes."
        )
        _describe_sources(annotation, dated, units, timescale.consensus)
        if lent:
            sentences.append(f"Relative branch lengths placed {counted(lent, 'more node')}.")
    elif lent:
        sentences.append(
            "Branch lengths were turned into relative ages by relative rates (@tamura2018)."
        )
    if guessed:
        sentences.append(
            f"A birth-death prior (@gernhard2008) gave the ages of {counted(guessed, 'node')}."
        )
    if num_calibrations:
        means.append(counted(num_calibrations, "calibration"))
        sentences.append(f"The ages were stretched to meet {means[-1]}.")
        _warn_of_calibrations(annotation, timescale, age)
    if num_roots:
        annotation.methods["rooting"] = "The tree was rooted where the dated source trees put it."
    if num_roots > 1:
        annotation.notes.warn(
            f"The dated source trees allow the root on any of {num_roots:,} branches, and the most "
            "central was taken. --rooted or --outgroup would settle it."
        )

    unit = "in relative time, and the root has age 1"
    if not relative:
        whose = "the source trees'" if timescale.bounds.absolute else "the calibrations'"
        unit = f"in {whose} unit of time, and the root has age {age[-1]:.4g}"
    counts = {"the source trees": read, "branch lengths": lent, "a birth-death prior": guessed}
    origins = ", ".join(f"{count:,} by {what}" for what, count in counts.items() if count)
    remark = (
        f"The ages come from {' and '.join(means)}. Lengths are {unit}. The nodes were dated as "
        f"follows: {origins}."
    )
    if extinct:
        remark += f" These tips are taken as extinct: {listed(extinct)}."
    if num_roots:
        remark += (
            " The dated trees gave the root. With --rooted, the search would use their roots too."
        )
    return remark, " ".join(sentences)


def _describe_sources(
    annotation: Annotation, dated: Clocks, units: Units, consensus: Consensus
) -> None:
    names, scale = annotation.profile.names, np.exp(consensus.scale)
    rate = np.full(len(names), np.nan)
    rate[dated.index] = (scale / units.factor)[dated.source]
    kind = np.full(len(names), "no", dtype=object)
    kind[dated.index] = np.where(units.relative | (not units.absolute), "relative", "yes")[
        dated.source
    ]
    annotation.source_columns.update(rate=rate, dated=kind)
    first = dated.index[dated.leader]
    if units.absolute and units.relative.any():
        annotation.notes.remark(
            f"Rescaled {counted(int(units.relative.sum()), 'tree')} whose ages are relative or in "
            f"another unit: {listed(names[index] for index in np.sort(first[units.relative]))}."
        )
    source = consensus.readings.source[consensus.readings.doubt > _MISPLACED]
    if len(source):
        counts = np.bincount(first[source])
        worst = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
        annotation.notes.remark(
            f"Gave little weight to {counted(len(source), 'age')} far from those of the other "
            "trees, as a misplaced taxon can cause. The counts by tree are "
            f"{listed(f'{names[tree]} ({counts[tree]:,})' for tree in worst)}."
        )
    if len(far := np.flatnonzero(~units.relative & (np.abs(consensus.scale) > np.log(_FAR_OFF)))):
        named = (f"{names[first[i]]} ({scale[i]:.2g} times)" for i in far[np.argsort(first[far])])
        annotation.notes.warn(
            f"These dated trees are far older or younger than the others: {listed(named)}."
        )


def _warn_of_calibrations(annotation: Annotation, timescale: Timescale, age: Floats) -> None:
    bounds, target = timescale.bounds, timescale.target
    placed = list(zip(timescale.evidence.calibrations, bounds.nodes, strict=True))
    others = clade_sizes(timescale.tree)
    if broken := [
        f"{each.label} (with {counted(int(others[node]) - len(each.taxa), 'other')})"
        for each, node in placed
        if each.is_group and others[node] > len(each.taxa)
    ]:
        annotation.notes.warn(
            "These groups of --calibrations are not clades of the tree, so their ages went to "
            f"the smallest clade that holds them: {listed(broken)}."
        )
    far = [
        f"{each.label} ({age[node]:.4g}, not {target[node]:.4g})"
        for each, node in placed
        if bounds.absolute
        and timescale.is_read[node]
        and not 1 / _FAR_OFF < age[node] / target[node] < _FAR_OFF
    ]
    if far:
        annotation.notes.warn(f"--calibrations are far from the source trees' ages: {listed(far)}.")
