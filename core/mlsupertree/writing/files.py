"""Output files that are whole or absent, and checks that they can be written."""

from __future__ import annotations

import io
import os
import stat
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from typing import BinaryIO, TextIO

from mlsupertree.errors import OutputError

Destination = str | os.PathLike[str]
STANDARD_OUTPUT = "-"


@contextmanager
def atomic_binary(path: Destination) -> Iterator[BinaryIO]:
    """A stream whose bytes replace `path` only once all are written. "-" is standard output."""
    try:
        if path == STANDARD_OUTPUT:
            yield sys.stdout.buffer
            sys.stdout.buffer.flush()
        elif is_stream(path):
            with open(path, "ab") as stream:
                yield stream
        else:
            with _replacing(os.path.realpath(path)) as replacement:
                yield replacement
    except BrokenPipeError:
        raise
    except OSError as error:
        raise _unwritable(path, error.strerror or str(error)) from error


@contextmanager
def atomic(path: Destination) -> Iterator[TextIO]:
    """As `atomic_binary`, for UTF-8 text with Unix line ends."""
    with atomic_binary(path) as stream:
        text = io.TextIOWrapper(stream, encoding="utf-8", errors="backslashreplace", newline="\n")
        try:
            yield text
        finally:
            text.detach()


def write_text(path: Destination, text: str | Iterable[str]) -> None:
    with atomic(path) as stream:
        stream.writelines([text] if isinstance(text, str) else text)


def check_destinations(
    outputs: Mapping[str, Destination], inputs: Iterable[Destination] = ()
) -> None:
    """Refuses a path that cannot be written, is among the inputs, or is another output.

    `outputs` maps each option, as the user spelt it, to its path.
    """
    read = {_identity(path): path for path in inputs if path != STANDARD_OUTPUT}
    taken: dict[object, str] = {}
    with ExitStack() as placeholders:
        for option, path in outputs.items():
            if path != STANDARD_OUTPUT and _is_device(path):
                continue
            identity = _standard_output() if path == STANDARD_OUTPUT else _identity(path)
            if identity in taken:
                where = "standard output" if path == STANDARD_OUTPUT else os.fspath(path)
                message = f"{taken[identity]} and {option} would both write to {where}."
                raise OutputError("output-clash", message)
            if identity in read:
                message = f"{option} would overwrite the input {os.fspath(read[identity])}."
                raise OutputError("output-is-input", message)
            if path != STANDARD_OUTPUT and not is_stream(path):
                # Only the file system knows whether tree.nwk is Tree.nwk, as it is on a Mac.
                _reserve(path, placeholders)
                identity = _identity(path)
                _check_folder(option, path, read)
            taken[identity] = option


def _check_folder(option: str, path: Destination, read: Mapping[object, Destination]) -> None:
    if (folder := _identity(os.path.dirname(os.path.abspath(path)))) in read:
        raise OutputError(
            "output-among-inputs",
            f"{option} would write into the folder {os.fspath(read[folder])}, where the next run "
            "would take it for an input. Write elsewhere, or name the inputs with a pattern such "
            "as *.tre.",
        )


def _standard_output() -> object:
    """Its identity: the shell may have sent it to a file that has another role too."""
    if sys.stdout is None:
        raise _unwritable(STANDARD_OUTPUT, "it is closed")
    with suppress(OSError):
        if stat.S_ISREG((status := os.fstat(sys.stdout.fileno())).st_mode):
            return status.st_dev, status.st_ino
    return STANDARD_OUTPUT


def _reserve(path: Destination, placeholders: ExitStack) -> None:
    """Opens the file to see that it can be written. A new one lasts as long as the stack."""
    target = os.path.realpath(path)
    if not os.fspath(path):
        raise _unwritable(path, "the name is empty")
    if os.path.isdir(target) or os.fspath(path).endswith(os.sep):
        raise _unwritable(path, "it is a folder")
    if not os.path.isdir(os.path.dirname(target)):
        raise _unwritable(path, "its folder does not exist")
    try:
        if os.path.exists(target):
            open(target, "ab").close()
        else:
            open(target, "xb").close()
            placeholders.callback(os.unlink, target)
    except OSError as error:
        raise _unwritable(path, error.strerror or str(error)) from error


@contextmanager
def _replacing(target: str) -> Iterator[BinaryIO]:
    folder = os.path.dirname(target)
    if os.path.exists(target) and not os.access(folder, os.W_OK):
        # Job runners hand over a writable file in a folder that is not. It cannot be swapped,
        # so it is at least left alone until its content is complete.
        content = io.BytesIO()
        yield content
        with open(target, "wb") as stream:
            stream.write(content.getbuffer())
        return
    partial = os.path.join(folder, f".mlsupertree-{os.urandom(8).hex()}.partial")
    try:
        with open(partial, "xb") as stream:
            if os.path.exists(target):
                os.chmod(partial, stat.S_IMODE(os.stat(target).st_mode))
            yield stream
        os.replace(partial, target)
    finally:
        with suppress(FileNotFoundError):
            os.unlink(partial)


def is_stream(path: Destination) -> bool:
    """Pipes, devices and open descriptors are written in place: replacing would destroy them."""
    descriptors = "/dev/stdout", "/dev/stderr", "/dev/fd/", "/proc/self/fd/"
    return _is_device(path) or os.path.abspath(path).startswith(descriptors)


def _is_device(path: Destination) -> bool:
    return os.path.exists(path) and not os.path.isfile(path) and not os.path.isdir(path)


def _identity(path: Destination) -> object:
    """Equal for two names of one file, whether or not it exists yet."""
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return os.path.realpath(path)
    return status.st_dev, status.st_ino


def _unwritable(path: Destination, reason: str) -> OutputError:
    where = "to standard output" if path == STANDARD_OUTPUT else repr(os.fspath(path))
    return OutputError("unwritable", f"Cannot write {where}: {reason[:1].lower()}{reason[1:]}.")
