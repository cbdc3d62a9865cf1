"""Writes trees as Newick."""

from __future__ import annotations

import cython
import numpy as np
from cython.cimports.libc.math import fabs, floor, isfinite
from cython.cimports.libc.string import memcpy, memset
from cython.cimports.mlsupertree._types import (
    Bytes,
    ConstBytes,
    ConstDoubles,
    ConstInts,
    ConstLongs,
    Ints,
    Word,
)

LENGTH_DIGITS = cython.declare(cython.int, 12)
SUPPORT_DIGITS = cython.declare(cython.int, 6)
NODE_ROOM = cython.declare(cython.int, 40)  # bytes for two numbers and the punctuation
POWER = cython.declare(cython.double[17])  # type: ignore[misc, valid-type]


def _fill_powers() -> None:
    POWER[0] = 1
    for exponent in range(1, 17):
        POWER[exponent] = 10 * POWER[exponent - 1]


_fill_powers()


@cython.cfunc
@cython.cdivision(True)
@cython.exceptval(-1, check=False)
def _number(to: cython.p_uchar, value: cython.double, digits: cython.int) -> cython.int:
    """Writes what Python's format `g` would, and returns its width."""
    decimals: cython.int = 0
    while decimals < digits + 3 and value * POWER[decimals] < POWER[digits - 1]:
        decimals += 1
    scaled: cython.double = value * POWER[decimals]
    # The product is within 1e-4 of the truth, which decides its rounding except near a half.
    usual: cython.bint = POWER[digits - 1] + 1 < scaled < POWER[digits] - 1
    if not usual or fabs(scaled - floor(scaled) - 0.5) < 1e-3:
        text: bytes = b"%.*g" % (digits, value)
        memcpy(to, cython.cast(cython.p_char, text), len(text))
        return len(text)
    whole: Word = cython.cast(Word, scaled + 0.5)
    while decimals and whole % 10 == 0:
        whole, decimals, digits = whole // 10, decimals - 1, digits - 1
    width: cython.int = max(digits, decimals + 1) + (decimals > 0)
    at: cython.int
    for at in range(width - 1, -1, -1):
        if decimals and at == width - 1 - decimals:
            to[at] = ord(".")
        else:
            to[at] = ord("0") + whole % 10
            whole //= 10
    return width


def write(
    start: ConstLongs,
    parent: ConstInts,
    taxon: ConstInts,
    length: ConstDoubles,
    support: ConstDoubles,
    word: ConstInts,
    words: ConstBytes,
    word_start: ConstLongs,
    hidden: cython.int,
) -> Bytes:
    """The trees from node `start[0]` on, each on a line, without the tips of taxon `hidden`.

    For each of these nodes, `word` numbers its name or label among `words`, or is -1. `length` and
    `support` may be empty.
    """
    base: cython.longlong = start[0]
    assert word.shape[0] == start[start.shape[0] - 1] - base
    room: cython.longlong = NODE_ROOM * word.shape[0] + 1
    for i in range(word.shape[0]):
        if word[i] >= 0:
            room += word_start[word[i] + 1] - word_start[word[i]]
    text: Bytes = np.empty(room, np.uint8)
    first: Ints = np.empty(np.diff(start).max(), np.int32)  # node of the subtree
    opens: Ints = np.empty(first.shape[0], np.int32)  # brackets before a node
    to: cython.p_uchar = cython.address(text[0])
    at: cython.longlong = 0
    node: cython.int
    for tree in range(start.shape[0] - 1):
        size: cython.int = cython.cast(cython.int, start[tree + 1] - start[tree])
        for node in range(size):
            first[node], opens[node] = node, 0
        for node in range(size):
            i = start[tree] + node
            opens[first[node]] += taxon[i] < 0
            if parent[i] >= 0:
                first[parent[i]] = min(first[parent[i]], first[node])
        for node in range(size):
            i = start[tree] + node
            memset(to + at, ord("("), opens[node])
            at += opens[node]
            if taxon[i] < 0:
                to[at] = ord(")")
                at += 1
            elif taxon[i] == hidden and parent[i] >= 0:
                at -= parent[i] == node + 1 and to[at - 1] == ord(",")
                continue
            if word[i - base] >= 0:
                offset = word_start[word[i - base]]
                width = word_start[word[i - base] + 1] - offset
                memcpy(to + at, cython.address(words[offset]), width)
                at += width
            elif support.shape[0] and isfinite(support[i]):
                at += _number(to + at, support[i], SUPPORT_DIGITS)
            if length.shape[0] and isfinite(length[i]):
                to[at] = ord(":")
                at += 1 + _number(to + at + 1, length[i], LENGTH_DIGITS)
            if parent[i] < 0:
                to[at], to[at + 1] = ord(";"), ord("\n")
                at += 2
            elif parent[i] != node + 1:
                to[at] = ord(",")
                at += 1
    return np.asarray(text)[:at]
