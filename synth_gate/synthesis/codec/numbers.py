"""Numbers, durations and times of day: a token is a quantile bin, and a value is drawn afresh within it."""

import numpy as np
import polars as pl

from synth_gate.space.arrays import Floats, Ints, locate, present
from synth_gate.synthesis.codec.column import Field, Urns, equal_groups
from synth_gate.synthesis.codec.grid import Grid
from synth_gate.synthesis.codec.segments import summarise
from synth_gate.tables.kinds import RARE_BELOW

MAX_BINS = 40
# Rare real values are stepped around where they fill less of the grid than this. On a denser grid the holes
# would show where they are, so draws ignore them, and meet them exactly as often as their neighbours.
SPARSE = 0.02
REDRAWS = 20


class NumberCodec:
    """The bins in rising order, then null."""

    def __init__(self, cells: pl.Series) -> None:
        self._grid = Grid(cells)
        self._values, rows = np.unique(present(self._grid.positions(cells)), return_counts=True)
        self._rare = self._values[rows < RARE_BELOW]
        self._precision = np.float32 if cells.dtype == pl.Float32 and not self._grid.discrete else np.float64
        segments = summarise(self._values, rows, self._grid.discrete)
        wanted = int(np.clip(rows.sum() ** 0.5 / 2, 2, MAX_BINS))
        few = len(segments.rows) <= wanted
        bins = np.arange(len(segments.rows)) if few else equal_groups(segments.rows, wanted)
        self._null_token = int(bins.max(initial=-1)) + 1
        self._urns = Urns(bins, segments.rows)
        # Position -1, which stands for "none", finds null in each of these.
        self._tokens = np.append(np.append(bins, self._null_token)[segments.of_value], self._null_token)
        self._low, self._high = np.append(segments.low, np.nan), np.append(segments.high, np.nan)
        step = 1 if self._grid.discrete else np.spacing(np.abs(self._high).astype(self._precision))
        self._sparse = np.append(segments.rows, 0) * step < SPARSE * (self._high - self._low)
        self.fields = [Field(self._null_token + int(segments.rows.sum() < len(cells)), self._null_token)]

    def encode(self, cells: pl.Series) -> Ints:
        return self._tokens[locate(self._grid.positions(cells), self._values)][None]

    def decode(self, tokens: Ints, rng: np.random.Generator) -> pl.Series:
        segments = self._urns.draw(tokens[0], rng)
        positions = self._within(segments, rng)
        rare, unchecked = self._rare.astype(self._precision), np.flatnonzero(self._sparse[segments])
        for _ in range(REDRAWS):
            unchecked = unchecked[locate(positions[unchecked].astype(self._precision), rare) >= 0]
            positions[unchecked] = self._within(segments[unchecked], rng)
        return self._grid.cells(positions)

    def _within(self, segments: Ints, rng: np.random.Generator) -> Floats:
        low, high = self._low[segments], self._high[segments]
        offsets = rng.random(len(segments)) * (high - low + self._grid.discrete)
        return low + (np.floor(offsets) if self._grid.discrete else offsets)
