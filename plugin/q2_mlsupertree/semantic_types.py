"""The plugin's own semantic types. Single trees and alignments have those of q2-types."""

from typing import Any

from q2_types.tree import Phylogeny, Rooted, Unrooted
from qiime2.plugin import Properties, SemanticType

TreeSet = SemanticType("TreeSet")
AlignmentSet = SemanticType("AlignmentSet")
MRPMatrix = SemanticType("MRPMatrix")
SupertreeTable = SemanticType("SupertreeTable")
SupertreeRecord = SemanticType("SupertreeRecord")

ANY_TREE = Phylogeny[Rooted | Unrooted]
ROOTED_RECORD = SupertreeRecord % Properties("rooted")


def table_of(rows: str) -> Any:
    """The type of a table, with a property that says what its rows are."""
    return SupertreeTable % Properties(rows)
