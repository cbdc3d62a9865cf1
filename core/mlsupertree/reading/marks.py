"""Tips that a program has marked or added, and that would otherwise pass for taxa of their own."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from mlsupertree.errors import InputError, listed
from mlsupertree.notes import Notes
from mlsupertree.reading.names import name_key
from mlsupertree.trees.profile import Profile

ROOT_TIP = r"_*(root|mrp_?outgroup|all_?zero|hypanc)_*"
_REVERSED, _NUMBERED = re.compile(r"_R_(.+)"), re.compile(r"(.+)%[0-9]+")
_COPY = re.compile(r"^(.+?)(?:%[0-9]+)?$")


def copy_pattern(labels: Iterable[str], notes: Notes) -> re.Pattern[str] | None:
    """A taxon pattern, if the Supertree Toolkit's `%1` and `%2` number the tips of some taxon."""
    if marked := sorted(
        {label for label in labels if "%" in label and _COPY.sub(r"\1", label) != label}
    ):
        notes.remark(
            "These names end in a number after %, and are read as copies of the taxon before it: "
            f"{listed(marked)}."
        )
    return _COPY if marked else None


def is_marked(name: str) -> bool:
    return bool(_REVERSED.fullmatch(name) or _NUMBERED.fullmatch(name))


def faults(profile: Profile, options: Mapping[str, Any]) -> list[InputError]:
    """Each would give the result a taxon that does not exist. `options` are the command's."""
    found = []
    if names := _doubled(profile, _REVERSED):
        message = (
            "MAFFT puts _R_ before the name of a sequence that it has reversed, so these tips "
            f"would count as second taxa beside those without the mark: {listed(names)}. To remove "
            "the mark, give --taxon-pattern '^(?:_R_)?(.+)'."
        )
        found.append(InputError("marked-name", message))
    if names := _doubled(profile, _NUMBERED):
        message = (
            "The Supertree Toolkit numbers the tips of one taxon with %1, %2 and so on, so these "
            f"would count as different taxa: {listed(names)}. To read them as copies of one taxon, "
            "add --multi-copy. If they are different taxa, give them other names with --rename."
        )
        found.append(InputError("marked-name", message))
    if names := _stray_roots(profile, options):
        message = (
            "Only some of the source trees have these tips, which seem to mark a root and not a "
            f"taxon: {listed(names)}. To drop one, list it in --rename with no new name. To keep "
            "it, give it another name there"
        )
        as_outgroup = "outgroup" in options and not profile.rooted
        message += ", or name it as the --outgroup." if as_outgroup else "."
        found.append(InputError("root-tip", message))
    return found


def _doubled(profile: Profile, mark: re.Pattern[str]) -> list[str]:
    """The marked names that are another taxon's but for the mark."""
    plain = {name: name_key(found[1]) for name in profile.taxa if (found := mark.fullmatch(name))}
    if not plain:
        return []
    uses = Counter(plain.get(name) or name_key(name) for name in profile.taxa)
    return [name for name, key in plain.items() if uses[key] > 1]


def _stray_roots(profile: Profile, options: Mapping[str, Any]) -> list[str]:
    """A root that every tree has is the usual way to make an unrooted analysis a rooted one."""
    meant = {name.strip() for given in options.get("outgroup") or () for name in given.split(",")}
    is_root, trees = re.compile(ROOT_TIP, re.IGNORECASE).fullmatch, profile.trees
    return [
        name
        for taxon, name in enumerate(profile.taxa)
        if is_root(name) and name not in meant and not np.all(trees.count(trees.taxon == taxon))
    ]
