"""The method's options, and what it adds to a result."""

from mlsupertree.methods.method import Method
from mlsupertree.search.objective import Objective
from mlsupertree.trees.profile import Profile


class MRL(Method):
    criterion = "mrl"
    help = "the likeliest tree for those characters, under a two-state model."
    sentence = (
        "matrix representation with likelihood (@nguyen2012): the likelihood, under the symmetric "
        "two-state model, of one binary character for each split of each source tree"
    )
    stored_as = "mrl", "MatrixLikelihood"

    def objective(self, profile: Profile) -> Objective:
        from mlsupertree.methods.mrl.objective import MatrixLikelihood

        return MatrixLikelihood(profile)


METHODS = (MRL,)
