from mlsupertree.kernels.agreement import Agreement as Agreement
