"""The errors that a user can mend, and the wording that their messages share."""

from collections.abc import Iterable

MAX_LISTED = 10


class SupertreeError(Exception):
    """A refusal. Its message is meant for the user; `code` is stable, for programs."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(code, message)
        self.code = code
        self.message = message

    def __str__(self) -> str:
        return self.message


class InputError(SupertreeError, ValueError):
    """Trees, tables or alignments that cannot be read or cannot answer the question."""


class OptionError(SupertreeError, ValueError):
    """An option out of range, or options that contradict each other."""


class OutputError(SupertreeError):
    """A result that cannot be written where it was asked for."""


def listed(names: Iterable[str]) -> str:
    """Names the first few and counts the rest."""
    names = list(names)
    shown = ", ".join(names[:MAX_LISTED])
    return shown if len(names) <= MAX_LISTED else f"{shown} and {len(names) - MAX_LISTED:,} more"


def counted(number: int, singular: str, plural: str | None = None) -> str:
    """For example "1 taxon" or "2,228 taxa"."""
    return f"{number:,} {singular if number == 1 else plural or singular + 's'}"
