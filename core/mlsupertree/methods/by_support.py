"""What the RF median and MRP share: each source split may count by its support."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mlsupertree.annotation.annotated import Annotation
from mlsupertree.errors import InputError, OptionError, counted
from mlsupertree.methods.method import Method
from mlsupertree.notes import Notes
from mlsupertree.search.objective import Objective
from mlsupertree.search.split_objective import FULL_SUPPORT
from mlsupertree.trees.profile import Profile


def split_weights(profile: Profile, notes: Notes, option: str) -> NDArray[np.float64]:
    """Per source node, its split's support from 0 to 1, for the option that asks for it."""
    trees = profile.trees
    support = profile.support_weights(notes, f"You can also leave out {option}.")
    voting = trees.is_split & trees.per_node(profile.weights > 0)
    known = support[voting & ~np.isnan(support)]
    if not (known > 0).any():
        raise InputError(
            "no-support", f"{option} needs support values, and no tree has one above 0."
        )
    # Full weight would rank a branch that was never measured above those that were.
    mean = float(np.sort(known).mean())
    if unknown := int(voting.sum()) - len(known):
        notes.warn(
            f"{counted(unknown, 'branch', 'branches')} without a support value got the mean "
            f"support of the others, which is {mean:.3g}."
        )
        notes.step(f"Branches without a support value ({unknown:,}) were given the mean support.")
    return np.nan_to_num(support, nan=mean)


@dataclass(frozen=True, eq=False)
class SplitMethod(Method):
    """In a job, the profile holds the splits' factors as a column, which resampling keeps."""

    chosen: NDArray[np.int64] | None = None

    @property
    def weighted(self) -> bool:
        return self.options.get("weighting", "none") != "none"

    def factors(self, profile: Profile) -> NDArray[np.int64] | None:
        return profile.trees.branch_columns.get("factor", self.chosen)

    @classmethod
    def of(cls, options: Mapping[str, Any]) -> Method:
        if (scheme := options.get("weighting", "none")) not in ("none", "support"):
            message = f"--weighting {scheme} needs --metric quartet or triplet. Use support here."
            raise OptionError("weighting-without-quartets", message)
        return super().of(options)

    def prepared(self, profile: Profile, notes: Notes) -> Method:
        if not self.weighted:
            return self
        weights = split_weights(profile, notes, "--weighting support")
        return replace(self, chosen=np.round(FULL_SUPPORT * weights).astype(np.int64))

    def for_jobs(self, profile: Profile) -> tuple[Method, Profile]:
        if self.chosen is None:
            return self, profile
        trees = replace(profile.trees, branch_columns={"factor": self.chosen})
        return replace(self, chosen=None), replace(profile, trees=trees)

    def describe(self, objective: Objective, annotation: Annotation) -> None:
        if self.weighted:
            annotation.fields["weighting"] = "support"
            annotation.methods["criterion"] += (
                " Each split was weighted by its support (@binindaemonds2001)."
            )
