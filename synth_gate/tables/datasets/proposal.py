"""Guess the keys of a dataset that declares none, from its names and its values.

Any small number lies among the ids 1, 2, 3 of some table. So a column refers to such a counter only if its
name says so, whereas values alone show that it refers to codes, UUIDs or scattered numbers.
"""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import polars as pl
from msgspec.structs import replace

from synth_gate.io.read import RawTable
from synth_gate.model.config import Config, Relationship, TableConfig
from synth_gate.tables.columns.headers import name_says, plain_header, table_subject
from synth_gate.tables.columns.kinds import Column, infer_columns
from synth_gate.tables.conform import conform

# Real data has a few orphans.
LEAST_CONTAINED = 0.95
# Numbers that lie at most this far apart on average are a counter with gaps.
COUNTER_GAP = 10
KEY_WORDS = r"(id|key|code|no|number|uuid|guid|ref|fk)"
# Unrelated tables can each number their rows under one of these names.
ROW_WORDS = ("", "row", "record", "entry", "line", "index")
SINGULARS = {"people": "person", "children": "child"}


class _Table(NamedTuple):
    """`keys` has the values of a primary key of one column, and `counter` the same if they count."""

    name: str
    raw: RawTable
    columns: list[Column]
    unique: list[str]
    primary: tuple[str, ...]
    keys: pl.Series | None
    counter: pl.Series | None


def propose_keys(tables: Mapping[str, RawTable], config: Config) -> Config:
    """The dataset's config, with a primary key and relationships wherever it had none and one fits."""
    described = [_describe(name, raw, config.tables[name]) for name, raw in tables.items()]
    taken = {(link.child, column) for link in config.relationships for column in link.columns}
    links = list(config.relationships)
    for child in described:
        for column in child.columns:
            if (child.name, column.name) not in taken and (parent := _parent(child, column, described)):
                links.append(Relationship(child.name, (column.name,), parent.name, parent.primary))
    entries = {one.name: replace(config.tables[one.name], primary_key=one.primary) for one in described}
    return replace(config, tables=entries, relationships=tuple(links))


def _describe(name: str, raw: RawTable, config: TableConfig) -> _Table:
    columns = infer_columns(raw, config)
    named = [
        c.name for c in columns if c.kind == "key" or name_says(c.name, "key") or _plain(c.name) == "code"
    ]
    unique = [one for one in named if raw.height and _keys(raw, one).n_unique() == raw.height]
    unique.sort(key=lambda column: _subject(column) not in ("", *_stems(name)))
    primary = config.key_columns or tuple(unique[:1])
    if len(primary) != 1:
        return _Table(name, raw, columns, unique, primary, None, None)
    keys = _keys(raw, primary[0])
    numbers = keys.cast(pl.Float64, strict=False)
    counts = len(keys) and not numbers.has_nulls() and np.ptp(numbers.to_numpy()) < COUNTER_GAP * len(keys)
    return _Table(name, raw, columns, unique, primary, keys, numbers if counts else None)


def _parent(child: _Table, column: Column, tables: list[_Table]) -> _Table | None:
    """Of several tables that hold the values, the one that the column is named after, or else the largest."""

    def rank(table: _Table) -> tuple[int, int, int, str]:
        return _naming(column, table.name), table.raw.height, len(table.columns), table.name

    if column.kind not in ("key", "categorical", "numeric"):
        return None
    parents = [table for table in tables if _may_refer(child, column, table)]
    if column.name in child.unique:
        # Two tables with the same unique key each hold the other's, and only one of them is the parent.
        parents = [parent for parent in parents if rank(parent) > rank(child)]
    if not parents:
        return None
    values = _keys(child.raw, column.name)
    return next((one for one in sorted(parents, key=rank, reverse=True) if _holds(one, values)), None)


def _may_refer(child: _Table, column: Column, parent: _Table) -> bool:
    if parent.keys is None or (parent is child and parent.primary == (column.name,)):
        return False
    subject, repeats = _subject(column.name), column.name not in child.unique
    if parent.counter is None and repeats and (column.kind == "key" or name_says(column.name, "key")):
        return True
    if parent is child:
        is_boss = subject == "manager" and table_subject(child.name) in ("person", "staff")
        # An order's `order_number` is its own, and its `first_order_id` another's.
        return subject == "parent" or is_boss or _naming(column, child.name) == 2
    is_namesake = _plain(column.name) == _plain(parent.primary[0]) and (repeats or subject not in ROW_WORDS)
    return is_namesake or _naming(column, parent.name) > 0


def _holds(parent: _Table, values: pl.Series) -> bool:
    assert parent.keys is not None
    if not len(values) or values.is_in(parent.keys.implode()).sum() < LEAST_CONTAINED * len(values):
        return False
    if parent.counter is None or name_says(values.name, "key") or name_says(values.name, "glued key"):
        return True
    # A `visit_number` that stays low counts a patient's visits, and picks none among all visits.
    return bool((values.cast(pl.Float64, strict=False) >= parent.counter.median()).any())


def _naming(column: Column, table: str) -> int:
    """3 for `customer_id` and `customers`, 2 for `old_customer_id`, 1 for `tbl_customer`, and else 0."""
    subject = _subject(column.name)
    is_id = column.kind == "key" or subject != _plain(column.name)
    # Counts such as `orders` and `num_orders` lie among the ids of the orders too.
    if not is_id and subject.endswith("s"):
        return 0
    if subject in _stems(table):
        return 3
    if is_id and subject.endswith(_stems(table)):
        return 2
    return int(subject in _stems(plain_header(table).rpartition(" ")[2]))


def _keys(table: RawTable, column: str) -> pl.Series:
    return conform(table, [Column(column, "key")], None).column(column).drop_nulls()


@lru_cache(4096)
def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())


@lru_cache(4096)
def _subject(column: str) -> str:
    """What a key column names: "customer" for CustomerId and for id_customer."""
    return re.sub(f"^id|{KEY_WORDS}$", "", _plain(column))


@lru_cache(4096)
def _stems(table: str) -> tuple[str, ...]:
    """A table's name, and what its singular could be."""
    name = _plain(table)
    stems = name, name.removesuffix("s"), name.removesuffix("es"), re.sub("ies$", "y", name)
    return tuple(filter(None, (*stems, SINGULARS.get(name))))
