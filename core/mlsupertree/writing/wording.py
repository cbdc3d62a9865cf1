"""Numbers as people read them."""

from __future__ import annotations

import math

import numpy as np


def percent(share: float) -> str:
    """Three digits, but never 100% for less than all."""
    if 0.9995 <= share < 1:
        return ">99.9%"
    if 0 < share < 1e-6:
        return "<0.0001%"
    return f"{100 * share:.3g}%"


def probability(value: float) -> str:
    """Two decimals, rounded down, so that no value seems to reach a threshold that it misses."""
    return "" if math.isnan(value) else f"{math.floor(100 * value + 1e-9) / 100:.2f}"


def cell(value: object, grouped: bool = True) -> str:
    """A value as a table on a page shows it."""
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float) and not (value.is_integer() and abs(value) < 1e15):
        return "" if math.isnan(value) else f"{value:.4g}"
    if isinstance(value, int | float):
        return f"{int(value):,}" if grouped else str(int(value))
    if isinstance(value, list):
        return ", ".join(map(str, value))
    return "" if value is None else str(value)


def score(value: float | str) -> str:
    """A summary's score, which is a word if it is infinite."""
    if isinstance(value, str):
        return value
    return f"{value:,.0f}" if value % 1 == 0 or abs(value) >= 1e7 else f"{value:,.8g}"
