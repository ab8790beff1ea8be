"""Open a table as it was given. CSV cells stay text until their column's kind is known."""

import csv
import gzip
import io
import os
import zlib
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

from synth_gate.model.errors import InputError

# A path, a polars, pandas or Arrow frame, or a mapping of one table name to any of those.
Source = Any

SEPARATORS = ",;\t|"
PARQUET_SUFFIXES = (".parquet", ".pqt", ".pq")
CSV_SUFFIXES = (".csv", ".tsv", ".txt")


@dataclass(frozen=True)
class RawTable:
    """`name` says which input this is, as the subject of an error message."""

    name: str
    frame: pl.DataFrame
    separator: str = ","
    notes: tuple[str, ...] = ()


def read_table(source: Source, role: str) -> RawTable:
    """Read `source`. `role` is real, synthetic or control."""
    if isinstance(source, Mapping):
        if len(source) != 1:
            raise InputError(f"The {role} dataset holds {len(source)} tables, and a gate judges one.")
        return read_table(next(iter(source.values())), role)
    if isinstance(source, RawTable):
        return source
    if isinstance(source, str | os.PathLike):
        table = _read_file(Path(source), f"The {role} table {os.fspath(source)}")
    else:
        name = f"The {role} table"
        table = RawTable(name, _to_polars(source, name))
    if table.frame.is_empty():
        raise InputError(f"{table.name} has no rows.")
    return table


def _to_polars(frame: Any, name: str) -> pl.DataFrame:
    if isinstance(frame, pl.LazyFrame):
        return frame.collect()
    if not hasattr(frame, "__arrow_c_stream__"):
        raise InputError(
            f"{name} is a {type(frame).__name__}, not a path or a polars, pandas or Arrow frame."
        )
    if type(frame).__module__.partition(".")[0] != "pandas":
        return pl.DataFrame(frame)
    # A named index is data that would otherwise be released unchecked.
    frame = frame.reset_index(drop=not any(frame.index.names), allow_duplicates=True)
    _refuse_repeated_names([str(column) for column in frame.columns], name)
    return pl.DataFrame([_from_pandas(column).alias(str(label)) for label, column in frame.items()])


def _from_pandas(column: Any) -> pl.Series:
    """Convert one column with NumPy alone, so that pandas users need no pyarrow."""
    if getattr(column.dtype, "tz", None) is not None:
        return pl.Series(column.dt.tz_convert(None).to_numpy("datetime64[us]")).dt.replace_time_zone("UTC")
    if column.dtype.kind in "mM":
        return pl.Series(column.to_numpy(f"{column.dtype.kind}8[us]"))
    if column.dtype.kind == "f":
        return pl.Series(column.to_numpy(na_value=float("nan")), nan_to_null=True)
    cells = column.astype(object).where(column.notna(), None).tolist()
    if len({type(cell) for cell in cells if cell is not None}) > 1:
        cells = [None if cell is None else str(cell) for cell in cells]
    series = pl.Series(cells)
    if series.dtype == pl.Object:
        return pl.Series([None if cell is None else str(cell) for cell in cells])
    return series


def _read_file(path: Path, name: str) -> RawTable:
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    try:
        content = path.read_bytes()
        if content.startswith(b"\x1f\x8b"):
            content = gzip.decompress(content)
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise InputError(f"{name} is a damaged or incomplete gzip file.") from None
    except OSError as error:
        raise InputError(f"{name} cannot be read: {error.strerror}.") from None
    if not content or content.isspace():
        raise InputError(f"{name} is empty.")
    if suffix in PARQUET_SUFFIXES or content.startswith(b"PAR1"):
        try:
            return RawTable(name, pl.read_parquet(content))
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError):
            raise InputError(f"{name} is not a complete Parquet file.") from None
    if suffix and suffix not in CSV_SUFFIXES:
        raise InputError(f"{name} is a {suffix} file, and only CSV and Parquet can be read.")
    return _read_csv(content, name)


def _read_csv(content: bytes, name: str) -> RawTable:
    try:
        text = content.decode("utf-8-sig").lstrip("\r\n")
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise InputError(f"{name} is not UTF-8 text (line {line}); save it as UTF-8.") from None
    start = text[:1_000_000]
    separator = max(SEPARATORS, key=lambda mark: len(next(_records(start, mark), [])))
    try:
        # The header is read as a row, because polars would rename repeated names in silence.
        frame = pl.read_csv(
            text.encode(),
            has_header=False,
            infer_schema=False,
            separator=separator,
            eol_char="\n" if "\n" in start else "\r",
        )
    except pl.exceptions.PolarsError:
        # Its message quotes cells, so the cause is worked out here.
        _blank_records(text, separator, name)
        raise InputError(f"{name} is not valid CSV: a quotation mark is misplaced or never closed.") from None
    if frame.width > 1 and frame[:, -1].has_nulls():
        # polars pads short lines and keeps blank ones, and both end in a null.
        frame = frame.filter(~pl.int_range(pl.len()).is_in(_blank_records(text, separator, name)))
    return _without_padding(frame, name, separator)


def _records(text: str, separator: str) -> Any:
    csv.field_size_limit(2**31 - 1)
    return csv.reader(io.StringIO(text, newline=""), delimiter=separator)


def _blank_records(text: str, separator: str, name: str) -> list[int]:
    """Positions of blank lines among the records. Refuses a line that is not as wide as the header."""
    records = _records(text, separator)
    width = len(next(records))
    blank = []
    for position, record in enumerate(records, start=1):
        if not record:
            blank.append(position)
        elif len(record) != width:
            raise InputError(
                f"{name} has {len(record)} fields on line {records.line_num}, where its header has {width}."
            )
    return blank


def _without_padding(frame: pl.DataFrame, name: str, separator: str) -> RawTable:
    """Name the columns, and drop the empty rows and unnamed columns that spreadsheets append."""
    header = [(cell or "").strip() for cell in frame.row(0)]
    body = frame[1:]
    kept = [(label, cells) for label, cells in zip(header, body, strict=True) if label or cells.count()]
    _refuse_repeated_names([label for label, _ in kept], name)
    body = pl.DataFrame(dict(kept))
    if body.is_empty() or any(cell is not None for cell in body.row(-1)):
        return RawTable(name, body, separator)
    filled = body.select(pl.any_horizontal(pl.all().is_not_null())).to_series().arg_true()
    rows = filled[-1] + 1 if len(filled) else 0
    note = f"{body.height - rows} empty rows at the end of the file were skipped."
    return RawTable(name, body[:rows], separator, (note,))


def _refuse_repeated_names(names: list[str], table: str) -> None:
    for name, count in Counter(names).items():
        if count > 1:
            label = f"named {name!r}" if name else "without a name"
            raise InputError(f"{table} has {count} columns {label}.")
