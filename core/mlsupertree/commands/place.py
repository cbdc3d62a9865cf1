"""New samples, added to a published tree."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, TypedDict

from mlsupertree.commands.declaration import Run, command
from mlsupertree.errors import InputError, counted, listed
from mlsupertree.options import LARGEST_SEED, Option, RunOptions, declared, thread_count
from mlsupertree.reading import ReadOptions, TreeInput, read_profile
from mlsupertree.reading.given import published_tree
from mlsupertree.result import SUMMARY, Output, Result
from mlsupertree.table import Table
from mlsupertree.trees.tree import Tree
from mlsupertree.writing.files import Destination, write_text

SURE = 0.95


class PlaceOptions(TypedDict, total=False):
    """The published tree"""

    tree: Annotated[TreeInput, Option(None, "The tree to add the samples to.", kind="file")]
    seed: Annotated[
        int, Option(1, "Seed of the quartets drawn. One seed gives one result.", 0, LARGEST_SEED)
    ]
    threads: Annotated[int, declared(RunOptions)["threads"]]


@dataclass(frozen=True, eq=False, repr=False)
class Placement(Result):
    """The published `tree` with the new samples, and their likeliest branches as `placements`."""

    OUTPUTS = (
        Output(
            "output",
            "tree",
            "tree with the new samples",
            "Write the tree here, and not to standard output.",
            "tree",
        ),
        Output(
            "placements",
            "table",
            "table of placements",
            "Write each new sample's likeliest branches, with their probabilities.",
        ),
        SUMMARY,
        Output(
            "report",
            "report",
            "report",
            "Write the tree, the samples' places and a methods paragraph as one HTML page.",
        ),
    )

    tree: Tree
    placements: Table
    unplaced: list[str]
    num_trees: int

    @property
    def newick(self) -> str:
        return self.tree.newick

    @property
    def probabilities(self) -> dict[str, float]:
        """For each sample, that of the branch where the tree has it."""
        best = (row for row in self.placements if row["rank"] == 1)
        return {row["sample"]: float(row["probability"]) for row in best}

    def _results(self) -> Mapping[str, object]:
        return {
            "num_taxa": len(self.tree.tips),
            "num_trees": self.num_trees,
            "num_samples": len(self.probabilities),
            "probabilities": self.probabilities,
            "unplaced_samples": self.unplaced,
            "tree": self.newick,
        }

    def _headline(self) -> str:
        return f"{counted(len(self.probabilities), 'sample')} among {len(self.tree.tips):,} taxa"

    def write_report(self, path: Destination) -> None:
        """Writes the tree and the samples' places as one HTML page that needs no network."""
        from mlsupertree.report.place_report import place_report

        write_text(path, place_report(self))


@command(
    [PlaceOptions, ReadOptions],
    """Add new samples to a published tree, which keeps its root and lengths.

    TREES are gene trees or other source trees: files, folders, or - for standard input. Each of
    their taxa that the tree lacks is a new sample.
    """,
    required=("tree",),
)
def place(run: Run, trees: TreeInput) -> Placement:
    """Adds to `tree` each taxon of the source trees that it lacks, on the likeliest branch.

    The published taxa keep their relationships, their root and the distances between them, and
    the published clades their names.

    Examples
    --------
    >>> from mlsupertree import Newick, place
    >>> place(Newick("((a,new),b,(c,d));"), Newick("((a:2,b:2):1,(c:2,d:2):1);")).newick
    '(((a:1,new:1):1,b:2):1,(c:2,d:2):1);'
    """
    from mlsupertree.placement.names import with_names
    from mlsupertree.placement.published import on_shared_names, placed
    from mlsupertree.trees.copies import are_paralogs, in_single_copies

    notes = run.notes
    profile = read_profile(trees, run.options, notes, lenient=True)
    run.files += profile.sources
    given, clades = published_tree(run.options["tree"], notes, run.files)
    published, profile = on_shared_names(given, profile)
    if len(published.tips) == len(published.taxa):
        raise InputError("no-samples", "--tree already has every taxon of the source trees.")
    paralogs = are_paralogs(profile, "auto")
    if profile.multi_copy:
        kind = "paralogs" if paralogs else "individuals"
        notes.remark(f"Several tips of one species are taken as {kind}.")
    tree, table, unplaced = placed(
        published,
        in_single_copies(profile, paralogs),
        run.options["seed"],
        thread_count(run.options),
    )
    tree = with_names(tree, clades)
    if unplaced:
        notes.warn(
            f"Left out {counted(len(unplaced), 'sample')} that no source tree places relative to "
            f"three taxa of --tree: {listed(unplaced)}."
        )
    best = [row for row in table if row["rank"] == 1]
    notes.remark(
        f"Added {counted(len(best), 'sample')} to a tree of {len(given.taxa):,} taxa, from "
        f"{counted(profile.num_trees, 'source tree')}"
        + (f": {listed(row['sample'] for row in best)}." if best else ".")
    )
    doubtful = sorted(
        (row["probability"], row["sample"]) for row in best if row["probability"] < SURE
    )
    if doubtful:
        named = listed(f"{sample} ({probability:.2g})" for probability, sample in doubtful)
        notes.remark(
            f"Even the best place has a probability below {SURE} for {len(doubtful):,} of the "
            f"samples: {named}."
        )
    return Placement(run.record(), tree, table, unplaced, profile.num_trees)
