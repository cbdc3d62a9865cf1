"""The method's options, and what it adds to a result."""

from mlsupertree.methods.by_support import SplitMethod
from mlsupertree.methods.quartets.method import WeightingOptions
from mlsupertree.search.objective import Objective
from mlsupertree.trees.profile import Profile


class MRP(SplitMethod):
    criterion = "mrp"
    help = "the most parsimonious tree, with their splits as characters."
    groups = (WeightingOptions,)
    sentence = (
        "matrix representation with parsimony (@baum1992; @ragan1992): the weighted parsimony "
        "length of one binary character for each split of each source tree"
    )
    stored_as = "splits", "Parsimony"

    def objective(self, profile: Profile) -> Objective:
        from mlsupertree.methods.mrp.objective import Parsimony

        return Parsimony(profile, self.factors(profile))


METHODS = (MRP,)
