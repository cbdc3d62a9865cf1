from mlsupertree.kernels.interchange import Interchange as Interchange
