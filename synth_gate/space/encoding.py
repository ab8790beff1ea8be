"""Turn the measured columns into one matrix per table, on scales that the real table alone decides."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from synth_gate.model.config import Kind
from synth_gate.space.arrays import Floats, Hashes, Ints, hash_rows, is_whole, present

SECONDS_PER_DAY = 86_400
# Far from every scaled value, so that null is 0 from null and 1 from anything else.
NULL_POINT = 1e30
# A table with more cells is encoded in parts, and not kept as a matrix.
HELD_CELLS = 13_000_000
PART_CELLS, PART_ROWS = 1_000_000, 20_000


@dataclass(frozen=True)
class Axis:
    """One measured column. Dates are seconds; categories are ranks in `labels`, commonest first.

    `varies` says that the real column holds more than one value, null included.
    """

    name: str
    kind: Kind
    labels: tuple[str, ...] = ()
    centre: float = 0.0
    sigma: float = 0.0
    single_precision: bool = False
    varies: bool = True

    @property
    def categorical(self) -> bool:
        return self.kind == "categorical"

    def ranked(self, cells: pl.Series) -> pl.Series:
        """Categories as small integers, where those that the real table lacks follow the real ones."""
        if not self.categorical or cells.dtype.is_integer():
            return cells
        labels = pl.Series(self.labels, dtype=pl.String)
        ranks = cells.cast(pl.Enum(labels), strict=False)
        if ranks.null_count() > cells.null_count():
            invented = cells.filter(ranks.is_null()).drop_nulls().unique().cast(pl.String).sort()
            ranks = cells.cast(pl.Enum(pl.concat([labels, invented])))
        return ranks.to_physical()

    def encode(self, cells: pl.Series) -> Floats:
        """Floats with NaN for null."""
        if self.categorical:
            return self.ranked(cells).to_numpy().astype(np.float64)
        values = _numbers(cells)
        if self.single_precision:
            return values.clip(-3e38, 3e38).astype(np.float32).astype(np.float64)
        # Clearing the last bits makes numbers equal that differ only by arithmetic error.
        values = values.clip(-1e100, 1e100)
        fractional = np.floor(values) < values
        mantissa, exponent = np.frexp(values[fractional])
        values[fractional] = np.ldexp(np.round(mantissa * 2.0**44), exponent - 44)
        return values

    def place(self, values: Floats) -> Floats:
        """Coordinates on which the distance is min(1, |a - b|)."""
        if not self.categorical:
            gap = values - self.centre
            values = (gap / (4 * self.sigma)).clip(-1e6, 1e6) if self.sigma else np.sign(gap)
        return np.nan_to_num(values, nan=NULL_POINT)


def _numbers(cells: pl.Series) -> Floats:
    if cells.dtype == pl.Datetime:
        cells = cells.dt.epoch("ms") / 1000
    return cells.to_numpy()


def fit_axis(cells: pl.Series, kind: Kind) -> Axis:
    if kind == "categorical":
        tally = cells.drop_nulls().to_frame("label").group_by("label").len()
        ranked = tally.cast({"label": pl.String}).sort("len", "label", descending=[True, False])["label"]
        return Axis(cells.name, kind, tuple(ranked), varies=len(ranked) + cells.has_nulls() > 1)
    values = np.sort(present(_numbers(cells))).clip(-1e100, 1e100)
    if not len(values) or values[0] == values[-1]:
        centre = float(values[0]) if len(values) else 0.0
        return Axis(cells.name, kind, centre=centre, varies=0 < len(values) < len(cells))
    sigma, largest = float(values.std()), float(max(-values[0], values[-1]))
    # A copy that went through float32 must still be a copy, so compare at that precision where it is enough.
    exact = kind == "date" or (largest > 2**24 and is_whole(values))
    single = not exact and largest < min(1e4 * sigma, 1e30) and sigma > 1e-30
    median = float(values[(len(values) - 1) // 2] + values[len(values) // 2]) / 2
    return Axis(cells.name, kind, centre=median, sigma=sigma, single_precision=single)


class Encoded:
    """A table as numbers. Rows are in seeded random order, so any prefix is a sample.

    A large table stays in its frame, and is encoded a column or some rows at a time by `column`, `head` and
    `take`. `values` and `points` copy all of it, so ask for them on a part.
    """

    def __init__(
        self, axes: list[Axis], frame: pl.DataFrame, rows: Ints, hashes: Hashes, values: Floats | None = None
    ) -> None:
        self.axes, self.hashes = axes, hashes
        self._frame, self._rows, self._values = frame, rows, values

    def __len__(self) -> int:
        return len(self.hashes)

    def head(self, rows: int) -> "Encoded":
        return self if rows >= len(self) else self.take(slice(rows))

    def take(self, rows: Ints | slice) -> "Encoded":
        values = None if self._values is None else self._values[:, rows]
        return Encoded(self.axes, self._frame, self._rows[rows], self.hashes[rows], values)

    def column(self, position: int) -> Floats:
        """Every row's value in one column, in no stated order."""
        if self._values is not None:
            return np.asarray(self._values[position])
        cells = self._frame[self.axes[position].name]
        return self.axes[position].encode(cells if len(cells) == len(self) else cells.gather(self._rows))

    @property
    def values(self) -> Floats:
        """Columns × rows."""
        if self._values is None:
            self._values = _matrix(self._frame, self.axes, self._rows)
        return self._values

    @cached_property
    def points(self) -> Floats:
        """Rows × columns, for the neighbour search."""
        points = np.empty((len(self), len(self.axes)), np.float32)
        for part in _parts(len(self), len(self.axes)):
            for position, values in enumerate(self.take(part).values):
                points[part, position] = self.axes[position].place(values)
        return points


def encode(frame: pl.DataFrame, axes: list[Axis], rng: np.random.Generator) -> Encoded:
    frame = pl.DataFrame([axis.ranked(frame[axis.name]) for axis in axes])
    values = _matrix(frame, axes) if frame.height * len(axes) <= HELD_CELLS else None
    if values is None:
        hashes = np.concatenate([hash_rows(_matrix(frame[p], axes)) for p in _parts(frame.height, len(axes))])
    else:
        hashes = hash_rows(values)
    # Sorting first makes the samples independent of the order of the file.
    order = np.argsort(hashes).astype(np.uint32)
    rng.shuffle(order)
    for column in () if values is None else values:
        column[:] = column[order]
    return Encoded(axes, frame, order, hashes[order], values)


def _matrix(frame: pl.DataFrame, axes: list[Axis], rows: Ints | None = None) -> Floats:
    frame = frame if rows is None else frame[rows]
    values = np.empty((len(axes), frame.height))
    for position, (axis, cells) in enumerate(zip(axes, frame, strict=True)):
        values[position] = axis.encode(cells)
    return values


def _parts(rows: int, columns: int) -> list[slice]:
    step = max(PART_ROWS, PART_CELLS // columns)
    return [slice(start, start + step) for start in range(0, rows, step)]
