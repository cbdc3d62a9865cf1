from mlsupertree.kernels.sector import Sector as Sector
