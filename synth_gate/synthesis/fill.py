"""Fill text and sensitive columns from the user's own callables."""

from collections.abc import Mapping, Sized
from typing import Any

import polars as pl

from synth_gate.model.errors import InputError
from synth_gate.space.arrays import stream
from synth_gate.synthesis.loading import import_object


def fill_columns(table: pl.DataFrame, fillers: Mapping[str, str], seed: int) -> pl.DataFrame:
    """Replace each named column by what its callable `(table, seed)` returns.

    Fillers run in order, so each sees the columns filled before it. Each has a seed of its own, or two
    columns with one filler would be equal.
    """
    for name, path in fillers.items():
        subject = f"The filler {path!r} of column {name!r}"
        if name not in table.columns:
            raise InputError(f"{subject} names a column that the table does not have.")
        filler = import_object(path)
        if not callable(filler):
            raise InputError(f"{subject} is a {type(filler).__name__}, not a function.")
        cells = filler(table.clone(), int(stream(seed, f"fill {name}").integers(2**31)))
        if not isinstance(cells, Sized) or isinstance(cells, str | bytes | Mapping):
            raise InputError(f"{subject} returned a {type(cells).__name__}, not a sequence of cells.")
        if len(cells) != table.height:
            raise InputError(f"{subject} returned {len(cells)} cells for {table.height} rows.")
        table = table.with_columns(_column(name, cells))
    return table


def _column(name: str, cells: Any) -> pl.Series:
    # NumPy and pandas hold strings as objects, which polars reads as such unless they come in a list.
    return pl.Series(name, cells.tolist() if hasattr(cells, "tolist") else cells, strict=False)
