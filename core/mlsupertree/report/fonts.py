"""The installed fonts of a PNG or PDF, as Matplotlib finds them."""

from __future__ import annotations

from functools import cache

from matplotlib import font_manager
from matplotlib.font_manager import FontProperties

from mlsupertree.report.canvas import FAMILIES


class Font:
    """One TrueType file."""

    def __init__(self, family: str, italic: bool, bold: bool) -> None:
        self.properties = FontProperties(  # All are given, so that no user's settings count.
            family=[family],
            style="italic" if italic else "normal",
            weight="bold" if bold else "normal",
            variant="normal",
            stretch="normal",
            size=10,
        )
        self.path = font_manager.findfont(self.properties)
        self.advance, self.italic = cache(self._advance), italic

    @property
    def name(self) -> str:
        return font_manager.get_font(self.path).postscript_name

    def glyph(self, letter: int) -> int:
        """Its number in the file, or 0 if it has none."""
        return font_manager.get_font(self.path).get_char_index(letter)

    def _advance(self, letter: str) -> float | None:
        """In ems, if the font has the letter."""
        if not self.glyph(ord(letter)):
            return None
        face = font_manager.get_font(self.path)
        face.set_size(100, 72)
        return face.load_char(ord(letter)).linearHoriAdvance / 65536 / 100

    def has(self, text: str) -> bool:
        return None not in map(self.advance, text)

    def ems(self, text: str) -> float:
        return sum(1.0 if width is None else width for width in map(self.advance, text))


@cache
def _fonts(italic: bool, bold: bool) -> list[Font]:
    installed = {font.name for font in font_manager.fontManager.ttflist}
    fonts = [Font(name, italic, bold) for name in FAMILIES if name in installed]
    return [font for font in fonts if font.path.lower().endswith((".ttf", ".ttc"))]


def font_for(text: str, italic: bool = False, bold: bool = False) -> Font:
    """The first of the families that has all its letters. Matplotlib brings the last with it."""
    *others, last = _fonts(italic, bold)
    return next((font for font in others if font.has(text)), last)
