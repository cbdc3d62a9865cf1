"""The errors that a user can mend, and the wording that their messages share."""

import re
from collections.abc import Iterable

MAX_LISTED = 10
# After a possessive, as in "IQ-TREE's --gcf", a flag is another program's.
_FLAG = re.compile(r"(?<![^\s(])(?<!'s )--([a-z]+(?:-[a-z]+)*)(?: FILE\b)?")


class SupertreeError(Exception):
    """An error that the user can mend. Its `code` is stable, for programs.

    `message` names options by their flags, for the command, and `str(error)` by their keywords.
    """

    def __init__(self, code: str, message: str) -> None:
        super().__init__(code, message)
        self.code = code
        self.message = message

    def __str__(self) -> str:
        return with_keywords(self.message)


class InputError(SupertreeError, ValueError):
    """Trees, tables or alignments that cannot be read or cannot answer the question."""


class OptionError(SupertreeError, ValueError):
    """An option out of range, or options that contradict each other."""


class OutputError(SupertreeError):
    """A result that cannot be written where it was asked for."""


class NotEnoughMemoryError(SupertreeError):
    """A task that is known, before it starts, to need more memory than the run may have.

    It is no `MemoryError`, for Dask could not then carry it back from a worker.
    """


def with_keywords(message: str) -> str:
    """A message for Python, where `--min-support` is the keyword `min_support`."""
    return _FLAG.sub(lambda flag: f"`{flag[1].replace('-', '_')}`", message)


def listed(names: Iterable[str]) -> str:
    """Names the first few and counts the rest."""
    names = list(names)
    shown = ", ".join(names[:MAX_LISTED])
    return shown if len(names) <= MAX_LISTED else f"{shown} and {len(names) - MAX_LISTED:,} more"


def counted(number: int, singular: str, plural: str | None = None) -> str:
    """For example "1 taxon" or "2,228 taxa"."""
    return f"{number:,} {singular if number == 1 else plural or singular + 's'}"
