from mlsupertree.methods.quartets._branches import BranchWeights as BranchWeights
