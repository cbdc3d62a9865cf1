"""Trees or alignments drawn from a model."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, TypedDict

import numpy as np
from numpy.typing import NDArray

from mlsupertree.commands.declaration import Run, command
from mlsupertree.errors import OptionError, counted
from mlsupertree.methods.rf.exponential import expected_rf
from mlsupertree.options import Option, RunOptions, declared
from mlsupertree.result import SUMMARY, Output, Result
from mlsupertree.simulation.families import EventOptions
from mlsupertree.simulation.model import Model
from mlsupertree.simulation.options import DEFAULT_SITES, ModelOptions, read_model, with_events
from mlsupertree.simulation.trees import joined
from mlsupertree.trees.newick import newick, newick_lines
from mlsupertree.trees.tree import NULL, Forest, Tree
from mlsupertree.writing.files import Destination, write_text

DEFAULT_TREES = 100
MOST_CELLS = 2_000_000_000  # of one alignment


class SimulateOptions(TypedDict, total=False):
    """Draws"""

    count: Annotated[
        int | None,
        Option(
            None,
            f"How many trees or alignments; by default {DEFAULT_TREES}, and under cfn 1.",
            1,
            1_000_000_000,
        ),
    ]
    seed: Annotated[int, declared(RunOptions)["seed"]]


@dataclass(frozen=True, eq=False, repr=False)
class Simulation(Result):
    """The draws are made when they are asked for, and are the same each time."""

    OUTPUTS = (
        Output("output", "text", "draws", "Write the draws here, and not to standard output."),
        Output("true_tree", "tree", "true tree", "Write the true tree."),
        Output(
            "true_gene_trees",
            "trees",
            "true gene trees",
            "Write the trees that the alignments evolved on.",
            "trees",
            "write_trees",
        ),
        SUMMARY,
    )

    model: Model
    count: int
    num_sites: int | None

    @property
    def true_tree(self) -> Tree:
        """Rooted as it was given."""
        return self.model.tree

    @cached_property
    def trees(self) -> Forest:
        """The trees drawn, or those that the alignments evolved on."""
        return joined(list(self.model.trees(self.count, self.options["seed"])))

    @property
    def alignments(self) -> list[dict[str, str]]:
        """Each alignment's sequences by taxon. There are none under a model of trees."""
        return list(self._alignments())

    @property
    def text(self) -> str:
        """Newick, a tree on each line; or relaxed PHYLIP, one alignment after another."""
        return "".join(self._phylip() if self.model.has_characters else self._newick())

    def _results(self) -> Mapping[str, object]:
        return {
            "model": self.model.process,
            "count": self.count,
            "num_sites": self.num_sites,
            "num_taxa": len(self.true_tree.taxa),
            "true_tree": newick(self.true_tree),
        }

    def _headline(self) -> str:
        return f"{counted(self.count, 'draw')} under the {self.model.process} model"

    def write(self, path: Destination) -> None:
        """Writes `text`, a little at a time."""
        write_text(path, self._phylip() if self.model.has_characters else self._newick())

    def write_trees(self, path: Destination) -> None:
        write_text(path, self._newick())

    def _newick(self) -> Iterator[str]:
        for batch in self.model.trees(self.count, self.options["seed"]):
            yield from newick_lines(batch)

    def _alignments(self) -> Iterator[dict[str, str]]:
        if self.num_sites is not None:
            for states in self.model.alignments(self.count, self.num_sites, self.options["seed"]):
                rows = zip(self.true_tree.taxa, states, strict=True)
                yield {name: _digits(row) for name, row in rows if row[0] != NULL}

    def _phylip(self) -> Iterator[str]:
        labels = {name: re.sub(r"\s", "_", name) for name in self.true_tree.taxa}
        width = max(10, *map(len, labels.values()))
        for sequences in self._alignments():
            yield f"{len(sequences)} {self.num_sites}\n"
            yield from (f"{labels[name]:{width}} {row}\n" for name, row in sequences.items())


def _digits(states: NDArray[np.int8]) -> str:
    return (states + ord("0")).tobytes().decode()


@command(
    [ModelOptions, EventOptions, SimulateOptions],
    """Draw gene trees, trees with error, or two-state alignments.

    Trees go to standard output as Newick, and alignments as relaxed PHYLIP, one after another.
    """,
)
def simulate(run: Run) -> Simulation:
    """Draws trees or two-state alignments on a true tree, given as `tree` or drawn on `taxa`.

    The first draws do not depend on `count`.
    """
    options, notes = run.options, run.notes
    model = with_events(read_model(options, options["seed"], notes, run.files), options)
    count = options["count"] or (1 if model.process == "cfn" else DEFAULT_TREES)
    num_sites = (options["sites"] or DEFAULT_SITES) if model.has_characters else None
    num_taxa = len(model.tree.taxa)
    if num_sites is not None and num_sites * num_taxa > MOST_CELLS:
        raise OptionError("too-large", f"An alignment holds at most {MOST_CELLS:,} characters.")

    kind = "rooted tree" if model.rooted else "unrooted tree"
    drawn = counted(count, kind if num_sites is None else "alignment")
    sites = "" if num_sites is None else f" of {counted(num_sites, 'site')}"
    notes.remark(f"Simulated {drawn}{sites} under the {model.process} model, on {num_taxa:,} taxa.")
    if options["duplication"]:
        notes.remark(
            "Every copy of a gene bears the name of its species, so read these trees with "
            "--multi-copy."
        )
    whole = not model.subsets and not model.missing
    if model.process == "exponential" and model.beta is not None and whole:
        mean, most = expected_rf(model.truth, model.beta), 2 * (len(model.truth.taxa) - 3)
        notes.remark(f"Their expected RF distance from the true tree is {mean:.4g} of {most:,}.")
    return Simulation(run.record(), model, count, num_sites)
