"""Small operations on conformed columns that several faults need."""

from collections.abc import Sequence
from typing import TypeVar

import numpy as np
import polars as pl
from numpy.random import Generator

from synth_gate.arrays import Floats, present

Item = TypeVar("Item")


def pick(items: Sequence[Item], rng: Generator) -> Item:
    return items[int(rng.integers(len(items)))]


def varying(frame: pl.DataFrame) -> list[str]:
    return [cells.name for cells in frame if cells.drop_nulls().n_unique() > 1]


def spreads(frame: pl.DataFrame) -> dict[str, float]:
    """The σ of each column of numbers or dates that vary, in the unit that `moved` takes."""
    names = [name for name in varying(frame) if frame[name].dtype != pl.String]
    values = (frame[name].to_physical().cast(pl.Float64).to_numpy() for name in names)
    return {
        name: float(present(column).clip(-1e100, 1e100).std())
        for name, column in zip(names, values, strict=True)
    }


def moved(cells: pl.Series, steps: Floats | float) -> pl.Series:
    physical = cells.to_physical()
    return (
        (physical + pl.Series(np.broadcast_to(steps, len(cells)).copy()))
        .cast(physical.dtype)
        .cast(cells.dtype)
    )


def shuffled(cells: pl.Series, rng: Generator) -> pl.Series:
    return cells.gather(rng.permutation(len(cells)))
