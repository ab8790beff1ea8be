"""What the retraining loop asks of a generator."""

from collections.abc import Mapping
from typing import Any, Protocol, runtime_checkable

import polars as pl

from synth_gate.model.config import Kind, Training


@runtime_checkable
class Synthesizer(Protocol):
    """Made by `factory(seed=..., **options)`. The options hold `epochs` only if the config gives it epochs."""

    def fit(self, table: pl.DataFrame, kinds: Mapping[str, Kind]) -> Training:
        """Learn from the training rows, and return the record of that training."""

    def sample(self, rows: int, seed: int) -> Any:
        """New rows, as a polars, pandas or Arrow frame."""
