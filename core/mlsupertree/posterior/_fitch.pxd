# Joins the blocks of two subtrees, as _votes.py describes them.

from mlsupertree._types cimport Word


cdef inline void unite(Word* out, Word* a, Word* b) noexcept nogil:
    cdef Word outside = a[0] | b[0], inside = a[1] | b[1], zero = a[2] | b[2], one = a[3] | b[3]
    out[0], out[1], out[2], out[3] = outside, inside, zero & ~one, one & ~zero
