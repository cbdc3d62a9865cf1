"""Gives a species tree its lengths, and says what they are."""

from __future__ import annotations

import numpy as np

from mlsupertree.annotation.annotated import Annotation
from mlsupertree.annotation.lengths import FittedLengths, fit_lengths
from mlsupertree.arrays import Floats
from mlsupertree.errors import counted
from mlsupertree.methods.quartets.lengths.estimate import species_lengths
from mlsupertree.methods.quartets.lengths.individuals import tip_lengths
from mlsupertree.options import thread_count

# Quartets of different species say nothing of a tip's length, and viewers need some number.
TIP_LENGTH = 1.0


def add_input_lengths(annotation: Annotation) -> None:
    """In the gene trees' units. Where most of them lack some lengths, the plain fit stands in."""
    if annotation.wants_lengths and (fitted := _estimate(annotation)):
        of = "gene" if annotation.families is None else "family"
        annotation.enter_lengths(
            fitted,
            f"Branch lengths allow for coalescence, and are in the units of a {of} of mean rate.",
            "Branch lengths were estimated from the lengths of the quartets around each branch, "
            f"with one rate for each {of}, allowing for the time that genes take to coalesce "
            "(see @tabatabaee2025).",
        )
    annotation.fit_lengths()


def add_coalescent_lengths(annotation: Annotation, interior: Floats) -> None:
    profile, tree = annotation.profile, annotation.topology
    if annotation.options.get("auto_root"):
        genes = annotation.single_copy
        annotation.fitted = _estimate(annotation) or fit_lengths(tree, genes, profile.weights)
    is_tip, tips = tree.taxon >= profile.rooted, np.full(tree.num_nodes, np.nan)
    if profile.multi_copy and annotation.families is None:
        tips = tip_lengths(tree, profile.trees, profile.weights)
    unknown = is_tip & np.isnan(tips)
    remark = "Branch lengths are in coalescent units."
    sentence = "Interior branch lengths are in coalescent units."
    if np.array_equal(unknown, is_tip):
        remark += f" The lengths of the tips are not estimated, and are written as {TIP_LENGTH:g}."
    else:
        sentence = (
            "Branch lengths are in coalescent units. Those of the tips were estimated from their "
            "several individuals."
        )
        if unknown.any():
            remark += (
                f" No gene has two individuals for {counted(int(unknown.sum()), 'tip')}, so the "
                f"length there is written as {TIP_LENGTH:g}."
            )
    length = np.where(is_tip, np.where(unknown, TIP_LENGTH, tips), interior)
    annotation.set_lengths(length, remark, sentence)


def _estimate(annotation: Annotation) -> FittedLengths | None:
    profile, families, tree = annotation.profile, annotation.families, annotation.topology
    if not (tree.is_binary and (profile.trees.length > 0).any()):
        return None
    threads = thread_count({"threads": annotation.options["threads"]})
    if families is None:
        return species_lengths(tree, profile.trees, profile.weights, threads=threads)
    parts, family = families.orthologs_as_read
    return species_lengths(tree, parts, profile.weights, family=family, threads=threads)
