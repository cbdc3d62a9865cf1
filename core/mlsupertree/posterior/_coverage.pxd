cimport cython

from mlsupertree._types cimport Doubles, DoubleTable, Ints, Word, WordTable


@cython.final
cdef class Coverage:
    cdef int num_words, largest
    cdef WordTable held
    cdef Ints size
    cdef DoubleTable missed
    cdef Doubles shape
    cdef long long work

    cdef void merge(self, int into, int a, int b) noexcept nogil
    cdef void step(self, int s, int u, int a, int b, double* logs) noexcept nogil
