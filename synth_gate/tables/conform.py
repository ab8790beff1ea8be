"""Give every table the real table's columns, types and spellings."""

import hashlib
from dataclasses import dataclass

import polars as pl

from synth_gate.model.errors import InputError
from synth_gate.tables.cells import (
    AmbiguousDatesError,
    as_dates,
    as_numbers,
    as_text,
    is_missing,
    plain_spelling,
)
from synth_gate.tables.kinds import Column, is_stray_index
from synth_gate.tables.read import RawTable
from synth_gate.tables.shelf import Table


@dataclass(frozen=True)
class Conformed(Table):
    """A table whose numbers are Float64, whose dates are Datetime, and whose other columns are String.

    `misfits` holds, per column, the cells that were not of its kind; they are null in `frame`.
    """

    misfits: dict[str, pl.Series]
    missing: list[str]
    unknown: list[str]
    notes: tuple[str, ...]


def conform(
    raw: RawTable, columns: list[Column], day_first: bool | None, real: Conformed | None = None
) -> Conformed:
    """Type `raw` by `columns`. With `real`, categories also take the real table's spelling."""
    found = _match_names([column.name for column in columns], raw.frame.columns)
    typed, misfits = {}, {}
    for column in columns:
        if column.name not in found:
            continue
        cells = raw.frame[found[column.name]]
        values = _read_cells(cells, column, raw, day_first)
        if column.kind == "categorical" and real is not None:
            values = _respell(values, real.frame[column.name])
        elif column.kind in ("numeric", "date") and values.null_count() > cells.null_count():
            unread = cells.filter(values.is_null())
            if len(unread := as_text(unread.filter(~is_missing(unread)))):
                misfits[column.name] = unread
        typed[column.name] = values
    spare = [name for name in raw.frame.columns if name not in found.values()]
    return Conformed(
        name=raw.name,
        data=pl.DataFrame(typed),
        misfits=misfits,
        missing=[column.name for column in columns if column.name not in found],
        unknown=[name for name in spare if not is_stray_index(raw.frame[name])],
        notes=raw.notes,
    )


def _match_names(wanted: list[str], present: list[str]) -> dict[str, str]:
    """Pair names exactly, and then whatever their letter case and spacing."""

    def loose(name: str) -> str:
        return " ".join(name.replace("_", " ").casefold().split())

    exact = set(wanted) & set(present)
    spare = {loose(name): name for name in present if name not in exact}
    found = {name: name if name in exact else spare.pop(loose(name), None) for name in wanted}
    return {name: match for name, match in found.items() if match is not None}


def _read_cells(cells: pl.Series, column: Column, raw: RawTable, day_first: bool | None) -> pl.Series:
    if column.kind == "numeric":
        return as_numbers(cells, raw.separator or ",")
    if column.kind != "date":
        return as_text(cells)
    try:
        return as_dates(cells, day_first)
    except AmbiguousDatesError:
        raise InputError(
            f"{raw.name} has dates in column {cells.name!r} that read both day first and month first; "
            "set `day_first` to true or false in the config."
        ) from None


def _respell(values: pl.Series, real: pl.Series) -> pl.Series:
    known = real.drop_nulls().unique().sort()
    others = values.drop_nulls().unique()
    others = others.filter(~others.is_in(known.implode()))
    if others.is_empty() or known.is_empty():
        return values
    spelling = dict(zip(plain_spelling(known), known, strict=True))
    pairs = zip(others, plain_spelling(others), strict=True)
    return values.replace({other: spelling[plain] for other, plain in pairs if plain in spelling})


def fingerprint(table: Table | pl.DataFrame) -> str:
    """SHA-256 of a conformed table's names and cells, whatever file format they came in."""
    digest = hashlib.sha256()
    for cells in table if isinstance(table, pl.DataFrame) else map(table.column, table.names):
        digest.update(f"{len(cells.name)}:{cells.name}".encode())
        digest.update(cells.is_null().to_numpy().tobytes())
        filled = cells.drop_nulls()
        if cells.dtype == pl.String:
            digest.update(filled.str.len_bytes().to_numpy().tobytes())
            digest.update(filled.str.join("").item().encode())
        else:
            digest.update(filled.to_physical().to_numpy().tobytes())
    return digest.hexdigest()
