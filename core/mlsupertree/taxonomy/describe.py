"""What a result says of its taxonomy: names in the table of branches, the summary and messages."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from mlsupertree.annotation.annotated import Annotation
from mlsupertree.errors import counted, listed
from mlsupertree.taxonomy import clades
from mlsupertree.taxonomy.classification import Classification
from mlsupertree.trees import surgery
from mlsupertree.trees.tree import NULL


def describe(annotation: Annotation, classification: Classification) -> None:
    """The root must be settled."""
    root = annotation.root
    topology, say = annotation.topology, annotation.notes.remark
    tree = replace(topology, branch_columns={"origin": np.arange(topology.num_nodes)})
    tree = tree if root is None else surgery.reroot(tree, *root)
    rooted = annotation.profile.rooted or root is not None
    found = clades.names(classification, tree, rooted, either_side=not rooted)
    named = np.flatnonzero(found.astype(bool) & (tree.parent != NULL))
    names = np.full(topology.num_nodes, None, object)
    names[tree.branch_columns["origin"][named]] = found[named]
    annotation.branch_columns["name"] = names
    annotation.parts["classification"] = classification
    if dating := annotation.parts.get("dating"):
        dated = clades.named(classification, dating.tree, rooted=True)
        annotation.parts["dating"] = replace(dating, tree=dated)

    broken = classification.names[clades.broken(classification, tree, rooted)].tolist()
    groups, added = len(classification.named_groups), int(classification.added.sum())
    annotation.fields["taxonomy"] = {
        "num_groups": groups,
        "broken": broken,
        "kept": list(annotation.kept_groups),
        "num_added": added,
        "num_unclassified": int(np.sum(~classification.classified)) - annotation.profile.rooted,
    }
    if added:
        say(
            f"The tree has {counted(added, 'taxon', 'taxa')} that only the taxonomy holds. "
            "--placements marks them."
        )
    if kept := annotation.kept_groups:
        say(
            f"The best score would break {counted(len(kept), 'group')} that no source tree "
            f"contradicts and that the probabilities favour: {listed(kept)}. The tree keeps them "
            "whole, so its score may be worse than without the taxonomy."
        )
    if broken:
        say(
            f"The tree breaks {len(broken):,} of the taxonomy's {counted(groups, 'group')}: "
            f"{listed(broken)}. --broken-taxa names the source trees that are against each."
        )
    elif groups:
        say(f"The tree breaks none of the taxonomy's {counted(groups, 'group')}.")
    annotation.methods["taxonomy"] = " ".join(_sentences(annotation, classification))


def _sentences(annotation: Annotation, classification: Classification) -> list[str]:
    options, added = annotation.options, int(classification.added.sum())
    uses = ["named the clades"]
    uses += ["decided what the source trees left open"] * ("tree" not in options)
    uses += ["was the prior of the probabilities"] * (annotation.posterior is not None)
    sentences = [
        f"A taxonomy {', '.join(uses[:-1])}{' and ' * (len(uses) > 1)}{uses[-1]}, but did not "
        "count in the score or the concordance."
    ]
    if kept := annotation.kept_groups:
        sentences.append(
            f"The search was constrained to keep {counted(len(kept), 'probable group')} that the "
            "best score broke but no source tree contradicted."
        )
    if rank := classification.merged_to:
        sentences.append(f"Tips were merged to the rank of {rank}.")
    if classification.stands_for:
        sentences.append(
            "A tip that named a higher taxon was represented by the best-sampled member that its "
            "tree lacked."
        )
    if added:
        sentences.append(f"Of the taxa, {added:,} came from the taxonomy alone.")
    return sentences
