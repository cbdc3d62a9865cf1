"""The outputs of every command that gives one annotated tree."""

from mlsupertree.actions.result import Supertree
from mlsupertree.cli.command import Output

TREE_OUTPUTS: tuple[Output[Supertree], ...] = (
    Output("output", "Write the tree here, and not to standard output.", Supertree.write),
    Output(
        "summary",
        "Write the score, parameters, versions and input checksums as JSON.",
        Supertree.write_summary,
        "FILE.json",
    ),
    Output(
        "branches",
        "Write, for each branch, how many inputs support it, oppose it or cannot tell.",
        Supertree.write_branches,
        "FILE.tsv",
    ),
    Output(
        "sources",
        "Write, for each input tree, how well the tree fits it.",
        Supertree.write_sources,
        "FILE.tsv",
    ),
    Output(
        "votes",
        "Write which input trees support or oppose each branch.",
        Supertree.write_votes,
        "FILE.tsv",
    ),
)

EXTENDED_TREES = Output(
    "extended_trees",
    "Write each input completed to all taxa. Implies --extend.",
    Supertree.write_extended_trees,
    implies={"extend": True},
)
