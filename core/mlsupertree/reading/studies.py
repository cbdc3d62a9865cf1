"""Which trees are one study: a sample of one analysis has one vote, however long it is."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from mlsupertree.errors import counted, listed
from mlsupertree.notes import Notes
from mlsupertree.reading.batch import Entry
from mlsupertree.trees.tree import Forest

_RUN = re.compile(r"[._-]?(?<![a-z])run[._-]?[0-9]+", re.IGNORECASE)  # MrBayes and RevBayes
# The files of IQ-TREE, RAxML, RAxML-NG, PhyML and PhyloBayes whose content shows no sample.
_UNMARKED = re.compile(r"\.(ufboot|boottrees|bootstraps|treelist)|RAxML_bootstrap\.|_boot_trees")
_USUAL_BURNIN = 0.25  # as in MrBayes
_WHOLE = 1.01  # Rounded frequencies may add up to a little more than 1.


def share_votes(
    entries: Sequence[Entry],
    trees: Forest,
    weights: NDArray[np.float64],
    unit: str,
    burnin: float | None,
    notes: Notes,
) -> NDArray[np.int64] | None:
    """Lowers the weights of sampled trees in place. Returns each tree's study, if any is shared."""
    runs = _files(entries) if unit == "file" else _runs(entries, trees)
    dropped = 0
    for run in runs:
        if not entries[run[0]].is_frequency:
            early = run[: int(len(run) * _early_share(entries[run[0]], burnin) + 1e-9)]
            weights[early] = 0
            dropped += len(early)
    if dropped:
        notes.remark(
            f"The burn-in of {counted(dropped, 'tree')} has no vote."
            + " That is the first quarter of each MCMC run; --burnin changes it." * (burnin is None)
        )
        notes.step(f"A burn-in of {counted(dropped, 'tree')} had no vote.")
    elif burnin:
        notes.warn("--burnin dropped no tree. If a file is a sample, add --one-vote-per file.")
    unmarked = [*filter(_UNMARKED.search, dict.fromkeys(entry.file for entry in entries))]
    if unit == "study" and unmarked:
        notes.warn(
            f"Each tree votes on its own in {listed(unmarked)}. If a file holds the replicates of "
            "one analysis, add --one-vote-per file."
        )
    if unit == "tree" or not runs:
        return None
    samples = runs if unit == "file" else _analyses(runs, entries, trees)
    study = np.arange(len(entries))
    for sample in samples:
        study[sample] = sample[0]
        weights[sample] /= max(weights[sample].sum(), 1)
    named = (
        f"{' + '.join(dict.fromkeys(_origin(entries[i]) for i in sample))} ({len(sample):,} trees)"
        for sample in samples
    )
    notes.remark(f"The trees of a sample share one vote: {listed(named)}.")
    notes.step("The trees of each sample shared one vote.")
    return study


def _early_share(first: Entry, burnin: float | None) -> float:
    """A run that begins later than at its random start has already lost its burn-in."""
    if burnin is None:
        return _USUAL_BURNIN * (first.state in (0, 1))
    return burnin if burnin < 1 else burnin / 100


def _origin(entry: Entry) -> str:
    return entry.group or entry.file or "tree objects"


def _grouped(keyed: Iterable[tuple[Hashable, list[int]]]) -> list[list[int]]:
    groups: dict[Hashable, list[int]] = defaultdict(list)
    for key, members in keyed:
        groups[key] += members
    return [members for members in groups.values() if len(members) > 1]


def _files(entries: Sequence[Entry]) -> list[list[int]]:
    return _grouped((e.group or (e.path, e.source), [i]) for i, e in enumerate(entries))


def _taxa(trees: Forest, index: int) -> bytes:
    return np.sort(trees[index].tips).tobytes()


def _runs(entries: Sequence[Entry], trees: Forest) -> list[list[int]]:
    """Chains, and tables of topologies with their frequencies. A file may hold several."""
    keyed = []
    first, total, taxa = -1, 0.0, b""
    for index, entry in enumerate(entries):
        if entry.state is None and not entry.is_frequency:
            first = -1
            continue
        opening, earlier = entries[first], taxa
        if entry.state is None:
            total += entry.weight or 0
            goes_on = opening.is_frequency and total <= _WHOLE
        else:  # A resumed run goes back a little; a new one goes back to its start.
            taxa = _taxa(trees, index)
            goes_on = opening.state is not None and entry.state > opening.state and taxa == earlier
        if first < 0 or not goes_on or entry.source != opening.source:
            first, total = index, entry.weight or 0
        keyed.append((first, [index]))
    return _grouped(keyed)


def _analyses(runs: list[list[int]], entries: Sequence[Entry], trees: Forest) -> list[list[int]]:
    """Joins the chains of files whose paths differ only in the number of a run."""
    keyed: list[tuple[Hashable, list[int]]] = []
    seen = Counter[str]()
    for run in runs:
        path = entries[run[0]].path
        seen[path] += 1
        key = _RUN.sub("", path), seen[path], _taxa(trees, run[0])
        keyed.append((run[0] if entries[run[0]].is_frequency else key, run))
    return _grouped(keyed)
