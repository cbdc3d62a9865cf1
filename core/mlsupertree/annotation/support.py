"""Which values label a tree's branches, and which branches are too weak to write."""

from dataclasses import replace
from typing import Annotated, Any, Literal, TypedDict

import numpy as np
from numpy.typing import NDArray

from mlsupertree.annotation.annotated import Annotation, Labels
from mlsupertree.errors import OptionError, counted
from mlsupertree.options import Option
from mlsupertree.trees import surgery
from mlsupertree.trees.tree import NULL, Tree

CONFIDENT = 0.95
USUAL_REPLICATES = 100  # where the bootstrap is asked for without a number


class SupportOptions(TypedDict, total=False):
    """Support and uncertainty"""

    support: Annotated[
        Literal["auto", "probability", "agreement", "bootstrap", "none"],
        Option(
            "auto",
            "What the labels of the branches show. probability is the chance that a branch is "
            "true. agreement is the share of the source trees that have it, among those that can "
            "decide. auto is the probability, or with --bootstrap the bootstrap proportion.",
        ),
    ]
    collapse: Annotated[
        float,
        Option(
            0.0,
            "Collapse the result's branches whose support is below this, on a scale from 0 to 1.",
            0,
            1,
            "P",
        ),
    ]


def check_support(options: Any) -> None:
    """Before the search. Bootstrap labels bring their replicates."""
    if options["support"] != "bootstrap":
        return
    if "bootstrap" not in options:
        message = "--support bootstrap needs a search. Choose probability, agreement or none here."
        raise OptionError("bad-option", message)
    options["bootstrap"] = options["bootstrap"] or USUAL_REPLICATES


def choose_support(annotation: Annotation) -> NDArray[np.bool_]:
    """Labels the tree, and marks the nodes below the branches to contract.

    Without labels, those are chosen by the values that would have been the labels.
    """
    options, nodes, say = annotation.options, annotation.branch_nodes, annotation.notes.remark
    agreement = Labels(
        annotation.agreement,
        "shares of agreement",
        "Branch support is the weighted share of agreement among the trees that decide it.",
    )
    offered = {**annotation.labels, "agreement": agreement}
    # A run that was cut short may lack the kind that it was asked for, and has said so.
    kind = next(
        k for k in (options["support"], "bootstrap", "probability", "agreement") if k in offered
    )
    values, name, annotation.methods["support"] = offered[kind]
    for other in (labels for key, labels in annotation.labels.items() if key != kind):
        second = other.sentence.replace("Branch support is", "A further measure of support is")
        annotation.methods["support"] += f" {second}"
    annotation.branch_columns["agreement"] = annotation.agreement
    branches = counted(len(nodes), "branch", "branches")
    if options["support"] == "none":
        annotation.fields["support"], labels = "none", np.full(len(values), np.nan)
    else:
        annotation.fields["support"], labels = kind, values
        if len(nodes):
            sure = np.sum(values >= CONFIDENT)
            say(f"Labels are {name}: {sure:,} of {branches} reach {CONFIDENT}.")
    annotation.topology = replace(annotation.topology, support=labels)
    weak = values < options["collapse"]
    if options["collapse"]:
        annotation.fields["num_collapsed_branches"] = count = int(weak.sum())
        say(f"Contracted {count:,} of {branches}, whose support is below {options['collapse']:g}.")
        if count:
            annotation.methods["collapse"] = (
                f"Of the tree's {branches}, {counted(count, 'was', 'were')} collapsed for having "
                f"{name.partition(',')[0]} below {options['collapse']:g}."
            )
    return weak


def contracted(tree: Tree) -> Tree:
    """Without the branches that its column "contracted" marks. Nodes with ages keep them."""
    weak = tree.branch_columns.get("contracted")
    if weak is None:
        return tree
    weak = weak & (tree.taxon == NULL)
    if "age" in tree.node_columns:
        length = tree.length.copy()
        for node in np.flatnonzero(weak[tree.parent])[::-1].tolist():
            length[node] += length[tree.parent[node]]
        tree = replace(tree, length=length)
    return surgery.collapse(tree, weak, keep_root=True)
