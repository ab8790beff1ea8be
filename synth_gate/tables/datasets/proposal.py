"""Guess the keys of a dataset that declares none, from its names and its values."""

import re
from collections.abc import Iterator, Mapping

import polars as pl
from msgspec.structs import replace

from synth_gate.io.read import RawTable
from synth_gate.model.config import Config, Relationship
from synth_gate.tables.columns.headers import name_says
from synth_gate.tables.columns.kinds import Column, infer_columns
from synth_gate.tables.conform import conform

# Real data has a few orphans. Counters overlap by themselves, so the names must agree too.
LEAST_CONTAINED = 0.95
KEY_WORDS = r"(id|key|code|no|number|uuid|guid|ref|fk)"


def propose_keys(tables: Mapping[str, RawTable], config: Config) -> Config:
    """The dataset's config, with a primary key and relationships wherever it had none and one fits."""
    columns = {name: infer_columns(table, config.tables[name]) for name, table in tables.items()}
    unique = {name: _unique_columns(name, table, columns[name]) for name, table in tables.items()}
    primary = {name: config.tables[name].key_columns or tuple(unique[name][:1]) for name in tables}
    taken = {(link.child, column) for link in config.relationships for column in link.columns}
    links = list(config.relationships)
    for child in tables:
        for column in columns[child]:
            if (child, column.name) not in taken and column.kind in ("key", "categorical", "numeric"):
                found = _parents(child, column, tables, primary)
                # Of the tables that share a key, the one that it is named after is the parent.
                links += sorted(found, key=lambda link: not _is_named_after(column, link.parent))[:1]
    # Two tables with the same key each contain the other, and only one of them is the parent.
    links = [link for at, link in enumerate(links) if _reversed(link) not in links[:at]]
    entries = {name: replace(config.tables[name], primary_key=primary[name]) for name in tables}
    return replace(config, tables=entries, relationships=tuple(links))


def _reversed(link: Relationship) -> Relationship:
    return Relationship(link.parent, link.references, link.child, link.columns)


def _unique_columns(name: str, table: RawTable, columns: list[Column]) -> list[str]:
    """The columns that could be the primary key, those named after their table first."""
    named = [
        c.name for c in columns if c.kind == "key" or name_says(c.name, "key") or _plain(c.name) == "code"
    ]
    unique = [
        column
        for column in named
        if table.height and _keys(table, column).drop_nulls().n_unique() == table.height
    ]
    return sorted(unique, key=lambda column: _subject(column) not in ("", *_stems(name)))


def _parents(
    child: str, candidate: Column, tables: Mapping[str, RawTable], primary: Mapping[str, tuple[str, ...]]
) -> Iterator[Relationship]:
    column, subject = candidate.name, _subject(candidate.name)
    for parent, key in primary.items():
        if len(key) != 1 or (parent, key[0]) == (child, column):
            continue
        by_table = _is_named_after(candidate, parent) or (
            parent == child and subject in ("parent", "manager")
        )
        by_key = _plain(column) == _plain(key[0]) and (bool(subject) or primary[child] != (column,))
        # A key that is named after its own table refers to no other.
        if (not by_table and not by_key) or (primary[child] == (column,) and subject in _stems(child)):
            continue
        values = _keys(tables[child], column).drop_nulls()
        if len(values) and values.is_in(
            _keys(tables[parent], key[0]).implode()
        ).sum() >= LEAST_CONTAINED * len(values):
            yield Relationship(child, (column,), parent, key)


def _is_named_after(column: Column, table: str) -> bool:
    subject = _subject(column.name)
    if column.kind == "key" or subject != _plain(column.name):
        return subject.endswith(_stems(table))
    # Counts such as `orders` and `num_orders` lie among the ids of the orders too.
    return subject in _stems(table) and not subject.endswith("s")


def _keys(table: RawTable, column: str) -> pl.Series:
    return conform(table, [Column(column, "key")], None).column(column)


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())


def _subject(column: str) -> str:
    """What a key column names: "customer" for CustomerId and for id_customer."""
    return re.sub(f"^id|{KEY_WORDS}$", "", _plain(column))


def _stems(table: str) -> tuple[str, ...]:
    """A table's name, and what its singular could be."""
    name = _plain(table)
    stems = name, name.removesuffix("s"), name.removesuffix("es"), re.sub("ies$", "y", name)
    return tuple(stem for stem in stems if stem)
