"""What the command shows on standard error, and how it answers signals."""

from __future__ import annotations

import logging
import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import click

from mlsupertree.errors import SupertreeError
from mlsupertree.notes import logger
from mlsupertree.search.monitor import Monitor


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
def watching(monitored: bool, quiet: bool) -> Iterator[dict[str, Monitor]]:
    """Gives the keyword that lets an action be followed and stopped, if it takes one.

    During a search, the first Ctrl-C or SIGTERM asks for the best tree so far. At any other time,
    or a second time, it ends the run. Either way the exit status is 128 plus the signal's number.
    """
    bar = _ProgressBar() if monitored and not quiet and sys.stderr.isatty() else None
    monitor = _SearchMonitor(bar)
    received: list[int] = []

    def answer(number: int, _frame: object) -> None:
        received.append(number)
        monitor.stop("interrupted" if number == signal.SIGINT else "terminated")
        if len(received) > 1 or not monitor.started:
            raise KeyboardInterrupt

    previous = {}
    if threading.current_thread() is threading.main_thread():
        for number in (signal.SIGINT, signal.SIGTERM):
            if signal.getsignal(number) != signal.SIG_IGN:  # as a shell's background job asks
                previous[number] = signal.signal(number, answer)
    try:
        yield {"monitor": monitor} if monitored else {}
    except KeyboardInterrupt:
        _say("Error: Stopped before the result was written.")
        received.append(signal.SIGINT)
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
        if bar:
            bar.close()
    if received:
        sys.exit(128 + received[0])


class _SearchMonitor(Monitor):
    """Knows whether a search has begun, and so whether stopping it will yield a tree."""

    started = False

    @contextmanager
    def limited(self, seconds: float | None) -> Iterator[None]:
        self.started = True
        with super().limited(seconds):
            yield


class _ProgressBar:
    """Appears only once a run has lasted long enough to need it."""

    DELAY = 0.7

    def __init__(self) -> None:
        self._since = time.monotonic()
        self._bar: Any = None

    def __call__(self, share: float) -> None:
        if self._bar is None:
            if time.monotonic() - self._since < self.DELAY or share >= 1:
                return
            from tqdm import tqdm

            layout = "Searching {percentage:3.0f}%|{bar}| {elapsed}"
            self._bar = tqdm(total=1, initial=share, leave=False, miniters=0, bar_format=layout)
        self._bar.update(share - self._bar.n)
        if share >= 1:
            self.close()

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
        self._bar = None
