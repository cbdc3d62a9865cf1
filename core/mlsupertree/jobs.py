"""Runs independent jobs on threads, any executor or a Dask cluster, and resumes them.

A job's result depends on its task alone, so it does not matter where or in what order jobs run.
"""

import hashlib
import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, Executor, Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Annotated, Any, TypeVar

from mlsupertree.errors import OptionError, SupertreeError
from mlsupertree.monitor import Monitor, job_progress
from mlsupertree.notes import Notes
from mlsupertree.options import Option, RunOptions, thread_count
from mlsupertree.version import VERSION

Shared = TypeVar("Shared")
Task = TypeVar("Task")
Outcome = TypeVar("Outcome")

CONNECT_SECONDS = 10
POLL_SECONDS = 0.1


class JobOptions(RunOptions, total=False):
    """Running"""

    scheduler: Annotated[
        str | None,
        Option(
            None,
            "Send the independent jobs, such as bootstrap replicates, to the Dask scheduler at "
            "this address.",
            metavar="ADDRESS",
        ),
    ]
    resume: Annotated[
        str | os.PathLike[str] | None,
        Option(
            None,
            "Record each finished job in this file, and skip those that it already holds.",
            metavar="FILE",
            kind="file",
        ),
    ]


def job_seed(seed: int, *keys: int) -> int:
    """The seed of the job with these keys: a 32-bit hash, the same in every release of NumPy."""
    text = " ".join(str(int(number)) for number in (seed, *keys))
    return int.from_bytes(hashlib.sha256(text.encode()).digest()[:4], "big")


def run_jobs(
    work: Callable[[Shared, Task], Outcome],
    shared: Shared,
    tasks: Sequence[Task],
    options: JobOptions,
    *,
    executor: Executor | None = None,
    identity: object = None,
    notes: Notes | None = None,
    label: str = "jobs",
    monitor: Monitor | None = None,
    whole: bool = False,
) -> list[Outcome]:
    """`work(shared, task)` for each task, in order.

    `work` is a module-level function, and `shared` and the tasks can be pickled. An outcome is
    made of numbers, text, None, lists, dictionaries with text keys, and NumPy arrays.

    A resume file is tied to `identity` (by default `shared`) and each of its lines to one task,
    so a later run may ask for more tasks. Both are made like outcomes, or of dataclasses.

    With no tasks, this only checks the resume file and the scheduler.

    Once the monitor is stopped, no job starts or is recorded, and those finished are returned.
    With `whole`, a part is of no use, and that is an error.
    """
    notes, monitor = notes or Notes(), monitor or Monitor()
    outcomes: dict[int, Outcome] = {}
    journal = None
    if (path := options.get("resume")) is not None:
        from mlsupertree.journal import Journal, fingerprint

        journal = Journal(Path(path), fingerprint(shared if identity is None else identity))
        keys = [fingerprint([label, task]) for task in tasks]
        outcomes = {i: journal.held[key] for i, key in enumerate(keys) if key in journal.held}
        if outcomes:
            notes.remark(f"The resume file held {len(outcomes):,} of {len(tasks):,} {label}.")
    if not tasks and executor is None and (address := options.get("scheduler")) is not None:
        _dask_client(address).close()

    if waiting := [index for index in range(len(tasks)) if index not in outcomes]:
        with ExitStack() as stack:
            stack.enter_context(monitor.stage(label.capitalize()))
            pool, handle = stack.enter_context(_pool(shared, options, executor))
            finished: SimpleQueue[Future[Outcome]] = SimpleQueue()
            pending: dict[Future[Outcome], int] = {}
            stack.callback(lambda: [future.cancel() for future in pending])
            begun: dict[int, float] = {}  # the progress of the jobs on this process's threads
            local = executor is None and options.get("scheduler") is None
            for index in waiting:
                run = partial(_run_here, begun, index) if local else _run
                future = pool.submit(run, VERSION, work, handle, tasks[index])
                pending[future] = index
                future.add_done_callback(finished.put)
            while pending:
                try:
                    ready = finished.get(timeout=POLL_SECONDS)
                except Empty:
                    ready = None
                if monitor.stopped:
                    break
                if ready is not None:
                    index = pending.pop(ready)
                    outcomes[index] = ready.result()
                    if journal is not None:
                        journal.add(keys[index], outcomes[index])
                    begun.pop(index, None)
                if ready is not None or begun:
                    monitor.progress((len(outcomes) + sum(begun.copy().values())) / len(tasks))
    if whole and len(outcomes) < len(tasks):
        raise SupertreeError(
            "interrupted",
            f"Stopped after {len(outcomes):,} of {len(tasks):,} {label}, so nothing was written. "
            "With --resume, a run carries on where it stopped.",
        )
    return [outcomes[index] for index in sorted(outcomes)]


def _run(
    version: str, work: Callable[[Shared, Task], Outcome], shared: Shared, task: Task
) -> Outcome:
    if version != VERSION:
        raise SupertreeError(
            "worker-version",
            f"A worker has mlsupertree {VERSION}, and this is {version}. Install one release "
            "everywhere, so that a result does not depend on where it was computed.",
        )
    return work(shared, task)


def _run_here(begun: dict[int, float], index: int, *arguments: Any) -> Any:
    with job_progress(partial(begun.__setitem__, index)):
        return _run(*arguments)


def _unwrap(box: "_Box") -> object:
    return box.content


class _Box:
    """Keeps Dask from searching the shared data for tasks of its own."""

    def __init__(self, content: object) -> None:
        self.content = content


@contextmanager
def _pool(
    shared: object, options: JobOptions, executor: Executor | None
) -> Iterator[tuple[Executor, Any]]:
    """An executor, and what stands for the shared data in a call to it."""
    address = options.get("scheduler")
    if executor is not None:
        if address is not None:
            raise OptionError("bad-option", "Give an executor or a scheduler, not both.")
        yield executor, shared
    elif address is None:
        with ThreadPoolExecutor(thread_count(options)) as threads:
            yield threads, shared
    else:
        with _dask_client(address) as client:
            from distributed import KilledWorker

            try:
                # As a task, the data travels once, and is rebuilt if the worker that held it dies.
                handle = client.submit(_unwrap, _Box(shared), pure=False)
                yield client.get_executor(pure=False), handle
            except KilledWorker:
                raise _lost("The Dask workers keep dying, perhaps for want of memory") from None
            except Exception as error:  # Dask has no one exception for a lost connection.
                if client.status == "running" and not isinstance(error, CancelledError):
                    raise
                raise _lost(f"The connection to the Dask scheduler at {address} was lost") from None


def _lost(cause: str) -> SupertreeError:
    return SupertreeError("lost-cluster", f"{cause}. With --resume, finished jobs are kept.")


def _dask_client(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise OptionError(
            "no-dask", "--scheduler needs Dask. Install it with: pip install 'mlsupertree[dask]'"
        ) from None
    if not address.strip():  # Dask would start a cluster of its own.
        raise OptionError("bad-option", "--scheduler needs an address, such as tcp://node:8786.")
    try:
        return Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise OptionError(
            "no-scheduler", f"No Dask scheduler answers at {address}: {error}"
        ) from error
