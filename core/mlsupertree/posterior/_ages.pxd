cimport cython

from mlsupertree._types cimport DoubleTable, Ints, IntTable, Word, WordTable
from mlsupertree.trees._traversal cimport Ancestry


@cython.final
cdef class Ages:
    cdef int num_words
    cdef WordTable held
    cdef IntTable ancestor
    cdef Ancestry sources
    cdef DoubleTable evidence
    cdef double stray, drawn, excess
    cdef Ints seen
    cdef long long work

    cdef inline int witness(self, int a, int b) noexcept nogil
    cdef inline double ratio(self, int witness, double age) noexcept nogil
    cdef void merge(self, int into, int a, int b, int within) noexcept nogil
    cdef double passing(self, int s, int a, int b, double age) noexcept nogil
    cdef double joining(self, int s, int a, double low, double high, double age, Word random) noexcept nogil
