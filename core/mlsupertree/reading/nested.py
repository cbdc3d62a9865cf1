"""Trees held as linked nodes, put into Newick so that one scanner reads every kind."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple, TypeVar

from mlsupertree.reading._newick import Fault

Handle = TypeVar("Handle")

_NOT_IN_ANNOTATION = re.compile(r"""[\[\]{}",:;]""")
_LINE_BREAK, _BARE_LENGTH = re.compile(r"\s*[\r\n]\s*"), re.compile(r"[-+.0-9A-Za-z]*")
_SUPPORT = re.compile(
    r"(?!.*(dup|specia|transfer|concord|_?(sd|stddev)$))"
    r"(.*(boot|jack|prob|poster|bayes|support|alrt).*|unknown|confidence|ml|bs|pp|)",
    re.IGNORECASE,
)


class Node(NamedTuple):
    """A tip's `label` is its name, and an interior node's may be its support."""

    label: object = None
    length: object = None
    annotations: Iterable[tuple[object, object]] = ()


def clade_node(name: object, length: object, confidences: Sequence[tuple[object, object]]) -> Node:
    """An interior phyloXML clade. Confidences that are not support are left to --support-field."""
    values = [str(value) for kind, value in confidences if _SUPPORT.fullmatch(str(kind or ""))]
    return Node("/".join(values) or name, length, confidences)


def quoted(label: object) -> str:
    text = str(label)
    text = text if text.isprintable() else _LINE_BREAK.sub(" ", text)
    return "'" + text.replace("'", "''") + "'"


def linked(
    nodes: Sequence[Handle], edges: Sequence[tuple[Handle, Handle]]
) -> tuple[list[Handle], dict[Handle, list[Handle]]]:
    """The nodes from the root down, and the children of each. An edge runs from the parent."""
    children: dict[Handle, list[Handle]] = defaultdict(list)
    for parent, child in edges:
        children[parent].append(child)
    lower = {child for _, child in edges}
    roots = set(nodes) - lower
    reached = [*roots] if len(roots) == 1 and len(lower) == len(edges) == len(nodes) - 1 else []
    for node in reached:
        reached += children[node]
    if not reached or len(reached) != len(nodes) or set(reached) != set(nodes):
        raise Fault("the nodes and edges do not form one tree")
    return reached, children


def as_newick(
    root: Handle,
    children_of: Callable[[Handle], Sequence[Handle]],
    describe: Callable[[Handle], Node],
) -> str:
    parts: list[str] = []
    waiting: list[tuple[Handle] | str] = [(root,)]
    while waiting:
        item = waiting.pop()
        if isinstance(item, str):
            parts.append(item)
            continue
        text = _text(describe(item[0]))
        if not (children := children_of(item[0])):
            parts.append(text)
            continue
        waiting.append(")" + text)
        for child in reversed(children):
            waiting += (child,), ","
        waiting[-1] = "("
    return "".join(parts)


def _text(node: Node) -> str:
    text = "" if node.label is None or node.label == "" else quoted(node.label)
    for key, value in node.annotations:
        pair = f"{str(key).rpartition(':')[2]}={value}"
        if not _NOT_IN_ANNOTATION.search(pair):
            text += f"[&{pair}]"
    if node.length is None:
        return text
    # Quotes make the scanner refuse a length that would otherwise read as more of the tree.
    length = str(node.length).strip()
    return f"{text}:{length if _BARE_LENGTH.fullmatch(length) else quoted(length)}"
