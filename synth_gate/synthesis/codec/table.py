"""A whole table as tokens."""

from collections.abc import Callable, Mapping

import numpy as np
import polars as pl

from synth_gate.model.config import Kind
from synth_gate.space.arrays import Ints
from synth_gate.synthesis.codec.categories import CategoryCodec
from synth_gate.synthesis.codec.column import TOKEN, ColumnCodec
from synth_gate.synthesis.codec.dates import DateCodec
from synth_gate.synthesis.codec.keys import fresh_keys
from synth_gate.synthesis.codec.numbers import NumberCodec

CODECS: dict[Kind, Callable[[pl.Series], ColumnCodec]] = {
    "categorical": CategoryCodec,
    "numeric": NumberCodec,
    "date": DateCodec,
}


class TableCodec:
    """Numbers, dates and categories become tokens. Keys are made afresh, and all other columns are null."""

    def __init__(self, table: pl.DataFrame, kinds: Mapping[str, Kind]) -> None:
        self._empty = table.clear()
        self._keys = pl.DataFrame([cells for cells in table if kinds[cells.name] == "key"])
        codecs = {
            cells.name: CODECS[kinds[cells.name]](cells)
            for cells in table
            if kinds[cells.name] in CODECS and cells.count()
        }
        # Coarse columns come first: they divide the rows into the groups that finer ones are learnt in.
        self._codecs = dict(sorted(codecs.items(), key=lambda item: item[1].fields[0].size))
        self.fields = [field for codec in self._codecs.values() for field in codec.fields]

    def encode(self, table: pl.DataFrame) -> Ints:
        """The fields × rows tokens of the table that the codec was made from."""
        tokens = [codec.encode(table[name]).astype(TOKEN) for name, codec in self._codecs.items()]
        return np.vstack([np.empty((0, table.height), TOKEN), *tokens])

    def decode(self, tokens: Ints, rng: np.random.Generator) -> pl.DataFrame:
        rows = tokens.shape[1]
        columns, start = list(fresh_keys(self._keys, rows, rng)), 0
        for name, codec in self._codecs.items():
            columns.append(codec.decode(tokens[start : start + len(codec.fields)], rng).alias(name))
            start += len(codec.fields)
        made = {cells.name: cells for cells in columns}
        return pl.DataFrame([made.get(cells.name, cells.clear(rows)) for cells in self._empty])
