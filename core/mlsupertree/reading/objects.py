"""Trees of this library, DendroPy, Biopython, scikit-bio, ete and TreeSwift, none imported."""

from __future__ import annotations

import math
from typing import Any

from mlsupertree.reading.batch import Batch, Entry
from mlsupertree.reading.nested import Node, as_newick, clade_node, quoted
from mlsupertree.trees import surgery
from mlsupertree.trees.newick import bracketed
from mlsupertree.trees.tree import NULL, ROOT, Tree


def add_object(batch: Batch, tree: Any, entry: Entry) -> bool:
    """Adds a tree object, or returns False if it is none."""
    if isinstance(own := getattr(tree, "tree", tree), Tree):  # or a result that holds one
        text = _own(own)
    elif hasattr(tree, "seed_node"):
        entry.name, entry.weight, entry.rooted = tree.label, tree.weight, tree.is_rooted
        text = as_newick(tree.seed_node, lambda node: node.child_nodes(), _dendropy)
    elif hasattr(tree, "traverse_rootdistorder") or hasattr(tree, "traverse_bfs"):
        root = getattr(tree, "root", tree)
        text = as_newick(root, lambda node: node.children, _treeswift)
    elif hasattr(tree, "get_farthest_leaf"):
        text = _ete(tree)
    elif hasattr(tree, "child_nodes"):
        text = as_newick(tree, lambda node: node.child_nodes(), _dendropy)
    elif hasattr(tree, "get_terminals"):
        if tree.root is not tree:
            entry.name, entry.rooted = tree.name, tree.rooted or None
            weight = getattr(tree, "weight", 1)
            entry.weight = None if weight == 1 else weight
        text = as_newick(tree.root, lambda clade: clade.clades, _biopython)
    elif hasattr(tree, "is_tip") and hasattr(tree, "children"):
        text = as_newick(tree, lambda node: node.children, _scikit_bio)
    else:
        return False
    if entry.weight is not None and not 0 <= entry.weight < math.inf:
        batch.complain(entry.place, "a tree's weight must be a number that is not negative")
    batch.add(text, entry)
    return True


def _own(tree: Tree) -> str:
    if tree.taxa[0] == ROOT:
        tree = surgery.drop_root(tree)
    labels = (
        quoted(tree.taxa[taxon]) if taxon != NULL else "" if math.isnan(support) else repr(support)
        for taxon, support in zip(tree.taxon.tolist(), tree.support.tolist(), strict=True)
    )
    return bracketed(tree, map("{}:{!r}".format, labels, tree.length.tolist()))


def _dendropy(node: Any) -> Node:
    label = node.label if node.taxon is None else node.taxon.label
    notes = node.annotations if node.has_annotations else ()
    return Node(label, node.edge.length, [(note.name, note.value) for note in notes])


def _biopython(clade: Any) -> Node:
    if not clade.clades:
        return Node(clade.name, clade.branch_length)
    if hasattr(clade, "confidences"):
        values = [(confidence.type, confidence.value) for confidence in clade.confidences]
        return clade_node(clade.name, clade.branch_length, values)
    label = clade.name if clade.confidence is None else clade.confidence
    return Node(label, clade.branch_length, _pairs(getattr(clade, "comment", None)))


def _pairs(comment: object) -> list[tuple[str, str]]:
    text = str(comment or "").strip("[&]").replace(":", ",")
    return [pair.partition("=")[::2] for pair in text.split(",")]


def _treeswift(node: Any) -> Node:
    notes = (getattr(node, place, None) for place in ("node_params", "edge_params"))
    return Node(node.label, node.edge_length, [pair for note in notes for pair in _pairs(note)])


def _ete(tree: Any) -> str:
    """ete3 gives 1.0 for every length and support that is absent, so there 1 may mean none."""
    nodes = [*tree.traverse()][1:]
    version_4 = hasattr(tree, "props")
    measured = version_4 or any(node.dist != 1 for node in nodes)
    given = {node.support for node in nodes} - {None, 1}
    absent = (None,) if version_4 or (given and max(given) <= 1) else (None, 1)

    def describe(node: Any) -> Node:
        values = node.props if version_4 else {key: getattr(node, key) for key in node.features}
        has_support = node.children and node.support not in absent
        notes = [(key, value) for key, value in values.items() if key != "support"]
        return Node(
            node.support if has_support else node.name, node.dist if measured else None, notes
        )

    return as_newick(tree, lambda node: node.children, describe)


def _scikit_bio(node: Any) -> Node:
    support = getattr(node, "support", None) if node.children else None
    return Node(node.name if support is None else support, node.length)
