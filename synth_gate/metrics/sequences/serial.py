"""Correlations within sequences, beyond those that their rows would have in random order.

Each result has the value for all rows first, and then one with each block left out, for the jackknife.
"""

from itertools import pairwise

import numpy as np
import polars as pl

from synth_gate.arrays import Bools, Floats, Ints, present
from synth_gate.metrics.sequences.sample import OrderedRows

# Labels beyond these many share their indicators.
LABELS = 12
FEWEST_BLOCKS = 5
# Columns are compared with each other in batches, which bounds the work on a wide table.
BATCH = 24
LAGS = (1, 2, 3, 4, 6, 7, 12, 24, 26, 52, 84, 168, 182, 365)


def ranks(values: Floats) -> Floats:
    """From -0.5 to 0.5, with NaN for null. Ranks make no outlier count more than another row."""
    cells = pl.Series(values, nan_to_null=True)
    return ((cells.rank() - 0.5) / max(1, cells.count()) - 0.5).to_numpy()


def features(values: Floats, real: Floats, labels: int | None) -> list[Floats]:
    """A column as numbers: an indicator per label or, without `labels`, its rank and how extreme that is."""
    missing, levels = np.isnan(values), np.unique(present(real))
    if labels is not None:
        codes = np.where(missing, 0, values).astype(np.int64) % LABELS
        # The second of two labels says nothing new.
        shown = range(1 if labels == 2 else min(labels, LABELS))
        found = [np.where(missing, np.nan, codes == code) for code in shown]
    elif 0 < len(levels) <= LABELS:
        # Which of a few values is the middle one would differ by chance between the sides.
        ranked = np.interp(values, levels, np.linspace(-0.5, 0.5, len(levels)))
        found = [ranked, np.abs(ranked)]
    else:
        found = [ranks(values)]
        found.append(np.abs(found[0]))
    return found + [missing.astype(np.float64)] * bool(np.isnan(real).any())


def centred(side: OrderedRows, columns: list[Floats]) -> Floats:
    """Rows × columns, each less the mean of its sequence. A null is taken as that mean."""
    result = np.empty((len(columns), len(side)), np.float32)
    starts = np.flatnonzero(np.diff(side.sequence, prepend=-1))
    for at, values in enumerate(columns if len(side) else []):
        filled = ~np.isnan(values)
        values = np.where(filled, values, 0)
        means = np.add.reduceat(values, starts) / np.add.reduceat(filled, starts, dtype=int).clip(min=1)
        # Rounding leaves nothing of a column that is constant in a sequence.
        result[at] = (values - means[side.sequence]).round(9) * filled
    return result.T


def correlations(side: OrderedRows, values: Floats, lag: int) -> Floats:
    """(1 + blocks) × columns × columns: the correlation of each column with each one `lag` steps later.

    The `values` are centred, so the n rows of a sequence sum to 0, and two random ones have the mean product
    -Σ x·y / n(n - 1). That is what shuffled rows would give, and it is taken off. Lag 0 is the same row.
    It comes from all the rows, so paired rows that hardly vary get half of those rows' spread as their scale.
    """
    first, later = side.pairs(lag) if lag else (np.arange(len(side)),) * 2
    pairs = np.bincount(side.sequence[first], minlength=len(side.sizes)) * bool(lag)
    weights = (pairs / (side.sizes * (side.sizes - 1)).clip(min=1)).astype(np.float32)[side.sequence]
    paired = (pairs / side.sizes.clip(min=1)).astype(np.float32)[side.sequence]
    products, squares = [], []
    for rows, own in zip(_slices(side, side.blocks), _slices(side, side.blocks[first]), strict=True):
        before, after = values[first[own]], values[later[own]]
        products.append(before.T @ after + (values[rows].T * weights[rows]) @ values[rows])
        squares.append(
            [*(np.einsum("ij,ij->j", x, x) for x in (before, after)), paired[rows] @ values[rows] ** 2]
        )
    totals = _leave_one_out(np.array(squares, np.float64))
    spread = np.sqrt(np.maximum(totals[:, :2], totals[:, 2:] / 2).clip(min=1e-12))
    found = _leave_one_out(np.array(products, np.float64)) / spread[:, 0, :, None] / spread[:, 1, None, :]
    varies = (spread[:, 0, :, None] > 1e-5) & (spread[:, 1, None, :] > 1e-5)
    return np.asarray(found.clip(-1, 1) * varies)


def autocorrelations(side: OrderedRows, values: Floats, lag: int) -> Floats:
    """(1 + blocks) × columns: the correlation of each column with itself."""
    batches = np.split(values, range(BATCH, values.shape[1], BATCH), axis=1)
    return np.hstack([np.diagonal(correlations(side, batch, lag), axis1=1, axis2=2) for batch in batches])


def varies_widely(side: OrderedRows, values: Floats) -> Bools:
    """Per column, whether it varies in enough blocks. One person's episode is no pattern of all."""
    squares = np.array([(values[rows] ** 2).sum(axis=0) for rows in _slices(side, side.blocks)], np.float64)
    return np.asarray(squares.sum(axis=0) ** 2 > FEWEST_BLOCKS * (squares**2).sum(axis=0))


def lags_of(side: OrderedRows) -> list[int]:
    """The lags that a typical row's sequence spans twice or more."""
    spans = np.bincount(side.sequence[side.follows], side.gaps / side.period if side.period else None)
    typical = np.median(spans[side.sequence[side.follows]]) + 1 if len(spans) else 0
    return [lag for lag in LAGS if lag == 1 or 2 * lag <= typical]


def jackknife_error(estimates: Floats) -> Floats:
    """The standard error of `estimates[0]`, from the others, which each leave one block out."""
    return np.asarray(estimates[1:].std(axis=0) * np.sqrt(len(estimates) - 2))


def jackknife_blocks(estimates: Floats) -> float:
    """How many blocks the jackknife's error is worth, by Satterthwaite. One or two can cause most of it."""
    squares = (estimates[1:] - estimates[1:].mean()) ** 2
    worth = 2 * len(squares) * float(squares.mean()) ** 2 / max(float(squares.var()), 1e-300)
    return min(len(squares), max(worth, FEWEST_BLOCKS))


def least_error(correlation: Floats, pairs: Ints | int) -> Floats:
    """The error of a correlation in independent pairs, (1 - r²) / √pairs, but never close to 0.

    It is a floor for the jackknife, which sees none where all blocks happen to look the same.
    """
    return np.asarray(np.maximum(0.3, 1 - correlation**2) / np.sqrt(pairs))


def _slices(side: OrderedRows, blocks: Ints) -> list[slice]:
    ends = np.searchsorted(blocks, np.arange(side.blocks.max(initial=0) + 2))
    return [slice(start, stop) for start, stop in pairwise(ends)]


def _leave_one_out(sums: Floats) -> Floats:
    total = sums.sum(axis=0, keepdims=True)
    return np.concatenate([total, total - sums])
