"""The inputs, parameters and outputs that actions share, and what replaces the command's files."""

from collections.abc import Collection
from functools import cache, partial

from q2_types.feature_data import FeatureData, Taxonomy, TSVTaxonomyFormat
from q2_types.tree import NewickFormat, Phylogeny, Rooted, Unrooted
from qiime2 import CategoricalMetadataColumn, Metadata, NumericMetadataColumn, plugin
from qiime2.plugin import Bool, Categorical, Choices, List, MetadataColumn, Numeric, Str, TypeMap

from q2_mlsupertree.arguments import comma_lists, mapping, members, one_file, rows
from q2_mlsupertree.declarations import options_of
from q2_mlsupertree.formats import (
    PLOT_SUFFIXES,
    SupertreeRecordV1DirectoryFormat,
    SupertreeTableV1Format,
    TreeSetV1DirectoryFormat,
)
from q2_mlsupertree.messages import ROOTS
from q2_mlsupertree.semantic_types import (
    ANY_TREE,
    ROOTED_RECORD,
    SupertreeRecord,
    TreeSet,
    table_of,
)
from q2_mlsupertree.signatures import REQUIRED, Field, Output, parameter

# These name files and hosts. Artifacts replace the first, and the framework schedules work.
NOT_OFFERED = ("manifest", "scheduler", "resume")


def tree_input(name: str, description: str, default: object = None) -> Field:
    return Field(name, ANY_TREE, NewickFormat, description, default, one_file, is_input=True)


def trees_input(name: str, description: str, default: object = None) -> Field:
    view = TreeSetV1DirectoryFormat
    return Field(name, TreeSet, view, description, default, str, is_input=True)


def trees_output(name: str, description: str) -> Output:
    return Output(name, TreeSet, TreeSetV1DirectoryFormat, description)


def table_output(name: str, description: str, rows: str | None = None) -> Output:
    description += " It can be viewed as Metadata."
    return Output(name, table_of(rows or name), SupertreeTableV1Format, description)


def _names_column(name: str, description: str) -> Field:
    view = CategoricalMetadataColumn
    return Field(name, MetadataColumn[Categorical], view, description, convert=mapping)


_FOR_FILES = {
    field.name: field
    for field in (
        Field(
            "weights",
            MetadataColumn[Numeric],
            NumericMetadataColumn,
            "The weight of each tree. The ids are the names of the trees, or of their files.",
            convert=mapping,
        ),
        _names_column(
            "groups",
            "The group of each tree, with ids as for `weights`. The studies of a group share data, "
            "and so one vote.",
        ),
        Field(
            "taxonomy",
            FeatureData[Taxonomy],
            TSVTaxonomyFormat,
            "The lineage of each taxon. It names the clades, and decides what the source trees "
            "leave open.",
            convert=str,
            is_input=True,
        ),
        _names_column(
            "clades",
            "The clade of each taxon. The record counts the source trees for and against each.",
        )._replace(convert=members),
        _names_column("map", "The species of each individual or gene. The ids are tips' names."),
        _names_column("rename", "New names. The ids are the old ones; one with no value stays."),
        Field(
            "calibrations",
            plugin.Metadata,
            Metadata,
            "Date the tree by these ages, in the columns min and max, or age. Each id is a clade's "
            "name, unless the columns taxon_1 and taxon_2 give two of its tips.",
            convert=partial(rows, "clade"),
        ),
        Field(
            "subsets",
            List[Str],
            list,
            "Subsets of taxa to sample in turn, each with commas between its names.",
            convert=comma_lists,
        ),
    )
}
_ONE_TREE = ("tree", "start", "constraint")
_MANY_TREES = ("subsets_from", "candidates")
_ORDER = "A set's order is that of its files' names. `weights` give another, the heaviest first."
_DROP = Field("drop", List[Str], list, "Taxa to remove from the source trees.")
_OUTGROUP = Field("outgroup", List[Str], list, "The taxa to root on, with `root` 'outgroup'.")


@cache
def _field(command: str, name: str) -> Field:
    option = options_of(command)[name]
    if name == "ranked":
        option = option._replace(help=f"{option.help} {_ORDER}")
    if option.kind != "file":
        return parameter(name, option)
    if name in _ONE_TREE:
        return tree_input(name, option.help)
    if name in _MANY_TREES:
        return trees_input(name, option.help)
    table = Field(name, plugin.Metadata, Metadata, option.help, convert=partial(rows, "name"))
    return _FOR_FILES.get(name, table)


def options(command: str, without: Collection[str] = ()) -> list[Field]:
    """A field for each option of a command."""
    names = [name for name in options_of(command) if name not in (*NOT_OFFERED, *without)]
    fields = [_field(command, name) for name in names]
    if "rename" in names:
        fields.insert(names.index("rename") + 1, _DROP)
    return fields


# An output's type must follow from the parameters' types, and only a choice can decide it.
_ROOT, ROOTED_OR_NOT, _RECORD_TYPE = TypeMap(
    {
        Str % Choices("none"): (Phylogeny[Unrooted], SupertreeRecord),
        Str % Choices("outgroup", "dates", *ROOTS.values()): (Phylogeny[Rooted], ROOTED_RECORD),
    }
)
_PLACES = {
    "none": "it is unrooted.",
    "auto": "by gene duplications if there are any, and else where the lengths are nearest to a "
    "clock.",
    "outgroup": "on the branch of `outgroup`.",
    "midpoint": "midway along the longest path, which needs branch lengths.",
    "inputs": "take each source tree as rooted where it is written, and infer the root.",
    "dates": "where the dated source trees put it.",
}


def root(type_: object, choices: Collection[str]) -> Field:
    """The first choice is the default."""
    places = " ".join(f"{choice}: {_PLACES[choice]}" for choice in choices)
    return Field("root", type_, str, f"Where the tree's root is. {places}", next(iter(choices)))


ROOT = root(_ROOT, _PLACES)
# These outputs are large or slow, so a record has them only on request.
EXTRAS = (
    Field(
        "votes",
        Bool,
        bool,
        "Keep in the record which source trees support or oppose each branch.",
        False,
    ),
    Field("plots", Bool, bool, "Keep in the record all drawings.", False),
    Field(
        "plot_formats",
        List[Str % Choices(*PLOT_SUFFIXES)],
        list,
        "Keep the drawings in these formats only, and not in all three. For a large tree, PDF is "
        "the most useful, and PNG takes most of the time.",
    ),
)


def tree_options(command: str, without: Collection[str] = ()) -> list[Field]:
    """The fields of a command that gives one annotated tree."""
    rest = options(command, ("outgroup", *ROOTS, *without))
    return [ROOT, _OUTGROUP, *rest, *EXTRAS]


TREES = trees_input("trees", "The source trees. They may hold different taxa.", REQUIRED)
RECORD = Output(
    "record",
    SupertreeRecord,
    SupertreeRecordV1DirectoryFormat,
    "The run's summary, warnings and further results, which `report` shows.",
)
TREE_TABLES = (
    table_output(
        "branches", "For each branch, its support and the source trees for and against it."
    ),
    table_output("sources", "For each source tree, how well the tree fits it."),
)


# The outputs of those commands that are artifacts of their own, and so not in the record
BESIDE_RECORD = ("output", *(table.name for table in TREE_TABLES))


def tree_outputs(name: str, description: str) -> tuple[Output, ...]:
    tree = Output(name, ROOTED_OR_NOT, NewickFormat, description)
    return tree, *TREE_TABLES, RECORD._replace(type=_RECORD_TYPE)
