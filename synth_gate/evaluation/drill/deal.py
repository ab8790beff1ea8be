"""Deal a real dataset at random into training, control, and fresh rows that stand in for synthetic ones."""

from dataclasses import replace
from typing import NamedTuple

import msgspec
import polars as pl

from synth_gate.arrays import stream
from synth_gate.model.errors import InputError
from synth_gate.tables.datasets.read import RawDataset
from synth_gate.tables.prepare import MIN_ROWS
from synth_gate.tables.split import split_dataset

# Training and fresh rows are equally many, and control is a fifth of what `run` would split: 4 : 4 : 1.
TRAINING_SHARE = 4 / 9
FEWEST_ROWS = round(MIN_ROWS / TRAINING_SHARE)


class Deal(NamedTuple):
    training: RawDataset
    fresh: RawDataset
    control: RawDataset


def deal(real: RawDataset, rows: int, seed: int) -> Deal:
    """Training gets `rows` rows of the largest table, or as many as can be spared."""
    private = [table for name, table in real.tables.items() if not real.config.tables[name].public]
    if not private:
        raise InputError("Every table of the real dataset is declared public, so there is nothing to drill.")
    largest = max(private, key=lambda table: table.height)
    if largest.height < FEWEST_ROWS:
        raise InputError(
            f"{largest.name} has too few rows to drill: {largest.height}, where {FEWEST_ROWS} are needed."
        )
    if len(real.tables) > 1 or real.config.relationships:
        return _by_family(real, rows / TRAINING_SHARE / largest.height, seed)
    size = min(rows, round(largest.height * TRAINING_SHARE))
    order = stream(seed, "drill").choice(largest.height, min(largest.height, 2 * size + size // 4), False)
    drawn = pl.DataFrame([largest.column(name).gather(order) for name in largest.names])
    parts = (replace(largest, data=drawn.slice(start, size)) for start in (0, size, 2 * size))
    return Deal(*(RawDataset(dict.fromkeys(real.tables, part), real.config) for part in parts))


def _by_family(real: RawDataset, used: float, seed: int) -> Deal:
    first, second, third = stream(seed, "drill").integers(2**31, size=3).tolist()
    if used < 1:
        real = _split(real, used, first)[1]
    rest, fresh = _split(real, TRAINING_SHARE, second)
    training, control = split_dataset(rest, 0.2, third)
    return Deal(training, fresh, control)


def _split(real: RawDataset, share: float, seed: int) -> tuple[RawDataset, RawDataset]:
    """A table that cannot be split is the same on both sides, so it must count as public."""
    rest, part = split_dataset(real, share, seed)
    settings = {
        name: table if name in part.tables else msgspec.structs.replace(table, public=True)
        for name, table in real.config.tables.items()
    }
    config = msgspec.structs.replace(real.config, tables=settings)
    return RawDataset(rest.tables, config), RawDataset(rest.tables | part.tables, config)
