from mlsupertree.kernels.criterion import Criterion as Criterion
