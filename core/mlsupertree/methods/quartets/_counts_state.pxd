# What the quartet kernels share. The offsets are constants, which the C compiler can fold.
# The last of each group is a size.

cimport cython

cdef enum:  # a subtree's state: see the table in _counts.py
    PAIRED = 4, DOUBTED = 10, TRIPLES = 16, STATE = 28

cdef enum:  # its state in counting xx'|yz: the masses of tips, of pairs and of resolved triples
    X, Y, Z, XX, XX_DOUBTED, YZ, YZ_DOUBTED, XX_Y, XX_Z, YZ_X, PAIR_STATE

cdef enum:  # a row of `Genes.values`, which begins with the masses of the two children
    DOUBT = 2, OUTSIDE = 3, VALUES = 4

cdef enum:  # a row of `Genes.pairs`, which begins with the pairs of the two children
    OUTSIDE_PAIRS = 4, PAIRS = 6

cdef enum:  # a row of `Genes.tags`
    SPECIATION, SHARE, TAGS

cdef enum:  # An edge is `EDGES * join + side`, and `TOP` is the side of a gene's first tip.
    TOP = 2, EDGES = 4, END = 0x7FFFFFFF

cdef enum:  # A key is an edge and then three bits of lane, so these shifts give its side and join.
    NO_LANE = 4, KEY_SIDE = 3, KEY_JOIN = 5

cdef enum:  # `result`, after the three pairings: the mass of all quartets, and a cell that stays 0
    ALL = 3, ZERO = 4

cdef enum:  # an entry of the memo in _criterion.py, which begins with three scores of two words
    WORK = 6, CHECKSUM = 7, ENTRY = 8

cdef struct Tip:  # a taxon in one gene, in _cherries.py
    int gene
    int node
    int backing  # how many of the gene's tips cherries have made it from

cdef struct Lists:  # the frontiers of four lanes
    int* edges[4]
    int length[4]

cdef extern from * nogil:
    void prefetch "__builtin_prefetch"(const void*)


@cython.cdivision(True)
cdef inline double decay_of(const double* values, Py_ssize_t join, int edge, double share) noexcept nogil:
    """Of the branch above a join: what is left of its mass at its parent. That spares a column."""
    cdef double mass = (values[VALUES * join] + values[VALUES * join + 1]) * share
    return values[VALUES * (edge >> 2) + (edge & 1)] / (mass if mass > 1e-300 else 1)
