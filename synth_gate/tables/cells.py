"""Read one column's cells as numbers, dates or text, whichever program wrote them.

Each reader returns null for a cell that it cannot read; `is_missing` tells those from absent cells.
"""

import json
from typing import Any

import polars as pl

CELL = pl.col("cell")
MISSING_MARKS = ["", "na", "n/a", "#n/a", "nan", "nat", "<na>", "null", "none", "?", "-", ".", "\\n"]

_GROUPED_BY_COMMAS = r"^[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d+)?$"
_DECIMAL_COMMA = r"^[-+]?(\d+|\d{1,3}(\.\d{3})+),\d+([eE][-+]?\d+)?$"
_CLOCKS = ["", " %H:%M:%S%.f", " %H:%M", " %I:%M:%S %p", " %I:%M %p", " %H:%M:%S%.f%#z", " %H:%M%#z"]
_YEAR_FIRST = r"^\d{4}[-/.]\d{1,2}[-/.]\d{1,2}"
_YEAR_LAST = r"^\d{1,2}[-/.]\d{1,2}[-/.](\d{4}|\d{2})\b"
_MONTH_NAMED = r"^(\d{1,2}[- ][A-Za-z]{3,9}[- ]|[A-Za-z]{3,9} \d{1,2},? )\d{2}"


class AmbiguousDatesError(Exception):
    """Every date reads both day first and month first."""


def _apply(cells: pl.Series, expression: pl.Expr) -> pl.Series:
    return cells.to_frame("cell").select(expression).to_series().alias(cells.name)


def spell(value: Any) -> str | None:
    """One Python value as `as_text` writes it. Lists and mappings become JSON."""
    if value is None:
        return None
    if isinstance(value, float):
        return None if value != value else repr(float(value)).removesuffix(".0")
    if hasattr(value, "tolist"):
        return spell(value.tolist())
    if isinstance(value, bool | list | tuple | dict):
        value = json.dumps(value, ensure_ascii=False, default=str, skipkeys=True)
    return value.hex() if isinstance(value, bytes) else str(value).encode(errors="replace").decode()


def as_text(cells: pl.Series) -> pl.Series:
    """Cells as text, with 1.0 written as 1 and the empty string as null."""
    if cells.dtype.is_float():
        return cells.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    if cells.dtype == pl.Binary:
        return cells.bin.encode("hex")
    if cells.dtype == pl.Duration:
        return cells.dt.to_string()
    if cells.dtype.is_nested() or cells.dtype == pl.Object:
        return pl.Series(cells.name, [spell(cell) for cell in cells.to_list()], pl.String)
    return _apply(cells.cast(pl.String), pl.when(CELL != "").then(CELL))


def is_missing(cells: pl.Series) -> pl.Series:
    """Whether each cell of a numeric or date column is absent, or a usual mark for absent."""
    return as_text(cells).str.strip_chars().str.to_lowercase().is_in(MISSING_MARKS).fill_null(True)


def as_numbers(cells: pl.Series, separator: str = ",") -> pl.Series:
    """Finite floats. Durations and times of day become seconds."""
    if cells.dtype == pl.Duration:
        return cells.dt.total_microseconds() / 1e6
    if cells.dtype == pl.Time:
        return cells.to_physical() / 1e9
    if cells.dtype.is_numeric() or cells.dtype == pl.Boolean:
        numbers = cells.cast(pl.Float64)
    else:
        text = as_text(cells)
        numbers = text.cast(pl.Float64, strict=False)
        if numbers.null_count() > text.null_count():
            numbers = _formatted_numbers(text, separator).fill_null(_clock_seconds(text))
    return _apply(numbers, pl.when(CELL.is_finite()).then(CELL))


def _formatted_numbers(text: pl.Series, separator: str) -> pl.Series:
    text = text.str.replace_all(r"^[\s$€£]+|[\s$€£%]+$", "").str.replace(r"^[-−][$€£]?", "-")
    grouped, decimal = text.str.contains(_GROUPED_BY_COMMAS), text.str.contains(_DECIMAL_COMMA)
    only_decimal, only_grouped = (decimal & ~grouped).sum(), (grouped & ~decimal).sum()
    # 1,234 alone could be either, and semicolons between fields are the mark of decimal commas.
    if only_decimal > only_grouped or (separator == ";" and decimal.any() and not only_grouped):
        dotted = CELL.str.contains(r"^[-+]?\d{1,3}(\.\d{3})+(,|$)")
        plain = pl.when(dotted).then(CELL.str.replace_all(".", "", literal=True)).otherwise(CELL)
        plain = plain.str.replace(",", ".")
    else:
        plain = pl.when(grouped).then(CELL.str.replace_all(",", "")).otherwise(CELL)
    return _apply(text, plain).cast(pl.Float64, strict=False)


def _clock_seconds(text: pl.Series) -> pl.Series:
    parts = text.str.extract_groups(r"^(\d{1,2}):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))?$").struct.unnest()
    hours, minutes, seconds = parts.cast(pl.Float64)
    return hours * 3600 + minutes * 60 + seconds.fill_null(0)


def as_dates(cells: pl.Series, day_first: bool | None = None) -> pl.Series:
    """Timestamps in UTC, without a zone. `day_first` settles 03/04/2024 where no other cell does."""
    if isinstance(cells.dtype, pl.Datetime | pl.Date):
        return cells.cast(pl.Datetime("us"))
    text = as_text(cells).str.strip_chars()
    distinct = text.drop_nulls().unique()
    return text.replace_strict(
        distinct, _parse_dates(distinct, day_first), default=None, return_dtype=pl.Datetime("us")
    )


def looks_like_date(text: pl.Series) -> pl.Series:
    return text.str.strip_chars().str.contains(f"{_YEAR_FIRST}|{_YEAR_LAST}|{_MONTH_NAMED}")


def _parse_dates(text: pl.Series, day_first: bool | None) -> pl.Series:
    text = (
        text.str.replace(r"^(\d+)[/.](\d+)[/.]", "${1}-${2}-")
        .str.replace(r"(\d)T(\d)", "${1} ${2}")
        .str.replace(r"\s*(Z|UTC)$", "+00")
    )
    dates = _first_match(text, _YEAR_FIRST, ["%Y-%m-%d"])
    dates = dates.fill_null(_first_match(text, r"^\d{8}$", ["%Y%m%d"]))
    named = _first_match(
        text.str.replace_all(r"-|, ", " "), _MONTH_NAMED, ["%d %B %y", "%d %B %Y", "%B %d %Y"]
    )
    by_day = _first_match(text, _YEAR_LAST, ["%d-%m-%y", "%d-%m-%Y"])
    by_month = _first_match(text, _YEAR_LAST, ["%m-%d-%y", "%m-%d-%Y"])
    if by_day.count() != by_month.count():
        day_first = by_day.count() > by_month.count()
    elif day_first is None and not by_day.equals(by_month):
        raise AmbiguousDatesError
    return dates.fill_null(named).fill_null(by_day if day_first else by_month)


def _first_match(text: pl.Series, shape: str, days: list[str]) -> pl.Series:
    """Parse the cells of one `shape`, each with the first format that fits it."""
    dates = pl.Series(text.name, dtype=pl.Datetime("us")).extend_constant(None, len(text))
    for layout in (day + clock for day in days for clock in _CLOCKS):
        unread = dates.is_null() & text.str.contains(shape)
        if not unread.any():
            break
        parsed = _apply(text, pl.when(unread).then(CELL)).str.to_datetime(
            layout, time_unit="us", strict=False
        )
        dates = dates.fill_null(parsed.dt.replace_time_zone(None))
    return dates


def plain_spelling(text: pl.Series) -> pl.Series:
    """One spelling for what writers spell in several ways: 01, 1.0 and True; a date and its midnight."""
    cell = CELL.str.strip_chars()
    fraction = cell.cast(pl.Float32, strict=False).cast(pl.String)
    return _apply(
        text,
        pl.when(cell.str.contains(r"^-?\d+(\.0*)?$"))
        .then(cell.str.replace(r"^(-?)0*(\d+?)(\.0*)?$", "${1}${2}"))
        .when(cell.str.contains(r"^-?\d{0,3}\.\d+$"))
        .then(fraction)
        .when(cell.str.contains(r"^(?i)true$"))
        .then(pl.lit("1"))
        .when(cell.str.contains(r"^(?i)false$"))
        .then(pl.lit("0"))
        .otherwise(cell.str.replace(r"^(\d{4}-\d\d-\d\d)[T ]00:00:00(\.0+)?$", "${1}")),
    )
