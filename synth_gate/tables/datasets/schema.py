"""Check a config against the real tables, and spell out what it leaves implicit."""

from collections.abc import Mapping

from msgspec.structs import asdict, replace

from synth_gate.io.read import RawTable
from synth_gate.model.config import INHERITED, Config, Relationship, TableConfig
from synth_gate.model.errors import InputError


def resolve(config: Config, declared: Config, tables: Mapping[str, RawTable]) -> Config:
    """A config with an entry per table, full relationships, and a kind for every column of a foreign key.

    `declared` holds the keys that came with the data, and `config` overrides them.
    """
    if len(tables) > 1 and config.describes_one_table:
        raise InputError(
            f"The real dataset has {len(tables)} tables, "
            "so the config must put each table's keys under `tables`."
        )
    ends = [name for link in config.relationships for name in (link.child, link.parent)]
    for name in (*config.tables, *ends):
        if name not in tables:
            raise InputError(
                f"The real dataset has no table {name!r}, which the config names; "
                f"its tables are {', '.join(map(repr, tables))}."
            )
    entries = {name: config.for_table(name) for name in tables}
    for name, entry in entries.items():
        entries[name] = replace(entry, primary_key=entry.key_columns or declared.for_table(name).key_columns)
    overridden = {(link.child, link.columns) for link in config.relationships}
    given = [link for link in declared.relationships if (link.child, link.columns) not in overridden]
    links = tuple(dict.fromkeys(_complete(link, entries, tables) for link in (*given, *config.relationships)))
    for link in links:
        if not entries[link.parent].key_columns:
            entries[link.parent] = replace(entries[link.parent], primary_key=link.references)
    entries = {name: _with_key_kinds(name, entries, links) for name in entries}
    cleared = {key: value for key, value in asdict(TableConfig()).items() if key not in (*INHERITED, "gate")}
    database = declared.database or config.database
    known = links or config.relationships
    return replace(config, **cleared, tables=entries, relationships=known, database=database)


def _complete(
    link: Relationship, entries: Mapping[str, TableConfig], tables: Mapping[str, RawTable]
) -> Relationship:
    references = link.references or entries[link.parent].key_columns
    if len(references) != len(link.columns):
        raise InputError(
            f"The relationship {link.label} needs `references`, "
            f"because {link.parent!r} has no primary key with as many columns."
        )
    for table, columns in ((link.child, link.columns), (link.parent, references)):
        for column in columns:
            if column not in tables[table].names:
                raise InputError(
                    f"{tables[table].name} has no column {column!r}, "
                    f"which the relationship {link.label} names."
                )
    if link.child == link.parent and link.columns == references:
        raise InputError(f"The relationship {link.label} makes a key refer to itself.")
    return replace(link, references=references)


def lookup_columns(
    name: str, entries: Mapping[str, TableConfig], links: tuple[Relationship, ...]
) -> list[str]:
    """The columns of a table that only choose a row of a public table, which makes them categories."""
    own = [link for link in links if link.child == name]
    private = {column for link in own if not entries[link.parent].public for column in link.columns}
    return [
        column
        for link in own
        if link.parent != name and link.columns != entries[name].key_columns
        for column in link.columns
        if column not in private
    ]


def _with_key_kinds(
    name: str, entries: Mapping[str, TableConfig], links: tuple[Relationship, ...]
) -> TableConfig:
    keys = [column for link in links if link.child == name for column in link.columns]
    keys += [column for link in links if link.parent == name for column in link.references]
    kinds = dict(entries[name].columns)
    for column in lookup_columns(name, entries, links):
        # SDV calls every foreign key an id.
        if kinds.get(column, "key") == "key":
            kinds[column] = "categorical"
    for column in keys:
        kinds.setdefault(column, "key")
    return replace(entries[name], columns=kinds)
