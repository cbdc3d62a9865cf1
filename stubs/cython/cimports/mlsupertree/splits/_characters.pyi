from typing import Any, TypeAlias

import cython

from mlsupertree.splits._characters import Characters as Characters
from mlsupertree.splits._characters import DenseCharacters as DenseCharacters
from mlsupertree.splits._characters import answer as answer
from mlsupertree.splits._characters import gather as gather
from mlsupertree.splits._characters import tally as tally

Tally: TypeAlias = Any

def unite(into: cython.p_ulonglong, one: cython.p_ulonglong, other: cython.p_ulonglong) -> None: ...
def note_leaf(seen: cython.p_ulonglong, leaf: cython.p_ulonglong) -> None: ...
