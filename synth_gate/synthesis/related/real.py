"""The training tables as tokens, with who refers to whom."""

from collections.abc import Mapping

import numpy as np
import polars as pl

from synth_gate.arrays import Ints
from synth_gate.model.config import Kind, Relationship
from synth_gate.synthesis.codec.table import TableCodec
from synth_gate.synthesis.protocol import Schema
from synth_gate.synthesis.related.kinship import depths
from synth_gate.synthesis.related.rows import Rows, count_column, depth_column
from synth_gate.tables.datasets.lineage import trace_lineage
from synth_gate.tables.kinds import MEASURED


class RealTables:
    """`written` holds the columns that each relationship fills, and `kinds` the kinds of all others.

    `people` gives each row the number of its topmost owner, and `unique` the columns that must not repeat.
    """

    def __init__(self, tables: Mapping[str, pl.DataFrame], schema: Schema) -> None:
        self.tables, self.schema = tables, schema
        public = {name for name, table in schema.tables.items() if table.public}
        self.lineage = trace_lineage(tables, schema.relationships, public)
        self.written: dict[Relationship, list[str]] = {}
        self.unique: dict[str, list[tuple[str, ...]]] = {}
        self.kinds: dict[str, dict[str, Kind]] = {}
        self.people: dict[str, Ints] = {}
        self.codecs: dict[str, TableCodec] = {}
        self.rows: dict[str, Rows] = {}
        for name in self.lineage.order:
            self._assign_columns(name)
            self._encode(name)

    def references(self, table: str) -> list[Relationship]:
        """A table's relationships, in the order in which they are filled."""
        owner, deferred = self.lineage.owners.get(table), self.lineage.deferred
        own = [relationship for relationship in self.lineage.parents if relationship.child == table]
        return sorted(own, key=lambda relationship: (relationship != owner, relationship in deferred))

    def settled_before(self, relationship: Relationship) -> list[Relationship]:
        own = self.references(relationship.child)
        pending = own[own.index(relationship) :] + self.lineage.deferred
        return [other for other in self.lineage.parents if other not in pending]

    def _assign_columns(self, name: str) -> None:
        table = self.schema.tables[name]
        referred = [other.references for other in self.lineage.parents if other.parent == name]
        self.unique[name] = [columns for columns in dict.fromkeys([table.primary_key, *referred]) if columns]
        in_keys = {column for columns in self.unique[name] for column in columns}
        kinds = dict(table.kinds)
        kinds |= {
            column: "key" for columns in referred for column in columns if kinds[column] not in MEASURED
        }
        for relationship in self.references(name):
            # Children have copied a table's keys by the time that its deferred references are filled.
            fixed = in_keys if relationship in self.lineage.deferred else set()
            self.written[relationship] = [c for c in relationship.columns if c in kinds and c not in fixed]
            kinds = {
                column: kind for column, kind in kinds.items() if column not in self.written[relationship]
            }
        self.kinds[name] = kinds

    def _encode(self, name: str) -> None:
        frame, hidden = self.tables[name], {}
        public = self.schema.tables[name].public
        for relationship, rows in self.lineage.parents.items():
            if relationship.parent == name and not public:
                counts = np.bincount(rows[rows >= 0], minlength=frame.height)
                hidden[count_column(relationship)] = pl.Series(counts)
                if relationship.child == name:
                    hidden[depth_column(relationship)] = depths(rows)
        frame = frame.with_columns(**hidden)
        people: Ints = np.arange(frame.height)
        if owner := self.lineage.owners.get(name):
            rows, above = self.lineage.parents[owner], self.people[owner.parent]
            people = np.where(rows >= 0, above[rows], above.max() + 1 + people)
        # Nothing of a public table is written out, so the keys by which it refers to others can sort it too.
        referring = {c: "categorical" for r in self.references(name) for c in r.columns} if public else {}
        kinds: dict[str, Kind] = self.kinds[name] | referring | dict.fromkeys(hidden, "numeric")  # type: ignore
        self.people[name], self.codecs[name] = people, TableCodec(frame, kinds, people)
        tokens = self.codecs[name].encode(frame)
        parents = {relationship: self.lineage.parents[relationship] for relationship in self.references(name)}
        self.rows[name] = Rows(frame, tokens, tokens[:0], parents)
