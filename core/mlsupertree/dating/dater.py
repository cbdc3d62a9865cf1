"""Dates the tree of a command, and says what was done."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from mlsupertree.annotation.annotated import Annotation
from mlsupertree.annotation.rooting import RootPlace, add_root, roots_asked
from mlsupertree.dating.calibrations import Calibration
from mlsupertree.dating.clades import require_scale
from mlsupertree.dating.dated import Dating
from mlsupertree.dating.order import with_ages
from mlsupertree.dating.readings import Clocks, is_dated
from mlsupertree.dating.root import contradicts, likely_roots, mostly_rooted_elsewhere, rooted_on
from mlsupertree.dating.timescale import Evidence, Timescale
from mlsupertree.dating.wording import describe
from mlsupertree.errors import OptionError
from mlsupertree.memory import require_memory
from mlsupertree.trees.profile import Profile, single_copy
from mlsupertree.trees.tree import NULL

_BYTES_PER_NODE = 340  # of the dated trees, as measured on 5.6 million
_TOO_OLD = 1.1  # times the height of the oldest source tree


class Dater:
    """Made before the search, so that a run that cannot be dated fails at once."""

    def __init__(
        self, profile: Profile, options: Mapping[str, Any], calibrations: tuple[Calibration, ...]
    ) -> None:
        self.by_sources = bool(is_dated(profile).any()) and not options.get("keep_lengths")
        self.by_lengths = options["calibrations"] is not None and not self.by_sources
        self.calibrations = calibrations
        if self.by_sources:
            nodes = int(np.diff(profile.trees.start)[is_dated(profile)].sum())
            advice = "If their lengths are no times, give --dates no."
            require_memory(_BYTES_PER_NODE * nodes, "the ages of the dated source trees", advice)
        if options["calibrations"] is None:
            return
        if not (self.by_sources or roots_asked(profile, options)):
            raise OptionError(
                "no-root",
                "--calibrations need a root. Give --rooted, --outgroup, --auto-root or --midpoint.",
            )
        if self.by_lengths:
            require_scale(self.calibrations)

    def date(self, annotation: Annotation) -> None:
        """Sets the lengths, the node column "age", the root, and the part "dating"."""
        profile, topology = single_copy(annotation.profile), annotation.topology
        if annotation.fields.get("length_units") == "coalescent":  # These are no measure of time.
            topology = replace(topology, length=np.full(topology.num_nodes, np.nan))
        dated = Clocks.dated(profile) if self.by_sources else None
        lent = self.by_sources or annotation.fields["lengths_fitted"]
        phylograms = Clocks.phylograms(profile) if lent else None

        options: Any = annotation.options
        roots = np.zeros(0, np.intp)
        if dated is not None and not profile.rooted and not options["outgroup"]:
            roots = likely_roots(topology, dated)
            above: int | None = int(roots[0])
        else:
            add_root(annotation)
            above = None if annotation.root is None else annotation.root.node
        origin = {"origin": np.arange(topology.num_nodes)}
        columns = {**topology.node_columns, **origin}
        tree = rooted_on(replace(topology, node_columns=columns, branch_columns=origin), above)
        calibrations = self.calibrations

        timescale = Timescale(tree, Evidence(dated, phylograms, calibrations), options["seed"])
        timescale.bounds.require_order()
        if calibrations and not timescale.bounds.absolute:
            require_scale(calibrations)
        if dated is not None and above is not None and options["outgroup"]:
            # A few misplaced taxa may also suggest another root, but neither age this one nor
            # change the roots of most trees.
            too_old = timescale.start[-1] > _TOO_OLD * np.max(dated.height * timescale.factor)
            doubted = too_old or mostly_rooted_elsewhere(topology, dated, above)
            if doubted and contradicts(topology, dated, above):
                annotation.notes.warn(
                    "The dated source trees are not rooted on the --outgroup, so the ages near the "
                    "root may be wrong. Check the outgroup, or leave it out and let the dated "
                    "trees give the root."
                )
        timed = with_ages(tree, timescale.estimate())
        age, relative = timed.node_columns["age"], not (timescale.bounds.absolute or calibrations)

        # Back on the canonical tree, where the root's two branches may be one.
        node, branch = tree.node_columns["origin"], tree.branch_columns["origin"][:-1]
        ages, length = np.full((2, topology.num_nodes), np.nan)
        ages[node[node != NULL]] = age[node != NULL]
        length[branch] = np.bincount(branch, timed.length[:-1])[branch]
        if above is not None:
            share = (age[-1] - ages[above]) / length[above] if length[above] else 0.5
            annotation.root = RootPlace(above, min(share, 1.0))
        columns = {**topology.node_columns, "age": ages}
        annotation.topology = replace(annotation.topology, node_columns=columns)
        annotation.set_lengths(length, *describe(annotation, timescale, age, len(roots)))
        annotation.parts["dating"] = Dating(
            tree,
            topology,
            annotation.root,
            timescale.evidence,
            profile.names,
            age,
            options["seed"],
            relative,
        )
