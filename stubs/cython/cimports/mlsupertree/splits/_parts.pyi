from dataclasses import dataclass
from typing import Any, TypeAlias

import cython

from mlsupertree.splits._parts import Parts as Parts

class Entry:
    block: int
    count: int
    words: cython.p_ulonglong

@dataclass
class Part:
    source: int
    count: int
    size: int
    entries: cython.pointer[Entry]

class State:
    size: int
    num_taxa: int
    num_entries: int
    parts: cython.pointer[Part]
    entries: cython.pointer[Entry]
    part_room: int
    entry_room: int

FourParts: TypeAlias = cython.pointer[cython.pointer[Part]]
FourBlocks: TypeAlias = cython.pointer[cython.p_ulonglong]
FourPlaces: TypeAlias = cython.pointer[int]

def seek(items: cython.pointer[Any], width: int, low: int, end: int, key: int) -> int: ...
