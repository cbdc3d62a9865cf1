"""What the command shows on standard error, and how it answers signals."""

from __future__ import annotations

import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import click

from mlsupertree.errors import SupertreeError
from mlsupertree.notes import logger


class _Messages(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        prefix = "Warning: " if record.levelno >= logging.WARNING else ""
        _say(prefix + record.getMessage())


def _say(message: str) -> None:
    # Names come from users' files, and must not carry escape codes to the terminal.
    if not message.isprintable():
        message = "".join(c if c.isprintable() or c in "\n\t" else repr(c)[1:-1] for c in message)
    click.echo(("\r\x1b[K" if sys.stderr.isatty() else "") + message, err=True)


@contextmanager
def reporting(quiet: bool) -> Iterator[None]:
    """Prints the run's notes, and turns a refusal into its message and exit status 1."""
    handler, level = _Messages(), logger.level
    logger.addHandler(handler)
    logger.setLevel(logging.WARNING if quiet else logging.INFO)
    try:
        yield
    except SupertreeError as error:
        _say(f"Error: {error}")
        sys.exit(1)
    except MemoryError:
        _say("Error: Not enough memory for these inputs.")
        sys.exit(1)
    finally:
        logger.removeHandler(handler)
        logger.setLevel(level)


@contextmanager
def watching(monitored: bool, quiet: bool) -> Iterator[dict[str, object]]:
    """The keywords that let an action be followed and stopped."""
    yield {}
