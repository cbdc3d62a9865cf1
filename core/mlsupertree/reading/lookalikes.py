"""Names that may be misspelt, or no taxon at all."""

from __future__ import annotations

import hashlib
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, combinations

import numpy as np
from numpy.typing import NDArray

from mlsupertree.errors import listed
from mlsupertree.notes import Notes
from mlsupertree.reading.marks import ROOT_TIP, is_marked
from mlsupertree.table import Table
from mlsupertree.trees.profile import Profile

SHORTEST_WITH_A_TYPO = 7  # Shorter names, such as four-letter codes, often differ by a letter.
LONGEST_WITH_A_TYPO = 80
LARGEST_FAMILY = 20  # More names than this that look alike are a naming scheme.
_LATIN_ENDING = re.compile(r"(?<=[a-z]{3})(?:us|um|a|is|e|ii|i|ae)$")
_PLACEHOLDER = re.compile(rf"(?i){ROOT_TIP}|_*(dummy|na|nan|none|null)_*")
_WORD = re.compile(r"[^\W\d_]+|\d+")
_SEPARATOR = re.compile(r" (?:(?!\d)|(?<!\d ))")
_TEXTS_PER_BATCH = 4096
_PLACE_WEIGHTS = np.frombuffer(hashlib.shake_128().digest(8 * LONGEST_WITH_A_TYPO), "<i8")
_NUMBER = re.compile(r"[0-9.]+(e-[0-9]+)?")

_Keyed = tuple[NDArray[np.int64], NDArray[np.int32]]  # hashes, and the taxon of each


def warn(profile: Profile, notes: Notes) -> None:
    """Warns of the names that a user should look at before trusting a result."""
    taxa = profile.taxa[profile.rooted :]
    numbers = [*filter(_NUMBER.fullmatch, taxa)]
    if stray := [*filter(_PLACEHOLDER.fullmatch, taxa)] + numbers * (2 * len(numbers) <= len(taxa)):
        notes.warn(
            f"These tips may not be taxa: {listed(stray)}. To drop one, list it in --rename with "
            "no new name."
        )
    similar = similar_names(profile)
    pairs = zip(similar["taxon"], similar["similar_to"], strict=True)
    if named := [f"{a} / {b}" for a, b in pairs if not any(map(is_marked, (a, b)))]:
        notes.warn(
            f"These names look alike and are never in one tree: {listed(named)}. "
            "If a pair is one taxon, merge it with --rename."
        )


def similar_names(profile: Profile) -> Table:
    """Pairs of names that look alike and that no tree holds together, the rarer name first.

    Numbers are taken as meant: `strain_12` does not look like `strain_13`.
    """
    taxa, trees = profile.taxa, profile.trees
    found = dict(
        reversed([*_candidates([_words(name) for name in taxa])])
    )  # The first reason stands.
    trees_of: dict[int, set[int]] = defaultdict(set)
    if found:
        wanted = np.zeros(len(taxa) + 1, bool)
        wanted[[*chain(*found)]] = True
        tips = np.flatnonzero(wanted[trees.taxon])
        owner = trees.tree_of(tips)
        for taxon, tree in np.column_stack([trees.taxon[tips], owner])[
            profile.weights[owner] > 0
        ].tolist():
            trees_of[taxon].add(tree)
    found = {(a, b): why for (a, b), why in found.items() if trees_of[a].isdisjoint(trees_of[b])}
    occupancy = {taxon: len(held) for taxon, held in trees_of.items()}
    rows = sorted(
        (*(pair if occupancy[pair[0]] < occupancy[pair[1]] else pair[::-1]), reason)
        for pair, reason in found.items()
    )
    return Table(
        {
            "taxon": [taxa[rare] for rare, _, _ in rows],
            "similar_to": [taxa[common] for _, common, _ in rows],
            "difference": [reason for _, _, reason in rows],
            "trees": [occupancy[rare] for rare, _, _ in rows],
            "similar_trees": [occupancy[common] for _, common, _ in rows],
        }
    )


def without_accents(name: str) -> str:
    if name.isascii():
        return name
    return "".join(c for c in unicodedata.normalize("NFKD", name) if not unicodedata.combining(c))


def _words(name: str) -> tuple[str, ...]:
    return tuple(_WORD.findall(without_accents(name).casefold()))


def _candidates(words: Sequence[tuple[str, ...]]) -> Iterator[tuple[tuple[int, int], str]]:
    """Names meet in a hash table under each way of blurring them, so no pair is tried in vain."""
    # Only between numbers does a separator count: 1_12 is not 11_2.
    bare = _SEPARATOR.sub("", "\n".join(map(" ".join, words))).split("\n")
    for pair in _pairs(*_hashed(bare, [taxon for taxon, text in enumerate(bare) if text])):
        yield pair, "case, accents or punctuation"
    latin = [(taxon, name) for taxon, name in enumerate(words) if len(name) > 1]
    stems = {taxon: (*name[:-1], _LATIN_ENDING.sub("", name[-1])) for taxon, name in latin}
    for pair in _pairs(*_hashed(stems, list(stems))):
        yield pair, "Latin ending"
    for a, b in _pairs(*_less_one_letter(bare)):
        if _one_edit_apart(bare[a], bare[b]):
            yield (a, b), "one letter"
    binomials: dict[tuple[str, ...], int] = {
        name: taxon for taxon, name in latin if len(name) == 2 and name[1].isalpha()
    }
    for taxon, name in latin:
        if len(name) > 2 and len(name[1]) > 3 and (other := binomials.get(name[:2])) is not None:
            yield (min(taxon, other), max(taxon, other)), "a suffix"


def _hashed(keys: Sequence[object] | Mapping[int, object], taxa: list[int]) -> _Keyed:
    return np.array([hash(keys[taxon]) for taxon in taxa], np.int64), np.array(taxa, np.int32)


def _less_one_letter(texts: Sequence[str]) -> _Keyed:
    """The hash of each text, and of each different way of dropping one of its letters."""
    sizes = np.array([*map(len, texts)])
    chosen = np.flatnonzero((sizes >= SHORTEST_WITH_A_TYPO) & (sizes <= LONGEST_WITH_A_TYPO))
    keys, taxa = [np.empty(0, np.int64)], [np.empty(0, np.int32)]
    for first in range(0, len(chosen), _TEXTS_PER_BATCH):
        batch = chosen[first : first + _TEXTS_PER_BATCH].astype(np.int32)
        padded = np.array([texts[taxon] for taxon in batch.tolist()])
        codes = padded.view(np.uint32).reshape(len(batch), -1)
        # A hash is the sum of each character times a weight of its place, so that dropping a letter
        # moves those after it to the weight before.
        weights = _PLACE_WEIGHTS[: codes.shape[1]]
        own, moved = codes * weights, codes * np.roll(weights, 1)
        without = np.cumsum(own - moved, axis=1) - own + moved.sum(axis=1, keepdims=True)
        dropped = np.char.isalpha(padded.view("U1").reshape(codes.shape))
        dropped[:, 1:] &= codes[:, 1:] != codes[:, :-1]
        keys += [own.sum(axis=1), without[dropped]]
        taxa += [batch, np.repeat(batch, dropped.sum(axis=1))]
    return np.concatenate(keys), np.concatenate(taxa)


def _pairs(keys: NDArray[np.int64], taxa: NDArray[np.int32]) -> Iterator[tuple[int, int]]:
    """The taxa that share a key. Only keys that recur get a list, for there can be millions."""
    order = np.argsort(keys)
    tied = np.flatnonzero(np.diff(keys[order]) == 0)
    if not len(tied):
        return
    breaks = np.flatnonzero(np.diff(tied) > 1)
    firsts, ends = tied[np.append(0, breaks + 1)], tied[np.append(breaks, -1)] + 2
    for first, end in np.column_stack([firsts, ends])[ends - firsts <= LARGEST_FAMILY].tolist():
        yield from combinations(sorted(taxa[order[first:end]].tolist()), 2)


def _one_edit_apart(a: str, b: str) -> bool:
    """One letter added, lost or changed, or two neighbours swapped."""
    at = next((i for i, (x, y) in enumerate(zip(a, b, strict=False)) if x != y), len(a))
    swapped = a[at : at + 2] == b[at : at + 2][::-1] and a[at + 2 :] == b[at + 2 :]
    return len(a) != len(b) or swapped or a[at + 1 :] == b[at + 1 :]
