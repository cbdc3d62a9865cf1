"""Trees as plain Newick text."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mlsupertree.trees import _text
from mlsupertree.trees.tree import NULL, ROOT, Forest, Tree

# Beyond Newick's own punctuation, NEXUS readers also split words at = { } " and backslash.
_NEEDS_QUOTES = re.compile(r"""[\s()\[\]':;,={}"\\]""")
_NODES_PER_BATCH = 1 << 16

_Words = tuple[NDArray[np.uint8], NDArray[np.int64]]  # end to end, and where each starts


def quoted(name: str, *, underscores: bool = False) -> str:
    """The name as a Newick label: quoted only if it must be, or for its `underscores`."""
    if _NEEDS_QUOTES.search(name) or (underscores and "_" in name):
        return "'" + name.replace("'", "''") + "'"
    return name


def newick(tree: Tree, *, labels: Sequence[str] | None = None, **style: Any) -> str:
    """One tree, ending in a semicolon. `labels`, one per node, replace the support values."""
    return "".join(newick_lines(Forest.of([tree]), labels=labels, **style)).rstrip("\n")


def newick_lines(
    trees: Forest,
    *,
    lengths: bool = True,
    support: bool = True,
    labels: Sequence[str] | None = None,
    quote_underscores: bool = False,
) -> Iterator[str]:
    """Text with a tree on each line, in pieces of whole lines.

    The `ROOT` tip is left out, so that a canonical tree that holds it is written as rooted.
    `quote_underscores` is for readers that would turn bare underscores into spaces.
    """
    names, nothing = _names(trees.taxa, quote_underscores), np.empty(0)
    parent, taxon = (np.ascontiguousarray(c, np.int32) for c in (trees.parent, trees.taxon))
    length = np.ascontiguousarray(trees.length if lengths else nothing, float)
    values = np.ascontiguousarray(trees.support if support else nothing, float)
    hidden, first = 0 if trees.taxa[0] == ROOT else NULL, 0
    while first < len(trees):
        last = int(np.searchsorted(trees.start, trees.start[first] + _NODES_PER_BATCH))
        start = np.array(trees.start[first : last + 1], np.int64)
        word, (words, word_start) = taxon[start[0] : start[-1]].copy(), names
        if labels is not None:
            interior = np.flatnonzero(word == NULL)
            word[interior] = len(trees.taxa) + np.arange(len(interior))
            more, starts = _packed(quoted(labels[node]) for node in (start[0] + interior).tolist())
            words = np.append(words[: word_start[-1]], more)
            word_start = np.append(word_start, word_start[-1] + starts[1:])
        text = _text.write(start, parent, taxon, length, values, word, words, word_start, hidden)
        yield str(text.data, "utf-8", "surrogatepass")
        first = last


def bracketed(tree: Tree, texts: Iterable[str]) -> str:
    """Newick without its semicolon, in which each node has just the text that is given for it."""
    nodes, nothing = np.arange(tree.num_nodes, dtype=np.int32), np.empty(0)
    parent, taxon = (np.ascontiguousarray(c, np.int32) for c in (tree.parent, tree.taxon))
    start = np.array([0, tree.num_nodes], np.int64)
    text = _text.write(start, parent, taxon, nothing, nothing, nodes, *_packed(texts), NULL)
    return str(text[:-2].data, "utf-8", "surrogatepass")


@lru_cache(maxsize=1)  # A simulation writes batch after batch on the same taxa.
def _names(taxa: tuple[str, ...], underscores: bool) -> _Words:
    return _packed(quoted(name, underscores=underscores) for name in taxa)


def _packed(texts: Iterable[str]) -> _Words:
    """A spare byte at the end gives even an empty word an address."""
    words = [text.encode(errors="surrogatepass") for text in texts]
    starts = np.cumsum([0, *map(len, words)], dtype=np.int64)
    return np.frombuffer(b"".join(words) + b" ", np.uint8), starts
