"""A canvas as PNG, by Matplotlib's renderer.

Matplotlib's figures would cost more to import and lay out than the drawing itself, and would read
dollar signs as mathematics. So paths and plain strings go straight to the renderer.
"""

from __future__ import annotations

import io
import math
import warnings
from collections import defaultdict
from functools import cache
from typing import Any

import numpy as np
from matplotlib.backends import backend_agg
from matplotlib.colors import to_rgba
from matplotlib.path import Path
from matplotlib.textpath import TextPath
from matplotlib.transforms import Affine2D
from PIL import Image

from mlsupertree.notes import Notes
from mlsupertree.report.canvas import DASHES, Canvas, Shapes, Style, Words
from mlsupertree.report.fonts import Font, font_for

PIXELS_WANTED, PIXELS_AT_MOST = 16e6, 120e6
SIDE_AT_MOST = 65_000  # Older Matplotlib draws nothing longer.
READABLE_DPI = 144
Renderer: Any = backend_agg.RendererAgg


def png(canvas: Canvas) -> bytes:
    dpi = _dpi(canvas.width / 72, canvas.height / 72)
    width, height = round(canvas.width * dpi / 72), round(canvas.height * dpi / 72)
    renderer, content = Renderer(width, height, dpi), io.BytesIO()
    pixels = np.asarray(renderer.buffer_rgba())
    pixels.fill(255)
    for shapes in canvas.shapes:
        _paint(renderer, shapes, dpi / 72)
    for style, words in canvas.words.items():
        _write(renderer, style, words, dpi / 72)
    image = Image.frombuffer("RGBA", (width, height), pixels, "raw", "RGBA", 0, 1).convert("RGB")
    image.save(content, "png", dpi=(dpi, dpi), compress_level=3)
    return content.getvalue()


def _dpi(width: float, height: float) -> int:
    """For a picture of so many inches."""
    dpi = min(max(math.sqrt(PIXELS_WANTED / (width * height)), READABLE_DPI), 300)
    limit = min(math.sqrt(PIXELS_AT_MOST / (width * height)), SIDE_AT_MOST / max(width, height))
    if limit < READABLE_DPI:
        Notes().warn("The tree is too large for its names to be read in a PNG. Use PDF or SVG.")
    return math.floor(min(dpi, limit))


def _paint(renderer: Any, shapes: Shapes, scale: float) -> None:
    """`scale` is the pixels in a point."""
    codes = np.full(shapes.points.shape[:2], Path.CURVE4)
    codes[:, : shapes.straight] = Path.LINETO
    codes[:, 0] = Path.MOVETO
    path = Path(shapes.points.reshape(-1, 2), codes.ravel())
    path.should_simplify = False
    context = _context(renderer, shapes.edge or "white", shapes.width)
    context.set_capstyle("projecting" if shapes.square else "butt")
    if shapes.dashed:
        context.set_dashes(0, [shapes.width * length for length in DASHES])
    upright = Affine2D().scale(scale, -scale).translate(0, renderer.height)
    renderer.draw_path(context, path, upright, to_rgba(shapes.fill) if shapes.fill else None)


def _context(renderer: Any, colour: str, width: float) -> Any:
    context = renderer.new_gc()
    context.set_snap(False)
    context.set_foreground(colour)
    context.set_linewidth(width)
    return context


def _write(renderer: Any, style: Style, words: Words, scale: float) -> None:
    """Rasterises each letter once for each quarter of a pixel, and not once for each use.

    That is for ASCII only, where no letter changes the shape of its neighbours.
    """
    context, em, uses = _context(renderer, style.colour, 0), style.size * scale, defaultdict(list)
    for x, y, text in words:
        font = font_for(text, style.italic, style.bold)
        x, y = scale * x - (style.align and style.align * em * font.ems(text)), scale * y
        if not text.isascii():
            sized = font.properties.copy()
            sized.set_size(style.size)
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "Glyph .* missing")
                renderer.draw_text(context, x, y, text, sized, 0)
            continue
        for letter in text:
            pixel, quarter = divmod(round(4 * x), 4)
            uses[font, letter, quarter].append((pixel, renderer.height - y))
            x += em * (font.advance(letter) or 0)
    for (font, letter, quarter), places in uses.items():
        if letter != " ":
            shape = Affine2D().scale(em).translate(quarter / 4, 0)
            renderer.draw_markers(
                context, _outline(letter, font), shape, Path(places), Affine2D(), context.get_rgb()
            )


@cache
def _outline(letter: str, font: Font) -> Path:
    return TextPath((0, 0), letter, size=1, prop=font.properties)
