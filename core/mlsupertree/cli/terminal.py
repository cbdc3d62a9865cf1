"""What the command shows on standard error, and how it answers signals."""

from __future__ import annotations

import io
import logging
import os
import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

import click

from mlsupertree.errors import SupertreeError
from mlsupertree.monitor import Monitor
from mlsupertree.notes import logger

_BAR_DELAY, _BAR_INTERVAL = 0.7, 0.2  # seconds


def _on_terminal() -> bool:
    return sys.stderr is not None and sys.stderr.isatty()


class _Messages(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        prefix = "Warning: " if record.levelno >= logging.WARNING else ""
        _say(prefix + getattr(record, "with_flags", record.getMessage()))


def _say(message: str) -> None:
    # Names come from users' files, and must not carry escape codes to the terminal.
    if not message.isprintable():
        message = "".join(c if c.isprintable() or c in "\n\t" else repr(c)[1:-1] for c in message)
    try:
        click.echo(("\r\x1b[K" if _on_terminal() else "") + message, err=True)
    except OSError:  # As after `2>&1 | head`. That must not cost the results.
        sys.stderr = io.StringIO()


@contextmanager
def reporting(quiet: bool) -> Iterator[None]:
    """Prints the run's notes, and turns an error into its message and exit status 1."""
    handler, level = _Messages(), logger.level
    logger.addHandler(handler)
    logger.setLevel(logging.WARNING if quiet else logging.INFO)
    try:
        yield
    except SupertreeError as error:
        _say(f"Error: {error.message}")
        sys.exit(1)
    except MemoryError:
        _say("Error: Not enough memory for these inputs.")
        sys.exit(1)
    finally:
        logger.removeHandler(handler)
        logger.setLevel(level)


@contextmanager
def watching(*, bar: bool) -> Iterator[Monitor]:
    """Gives the monitor that draws the progress bar and answers signals.

    During a search, the first Ctrl-C or SIGTERM asks for the best tree so far. At any other time,
    or a second time, it ends the run. Either way the exit status is 128 plus the signal's number.
    """
    monitor = _TerminalMonitor(bar and _on_terminal())
    received: list[int] = []

    def answer(number: int, _frame: object) -> None:
        received.append(number)
        monitor.stop("interrupted" if number == signal.SIGINT else "terminated")
        if len(received) > 1 or not monitor.started:
            raise KeyboardInterrupt
        if _on_terminal():  # Unbuffered, for the signal may have cut into another write.
            os.write(2, b"\r\x1b[KStopping with the best tree so far. Ctrl-C again abandons it.\n")

    previous = {}
    if threading.current_thread() is threading.main_thread():
        for number in (signal.SIGINT, signal.SIGTERM):
            if signal.getsignal(number) != signal.SIG_IGN:  # as a shell's background job asks
                previous[number] = signal.signal(number, answer)
    try:
        yield monitor
    except KeyboardInterrupt:
        _say("Error: Stopped before the result was written.")
        received.append(signal.SIGINT)
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
    if received:
        sys.exit(128 + received[0])


class _TerminalMonitor(Monitor):
    """Knows whether a search has begun, and so whether stopping it will yield a tree."""

    def __init__(self, bar: bool) -> None:
        super().__init__(self._advance if bar else None)
        self.started = False
        self._bar = bar
        self._share = 0.0
        self._seconds: float | None = None

    def _advance(self, share: float) -> None:
        self._share = max(self._share, share)

    @contextmanager
    def limited(self, seconds: float | None) -> Iterator[None]:
        self.started = True
        self._seconds = seconds
        with super().limited(seconds):
            yield

    @contextmanager
    def stage(self, name: str) -> Iterator[None]:
        """Redraws the bar by the clock, for one step of a large search can take many seconds."""
        if not self._bar:
            yield
            return
        began, done, seconds = time.monotonic(), threading.Event(), self._seconds

        def draw() -> None:
            if done.wait(_BAR_DELAY):
                return
            from tqdm import tqdm

            layout = name + " {percentage:3.0f}%|{bar}| {desc}"
            with tqdm(total=1, leave=False, bar_format=layout) as bar:
                while not done.is_set():
                    elapsed = time.monotonic() - began
                    bar.n = max(self._share, min(elapsed / seconds, 1) if seconds else 0)
                    bar.set_description_str(tqdm.format_interval(elapsed))
                    done.wait(_BAR_INTERVAL)

        drawer = threading.Thread(target=draw, daemon=True)
        self._bar, self._share = False, 0  # A stage within this one draws no bar of its own.
        drawer.start()
        try:
            yield
        finally:
            done.set()
            drawer.join()
            self._bar = True
