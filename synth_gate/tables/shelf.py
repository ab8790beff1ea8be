"""Hold a table's columns: in memory while they are small, and in an unnamed temporary file beyond that."""

import io
import tempfile
import threading
import weakref
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import IO, Any

import polars as pl

from synth_gate.tables.cells import as_text

MEMORY_BYTES = 400_000_000
_BYTES_PER_STRING = 16
_FEW_VALUES = 500


@dataclass(frozen=True)
class _Stored:
    offset: int
    size: int
    dtype: pl.DataType


class Shelf:
    """Columns that are added part by part and read one at a time. It pickles with its content."""

    def __init__(self, may_spill: bool = True) -> None:
        self._may_spill = may_spill
        self._parts: dict[str, list[pl.Series | _Stored]] = {}
        self._heights: dict[str, int] = {}
        self._bytes = 0
        self._file: IO[bytes] | None = None
        self._lock = threading.Lock()

    @property
    def columns(self) -> list[str]:
        return list(self._parts)

    @property
    def width(self) -> int:
        return len(self._parts)

    @property
    def height(self) -> int:
        return next(iter(self._heights.values()), 0)

    def append(self, cells: pl.Series) -> int:
        """Add `cells` below the column of their name, and return its new height."""
        name = cells.name
        self._parts.setdefault(name, []).append(cells if self._file is None else self._store(cells))
        self._heights[name] = self._heights.get(name, 0) + len(cells)
        self._bytes += int(cells.estimated_size()) + _BYTES_PER_STRING * len(cells) * (
            cells.dtype == pl.String
        )
        if self._may_spill and self._file is None and self._bytes > MEMORY_BYTES:
            for parts in self._parts.values():
                parts[:] = [self._store(part) if isinstance(part, pl.Series) else part for part in parts]
        return self._heights[name]

    def get_column(self, name: str) -> pl.Series:
        parts = [self._load(part) if isinstance(part, _Stored) else part for part in self._parts[name]]
        if len(parts) == 1:
            return parts[0]
        # Formats without a schema can give each part of a column another dtype.
        dtypes = {part.dtype for part in parts} - {pl.Null()}
        dtype = next(iter(dtypes), pl.Null())
        return pl.concat([as_text(part) if len(dtypes) > 1 else part.cast(dtype) for part in parts])

    def settled(self) -> "pl.DataFrame | Shelf":
        """A plain frame, unless the columns have gone to disk."""
        return self if self._file else pl.DataFrame({name: self.get_column(name) for name in self._parts})

    def _store(self, cells: pl.Series) -> _Stored:
        if self._file is None:
            # The file has no name, so real rows cannot outlive the process or be opened by another.
            self._file = tempfile.TemporaryFile()  # noqa: SIM115
            weakref.finalize(self, self._file.close)
        packed, buffer = _packed(cells), io.BytesIO()
        packed.to_frame().write_ipc(
            buffer, compression="lz4" if packed.dtype == pl.String else "uncompressed"
        )
        return _Stored(self._file.seek(0, io.SEEK_END), self._file.write(buffer.getbuffer()), cells.dtype)

    def _load(self, part: _Stored) -> pl.Series:
        assert self._file is not None
        with self._lock:
            self._file.seek(part.offset)
            content = self._file.read(part.size)
        return pl.read_ipc(content).to_series().cast(part.dtype)

    def __reduce__(self) -> tuple[Any, ...]:
        # Pickle hands each item to `append` again, one at a time.
        return Shelf, (), None, self._all_columns()

    def _all_columns(self) -> Iterator[pl.Series]:
        return (self.get_column(name) for name in self.columns)


def _packed(cells: pl.Series) -> pl.Series:
    """The narrowest dtype from which a cast gives `cells` back: codes for categories, small integers."""
    start = cells.head(10 * _FEW_VALUES)
    if cells.dtype == pl.String and start.n_unique() <= _FEW_VALUES:
        return cells.cast(pl.Enum(cells.unique().drop_nulls()))
    if cells.dtype == pl.Float64 and start.cast(pl.Int32, strict=False).cast(pl.Float64).equals(start):
        whole = cells.cast(pl.Int32, strict=False)
        cells = whole if whole.cast(pl.Float64).equals(cells) else cells
    return cells.shrink_dtype() if cells.dtype.is_integer() else cells


@dataclass(frozen=True)
class Table:
    """`name` says which input this is, as the subject of an error message."""

    name: str
    data: pl.DataFrame | Shelf

    @property
    def names(self) -> list[str]:
        return self.data.columns

    @property
    def height(self) -> int:
        return self.data.height

    def column(self, name: str) -> pl.Series:
        return self.data.get_column(name)

    def select(self, names: Iterable[str]) -> pl.DataFrame:
        return pl.DataFrame({name: self.column(name) for name in names})

    @property
    def frame(self) -> pl.DataFrame:
        """Every column at once. Code that must scale asks for one `column` at a time."""
        return self.data if isinstance(self.data, pl.DataFrame) else self.select(self.names)
