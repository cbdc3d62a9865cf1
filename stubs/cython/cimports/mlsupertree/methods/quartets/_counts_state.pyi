import cython

PAIRED: int
DOUBTED: int
TRIPLES: int
STATE: int
X: int
Y: int
Z: int
XX: int
XX_DOUBTED: int
YZ: int
YZ_DOUBTED: int
XX_Y: int
XX_Z: int
YZ_X: int
PAIR_STATE: int
DOUBT: int
OUTSIDE: int
VALUES: int
OUTSIDE_PAIRS: int
PAIRS: int
SPECIATION: int
SHARE: int
TAGS: int
TOP: int
EDGES: int
END: int
NO_LANE: int
KEY_SIDE: int
KEY_JOIN: int
ALL: int
ZERO: int
WORK: int
CHECKSUM: int
ENTRY: int

def prefetch(address: object) -> None: ...
def decay_of(values: cython.p_double, join: int, edge: int, share: float) -> float: ...

class Tip:
    gene: int
    node: int
    backing: int
    def __init__(self, gene: int, node: int, backing: int) -> None: ...

class Lists: ...
