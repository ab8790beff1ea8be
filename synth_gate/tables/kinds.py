"""Decide, once and on the real table, what each column is."""

import math
import re

import polars as pl
from msgspec import Struct

from synth_gate.model.config import Kind, TableConfig
from synth_gate.model.errors import InputError
from synth_gate.tables.cells import as_dates, as_numbers, as_text, is_missing, looks_like_date
from synth_gate.tables.identifiers import is_identifier
from synth_gate.tables.read import RawTable

# A value that fewer real rows hold can point at someone.
RARE_BELOW = 5
MEASURED: tuple[Kind, ...] = ("numeric", "date", "categorical")

_INDEX_NAME = re.compile(r"|unnamed: ?\d+|__index_level_\d+__|index|level_0|row_?names?|_c0", re.IGNORECASE)
_KEY_NAME = re.compile(r"(?i:(^|[\W_])(id|uuid|guid|key)$|^id[\W_])|[a-z](Id|ID)$")


class Column(Struct, frozen=True):
    """`declared` says that the kind comes from the config; a `public` column may be replayed."""

    name: str
    kind: Kind
    declared: bool = False
    public: bool = False


def infer_columns(real: RawTable, config: TableConfig) -> list[Column]:
    """Every real column but a stray row index, with its declared or inferred kind."""
    named = [*config.columns, *config.key_columns, *([config.target] if config.target else [])]
    for name in named:
        if name not in real.frame.columns:
            raise InputError(f"{real.name} has no column {name!r}, which the config names.")
    columns = []
    for cells in real.frame:
        declared = config.columns.get(cells.name, "key" if cells.name in config.key_columns else None)
        if declared is not None and declared != "public":
            columns.append(Column(cells.name, declared, declared=True))
        elif cells.name in named or not is_stray_index(cells):
            columns.append(
                Column(cells.name, _infer_kind(cells, real.separator or ","), public=declared == "public")
            )
    return columns


def is_stray_index(cells: pl.Series) -> bool:
    """Whether this is the row index that pandas, R or Spark wrote along with the table."""
    if not _INDEX_NAME.fullmatch(cells.name):
        return False
    numbers = as_numbers(cells)
    if numbers.has_nulls() or (numbers % 1 != 0).any():
        return False
    # A column called "index" may be a measurement, unless it never repeats.
    return cells.name.lower() != "index" or numbers.n_unique() == len(numbers)


def _infer_kind(cells: pl.Series, separator: str) -> Kind:
    if cells.dtype.is_nested() or cells.dtype in (pl.Binary, pl.Object):
        return "ignore"
    if isinstance(cells.dtype, pl.Datetime | pl.Date):
        return "date"
    tally = cells.drop_nulls().to_frame("value").group_by("value").len("rows")
    values, rows = tally["value"], tally["rows"]
    if cells.dtype.is_numeric() or cells.dtype.is_temporal():
        return _kind_of_numbers(cells.name, as_numbers(values), rows)
    text = as_text(values)
    present = ~is_missing(text)
    text, rows = text.filter(present), rows.filter(present)
    if text.is_empty():
        return "categorical"
    if _nearly_all(looks_like_date(text), rows) and _nearly_all(as_dates(text, True).is_not_null(), rows):
        return "date"
    numbers = as_numbers(text, separator)
    is_code = text.str.contains(r"^\s*(0\d+|\+\d{8,})\s*$").any()
    if not is_code and _nearly_all(numbers.is_not_null(), rows):
        return _kind_of_numbers(cells.name, numbers, rows)
    return _kind_of_strings(cells.name, text, rows)


def _nearly_all(fits: pl.Series, rows: pl.Series) -> bool:
    """Whether the values that do not fit are slips, or one recurring mark for "missing"."""
    one_mark = (~fits).sum() == 1 and len(fits) > 10
    return one_mark or (rows.filter(fits).sum() >= 0.98 * rows.sum() and fits.sum() >= 0.5 * len(fits))


def _distinct_share(rows: pl.Series) -> float:
    """Distinct values per row, undoing a join that repeated every row."""
    repeats = math.gcd(*rows.unique())
    return len(rows) * (repeats if repeats < RARE_BELOW else 1) / float(rows.sum())


def _kind_of_numbers(name: str, numbers: pl.Series, rows: pl.Series) -> Kind:
    numbers, rows = numbers.drop_nulls(), rows.filter(numbers.is_not_null())
    if len(numbers) <= 2:
        return "categorical"
    values = numbers.to_numpy()
    if (values % 1 != 0).any():
        return "numeric"
    if _KEY_NAME.search(name):
        return "key" if _names_things(rows) else "categorical"
    is_counter = (
        len(values) >= 40 and _distinct_share(rows) == 1 and values.max() - values.min() < 4 * len(values)
    )
    # No measurement needs more digits than a float holds.
    too_long = abs(values).min() > 2**53 and len(values) >= 20
    return "key" if is_counter or too_long else "numeric"


def _names_things(rows: pl.Series) -> bool:
    """An id with few values, such as a branch's, is a category."""
    return len(rows) > 20 and _distinct_share(rows) >= 0.05


def _kind_of_strings(name: str, text: pl.Series, rows: pl.Series) -> Kind:
    if _KEY_NAME.search(name) and _names_things(rows):
        return "key"
    if is_identifier(text).sum() > len(text) / 2:
        return "sensitive"
    if len(text) < 20:
        return "categorical"
    wordy = text.str.count_matches(r"\S+").sum() >= 5 * len(text) or text.str.len_chars().sum() >= 60 * len(
        text
    )
    if wordy and _distinct_share(rows) >= 0.2:
        return "text"
    return "sensitive" if _distinct_share(rows) >= 0.6 else "categorical"
