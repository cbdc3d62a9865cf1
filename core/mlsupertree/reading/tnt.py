"""TNT's `tread` command, whose trees have spaces for commas and stars between them."""

from __future__ import annotations

import re

from mlsupertree.reading import newick
from mlsupertree.reading._newick import Fault
from mlsupertree.reading.batch import Batch
from mlsupertree.reading.nested import quoted

START = re.compile(rb"(?:[tx]read|mxram|nstates|taxname)(?=[\s'=+])", re.IGNORECASE)

_COMMAND = re.compile(rb"([A-Za-z]+)\s*(?:'[^']*')?([^;]*)(;?)")
_TOKEN = re.compile(r"[()]|=[^\s(),]*|[^\s(),=]+")


def read(batch: Batch, offset: int) -> int:
    """Reads TNT commands from `offset` until one ends the file's script."""
    taxa: list[str] = []
    while command := _COMMAND.match(batch.data, offset):
        word, text = command[1].lower(), command[2]
        if word == b"xread":
            rows = [line.split() for line in text.decode().strip().split("\n")[1:]]
            taxa = [*dict.fromkeys(row[0] for row in rows if len(row) > 1 and row[0][0] != "&")]
        elif word == b"tread":
            _read_trees(batch, command.start(2), text, taxa)
        elif b"(" in text and word != b"ttags":
            raise Fault("this TNT command holds parentheses, but only tread gives trees", offset)
        elif word == b"ttags" and re.search(rb"\+\s*[0-9]", text):
            message = f"TNT's ttags in {batch.file} are not read as support."
            if message not in batch.notes.warnings:
                batch.notes.warn(message)
        if word in (b"p", b"proc", b"procedure"):
            return command.end()
        offset = newick.skip(batch, command.end() + batch.data.startswith(b";", command.end()))
        if not command[3]:
            break
    return offset


def _read_trees(batch: Batch, offset: int, text: bytes, taxa: list[str]) -> None:
    numbered = {str(index): name for index, name in enumerate(taxa)}
    unnamed = not taxa
    for description in text.split(b"*"):
        start = offset + len(description) - len(description.lstrip())
        offset += len(description) + 1
        parts: list[str] = []
        depth = 0
        for token in _TOKEN.findall(description.decode()):
            if token[0] == "=":
                parts.append(quoted(token[1:]) if parts[-1:] == [")"] else "")
                continue
            if (depth == 0) != (token == "(" and not parts):
                depth = -1
                break
            if token != ")" and parts and parts[-1] != "(":
                parts.append(",")
            depth += (token == "(") - (token == ")")
            unnamed &= token in "()" or token.isdigit()
            parts.append(token if token in "()" else quoted(numbered.get(token, token)))
        if depth:
            batch.fault(Fault("the parentheses of this TNT tree do not match", start))
        elif parts:
            batch.add("".join(parts), batch.entry(start))
    if unnamed:
        batch.notes.warn(
            f"{batch.file}: the tips are TNT's taxon numbers, which are taken as names. "
            "Save the trees after `taxname=;`, or give the names with --rename."
        )
