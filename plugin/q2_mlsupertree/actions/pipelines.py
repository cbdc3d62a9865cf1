"""From marker trees, or from alignments, to one tree."""

from typing import Any

from q2_types.tree import Phylogeny, Rooted, Unrooted
from qiime2.plugin import Choices, Str, TypeMap, Visualization

import mlsupertree
from mlsupertree import InputError, OptionError
from q2_mlsupertree.actions.inputs import PHYLOGENIES, TREE_NAMES
from q2_mlsupertree.actions.sequences import DISTANCES, GENE_TREE_FIELDS, GENE_TREES
from q2_mlsupertree.actions.supertrees import COALESCENT, CRITERIA
from q2_mlsupertree.fields import (
    RECORD,
    TREE_TABLES,
    TREES,
    root,
    table_output,
    tree_options,
    trees_input,
)
from q2_mlsupertree.formats import TreeSetV1DirectoryFormat
from q2_mlsupertree.messages import listed, silenced
from q2_mlsupertree.semantic_types import ROOTED_RECORD, SupertreeRecord
from q2_mlsupertree.signatures import REQUIRED, Field, Output, action

PLUGIN = "mlsupertree"
_REPORT = Output("report", Visualization, None, "The tree, its evidence and any warnings.")
_SHARED = (
    *("outgroup", "weights", "map", "rename", "drop", "taxon_pattern", "multi_copy", "copies"),
    *("seed", "threads", "time_limit", "constraint", "bootstrap", "support"),
    *("find_outliers", "prune_outliers"),
)
_OF_TREES = ("one_vote_per", "burnin", "min_support", "support_field", "support_scale", "effort")


_OF_STUDIES = (
    *("taxonomy", "rank", "complete", "fold", "ranked", "groups", "largest_group"),
    *("dates", "calibrations", "criterion", "collapse", "num_samples", "find_rogues"),
    *("plots", "plot_formats"),
)


def _search_fields(*names: str) -> list[Field]:
    return [field for field in tree_options("species-tree") if field.name in names]


def _rooted(*choices: str) -> Field:
    return root(Str % Choices(*choices), choices)


@action(
    "pipeline",
    "Make one rooted tree for diversity analysis",
    [
        trees_input("trees", "The marker trees, as a set. Every tip needs a branch length."),
        PHYLOGENIES._replace(description="The marker trees, in place of `trees`.", default=None),
        TREE_NAMES,
        Field(
            "method",
            Str % Choices("species-tree", "supertree"),
            str,
            "species-tree: by quartets, which suits gene trees that conflict. supertree: the "
            "Robinson-Foulds median.",
            "species-tree",
        ),
        _rooted("auto", "midpoint", "outgroup", "inputs"),
        *_search_fields(*_SHARED, *_OF_TREES),
    ],
    [
        Output("tree", Phylogeny[Rooted], None, "The tree, ready for UniFrac and Faith's PD."),
        *TREE_TABLES,
        RECORD._replace(type=ROOTED_RECORD),
        _REPORT,
    ],
    ("steel2008", *COALESCENT),
)
def diversity_tree(
    ctx: Any, trees: Any, phylogenies: Any, names: Any, method: str, **options: Any
) -> tuple[Any, ...]:
    """Joins one tree for each marker gene into one tree for UniFrac.

    The tree has a two-way root, the markers' own ids, and on every branch a finite, non-negative
    length fitted to the markers' lengths. Markers without lengths are refused.
    """
    if (trees is None) == (not phylogenies) or (names and not phylogenies):
        message = "Give either `trees`, or `phylogenies` with any `names`."
        raise OptionError("bad-inputs", message)
    if trees is None:
        (trees,) = ctx.get_action(PLUGIN, "collect")(phylogenies, names=names)
    _require_lengths(trees.view(TreeSetV1DirectoryFormat))
    if method == "supertree":
        return _with_report(ctx, ctx.get_action(PLUGIN, "infer")(trees, dates="no", **options))
    search = ctx.get_action(PLUGIN, "species_tree")
    return _with_report(ctx, search(trees, lengths="input", **options))


def _require_lengths(folder: object) -> None:
    with silenced():
        markers = mlsupertree.list_trees(str(folder))
    if bare := [marker["tree"] for marker in markers if marker["tips_without_length"]]:
        raise InputError(
            "no-lengths",
            f"UniFrac and Faith's PD sum branch lengths, and some tips have none in "
            f"{listed(bare)}. Give trees with lengths, or use `infer` or `species_tree` for "
            "a topology alone.",
        )
    if not any(markers["length"]):
        message = "UniFrac and Faith's PD sum branch lengths, and no tree has one above 0."
        raise InputError("no-lengths", message)


def _with_report(ctx: Any, results: Any) -> tuple[Any, ...]:
    tree, branches, sources, record = results
    (report,) = ctx.get_action(PLUGIN, "report")(record)
    return tree, branches, sources, record, report


@action(
    "pipeline",
    "Go from studies and a taxonomy to a dated supertree",
    [
        TREES._replace(
            description="The source trees. Some are dated, or `calibrations` date them."
        ),
        *(
            field._replace(default=REQUIRED) if field.name == "taxonomy" else field
            for field in tree_options("infer")
            if field.name in (*_SHARED, *_OF_TREES, *_OF_STUDIES) and field.name != "copies"
        ),
        _rooted("dates", "inputs", "outgroup"),
    ],
    [
        Output("tree", Phylogeny[Rooted], None, "The dated tree, with support."),
        *TREE_TABLES,
        RECORD._replace(type=ROOTED_RECORD),
        _REPORT,
        Output("named_tree", Phylogeny[Rooted], None, "The same, with the names of its clades."),
        table_output("ages", "For each node, its age with a 95% interval."),
        table_output("broken_taxa", "The taxonomy's groups that are no clade.", "broken-taxa"),
    ],
    (*CRITERIA, "redelings2017"),
)
def dated_supertree(ctx: Any, trees: Any, **options: Any) -> tuple[Any, ...]:
    """Joins studies into one tree in units of time, with the clades that the taxonomy names.

    The ages come from the dated source trees and from `calibrations`. The taxonomy decides only
    what the studies leave open, and with `complete` adds the species that they lack.
    """
    results = ctx.get_action(PLUGIN, "infer")(trees, **options)
    *_, record = results
    (ages,), (broken,) = (
        ctx.get_action(PLUGIN, "get_table")(record, name) for name in ("ages", "broken-taxa")
    )
    (named,) = ctx.get_action(PLUGIN, "get_tree")(record, "named-tree")
    return *_with_report(ctx, results), named, ages, broken


# Gene trees have no roots to take.
_ROOT, _TREE, _RECORD = TypeMap(
    {
        Str % Choices("none"): (Phylogeny[Unrooted], SupertreeRecord),
        Str % Choices("auto", "outgroup", "midpoint"): (Phylogeny[Rooted], ROOTED_RECORD),
    }
)


@action(
    "pipeline",
    "Go from alignments to a species tree",
    [
        *GENE_TREE_FIELDS,
        root(_ROOT, ["none", "auto", "outgroup", "midpoint"]),
        *_search_fields(*_SHARED, "weighting", "lengths", "calibrations"),
    ],
    [
        Output("tree", _TREE, None, "The species tree, with local posterior probabilities."),
        *TREE_TABLES,
        RECORD._replace(type=_RECORD),
        _REPORT,
        GENE_TREES,
        Output("gene_tree_report", Visualization, None, "Each alignment, and any warnings."),
    ],
    (*DISTANCES, *COALESCENT),
)
def alignments_to_species_tree(ctx: Any, **options: Any) -> tuple[Any, ...]:
    """Estimates a tree from each gene's alignment, and then the species tree of those trees."""
    first = {field.name: options.pop(field.name) for field in GENE_TREE_FIELDS}
    gene_trees, _, _, record = ctx.get_action(PLUGIN, "gene_trees")(**first)
    (gene_tree_report,) = ctx.get_action(PLUGIN, "report")(record)
    search = ctx.get_action(PLUGIN, "species_tree")
    results = search(gene_trees, seed=first["seed"], threads=first["threads"], **options)
    return *_with_report(ctx, results), gene_trees, gene_tree_report
