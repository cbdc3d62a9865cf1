from typing import Any, TypeAlias

import cython

from mlsupertree.splits._characters import Characters as Characters
from mlsupertree.splits._characters import DenseCharacters as DenseCharacters
from mlsupertree.splits._characters import gather as gather

Tally: TypeAlias = Any

def note_leaf(seen: cython.p_ulonglong, leaf: cython.p_ulonglong) -> None: ...
