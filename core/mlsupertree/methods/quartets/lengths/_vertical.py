"""Sums the draws on each path, each as far as it looks inherited and not transferred.

The two structs are the rows of the tables that `vertical.Expected` and `vertical.Sums` describe.
"""

# mypy cannot see into C structs.
# mypy: disable-error-code="valid-type, attr-defined"

from __future__ import annotations

import cython
import numpy as np
from cython.cimports.libc.math import exp, fabs, log
from cython.cimports.mlsupertree._types import (
    ConstDoubles,
    ConstInts,
    ConstLongs,
    Doubles,
    DoubleTable,
)

Expected = cython.struct(
    middle=cython.double,
    reach=cython.double,
    height=cython.double,
    lean=cython.double,
    blur=cython.double,
    faint=cython.double,
    rival_odds=cython.double,
    rival_decay=cython.double,
    late_odds=cython.double,
    late_decay=cython.double,
    timely_odds=cython.double,
    timely_decay=cython.double,
    timely_power=cython.double,
    knee=cython.double,
    mode=cython.double,
    height_odds=cython.double,
    low_decay=cython.double,
    high_decay=cython.double,
)
Sums = cython.struct(
    drawn=cython.double,
    kept=cython.double,
    kept_twice=cython.double,
    middle=cython.double,
    middle_deviation=cython.double,
    middle_scatter=cython.double,
    rival=cython.double,
    rival_scatter=cython.double,
    vote=cython.double,
    vote_scatter=cython.double,
    rival_votes=cython.double,
    heights=cython.double,
    height=cython.double,
    height_deviation=cython.double,
    lean=cython.double,
    lean_deviation=cython.double,
)
EXPECTED_SIZE, SUMS_SIZE = cython.sizeof(Expected) // 8, cython.sizeof(Sums) // 8
# Weighing a gene by its rate makes each mean a ratio of sums, which errors in the rates do not
# bias. The bound keeps a gene in other units from drowning the rest.
HEAVIEST = cython.declare(cython.double, 3)
STRETCH = cython.declare(cython.int, 400)  # entries, whose rows then stay in the cache


@cython.cdivision(True)
def estimate_rates(
    start: ConstLongs,
    path: ConstInts,
    middle: ConstDoubles,
    expected: ConstDoubles,
    reach: ConstDoubles,
    rates: Doubles,
) -> None:
    """Fills in each rate that is 0: the gene's middles over those expected, none past its reach."""
    gene: cython.Py_ssize_t
    entry: cython.longlong
    with cython.nogil:
        for gene in range(rates.shape[0]):
            if rates[gene]:
                continue
            found: cython.double = 0
            wanted: cython.double = 0
            for entry in range(start[gene], start[gene + 1]):
                found += middle[entry] if reach[path[entry]] else 0
                wanted += expected[path[entry]]
            for _ in range(100):
                rate = rates[gene] = found / wanted if found > 0 and wanted > 0 else 0
                found = 0
                for entry in range(start[gene], start[gene + 1]):
                    centre, most = rate * expected[path[entry]], rate * reach[path[entry]]
                    found += min(max(middle[entry], centre - most), centre + most)
                if found >= 0.9 * rate * wanted:
                    rates[gene] = found / wanted if rate else 0
                    break
            if not rates[gene] < 1e200:
                rates[gene] = 0


@cython.cdivision(True)
def tally(
    start: ConstLongs,
    path: ConstInts,
    values: DoubleTable,
    weights: ConstDoubles,
    rates: ConstDoubles,
    unit: cython.double,
    expectations: DoubleTable,
    totals: DoubleTable,
    new_rates: Doubles,
) -> None:
    """Adds to `totals` the genes that have a rate, and estimates it again from what is kept."""
    assert expectations.shape[1] == EXPECTED_SIZE and totals.shape[1] == SUMS_SIZE
    table = cython.cast(cython.pointer[Expected], cython.address(expectations[0, 0]))
    all_sums = cython.cast(cython.pointer[Sums], cython.address(totals[0, 0]))
    draws: cython.int = values.shape[0] // 3
    gene: cython.Py_ssize_t
    entry: cython.longlong
    draw: cython.int
    count: cython.Py_ssize_t = rates.shape[0]
    all_wanted: Doubles = np.zeros(count)
    # Entries follow the tree's nodes, so the same stretch of each gene needs much the same rows.
    stretches: cython.Py_ssize_t = 1 + start[count] // max(count, 1) // STRETCH
    with cython.nogil:
        for turn in range(stretches * count):
            stretch, gene = turn // count, turn % count
            if not rates[gene] > 0:
                continue
            scale = 1 / rates[gene]
            weight = weights[gene] * min(max(rates[gene] / unit, 1 / HEAVIEST), HEAVIEST) / draws
            found, wanted = new_rates[gene], all_wanted[gene]
            first, size = start[gene], start[gene + 1] - start[gene]
            for entry in range(
                first + size * stretch // stretches, first + size * (stretch + 1) // stretches
            ):
                expected, sums = table + path[entry], all_sums + path[entry]
                deviation: cython.double = 0
                rival: cython.double = 0
                votes: cython.double = 0
                against: cython.double = 0
                for draw in range(draws):
                    middle = values[3 * draw, entry] * scale
                    chance = _inherited(expected, middle)
                    kept = weight * chance
                    off = min(max(middle - expected.middle, -expected.reach), expected.reach)
                    middle = expected.middle + off
                    sums.kept += kept
                    sums.kept_twice += kept * chance
                    sums.middle += kept * middle
                    sums.middle_deviation += kept * fabs(off)
                    deviation += kept * off
                    rival += kept * (fabs(middle) - middle)
                    vote = kept * min(max(middle / expected.faint, -0.5), 1.0)
                    votes += vote
                    against += fabs(vote) - vote
                    found += chance * middle
                    wanted += chance * expected.middle
                    if expected.height > 0:
                        height, lean = values[3 * draw + 1, entry], values[3 * draw + 2, entry]
                        _add_height(expected, sums, height * scale, lean * scale, weight)
                sums.drawn += weight * draws
                sums.middle_scatter += deviation * deviation
                sums.vote += votes
                sums.vote_scatter += votes * votes
                sums.rival_votes += against
                sums.rival += rival
                sums.rival_scatter += rival * rival
            new_rates[gene], all_wanted[gene] = found, wanted
        for gene in range(count):
            found, wanted = new_rates[gene], all_wanted[gene]
            # A gene that keeps next to nothing has no rate worth the name.
            is_known: cython.bint = found > 1e-6 * wanted > 0 and found < 1e6 * wanted
            new_rates[gene] = rates[gene] * found / wanted if is_known else 0


@cython.cfunc
@cython.inline
@cython.nogil
@cython.cdivision(True)
@cython.exceptval(check=False)
def _inherited(expected: cython.pointer[Expected], middle: cython.double) -> cython.double:
    odds: cython.double
    if middle < 0:
        odds = exp(expected.rival_odds - expected.rival_decay * (expected.blur - 2 * middle))
    else:
        inner = middle + expected.blur
        power = expected.timely_power
        if power:
            power *= log(min(inner, expected.knee)) + max(inner / expected.knee - 1, 0.0)
        odds = exp(expected.timely_odds + power - expected.timely_decay * inner)
        if expected.late_decay:
            odds += exp(expected.late_odds - expected.late_decay * inner)
    return 1 - 1 / (1 + odds)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.cdivision(True)
@cython.exceptval(check=False)
def _add_height(
    expected: cython.pointer[Expected],
    sums: cython.pointer[Sums],
    height: cython.double,
    lean: cython.double,
    weight: cython.double,
) -> cython.void:
    off = height - expected.mode
    fall = max(off * expected.high_decay, -off * expected.low_decay)
    weight *= 1 - 1 / (1 + exp(expected.height_odds - fall))
    sums.heights += weight
    sums.height += weight * height
    sums.height_deviation += weight * fabs(height - expected.height)
    sums.lean += weight * lean
    sums.lean_deviation += weight * fabs(lean - expected.lean)
