"""The options for reading source trees."""

from typing import Annotated, Literal, TypedDict

from mlsupertree.options import Option
from mlsupertree.reading.files import PathLike
from mlsupertree.reading.tables import TableInput


class ReadOptions(TypedDict, total=False):
    """Reading the trees"""

    rooted: Annotated[
        bool,
        Option(
            False,
            "Take each source tree as rooted where it is written, so that its root counts as data.",
        ),
    ]
    weights: Annotated[
        TableInput | None,
        Option(
            None,
            "A weight for each source tree: one number on each line, or a table of the trees' "
            "names and weights. By default each weighs 1.",
            kind="file",
        ),
    ]
    groups: Annotated[
        TableInput | None,
        Option(
            None,
            "A table of the trees' names and their groups. The studies of a group share data, so "
            "they share one vote.",
            kind="file",
        ),
    ]
    largest_group: Annotated[
        bool,
        Option(
            False,
            "If the source trees fall into sets that do not overlap, keep the set with the most "
            "taxa.",
        ),
    ]
    one_vote_per: Annotated[
        Literal["study", "file", "tree"],
        Option(
            "study",
            "What has one vote. A study is one tree, or a whole MCMC sample of MrBayes, BEAST or "
            "RevBayes. Use file for bootstrap replicates and other samples in plain Newick.",
        ),
    ]
    burnin: Annotated[
        float | None,
        Option(
            None,
            "How much to drop from the start of each sample: a share (0.25) or a percentage (25). "
            "By default, a quarter of each MCMC run that begins at its first generation.",
            0,
            99,
            "SHARE",
        ),
    ]
    map: Annotated[
        TableInput | None,
        Option(
            None,
            "A table of the species of each individual or gene, in the style of ASTER, ASTRAL or "
            "PHYLDOG.",
            kind="file",
        ),
    ]
    rename: Annotated[
        TableInput | None,
        Option(
            None,
            "A table of old and new names. An empty new name drops the taxon, and several new "
            "names turn its tip into a polytomy.",
            kind="file",
        ),
    ]
    taxon_pattern: Annotated[
        str | None,
        Option(
            None,
            "A regular expression whose first group picks the taxon out of a tip's name.",
            metavar="REGEX",
        ),
    ]
    multi_copy: Annotated[bool, Option(False, "Allow a taxon at several tips of one tree.")]
    min_support: Annotated[
        float,
        Option(
            0.0,
            "Collapse the source trees' branches whose support is below this percentage. It also "
            "serves for trees whose support runs from 0 to 1.",
            0,
            100,
            "PERCENT",
        ),
    ]
    support_field: Annotated[
        str | None,
        Option(
            None,
            "Which value is the support, if a branch has several: its position in a label such as "
            "80/95, counted from 1, or the key of an annotation. By default it is the last value, "
            "or one of the usual keys.",
            metavar="FIELD",
        ),
    ]
    support_scale: Annotated[
        float | None,
        Option(
            None,
            "The value that means full support in every tree. By default it is 1 or 100, as each "
            "tree's values suggest.",
            1,
            metavar="NUMBER",
        ),
    ]
    manifest: Annotated[
        PathLike | None,
        Option(
            None,
            "A list of further tree files. Each line has a path, or a name, a tab and a path.",
            kind="file",
        ),
    ]
