cimport cython

from mlsupertree._types cimport Word, WordTable


@cython.final
cdef class Tally:
    cdef WordTable rows
    cdef Py_ssize_t used

    cdef inline Word* row(self, Word key) noexcept nogil
    cdef int add(self, Word key) except -1 nogil
