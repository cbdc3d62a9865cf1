import cython

HAS_0: int
HAS_1: int
FIT_0: int
FIT_1: int
BLOCK: int
ENTRY: int

def unite(into: cython.p_ulonglong, one: cython.p_ulonglong, other: cython.p_ulonglong) -> None: ...
