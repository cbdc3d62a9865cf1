"""Reads the source trees, and cleans them into a profile."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from mlsupertree.errors import MAX_LISTED, InputError, OptionError, counted, listed
from mlsupertree.notes import Notes
from mlsupertree.options import complete, declared
from mlsupertree.reading import lookalikes, marks, orthofinder, repeats, support
from mlsupertree.reading.batch import Batch
from mlsupertree.reading.chronograms import roots_are_known, with_ages
from mlsupertree.reading.connection import connected
from mlsupertree.reading.inputs import TreeInput, gather, tree_names
from mlsupertree.reading.names import compiled_pattern
from mlsupertree.reading.options import ReadOptions
from mlsupertree.reading.polytomies import with_polytomies
from mlsupertree.reading.studies import share_votes
from mlsupertree.reading.tables import read_manifest
from mlsupertree.reading.taxa import assign_taxa, check_labels, read_naming
from mlsupertree.reading.weights import read_weights
from mlsupertree.trees import profile as profiles
from mlsupertree.trees import surgery
from mlsupertree.trees.copies import report_scattered
from mlsupertree.trees.profile import InputFile, Profile
from mlsupertree.trees.tree import NULL, Forest

# These options set a root, or bring a tree whose root may mean nothing.
_OWN_ROOT = "outgroup", "midpoint", "auto_root", "tree", "start", "constraint"
_LIKELY_SHARE = 0.05  # From here up to 1, a --min-support was hardly meant in percent.


def read_profile(
    trees: TreeInput | None,
    options: ReadOptions,
    notes: Notes,
    *,
    single_copy: bool = False,
    lenient: bool = False,
    checking: bool = False,
) -> Profile:
    """Reads trees from paths, folders, `-`, `Newick` text, tree objects, or a mapping of these.

    `single_copy` merges the copies of a taxon, as split criteria need. `lenient` accepts trees
    that cannot give one supertree, and keeps the taxa that none of them can place. When
    `checking`, tips that are plainly no taxa of their own bring a warning and not an error.
    """
    given = options
    known, dates = declared(ReadOptions), options.get("dates", "no")
    may_root = all(_is_unset(options.get(name)) for name in _OWN_ROOT)
    labelled = options.get("find_outliers") or options.get("prune_outliers")
    options = complete(ReadOptions, {key: value for key, value in options.items() if key in known})
    pattern = compiled_pattern(options["taxon_pattern"])
    listing: list[InputFile] = []
    more = [] if options["manifest"] is None else read_manifest(options["manifest"], listing)
    ways = pattern, options["map"], options["rename"]
    renamed = options["multi_copy"] or any(way is not None for way in ways)
    every = [[] if trees is None else trees, more]
    batch = gather(every, notes, "trees", options["support_field"], renamed)
    check_labels(batch)
    forest, names = batch.forest(), tree_names(batch.entries)
    if options["multi_copy"] and pattern is None and options["map"] is None:
        pattern = marks.copy_pattern(batch.labels, notes)
    orthogroups = False
    if pattern is None and options["map"] is None:
        # With --multi-copy, the table of --rename may itself give each gene its species.
        if options["rename"] is None or not options["multi_copy"]:
            pattern = orthofinder.species_pattern(batch, forest, names)
            orthogroups = pattern is not None
    naming = read_naming(batch, options["rename"], pattern, options["map"])
    taxa, new_taxon = assign_taxa(batch, naming)
    field, scale = options["support_field"], options["support_scale"]
    scales, doubt = support.interpret(forest, names, np.array(batch.found), field, scale, notes)
    if doubt and options["min_support"]:
        raise InputError("support-scale", f"--min-support cannot be applied. {doubt}")
    floor = support.floor(forest, scales)
    if dates != "no":
        forest = with_ages(forest, any_height=dates == "yes")
    if may_root and not options["rooted"] and roots_are_known(forest):
        notes.remark("All the source trees are dated, so their roots count, as with --rooted.")
        options["rooted"] = True
    if scales.any() and not options["rooted"]:
        support.join_root_halves(forest)
    _report_roots(batch, forest, names, options["rooted"])

    if labelled:  # Outliers are named as their tips were written.
        labels = np.array([*batch.labels, None], object)[forest.taxon]
        forest = replace(forest, node_columns={**forest.node_columns, "label": labels})
    forest, new_taxon = with_polytomies(forest, new_taxon, taxa, naming, notes)
    forest = surgery.relabel(forest, new_taxon, taxa, keep_root=options["rooted"], overwrite=True)
    weights, study = _weights(batch, forest, names, options)
    if options["rooted"]:
        forest = surgery.add_root(forest)
    forest = support.without_false_resolution(forest, options["rooted"], notes)
    clip_lengths(forest.length, notes)
    repeated = surgery.repeated_tips(forest)
    multi_copy = bool(repeated.any())
    if multi_copy and not (options["multi_copy"] or pattern or options["map"] is not None):
        raise _repeated_taxon_error(batch, forest, repeated)
    if options["min_support"]:
        forest = _without_weak_branches(forest, options["min_support"], notes)
    if multi_copy:
        forest = surgery.order_copies(forest)
    if multi_copy and single_copy:
        report_scattered(forest, notes)
    sources = (*batch.sources, *listing)
    profile = Profile(forest, weights, names, multi_copy, sources, tuple(scales.tolist()), naming)
    profile = replace(profile, study=study, support_floor=floor, support_doubt=doubt)
    profile = replace(profile, orthogroups=orthogroups)
    for fault in marks.faults(profile, given):
        if not checking:
            raise fault
        notes.warn(fault.message)
    lookalikes.warn(profile, notes)
    repeats.warn(profile, notes)
    if single_copy:
        profile = profiles.single_copy(profile)
    return profile if lenient else connected(profile, options, notes)


def _is_unset(value: object) -> bool:
    return value is None or value is False or (isinstance(value, tuple) and not value)


def clip_lengths(lengths: NDArray[np.float64], notes: Notes) -> None:
    """Takes negative branch lengths as zero, in place."""
    if negative := np.count_nonzero(lengths < 0):
        notes.remark(f"Took {counted(int(negative), 'negative branch length')} as zero.")
        notes.step("Negative branch lengths were taken as zero.")
        np.maximum(lengths, 0, out=lengths)


def _weights(
    batch: Batch, forest: Forest, names: Sequence[str], options: ReadOptions
) -> tuple[NDArray[np.float64], NDArray[np.int64] | None]:
    """Each tree's weight, and its study if some share one."""
    table, unit = options["weights"], options["one_vote_per"]
    weights = np.array([1 if e.weight is None else e.weight for e in batch.entries], np.float64)
    if own := int(np.count_nonzero(weights != 1)):
        both = "" if table is None else ", times that of --weights"
        batch.notes.remark(f"Used the weight written beside {counted(own, 'tree')}{both}.")
    study = share_votes(batch.entries, forest, weights, unit, options["burnin"], batch.notes)
    if table is not None:
        weights *= read_weights(table, batch.entries, names, batch.sources)
    if options["groups"] is not None:
        from mlsupertree.reading.groups import share_by_group

        study = share_by_group(options["groups"], batch, names, weights, study)
    if weights.max() > 1e100:
        raise InputError(
            "bad-weight", f"The weight of {names[int(weights.argmax())]} is above 1e100."
        )
    return weights, study


def _report_roots(batch: Batch, forest: Forest, names: Sequence[str], rooted: bool) -> None:
    if not rooted:
        if count := sum(entry.rooted is True for entry in batch.entries):
            batch.notes.remark(
                f"Ignored the declared root of {counted(count, 'tree')}. To use the roots, give "
                "--rooted."
            )
        return
    degrees = forest.count(forest.below_root)
    doubtful = [
        name
        for name, entry, degree in zip(names, batch.entries, degrees.tolist(), strict=True)
        if entry.rooted is False or (entry.rooted is None and degree > 2)
    ]
    if doubtful:
        batch.notes.warn(
            f"--rooted takes the root as written in {counted(len(doubtful), 'tree')} declared "
            f"unrooted or with more than two branches at the root: {listed(doubtful)}."
        )


def _repeated_taxon_error(batch: Batch, forest: Forest, repeated: NDArray[np.bool_]) -> InputError:
    trees = np.flatnonzero(forest.count(repeated))
    lines = [f"A taxon stands at more than one tip in {counted(len(trees), 'tree')}:"]
    for tree in trees[:MAX_LISTED]:
        nodes = slice(forest.start[tree], forest.start[tree + 1])
        taxa = np.unique(forest.taxon[nodes][repeated[nodes]])
        lines.append(f"  {batch.entries[tree].place}: {listed(forest.taxa[i] for i in taxa)}")
    lines.append("If these are gene copies, individuals or synonyms, add --multi-copy.")
    return InputError("repeated-taxon", "\n".join(lines))


def _without_weak_branches(forest: Forest, percent: float, notes: Notes) -> Forest:
    # The margin keeps a branch of exactly the threshold, however its scale rounded it.
    weak = forest.support < percent / 100 - 1e-12
    labelled = int(np.count_nonzero(~np.isnan(forest.support)))
    unlabelled = int(np.count_nonzero(forest.taxon == NULL)) - len(forest) - labelled
    if not labelled:
        notes.warn("--min-support has no effect, because no branch has a support value.")
        return forest
    if _LIKELY_SHARE <= percent < 1:
        raise OptionError(
            "bad-option",
            f"--min-support is a percentage, even if the trees' support runs from 0 to 1. For "
            f"{percent:g} on that scale, give {100 * percent:g}. To collapse only the branches "
            "with next to no support, give 1.",
        )
    kept = f", and kept {unlabelled:,} without a value" if unlabelled else ""
    notes.remark(
        f"Collapsed {np.count_nonzero(weak):,} of {counted(labelled, 'branch', 'branches')}, "
        f"whose support is below {percent:g}%{kept}."
    )
    if count := int(np.count_nonzero(weak)):
        branches = counted(count, "branch was", "branches were")
        notes.step(f"In these trees, {branches} collapsed for support below {percent:g}%.")
    return surgery.collapse(forest, weak)
