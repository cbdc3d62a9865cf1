"""From paths and streams to text."""

from __future__ import annotations

import bz2
import hashlib
import io
import lzma
import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import IO, Any

from charset_normalizer import from_bytes
from xopen import xopen

from mlsupertree.errors import InputError, SupertreeError
from mlsupertree.trees.profile import InputFile

MAX_BYTES = 2**31 - 1  # of text that is held at once: a whole file, unless it is plain Newick
_CHUNK = 1 << 22
_PIECE = 1 << 16  # Small, for the end of each stream copies what is left of its piece.
_NOT_PADDING = re.compile(rb"[^\0]")
_PLAIN_START = re.compile(rb"(?:\xef\xbb\xbf)?\s*\(")
_OTHER_LINE = re.compile(rb"\n[^(\r\n]")
_PATH = re.compile(r"(~\w*|\.{0,2}|[A-Za-z]:)[/\\]")
_EXTENSIONS = re.compile(r"(?<=.)(\.[A-Za-z]\w*)?(\.(gz|bz2|xz|zst))?$")

PathLike = str | os.PathLike[str]


@dataclass(frozen=True)
class Loaded:
    """A file's text as UTF-8 whose lines end in a line feed.

    Folders tell who ran a command, and where. So `path` is for errors alone, and all that a run
    keeps, such as warnings and the names of trees, takes `name`.
    """

    name: str
    path: str
    data: bytes
    source: InputFile

    @property
    def text(self) -> str:
        return self.data.decode()


def stem(name: str) -> str:
    """A file's name without its folder, its extension and that of its compression."""
    return without_extension(os.path.basename(name))


def without_extension(name: str) -> str:
    return _EXTENSIONS.sub("", name, count=1)


def without_folders(name: str) -> str:
    """A name that a user gave, or its last part if it is plainly a path. `COI/16S` is not."""
    return re.split(r"[/\\]", name.rstrip("/\\"))[-1] or name if _PATH.match(name) else name


class Reader:
    """Reads a path, `-` for standard input, or an open file, compressed or not, once.

    A `name` stands for the path in all messages. `name` and `path` are as in `Loaded`.
    """

    def __init__(self, origin: PathLike | IO[Any], role: str, name: str | None = None) -> None:
        if isinstance(origin, str | os.PathLike) and os.fspath(origin) == "-":
            origin, name = sys.stdin.buffer if sys.stdin else io.BytesIO(), name or "stdin"
        own = origin if isinstance(origin, str | os.PathLike) else getattr(origin, "name", None)
        own = _printable(os.fspath(own)) if isinstance(own, str | os.PathLike) else "text"
        self.path = name or own
        self.name = without_folders(name) if name else os.path.basename(self.path)
        self._origin, self._role, self._digest = origin, role, hashlib.sha256()
        self._size = self._read = 0

    @property
    def source(self) -> InputFile:
        """Its checksum is right once all is read."""
        return InputFile(self._role, os.path.basename(self.name), self._digest.hexdigest())

    @property
    def share(self) -> float:
        """How much of the file has been read, or 1 if its size is unknown."""
        return self._read / self._size if self._size > self._read > 0 else 1.0

    def whole(self) -> bytes:
        return _decoded(_joined(self._content(), self.path), self.path)

    def pieces(self) -> Iterator[bytes]:
        """The text in one or more pieces, so that that of many trees is never held at once.

        It is cut only while it has been plain Newick, where no tree depends on the lines before.
        """
        held, plain = io.BytesIO(), True
        for chunk in self._content():
            if plain and held.tell() + len(chunk) >= _CHUNK and (cut := _last_tree(chunk)):
                held.write(memoryview(chunk)[:cut])
                chunk, text = chunk[cut:], held.getvalue()
                if plain := _is_plain(text):
                    held = io.BytesIO()
                    yield _decoded(text, self.path)
                del text
            _append(held, chunk, self.path)
        text = held.getvalue()
        del held
        text = _decoded(text, self.path)
        yield text

    def _raw(self) -> Iterator[bytes]:
        try:
            if isinstance(self._origin, str | os.PathLike):
                with open(self._origin, "rb") as stream:
                    self._size = os.fstat(stream.fileno()).st_size
                    yield from _chunks(stream)
            else:
                yield from _chunks(self._origin)
        except (OSError, UnicodeError) as error:
            raise unreadable(self.path, error) from None

    def _counted(self) -> Iterator[bytes]:
        for chunk in self._raw():
            self._digest.update(chunk)
            self._read += len(chunk)
            yield chunk

    def _content(self) -> Iterator[bytes]:
        raw = io.BufferedReader(_Stream(self._counted()))
        try:
            # Python's readers of xz and bzip2 end in silence at a stream that they cannot read.
            if raw.peek().startswith(b"\xfd7zXZ\0"):
                packed = _joined(_chunks(raw), self.path)
                yield from _streams(packed, lambda: lzma.LZMADecompressor(lzma.FORMAT_XZ))
            elif raw.peek().startswith(b"BZh"):
                yield from _streams(_joined(_chunks(raw), self.path), bz2.BZ2Decompressor)
            else:  # A stream has no name, so its content alone tells the compression.
                with xopen(raw, "rb", threads=0) as stream:
                    yield from _chunks(stream)
        except (SupertreeError, MemoryError):
            raise
        except Exception as error:  # Each compression library has exceptions of its own.
            raise InputError(
                "bad-compression",
                f"{self.path}: cannot decompress the whole file. It is damaged, cut short, or "
                f"joined to a file of another kind ({error}).",
            ) from None


def load(origin: PathLike | IO[Any], role: str, name: str | None = None) -> Loaded:
    """All of a file at once. The arguments are those of `Reader`."""
    reader = Reader(origin, role, name)
    data = reader.whole()
    return Loaded(reader.name, reader.path, data, reader.source)


def excerpt(text: str, width: int = 60) -> str:
    """Text fit to quote in a message: short, on one line, and with no control characters."""
    return _printable(text[:width]) + "..." * (len(text) > width)


def _printable(text: str) -> str:
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else " " if c.isspace() else "?" for c in text)


class _Stream(io.RawIOBase):
    """Chunks as a file. A read is short only at the end, so one peek shows the compression."""

    def __init__(self, chunks: Iterator[bytes]) -> None:
        self._chunks, self._left = chunks, memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        done = 0
        while done < len(buffer):
            self._left = self._left or memoryview(next(self._chunks, b""))
            if not (count := min(len(self._left), len(buffer) - done)):
                break
            buffer[done : done + count], self._left = self._left[:count], self._left[count:]
            done += count
        return done


def _last_tree(chunk: bytes) -> int:
    """Where the last line starts that opens a tree just after another has ended, or 0."""
    line = chunk.rfind(b"\n(") + 1
    return line if chunk[max(line - 20, 0) : line].rstrip().endswith(b";") else 0


def _is_plain(text: bytes) -> bool:
    """Whether each line opens a tree, and there is no comment."""
    return bool(_PLAIN_START.match(text)) and b"[" not in text and not _OTHER_LINE.search(text)


def _joined(chunks: Iterable[bytes], path: str) -> bytes:
    whole = io.BytesIO()
    for chunk in chunks:
        _append(whole, chunk, path)
    return whole.getvalue()


def _append(held: io.BytesIO, chunk: bytes, path: str) -> None:
    held.write(chunk)
    if held.tell() > MAX_BYTES:
        raise InputError(
            "too-large",
            f"{path}: a file may hold at most 2 GiB of text, unless it is Newick with a tree on "
            "each line and no comments. Split it in several.",
        )


def _chunks(stream: IO[Any]) -> Iterator[bytes]:
    while chunk := stream.read(_CHUNK):
        yield chunk.encode() if isinstance(chunk, str) else chunk


def _streams(raw: bytes, decompressor: Callable[[], Any]) -> Iterator[bytes]:
    """The content of streams that follow each other, with nothing but zeros between them."""
    offset = 0
    while start := _NOT_PADDING.search(raw, offset):
        stream, offset = decompressor(), start.start()
        while not stream.eof:
            piece = raw[offset : offset + _PIECE] if stream.needs_input else b""
            if stream.needs_input and not piece:
                raise EOFError("it ends in the middle of a stream")
            offset += len(piece)
            yield stream.decompress(piece, _CHUNK)
        offset -= len(stream.unused_data)


def _decoded(data: bytes, path: str) -> bytes:
    # Names are not prose, so no sample is judged: the first encoding that fits is taken.
    encodings = ["utf_8", "utf_16", "cp1252"]
    best = from_bytes(
        data, steps=1, chunk_size=0, cp_isolation=encodings, preemptive_behaviour=False
    ).best()
    if best is None:
        raise InputError(
            "not-text",
            f"{path}, line 1: this is not text in UTF-8, UTF-16 or Windows-1252. "
            "Unpack an archive, and save a workbook as CSV. "
            f"Found: {excerpt(data[:40].decode('ascii', 'replace'))}",
        )
    return io.IncrementalNewlineDecoder(None, translate=True).decode(str(best), True).encode()


def unreadable(name: str, error: Exception) -> InputError:
    cause = getattr(error, "strerror", None) or str(error)
    if name.lstrip().startswith(("(", "[", "#NEXUS")):
        cause += ". A string is a path; in Python, pass text as Newick(text)"
        name = excerpt(name)
    return InputError("unreadable", f"Cannot read {name}: {cause}.")
