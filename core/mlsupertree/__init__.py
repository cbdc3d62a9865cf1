"""One tree from many: supertrees, and species trees from gene trees.

Each name is loaded on first use, so that importing the package costs nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from mlsupertree.version import VERSION as __version__

# A public name stands twice: here for type checkers, and in `_MODULES`. A test compares them.
if TYPE_CHECKING:
    from mlsupertree.actions.check import Check as Check
    from mlsupertree.actions.check import check as check
    from mlsupertree.actions.compare import Comparison as Comparison
    from mlsupertree.actions.compare import compare as compare
    from mlsupertree.actions.consistency import Consistency as Consistency
    from mlsupertree.actions.consistency import consistency as consistency
    from mlsupertree.actions.gene_trees import GeneTrees as GeneTrees
    from mlsupertree.actions.gene_trees import gene_trees as gene_trees
    from mlsupertree.actions.infer import infer as infer
    from mlsupertree.actions.mrp_matrix import MatrixResult as MatrixResult
    from mlsupertree.actions.mrp_matrix import mrp_matrix as mrp_matrix
    from mlsupertree.actions.result import Supertree as Supertree
    from mlsupertree.actions.score import score as score
    from mlsupertree.actions.simulate import Simulation as Simulation
    from mlsupertree.actions.simulate import simulate as simulate
    from mlsupertree.actions.species_tree import SpeciesTree as SpeciesTree
    from mlsupertree.actions.species_tree import species_tree as species_tree
    from mlsupertree.errors import InputError as InputError
    from mlsupertree.errors import OptionError as OptionError
    from mlsupertree.errors import OutputError as OutputError
    from mlsupertree.errors import SupertreeError as SupertreeError
    from mlsupertree.reading import Newick as Newick
    from mlsupertree.search.monitor import Monitor as Monitor
    from mlsupertree.table import Table as Table
    from mlsupertree.tree import Tree as Tree

_MODULES = {
    "Consistency": "actions.consistency",
    "GeneTrees": "actions.gene_trees",
    "Check": "actions.check",
    "Comparison": "actions.compare",
    "InputError": "errors",
    "MatrixResult": "actions.mrp_matrix",
    "Monitor": "search.monitor",
    "Newick": "reading",
    "OptionError": "errors",
    "OutputError": "errors",
    "SpeciesTree": "actions.species_tree",
    "Simulation": "actions.simulate",
    "Supertree": "actions.result",
    "SupertreeError": "errors",
    "Table": "table",
    "Tree": "tree",
    "consistency": "actions.consistency",
    "gene_trees": "actions.gene_trees",
    "check": "actions.check",
    "compare": "actions.compare",
    "infer": "actions.infer",
    "mrp_matrix": "actions.mrp_matrix",
    "score": "actions.score",
    "simulate": "actions.simulate",
    "species_tree": "actions.species_tree",
}

if not TYPE_CHECKING:
    __all__ = ["__version__", *_MODULES]

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)

    def __dir__() -> list[str]:
        return __all__
