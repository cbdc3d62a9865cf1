"""When two labels are one taxon, and how options turn labels into taxa."""

from __future__ import annotations

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from mlsupertree.errors import OptionError, counted, listed
from mlsupertree.notes import Notes

_QUOTES = {"'": "'", '"': '"', "\u2018": "\u2019", "\u201c": "\u201d"}
_INVISIBLE = re.compile("[\u00ad\u200b\u200e\u200f\u2060\ufeff]")
_BLANK = re.compile(r"\s")
_OCCURRENCE = re.compile(r"%[0-9]+$")  # The Supertree Toolkit numbers a taxon's several tips so.

Renames = Mapping[str, tuple[str, ...]]


def unquoted(text: str) -> str:
    """A label without the quotes and blanks around it."""
    text = text.strip()
    if len(text) > 1 and _QUOTES.get(text[0]) == text[-1]:
        return text[1:-1].replace(2 * text[-1], text[-1]).strip()
    return text


def name_key(name: str) -> str:
    """Equal for names of one taxon: blanks match underscores, and Unicode spellings each other."""
    if not name.isascii():
        name = unicodedata.normalize("NFC", _INVISIBLE.sub("", name)).replace("\u2019", "'")
    name = name.strip()
    return name.replace(" ", "_") if name.isprintable() else _BLANK.sub("_", name)


def compiled_pattern(pattern: str | None) -> re.Pattern[str] | None:
    if not pattern:
        return None
    try:
        compiled = re.compile(pattern)
    except (re.error, OverflowError) as error:
        message = f"--taxon-pattern is not a regular expression: {error}."
        raise OptionError("bad-option", message) from None
    if not compiled.groups:
        message = "--taxon-pattern needs parentheses around the taxon, as in '^([^_]+)_'."
        raise OptionError("bad-option", message)
    return compiled


@dataclass(frozen=True)
class Naming:
    """A label is renamed, cut down by the pattern, mapped, and renamed again as a species.

    The tables are keyed by `name_key`. No new name drops the tip, and several make it a polytomy.
    """

    renames: Renames = field(default_factory=dict)
    pattern: re.Pattern[str] | None = None
    species: Mapping[str, str] | None = None

    def __call__(self, label: str) -> tuple[str, ...]:
        """The taxa that a label stands for."""
        names = self.renamed(label)
        if self.pattern is None and self.species is None:
            return names
        species = filter(None, map(self.mapped, filter(None, map(self.cut, names))))
        return distinct(name for one in species for name in self.renamed(one))

    def renamed(self, label: str) -> tuple[str, ...]:
        for key in old_keys(label) if self.renames else ():
            if key in self.renames:
                return self.renames[key]
        return (label,)

    def cut(self, label: str) -> str | None:
        """What the pattern takes from a label, or `None` if it takes nothing."""
        if self.pattern is None or not label:
            return label
        match = self.pattern.search(label) or self.pattern.search(name_key(label))
        part = next(filter(None, match.groups()), "").strip() if match else ""
        return part if name_key(part) else None

    def mapped(self, label: str) -> str | None:
        """The species of what `cut` gave, or `None` if the map lacks it."""
        return label if self.species is None else self.species.get(name_key(label))


def old_keys(label: str) -> tuple[str, ...]:
    """The keys under which `--rename` looks for a label."""
    key = name_key(label)
    return (key, _OCCURRENCE.sub("", key)) if "%" in key else (key,)


def followed(renames: Renames, notes: Notes) -> Renames:
    """With each chain of synonyms taken to its end. A cycle exchanges names, and stays."""
    final, chained = dict(renames), []
    again = {name for name in set().union(*renames.values()) if name_key(name) in renames}
    for key, new in renames.items():
        if again.isdisjoint(new):
            continue
        ends, seen = [], set()
        waiting: list[tuple[tuple[str, ...], str]] = [((key,), name) for name in reversed(new)]
        while waiting:
            way, name = waiting.pop()
            if (step := name_key(name)) == way[-1] or step not in renames:
                ends.append(name)
            elif step in way:
                break
            elif step not in seen:
                seen.add(step)
                waiting += [((*way, step), name) for name in reversed(renames[step])]
        else:
            if {*map(name_key, ends)} != {*map(name_key, new)}:
                final[key] = distinct(ends)
                chained.append(f"{key} to {' + '.join(final[key]) or 'nothing'}")
    if chained:
        notes.warn(
            "Some new names of --rename are themselves renamed on other lines, so it changes "
            f"{listed(chained)}."
        )
    return final


def distinct(names: Iterable[str]) -> tuple[str, ...]:
    """One spelling of each name that is not empty."""
    return tuple({key: name for name in names if (key := name_key(name))}.values())


def spellings(written: Iterable[str], supplied: Iterable[str], notes: Notes) -> dict[str, str]:
    """One spelling for each key, whatever the order of the source tree.

    A spelling `written` in the trees goes before one `supplied` by a table.
    """
    chosen: dict[str, str] = {}
    merged = set()
    for names in written, supplied:
        earlier = set(chosen)
        for name in names:
            if (key := name_key(name)) in earlier or (
                rival := chosen.setdefault(key, name)
            ) == name:
                continue
            chosen[key] = min(name, rival, key=lambda name: (name != key, len(name), name))
            merged.add(key)
    if merged:
        notes.warn(
            f"Merged spellings that differ only in spaces, underscores or Unicode form, for "
            f"{counted(len(merged), 'taxon', 'taxa')}: {listed(chosen[k] for k in sorted(merged))}."
        )
    if len(set(map(str.casefold, chosen))) == len(chosen):
        return chosen
    by_case: dict[str, list[str]] = defaultdict(list)
    for key in sorted(chosen):
        by_case[key.casefold()].append(chosen[key])
    if alike := [" / ".join(names) for names in by_case.values() if len(names) > 1]:
        notes.warn(
            f"Names that differ only in case are kept apart: {listed(alike)}. "
            "--rename can merge them."
        )
    return chosen
