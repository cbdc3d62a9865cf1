"""The files of `infer`, `score` and `species-tree`. Each is an attribute of `Supertree`."""

from mlsupertree.annotation.support import USUAL_REPLICATES
from mlsupertree.commands.outliers import OUTLIERS
from mlsupertree.result import SUMMARY, Output

_TIES, _ROGUES = {"ties": True}, {"find_rogues": True}

TREE_OUTPUTS = (
    Output("output", "tree", "tree", "Write the tree here, and not to standard output.", "tree"),
    SUMMARY,
    Output(
        "branches",
        "table",
        "table of branches",
        "Write, for each branch, how many source trees support it, oppose it or cannot tell.",
    ),
    Output(
        "sources",
        "table",
        "table of source trees",
        "Write, for each source tree, how well the tree fits it.",
    ),
    Output(
        "votes",
        "table",
        "table of votes",
        "Write which source trees support or oppose each branch.",
    ),
    OUTLIERS,
    Output(
        "ages",
        "table",
        "table of ages",
        "Write each node's age, its 95% interval and the source trees' ages. Needs dated "
        "source trees or --calibrations.",
        missing="The tree has no ages. They need dated source trees, or --calibrations.",
    ),
    Output(
        "named_tree",
        "tree",
        "tree with named clades",
        "Write the tree with the names of clades in place of support. Needs --taxonomy.",
        needs="taxonomy",
    ),
    Output(
        "broken_taxa",
        "table",
        "table of broken taxa",
        "Write the taxonomy's groups that are not monophyletic, and the source trees against each.",
        needs="taxonomy",
    ),
    Output(
        "placements",
        "table",
        "table of taxa and their sources",
        "Write each taxon's lineage, its source trees, and whether the taxonomy added it.",
        needs="taxonomy",
    ),
    Output(
        "plot",
        "plot",
        "plot",
        "Draw the tree with concordance and conflict on each branch, as .png, .svg or .pdf.",
    ),
    Output(
        "phylogram",
        "plot",
        "phylogram",
        "Draw the tree with its branches to scale, and any ages with their intervals.",
    ),
    Output(
        "report",
        "report",
        "report",
        "Write the tree, its evidence and a methods paragraph as one HTML page.",
    ),
    Output(
        "gene_flow",
        "table",
        "table of gene flow",
        "Write the pairs of lineages that seem to have exchanged genes. Implies --find-gene-flow.",
        implies={"find_gene_flow": True},
    ),
    Output(
        "quartet_bars",
        "plot",
        "bars of quartet frequencies",
        "Draw the shares of the quartets for doubtful or chosen branches, and for their rivals.",
    ),
    Output(
        "clade_votes",
        "table",
        "table of votes on clades",
        "Write how many source trees are for and against each clade. Needs --clades.",
        needs="clades",
    ),
    Output(
        "clade_bars",
        "plot",
        "bars of votes on clades",
        "Draw how many source trees are for and against each clade. Needs --clades.",
        "clade_votes",
        needs="clades",
    ),
    Output(
        "tied_trees",
        "trees",
        "equally good trees",
        "Write the equally good trees. Implies --ties.",
        "ties.trees",
        implies=_TIES,
    ),
    Output(
        "consensus",
        "tree",
        "consensus",
        "Write the consensus of the equally good trees. Implies --ties.",
        implies=_TIES,
    ),
    Output(
        "unstable",
        "table",
        "table of unstable taxa",
        "Write the taxa whose place differs among the equally good trees. Implies --ties.",
        "ties.unstable",
        implies=_TIES,
    ),
    Output(
        "replicates",
        "trees",
        "bootstrap trees",
        "Write the tree of each bootstrap replicate. Without --bootstrap, there are 100.",
        "bootstrap.trees",
        implies={"bootstrap": USUAL_REPLICATES},
    ),
    Output(
        "samples",
        "trees",
        "trees drawn from the posterior",
        "Write trees from the posterior, with lengths. Without --num-samples, there are 100.",
        implies={"num_samples": 100},
    ),
    Output(
        "sample_consensus",
        "tree",
        "consensus of the posterior",
        "Write the tree of all splits that are more probable than not. Implies --find-rogues.",
        implies=_ROGUES,
    ),
    Output(
        "rogues",
        "table",
        "table of rogue taxa",
        "Write the rogue taxa, whose wandering blurs the consensus of the posterior. Implies "
        "--find-rogues.",
        implies=_ROGUES,
    ),
    Output(
        "pruned_consensus",
        "tree",
        "consensus without the rogue taxa",
        "Write the consensus of the posterior without the rogue taxa. Implies --find-rogues.",
        implies=_ROGUES,
    ),
    Output(
        "extended_trees",
        "trees",
        "extended trees",
        "Write each source tree completed to all taxa. Implies --extend.",
        implies={"extend": True},
    ),
)
