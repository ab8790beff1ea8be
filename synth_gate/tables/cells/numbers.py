"""Cells as numbers: either decimal mark, grouped digits, a currency or a unit, or a length of time."""

import numpy as np
import polars as pl

from synth_gate.io.text import CELL, apply, as_text, per_distinct

_EXPONENT = r"([eE][-+]?\d+)?"
_WITH_POINT = rf"^[-+]?(\d*|[1-9]\d{{0,2}}(,\d\d)*(,\d{{3}})+)(\.\d*)?{_EXPONENT}$"
_WITH_COMMA = rf"^[-+]?(\d+|[1-9]\d{{0,2}}(\.\d{{3}})+)(,\d+)?{_EXPONENT}$"
# A letter straight after the digits is more often part of a code, so a unit stands apart or is a usual one.
_UNIT = r"\d(\s[\p{L}°][\p{L}°/.23²³]{0,11}|°[CF]?|[kmc][gml]|km/h|lbs?|ms)$"
# One column may mix these. Any other word after a number can be a street or a size.
_MEASURE = r"(?i)(\d) ?(?:[kmcμ]?[gml]|lbs?|oz|in|ft|mi|°[CF]|[mμ]?(?:g|mol)/d?l)$"
_FEW = 20
_CURRENCIES = """
USD EUR GBP JPY CHF CAD AUD NZD CNY HKD SGD INR KRW SEK NOK DKK PLN CZK HUF RON RUB TRY BRL MXN ARS CLP COP
ZAR AED SAR ILS THB IDR MYR kr zł Kč Ft Rs
"""
_CODE = rf"(?:{'|'.join(_CURRENCIES.split())})\.?"
HAS_UNIT = rf"[\p{{Sc}}%]|{_UNIT}|\b{_CODE}\s|\d{_CODE}$"
_CLOCK = (
    r"^(?:(?<d>-?\d+) days?,? \+?)?(?<h>\d{1,3})(?::(?<m>[0-5]\d)(?::(?<s>[0-5]\d(?:\.\d+)?))?"
    r"|\.(?<m2>[0-5]\d)\.(?<s2>[0-5]\d)) ?(?<half>[AaPp][Mm])?$"
)
_PERIOD = r"^(?<sign>-)?P(?:(?<d>\d+)D)?(?:T(?:(?<h>\d+)H)?(?:(?<m>\d+)M)?(?:(?<s>[\d.]+)S)?)?$"


def as_numbers(cells: pl.Series, decimal_comma: bool = False) -> pl.Series:
    """Finite floats. Durations and times of day become seconds.

    `decimal_comma` settles 1,234 and 1.234 where no other cell of the column does.
    """
    if cells.dtype == pl.Duration:
        return cells.dt.total_microseconds() / 1e6
    if cells.dtype == pl.Time:
        return cells.to_physical() / 1e9
    if cells.dtype.is_integer() or cells.dtype == pl.Boolean:
        return cells.cast(pl.Float64)
    if cells.dtype.is_float():
        return _finite(cells.cast(pl.Float64))
    text = cells if cells.dtype == pl.String else as_text(cells)
    numbers = text.cast(pl.Float64, strict=False)
    has_others = numbers.null_count() > text.null_count()
    if decimal_comma or (has_others and text.filter(numbers.is_null()).str.contains(r"\d").any()):
        numbers = per_distinct(text, lambda distinct: _formatted(distinct, decimal_comma))
    return _finite(numbers)


def _finite(numbers: pl.Series) -> pl.Series:
    if np.count_nonzero(np.isfinite(numbers.to_numpy())) == len(numbers) - numbers.null_count():
        return numbers
    return apply(numbers, pl.when(CELL.is_finite()).then(CELL))


def _bare(text: pl.Series) -> pl.Series:
    """Digits, signs and decimal marks alone. An unusual unit is dropped only if most cells carry it."""
    text = text.str.normalize("NFKC").str.strip_chars()
    text = text.str.replace(rf"^([-−(]?){_CODE} |(\d) ?{_CODE}$", "${1}${2}")
    if len(text) > _FEW and 2 * (text.str.contains(_MEASURE) & text.str.contains(_UNIT)).sum() > len(text):
        text = apply(
            text, pl.when(CELL.str.contains(_UNIT)).then(CELL.str.replace(_MEASURE, "${1}")).otherwise(CELL)
        )
    units = text.filter(~text.str.contains(_CLOCK)).str.extract(_UNIT).drop_nulls().str.strip_suffix("s")
    if 2 * len(units) > len(text) and 2 * (units == (unit := units.mode().sort()[0])).sum() > len(text):
        text = text.str.strip_suffix(f"{unit}s").str.strip_suffix(unit)
    bare = (
        CELL.str.replace(r"^\((.*)\)$", "-${1}")
        .str.replace(r"^([\d.,]+)-$", "-${1}")
        .str.replace(r"^(?:[A-Z]{0,2}\p{Sc} ?)?[-−](?:\p{Sc} ?)?", "-")
        .str.replace_all(r"^[A-Z]{0,2}\p{Sc} ?|[\s\p{Sc}%]+$", "")
    )
    grouped = CELL.str.contains(r"^[-+]?[1-9]\d{0,2}([ '’]\d{3})+([.,]\d+)?$")
    return apply(apply(text, bare), pl.when(grouped).then(CELL.str.replace_all(r"[ '’]", "")).otherwise(CELL))


def decimal_marks(text: pl.Series) -> pl.DataFrame:
    """Per cell, whether it reads with a decimal `point` and with a decimal `comma`, and its first `mark`."""
    return _marks(_bare(text))


def _marks(bare: pl.Series) -> pl.DataFrame:
    return bare.to_frame("cell").select(
        point=CELL.str.contains(_WITH_POINT) & CELL.str.contains(r"\d"),
        comma=CELL.str.contains(_WITH_COMMA),
        mark=CELL.str.extract(r"([.,])"),
    )


def _formatted(text: pl.Series, decimal_comma: bool) -> pl.Series:
    bare = _bare(text)
    point, comma, _ = _marks(bare)
    if point.sum() != comma.sum():
        decimal_comma = comma.sum() > point.sum()
    by_point = pl.when(point).then(CELL.str.replace_all(",", "", literal=True))
    by_comma = pl.when(comma).then(CELL.str.replace_all(".", "", literal=True).str.replace(",", "."))
    # Among decimal commas, 2.5 is still clear. Among points, 2,5 may as well be a list.
    plain = by_comma.otherwise(by_point) if decimal_comma else by_point
    numbers = apply(bare, plain.cast(pl.Float64, strict=False))
    timed = numbers.has_nulls() and bare.str.contains(r"^-?P[\dT]|\d:\d|\d\.\d\d\.\d").any()
    return numbers.fill_null(_seconds(bare)) if timed else numbers


def _seconds(text: pl.Series) -> pl.Series:
    """18:30, 6:30 PM, 18.30.00, pandas' `1 days 02:00:00` and ISO's `P1DT2H`."""

    def part(*groups: str) -> pl.Expr:
        return pl.coalesce(groups).cast(pl.Float64, strict=False)

    def total(hours: pl.Expr, minutes: pl.Expr, seconds: pl.Expr) -> pl.Expr:
        return part("d").fill_null(0) * 86_400 + hours * 3600 + minutes * 60 + seconds.fill_null(0)

    clock = total(hours_of_day(part("h"), pl.col("half")), part("m", "m2"), part("s", "s2"))
    period = total(part("h").fill_null(0), part("m").fill_null(0), part("s"))
    signed = pl.when(part("d", "h", "m", "s").is_not_null()).then(
        period * pl.when(pl.col("sign") == "-").then(-1).otherwise(1)
    )
    clocks = text.str.extract_groups(_CLOCK).struct.unnest().select(clock).to_series()
    return clocks.fill_null(text.str.extract_groups(_PERIOD).struct.unnest().select(signed).to_series())


def hours_of_day(hours: pl.Expr, half: pl.Expr) -> pl.Expr:
    """`half` is AM, PM or null."""
    return (
        pl.when(half.is_null()).then(hours).otherwise(hours % 12 + 12 * half.str.contains("[Pp]").cast(int))
    )
