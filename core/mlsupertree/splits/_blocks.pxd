# The words of a block in _characters.py, its size, and the size of a walk's entry for a block.

from mlsupertree._types cimport Word

cdef enum:
    HAS_0, HAS_1, FIT_0, FIT_1, BLOCK, ENTRY


cdef inline void unite(Word* into, Word* one, Word* other) noexcept nogil:
    """The block of the subtree that joins two others."""
    cdef Word has_0 = one[HAS_0] | other[HAS_0], has_1 = one[HAS_1] | other[HAS_1]
    cdef Word zero = one[FIT_0] | other[FIT_0], unit = one[FIT_1] | other[FIT_1]
    into[HAS_0], into[HAS_1], into[FIT_0], into[FIT_1] = has_0, has_1, zero & ~unit, unit & ~zero
