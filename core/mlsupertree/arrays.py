"""The usual kinds of array, and arithmetic on them that knows nothing of trees."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]
Mask = NDArray[np.bool_]

MIX = np.uint64(0x9E3779B97F4A7C15)  # 2**64 over the golden ratio, which scatters a hash's bits


def significant(values: Floats, digits: int) -> Floats:
    """Rounded to so many significant digits, as they would be printed."""
    return np.array([float(f"{value:.{digits}g}") for value in values.tolist()])


def weighted_median(values: Floats, weights: Floats) -> float:
    """The least value at which the weights up to it reach half their total."""
    order = np.argsort(values, kind="stable")
    mass = np.cumsum(weights[order])
    return values[order[np.searchsorted(mass, mass[-1] / 2)]]


def sorted_by_group(group: NDArray[np.integer], values: Floats) -> Floats:
    """In the order of their groups, and ascending within each."""
    order = np.argsort(values)
    narrow = group.astype(np.min_scalar_type(group.max(initial=0)))  # 16 bits sort by radix.
    return values[order[np.argsort(narrow[order], kind="stable")]]


def medians(group: NDArray[np.integer], values: Floats, size: int, empty: float = 0) -> Floats:
    """For each of `size` groups, that of its values, or `empty` if it has none."""
    count = np.bincount(group, minlength=size)
    ranked, end = np.append(sorted_by_group(group, values), 0), np.cumsum(count)
    return np.where(
        count, (ranked[end - count // 2 - 1] + ranked[end - (count + 1) // 2]) / 2, empty
    )
