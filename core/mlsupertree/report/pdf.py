"""Canvases as the pages of a PDF, whose text stays text, in embedded subsets of its fonts.

Matplotlib's own PDF writer takes as long to start as a whole analysis, and a millisecond for each
name. A canvas needs only paths and strings (ISO 32000-1, sections 8.5 and 9.7).
"""

from __future__ import annotations

import io
import zlib
from collections.abc import Iterable, Iterator
from typing import Any

from fontTools import subset
from fontTools.ttLib import TTFont

from mlsupertree.report.canvas import DASHES, Canvas, Shapes
from mlsupertree.report.fonts import Font, font_for

_CATALOGUE, _PAGES, _RESOURCES = 1, 2, 3  # the objects that are written last
_TABLES = "GlyphOrder", "glyf", "head", "hhea", "hmtx", "loca", "maxp", "cvt ", "fpgm", "prep"


class _Codes(dict[int, str]):
    """For `str.translate`: each letter's number in a font, from 1 in the order of first use."""

    def __missing__(self, letter: int) -> str:
        return self.setdefault(letter, f"{len(self) + 1:04x}")


class _Document:
    def __init__(self) -> None:
        self.objects: list[bytes] = [b""] * _RESOURCES
        self.fonts: dict[Font, tuple[str, _Codes]] = {}

    def add(self, entries: str, stream: bytes | None = None, number: int = 0) -> str:
        """Enters a dictionary or a stream, and returns a reference to it."""
        body = f"<<{entries}>>".encode()
        if stream is not None:
            packed = zlib.compress(stream, 3)
            body = f"<<{entries}/Filter/FlateDecode/Length {len(packed)}>>\nstream\n".encode()
            body += packed + b"\nendstream"
        if number:
            self.objects[number - 1] = body
        else:
            self.objects.append(body)
        return f"{number or len(self.objects)} 0 R"

    def page(self, canvas: Canvas) -> str:
        drawn = [
            f"1 0 0 -1 0 {canvas.height:.2f} cm",
            *map(_path, canvas.shapes),
            *self._text(canvas),
        ]
        # Readers take no side over 200 inches, which a page with a huge polytomy may have.
        unit = max(1, int(max(canvas.width, canvas.height) / 14_400) + 1)
        drawn.insert(0, f"{1 / unit:.6f} 0 0 {1 / unit:.6f} 0 0 cm")
        return self.add(
            f"/Type /Page/Parent {_PAGES} 0 R/Resources {_RESOURCES} 0 R/UserUnit {unit}"
            f"/MediaBox[0 0 {canvas.width / unit:.2f} {canvas.height / unit:.2f}]"
            f"/Contents {self.add('', chr(10).join(drawn).encode())}"
        )

    def _text(self, canvas: Canvas) -> Iterator[str]:
        yield "BT"
        for style, words in canvas.words.items():
            yield f"{_colour(style.colour)} rg"
            current = None
            for x, y, text in words:
                font = font_for(text, style.italic, style.bold)
                if font is not current:
                    name, codes = self.fonts.setdefault(font, (f"/F{len(self.fonts)}", _Codes()))
                    current = font
                    yield f"{name} {style.size:g} Tf"
                x -= style.align and style.align * style.size * font.ems(text)
                yield f"1 0 0 -1 {x:.2f} {y:.2f} Tm<{text.translate(codes)}>Tj"
        yield "ET"

    def embed(self, font: Font, letters: list[int], tag: str) -> str:
        """`letters` are in the order of their codes."""
        file, glyphs, face = _subset(font, letters)
        head, name = face["head"], f"/{tag}+{font.name}"
        box = [
            1000 * getattr(head, end) // head.unitsPerEm for end in ("xMin", "yMin", "xMax", "yMax")
        ]
        descriptor = self.add(
            f"/Type/FontDescriptor/FontName{name}/Flags 4/FontBBox[{' '.join(map(str, box))}]"
            f"/ItalicAngle {-12 * font.italic}/Ascent 900/Descent -210/CapHeight 720/StemV 80"
            f"/FontFile2 {self.add(f'/Length1 {len(file)}', file)}"
        )
        widths = " ".join(f"{1000 * font.ems(chr(letter)):.1f}" for letter in letters)
        numbers = b"".join(glyph.to_bytes(2, "big") for glyph in (0, *glyphs))
        descendant = self.add(
            f"/Type/Font/Subtype/CIDFontType2/BaseFont{name}/FontDescriptor {descriptor}"
            "/CIDSystemInfo<</Registry(Adobe)/Ordering(Identity)/Supplement 0>>"
            f"/W[1[{widths}]]/CIDToGIDMap {self.add('', numbers)}"
        )
        return self.add(
            f"/Type/Font/Subtype/Type0/BaseFont{name}/Encoding/Identity-H"
            f"/DescendantFonts[{descendant}]/ToUnicode {self.add('', _to_unicode(letters))}"
        )

    def file(self) -> bytes:
        content, places = bytearray(b"%PDF-1.6\n%\xe2\xe3\xcf\xd3\n"), []
        for number, body in enumerate(self.objects, 1):
            places.append(len(content))
            content += b"%d 0 obj\n%b\nendobj\n" % (number, body)
        size, table = len(places) + 1, "".join(f"{place:010} 00000 n \n" for place in places)
        content += (
            f"xref\n0 {size}\n0000000000 65535 f \n{table}"
            f"trailer\n<</Size {size}/Root {_CATALOGUE} 0 R>>\nstartxref\n{len(content)}\n%%EOF\n"
        ).encode()
        return bytes(content)


def pdf(canvases: Iterable[Canvas]) -> bytes:
    document = _Document()
    pages = [document.page(canvas) for canvas in canvases]
    fonts = " ".join(
        f"{name} {document.embed(font, list(codes), 'MLSUP' + chr(ord('A') + at))}"
        for at, (font, (name, codes)) in enumerate(document.fonts.items())
    )
    document.add(f"/Font<<{fonts}>>", number=_RESOURCES)
    document.add(f"/Type/Pages/Kids[{' '.join(pages)}]/Count {len(pages)}", number=_PAGES)
    document.add(f"/Type/Catalog/Pages {_PAGES} 0 R", number=_CATALOGUE)
    return document.file()


def _colour(name: str) -> str:
    levels = bytes.fromhex("ffffff" if name == "white" else name[1:])
    return " ".join(f"{level / 255:.3f}" for level in levels)


def _path(shapes: Shapes) -> str:
    count, corners, _ = shapes.points.shape
    point, curves = "%.2f %.2f ", (corners - shapes.straight) // 3
    one = f"{point}m " + f"{point}l " * (shapes.straight - 1) + f"{point * 3}c " * curves + "\n"
    dashes = [f"{shapes.width * length:.3f}" for length in DASHES] * shapes.dashed
    style = f"{shapes.width:.3f} w {2 * shapes.square} J [{' '.join(dashes)}] 0 d "
    style += f"{_colour(shapes.fill)} rg " if shapes.fill else ""
    style += f"{_colour(shapes.edge)} RG " if shapes.edge else ""
    paint = "B" if shapes.fill and shapes.edge else "f" if shapes.fill else "S"
    return style + one * count % tuple(shapes.points.ravel().tolist()) + paint


def _subset(font: Font, letters: list[int]) -> tuple[bytes, list[int], Any]:
    """The file, each letter's glyph in it, and its tables."""
    face = TTFont(font.path, fontNumber=getattr(font.path, "face_index", 0), recalcTimestamp=False)
    # Naming the glyphs and decoding the layout tables would take most of the time.
    face.setGlyphOrder([f"glyph{number:05}" for number in range(face["maxp"].numGlyphs)])
    for table in set(face.keys()) - set(_TABLES):
        del face[table]
    names = [face.getGlyphName(font.glyph(letter)) for letter in letters]
    subsetter, file = subset.Subsetter(subset.Options(notdef_outline=True)), io.BytesIO()
    subsetter.populate(glyphs=names)
    subsetter.subset(face)
    face.save(file)
    return file.getvalue(), [face.getGlyphID(name) for name in names], face


def _to_unicode(letters: list[int]) -> bytes:
    """What a reader needs to search and copy the text."""
    pairs = (
        f"1 beginbfchar <{code:04x}> <{chr(letter).encode('utf-16-be').hex()}> endbfchar\n"
        for code, letter in enumerate(letters, 1)
    )
    return (
        "/CIDInit /ProcSet findresource begin 12 dict begin begincmap\n"
        "/CIDSystemInfo <</Registry (Adobe) /Ordering (UCS) /Supplement 0>> def\n"
        "/CMapName /Adobe-Identity-UCS def /CMapType 2 def\n"
        f"1 begincodespacerange <0000> <ffff> endcodespacerange\n{''.join(pairs)}"
        "endcmap CMapName currentdict /CMap defineresource pop end end"
    ).encode()
