cimport cython

from mlsupertree._types cimport ConstBytes, ConstDoubles, ConstInts, ConstLongs, Doubles, Ints


@cython.final
cdef class BranchWeights:
    cdef ConstLongs start
    cdef ConstInts parent, taxon
    cdef ConstDoubles given, length
    cdef ConstBytes by_length
    cdef bint nearby
    cdef Doubles support, decay, half_decay
    cdef Ints children
    cdef readonly bint decays

    cdef void fill(self, Py_ssize_t gene) noexcept nogil
    cdef void fill_nearby(self, Py_ssize_t gene) noexcept nogil
