"""`check`: what the input trees can and cannot tell, and the trees as the searches read them."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, TypedDict

import numpy as np

from mlsupertree.commands.declaration import Run, command
from mlsupertree.commands.outliers import OUTLIERS, OutlierOptions, screened
from mlsupertree.diagnostics.audit import Audit
from mlsupertree.diagnostics.coverage import Coverage
from mlsupertree.diagnostics.findings import state_findings
from mlsupertree.errors import MAX_LISTED, counted
from mlsupertree.notes import Notes
from mlsupertree.options import LARGEST_SEED, Option
from mlsupertree.reading import ReadOptions, TreeInput, read_profile
from mlsupertree.result import SUMMARY, Output, Result
from mlsupertree.table import Table
from mlsupertree.trees.copies import report_scattered
from mlsupertree.trees.newick import newick_lines
from mlsupertree.trees.tree import NULL
from mlsupertree.writing.files import Destination, write_text

if TYPE_CHECKING:
    from mlsupertree.diagnostics.outliers import Outliers


class CheckOptions(TypedDict, total=False):
    """Coverage"""

    seed: Annotated[
        int,
        Option(
            1,
            "Seed of the random quartets that estimate the coverage of a large set of trees.",
            0,
            LARGEST_SEED,
        ),
    ]


@dataclass(frozen=True, eq=False, repr=False)
class Check(Result):
    """What `check` found: its tables, the cleaned trees as `newick`, and a `summary`."""

    OUTPUTS = (
        Output(
            "output",
            "trees",
            "cleaned trees",
            "Write the cleaned trees here, and not to standard output.",
            "newick",
        ),
        Output(
            "taxa",
            "table",
            "table of taxa",
            "Write, for each taxon, how many trees hold it and how well they cover it.",
        ),
        Output(
            "sources",
            "table",
            "table of source trees",
            "Write, for each tree, its occupancy, overlap, support scale and duplicates.",
        ),
        Output(
            "overlap",
            "table",
            "table of overlaps",
            "Write how many taxa each pair of trees shares.",
        ),
        Output(
            "similar_names",
            "table",
            "table of similar names",
            "Write the pairs of names that may be one taxon.",
        ),
        OUTLIERS,
        SUMMARY,
        Output(
            "report",
            "report",
            "report",
            "Write the findings as one HTML page that needs no network.",
        ),
    )

    audit: Audit
    screening: "Outliers | None" = None

    @property
    def outliers(self) -> Table | None:
        """A row for each outlying tip, if they were looked for."""
        return self.screening.table if self.screening else None

    @property
    def taxa(self) -> Table:
        """A row for each taxon."""
        return self.audit.taxa

    @property
    def sources(self) -> Table:
        """A row for each source tree, in the order given."""
        return self.audit.sources

    @property
    def overlap(self) -> Table:
        """A row for each pair of trees that share a taxon."""
        if not self.audit.graph.complete:
            Notes().warn(
                "There are too many pairs of trees to list. The overlap table has those that "
                f"include one of the {self.audit.graph.num_hubs:,} largest trees."
            )
        return self.audit.overlap

    @property
    def similar_names(self) -> Table:
        """A row for each pair of names that may be one taxon."""
        return self.audit.similar_names

    @property
    def coverage(self) -> Coverage | None:
        """`None` for a profile too large to measure."""
        return self.audit.coverage

    @property
    def resolved(self) -> Coverage | None:
        """As `coverage`, but a tree must resolve a quartet, and not only hold its taxa."""
        return self.audit.resolved

    @property
    def newick(self) -> str:
        """The cleaned trees, one on each line."""
        return "".join(self._lines())

    def _lines(self) -> Iterator[str]:
        cleaned = self.audit.profile.take(np.flatnonzero(self.audit.written))
        trees, weights = cleaned.trees, cleaned.weights
        if (weights == 1).all():
            return newick_lines(trees)
        lines = (line for text in newick_lines(trees) for line in text.split("\n")[:-1])
        return (f"[&W {weight:.12g}] {line}\n" for weight, line in zip(weights, lines, strict=True))

    def _results(self) -> Mapping[str, object]:
        audit = self.audit
        found, index = audit.coverage, np.arange(audit.profile.num_trees)
        return {
            "num_taxa": audit.incidence.num_taxa,
            "num_trees": audit.profile.num_trees,
            "num_studies": len(audit.studies),
            "rooted": audit.profile.rooted,
            "occupancy": audit.incidence.fill,
            "num_groups": audit.group.max(),
            "num_trees_without_vote": (audit.group == 0).sum(),
            "num_taxa_in_one_tree": (audit.only_tree != NULL).sum(),
            "unplaceable_taxa": audit.taxon_names[audit.unplaceable],
            "coverage": found
            and (resolved := audit.resolved)
            and {
                "unit": found.unit,
                "share": found.share,
                "exact": found.exact,
                "samples": found.samples,
                "standard_error": found.standard_error,
                "worst_covered": {
                    audit.taxon_names[taxon]: found.per_taxon[taxon]
                    for taxon in audit.worst(found)[:MAX_LISTED]
                },
                "resolved_share": resolved.share,
                "resolved_samples": resolved.samples,
                "resolved_standard_error": resolved.standard_error,
                "worst_resolved": {
                    audit.taxon_names[taxon]: resolved.per_taxon[taxon]
                    for taxon in audit.worst(resolved)[:MAX_LISTED]
                },
            },
            "num_similar_names": len(audit.similar_names),
            "num_repeated_topologies": (audit.same_topology < index).sum(),
            "num_identical_trees": (audit.same_tree < index).sum(),
            "support_scales": Counter(audit.scales),
            **({"outliers": self.screening.summary} if self.screening else {}),
        }

    def _headline(self) -> str:
        return f"{counted(len(self.audit.names), 'tree')} on {len(self.audit.taxon_names):,} taxa"

    def write(self, path: Destination) -> None:
        """Writes the cleaned trees as Newick."""
        write_text(path, self._lines())

    def write_report(self, path: Destination) -> None:
        """Writes the findings as one HTML page that needs no network."""
        from mlsupertree.report.check_report import check_report

        write_text(path, check_report(self))


@command(
    [ReadOptions, OutlierOptions, CheckOptions],
    """Tell whether TREES overlap enough to give one tree, and write them cleaned.

    The cleaned trees are renamed, mapped and collapsed as the options ask, in plain Newick.
    """,
)
def check(run: Run, trees: TreeInput) -> Check:
    """Measures occupancy, overlap and coverage, and looks for doubled names and trees.

    Trees that a search would refuse for want of overlap are reported here, and not refused.

    Examples
    --------
    >>> from mlsupertree import Newick, check
    >>> check(Newick("((a,b),(c,d)); ((a,b),(c,e));")).coverage.share
    0.4
    """
    profile = read_profile(trees, run.options, run.notes, lenient=True, checking=True)
    profile = screened(run, profile)
    if profile.multi_copy:
        report_scattered(profile.trees, run.notes)
    run.files += profile.sources
    audit = Audit(profile, run.options["seed"])
    state_findings(audit, run.notes)
    if run.outliers:
        run.outliers.describe(run.notes)
    return Check(run.record(), audit, run.outliers)
