"""Puts a posterior's probabilities on a tree, and says how far they can be trusted."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from mlsupertree.annotation.annotated import Annotation
from mlsupertree.errors import counted

if TYPE_CHECKING:
    from mlsupertree.posterior.sampler import Posterior

DIGITS = 3  # No sample is large enough for more.


def add_probabilities(annotation: Annotation, posterior: Posterior) -> None:
    probability = posterior.splits.on(annotation.topology).round(DIGITS)
    convergence, say = posterior.splits.convergence, annotation.notes.remark
    size, chains = posterior.size, posterior.num_chains
    expected, branches = float(np.nansum(probability)), len(annotation.branch_nodes)
    given = ", given the constraint" * (annotation.options.get("constraint") is not None)
    annotation.branch_columns["probability"] = probability
    annotation.fields["posterior"] = {
        "expected_true_branches": expected,
        "chains": chains,
        "samples": size,
        "converged": convergence.reached,
        "sampling_error": convergence.error,
        "split_frequency_sd": convergence.spread,
        "disputed_splits": convergence.disputed,
        "parameters": posterior.parameters,
    }
    annotation.label(
        probability,
        "posterior probabilities",
        f"Branch support is the posterior probability{given and given + ','} under "
        f"{posterior.model}. {chains} Markov chains gave {size:,} trees, with a mean standard "
        f"deviation of split frequencies of {convergence.spread:.3f}.",
    )
    if branches:
        about, whole = (
            f"{expected:,.{int(branches < 20)}f}",
            counted(branches, "branch", "branches"),
        )
        say(f"About {about} of the {whole} can be expected to be true{given}.")
    if not convergence.reached:
        annotation.notes.warn(
            f"The {chains} chains that give the probabilities did not converge: chance alone moves "
            f"a probability by about {convergence.error:.2f}, which should be under "
            f"{convergence.LIMIT}. Raise --effort to make the chains longer."
        )
