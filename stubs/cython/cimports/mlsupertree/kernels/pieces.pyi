from mlsupertree.kernels.pieces import Pieces as Pieces
