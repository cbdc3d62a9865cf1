cimport cython

from mlsupertree._types cimport Ints, Longs
from mlsupertree.methods.quartets._frontiers cimport Frontiers


@cython.final
cdef class Lanes:
    cdef readonly Frontiers sets
    cdef Longs keys, spare
    cdef Ints tops, begin, end
    cdef int count

    cdef int line_up(self, const int* slots, int num_lanes, bint covering) except -1 nogil
    cdef void find_genes(self, Py_ssize_t total, int wanted) noexcept nogil
