"""What the plot and the report both show of a result."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mlsupertree.annotation.rooting import place_root
from mlsupertree.diagnostics.occupancy import Studies
from mlsupertree.notes import Notes
from mlsupertree.report.layout import are_latin, printable
from mlsupertree.splits.concordance import Verdict
from mlsupertree.trees import surgery
from mlsupertree.trees.spans import first_nodes
from mlsupertree.trees.sums import clade_sizes, subtree_sums
from mlsupertree.trees.tree import NULL, Tree

if TYPE_CHECKING:
    from mlsupertree.commands.supertree import Supertree

# From Okabe and Ito's palette, which colour-blind readers can tell apart.
COLOURS = ("#0072b2", "#f0b429", "#d55e00", "#c4c8cd")
SLICES = ("agree", "favour the main rival", "conflict otherwise", "leave it open")
WEAK = 0.5  # Below this, a branch is more likely false than true.
SURE = 0.995  # Greater support is shown as 1.
_SUPPORTS = {
    "bootstrap": ("bootstrap support", "the share of the bootstrap replicates that have it"),
    "probability": ("posterior probability", "the probability that the branch is true"),
    "pp1": ("local posterior probability", "the probability of the branch against its two rivals"),
    "agreement": ("agreement", "the share of the deciding trees that have it, by weight"),
}


class Support(NamedTuple):
    values: NDArray[np.float64]  # by row of the branch table
    name: str
    meaning: str = ""

    @classmethod
    def of(cls, result: Supertree) -> Support:
        """The tree's labels, or what they would be if it had any."""
        columns, kind = result.topology.branch_columns, result.fields["support"]
        local = "pp1" if kind == "probability" else kind
        key = next(key for key in (kind, local, *_SUPPORTS) if key in columns)
        name, meaning = _SUPPORTS[key]
        values = columns[key][result.branch_nodes]
        return cls(np.where(values < SURE, values, np.ceil(values)), name, f"{meaning}.")


class Flow(NamedTuple):
    """An event of gene flow. A node is `NULL` if its branch is folded away or contracted."""

    name: str
    recipient: int
    donor: int
    directed: bool


@dataclass(frozen=True, eq=False)
class Scene:
    """`branch` gives each node of `tree` its row in the branch table, or `NULL`.

    `counts` are of studies, by row and `Verdict`. `shares` is by row and slice; a row sums to 1, or
    to 0 if no source tree of any weight is decisive.
    """

    tree: Tree
    rooted: bool
    branch: NDArray[np.int64]
    counts: NDArray[np.float64]
    shares: NDArray[np.float64]
    commoner: NDArray[np.intp]  # by row, the `Verdict` of the rival that has more weight
    pie_title: str
    support: Support
    bootstrap: NDArray[np.float64] | None = None  # by row, if it was run and is not the support
    time: str = ""  # the title of a dated tree's axis
    added: frozenset[str] = frozenset()  # the taxa that only the taxonomy has
    holder: NDArray[np.int32] | None = None  # in a folded tree, the taxon that shows each real one
    flows: tuple[Flow, ...] = ()
    shows_counts: bool = True  # in a plot; of genes, the pies say enough

    @classmethod
    def of(cls, result: Supertree, intervals: bool = False) -> Scene:
        """A dated tree has the node column "age", and with `intervals` "lower" and "upper"."""
        rows = np.full(result.topology.num_nodes, NULL)
        rows[result.branch_nodes] = np.arange(len(result.branch_nodes))
        tree = replace(result.topology, branch_columns={"row": rows, "node": np.arange(len(rows))})
        time, ages = "", {}
        if (dating := result.dating) is not None:
            time = "Age, relative to the root's" if dating.relative else "Time before the present"
            ages = dict(zip(("lower", "upper"), dating.intervals, strict=True)) if intervals else {}
        tree = result.shown(tree, **ages) if result.rooted else _centred(result.shown(tree))
        tree = tree if result.rooted else result.named(tree)
        branch, support = tree.branch_columns["row"], Support.of(result)
        bootstrap = result.topology.branch_columns.get("bootstrap")
        if support.name == _SUPPORTS["bootstrap"][0]:
            bootstrap = None
        top = np.flatnonzero(tree.parent == tree.num_nodes - 1)
        if len(top) == 2 and branch[top[0]] == branch[top[1]]:  # The root halves one branch.
            branch[top[np.argmax(clade_sizes(tree)[top])]] = NULL

        added, holder = frozenset[str](), None
        if known := result.classification:
            added = frozenset(compress(known.taxa, known.added))
        if known and known.folded_to:
            from mlsupertree.taxonomy.folding import folded

            tree, holder = folded(known, tree, known.folded_to)
            branch = tree.branch_columns["row"]

        weights = result.profile.weights
        votes = result.verdicts.weights(weights / (weights.max() or 1))[result.branch_nodes]
        rivals = np.sort(votes[:, [Verdict.RIVAL_1, Verdict.RIVAL_2]])
        other = rivals[:, 0] + votes[:, Verdict.CONFLICTS]
        slices = np.column_stack(
            [votes[:, Verdict.AGREES], rivals[:, 1], other, votes[:, Verdict.UNRESOLVED]]
        )
        studies = Studies.of(result.profile)
        sources, totals = studies.plural(result.SOURCE_NOUN), np.bincount(studies.of_tree, weights)
        weighted = not np.allclose(totals, totals.max(), atol=0)
        total = slices.sum(axis=1, keepdims=True)
        return cls(
            tree,
            result.rooted,
            branch,
            result.verdicts.weights(result.profile.shares)[result.branch_nodes].round(6),
            slices / np.where(total > 0, total, 1),
            Verdict.RIVAL_1 + (votes[:, Verdict.RIVAL_2] > votes[:, Verdict.RIVAL_1]),
            f"{sources.capitalize()}{', by weight,' * weighted} that",
            support,
            None if bootstrap is None else bootstrap[result.branch_nodes],
            time,
            added,
            holder,
            _flows(result, tree),
            "pp1" not in result.topology.branch_columns,
        )

    @classmethod
    def plain(cls, tree: Tree, support_name: str) -> Scene:
        """A tree as it hangs, with no values on its branches."""
        branch, none = np.full(tree.num_nodes, NULL), np.zeros((0, len(SLICES)))
        support = Support(np.zeros(0), support_name)
        return cls(tree, True, branch, none, none, np.zeros(0, np.intp), "", support)

    @cached_property
    def size(self) -> NDArray[np.int64]:
        """The number of taxa below each node, folded or not."""
        if self.holder is None:
            return clade_sizes(self.tree)
        counts = np.bincount(self.holder, minlength=len(self.tree.taxa) + 1)
        return subtree_sums(self.tree, counts[self.tree.taxon]).astype(np.int64)

    @cached_property
    def is_group(self) -> NDArray[np.bool_]:
        """Marks the tips that stand for folded groups."""
        return self.tree.taxon >= len(self.tree.taxa if self.holder is None else self.holder)

    @cached_property
    def clade_names(self) -> list[str]:
        """One for each node, or "". A genus is left to the names of its species."""
        tree = self.tree
        if "name" not in tree.node_columns:
            return [""] * tree.num_nodes
        example = (tree.taxa[taxon] for taxon in tree.taxon[first_nodes(tree.parent)].tolist())
        return [
            "" if not name or tip.replace("_", " ").startswith(f"{name} ") else self.label(name)
            for name, tip in zip(tree.node_columns["name"], example, strict=True)
        ]

    @cached_property
    def italic(self) -> bool:
        return are_latin(self.tree.taxa[: None if self.holder is None else len(self.holder)])

    def label(self, name: str) -> str:
        return printable(name.replace("_", " ") if self.italic else name) + "*" * (
            name in self.added
        )

    @property
    def has_lengths(self) -> bool:
        return bool((self.tree.length > 0).any())

    @property
    def stars(self) -> str:
        shown = not self.added.isdisjoint(self.tree.tip_names)
        return "Only the taxonomy has a taxon with a star. " * shown

    @property
    def rooting(self) -> str:
        return "" if self.rooted else "The tree is unrooted, and is drawn from its centre."


def _flows(result: Supertree, tree: Tree) -> tuple[Flow, ...]:
    if (found := result.gene_flow_found) is None:
        return ()
    shown = {node: at for at, node in enumerate(tree.branch_columns["node"][:-1].tolist())}
    return tuple(
        Flow(
            row["event"], shown.get(one, NULL), shown.get(two, NULL), row["direction"] != "unknown"
        )
        for row, (one, two) in zip(found.table, found.nodes, strict=True)
    )


def _centred(topology: Tree) -> Tree:
    """The tree hung so that it is shallowest."""
    steps = replace(topology, length=np.ones(topology.num_nodes))
    middle = place_root(steps, {"outgroup": (), "midpoint": True}, Notes())
    assert middle is not None
    tree = surgery.reroot(topology, middle.node)
    # A two-way root would look meant, so the larger child takes its place.
    root = tree.num_nodes - 1
    top = np.flatnonzero(tree.parent == root)
    kept, gone = top[np.argsort(clade_sizes(tree)[top], kind="stable")]
    length = tree.length.copy()
    length[kept] += length[gone]
    parent = np.where(tree.parent == gone, root, tree.parent)
    columns = parent - (parent > gone), tree.taxon, length, tree.support
    rows = {name: np.delete(column, gone) for name, column in tree.branch_columns.items()}
    parent, taxon, length, support = (np.delete(column, gone) for column in columns)
    return Tree(tree.taxa, parent, taxon, length, support, branch_columns=rows)
