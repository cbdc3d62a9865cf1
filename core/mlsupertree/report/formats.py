"""Which kind of picture a path asks for, and a canvas as such a file."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from mlsupertree.errors import OutputError
from mlsupertree.notes import Notes
from mlsupertree.writing.files import Destination

if TYPE_CHECKING:
    from mlsupertree.report.canvas import Canvas

KINDS = ("png", "svg", "pdf")
_NO_KIND = ("", "dat")  # Streams have no suffix, and Galaxy calls every file .dat.


def plot_kind(path: Destination, kind: str | None = None) -> str:
    """The kind given, or else the one that the path's suffix names."""
    wanted = (kind or os.path.splitext(path)[1][1:]).lower()
    if wanted not in (*KINDS, *_NO_KIND):
        message = f"Cannot draw {os.fspath(path)!r} as {wanted}: a plot is .png, .svg or .pdf."
        raise OutputError("plot-format", message)
    return wanted if wanted in KINDS else "png"


def encoded(pages: Iterable[Canvas], kind: str) -> bytes:
    """Only a PDF takes more than one page."""
    if kind == "svg":
        from mlsupertree.report.svg import svg

        return svg(*pages)
    if kind == "pdf":
        from mlsupertree.report.pdf import pdf

        return pdf(_checked(pages))
    from mlsupertree.report.png import png

    return png(*_checked(pages))


def _checked(pages: Iterable[Canvas]) -> Iterator[Canvas]:
    from mlsupertree.report.fonts import font_for

    lacking = False
    for page in pages:
        for style, words in page.words.items():
            texts = (text for _, _, text in words if not text.isascii())
            lacking |= any(not font_for(text, style.italic, style.bold).has(text) for text in texts)
        yield page
    if lacking:
        Notes().warn("The plot's font lacks some letters of the names. SVG uses the viewer's own.")
