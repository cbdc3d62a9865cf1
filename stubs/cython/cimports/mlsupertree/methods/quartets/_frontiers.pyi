from mlsupertree.methods.quartets._frontiers import Frontiers as Frontiers
