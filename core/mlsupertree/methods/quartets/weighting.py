"""How much a gene tree's quartets weigh, by its support values and branch lengths."""

from dataclasses import dataclass
from typing import Annotated, Literal, TypedDict

import numpy as np
from numpy.typing import NDArray

from mlsupertree.errors import InputError, counted, listed
from mlsupertree.methods.quartets._branches import BranchWeights, census
from mlsupertree.notes import Notes
from mlsupertree.options import Option
from mlsupertree.splits._characters import hash_clades
from mlsupertree.trees.profile import ABOUT_ZERO, Profile
from mlsupertree.trees.tree import Forest

Scheme = Literal["auto", "none", "support", "length", "hybrid", "nearby"]

# A typical tip this long has its quartets weigh under 2%, and is hardly in substitutions per site.
LONG_TIP = 1.0
# Missing support values are scattered if they are no more than this share of their tree's...
SCATTERED = 0.25
# ...and their clade lacks one in under this share of the trees, or more often has one.
RECURRING = 0.05


class WeightingOptions(TypedDict, total=False):
    weighting: Annotated[
        Scheme,
        Option(
            "auto",
            "How to weight each gene tree's quartets. nearby favours those that are well supported "
            "and join near relatives. support, length (in substitutions per site) and hybrid "
            "(both) are wASTRAL's. auto is nearby, unless the trees have neither support nor "
            "lengths.",
        ),
    ]


@dataclass(frozen=True, eq=False)
class Weighting:
    """A scheme other than "auto", and the values per node of the profile that it uses.

    `for_branches` is the weighting of the branches' frequencies, where that is another.
    `BranchWeights` explains the other fields.
    """

    scheme: Scheme = "none"
    support: NDArray[np.float64] | None = None
    length: NDArray[np.float64] | None = None
    for_branches: "Weighting | None" = None
    by_length: NDArray[np.uint8] | None = None

    def branches(self, trees: Forest) -> BranchWeights:
        nearby = self.scheme == "nearby"
        return BranchWeights(trees, self.support, self.length, nearby, self.by_length)


def choose_weighting(profile: Profile, scheme: Scheme, notes: Notes) -> Weighting:
    if scheme == "none":
        return Weighting()
    branches, labels, measures = census(profile.trees)
    voting = (branches > 0) & (profile.weights > 0)
    unlabelled = (branches - labels) * voting

    support = length = None
    if scheme != "length":
        values = profile.support_weights(notes, "--weighting none needs no support values.")
    if scheme in ("auto", "nearby"):
        return _nearby(profile, values, labels, unlabelled, voting, measures > 0, scheme, notes)
    if scheme != "length":
        support = _support(profile, values, labels, unlabelled, scheme, notes)
    if scheme != "support":
        length = _length(profile, voting, scheme, notes)
    return Weighting(scheme, support, length)


def _nearby(
    profile: Profile,
    values: NDArray[np.float64],
    labels: NDArray[np.int64],
    unlabelled: NDArray[np.int64],
    voting: NDArray[np.bool_],
    measured: NDArray[np.bool_],
    scheme: Scheme,
    notes: Notes,
) -> Weighting:
    """A tree without support values goes by its lengths alone, or else by the others' mean."""
    supported = voting & (labels > 0) & _has_support(profile.trees)
    measured = voting & measured
    by_length = measured & ~supported
    if scheme == "auto" and not (supported | measured).any():
        notes.remark("Quartets are not weighted, as no gene tree has support values or lengths.")
        return Weighting()
    notes.remark("Quartets weigh more if they are well supported and join near relatives.")

    support, for_branches = None, Weighting()
    if supported.any():
        support = _support(profile, values, labels, unlabelled, scheme, notes, by_length)
        # Support that is mostly a guess would only distort the frequencies.
        if 2 * supported.sum() >= voting.sum():
            for_branches = Weighting("support", support)
    if count := int(by_length.sum()):
        which = f"in {counted(count, 'gene tree')} without any" if supported.any() else "values"
        notes.remark(f"Branch lengths are used in place of support {which}.")
        notes.step(f"Branch lengths stood in for support {which}.")
    return Weighting("nearby", support, None, for_branches, measured.astype(np.uint8) + by_length)


def _has_support(trees: Forest) -> bool:
    return bool(np.fmax.reduce(trees.support, initial=0) > 0)


def _support(
    profile: Profile,
    support: NDArray[np.float64],
    labels: NDArray[np.int64],
    unlabelled: NDArray[np.int64],
    scheme: Scheme,
    notes: Notes,
    unreported: NDArray[np.bool_] | None = None,
) -> NDArray[np.float64]:
    trees = profile.trees
    if not _has_support(trees):
        raise InputError(
            "no-support",
            f"--weighting {scheme} needs support values, and no gene tree has one above zero. "
            "Use --weighting none.",
        )
    if not unlabelled.any():
        return support

    labelled = trees.is_split & ~np.isnan(trees.support)
    # Whole numbers add up the same in any order of the trees.
    running = np.concatenate(
        [[0], np.cumsum((support.compress(labelled) * 2**24).astype(np.int64))]
    )
    sums = np.diff(running[np.concatenate([[0], np.cumsum(labels)])])
    overall = sums[profile.weights > 0].sum() / max(labels[profile.weights > 0].sum(), 1)
    means = np.where(labels, sums / np.maximum(labels, 1), overall) / 2**24
    gaps = np.flatnonzero(trees.is_split & ~labelled)
    owner = trees.tree_of(gaps)
    filled = (unlabelled > SCATTERED * (labels + unlabelled))[owner]
    filled |= _mostly_unlabelled(profile, labelled, gaps)
    filled &= ~(trees.length[gaps] < ABOUT_ZERO)
    support = np.fmax(support, 0)
    support[gaps[filled]] = means[owner[filled]]

    def report(chosen: NDArray[np.bool_], treatment: str) -> None:
        counts = np.bincount(owner[chosen], minlength=len(trees)) * (unlabelled > 0)
        counts *= unreported is None or ~unreported
        if names := [profile.names[index] for index in np.flatnonzero(counts)]:
            notes.warn(
                "There is no support value for "
                f"{counted(int(counts.sum()), 'branch', 'branches')} of "
                f"{counted(len(names), 'gene tree')} ({listed(names)}). {treatment}"
            )
            given = "the mean support of their tree" if chosen is filled else "support 0"
            notes.step(f"Branches without a support value ({counts.sum():,}) were given {given}.")

    report(
        filled, "Each gets the mean support of its tree, so that no clade or tree loses its vote."
    )
    report(
        ~filled,
        "As in wASTRAL, these count as support 0, because they follow no pattern or have no "
        "length.",
    )
    return support


def _mostly_unlabelled(
    profile: Profile, labelled: NDArray[np.bool_], gaps: NDArray[np.intp]
) -> NDArray[np.bool_]:
    """Marks the gaps of clades that keep lacking a value, as a constrained clade may."""
    trees = profile.trees
    hashes, sizes = hash_clades(trees.start, trees.parent, trees.taxon)
    # A split goes by its smaller side, which missing taxa are least likely to change.
    roots, counts = trees.start[1:] - 1, np.diff(trees.start)
    larger = np.flatnonzero(sizes > np.repeat(sizes[roots] // 2, counts))
    hashes[larger] = hashes[roots[np.searchsorted(roots, larger)]] - hashes[larger]
    clades, clade_of, without = np.unique(hashes[gaps], return_inverse=True, return_counts=True)
    recurring = without >= RECURRING * np.count_nonzero(profile.weights)
    # A table of low bits spares sorting the many hashes that cannot match.
    wanted = np.zeros(2**16, bool)
    wanted[clades[recurring].astype(np.uint16)] = True
    others = np.sort(hashes[labelled & wanted[hashes.astype(np.uint16)]])
    with_value = np.searchsorted(others, clades, "right") - np.searchsorted(others, clades)
    return (recurring & (without >= with_value))[clade_of]


def _length(
    profile: Profile, voting: NDArray[np.bool_], scheme: Scheme, notes: Notes
) -> NDArray[np.float64]:
    trees = profile.trees
    is_tip = trees.taxon >= int(profile.rooted)
    # A tree without lengths would count in full, and so outweigh all those that have them.
    if (bare := voting & (trees.count(~np.isnan(trees.length)) == 0)).any():
        names = [profile.names[index] for index in np.flatnonzero(bare)]
        raise InputError(
            "no-lengths",
            f"--weighting {scheme} needs branch lengths, and there are none in "
            f"{counted(len(names), 'gene tree')} ({listed(names)}). Use --weighting auto.",
        )
    is_branch = is_tip | trees.is_split
    if missing := int(trees.count(is_branch & np.isnan(trees.length))[voting].sum()):
        notes.warn(
            f"There is no length for {counted(missing, 'branch', 'branches')}, so 0 is used."
        )
    if (
        long := voting & (2 * trees.count(is_tip & (trees.length > LONG_TIP)) > trees.num_tips)
    ).any():
        names = [profile.names[index] for index in np.flatnonzero(long)]
        notes.warn(
            "Length weights assume substitutions per site, and so give almost no weight to "
            f"{counted(len(names), 'gene tree')} ({listed(names)}) whose tips are mostly longer "
            "than 1. If the trees are dated, use --weighting auto."
        )
    return trees.length
