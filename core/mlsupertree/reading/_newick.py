"""Scans one Newick tree at a time into postorder arrays, without recursion."""

from __future__ import annotations

from typing import Any

import cython
import numpy as np
from cython.cimports.libc.math import NAN, floor, isfinite
from cython.cimports.libc.string import memcmp, memcpy, strcspn
from cython.cimports.mlsupertree._types import ConstBytes, Doubles, Ints, Word, WordTable, scramble
from numpy.typing import NDArray

from mlsupertree.trees.tree import Columns

# Where a tree's support values were found, as bits. Key `i` has the bit `IN_KEY << i`.
IN_LABEL = cython.declare(cython.int, 1)
IN_PARTS = cython.declare(cython.int, 2)
IN_BRACKETS = cython.declare(cython.int, 4)
IN_DOTTED = cython.declare(cython.int, 8)  # a label such as .12
AFTER_FRACTION = cython.declare(cython.int, 16)  # In a/b, a is no whole number.
AFTER_PERCENT = cython.declare(cython.int, 32)  # In a/b/c, b is above 1.
IN_KEY = cython.declare(cython.int, 64)
# The same, visible from Python.
LABELLED, SEVERAL, BRACKETED, DOTTED, KEYED = IN_LABEL, IN_PARTS, IN_BRACKETS, IN_DOTTED, IN_KEY
FRACTION_FIRST, PERCENT_BETWEEN = AFTER_FRACTION, AFTER_PERCENT

# Of a branch's values, that of the lowest rank is its support. Key `i` has rank `i`.
LABEL_RANK = cython.declare(cython.int, 100)
NO_RANK = cython.declare(cython.int, 200)

# What a byte can be. The end of the text reads as a control character.
LETTER = cython.declare(cython.int, 0)
SPACE = cython.declare(cython.int, 1)
LINE_END = cython.declare(cython.int, 2)
OTHER = cython.declare(cython.int, 3)

# A slot of the table of labels has a hash above the label's position plus 1, and then the start of
# its text, so that finding a label usually reads one line of the cache.
SLOT_WORDS = cython.declare(cython.int, 4)
SLOT_TEXT = cython.declare(cython.int, 24)  # bytes

CLASS = cython.declare(cython.uchar[256])  # type: ignore[misc, valid-type]
POWER = cython.declare(cython.longdouble[28])  # type: ignore[misc, valid-type]


def _fill_tables() -> None:
    for byte in range(256):
        CLASS[byte] = OTHER if byte < 32 or byte == 127 or chr(byte) in "(),:;[]" else LETTER
    CLASS[ord(" ")] = CLASS[ord("\t")] = SPACE
    CLASS[ord("\n")] = LINE_END
    POWER[0] = 1
    for exponent in range(1, 28):
        POWER[exponent] = POWER[exponent - 1] * 10


_fill_tables()


class Fault(Exception):
    """Its arguments are a cause and the offset at which it was met."""


class TooManyLabels(Exception):
    """The tips have more labels than `most_labels`."""


@cython.final
@cython.cclass
class Scanner:
    """Gathers trees end to end. A tip's `label` is a position in `labels`, quotes included.

    Support is read from the first of `keys` that a branch's annotations hold, else from its
    label, else from a number in brackets. Of `a/b/c` it takes part `part`, or the last if 0.
    """

    labels = cython.declare(list, visibility="readonly")
    captions = cython.declare(set, visibility="readonly")  # interior labels that are not numbers
    size = cython.declare(cython.longlong, visibility="readonly")
    found = cython.declare(cython.int, visibility="readonly")  # in the latest tree
    closed = cython.declare(cython.longlong, visibility="readonly")  # just past its last ")"
    most_labels = cython.declare(cython.int, visibility="public")  # 0 for any number
    # If it is given a list: each interior node whose label holds a name, and that name.
    clade_names = cython.declare(object, visibility="public")
    keys: list[bytes]
    part: cython.int
    text: bytes
    data: ConstBytes
    end: cython.longlong
    parent: Ints
    label: Ints
    length: Doubles
    support: Doubles
    stack: Ints
    slots: WordTable
    forgotten: cython.int
    number: cython.double
    value: cython.double
    rank: cython.int
    kind: cython.int

    def __init__(self, keys: list[bytes], part: int) -> None:
        self.labels, self.captions = [], set()
        self.keys, self.part = keys, part
        self.parent, self.label = np.empty(0, np.int32), np.empty(0, np.int32)
        self.length, self.support = np.empty(0), np.empty(0)
        self.stack = np.empty(64, np.int32)
        self.forget()
        self.load(b"")

    def load(self, text: bytes) -> None:
        """Takes up UTF-8 text whose lines end in a line feed."""
        self.text, self.end = text, len(text)
        self.data = np.frombuffer(text, np.uint8)

    def forget(self) -> None:
        """Gives labels met from now on new positions, for they may have a new meaning."""
        self.slots = np.zeros((64, SLOT_WORDS), np.uint64)
        self.forgotten = len(self.labels)

    def columns(self) -> Columns:
        """The parent, label, length and support of every node so far."""
        return (
            np.asarray(self.parent)[: self.size],
            np.asarray(self.label)[: self.size],
            np.asarray(self.length)[: self.size],
            np.asarray(self.support)[: self.size],
        )

    @property
    def capacity(self) -> int:
        return self.parent.shape[0]

    def reserve(self, needed: int) -> None:
        if needed > self.parent.shape[0]:
            capacity = max(needed, 2 * self.parent.shape[0], 64)
            self.parent = _widened(self.parent, self.size, capacity)
            self.label = _widened(self.label, self.size, capacity)
            self.length = _widened(self.length, self.size, capacity)
            self.support = _widened(self.support, self.size, capacity)

    def scan(self, offset: cython.longlong) -> int:
        """Adds the tree at `offset`, and returns where it ends, before any semicolon."""
        first = self.size
        try:
            return self.tree(offset)
        except (Fault, TooManyLabels):
            self.size = first
            raise

    def scan_lines(
        self, offset: cython.longlong, most: int, ends: list[int], found: list[int]
    ) -> int:
        """Adds up to `most` trees, while each is all of a line and has no comment.

        Appends each tree's `size` and `found`, and returns where the first other line starts.
        """
        for _ in range(most):
            if self.at(offset) != ord("("):
                break
            line = cython.cast(cython.p_char, self.text) + offset
            stop: cython.longlong = offset + strcspn(line, b";[\n")
            if self.at(stop) != ord(";") or self.at(stop + 1) != ord("\n"):
                break
            first = self.size
            try:
                whole = self.tree(offset) == stop
            except (Fault, TooManyLabels):
                whole = False
            if not whole:
                self.size = first
                break
            ends.append(self.size)
            found.append(self.found)
            offset = stop + 2
        return offset

    @cython.cfunc
    @cython.exceptval(-1, check=False)
    def tree(self, i: cython.longlong) -> cython.longlong:
        first: cython.longlong = self.size
        depth: cython.longlong = 0
        child: cython.int
        self.found = 0
        self.stack[0] = -1
        while True:
            i = self.skip(i)
            if self.at(i) == ord("("):
                depth += 1
                if depth == self.stack.shape[0]:
                    self.stack = _widened(self.stack, depth, 2 * depth)
                self.stack[depth] = -1
                i += 1
                continue
            stop = self.name(i)
            if stop == i:
                empty = self.at(i) == ord(",") or self.at(i) == ord(")") or self.at(i) == ord(":")
                raise Fault("unnamed" if empty else self.obstacle(i), i)
            self.add(self.intern(i, stop))
            self.closed = stop
            i = self.branch(stop, False, depth == 0)
            while True:
                # Until its parent is known, a node points to its elder sibling.
                self.parent[self.size - 1] = self.stack[depth]
                self.stack[depth] = cython.cast(cython.int, self.size - 1 - first)
                if depth == 0:
                    return i
                if self.at(i) == ord(","):
                    i += 1
                    break
                if self.at(i) != ord(")"):
                    raise Fault(self.obstacle(i), i)
                child = self.stack[depth]
                while child >= 0:
                    elder = self.parent[first + child]
                    self.parent[first + child] = cython.cast(cython.int, self.size - first)
                    child = elder
                depth -= 1
                self.add(-1)
                self.closed = i + 1
                i = self.branch(i + 1, True, depth == 0)

    @cython.cfunc
    def obstacle(self, i: cython.longlong) -> str:
        if i >= self.end:
            return "truncated"
        if self.at(i) == ord(";"):
            return "unclosed"
        if self.at(i) == ord("(") or CLASS[self.at(i)] == LETTER:
            return "comma"
        return "unexpected"

    @cython.cfunc
    @cython.inline
    @cython.exceptval(check=False)
    def at(self, i: cython.longlong) -> cython.uchar:
        return self.data[i] if i < self.end else 0

    @cython.cfunc
    @cython.inline
    @cython.exceptval(-1, check=False)
    def add(self, label: cython.int) -> cython.int:
        if self.size == self.parent.shape[0]:
            self.reserve(self.size + 1)
        self.label[self.size] = label
        self.length[self.size] = NAN
        self.support[self.size] = NAN
        self.size += 1
        return 0

    @cython.cfunc
    @cython.inline
    @cython.exceptval(-1, check=False)
    def skip(self, i: cython.longlong) -> cython.longlong:
        """Past blanks and comments."""
        while True:
            if SPACE <= CLASS[self.at(i)] <= LINE_END:
                i += 1
            elif self.at(i) == ord("["):
                i = self.comment(i)
            else:
                return i

    @cython.ccall
    @cython.exceptval(-1, check=False)
    def comment(self, start: cython.longlong) -> cython.longlong:
        """Past the comment that opens at `start`. Comments nest."""
        depth: cython.longlong = 0
        for i in range(start, self.end):
            depth += (self.data[i] == ord("[")) - (self.data[i] == ord("]"))
            if depth == 0:
                return i + 1
        raise Fault("comment", start)

    @cython.cfunc
    @cython.inline
    @cython.exceptval(check=False)
    def is_mark(self, i: cython.longlong) -> cython.bint:
        """PAML marks branches with `#1` and clades with `$1`."""
        return (self.at(i) == ord("#") or self.at(i) == ord("$")) and (
            ord("0") <= self.at(i + 1) <= ord("9")
        )

    @cython.cfunc
    @cython.inline
    @cython.exceptval(check=False)
    def word(self, i: cython.longlong) -> cython.longlong:
        while CLASS[self.at(i)] == LETTER:
            i += 1
        return i

    @cython.cfunc
    @cython.exceptval(-1, check=False)
    def name(self, start: cython.longlong) -> cython.longlong:
        """Past a label: quoted, or words on one line."""
        quote = self.at(start)
        i: cython.longlong = start + 1
        if quote == ord("'") or quote == ord('"'):
            while self.at(i) != quote or self.at(i + 1) == quote:
                if self.at(i) < 32 and self.at(i) != ord("\t"):
                    raise Fault("quote", start)
                i += 2 if self.at(i) == quote else 1
            return i + 1
        stop = self.word(start)
        while CLASS[self.at(stop)] == SPACE:
            i = stop
            while CLASS[self.at(i)] == SPACE:
                i += 1
            if CLASS[self.at(i)] != LETTER or self.is_mark(i) or self.at(i) == ord("'"):
                break
            stop = self.word(i)
        return stop

    @cython.cfunc
    @cython.exceptval(-1, check=False)
    def branch(
        self, i: cython.longlong, interior: cython.bint, root: cython.bint
    ) -> cython.longlong:
        """Reads all that follows a tip's name or a ")": a label, a length and comments."""
        labelled: cython.bint = not interior
        measured: cython.bint = False
        awaited: cython.bint = False
        line_end: cython.longlong = -1
        self.rank = NO_RANK
        while True:
            byte = self.at(i)
            if byte == ord(":") and not measured:
                labelled = measured = awaited = True
                line_end = -1
                i += 1
            elif CLASS[byte] == SPACE:
                i += 1
            elif CLASS[byte] == LINE_END:
                line_end = i if line_end < 0 else line_end
                i += 1
            elif root and line_end >= 0 and not awaited and byte != ord(";"):
                return line_end  # A tree without its semicolon: what follows is the next one's.
            elif byte == ord("["):
                stop = self.comment(i)
                if interior:
                    self.annotations(i + 1, stop - 1)
                i = stop
            elif CLASS[byte] != LETTER:
                break
            elif awaited:
                i = self.measure(i)
                awaited = False
                line_end = -1
            elif self.is_mark(i):
                i = self.word(i)
            elif not labelled:
                stop = self.name(i)
                self.caption(i, stop)
                labelled = True
                i = stop
            else:
                break
        if self.rank < NO_RANK and not root:
            self.support[self.size - 1] = self.value
            self.found |= self.kind
        return i

    @cython.cfunc
    @cython.exceptval(-1, check=False)
    def measure(self, start: cython.longlong) -> cython.longlong:
        if self.at(start) == ord("{"):
            return self.history(start)
        i = self.decimal(start)
        if i == start or (CLASS[self.at(i)] == LETTER and not self.is_mark(i)):
            i = self.word(start)
            if self.text[start:i].lstrip(b"+-").lower() in (b"nan", b"na", b"inf", b"infinity"):
                return i
            raise Fault("length", start)
        whole = self.number
        if self.at(i) == ord(",") and whole == floor(whole) and b"." not in self.text[start:i]:
            stop = self.decimal(i + 1)
            follows: cython.bint = self.at(stop) == ord(",") or self.at(stop) == ord(")")
            if stop > i + 1 and follows:
                raise Fault("decimal-comma", start)
        if isfinite(whole):
            self.length[self.size - 1] = whole
        return i

    @cython.cfunc
    @cython.exceptval(-1, check=False)
    def history(self, start: cython.longlong) -> cython.longlong:
        """Reads SIMMAP's `{state,time:state,time}`, whose times add up to the length."""
        i = start
        total: cython.double = 0
        while self.at(i) != ord("}"):
            comma = self.name(i + 1)
            i = self.decimal(comma + 1) if self.at(comma) == ord(",") else comma
            if i <= comma + 1 or (self.at(i) != ord(":") and self.at(i) != ord("}")):
                raise Fault("a SIMMAP branch must read {state,time:state,time}", start)
            total += self.number
        self.length[self.size - 1] = total if isfinite(total) else NAN
        return i + 1

    @cython.cfunc
    @cython.cdivision(True)
    @cython.exceptval(-1, check=False)
    def decimal(self, start: cython.longlong) -> cython.longlong:
        """Past the number at `start`, if there is one, which goes to `number`."""
        digits: Word = 0
        exponent: cython.longlong = 0
        power: cython.longlong = 0
        point: cython.bint = False
        i: cython.longlong = start + (self.at(start) == ord("-") or self.at(start) == ord("+"))
        first = i
        chars = cython.cast(cython.p_const_uchar, cython.cast(cython.p_char, self.text))
        while i < self.end:  # The inner loop ends at the NUL that follows any bytes object.
            run = i
            while ord("0") <= chars[i] <= ord("9") and digits >> 60 == 0:  # room for another
                digits = digits * 10 + (chars[i] - ord("0"))
                i += 1
            exponent -= (i - run) * point
            if ord("0") <= chars[i] <= ord("9"):
                exponent += 1 - point
            elif chars[i] == ord(".") and not point:
                point = True
            else:
                break
            i += 1
        if i - first == point:
            return start
        if self.at(i) | 32 == ord("e"):
            j: cython.longlong = i + 1 + (self.at(i + 1) == ord("-") or self.at(i + 1) == ord("+"))
            negative: cython.bint = self.at(i + 1) == ord("-")
            while ord("0") <= self.at(j) <= ord("9"):
                power = min(power * 10 + self.at(j) - ord("0"), 100_000_000)
                j += 1
                i = j
            exponent += -power if negative else power
        if digits >> 53 == 0 and -23 < exponent <= 0:  # Both are exact as doubles.
            exact: cython.double = digits / cython.cast(cython.double, POWER[-exponent])
            self.number = -exact if self.at(start) == ord("-") else exact
            return i
        if -28 < exponent < 28 and cython.sizeof(cython.longdouble) > 8:
            wide: cython.longdouble = digits
            wide = wide * POWER[exponent] if exponent >= 0 else wide / POWER[-exponent]
            rounded: cython.double = cython.cast(cython.double, wide)
            # Rounding twice is safe except near the midpoint of two doubles.
            if cython.cast(cython.double, wide + (wide - rounded) * 0.0625) == rounded:
                self.number = -rounded if self.at(start) == ord("-") else rounded
                return i
        self.number = float(self.text[start:i])
        return i

    @cython.cfunc
    @cython.exceptval(-1, check=False)
    def caption(self, start: cython.longlong, stop: cython.longlong) -> cython.int:
        """Reads an interior node's label, such as `95`, `'95:Aves'` or `'[pp1=0.9]'`."""
        quote = self.at(start)
        if quoted := quote == ord("'") or quote == ord('"'):
            start, stop = start + 1, stop - 1
            if self.at(start) == ord("["):
                return self.annotations(start + 1, stop - 1)
        kind = IN_DOTTED if self.at(start) == ord(".") else IN_LABEL
        numeric = self.offer(start, stop, LABEL_RANK, kind)
        if not numeric:
            self.captions.add(self.text[start:stop])
        if self.clade_names is not None:
            name = self.text[start:stop].partition(b":")[2] if numeric else self.text[start:stop]
            mark = bytes([quote])
            if name := (name.replace(2 * mark, mark) if quoted else name).strip():
                self.clade_names.append((self.size - 1, name.decode(errors="replace")))
        return 0

    @cython.cfunc
    @cython.exceptval(-1, check=False)
    def offer(
        self, i: cython.longlong, stop: cython.longlong, rank: cython.int, kind: cython.int
    ) -> cython.int:
        """Takes `a` or `a/b/c` as the branch's support, unless it has a value of better rank.

        Returns whether the text has that form.
        """
        parts: cython.int = 0
        chosen: cython.double = NAN
        last: cython.double
        numeric: cython.bint = False
        form: cython.int = 0
        i += self.at(i) == ord('"')
        if stop - i > 4 and self.at(i) == ord("N") and self.holds(i, b"Node"):
            i = self.decimal(i + 4)  # IQ-TREE's Node3/95
            i += self.at(i) == ord("/")
        while True:
            while i < stop and (CLASS[self.at(i)] == SPACE or self.at(i) == ord('"')):
                i += 1
            past: cython.longlong = self.decimal(i)
            last = NAN
            if past > i:
                numeric = True
                last = self.number
                past += self.at(past) == ord("%")
            elif self.at(i) == ord("N") and self.at(i + 1) == ord("A"):
                past += 2
            else:
                past += self.at(i) == ord("-") or self.at(i) == ord("*") or self.at(i) == ord("?")
            i = past
            while i < stop and (CLASS[self.at(i)] == SPACE or self.at(i) == ord('"')):
                i += 1
            parts += 1
            if parts == self.part:
                chosen = last
            if i >= stop or self.at(i) != ord("/"):
                break
            form |= IN_PARTS
            if parts == 1 and last != floor(last):
                form |= AFTER_FRACTION
            elif parts > 1 and last > 1:
                form |= AFTER_PERCENT
            i += 1
        if not numeric or (i < stop and self.at(i) != ord(":")):
            return False
        # Several numbers in brackets are lengths, one for each class of IQ-TREE's GHOST model.
        if rank < self.rank and (parts == 1 or kind != IN_BRACKETS):
            self.value = last if parts == 1 or self.part == 0 else chosen
            self.rank = rank
            self.kind = kind | form
        return True

    @cython.cfunc
    @cython.exceptval(-1, check=False)
    def annotations(self, i: cython.longlong, stop: cython.longlong) -> cython.int:
        """Reads a comment's text: a bare number, or `key=value` pairs."""
        key: bytes
        self.offer(i, stop, LABEL_RANK + 1, IN_BRACKETS)
        while i < stop:
            while i < stop and (self.at(i) <= 32 or ord("%") <= self.at(i) <= ord("&")):
                i += 1
            start = i
            equals: cython.longlong = -1
            braces: cython.longlong = 0
            quoted: cython.bint = False
            while i < stop:
                byte = self.at(i)
                quoted ^= byte == ord('"')
                if not quoted:
                    braces += (byte == ord("{")) - (byte == ord("}"))
                    if braces <= 0 and (byte == ord(",") or ord(":") <= byte <= ord(";")):
                        break
                    if byte == ord("=") and equals < 0:
                        equals = i
                i += 1
            width = equals - start
            while width > 0 and self.at(start + width - 1) == ord(" "):
                width -= 1
            for rank in range(len(self.keys) if width > 0 else 0):
                key = self.keys[rank]
                if len(key) == width and self.holds(start, key):
                    self.offer(equals + 1, i, rank, IN_KEY << rank)
            i += 1
        return 0

    @cython.cfunc
    @cython.inline
    @cython.exceptval(-1, check=False)
    def holds(self, start: cython.longlong, text: bytes) -> cython.bint:
        chars = cython.cast(cython.p_char, text)
        return bool(memcmp(cython.address(self.data[start]), chars, len(text)) == 0)

    @cython.cfunc
    @cython.exceptval(-1, check=False)
    def intern(self, start: cython.longlong, stop: cython.longlong) -> cython.int:
        known: bytes
        label: cython.int
        chars, count = cython.address(self.data[start]), stop - start
        mark: Word = _hash(chars, count)
        mask: Word = self.slots.shape[0] - 1
        slot: Word = mark & mask
        while self.slots[slot, 0]:
            text = cython.cast(cython.p_uchar, cython.address(self.slots[slot, 1]))
            if self.slots[slot, 0] >> 32 == mark:
                label = cython.cast(cython.int, self.slots[slot, 0] & 0x7FFFFFFF) - 1
                if count < SLOT_TEXT:
                    if text[count] == 0 and memcmp(chars, text, count) == 0:
                        return label
                else:
                    known = self.labels[label]
                    if len(known) == count and self.holds(start, known):
                        return label
            slot = (slot + 1) & mask
        label = len(self.labels)
        if 0 < self.most_labels <= label - self.forgotten:
            raise TooManyLabels
        self.labels.append(self.text[start:stop])
        self.slots[slot, 0] = mark << 32 | (label + 1)
        memcpy(cython.address(self.slots[slot, 1]), chars, min(count, SLOT_TEXT))
        if 2 * (label - self.forgotten) > self.slots.shape[0]:
            self.slots = _doubled(self.slots)
        return label


@cython.cfunc
def _doubled(old: WordTable) -> WordTable:
    new: WordTable = np.zeros((2 * old.shape[0], SLOT_WORDS), np.uint64)
    mask: Word = new.shape[0] - 1
    for row in range(old.shape[0]):
        if old[row, 0]:
            slot: Word = old[row, 0] >> 32 & mask
            while new[slot, 0]:
                slot = (slot + 1) & mask
            memcpy(cython.address(new[slot, 0]), cython.address(old[row, 0]), 8 * SLOT_WORDS)
    return new


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _hash(chars: cython.p_const_uchar, count: cython.longlong) -> Word:
    """Of 32 bits."""
    value: Word = 0
    for i in range(count):
        value = (value ^ chars[i]) * cython.cast(Word, 0x1E3779B97F4A7C15)
    return scramble(value) >> 32


def _widened(column: object, used: int, capacity: int) -> NDArray[Any]:
    old = np.asarray(column)
    new = np.empty(capacity, old.dtype)
    new[:used] = old[:used]
    return new
