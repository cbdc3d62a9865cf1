"""What every HTML page shares: the templates and the overlap figures."""

from __future__ import annotations

import base64
import hashlib
import io
import re
from collections.abc import Mapping, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

import jinja2
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageColor

from mlsupertree.diagnostics.occupancy import Incidence, Studies
from mlsupertree.options import flag
from mlsupertree.report.scene import COLOURS
from mlsupertree.report.sections import Link
from mlsupertree.writing.wording import cell, percent, score

TEMPLATES = Path(__file__).with_name("templates")
MOST_NAMED_ROWS = 40
IMAGE_ROWS, IMAGE_COLUMNS = 300, 1200
MOST_BINS = 12


def render(
    template: str, summary: Mapping[str, Any], scripts: Sequence[str] = (), **values: Any
) -> str:
    """One page that needs no other file. Its policy lets only `scripts`, files of ours, run."""
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(TEMPLATES),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
    )
    environment.filters.update(cell=cell, percent=percent, score=score)
    environment.tests.update(link=lambda value: isinstance(value, Link), numeric=_is_numeric)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    code = "\n".join((TEMPLATES / name).read_text("utf-8") for name in scripts)
    return environment.get_template(template).render(
        summary=summary,
        script=code,
        script_hash=base64.b64encode(hashlib.sha256(code.encode()).digest()).decode(),
        colours=COLOURS,
        parameters=[
            (flag(name), str(value) if isinstance(value, float) else cell(value, grouped=False))
            for name, value in summary["parameters"].items()
            if value is not None and value != []
        ],
        **values,
    )


def _is_numeric(cells: Sequence[Any]) -> bool:
    return all(re.fullmatch(r"([<>\d][\d.,e+%-]*)?", cell(value)) for value in cells)


def share_bins(shares: NDArray[np.float64]) -> list[tuple[str, int]]:
    """Counts in tenths, after the count of those that are exactly 0."""
    tenths = np.ceil(np.round(10 * shares[~np.isnan(shares)], 9)).astype(int)
    names = ["0", *(f"≤{10 * tenth}" for tenth in range(1, 11))]
    return list(zip(names, np.bincount(tenths, minlength=11).tolist(), strict=True))


def count_bins(values: NDArray[np.int64]) -> list[tuple[str, int]]:
    """One bin per value if they are few; else equal bins, or doubling ones for a long tail."""
    low, high = int(values.min()), int(values.max())
    if high - low < MOST_BINS:
        tops = list(range(low, high + 1))
    elif high > 6 * np.median(values):
        base = 2 if high < 2**MOST_BINS * max(low, 1) else 4
        tops = [base**k for k in range(64) if low <= base**k < base * high]
    else:
        steps = (first * 10**power for power in range(8) for first in (2, 5, 10))
        step = next(step for step in steps if (high - low) / step < MOST_BINS - 1)
        tops = list(range(-(-low // step) * step, high + step, step))
    counts = np.bincount(np.searchsorted(tops, values), minlength=len(tops)).tolist()
    names = [
        f"≤{top}" if top > below + 1 else str(top) for below, top in pairwise([low - 1, *tops])
    ]
    return list(zip(names, counts, strict=True))


def overlap_figures(
    incidence: Incidence, studies: Studies, taxon_place: NDArray[np.integer]
) -> dict[str, Any]:
    """`taxon_place` is each taxon's column. Where cells outnumber pixels, a pixel is their mean."""
    order = np.argsort(-incidence.num_tips, kind="stable")
    rows, columns = min(len(order), IMAGE_ROWS), min(incidence.num_taxa, IMAGE_COLUMNS)
    row = np.argsort(order) * rows // len(order)
    column = taxon_place * columns // incidence.num_taxa
    filled = np.bincount(
        row[incidence.tree] * columns + column[incidence.taxon], minlength=rows * columns
    )
    density = filled.reshape(rows, columns) / np.outer(np.bincount(row), np.bincount(column))
    ink = np.sqrt(density)[..., None]  # Keeps a lone taxon visible.
    pixels = 255 + ink * (np.array(ImageColor.getrgb(COLOURS[0])) - 255)
    image = io.BytesIO()
    Image.fromarray(pixels.round().astype(np.uint8)).save(image, "png")
    return {
        "image": base64.b64encode(image.getvalue()).decode(),
        "row_names": [studies.names[tree] for tree in order]
        if len(order) <= MOST_NAMED_ROWS
        else [],
        "fill": incidence.fill,
        "num_single": int((incidence.occupancy == 1).sum()),
        "trees_per_taxon": count_bins(incidence.occupancy),
        "taxa_per_tree": count_bins(incidence.num_tips),
    }
