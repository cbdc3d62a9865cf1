"""A small minimiser.

Importing `scipy.optimize` takes 0.28 s of CPU after NumPy, which would double a small run whose fit
takes 0.005 s.
"""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from mlsupertree.annotation import _lengths as kernel
from mlsupertree.arrays import Floats

# The value, its gradient, and a function that estimates the inverse of each second derivative.
Evaluation = tuple[float, Floats, Callable[[], Floats]]

_MEMORY = 8  # steps that shape the next
_WINDOW = 6  # steps over which progress is judged


def minimise(
    evaluate: Callable[[Floats], Evaluation],
    point: Floats,
    most_steps: int,
    stalled: float,
    goal: float,
) -> tuple[Floats, float]:
    """L-BFGS with a diagonal preconditioner and a backtracking line search.

    It ends below `goal`, or when the last few steps gained less than the share `stalled`.
    """
    steps, changes = np.empty((2, _MEMORY, len(point)))
    curvatures, count = np.empty((2, _MEMORY)), 0
    value, gradient, get_scale = evaluate(point)
    values = [value]
    for iteration in range(most_steps):
        if value < goal or (iteration >= _WINDOW and value > values[-1 - _WINDOW] * (1 - stalled)):
            break
        if iteration % _MEMORY == 0:
            scale = get_scale()
        step = -gradient
        kernel.precondition(steps, changes, curvatures, count, scale, step)
        for _ in range(30):
            new_value, new_gradient, get_scale = evaluate(point + step)
            if new_value <= value + 1e-4 * min(kernel.dot(gradient, step), 0):
                break
            step *= 0.3
        else:
            break
        change = new_gradient - gradient
        if (curvature := kernel.dot(step, change)) > 0:
            row = count % _MEMORY
            steps[row], changes[row], curvatures[0, row] = step, change, curvature
            count += 1
        point, value, gradient = point + step, new_value, new_gradient
        values.append(value)
    return point, value
