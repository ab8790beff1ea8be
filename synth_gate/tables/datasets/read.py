"""Open a dataset: one table, or several by name."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from msgspec.structs import replace

from synth_gate.io.databases.snapshot import DatabaseTable, as_database, read_database
from synth_gate.io.databases.urls import Database
from synth_gate.io.listing import Listing
from synth_gate.io.locations import is_path
from synth_gate.io.read import RawTable, Source, list_tables, read_table, reading, with_skipped
from synth_gate.model.config import UNDECLARED, Config
from synth_gate.model.errors import InputError
from synth_gate.tables.datasets.declared import declared_keys, named_as
from synth_gate.tables.datasets.proposal import propose_keys
from synth_gate.tables.datasets.schema import resolve

UNNAMED = "table"


@dataclass(frozen=True)
class RawDataset:
    """For the real dataset, `config` is resolved: it has an entry for each table, and every known key.

    In a part of a dataset, `shares` says how many of each table's people it holds.
    """

    tables: dict[str, RawTable]
    config: Config
    shares: Mapping[str, float] = field(default_factory=dict)

    def share_of(self, table: str) -> float:
        return self.shares.get(table) or 1.0


def read_dataset(source: Source, role: str, config: Config) -> RawDataset:
    """Read a path, a database, a frame, a `RawDataset`, or a mapping of names to single tables.

    `role` is real, synthetic or control.
    """
    schema = None
    if database := as_database(source):
        with reading(f"The {role} database {database.label}"):
            # A table that the synthetic data lacks is a verdict, and no error.
            source, schema = read_database(
                database, lambda table: DatabaseTable(database, table).subject(role), complete=role == "real"
            )
    source = list_tables(source) if is_path(source) else source
    sources = _sources(source, config)
    if not sources:
        raise InputError(f"The {role} dataset holds no table.")
    several = len(sources) > 1
    tables = {
        # A frame has no path to be called by in an error message.
        name: read_table(
            part,
            f"{role} {name!r}" if several and _is_frame(part) else role,
            config.for_table(name),
            allow_empty=several,
            keys=_related_columns(name, config),
        )
        for name, part in sources.items()
    }
    if isinstance(source, Listing):
        tables = {name: with_skipped(table, source.skipped) for name, table in tables.items()}
    if role != "real":
        return RawDataset(tables, config)
    declared = source.config if isinstance(source, RawDataset) else Config()
    if schema:
        declared = declared_keys(named_as(schema, tables))
    resolved = resolve(config, declared, tables)
    if several and resolved.relationships is UNDECLARED:
        # Judged one by one, related tables would pass with any number of orphans.
        inferred = propose_keys(tables, resolved).relationships
        resolved = resolve(replace(config, relationships=inferred), declared, tables)
    return RawDataset(tables, resolved)


def table_names(source: Source, config: Config) -> list[str]:
    """The names that `read_dataset` gives the tables, found without reading a row."""
    return list(_sources(source, config))


def _related_columns(name: str, config: Config) -> list[str]:
    foreign = [column for link in config.relationships if link.child == name for column in link.columns]
    return foreign + [
        column for link in config.relationships if link.parent == name for column in link.references
    ]


def _is_frame(source: Source) -> bool:
    return not is_path(source) and not isinstance(source, DatabaseTable)


def _sources(source: Source, config: Config) -> dict[str, Source]:
    if isinstance(source, RawDataset):
        source = source.tables
    if isinstance(source, Mapping):
        sources = {str(name): part for name, part in source.items()}
    else:
        is_listed = is_path(source) or isinstance(source, Database)
        sources = dict(list_tables(source)) if is_listed else {UNNAMED: source}
    # A lone table is the one that the config describes, whatever its file is called.
    described = {
        *config.tables,
        *(name for link in config.relationships for name in (link.child, link.parent)),
    }
    if len(sources) == len(described) == 1:
        return {described.pop(): next(iter(sources.values()))}
    return sources
