"""Turn the measured columns into one matrix per table, on scales that the real table alone decides."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from synth_gate.model.config import Kind
from synth_gate.space.arrays import Floats, Hashes, hash_rows, present

SECONDS_PER_DAY = 86_400
# Far from every scaled value, so that null is 0 from null and 1 from anything else.
NULL_POINT = 1e30


@dataclass(frozen=True)
class Axis:
    """One measured column. Dates are seconds; categories are ranks in `labels`, commonest first."""

    name: str
    kind: Kind
    labels: tuple[str, ...] = ()
    centre: float = 0.0
    sigma: float = 0.0
    single_precision: bool = False

    @property
    def categorical(self) -> bool:
        return self.kind == "categorical"

    def encode(self, cells: pl.Series) -> Floats:
        """Floats with NaN for null. Categories that the real table lacks follow the real ones."""
        if self.categorical:
            labels = pl.Series(self.labels, dtype=pl.String)
            invented = cells.filter(~cells.is_in(labels.implode())).drop_nulls().unique().sort()
            ranks = cells.cast(pl.Enum(pl.concat([labels, invented]))).to_physical()
            return ranks.cast(pl.Float64).to_numpy()
        values = _numbers(cells)
        if self.single_precision:
            return values.clip(-3e38, 3e38).astype(np.float32).astype(np.float64)
        # Clearing the last bits makes numbers equal that differ only by arithmetic error.
        mantissa, exponent = np.frexp(values.clip(-1e100, 1e100))
        rounded: Floats = np.ldexp(np.round(mantissa * 2.0**44), exponent - 44)
        return np.where(values % 1 == 0, values.clip(-1e100, 1e100), rounded)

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
        return Axis(cells.name, kind, tuple(tally.sort("len", "label", descending=[True, False])["label"]))
    values = np.sort(present(_numbers(cells))).clip(-1e100, 1e100)
    if not len(values) or values[0] == values[-1]:
        return Axis(cells.name, kind, centre=float(values[0]) if len(values) else 0.0)
    sigma, largest = float(values.std()), float(np.abs(values).max())
    # A copy that went through float32 must still be a copy, so compare at that precision where it is enough.
    exact = kind == "date" or (largest > 2**24 and not (values % 1).any())
    single = not exact and largest < min(1e4 * sigma, 1e30) and sigma > 1e-30
    return Axis(cells.name, kind, centre=float(np.median(values)), sigma=sigma, single_precision=single)


@dataclass(frozen=True)
class Encoded:
    """A table as a columns × rows matrix. Rows are in seeded random order, so any prefix is a sample."""

    axes: list[Axis]
    values: Floats
    hashes: Hashes

    def __len__(self) -> int:
        return len(self.hashes)

    @cached_property
    def points(self) -> Floats:
        """Rows × columns, for the neighbour search."""
        points = np.empty(self.values.shape[::-1], np.float32)
        for position, axis in enumerate(self.axes):
            points[:, position] = axis.place(self.values[position])
        return points


def encode(frame: pl.DataFrame, axes: list[Axis], rng: np.random.Generator) -> Encoded:
    values = np.empty((len(axes), frame.height))
    for position, axis in enumerate(axes):
        values[position] = axis.encode(frame[axis.name])
    hashes = hash_rows(values)
    # Sorting first makes the samples independent of the order of the file.
    order = np.argsort(hashes)[rng.permutation(len(hashes))]
    for column in values:
        column[:] = column[order]
    return Encoded(axes, values, hashes[order])
