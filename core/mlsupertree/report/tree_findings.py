"""What a reader should look at in a tree: its doubts, and the data that cause them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from mlsupertree.annotation.support import CONFIDENT
from mlsupertree.diagnostics.occupancy import Studies
from mlsupertree.errors import counted, listed
from mlsupertree.options import flag
from mlsupertree.report.outlier_section import outlier_section
from mlsupertree.report.scene import WEAK
from mlsupertree.report.sections import MOST_ROWS, Column, Link, Section
from mlsupertree.report.viewer import Viewer
from mlsupertree.table import Table
from mlsupertree.writing.wording import cell, percent, probability

if TYPE_CHECKING:
    from mlsupertree.commands.supertree import Supertree


class Fit:
    """How each study fits the tree, as the mean of its trees. `worst` are ranked from the worst."""

    def __init__(self, result: Supertree, studies: Studies) -> None:
        counts, shares = result.split_counts, result.profile.shares
        self.own, self.contradicted = (
            np.bincount(studies.of_tree, shares * count).round(6)
            for count in (counts.own, counts.contradicted)
        )
        self.share = self.contradicted / np.where(self.own > 0, self.own, np.nan)
        self.worst = np.lexsort((-self.own, -self.share))[: np.count_nonzero(self.contradicted)]
        # A study is shown by its most typical tree.
        off = np.abs(counts.contradicted - self.contradicted[studies.of_tree])
        order = np.lexsort((off, shares == 0, studies.of_tree))
        self.tree = order[np.searchsorted(studies.of_tree[order], np.arange(len(studies)))]


class Findings:
    """`kept` marks the source trees that the page can show."""

    def __init__(
        self, result: Supertree, viewer: Viewer, studies: Studies, fit: Fit, kept: NDArray[np.bool_]
    ) -> None:
        self.result, self.viewer, self.studies, self.fit = result, viewer, studies, fit
        self.kept, self.sources = kept, studies.plural(result.SOURCE_NOUN)

    def sections(self) -> Iterator[Section]:
        result = self.result
        if len(result.branch_nodes):
            yield self._doubtful()
        if result.rogues is not None:
            yield self._rogues(result.rogues)
        if result.ties is not None:
            yield self._ties()
        if result.outliers is not None:
            index = {name: tree for tree, name in enumerate(result.profile.names)}
            yield outlier_section(
                result.outliers,
                result.fields["outliers"],
                self.viewer.taxon,
                lambda name: self._source(name, index[name]),
            )
        if result.gene_flow is not None:
            yield self._gene_flow(result.gene_flow)
        if result.clade_votes is not None:
            yield self._clades(result.clade_votes)
        if (broken := result.broken_taxa) is not None:
            yield self._taxonomy(broken)
        yield self._fit()

    def not_sought(self) -> list[str]:
        """The further tests that this analysis allows."""
        result, options = self.result, self.result.options
        tied = result.method.optimises_score and not (
            options.get("ranked") or options.get("complete")
        )
        tests = {
            "find_rogues": ("rogue taxa", result.rogues, result.method.sampled),
            "ties": ("equally good trees", result.ties, tied),
            "find_outliers": ("outlying tips", result.outliers, True),
            "find_gene_flow": (
                "gene flow",
                result.gene_flow,
                "q1" in result.topology.branch_columns,
            ),
        }
        return [
            f"{what} ({flag(name)})"
            for name, (what, found, possible) in tests.items()
            if found is None and possible and options.get(name) is False
        ]

    def _source(self, text: str, tree: int) -> Link:
        return Link(text, source=tree if self.kept[tree] else None)

    def _branch_columns(self, nodes: NDArray[np.intp]) -> list[Column]:
        viewer, scene = self.viewer, self.viewer.scene
        rows = viewer.branch[nodes]
        counts = scene.counts[rows].round(1)
        columns = [
            Column("branch", [f"b{row + 1}" for row in rows]),
            Column("taxa", [viewer.node(node) for node in nodes.tolist()]),
            Column("support", [*map(probability, viewer.support[nodes])], scene.support.meaning),
            Column("agree", counts[:, 0], f"the {self.sources} that have the branch."),
            Column(
                "conflict",
                counts[:, 1:-1].sum(axis=1),
                "those that contradict it. Both count only those with taxa in all four subtrees "
                "around the branch.",
            ),
        ]
        if scene.bootstrap is not None:
            values = [*map(probability, scene.bootstrap[rows])]
            columns.append(Column("bootstrap", values, "the share of the replicates that have it."))
        return columns

    def _weakest(self, values: NDArray[np.float64], least: float) -> NDArray[np.intp]:
        """The drawn nodes whose value, which goes by branch, is below `least`; large ones first."""
        own = np.append(values, np.nan)[self.viewer.branch]
        size = self.viewer.scene.size[self.viewer.layout.node]
        return np.lexsort((-size, own))[: np.count_nonzero(own < least)]

    def _doubtful(self) -> Section:
        support, total = self.viewer.scene.support, len(self.result.branch_nodes)
        count, nodes = (
            int(np.sum(support.values < CONFIDENT)),
            self._weakest(support.values, CONFIDENT),
        )
        if not count:
            headline = f"No branch is doubtful: the {support.name} of each reaches {CONFIDENT}."
            return Section("doubtful", "Doubtful branches", headline)
        headline = (
            f"{count:,} of {counted(total, 'branch', 'branches')} {'are' if count > 1 else 'is'} "
            f"doubtful, as the {support.name} is below {CONFIDENT}."
        )
        text = "The weakest come first. They are drawn in orange."
        if weak := int(np.sum(support.values < WEAK)):
            headline += (
                f" For {f'{weak:,} of them' if count > 1 else 'this one'}, it is below {WEAK}."
            )
        if hidden := count - len(nodes):
            headline += f" The tree has {hidden:,} of them collapsed or folded away."
        if support.name in ("posterior probability", "bootstrap support"):
            text += (
                " Support is for a clade with exactly these taxa, so a few taxa of uncertain place "
                "can make it low for a large clade that no study disputes."
            )
        if unsupported := self.result.num_unsupported:
            text += (
                f" No {self.result.SOURCE_NOUN} supports {unsupported:,} of the tree's branches on "
                "its own. These are dashed."
            )
        columns = self._branch_columns(nodes[:MOST_ROWS])
        title, links = "Doubtful branches", columns[1].cells
        return Section("doubtful", title, headline, text, columns, len(nodes), "--branches", links)

    def _rogues(self, table: Table) -> Section:
        if not len(table):
            return Section("rogues", "Rogue taxa", "No rogue taxon blurs the consensus.")
        note = "It is a rogue: its place varies so much that it hides the agreement on others."
        links = [self.viewer.taxon(name, "rogue", note) for name in table["taxon"]]
        found = self.result.fields["rogues"]
        return Section(
            "rogues",
            "Rogue taxa",
            f"{counted(len(table), 'taxon is a rogue', 'taxa are rogues')}, of uncertain place.",
            "The consensus of the sampled trees has "
            f"{counted(found['num_consensus_branches'], 'branch', 'branches')} with these taxa, "
            f"and {found['num_pruned_consensus_branches']:,} without them.",
            [
                Column("taxon", links[:MOST_ROWS]),
                Column("group", table["group"][:MOST_ROWS], "taxa of one number move together."),
                Column(
                    "gain",
                    np.round(table["gain"][:MOST_ROWS], 2),
                    "how much the summed support of the consensus rises without the group.",
                ),
            ],
            len(table),
            "--rogues",
            links,
        )

    def _ties(self) -> Section:
        ties, title = self.result.ties, "Equally good trees"
        assert ties is not None
        share = ties.share[self.result.branch_nodes]
        if not ties.finished:
            return Section("ties", title, "The search for equally good trees was cut short.")
        if not (lost := int(np.sum(share < 1))):
            return Section(
                "ties", title, f"No other tree {'is' if ties.count else 'was met that is'} as good."
            )
        note = "It is unstable: its place differs among the equally good trees."
        unstable = [self.viewer.taxon(name, "unstable", note) for name in ties.unstable["taxon"]]
        nodes = self._weakest(share, 1)
        columns = self._branch_columns(nodes[:MOST_ROWS])
        held = [*map(percent, share[self.viewer.branch[nodes[:MOST_ROWS]]])]
        count = f"Exactly {ties.count:,}" if ties.count else f"At least {len(ties.trees):,}"
        return Section(
            "ties",
            title,
            f"{count} trees are equally good. They differ in "
            f"{counted(lost, 'branch', 'branches')}, because of "
            f"{counted(len(unstable), 'unstable taxon', 'unstable taxa')}.",
            "The score cannot choose among them. Without the unstable taxa they are all one tree: "
            f"{listed(link.text for link in unstable)}.",
            [
                *columns[:2],
                Column("in ties", held, "the equally good trees that have it."),
                *columns[2:],
            ],
            len(nodes),
            "--branches",
            unstable,
        )

    def _gene_flow(self, table: Table) -> Section:
        tests = counted(self.result.fields["gene_flow"]["tests"], "test")
        if not len(table):
            return Section("gene-flow", "Gene flow", f"No sign of gene flow was found in {tests}.")
        from mlsupertree.methods.quartets.flow.findings import CAVEAT

        viewer, rows = self.viewer, [*islice(table, MOST_ROWS)]
        sides = [
            [
                self._lineage(node, row[key])
                for node, key in ((flow.recipient, "taxa_1"), (flow.donor, "taxa_2"))
            ]
            for flow, row in zip(viewer.scene.flows, rows, strict=False)
        ]
        ways = ["from 2 into 1" if row["direction"] != "unknown" else "unknown" for row in rows]
        return Section(
            "gene-flow",
            "Gene flow",
            f"{counted(len(table), 'pair of lineages shares', 'pairs of lineages share')} more "
            "genes than lineage sorting explains.",
            f"They were found in {tests}, and arcs join them on the tree. {CAVEAT}",
            [
                Column("event", [row["event"] for row in rows]),
                Column("lineage 1", [one for one, _ in sides]),
                Column("lineage 2", [two for _, two in sides]),
                Column("direction", ways),
                Column(
                    "share of genes",
                    [percent(row["share"]) for row in rows],
                    "the genes that go with the partner, and not with the tree.",
                ),
                Column(
                    "q-value",
                    [f"{row['q_value']:.1g}" for row in rows],
                    "the least false discovery rate at which the event is found.",
                ),
            ],
            len(table),
            "--gene-flow",
            [Link(f"{one.text} and {two.text}", one.node) for one, two in sides],
        )

    def _lineage(self, node: int, taxa: str) -> Link:
        """`node` is in the scene's tree. The taxa may be those on either side of its branch."""
        viewer, names = self.viewer, taxa.split(",")
        if node < 0:
            return Link(listed(map(viewer.scene.label, names)), viewer.ancestor(names))
        link = viewer.node(int(viewer.place[node]))
        inside = viewer.ancestor(names) >= viewer.place[node]
        return link if inside else Link(f"all but {link.text}", link.node)

    def _clades(self, table: Table) -> Section:
        rows = list(table)
        node_of = {f"b{row + 1}": node for node, row in enumerate(self.viewer.branch.tolist())}
        links = [Link(row["clade"], node_of.get(row["branch"])) for row in rows]
        found = Counter(row["in_tree"] for row in rows)
        strong = f"{self.result.options['strong_support']:g}%"
        meanings = {
            "taxa": "",
            "in_tree": "",
            "strongly_for": f"the {self.sources} that have the clade, with support of {strong} or "
            "more, or without a value.",
            "weakly_for": "those that have it with less support.",
            "unresolved": "those that leave it open in a polytomy.",
            "weakly_against": "those that contradict it with weak branches only.",
            "strongly_against": "those that contradict it with a strong branch.",
            "lack_taxa": "those without two of its members and two other taxa.",
            "for_by_absence": "those that are for it, but lack the taxa that break it.",
        }
        columns = [
            Column(key.replace("_", " "), table[key], text) for key, text in meanings.items()
        ]
        headline = f"The tree has {found['yes']:,} of your {counted(len(rows), 'named clade')}."
        return Section(
            "clades",
            "Named clades",
            headline,
            columns=[Column("clade", links), *columns],
            examples=[link for link in links if link.node is not None],
            alarming=found["no"] > 0,
        )

    def _taxonomy(self, broken: Table) -> Section:
        found = self.result.fields["taxonomy"]
        rows: list[dict[str, Any]] = [*islice(broken, MOST_ROWS)]
        headline = (
            f"The tree breaks {cell(len(broken)) if rows else 'none'} of the taxonomy's "
            f"{counted(found['num_groups'], 'group')}."
        )
        if found["num_added"]:
            headline += f" Only the taxonomy has {counted(found['num_added'], 'taxon', 'taxa')}."
        known = self.result.classification
        assert known is not None
        index = {name: tree for tree, name in enumerate(self.result.profile.names)}
        groups = {(known.names[at], known.sizes[at]): at for at in known.named_groups.tolist()}
        members = (known.members(groups[row["taxon"], row["members"]]) for row in rows)
        links = [
            Link(row["taxon"], self.viewer.ancestor(known.taxa[taxon] for taxon in taxa))
            for row, taxa in zip(rows, members, strict=True)
        ]
        against = [
            [
                self._source(name, index[name]) if name in index else Link(name)
                for name in (row["against"] or "none alone").split(",")
            ]
            for row in rows
        ]
        return Section(
            "taxonomy",
            "Broken groups",
            headline,
            "Each name leads to the smallest clade that holds the whole group.",
            [
                Column("group", links),
                Column("rank", [row["rank"] for row in rows]),
                Column("taxa", [row["members"] for row in rows]),
                Column("parts", [row["parts"] for row in rows], "the clades that it falls into."),
                Column("for it", [row["trees_for"] for row in rows], "the trees that have it."),
                Column("against it", against, "the trees that contradict it."),
            ],
            len(broken),
            "--broken-taxa",
            links,
        )

    def _fit(self) -> Section:
        fit, studies, profile = self.fit, self.studies, self.result.profile
        title, worst = f"{self.sources.capitalize()} that fit worst", fit.worst[:MOST_ROWS]
        if not len(worst):
            return Section("fit", title, f"The tree contradicts none of the {self.sources}.")
        links = [self._source(studies.names[study], int(fit.tree[study])) for study in worst]
        weights = np.bincount(studies.of_tree, profile.weights).round(9)
        shares = [*map(percent, fit.share[worst])]
        mean = "" if studies.are_trees else " For a study of several trees, this is their mean."
        columns = [
            Column(self.result.SOURCE_NOUN if studies.are_trees else "study", links),
            Column("taxa", np.asarray(self.result.sources["taxa"])[fit.tree[worst]]),
            Column("splits", fit.own[worst].round(1), f"its interior branches.{mean}"),
            Column(
                "contradicted", fit.contradicted[worst].round(1), "those that the tree rules out."
            ),
            Column("share", shares),
        ]
        if weights.min() < weights.max():
            columns.insert(2, Column("weight", weights[worst]))
        return Section(
            "fit",
            title,
            f"The tree contradicts {len(fit.worst):,} of the {len(studies):,} {self.sources} "
            "somewhere. These fit worst:",
            "Choose a name to see its taxa and its conflicts on the tree.",
            columns,
            len(fit.worst),
            "--sources",
            [
                Link(f"{a.text} ({share})", source=a.source)
                for a, share in zip(links, shares, strict=True)
            ],
            alarming=False,
        )
