"""What the built-in synthesizers share: each draws a row's tokens one at a time, given those before."""

import time
from abc import ABC, abstractmethod
from collections.abc import Mapping

import numpy as np
import polars as pl
from msgspec.structs import replace
from threadpoolctl import threadpool_limits

from synth_gate.model.config import Kind, Training
from synth_gate.space.arrays import Ints, stream
from synth_gate.synthesis.codec.column import Field
from synth_gate.synthesis.codec.table import TableCodec

# The models learn little more from further rows. The codec always sees them all.
MAX_ROWS = 100_000


class Autoregressive(ABC):
    """A synthesizer that models tokens, a fields × rows matrix, and leaves real values to the codec."""

    def __init__(self, seed: int) -> None:
        self._seed = seed

    def fit(self, table: pl.DataFrame, kinds: Mapping[str, Kind]) -> Training:
        started = time.perf_counter()
        self._codec = TableCodec(table, kinds)
        # On one thread, sums keep their order and results repeat. The matrices are too small to gain by more.
        with threadpool_limits(1):
            record = self._learn(self._codec.encode(table), self._codec.fields, stream(self._seed, "fit"))
        return replace(record, seconds=round(time.perf_counter() - started, 3), gpu=False)

    def sample(self, rows: int, seed: int) -> pl.DataFrame:
        rng = stream(seed, "sample")
        with threadpool_limits(1):
            return self._codec.decode(self._draw(rows, rng), rng)

    @abstractmethod
    def _learn(self, tokens: Ints, fields: list[Field], rng: np.random.Generator) -> Training: ...

    @abstractmethod
    def _draw(self, rows: int, rng: np.random.Generator) -> Ints: ...


def positive(name: str, value: int) -> int:
    if isinstance(value, bool) or not isinstance(value, int) or value < 1:
        raise ValueError(f"`{name}` must be a whole number of 1 or more, not {value!r}")
    return value
