cimport cython

from mlsupertree._types cimport Ints, Word, Words

# The key of each comes first, for `seek`.
ctypedef struct Entry:
    int block
    int count
    Word words[4]

ctypedef struct Part:
    int source
    int count
    int size
    Entry* entries

ctypedef struct State:
    int size
    int num_taxa
    Py_ssize_t num_entries
    Part* parts
    Entry* entries
    Py_ssize_t part_room
    Py_ssize_t entry_room

ctypedef Part* FourParts[4]
ctypedef Word* FourBlocks[4]
ctypedef Py_ssize_t FourPlaces[4]


@cython.final
cdef class Parts:
    cdef State* states
    cdef Py_ssize_t num_slots, num_nodes
    cdef Ints source_taxa, block_taxa
    cdef Words leaf_memory, pair_memory
    cdef Word side_0[4]

    cdef int reserve(self, Py_ssize_t slot, Py_ssize_t parts, Py_ssize_t entries) except -1 nogil
    cdef int join(self, Part* into, Part* one, Part* other, Entry* room) noexcept nogil
    cdef Py_ssize_t merge(self, Py_ssize_t into, Py_ssize_t a, Py_ssize_t b) except -1 nogil


cdef inline Py_ssize_t seek(
    void* items, Py_ssize_t width, Py_ssize_t low, Py_ssize_t end, int key
) noexcept nogil:
    """The first of some sorted items, from `low` on, whose key is not less. It gallops."""
    cdef Py_ssize_t stride = 1, half
    cdef char* base = <char*>items
    if low >= end or (<int*>(base + low * width))[0] >= key:
        return low
    while low + stride < end and (<int*>(base + (low + stride) * width))[0] < key:
        low += stride
        stride *= 4
    stride = min(stride, end - low)
    while stride > 1:
        half = stride >> 1
        low += half * ((<int*>(base + (low + half) * width))[0] < key)
        stride -= half
    return low + 1
