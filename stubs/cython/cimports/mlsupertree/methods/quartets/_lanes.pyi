from mlsupertree.methods.quartets._lanes import Lanes as Lanes
