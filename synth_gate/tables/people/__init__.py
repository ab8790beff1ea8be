"""Who a person is: the unit of privacy and of noise.

A person is a top-level parent with its descendants, or the rows of one table that share its `person`
columns, or else one row. That is decided on the real tables, and applied to the control and synthetic ones.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from itertools import takewhile
from typing import NamedTuple

import numpy as np
import polars as pl
from msgspec.structs import replace

from synth_gate.arrays import Bools, Ints
from synth_gate.io.column_store import ColumnTable
from synth_gate.model.config import Config, Relationship
from synth_gate.tables.cells import as_text
from synth_gate.tables.columns.headers import Subject, read_header, table_subject
from synth_gate.tables.columns.kinds import Column
from synth_gate.tables.keys import NULL_KEY, ORPHAN, Keys, parents_first
from synth_gate.tables.people.duplicates import original_rows
from synth_gate.tables.people.ids import MIN_PEOPLE, SLIPS, find_person, without_placeholder

__all__ = [
    "MIN_PEOPLE",
    "Grouping",
    "People",
    "Siblings",
    "effective_count",
    "group_tables",
    "owners",
    "person_sort_keys",
    "with_people_declared",
]

_COMPARED_ROWS = 20_000
_BLANKS = 0.2
_HOUSEHOLD = 4


@dataclass(frozen=True)
class Grouping:
    """Which rows of a table are one person's: those that share `columns`. With none, each row is a person.

    Where the columns are the foreign key `owner`, a row belongs to its parent's person. `order` sorts a
    person's rows; with none, they are in the order of the file. `duplicates` says that, for want of
    columns, identical rows are one person's, as after a join.
    """

    columns: tuple[str, ...] = ()
    owner: Relationship | None = None
    order: tuple[str, ...] = ()
    duplicates: bool = False


class People:
    """The people of the real, the control or the synthetic dataset. Arrays are in each table's row order."""

    def __init__(
        self, tables: Mapping[str, ColumnTable], keys: Keys, groupings: Mapping[str, Grouping]
    ) -> None:
        self.groupings, self._tables, self._keys = groupings, tables, keys
        self._numbers: dict[str, Ints] = {}

    def of(self, name: str) -> Ints:
        """Each row's person. One person has one number in all tables, and numbers need not be consecutive.

        A row whose `person` cells or foreign key are null is a person of its own.
        """
        if name not in self._numbers:
            self._numbers[name] = self._number(name)
        return self._numbers[name]

    def steps(self, name: str) -> Ints:
        """Each row's position among its person's rows, from 0. Ties in `order` keep the order of the file."""
        table = self._tables[name]
        by = [table.column(column) for column in self.groupings[name].order if column in table.names]
        rows = pl.DataFrame({str(at): cells for at, cells in enumerate([pl.Series(self.of(name)), *by])})
        order = rows.select(pl.arg_sort_by(rows.columns, nulls_last=True, maintain_order=True)).to_series()
        people, steps = self.of(name)[order.to_numpy()], np.empty(table.height, np.int64)
        steps[order.to_numpy()] = np.arange(table.height) - np.searchsorted(people, people)
        return steps

    def count(self, name: str) -> int:
        """How many people have rows in a table."""
        if self.groupings[name] == Grouping():
            return self._tables[name].height
        return int(np.count_nonzero(np.bincount(self.of(name))))

    def _number(self, name: str) -> Ints:
        grouping, table = self.groupings[name], self._tables[name]
        own = self._row_numbers(name)
        if grouping.duplicates:
            return own[original_rows(table)]
        if link := grouping.owner:
            parents = self._keys.parents[link]
            # Orphans with one key are one person, as if their parent were there.
            own = self._by_id(name, [name]) if (parents == ORPHAN).any() else own
            linked = parents >= 0
            return np.where(linked, self.of(link.parent)[parents.clip(min=0)], own) if linked.any() else own
        # Tables with the same `person` columns speak of the same people.
        same = (other for other in self._tables if self.groupings[other].columns == grouping.columns)
        return self._by_id(name, [other for other in same if not self.groupings[other].owner])

    def _by_id(self, name: str, alike: list[str]) -> Ints:
        columns = self.groupings[name].columns
        if not columns or not set(columns) <= set(self._tables[name].names):
            return self._row_numbers(name)
        tables = {other: self._tables[other] for other in alike}
        ids = {
            other: _ids(table, columns) for other, table in tables.items() if set(columns) <= set(table.names)
        }
        ranks = _ranks(ids[name], pl.concat(ids.values()))
        # The ids take the numbers of the rows that hold one, which no other row needs.
        free = np.concatenate([self._row_numbers(other)[_is_filled(frame)] for other, frame in ids.items()])
        return (
            np.where(ranks >= 0, free[ranks], self._row_numbers(name))
            if len(free)
            else self._row_numbers(name)
        )

    def _row_numbers(self, name: str) -> Ints:
        """Counted through all tables."""
        before = takewhile(lambda other: other != name, self._tables)
        return sum(self._tables[other].height for other in before) + np.arange(self._tables[name].height)


def _ids(table: ColumnTable, columns: tuple[str, ...]) -> pl.DataFrame:
    ids = table.select(columns)
    return without_placeholder(ids.to_series()).to_frame() if ids.width == 1 else ids.cast(pl.String)


def _is_filled(ids: pl.DataFrame) -> Bools:
    return ids.select(pl.all_horizontal(pl.all().is_not_null())).to_series().to_numpy()


def _ranks(ids: pl.DataFrame, known: pl.DataFrame) -> Ints:
    """Each row's position among the sorted distinct `known` ids, or -1 where a cell is null."""
    names = [str(at) for at in range(ids.width)]
    ids, known = (frame.rename(dict(zip(frame.columns, names, strict=True))) for frame in (ids, known))
    ranked = known.drop_nulls().unique().sort(names).with_row_index("rank")
    found = ids.join(ranked, on=names, how="left", maintain_order="left")["rank"]
    return found.cast(pl.Int64).fill_null(-1).to_numpy()


def group_tables(
    tables: Mapping[str, ColumnTable],
    columns: Mapping[str, list[Column]],
    config: Config,
    keys: Keys,
    duplicated: Collection[str] = (),
) -> dict[str, Grouping]:
    """Who the people of each real table are. What the config declares holds, and the rest is inferred.

    `tables` hold each row once, and `duplicated` names those that had many twice. The order is left open.
    """
    order, deferred = parents_first(config, keys)
    decided: dict[str, _Decided] = {}
    for name in order:
        links = [link for link in config.relationships if link.child == name]
        parents = {
            link: decided[link.parent]
            for link in links
            if link not in deferred and not config.tables[link.parent].public
        }
        person, subject = config.tables[name].person_columns, table_subject(name)
        claims = _claims(parents, person, keys)
        owner = max(claims, key=claims.__getitem__, default=None)
        if person is None and name in tables and not config.tables[name].public:
            # Only a person's own id outweighs a parent, and nothing outweighs a parent of people.
            linked, named = claims[owner][:2] if owner else (False, False)
            if not (linked and named):
                foreign = {
                    c: _refers_to(link, parents, claims, config) for link in links for c in link.columns
                }
                found = find_person(tables[name], columns[name], foreign)
                # A table's name says what a row is, such as a test, and not whose it is.
                of_things = subject == "thing" and len(order) > 1
                if found and (found.subject == "person" or not (linked or of_things)):
                    person, subject = found.columns, found.subject
                    owner = next((link for link in parents if link.columns == person), None)
        if owner:
            person, subject = owner.columns, _parent_subject(owner, parents[owner])
        decided[name] = _Decided(
            Grouping(person or (), owner, duplicates=not person and name in duplicated),
            subject,
            {link.parent for link in parents}.union(*(parent.ancestors for parent in parents.values())),
        )
    return {name: decided[name].grouping for name in config.tables}


class _Decided(NamedTuple):
    """A table's grouping, what its people are as far as names tell, and the tables above it."""

    grouping: Grouping
    subject: Subject | None
    ancestors: set[str]


def _claims(
    parents: Mapping[Relationship, _Decided], declared: tuple[str, ...] | None, keys: Keys
) -> dict[Relationship, tuple[bool, bool, bool, bool, int]]:
    """The parents that could own a table's rows, each with the evidence for it, strongest first."""
    if declared is None:
        fitting = [link for link, parent in parents.items() if _may_own(link, parent, keys)]
    else:
        # An order line that repeats its order's `customer_id` belongs to that order.
        fitting = [link for link in parents if set(declared) == set(link.columns)] or [
            link for link, parent in parents.items() if declared and declared == parent.grouping.columns
        ]
    remote = set[str]().union(*(parent.ancestors for parent in parents.values()))
    return {
        link: (
            # A key that most rows lack, such as a voucher's, does not say whose they are.
            bool(2 * np.count_nonzero(keys.parents[link] >= 0) >= keys.rows[link.child]),
            _parent_subject(link, parents[link]) in ("person", "group"),
            _parent_subject(link, parents[link]) != "staff",
            link.parent not in remote,
            keys.rows[link.parent],
        )
        for link in fitting
    }


def _parent_subject(link: Relationship, parent: _Decided) -> Subject | None:
    """What a parent's rows are. For example, a table that `support_rep_id` refers to holds staff."""
    header = read_header(link.columns[-1]).subject
    return header if header == "staff" else parent.subject or header


def _may_own(link: Relationship, parent: _Decided, keys: Keys) -> bool:
    subject, rows = _parent_subject(link, parent), keys.rows[link.parent]
    others = {
        column for one in keys.parents if one.child == link.child and one != link for column in one.columns
    }
    if set() < others & set(link.columns) < set(link.columns) and (keys.parents[link] == NULL_KEY).any():
        # A task without an assignee still has a tenant, which another key must supply.
        return False
    if table_subject(link.child) == "person" and subject not in ("person", "group"):
        # Patients are not their doctor's or their ward's, but a parent of nearly as many rows is their home.
        return subject != "thing" and _HOUSEHOLD * rows >= keys.rows[link.child]
    return subject in ("person", "group") or (subject != "thing" and rows >= MIN_PEOPLE)


def _refers_to(
    link: Relationship,
    parents: Mapping[Relationship, _Decided],
    claims: Collection[Relationship],
    config: Config,
) -> Subject | None:
    """What a foreign key to a small or public parent names, to weigh it like any id. "thing" rules it out."""
    if len(link.columns) > 1 or link in claims or table_subject(link.child) == "person":
        return "thing"
    if link in parents:
        return _parent_subject(link, parents[link])
    subject = table_subject(link.parent) or read_header(link.columns[0]).subject
    return "person" if subject == "person" and config.tables[link.parent].public else "thing"


def with_people_declared(config: Config, groupings: Mapping[str, Grouping]) -> Config:
    """For a part of the real data, which may have too few people left for them to be found again."""
    tables = {
        name: replace(table, person=groupings[name].columns)
        if groupings[name].columns and not table.person
        else table
        for name, table in config.tables.items()
    }
    return replace(config, tables=tables)


def owners(config: Config, keys: Keys) -> dict[str, Relationship]:
    """Per child table, the relationship to the parent whose person its rows belong to."""
    return {name: g.owner for name, g in group_tables({}, {}, config, keys).items() if g.owner}


class Siblings:
    """A sample of rows, each beside another row of its person and beside a random row."""

    def __init__(self, people: Ints) -> None:
        self.people, every = people, np.arange(len(people))
        last = np.zeros(int(people.max(initial=0)) + 1, np.int64)
        last[people] = every
        rows = np.flatnonzero(last[people] != every)
        self.count, rows = len(people) - len(rows), rows[:: len(rows) // _COMPARED_ROWS + 1]
        random_rows = np.random.default_rng(0).integers(max(1, len(people)), size=len(rows))
        self._rows = [pl.Series(part, dtype=pl.UInt32) for part in (rows, last[people[rows]], random_rows)]

    def fix(self, cells: pl.Series) -> bool:
        """Whether a column differs between people but, a few errors aside, is constant for each person."""
        sides = [cells.gather(rows) for rows in self._rows]
        own, sibling, other = (
            map(as_text, sides) if cells.dtype.is_nested() or cells.dtype == pl.Object else sides
        )
        changes = int(own.ne_missing(sibling).sum())
        # A cell that was left blank on a few visits changes nothing about the person.
        if changes <= _BLANKS * own.count():
            changes = int((own != sibling).sum())
        return changes < SLIPS * int(own.ne_missing(other).sum())


def person_sort_keys(people: Ints, rng: np.random.Generator) -> Ints:
    """A random number per row that only its person shares."""
    return np.asarray(rng.permutation(int(people.max()) + 1)[people])


def effective_count(people: Ints) -> float:
    """Kish's effective sample size: how many people with equally many rows would tell as much."""
    sizes = np.bincount(people).astype(np.float64)
    return len(people) ** 2 / max(1.0, float(sizes @ sizes))
