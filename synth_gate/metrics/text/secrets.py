"""The values of a real table that must not turn up in synthetic data."""

from functools import partial
from typing import NamedTuple

import polars as pl

from synth_gate.metrics.comparison import Comparison
from synth_gate.tables.conform import Conformed
from synth_gate.tables.identifiers import find_identifiers, is_identifier
from synth_gate.tables.kinds import RARE_BELOW, Column
from synth_gate.tables.words import words

NOTHING = pl.Series("value", dtype=pl.String)
_NO_PHRASES = pl.DataFrame({"phrase": NOTHING, "value": NOTHING})


class Secrets(NamedTuple):
    """One real column's rare `identifiers`, and for a sensitive column its rare values as `phrases`.

    Beside each `phrase` stands its `value`: the identifier that it spells, or else the phrase again.
    """

    table: Conformed
    column: Column
    identifiers: pl.Series
    phrases: pl.DataFrame
    own: bool = False

    @property
    def certain(self) -> bool:
        """Whether one hit is a leak. A column that is sensitive only by inference may hold film titles."""
        return self.column.kind != "sensitive" or self.column.declared


def secrets_around(comparison: Comparison) -> list[Secrets]:
    """Those of the table itself, and then those of the dataset's other real tables."""
    around, own = comparison.around, comparison.real_side
    others = [side for side in around.real_tables if side.training is not own.training]
    return [
        secrets._replace(own=side is own)
        for side in (own, *others)
        for secrets in around.memo.get(id(side.training), partial(_secrets_of, side.training, side.columns))
    ]


def _secrets_of(table: Conformed, columns: list[Column]) -> list[Secrets]:
    found = []
    for column in columns:
        if column.public or column.kind in ("numeric", "date"):
            continue
        cells = table.column(column.name)
        personal = column.kind in ("text", "sensitive")
        identifiers = (
            _rare(find_identifiers(cells, numbers=personal)["value"])
            if personal or _has_address(cells)
            else NOTHING
        )
        phrases = _phrases(cells if column.kind == "sensitive" else NOTHING)
        if len(identifiers) or len(phrases):
            found.append(Secrets(table, column, identifiers, phrases))
    return found


def _has_address(cells: pl.Series) -> bool:
    return cells.str.contains("@", literal=True).any()


def _rare(values: pl.Series) -> pl.Series:
    counted = values.to_frame("value").group_by("value").len()
    return counted.filter(pl.col("len") < RARE_BELOW)["value"]


def _phrases(cells: pl.Series) -> pl.DataFrame:
    if cells.is_empty():
        return _NO_PHRASES
    # Addresses are matched whole as identifiers; as words, one can be the tail of another.
    cells = cells.filter(~(is_identifier(cells) & cells.str.contains("@", literal=True)))
    numbers = find_identifiers(cells.set(~is_identifier(cells), None))
    phrases = words(cells).to_frame("phrase").with_row_index("row").join(numbers, on="row", how="left")
    counted = phrases.filter(pl.col("phrase") != "").group_by("phrase").agg(pl.len(), pl.min("value"))
    return counted.filter(pl.col("len") < RARE_BELOW).select("phrase", pl.coalesce("value", "phrase"))
