"""The text of an alignment file, through Biopython's parsers, as (name, sequence) pairs."""

from __future__ import annotations

import re
from collections.abc import Iterator
from io import StringIO
from typing import Any

from mlsupertree.errors import InputError

Records = list[tuple[str, str]]

_PHYLIP_HEADER = re.compile(r"^[ \t]*([1-9]\d{0,8})[ \t]+([1-9]\d*)(?:[ \t]+[IiSs])?[ \t]*$", re.M)
_NEXUS_BLOCK = re.compile(
    r"\bbegin\s+(?:data|characters|taxa)\s*;.*?;\s*end(?:block)?\s*;", re.I | re.S
)
_NEXUS_BINARY = re.compile(r"\bdatatype\s*=\s*(?:standard|restriction|binary)\b", re.I)
_NEXUS_SYMBOLS = re.compile(r"""\bsymbols\s*=\s*"[^"]*\"""", re.I)
_NEXUS_MATRIX = re.compile(r";\s*matrix\b[^;]*", re.I)
_BARE_NAME = re.compile(r"(?<=\n)[ \t]*(?!matrix\b)([^\s']+)(?=[ \t]+\S)", re.I)
_LONGEST_CAUSE = 160
_STRICT_NAME = 10
_LONGEST_NAME = 1000  # in relaxed PHYLIP. A longer first word is a stretch of sequence.


def is_fasta(text: str) -> bool:
    return text.lstrip().startswith((">", ";"))


def has_partitions(text: str) -> bool:
    return text.lstrip()[:6].upper() == "#NEXUS" and len(re.findall(r"(?i)\bcharset\s", text)) > 1


def parse(name: str, text: str) -> list[Records]:
    """Each alignment in the text. The format is told from its first line."""
    text = text.strip()
    if not text:
        raise InputError("empty-alignment", f"{name} is empty.")
    if is_fasta(text):
        return [_fasta(text)]
    if text[:6].upper() == "#NEXUS":
        return [_nexus(name, text)]
    if _PHYLIP_HEADER.match(text):
        return _phylip(name, text)
    if text.startswith(("CLUSTAL", "MUSCLE")):
        return _by_alignio(name, text, "clustal")
    if text.startswith("# STOCKHOLM"):
        return _by_alignio(name, text, "stockholm")
    hint = " It looks like a tree, which `species-tree` takes." if text[0] in "([" else ""
    raise InputError(
        "unknown-format",
        f"{name} is not a FASTA, PHYLIP, NEXUS, Clustal or Stockholm alignment.{hint}",
    )


def records_of(alignment: Any) -> Records:
    """From Biopython's sequence records."""
    return [(record.id, str(record.seq)) for record in alignment]


def _unreadable(name: str, kind: str, error: Exception) -> InputError:
    cause = str(error)[:_LONGEST_CAUSE] or "it ends too soon"
    return InputError("bad-alignment", f"{name} cannot be read as {kind}: {cause}")


def _fasta(text: str) -> Records:
    from Bio.SeqIO.FastaIO import SimpleFastaParser

    lines = (line for line in map(str.strip, text.split("\n")) if line and line[0] != ";")
    return [(title.strip(), "".join(row.split())) for title, row in SimpleFastaParser(lines)]


def _by_alignio(name: str, text: str, kind: str) -> list[Records]:
    from Bio import AlignIO

    try:
        return [records_of(found) for found in AlignIO.parse(StringIO(text + "\n"), kind)]
    except (ValueError, AssertionError, IndexError) as error:
        raise _unreadable(name, kind.title(), error) from None


def _phylip(name: str, text: str) -> list[Records]:
    # A row of binary data can look like a header, so the text is first taken whole.
    if records := _one_phylip(text):
        return [records]
    starts = [header.start() for header in _PHYLIP_HEADER.finditer(text)]
    alignments = []
    for first, end in zip(starts, [*starts[1:], None], strict=True):
        part = text[first:end]
        if not (records := _one_phylip(part)):
            taxa, sites = part.split()[:2]
            raise InputError(
                "bad-alignment",
                f"{name}, line {text.count(chr(10), 0, first) + 1}: the header promises {taxa} "
                f"sequences of {sites} sites, and no form of PHYLIP reads that from what follows."
                + (" PHYLIP allows no dots in sequences." if ".." in part else ""),
            )
        alignments.append(records)
    return alignments


def _one_phylip(text: str) -> Records | None:
    """By whichever of PHYLIP's four layouts fits the header and accounts for every letter.

    Where several do, a wrong one takes names for sequence, and so has more kinds of letter.
    """
    from Bio.AlignIO.PhylipIO import PhylipIterator, SequentialPhylipIterator

    first, *lines = [line.expandtabs() for line in text.split("\n") if line.strip()]
    num_taxa, num_sites = map(int, first.split()[:2])
    if num_taxa > len(lines):
        return None
    header = f"{num_taxa} {num_sites}"
    letters = sum(len(word) for line in lines for word in line.split())

    fits = []
    for id_width, rows in _named_in_columns(lines):
        # In a later block, a row of binary data with one blank would look like a header.
        blocks = [*rows[:num_taxa], *("".join(row.split()) for row in rows[num_taxa:])]
        for layout, body in (PhylipIterator, blocks), (SequentialPhylipIterator, rows):
            parser = layout(StringIO("\n".join([header, *body, ""])))
            parser.id_width = id_width
            try:
                records = records_of(next(parser))
            except ValueError:
                continue
            read = sum(len("".join(taxon.split())) + len(row) for taxon, row in records)
            if read == letters and len(records[0][1]) == num_sites:
                if len(lines) == num_taxa:
                    return records
                fits.append(records)
    return min(fits, key=lambda fit: len(set().union(*(row for _, row in fit))), default=None)


def _named_in_columns(lines: list[str]) -> Iterator[tuple[int, list[str]]]:
    """A width of names and the lines to read with it: first as relaxed PHYLIP, then as strict."""
    words = [line.split() for line in lines]
    width = max((len(first) for first, *_ in words if len(first) <= _LONGEST_NAME), default=1)
    yield width, [first.ljust(width) + "".join(rest) for first, *rest in words]
    yield _STRICT_NAME, lines


def _nexus(name: str, text: str) -> Records:
    from Bio.Nexus.Nexus import Nexus, NexusError

    # Biopython fails on some blocks that are not needed, on {AC}, and without a list of symbols.
    text = "#NEXUS\n" + "\n".join(_NEXUS_BLOCK.findall(_without_comments(text)))
    if len(re.findall(r";\s*matrix\b", text, re.I)) != 1:
        raise InputError(
            "bad-alignment",
            f"{name} must hold one complete DATA or CHARACTERS block with a matrix.",
        )
    text = re.sub(r"('[^'\n]*')|\{[^{}]*\}", lambda match: match[1] or "?", text)
    if not re.search(r"\bdatatype\b", text, re.I):
        place = r"(?i);\s*format\b|(?=;\s*matrix\b)"
        text = re.sub(place, ";\nformat datatype=standard ", text, count=1)
    if _NEXUS_BINARY.search(text):
        text = _NEXUS_BINARY.sub('datatype=standard symbols="01"', _NEXUS_SYMBOLS.sub("", text))
    if re.search(r"(?i)\bformat\b[^;]*\btranspose\b(?!\s*=\s*no)", text):
        raise InputError("bad-alignment", f"{name} is transposed. Save it with a row per taxon.")
    # Many programs leave names such as sp-1|COI unquoted. A wrapped row can look like one too.
    for spelling in text, _NEXUS_MATRIX.sub(lambda rows: _BARE_NAME.sub(r"'\1'", rows[0]), text):
        try:
            nexus = Nexus(StringIO(spelling))
            break
        except (NexusError, ValueError, KeyError, IndexError, TypeError, StopIteration) as error:
            refusal = _unreadable(name, "NEXUS", error)
    else:
        raise refusal
    rows = [nexus.matrix[label] for label in nexus.matrix]
    if nexus.datatype == "standard":
        rows = ["".join(c["d"][0] if len(c["d"]) == 1 else "?" for c in row.raw()) for row in rows]
    missing = {ord(nexus.missing): "?", ord(nexus.gap): "-"}
    sequences = [str(row).translate(missing) for row in rows]
    return list(zip(nexus.unaltered_taxlabels, sequences, strict=True))


def _without_comments(text: str) -> str:
    return re.sub(r"('[^'\n]*')|\[[^\[\]]*\]", lambda match: match[1] or "", text)
