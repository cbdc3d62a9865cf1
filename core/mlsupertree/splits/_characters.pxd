from mlsupertree._types cimport Ints, Longs, Score, Word, Words
from mlsupertree.splits._blocks cimport FIT_0, FIT_1, HAS_0, HAS_1
from mlsupertree.splits._criterion cimport Criterion

# For each pairing, what the layers count. The order is that of `Levels`.
ctypedef struct Tally:
    long long splits[3]
    long long steps[3]
    long long branches[3]
    long long trust[3]


cdef class Characters(Criterion):
    cdef object multipliers
    cdef Score per_split, per_step, per_branch, per_trust
    cdef int num_blocks
    cdef Longs weights, usual_weight, trust
    cdef Words unusual
    cdef bint has_trust

    cdef int set_weights(self, Py_ssize_t block, int used) except -1 nogil
    cdef int fill(self, DenseCharacters sector, int* slots, int count) except -1 nogil
    cdef inline long long weigh(self, Py_ssize_t block, Word bits) noexcept nogil
    cdef inline void tally(
        self, Py_ssize_t block, Word* s, Word* u, Word* a, Word* b, Tally* counts
    ) noexcept nogil
    cdef inline void answer(self, Tally* counts, Score* support) noexcept nogil


cdef class DenseCharacters(Characters):
    cdef int num_groups, num_spans, lifted
    cdef Words states, occupied, holds, trail, trail_holds, chosen
    cdef Ints trail_length

    cdef int set_size(self, int num_characters) except -1 nogil
    cdef int clear(self, int num_leaves, int num_characters, int num_sources) except -1 nogil
    cdef int take_weights(self, Characters whole, Py_ssize_t block, Word bits, int at) except -1 nogil
    cdef inline Word* state(self, Py_ssize_t slot) noexcept nogil
    cdef inline Word* blocks_of(self, Py_ssize_t slot) noexcept nogil
    cdef inline Word* held(self, Py_ssize_t slot) noexcept nogil
    cdef int set_leaf(self, int leaf, int block, Word side_0, Word side_1) except -1 nogil
    cdef int merge(self, int into, int a, int b) except -1 nogil
    cdef int lift(self, int s) except -1 nogil
    cdef int step(self, int depth, int behind, int a, int b, Score* support) except -1 nogil
    cdef int narrow(self, Criterion whole, int* slots, int count) except -1 nogil
    cdef int fill(self, DenseCharacters sector, int* slots, int count) except -1 nogil


cdef int gather(Word* into, Word at, Word* source, Word mask, int width) except -1 nogil


cdef inline void note_leaf(Word* seen, Word* leaf) noexcept nogil:
    """The Fitch words of `seen` note a first leaf of their side, and the other two a second."""
    seen[HAS_0] |= seen[FIT_0] & leaf[FIT_0]
    seen[HAS_1] |= seen[FIT_1] & leaf[FIT_1]
    seen[FIT_0] |= leaf[FIT_0]
    seen[FIT_1] |= leaf[FIT_1]
