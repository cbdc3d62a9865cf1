"""The papers behind the methods. They stand once, in citations.bib, with one field on a line."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path

BIBTEX = Path(__file__).with_name("citations.bib")


@dataclass(frozen=True)
class Paper:
    in_text: str  # such as "Steel & Rodrigo 2008"
    reference: str
    doi: str | None
    bibtex: str
    kind: str  # such as "article"
    fields: dict[str, str]


@cache
def papers() -> dict[str, Paper]:
    """By BibTeX key."""
    entries = re.finditer(r"^@\w+\{(\w+),$.*?^\}", BIBTEX.read_text("utf-8"), re.M | re.S)
    return {entry[1]: _paper(entry[0]) for entry in entries}


def _paper(bibtex: str) -> Paper:
    fields = {
        name: re.sub("[{}]", "", value).replace("--", "\N{EN DASH}")
        for name, value in re.findall(r"^ +(\w+) = \{(.*)\},?$", bibtex, re.M)
    }
    people = [author.split(", ") for author in fields["author"].split(" and ")]
    surnames = [surname for surname, _ in people]
    authors = ", ".join(
        f"{last} {''.join(name[0] for name in first.split())}" for last, first in people
    )
    who = " & ".join(surnames) if len(surnames) < 3 else f"{surnames[0]} et al."
    reference = "{authors} ({year}). {title}. {journal} {volume}:{pages}."
    return Paper(
        f"{who} {fields['year']}",
        reference.format(authors=authors, **fields),
        fields.get("doi"),
        bibtex,
        bibtex[1 : bibtex.index("{")],
        fields,
    )
