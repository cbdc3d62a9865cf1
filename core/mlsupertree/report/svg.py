"""A canvas as SVG, whose text stays text and uses the viewer's fonts."""

from __future__ import annotations

from collections.abc import Iterator
from html import escape

from mlsupertree.report.canvas import DASHES, FAMILIES, Canvas, Shapes, Style

_ANCHORS = {0: "start", 0.5: "middle", 1: "end"}


def svg(canvas: Canvas) -> bytes:
    return "\n".join(_lines(canvas)).encode()


def _lines(canvas: Canvas) -> Iterator[str]:
    width, height = f"{canvas.width:.2f}", f"{canvas.height:.2f}"
    yield '<?xml version="1.0" encoding="utf-8"?>'
    yield (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}pt" height="{height}pt" '
        f'viewBox="0 0 {width} {height}" font-family="{", ".join(FAMILIES)}, sans-serif" '
        'xml:space="preserve">'
    )
    yield f'<rect width="{width}" height="{height}" fill="white"/>'
    yield from map(_path, canvas.shapes)
    for style, words in canvas.words.items():
        yield f"<g {_font(style)}>"
        for x, y, text in words:
            yield f'<text x="{x:.2f}" y="{y:.2f}">{escape(text, quote=False)}</text>'
        yield "</g>"
    yield "</svg>\n"


def _path(shapes: Shapes) -> str:
    count, corners, _ = shapes.points.shape
    point, curved = "%.2f %.2f ", corners - shapes.straight
    one = "M" + point * shapes.straight + "C" * bool(curved) + point * curved
    style = f'fill="{shapes.fill or "none"}"'
    if shapes.edge:
        style += f' stroke="{shapes.edge}" stroke-width="{shapes.width:.3g}"'
    if shapes.dashed:
        style += ' stroke-dasharray="{:.3g} {:.3g}"'.format(*(shapes.width * k for k in DASHES))
    style += ' stroke-linecap="square"' * shapes.square
    return f'<path {style} d="{one * count % tuple(shapes.points.ravel().tolist())}"/>'


def _font(style: Style) -> str:
    return (
        f'fill="{style.colour}" font-size="{style.size:g}" text-anchor="{_ANCHORS[style.align]}"'
        + ' font-style="italic"' * style.italic
        + ' font-weight="bold"' * style.bold
    )
