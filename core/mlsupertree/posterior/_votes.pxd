cimport cython

from mlsupertree._types cimport Doubles, Ints, Word, Words

ctypedef double Three[3]


@cython.final
cdef class Votes:
    cdef int num_blocks, num_groups, num_lifted
    cdef Words states, occupied
    cdef Doubles displayed, saved
    cdef Ints lifted
    cdef long long work

    cdef void set_leaf(self, Py_ssize_t leaf, Py_ssize_t block, Word* state) noexcept nogil
    cdef int merge(self, Py_ssize_t into, Py_ssize_t a, Py_ssize_t b) noexcept nogil
    cdef void merge_above(self, Py_ssize_t into, Py_ssize_t a, Py_ssize_t b, Py_ssize_t node) noexcept nogil
    cdef void lift(self, Py_ssize_t s, Py_ssize_t a, Py_ssize_t b) noexcept nogil
    cdef void merge_behind(self, Py_ssize_t into, Py_ssize_t a, Py_ssize_t b) noexcept nogil
    cdef void step(self, Py_ssize_t s, Py_ssize_t u, Py_ssize_t a, Py_ssize_t b, double* logs) noexcept nogil
