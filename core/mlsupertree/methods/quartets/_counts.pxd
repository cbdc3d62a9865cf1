cimport cython

from mlsupertree._types cimport Doubles, DoubleTable, Ints
from mlsupertree.methods.quartets._lanes cimport Lanes


@cython.final
cdef class QuartetCounts:
    cdef Lanes lanes
    cdef Ints above, waiting
    cdef DoubleTable values, tags
    cdef bint rooted, decays, tagged
    cdef Doubles stack, result
    cdef int gene

    cdef int weigh(self, int index, bint covering) noexcept nogil
