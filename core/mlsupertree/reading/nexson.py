"""Open Tree of Life's NexSON, as its API and its repository of studies have it."""

from __future__ import annotations

import json
import re
from typing import Any

from mlsupertree.errors import counted, listed
from mlsupertree.reading._newick import Fault
from mlsupertree.reading.batch import Batch, Entry
from mlsupertree.reading.nested import Node, as_newick, linked

_SUPPORT = "ot:bootstrapValues", "ot:posteriorSupport"

Element = dict[str, Any]


def read(batch: Batch, offset: int) -> int:
    """Reads the JSON document at `offset`, and returns where it ends."""
    text = batch.data[offset:].decode()
    try:
        document, end = json.JSONDecoder().raw_decode(text)
        document = document.get("data", document)
        _add_study(batch, document["nexml" if "nexml" in document else "nex:nexml"], offset)
    except json.JSONDecodeError as error:
        where = offset + len(text[: error.pos].encode())
        batch.fault(Fault(f"the JSON is not well formed ({error.msg})", where))
    except (AttributeError, KeyError, TypeError, RecursionError):
        batch.fault(Fault("this is not a whole study in NexSON", offset))
    except Fault as fault:
        batch.fault(Fault(fault.args[0], offset))
    else:
        return offset + len(text[:end].encode())
    return len(batch.data)


def _by_id(element: Element, tag: str) -> dict[str, Element]:
    """Version 1.2 keeps an element's children by their identifiers, and earlier ones in a list."""
    if f"{tag}ById" in element:
        return element[f"{tag}ById"]
    return {each["@id"]: each for each in _listed(element.get(tag))}


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def _value(element: Element, name: str) -> Any:
    """Version 0.0 keeps properties as `meta` elements."""
    metas = [m.get("$") for m in _listed(element.get("meta")) if m.get("@property") == name]
    return element.get(f"^{name}", metas[0] if len(metas) == 1 else metas or None)


def _add_study(batch: Batch, study: Element, offset: int) -> None:
    """Takes the tree that the file is named for, or else those that the curator prefers, or all."""
    otus = {
        k: v for group in _by_id(study, "otus").values() for k, v in _by_id(group, "otu").items()
    }
    trees = {
        k: v for group in _by_id(study, "trees").values() for k, v in _by_id(group, "tree").items()
    }
    if not trees:
        raise Fault("this NexSON study has no trees")
    named = re.findall(r"@(\w+)", batch.file)
    preferred = _listed(_value(study, "ot:candidateTreeForSynthesis"))
    chosen = [k for k in trees if k in named] or [k for k in trees if k in preferred] or [*trees]
    if len(chosen) < len(trees):
        why = "the file is named for" if chosen[0] in named else "its curator prefers"
        batch.notes.remark(
            f"Of {counted(len(trees), 'tree')} in {batch.file}, only those that {why} are used: "
            f"{listed(chosen)}."
        )
    for key in chosen:
        entry = batch.entry(offset)
        entry.name = "@".join(filter(None, [_value(study, "ot:studyId"), key]))
        _add_tree(batch, trees[key], otus, entry)


def _add_tree(batch: Batch, tree: Element, otus: dict[str, Element], entry: Entry) -> None:
    nodes = _by_id(tree, "node")
    by_source = tree.get("edgeBySourceId") or {"": _by_id(tree, "edge")}
    edges = [edge for group in by_source.values() for edge in group.values()]
    above = {edge["@target"]: edge for edge in edges}
    reached, children = linked([*nodes], [(edge["@source"], edge["@target"]) for edge in edges])

    def name(key: str) -> Any:
        otu = otus[nodes[key]["@otu"]]
        return (
            _value(otu, "ot:ottTaxonName") or _value(otu, "ot:originalLabel") or otu.get("@label")
        )

    # Of a taxon's several tips, a curator may have chosen one to stand for it.
    names = {key: name(key) for key in reached if not children[key]}
    exemplars = {names[key]: key for key in names if _value(nodes[key], "ot:isTaxonExemplar")}
    kept = {key for key in names if exemplars.get(names[key], key) == key}
    for key in reversed(reached):
        children[key] = [child for child in children[key] if child in kept]
        kept.update([key] if children[key] else [])

    def describe(key: str) -> Node:
        edge = above.get(key, {})
        if key in names:
            return Node(names[key], edge.get("@length"))
        values = [_value(edge, kind) for kind in _SUPPORT]
        values += [nodes[key].get("@label")] * (_value(tree, "ot:nodeLabelMode") in _SUPPORT)
        return Node(next((v for v in values if v is not None), None), edge.get("@length"))

    entry.rooted = not _value(tree, "ot:unrootedTree")
    batch.add(as_newick(reached[0], children.__getitem__, describe), entry)
