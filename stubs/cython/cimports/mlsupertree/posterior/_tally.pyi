from mlsupertree.posterior._tally import Tally as Tally
