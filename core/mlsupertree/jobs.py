"""Runs independent jobs on threads, any executor or a Dask cluster, and resumes them.

A job's result depends on its task alone, so it does not matter where or in what order jobs run.
"""

import base64
import dataclasses
import hashlib
import json
import os
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Annotated, Any, TypeVar

import numpy as np

from mlsupertree.errors import InputError, OptionError, OutputError, SupertreeError
from mlsupertree.notes import Notes
from mlsupertree.options import Option, RunOptions, thread_count
from mlsupertree.version import VERSION

Shared = TypeVar("Shared")
Task = TypeVar("Task")
Outcome = TypeVar("Outcome")

RESUME_FORMAT = "mlsupertree-resume"
RESUME_VERSION = 1
CONNECT_SECONDS = 10
POLL_SECONDS = 0.1
# Options that say where jobs run, and so never change a result.
PLACEMENT = frozenset({"threads", "scheduler", "resume"})


class JobOptions(RunOptions, total=False):
    scheduler: Annotated[
        str | None,
        Option(None, "Run the independent jobs on the Dask scheduler here.", metavar="ADDRESS"),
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
    stopped: Callable[[], bool] | None = None,
) -> list[Outcome]:
    """`work(shared, task)` for each task, in order.

    `work` is a module-level function, and `shared` and the tasks can be pickled. An outcome is
    made of numbers, text, None, lists, dictionaries with text keys, and NumPy arrays.

    A resume file is tied to `identity` (by default `shared`) and each of its lines to one task,
    so a later run may ask for more tasks. Both are made like outcomes, or of dataclasses.

    With no tasks, this only checks the resume file and the scheduler.

    Once `stopped()` is true no job starts or is recorded, and those finished are returned.
    """
    notes = notes or Notes()
    outcomes: dict[int, Outcome] = {}
    with ExitStack() as stack:
        journal = None
        if (path := options.get("resume")) is not None:
            run = fingerprint(shared if identity is None else identity)
            journal = stack.enter_context(_journal(Path(path), run))
            keys = [fingerprint([label, task]) for task in tasks]
            outcomes = {i: journal.held[key] for i, key in enumerate(keys) if key in journal.held}
            if outcomes:
                notes.remark(f"The resume file held {len(outcomes):,} of {len(tasks):,} {label}.")

        if not tasks and executor is None and (address := options.get("scheduler")) is not None:
            _dask_client(address).close()
        if waiting := [index for index in range(len(tasks)) if index not in outcomes]:
            pool, handle = stack.enter_context(_pool(shared, options, executor))
            advance = stack.enter_context(_progress(label, len(outcomes), len(tasks)))
            finished: SimpleQueue[Future[Outcome]] = SimpleQueue()
            pending: dict[Future[Outcome], int] = {}
            stack.callback(lambda: [future.cancel() for future in pending])
            for index in waiting:
                future = pool.submit(_run, VERSION, work, handle, tasks[index])
                pending[future] = index
                future.add_done_callback(finished.put)
            while pending:
                try:
                    ready = finished.get(timeout=POLL_SECONDS)
                except Empty:
                    ready = None
                if stopped is not None and stopped():
                    break
                if ready is not None:
                    index = pending.pop(ready)
                    outcomes[index] = ready.result()
                    if journal is not None:
                        journal.add(keys[index], outcomes[index])
                    advance()
    return [outcomes[index] for index in sorted(outcomes)]


def fingerprint(value: object) -> str:
    """The SHA-256 of arrays, dataclasses and plain data, less any options of placement."""

    def plain(part: Any) -> object:
        if isinstance(part, np.ndarray):
            digest = hashlib.sha256(np.ascontiguousarray(part).tobytes()).hexdigest()
            return [part.dtype.str, part.shape, digest]
        if isinstance(part, np.generic):
            return part.item()
        if isinstance(part, Mapping):
            return {str(key): plain(item) for key, item in part.items() if key not in PLACEMENT}
        if dataclasses.is_dataclass(part) and not isinstance(part, type):
            return [plain(getattr(part, field.name)) for field in dataclasses.fields(part)]
        if isinstance(part, list | tuple):
            return [plain(item) for item in part]
        if isinstance(part, bytes):
            return hashlib.sha256(part).hexdigest()
        return os.fspath(part) if isinstance(part, os.PathLike) else part

    return hashlib.sha256(json.dumps(plain(value), sort_keys=True).encode()).hexdigest()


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
            # As a task, the data travels once, and is rebuilt if the worker that held it dies.
            yield client.get_executor(pure=False), client.submit(_unwrap, _Box(shared), pure=False)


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


@contextmanager
def _progress(label: str, done: int, total: int) -> Iterator[Callable[[], object]]:
    if total < 2 or not (sys.stderr and sys.stderr.isatty()):
        yield lambda: None
        return
    from tqdm import tqdm

    with tqdm(desc=label, initial=done, total=total, delay=1, leave=False, unit="") as bar:
        yield bar.update


@dataclasses.dataclass
class _Journal:
    """A resume file: JSON lines, a header and then one line for each finished job."""

    path: Path
    file: Any
    held: dict[str, Any]

    def add(self, task: str, outcome: object) -> None:
        self.write({"task": task, "outcome": outcome})

    def write(self, record: object) -> None:
        try:
            self.file.write(json.dumps(record, default=_encode).encode() + b"\n")
            self.file.flush()
        except OSError as error:
            raise _unwritable(self.path, error) from error


@contextmanager
def _journal(path: Path, run: str) -> Iterator[_Journal]:
    try:
        file = path.open("a+b")
    except OSError as error:
        raise _unwritable(path, error) from error
    with file:
        journal = _Journal(path, file, {})
        header = {"format": RESUME_FORMAT, "version": RESUME_VERSION, "run": run}
        file.seek(0)
        if first := file.readline(4096):
            _check_header(path, first, run)
        else:
            journal.write({**header, "mlsupertree": VERSION})
        end = file.tell()
        for number, line in enumerate(file, 2):
            if not line.endswith(b"\n"):  # The run was killed while it wrote this job.
                file.truncate(end)
                break
            try:
                record = json.loads(line, object_hook=_decode)
                journal.held[record["task"]] = record["outcome"]
            except (ValueError, KeyError, TypeError):
                raise InputError(
                    "bad-resume-file",
                    f"{path}, line {number} is damaged. Delete that line to run its job again.",
                ) from None
            end += len(line)
        yield journal


def _check_header(path: Path, line: bytes, run: str) -> None:
    try:
        header = json.loads(line)
        ours = header["format"] == RESUME_FORMAT and line.endswith(b"\n")
        newer, same = header["version"] > RESUME_VERSION, header["run"] == run
    except (ValueError, KeyError, TypeError):
        ours = False
    if not ours:
        raise InputError(
            "bad-resume-file", f"{path} is not a resume file, and was left alone. Name a new file."
        )
    if newer:
        raise InputError("bad-resume-file", f"{path} was written by a later mlsupertree.")
    if not same:
        raise InputError(
            "other-run",
            f"{path} records a run with other inputs or parameters. Repeat those, or name a "
            "new file.",
        )


def _unwritable(path: Path, error: OSError) -> OutputError:
    return OutputError("unwritable", f"Cannot write {path}: {error.strerror}.")


def _encode(value: object) -> object:
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, np.ndarray):
        data = base64.b64encode(value.tobytes()).decode()
        return {"$array": data, "dtype": value.dtype.str, "shape": value.shape}
    raise TypeError(f"a job's outcome cannot hold a {type(value).__name__}")


def _decode(record: dict[str, Any]) -> object:
    if "$array" not in record:
        return record
    data = bytearray(base64.b64decode(record["$array"], validate=True))
    return np.frombuffer(data, record["dtype"]).reshape(record["shape"])
