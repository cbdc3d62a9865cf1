"""The methods that give one annotated tree."""

from typing import Any

from q2_types.tree import NewickFormat, Phylogeny, Rooted, Unrooted
from qiime2.plugin import TypeMatch

import mlsupertree
from mlsupertree import InputError
from q2_mlsupertree import results
from q2_mlsupertree.arguments import reading, rooting
from q2_mlsupertree.declarations import files_of, method_citations, options_of
from q2_mlsupertree.fields import (
    BESIDE_RECORD,
    RECORD,
    TREES,
    options,
    table_output,
    tree_input,
    tree_options,
    tree_outputs,
    trees_output,
)
from q2_mlsupertree.messages import warn
from q2_mlsupertree.signatures import REQUIRED, Function, Output, action

# Of concordance factors, dates, votes on clades, and false discovery rates
_ANNOTATIONS = ("minh2020", "gernhard2008", "tamura2018", "sayyari2018b", "benjamini1995")
CRITERIA = (*method_citations(), *_ANNOTATIONS)
COALESCENT = (
    *method_citations("quartet"),
    *_ANNOTATIONS,
    *("sayyari2016", "sayyari2018", "zhang2022", "zhang2020", "willson2022", "tabatabaee2025"),
    "allman2022",
)


@action(
    "method",
    "Infer a supertree",
    [TREES, *tree_options("infer")],
    tree_outputs("tree", "The supertree, with support and any branch lengths."),
    (*CRITERIA, "cotton2007", "redelings2017", "aberer2013", "binindaemonds2001"),
)
def infer(**given: Any) -> tuple[Any, ...]:
    """Finds the binary tree on all taxa that agrees best with overlapping source trees.

    By default that is the weighted Robinson-Foulds median, which is the maximum-likelihood
    supertree if the model's normalising constant is held fixed. The search is exact for few taxa,
    and heuristic beyond.
    """
    return _run(mlsupertree.infer, **given)


@action(
    "method",
    "Infer a species tree from gene trees",
    [TREES._replace(description="The gene trees."), *tree_options("species-tree")],
    tree_outputs("tree", "The species tree, with local posterior probabilities as support."),
    COALESCENT,
)
def species_tree(**given: Any) -> tuple[Any, ...]:
    """Finds the tree that agrees with the greatest weight of the gene trees' quartets.

    This is a consistent estimate under incomplete lineage sorting. With `root` 'inputs' it counts
    rooted triplets. The search is exact for few taxa, and heuristic beyond.
    """
    return _run(mlsupertree.species_tree, **given)


@action(
    "method",
    "Score and annotate a tree",
    [
        TREES,
        tree_input("tree", options_of("score")["tree"].help, REQUIRED),
        *tree_options("score", without=["tree"]),
    ],
    tree_outputs("scored_tree", "The tree, with support and branch lengths from the source trees."),
    CRITERIA,
)
def score(**given: Any) -> tuple[Any, ...]:
    """Scores a tree from any program against the source trees. The score is in the record.

    Taxa that are not in both the tree and the source trees are pruned. The tree's own root is
    kept only with `root` 'inputs'.
    """
    return _run(mlsupertree.score, **given)


_AS_GIVEN = TypeMatch([Rooted, Unrooted])


@action(
    "method",
    "Add new samples to a published tree",
    [
        TREES._replace(description="The gene trees, which hold the new samples."),
        tree_input("tree", options_of("place")["tree"].help, REQUIRED)._replace(
            type=Phylogeny[_AS_GIVEN]
        ),
        *options("place", without=["tree"]),
    ],
    [
        Output(
            "extended_tree", Phylogeny[_AS_GIVEN], NewickFormat, "The tree with the new samples."
        ),
        table_output("placements", "Each sample's likeliest branches, with their probabilities."),
        RECORD,
    ],
    method_citations("quartet"),
)
def place(trees: Any, **given: Any) -> tuple[Any, ...]:
    """Adds each taxon of the gene trees that the published tree lacks, on its likeliest branch.

    The published taxa keep their relationships, their root and the distances between them.
    """
    result = mlsupertree.place(trees, **reading(trees, given))
    placements = results.table(result.write_placements)
    return results.phylogeny(result.newick), placements, results.record(result)


@action(
    "method",
    "Test rival trees, or the monophyly of a clade",
    [TREES, *options("compare")],
    [
        table_output("tests", "For each rival tree, its score and its p-values."),
        table_output("scores", "For each source tree, its score on each rival."),
        trees_output("compared_trees", "The rival trees, named as in the tables."),
        RECORD._replace(description=RECORD.description + " It has the scores for CONSEL."),
    ],
    (*method_citations(), "shimodaira2002"),
)
def compare(trees: Any, **given: Any) -> tuple[Any, ...]:
    """Runs the KH, SH, AU and winning-sites tests, with the source trees as the observations.

    Give `candidates`, or a `clade` to compare the best trees with and without it, or both.
    """
    result = mlsupertree.compare(trees, **reading(trees, given))
    return (
        results.table(result.write),
        results.table(result.write_scores),
        results.tree_set(results.named(result.table["tree"], result.newick)),
        results.record(result, without=("scores", "compared_trees")),
    )


def _run(
    function: Function,
    trees: Any,
    votes: bool,
    plots: bool,
    plot_formats: list[str] | None,
    **given: Any,
) -> tuple[Any, ...]:
    result = function(trees, **rooting(reading(trees, given)))
    if given["root"] == "dates" and not result.rooted:
        raise InputError("no-dates", "`root` 'dates' needs dated source trees, and there are none.")
    if given["root"] == "none" and result.rooted:
        warn("The tree is dated, and so has a root. For a Phylogeny[Rooted], give `root` 'dates'.")
    files = files_of(result.summary["command"])
    without = {*BESIDE_RECORD, *["votes"] * (not votes)}
    if not plots and not plot_formats:
        without |= {name for name, file in files.items() if file.kind == "plot"}
    without |= {*["phylogram"] * (not (result.tree.length > 0).any())}
    writers = {}
    if result.extended_trees is not None:
        names = result.sources["tree"]
        writers["extended_trees"] = results.named(names, result.extended_trees.newick)
    return (
        results.phylogeny(result.newick),
        results.table(result.write_branches),
        results.table(result.write_sources),
        results.record(result, without, writers, plot_formats),
    )
