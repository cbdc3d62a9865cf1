from mlsupertree.kernels.ancestry import Ancestry as Ancestry
from mlsupertree.kernels.ancestry import sort_ints as sort_ints
