"""What Galaxy's forms add to the declared options and outputs: labels and datatypes."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Field:
    label: str
    choices: Mapping[str, str] = field(default_factory=dict)  # Any other shows its own name.
    format: str = "txt,data"
    help: str | None = None  # where the command's help speaks of the command line
    pattern: tuple[str, str] | None = None  # what text must match, and the message if it does not
    multiple: bool = False
    required: bool = False
    without: tuple[str, ...] = ()  # the choices that this command cannot run
    value: float | None = None  # what a required number starts as


@dataclass(frozen=True)
class Dataset:
    """For an output whose kind and title do not say all."""

    label: str = ""
    format: str = ""
    formats: tuple[str, Mapping[str, str]] = ("", {})  # by the value of a parameter
    suffix: str | None = None
    named_by: str = ""  # the table that names its trees, and goes with it to the next tool
    filter: str = ""  # of one that is written with the main output


TREES, TABLE = "@TREE_FORMATS@", "@TABLE_FORMATS@"

WEIGHTINGS = {
    "auto": "auto: nearby, if the trees have support or lengths",
    "none": "none: all count alike",
    "support": "support: by support values",
    "length": "length: by branch lengths",
    "hybrid": "hybrid: by support values and branch lengths",
    "nearby": "nearby: well supported quartets of near relatives count most",
}
SUPPORTS = {
    "auto": "auto: the probability, or the bootstrap if there is one",
    "probability": "probability: that the branch is true",
    "agreement": "agreement: the share of the deciding source trees that have it",
    "bootstrap": "bootstrap: from 100 replicates, unless you set their number",
}

# By option, or by "OPTION of COMMAND" where that command's is another.
FIELDS = {
    "criterion": Field(
        "Criterion",
        {
            "ml": "ml: maximum-likelihood supertree",
            "bayes": "bayes: Bayesian supertree",
            "mrp": "mrp: matrix representation with parsimony",
            "mrl": "mrl: matrix representation with likelihood",
        },
    ),
    "metric": Field(
        "Distance between trees",
        {
            "rf": "rf: Robinson-Foulds",
            "quartet": "quartet: quartets",
            "triplet": "triplet: rooted triplets, which take the root from the source trees",
            "nni": "nni: nearest-neighbour interchanges",
            "spr": "spr: subtree prunings and regraftings",
            "tbr": "tbr: tree bisections and reconnections",
        },
    ),
    "weighting": Field("Weights within each tree", WEIGHTINGS),
    "copies": Field(
        "Several tips of one species are",
        {
            "auto": "auto: decide from the trees",
            "individuals": "individuals",
            "paralogs": "paralogs: members of a gene family",
        },
    ),
    "beta": Field("Beta"),
    "exact_likelihood": Field("Use the exact likelihood"),
    "distance_effort": Field("Effort for each distance"),
    "rooted": Field("The source trees are rooted"),
    "outgroup": Field(
        "Outgroup",
        help="One taxon, or several with commas between them. If you leave this empty, the tree is "
        "unrooted unless it is dated.",
    ),
    "weights": Field(
        "Weights of the trees",
        format=TABLE,
        help="One number on each line, or a table of trees' names and weights. If it has a "
        "header, the weights are headed weight.",
    ),
    "one_vote_per": Field(
        "What has one vote",
        {
            "study": "study: a tree, or a whole MCMC sample",
            "file": "file: all the trees of a dataset, such as bootstrap replicates",
            "tree": "tree: every tree, sampled or not",
        },
    ),
    "groups": Field("Groups of studies that share data", format=TABLE),
    "largest_group": Field("Keep the largest set of overlapping trees"),
    "burnin": Field("Burn-in"),
    "min_support": Field("Least support, in percent"),
    "support_field": Field("Which value is the support"),
    "support_scale": Field("Full support"),
    "rename": Field(
        "Taxa to rename or drop",
        format=TABLE,
        help="A table with an old and a new name in each row, such as Corvus_corvax,Corvus_corax. "
        "An empty new name drops the taxon, and several new names make a polytomy.",
    ),
    "map": Field("Species of each individual or gene", format=TABLE),
    "taxon_pattern": Field("Pattern of the taxon in a tip's name"),
    "multi_copy": Field("Allow several tips of one taxon"),
    "taxonomy": Field("Taxonomy", format=f"{TABLE},newick,nhx,nex"),
    "rank": Field("Rank of the tips"),
    "fold": Field("Rank to fold the pictures to"),
    "complete": Field("Add the taxonomy's other species"),
    "ranked": Field(
        "Earlier studies beat later ones",
        help="Each source tree beats all later ones together, as in the Open Tree of Life. The "
        "trees must be rooted. Give their order by a list collection, or by weights, the heaviest "
        "first.",
    ),
    "calibrations": Field(
        "Calibrations",
        format=TABLE,
        help="A table with a clade's name or two of its tips in each row, and then its age, or "
        "its least and greatest age, such as Felis_catus,Canis_lupus,55,65.",
    ),
    "dates": Field(
        "Source trees in units of time",
        {
            "auto": "auto: recognise dated trees",
            "yes": "yes: any whose tips line up",
            "no": "no: none",
        },
    ),
    "gene_flow_fdr": Field("False discovery rate of gene flow"),
    "prune_outliers": Field(
        "Remove outlying tips",
        help="Remove each tip whose branch is far too long, or whose place lineage sorting cannot "
        "explain, from its own tree before going on.",
    ),
    "clades": Field("Clades to count votes on", format=TABLE),
    "strong_support": Field("Support of a strong vote, in percent"),
    "bar_branches": Field(
        "Branches whose quartets are drawn",
        help="Their names in the table of branches, such as b3,b7. The default is the branches of "
        "the clades, or else the doubtful ones.",
    ),
    "seed": Field("Seed"),
    "effort": Field("Search effort"),
    "time_limit": Field(
        "Time limit in seconds",
        help="Stop the search after this long, and give the best tree so far. A run that is "
        "stopped in this way cannot be repeated exactly.",
    ),
    "start": Field("Starting tree", format=TREES),
    "constraint": Field("Constraint tree", format=TREES),
    "runs": Field("Independent runs"),
    "support": Field(
        "Labels of the branches", SUPPORTS, help="The table of branches has a column for each kind."
    ),
    "support of score": Field(
        "Labels of the branches",
        SUPPORTS | {"auto": "auto: the probability"},
        help="agreement is the quickest, because it needs no sample of trees.",
        without=("bootstrap",),
    ),
    "collapse": Field(
        "Least support in the result",
        help="From 0 to 1. Branches with a lower label are contracted.",
    ),
    "num_samples": Field(
        "Number of trees to draw from the posterior",
        help="To get them, select that further output too.",
    ),
    "bootstrap": Field("Bootstrap replicates"),
    "bootstrap_effort": Field("Effort for each replicate"),
    "ties": Field(
        "Look for equally good trees",
        help="Gives those trees, their consensus and a table of the unstable taxa.",
    ),
    "max_ties": Field("Most equally good trees to list"),
    "consensus_method": Field(
        "Consensus",
        {"strict": "strict", "majority-minus": "majority-minus: for ml with rf only"},
    ),
    "weighting of species-tree": Field("Weights of quartets", WEIGHTINGS),
    "lengths": Field(
        "Units of branch lengths",
        {
            "auto": "auto: the gene trees' own, if they have lengths",
            "input": "input: the gene trees' own",
            "coalescent": "coalescent: coalescent units",
        },
    ),
    "tree of score": Field("Tree to score", format=TREES, required=True, help="From any program."),
    "tree of place": Field("Published tree", format=TREES, required=True),
    "keep_lengths": Field("Keep the tree's branch lengths"),
    "candidates": Field("Rival trees", format=TREES, multiple=True),
    "clade": Field(
        "Clade",
        help="The taxa of a clade to test, separated by commas. The best trees with and without "
        "it are sought, and join any rival trees.",
    ),
    "resamples": Field("Resamples"),
    "format": Field(
        "Format",
        {
            "nexus": "NEXUS, for PAUP* and MrBayes",
            "phylip": "PHYLIP, for RAxML and IQ-TREE",
            "tnt": "TNT",
            "fasta": "FASTA",
            "csv": "CSV, for R",
        },
    ),
    "coding": Field("Coding", {"baum-ragan": "Baum-Ragan", "purvis": "Purvis"}),
    "support_weights": Field("Weight the columns by support"),
    "repeat_columns": Field("Repeat columns in place of weights"),
    "plain_names": Field("Use plain names"),
    "method": Field(
        "Method",
        {
            "logdet-nj": "logdet-nj: log-det distances and neighbour joining",
            "logdet-quartets": "logdet-quartets: log-det distances and Q*",
            "parsimony": "parsimony: two-state parsimony",
            "cfn-ml": "cfn-ml: two-state maximum likelihood",
        },
    ),
    "data_type": Field(
        "Type of data",
        {"auto": "Detect", "dna": "DNA", "protein": "Protein", "binary": "Binary"},
    ),
    "full_names": Field("Keep whole FASTA headers"),
    "tree": Field(
        "True tree",
        format=TREES,
        required=True,
        help="The coalescent needs a rooted tree with lengths in coalescent units.",
    ),
    "taxa": Field(
        "Number of taxa", required=True, value=20, help="The tree is a Yule tree of rate 1."
    ),
    "scale": Field("Scale of the branch lengths"),
    "model": Field(
        "Model",
        {
            "coalescent": "coalescent: gene trees with incomplete lineage sorting",
            "exponential": "exponential: trees with Robinson-Foulds error",
            "cfn": "cfn: two-state characters on the true tree",
            "coalescent-cfn": "coalescent-cfn: two-state characters on gene trees",
        },
    ),
    "rooted of simulate": Field("Rooted trees"),
    "rooted of consistency": Field("Rooted trees"),
    "sites": Field("Sites"),
    "mutation_rate": Field("Mutation rate"),
    "duplication": Field("Rate of duplication"),
    "loss": Field("Rate of loss"),
    "transfer": Field("Rate of transfer"),
    "subsets": Field("Subsets of taxa", format=TABLE),
    "subsets_from": Field("Trees whose taxon sampling is copied", format=TREES),
    "missing": Field("Probability that a taxon is missing"),
    "count": Field("Number of draws"),
    "experiment": Field(
        "Experiment",
        {
            "custom": "custom: your own tree and model",
            "mrp": "mrp: MRP and the RF median converge on a wrong tree",
            "lineage-sorting": "lineage-sorting: the commonest gene tree misleads",
            "long-branch": "long-branch: parsimony joins long branches",
        },
    ),
    "estimators": Field(
        "Estimators", multiple=True, help="With none chosen, the experiment's own are run."
    ),
    "sizes": Field(
        "Sample sizes", pattern=("^[0-9, ]*$", "Give whole numbers, such as 10,100,1000")
    ),
    "replicates": Field("Replicates"),
    "target": Field("Target share of true trees"),
}

# Where a method takes only some of an option's choices
CHOICES_OF_CASE = {("weighting", method): ("none", "support") for method in ("rf", "mrp")}

# By "OUTPUT of COMMAND".
DATASETS = {
    "output of infer": Dataset("supertree"),
    "output of species-tree": Dataset("species tree"),
    "output of score": Dataset("annotated tree"),
    "output of check": Dataset(named_by="sources"),
    "output of gene-trees": Dataset(named_by="table"),
    "output of consistency": Dataset("table"),
    "output of mrp-matrix": Dataset(
        format="nex",
        formats=("format", {"phylip": "phylip", "tnt": "txt", "fasta": "fasta", "csv": "csv"}),
    ),
    "column_weights of mrp-matrix": Dataset(
        filter="format in ('phylip', 'fasta', 'csv') and not matrix['repeat_columns']"
    ),
    "name_table of mrp-matrix": Dataset(suffix=""),  # It has no header to take names from.
    "output of simulate": Dataset(
        format="nhx", formats=("process.model", {"cfn": "phylip", "coalescent-cfn": "phylip"})
    ),
}
# The further outputs that a form starts with, by name or by "OUTPUT of COMMAND".
SELECTED = {
    "summary",
    "plot",
    "branches",
    "sources",
    "taxa",
    "similar_names",
    "table",
    "true_tree",
    "placements of place",
}


def field_of(command: str, name: str) -> Field | None:
    return FIELDS.get(f"{name} of {command}") or FIELDS.get(name)
