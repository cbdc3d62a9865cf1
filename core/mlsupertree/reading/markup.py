"""NeXML, phyloXML and the Supertree Toolkit's .phyml.

A document type is refused, so no entity is expanded and nothing fetched.

They are not left to other libraries, which lose trees and names. Biopython 1.89 ends in a
RecursionError on phyloXML 1,100 nodes deep, and finds no tree where the namespace is missing.
DendroPy 5.1 leaves the tips of Biopython's NeXML without names. On 424 trees of 37 taxa, reading
through them takes 1.7 and 2.6 times as long.
"""

from __future__ import annotations

import re
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from mlsupertree.reading._newick import Fault
from mlsupertree.reading.batch import Batch, Entry, number
from mlsupertree.reading.files import excerpt
from mlsupertree.reading.nested import Node, as_newick, clade_node, linked

_END = re.compile(rb"</(?:\w+:)?(?:nexml|phyloxml|phylo_storage)\s*>", re.IGNORECASE)
_DOCUMENTS = ("nexml", "phyloxml", "phylo_storage")
_TREES = ("phylogeny", "tree", "network")
_TIP_NAMES = ("name", "taxonomy/scientific_name", "taxonomy/code", "sequence/name")


def read(batch: Batch, offset: int) -> int:
    """Reads the XML document at `offset`, and returns where it ends."""
    closing = _END.search(batch.data, offset)
    end = closing.end() if closing else len(batch.data)
    try:
        root, trees = _parse(batch.data, offset, end)
    except Fault as fault:
        batch.fault(fault)
        return end
    if root.tag == "phylo_storage":
        _add_toolkit(batch, root, dict(trees))
        return end
    taxa = {otu.get("id", ""): otu.get("label") or otu.get("id", "") for otu in root.iter("otu")}
    for element, start in trees:
        try:
            if element.tag == "phylogeny":
                _add_phyloxml(batch, element, batch.entry(start))
            elif element.tag == "tree":
                _add_nexml(batch, element, batch.entry(start), taxa)
            else:
                raise Fault("this is a network, and only trees can be read")
        except Fault as fault:
            batch.fault(Fault(fault.args[0], start))
    return end


def _parse(data: bytes, offset: int, end: int) -> tuple[Element, list[tuple[Element, int]]]:
    """The document without its prefixes, and its trees with their offsets."""
    parser, builder = expat.ParserCreate("utf-8"), TreeBuilder()
    trees: list[tuple[Element, int]] = []
    started = False

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal started
        element = builder.start(tag.rpartition(":")[2], attributes)
        if not started and element.tag.lower() not in _DOCUMENTS:
            cause = f"this XML is <{element.tag[:40]}>, neither NeXML nor phyloXML"
            raise Fault(cause, offset + parser.CurrentByteIndex)
        started = True
        if element.tag in _TREES:
            trees.append((element, offset + parser.CurrentByteIndex))

    def refuse_doctype(*_: object) -> None:
        raise Fault("XML with a DOCTYPE is not read", offset + parser.CurrentByteIndex)

    parser.StartDoctypeDeclHandler = refuse_doctype
    parser.StartElementHandler = start
    parser.EndElementHandler = lambda tag: builder.end(tag.rpartition(":")[2])
    parser.CharacterDataHandler = builder.data
    try:
        parser.Parse(data[offset:end], True)
    except expat.ExpatError as error:
        cause = f"the XML is not well formed ({expat.ErrorString(error.code)})"
        raise Fault(cause, offset + max(parser.ErrorByteIndex, 0)) from None
    return builder.close(), trees


def _add_toolkit(batch: Batch, storage: Element, offsets: dict[Element, int]) -> None:
    """Each source is a publication. Its trees are in Newick, and may have weights."""
    for source in storage.iter("source"):
        for index, holder in enumerate(source.findall("source_tree[tree]"), 1):
            entry = batch.entry(offsets[tree := holder.findall("tree")[0]])
            entry.group = source.get("name")
            entry.name = holder.get("name") or (entry.group and f"{entry.group}_{index}")
            entry.weight = number(weight := tree.findtext("weight/real_value", "1").strip())
            text = tree.findtext("tree_string/string_value", "").strip()
            if entry.weight is None or entry.weight < 0:
                batch.complain(
                    entry.place, "a weight must be a number of 0 or more", excerpt(weight)
                )
            elif not text.startswith("(") or ";" in text[:-1]:
                batch.complain(
                    entry.place, "a source tree must be one tree in Newick", excerpt(text)
                )
            else:
                batch.add(text, entry)


def _add_phyloxml(batch: Batch, phylogeny: Element, entry: Entry) -> None:
    def describe(clade: Element) -> Node:
        length = clade.findtext("branch_length", clade.get("branch_length"))
        if clade.find("clade") is None:
            return Node(next(filter(None, map(clade.findtext, _TIP_NAMES)), None), length)
        values = [(c.get("type"), (c.text or "").strip()) for c in clade.findall("confidence")]
        return clade_node(clade.findtext("name"), length, values)

    roots = phylogeny.findall("clade")
    if len(roots) != 1:
        raise Fault("a phylogeny must hold one top clade")
    entry.name = (phylogeny.findtext("name") or "").strip()
    entry.rooted = phylogeny.get("rooted") in ("true", "1")
    batch.add(as_newick(roots[0], lambda clade: clade.findall("clade"), describe), entry)


def _add_nexml(batch: Batch, tree: Element, entry: Entry, taxa: dict[str, str]) -> None:
    nodes = {node.get("id"): node for node in tree.findall("node")}
    # DendroPy writes the root's own branch as an edge without a source.
    edges = [edge for edge in tree.findall("edge") if edge.get("source") is not None]
    above = {edge.get("target"): edge for edge in edges}
    links = [(edge.get("source"), edge.get("target")) for edge in edges]
    reached, children = linked([node.get("id") for node in tree.findall("node")], links)

    def describe(key: str | None) -> Node:
        node, edge = nodes[key], above.get(key, Element("edge"))
        if not children[key]:
            otu = node.get("otu")
            return Node(node.get("label") if otu is None else taxa.get(otu), edge.get("length"))
        notes = [*node.findall("meta"), *edge.findall("meta")]
        values = [(meta.get("property"), meta.get("content", meta.text)) for meta in notes]
        label = node.get("label")
        return Node(None if label == key else label, edge.get("length"), values)

    entry.name = tree.get("label") or tree.get("id")
    entry.rooted = nodes[reached[0]].get("root") in ("true", "1")
    batch.add(as_newick(reached[0], children.__getitem__, describe), entry)
