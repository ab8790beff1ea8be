"""Read a declared rule, an SQL condition, on conformed rows."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

import polars as pl

from synth_gate.model.errors import InputError
from synth_gate.tables.cells import plain_spelling
from synth_gate.tables.conform import Conformed

# polars opens the file or URL of such a function while it parses.
_TABLE_FUNCTION = re.compile(r"read_(csv|parquet|ipc|json)\b", re.IGNORECASE)


def rule_columns(name: str, sql: str, real: Conformed) -> list[str]:
    """The columns that a rule reads."""
    if _TABLE_FUNCTION.search(sql):
        raise InputError(f"The rule {name!r} reads a file, and a rule may only read its table's columns.")
    with _blaming(name):
        columns = list(dict.fromkeys(pl.sql_expr(sql).meta.root_names()))
    if unknown := [column for column in columns if column not in real.names]:
        raise InputError(f"{real.name} has no column {unknown[0]!r}, which the rule {name!r} names.")
    return columns


def broken_rows(name: str, sql: str, frame: pl.DataFrame, real: Conformed) -> pl.Series:
    """Whether each row breaks the rule. As in an SQL CHECK, a row for which the rule is null keeps it."""
    kept = rule_values(name, sql, frame, real)
    with _blaming(name):
        if kept.dtype != pl.Boolean:
            raise pl.exceptions.SchemaError
    return kept.not_().fill_null(False)


def rule_values(name: str, sql: str, frame: pl.DataFrame, real: Conformed) -> pl.Series:
    """The value of an SQL expression for each row."""
    natural = [_natural(frame[column], real.column(column)) for column in rule_columns(name, sql, real)]
    with _blaming(name):
        return frame.with_columns(natural).with_columns(pl.sql_expr(sql).alias(frame.columns[0])).to_series()


@contextmanager
def _blaming(name: str) -> Iterator[None]:
    try:
        yield
    except pl.exceptions.PolarsError:
        raise InputError(
            f"The rule {name!r} is not an SQL condition that fits the table's columns."
        ) from None


def _natural(cells: pl.Series, real: pl.Series) -> pl.Series:
    """Flags and keys are held as text, but a rule compares them as what they look like."""
    if cells.dtype != pl.String:
        return cells
    values = real.drop_nulls().unique()
    if values.str.to_lowercase().is_in(["true", "false"]).all():
        return plain_spelling(cells) == "1"
    if values.str.contains(r"^-?(0|[1-9]\d*)(\.\d+)?$").all():
        return cells.cast(pl.Float64, strict=False)
    return cells
