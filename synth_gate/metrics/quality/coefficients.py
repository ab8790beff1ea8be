"""Pearson's r, Cramér's V and η as functions of sums over rows, which makes their noise cheap to find.

Tables are columns × rows. A coefficient that is undefined because a column is constant counts as 0.
"""

import numpy as np

from synth_gate.arrays import Bools, Floats, Ints
from synth_gate.space.bins import count_cells
from synth_gate.space.kernel import kernel


def _ratio(top: Floats, bottom: Floats) -> Floats:
    return np.asarray(np.divide(top, bottom, out=np.zeros(top.shape), where=bottom > 0))


def _spread(squares: Floats, sums: Floats, rows: Floats) -> Floats:
    """Summed squared deviations, with rounding error on a constant column cleared."""
    spread = squares - _ratio(sums**2, rows)
    return np.where(spread > 1e-9 * (1 + squares), spread, 0)


def product_sums(values: Floats, pairs: Ints, width: int = 0) -> Floats:
    """Rows, Σx, Σy, Σx², Σy² and Σxy of each pair, over the rows where both cells are filled."""
    sums = np.zeros((6, len(pairs)))
    _add_products(*_filled(values), np.ascontiguousarray(pairs), sums)
    return sums


def _filled(values: Floats) -> tuple[Floats, Bools]:
    filled = ~np.isnan(values)
    return np.where(filled, values, 0), filled


@kernel
def _add_products(values: Floats, filled: Bools, pairs: Ints, sums: Floats) -> None:
    for pair in range(len(pairs)):
        a, b = pairs[pair, 0], pairs[pair, 1]
        rows = xs = ys = xx = yy = xy = 0.0
        for row in range(values.shape[1]):
            x, y = values[a, row] * filled[b, row], values[b, row] * filled[a, row]
            rows += filled[a, row] & filled[b, row]
            xs, ys, xx, yy, xy = xs + x, ys + y, xx + x * x, yy + y * y, xy + x * y
        for part, total in enumerate((rows, xs, ys, xx, yy, xy)):
            sums[part, pair] = total


def pearson(sums: Floats) -> Floats:
    rows, x, y, xx, yy, xy = sums
    return _ratio(xy - _ratio(x * y, rows), np.sqrt(_spread(xx, x, rows) * _spread(yy, y, rows))).clip(-1, 1)


def contingency(codes: Ints, pairs: Ints, width: int) -> Ints:
    return count_cells(codes, pairs, width).reshape(-1, width, width)


def cramers_v(counts: Ints) -> Floats:
    down, across = counts.sum(axis=2), counts.sum(axis=1)
    pair, row, column = np.nonzero(counts)
    terms = counts[pair, row, column] ** 2 / (down[pair, row] * across[pair, column])
    phi_squared = (np.bincount(pair, terms, len(counts)) - 1).clip(min=0)
    freedom = np.minimum((down > 0).sum(axis=1), (across > 0).sum(axis=1)) - 1.0
    return np.asarray(np.sqrt(_ratio(phi_squared, freedom)))


def group_sums(values: Floats, pairs: Ints, width: int) -> Floats:
    """Rows, sums and sums of squares of each pair's numbers, per category."""
    sums = np.zeros((len(pairs), width, 3))
    _add_groups(*_filled(values), np.ascontiguousarray(pairs), sums)
    return sums.transpose(2, 0, 1)


@kernel
def _add_groups(values: Floats, filled: Bools, pairs: Ints, sums: Floats) -> None:
    for pair in range(len(pairs)):
        groups, numbers, counted, own = (
            values[pairs[pair, 0]],
            values[pairs[pair, 1]],
            filled[pairs[pair, 1]],
            sums[pair],
        )
        for row in range(len(numbers)):
            group, number = np.uint8(groups[row]), numbers[row]
            own[group, 0] += counted[row]
            own[group, 1] += number
            own[group, 2] += number * number


def correlation_ratio(sums: Floats) -> Floats:
    rows, totals, squares = sums.sum(axis=2)
    between = _ratio(sums[1] ** 2, sums[0]).sum(axis=1) - _ratio(totals**2, rows)
    return np.asarray(np.sqrt(_ratio(between, _spread(squares, totals, rows)).clip(0, 1)))
