cimport cython

from mlsupertree._types cimport Bytes, ConstInts, Ints, Longs, Word, Words


@cython.final
cdef class Frontiers:
    cdef ConstInts above, first_edge
    cdef Words lists, hashes, made_for
    cdef Ints left, right, length, room, pins, latest, pending, merged, waiting
    cdef Longs num_tips
    cdef Bytes ready
    cdef object tips
    cdef long long held, capacity
    cdef bint complete

    cdef void define(self, int slot, int a, int b) noexcept nogil
    cdef int adopt(self, int slot, Frontiers whole, int other) except -1 nogil
    cdef void set_complete(self, bint complete) noexcept nogil
    cdef int* fetch(self, int slot) except NULL nogil
    cdef int recall(self, int slot) except -1 nogil
    cdef void note(self, int slot, Word made_for) noexcept nogil
    cdef int merge(self, int slot) except -1 nogil
    cdef int gather(self, int slot) except -1 nogil
    cdef int close(self, int count) noexcept nogil
    cdef int store(self, int slot, const int* edges, int count) except -1 nogil
    cdef int reserve(self, long long count) except -1 nogil
    cdef void drop(self, int slot) noexcept nogil
    cdef void trim(self) noexcept nogil
