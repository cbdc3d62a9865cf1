"""How a caller follows a run and cuts it short."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import numpy as np

GAUGE_SECONDS = 0.2
_job = threading.local()  # `report` takes the progress of the job that this thread runs.


class Monitor:
    """Shared by every thread of one run.

    A run has stages, such as the search and then the bootstrap. `on_progress` is given the share
    of the present stage that is done, as far as it can be foreseen. It may be called from any
    thread.
    """

    def __init__(self, on_progress: Callable[[float], None] | None = None) -> None:
        self.flag = np.zeros(1, np.uint8)  # Kernels poll this without the GIL.
        self._reasons: list[str] = []
        self._on_progress = on_progress
        self._deadline: float | None = None

    @property
    def stopped(self) -> bool:
        return bool(self.flag[0])

    @property
    def reason(self) -> str | None:
        """Why the run was stopped, if it was."""
        return self._reasons[0] if self._reasons else None

    def stop(self, reason: str = "interrupted") -> None:
        """Asks for the best tree so far. Safe in a signal handler and from any thread."""
        self._reasons.append(reason)
        self.flag[0] = 1

    @property
    def watched(self) -> bool:
        """Whether anything shows the progress."""
        return self._on_progress is not None

    def progress(self, share: float) -> None:
        if self._on_progress:
            self._on_progress(min(share, 1.0))

    def within(self, start: float, end: float) -> Monitor:
        """A monitor for one step, whose progress from 0 to 1 fills this stretch of the stage."""
        if not self.watched:
            return self
        return self._stopping_alike(lambda share: self.progress(start + share * (end - start)))

    @contextmanager
    def following(self, gauge: Callable[[], float]) -> Iterator[None]:
        """Reads the progress from `gauge` by the clock, for a kernel that counts its own work."""
        if not self.watched:
            yield
            return
        done = threading.Event()

        def read() -> None:
            share, ended = 0.0, False
            while not ended:
                ended = done.wait(GAUGE_SECONDS)
                self.progress(share := max(share, gauge()))

        reader = threading.Thread(target=read, daemon=True)
        reader.start()
        try:
            yield
        finally:
            done.set()
            reader.join()

    def for_jobs(self) -> Monitor:
        """A monitor that stops with this one. Its progress is that of the job that reports it."""
        return self._stopping_alike(_report_job if self.watched else None)

    def _stopping_alike(self, on_progress: Callable[[float], None] | None) -> Monitor:
        monitor = Monitor(on_progress)
        monitor.flag, monitor._reasons = self.flag, self._reasons
        return monitor

    def __reduce__(self) -> tuple[type[Monitor], tuple[()]]:
        return Monitor, ()  # A stop cannot reach another process, whose jobs are abandoned.

    @contextmanager
    def stage(self, name: str) -> Iterator[None]:
        """The block to which `progress` refers."""
        yield

    @contextmanager
    def limited(self, seconds: float | None) -> Iterator[None]:
        """Stops the run so many seconds after the first such block began."""
        if seconds is None:
            yield
            return
        if self._deadline is None:
            self._deadline = time.monotonic() + seconds
        remaining = min(self._deadline - time.monotonic(), threading.TIMEOUT_MAX)
        timer = threading.Timer(remaining, self.stop, ["time limit"])
        timer.start()
        try:
            yield
        finally:
            timer.cancel()


@contextmanager
def job_progress(report: Callable[[float], None]) -> Iterator[None]:
    """Within the block, what this thread tells a monitor for jobs goes to `report`."""
    _job.report = report
    try:
        yield
    finally:
        del _job.report


def _report_job(share: float) -> None:
    if report := getattr(_job, "report", None):
        report(share)
