"""Which value is a branch's support, and on which scale."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from mlsupertree.arrays import Mask
from mlsupertree.errors import InputError, OptionError, counted, listed
from mlsupertree.notes import Notes
from mlsupertree.reading import _newick as forms
from mlsupertree.trees import surgery
from mlsupertree.trees.profile import ABOUT_ZERO
from mlsupertree.trees.tree import Forest

# The annotations that hold support, best first.
_MESQUITE_KEYS = ("posteriorProbability", "bootstrapFrequency", "consensusFrequency")
KEYS = (
    "posterior",
    "prob",
    "pp1",
    "localPP",
    "B",
    "support",
    "bootstrap",
    *_MESQUITE_KEYS,
    "label",
)
_ROUNDING = 1.001  # Programs write a certain clade as 1.0000000000000002.
_MANY = 50  # Among fewer values, a least of 1/3 or a lack of decimals may be chance.


def keys_and_part(field: str | None) -> tuple[list[bytes], int]:
    """What the scanner is to look for, given `--support-field`."""
    if field and not field.isdecimal():
        return [field.encode()], 0
    if field and not 1 <= int(field[:9]) <= 99:
        raise OptionError("bad-option", "--support-field counts the parts of a/b/c from 1.")
    return [key.encode() for key in KEYS], int(field or 0)


def interpret(
    trees: Forest,
    names: Sequence[str],
    found: NDArray[np.int64],
    field: str | None,
    scale: float | None,
    notes: Notes,
) -> tuple[NDArray[np.float64], str]:
    """Keeps only the numbers that are support, on the scale 0 to 1, in place.

    `found` tells where the scanner met them in each tree. Returns each tree's scale, or 0, and a
    message for whatever depends on support if some labels were too ambiguous to keep.
    """
    if not field and scale is None:
        for impostors, what in _impostors(trees, found):
            _discard(trees, impostors, names, what, notes)
            found = found * ~impostors
    scales = rescale(trees, names, scale, notes)
    if field and not (scales.any() and (field.isdecimal() or (found & forms.KEYED).any())):
        raise InputError("no-support-field", f"No branch has a value in --support-field {field}.")
    doubts = []
    for unclear, cause, remedy in _ambiguous(trees, scales, found * (not field), scale is None):
        if unclear.any():
            doubts.append(f"In {listed(compress(names, unclear))}, {cause}. {remedy}.")
            notes.warn(f"Some labels are not read as support. {doubts[-1]}")
            trees.support[trees.per_node(unclear)] = np.nan
            scales[unclear] = 0
    kinds = 0 if field else np.bitwise_or.reduce(found * (scales > 0))
    if keys := [key for index, key in enumerate(KEYS) if kinds & forms.KEYED << index]:
        notes.remark(f"Support was read from the annotation {', '.join(keys)}.")
    if kinds & forms.SEVERAL:
        notes.remark(
            "Where support is written as a/b or a/b/c, the last value is used. --support-field "
            "picks another."
        )
    return scales, " ".join(doubts)


def _impostors(trees: Forest, found: NDArray[np.int64]) -> Iterator[tuple[Mask, str]]:
    """The trees with other numbers where support would stand, and what those are."""
    if (nhx := found == forms.KEYED << KEYS.index("B")).any():
        known = ~np.isnan(trees.support)
        differs = known & ~np.isclose(trees.support, trees.length, rtol=1e-4, atol=1e-6)
        yield nhx & (trees.count(differs) == 0), "The values B= are GeneRax's branch lengths"
    # People drop the 0 of 0.95 too, but then a certain clade has a plain 1.
    dotted = (found & forms.DOTTED) > 0
    if not (found[dotted] & (forms.LABELLED | forms.SEVERAL)).any():
        yield dotted, "Without --support-scale 1, labels such as .12 are ALE's node numbers"


def _discard(trees: Forest, chosen: Mask, names: Sequence[str], what: str, notes: Notes) -> None:
    if chosen.any():
        notes.warn(f"{what}, and are not support, in {listed(compress(names, chosen))}.")
        trees.support[trees.per_node(chosen)] = np.nan


def _ambiguous(
    trees: Forest, scales: NDArray[np.float64], found: NDArray[np.int64], scale_guessed: bool
) -> Iterator[tuple[Mask, str, str]]:
    """The rescaled trees whose labels may be something other than support: why, and the remedy."""
    percent, support = scales == 100, trees.support
    if (several := percent & ((found & forms.SEVERAL) > 0)).any():
        # IQ-TREE writes SH-aLRT with a decimal, then shares, then a whole UFBoot. It appends gCF
        # and sCF, which have decimals unless few genes or sites decide them.
        appended = ((found & forms.PERCENT_BETWEEN) > 0) | (trees.count(_finer(support, 100)) > 0)
        if not (found & forms.FRACTION_FIRST).any():
            appended |= trees.count((support > 0) & (support < 1))[several].sum() >= _MANY
        yield (
            several & appended.any(where=several),
            "the last part of a/b/c may be a concordance factor (gCF or sCF) that IQ-TREE appended",
            "Give the position of the support, from 1, as --support-field",
        )
    remedy = "Give the value that means full support as --support-scale, or infer other support"
    yield np.isnan(scales), "labels above 100 may count replicates or be aLRT statistics", remedy
    if not (scale_guessed and (percent := scales == 100).any()):
        return
    if (top := np.fmax.reduceat(support, trees.start[:-1])[percent].max()) < 1:
        values = support[trees.per_node(percent) & ~np.isnan(support)]
        if _finer(values, 10**5).any():
            yield percent, "the labels look like PhyML's aLRT statistics, not percentages", remedy
        elif top in (0.1, 0.2, 0.25, 0.5) and _MANY / 5 <= np.sum(values == top) < len(values):
            yield percent, f"labels that pile up at {100 * top:g} may count replicates", remedy


def _finer(values: NDArray[np.float64], steps: int) -> Mask:
    return np.abs(values * steps - np.rint(values * steps)) > 1e-6


def floor(trees: Forest, scales: NDArray[np.float64]) -> float:
    """1/3 if the trees on the scale 0 to 1 have aBayes values or local posteriors, and else 0.

    Where a rival resolution is as good, PhyML writes 0, and IQ-TREE a value below 1/3.
    """
    if not (scales == 1).any():
        return 0.0
    values = trees.support[trees.per_node(scales == 1)]
    _, below, at, above = np.histogram(values, [0, 1e-9, 0.328, 0.339, 1])[0]
    return 1 / 3 if at > below and below + at + above >= _MANY else 0.0


def without_false_resolution(trees: Forest, rooted: bool, notes: Notes) -> Forest:
    """Collapses the branches by which programs write a polytomy, as of identical sequences.

    They have no support value and about no length. In a tree without any support nothing singles
    them out from its other short branches, so there the length must be 0 itself.
    """
    short = trees.length < ABOUT_ZERO
    nodes = np.flatnonzero(short)
    nodes = nodes[np.isnan(trees.support[nodes]) & trees.is_split[nodes]] if len(nodes) else nodes
    if not len(nodes):
        return trees
    owner = trees.tree_of(nodes)
    labelled = (trees.count(~np.isnan(trees.support)) > 0)[owner]
    measured = (trees.count(trees.length > 0) > 0)[owner]  # Some write 0 for an unknown length.
    false = (labelled | (trees.length[nodes] == 0)) & measured
    if rooted:  # Rooting on an outgroup may leave the ingroup's branch with neither.
        false &= ~trees.below_root[nodes]
    if not false.any():
        return trees
    notes.remark(
        f"Collapsed {counted(int(false.sum()), 'branch', 'branches')} with about zero length and "
        f"no support value into polytomies, in {counted(len(set(owner[false])), 'tree')}."
    )
    branches = counted(int(false.sum()), "branch", "branches")
    notes.step(f"Polytomies replaced {branches} of about zero length and without support.")
    short[:] = False
    short[nodes[false]] = True
    return surgery.collapse(trees, short)


def join_root_halves(trees: Forest) -> None:
    """Gives both branches of a two-way root the lesser of their values, in place.

    Unrooted they are one branch, and it must fall to a threshold that either half is below.
    """
    children = trees.below_root
    degrees = trees.count(children)
    halves = np.flatnonzero(children)[np.repeat(degrees == 2, degrees)].reshape(-1, 2)
    trees.support[halves] = np.fmin.reduce(trees.support[halves], axis=1, keepdims=True)


def _numbered(trees: Forest, top: NDArray[np.float64]) -> Mask:
    """The trees whose interior nodes bear consecutive numbers, as from PAML or IQ-TREE's --gcf."""
    count, tips = trees.count(~np.isnan(trees.support)), trees.num_tips
    low = np.fmin.reduceat(trees.support, trees.start[:-1])
    likely = (count >= np.maximum(4, tips - 3)) & (top - low == count - 1) & (low <= tips + 2)
    for index in np.flatnonzero(likely).tolist():
        labels = np.sort(trees[index].support)[: count[index]]
        likely[index] = (np.diff(labels) == 1).all()
    return likely


def _feeble_percentages(trees: Forest, scales: NDArray[np.float64]) -> NDArray[np.bool_]:
    """The trees of only 0s and perhaps 1s, where others have percentages and none has shares."""
    low, support = scales == 1, trees.support
    if not low.any() or not (scales == 100).any():
        return np.zeros_like(low)
    has_shares = trees.count((support > 0) & (support < 1))[low].any()
    return low & (trees.count(support == 0) > 0) & ~has_shares


def rescale(
    trees: Forest, names: Sequence[str], scale: float | None, notes: Notes
) -> NDArray[np.float64]:
    """Puts support on the scale 0 to 1, in place.

    Returns what meant full support in each tree: 0 if it has none, and `nan` if that is unclear.
    """
    support = trees.support
    if negative := np.count_nonzero(support < 0):
        notes.warn(f"Took {counted(int(negative), 'negative support value')} as unknown.")
        support[support < 0] = np.nan
    top = np.fmax.reduceat(support, trees.start[:-1])

    def named(chosen: NDArray[np.bool_]) -> str:
        return listed(compress(names, chosen))

    if scale is None:
        numbered = _numbered(trees, top)
        _discard(trees, numbered, names, "The labels number the nodes", notes)
        top[numbered] = np.nan
        scales = np.select([top <= _ROUNDING, top <= 100 * _ROUNDING], [1.0, 100.0], np.nan)
        scales[_feeble_percentages(trees, scales)] = 100
    elif (beyond := top > scale * _ROUNDING).any():
        message = f"Support exceeds --support-scale {scale:g} in {named(beyond)}."
        raise InputError("support-scale", message)
    else:
        scales = np.full(len(trees), scale)
    scales[np.isnan(top)] = 0
    if scale is None and (scales == 1).any() and (scales == 100).any():
        notes.remark(
            f"Support runs from 0 to 100 in {counted(int((scales == 100).sum()), 'tree')}, and "
            f"from 0 to 1 in {named(scales == 1)}. --support-scale sets one scale for all."
        )
    used = scales[scales != 0]
    if len(used):
        same = (used == used[0]).all()
        support /= used[0] if same else trees.per_node(scales)
        np.minimum(support, 1, out=support)
    return scales
