"""Rules on which values of two columns go together: one fixes the other, or some pairs never occur."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl

from synth_gate.arrays import Bools, Floats, Ints, locate
from synth_gate.model.messages import Message, message
from synth_gate.tables.columns.kinds import RARE_BELOW
from synth_gate.tables.rules.rule import (
    CONTRAST,
    DIRT,
    MOST_LISTED,
    Derivation,
    Rule,
    RuleSample,
    as_floats,
    literals,
    positions,
    quoted,
    where,
)
from synth_gate.tables.rules.screening import related_pairs

# Numbers with no more distinct values count as labels.
FEW_VALUES = 20
# A pair that occurs less than this many times as often as chance has it is a slip in the real data.
SLIP = 0.02
# A pair that never occurs is ruled out if chance gives it this many people. The least that holds is taken.
EXPECTED = (0.0, 0.02, 0.05, 0.1, 0.2, 0.5, 1.0, 2.0, 5.0)


@dataclass(frozen=True, eq=False)
class Lookup(Derivation):
    """Each of the `keys` of `by` has one of the `values`. `common` says that no such pair is rare."""

    family = "lookup"
    column: str
    by: str
    keys: pl.Series
    values: pl.Series
    common: bool

    @property
    def columns(self) -> tuple[str, ...]:
        return (self.column, self.by)

    @property
    def message(self) -> Message:
        return message("rule_lookup", column=self.column, by=self.by)

    @property
    def sql(self) -> str | None:
        if not self.common or len(self.keys) > MOST_LISTED:
            return None
        pairs = zip(literals(self.keys), literals(self.values), strict=True)
        cases = " ".join(f"WHEN {key} THEN {value}" for key, value in pairs)
        return f"{quoted(self.column)} = CASE {quoted(self.by)} {cases} END"

    def derive(self, frame: pl.DataFrame) -> pl.Series:
        rows = positions(frame[self.by], self.keys)
        return self.values.extend_constant(None, 1).gather(rows).alias(self.column)

    def broken(self, frame: pl.DataFrame) -> pl.Series:
        cells, fixed = frame[self.column], self.derive(frame)
        if cells.dtype == pl.Float64:
            differs = np.abs(as_floats(cells) - as_floats(fixed)) > 1e-6 * np.abs(as_floats(fixed))
        else:
            differs = (cells != fixed).fill_null(False).to_numpy()
        return where(_filled(frame, self.columns), differs)


class Side(NamedTuple):
    """One column of a table of pairs: its sorted values, and how many people have each."""

    column: str
    values: pl.Series
    people: Floats


@dataclass(frozen=True, eq=False)
class Pairs(Rule):
    """A pair is among those `seen`, or chance gives it fewer than `expected` people.

    A pair's number is its first position times the number of second values, plus its second position.
    """

    family = "pairs"
    first: Side
    second: Side
    seen: Ints
    expected: float

    @property
    def columns(self) -> tuple[str, ...]:
        return (self.first.column, self.second.column)

    @property
    def message(self) -> Message:
        return message("rule_pairs", first=self.first.column, second=self.second.column)

    @property
    def sql(self) -> str | None:
        """It leaves out the pairs that have a rare value."""
        rows, columns = (np.flatnonzero(side.people >= RARE_BELOW) for side in (self.first, self.second))
        if len(rows) * len(columns) > MOST_LISTED**2:
            return None
        banned = self.excludes(*np.meshgrid(rows, columns, indexing="ij"))
        if not 0 < banned.sum() <= MOST_LISTED:
            return None
        firsts, seconds = (np.array(literals(side.values)) for side in (self.first, self.second))
        first, second = map(quoted, self.columns)
        return " AND ".join(
            f"NOT ({first} = {firsts[row]} AND {second} IN ({', '.join(seconds[columns[own]])}))"
            for row, own in zip(rows, banned, strict=True)
            if own.any()
        )

    def excludes(self, first: Ints, second: Ints) -> Bools:
        by_chance = self.first.people[first] * self.second.people[second] / self.first.people.sum()
        unseen = locate(first * len(self.second.values) + second, self.seen) < 0
        return np.asarray((first >= 0) & (second >= 0) & unseen & (by_chance > self.expected))

    def broken(self, frame: pl.DataFrame) -> pl.Series:
        codes = (positions(frame[side.column], side.values) for side in (self.first, self.second))
        return where(_filled(frame, self.columns), self.excludes(*codes))


def _filled(frame: pl.DataFrame, columns: tuple[str, ...]) -> Bools:
    filled = np.ones(frame.height, np.bool_)
    for cells in map(frame.get_column, columns):
        filled &= cells.is_not_null().to_numpy() if cells.has_nulls() else True
    return filled


class _Table(NamedTuple):
    """The pairs that occur, as positions on each side, and how many people have each."""

    first: Side
    second: Side
    rows: Ints
    columns: Ints
    people: Ints

    def transposed(self) -> "_Table":
        return _Table(self.second, self.first, self.columns, self.rows, self.people)


def learn_lookups(by_labels: bool, sample: RuleSample) -> Iterator[Rule]:
    """Those whose keys are labels, or else those whose keys are numbers or dates."""
    for pair in related_pairs(sample):
        by = max(
            pair, key=lambda name: (len(sample.labels(name).values), sample.kinds[name] == "categorical")
        )
        people, is_label = sample.labels(by).people, sample.kinds[by] == "categorical"
        # A measurement that repeats now and then is no key.
        if is_label == by_labels and (is_label or (people == 1).sum() <= people.sum() / 10):
            table = _table(sample, *pair)
            yield from _lookup(table if by == pair[0] else table.transposed())


def learn_pairs(sample: RuleSample) -> Iterator[Rule]:
    for pair in related_pairs(sample):
        if all(sample.kinds[n] == "categorical" or len(sample.labels(n).values) <= FEW_VALUES for n in pair):
            yield from _pairs(_table(sample, *pair))


def _table(sample: RuleSample, *names: str) -> _Table:
    def count() -> _Table:
        first, second = map(sample.labels, names)
        width = max(1, len(second.values))
        numbers = np.where((first.codes < 0) | (second.codes < 0), -1, first.codes * width + second.codes)
        pairs, people = np.unique(sample.once_per_person(numbers), return_counts=True)
        rows, columns = np.divmod(pairs, width)
        return _Table(
            Side(names[0], first.values, np.bincount(rows, people, len(first.values)).astype(np.float64)),
            Side(names[1], second.values, np.bincount(columns, people, width).astype(np.float64)),
            rows,
            columns,
            people,
        )

    return sample.memo.get((_table, names), count)


def _lookup(table: _Table) -> Iterator[Rule]:
    """Each key's first person only sets its value. The others are the evidence."""
    by, fixed, rows, columns, people = table
    total, keys = people.sum(), np.count_nonzero(by.people)
    if not total or len(rows) - keys > DIRT * total:
        return
    order = np.lexsort((-people, rows))
    best = order[np.diff(rows[order], prepend=-1) > 0]
    against, evidence = total - people[best].sum(), total - keys
    if against <= DIRT * evidence and evidence * (1 - fixed.people.max() / total) >= CONTRAST * (against + 1):
        common = bool(people[best].min() >= RARE_BELOW)
        yield Lookup(fixed.column, by.column, by.values[rows[best]], fixed.values[columns[best]], common)


def _pairs(table: _Table) -> Iterator[Rule]:
    """Pairs that one person has tell how often a fresh row brings a new pair (Good and Turing)."""
    first, second, rows, columns, people = table
    if not (total := people.sum()):
        return
    by_chance = first.people[rows] * second.people[columns] / total
    seen = people > SLIP * by_chance
    lone = (people == 1) & (first.people[rows] > 1) & (second.people[columns] > 1)
    ordered = np.sort(second.people)
    above = np.append(ordered[::-1].cumsum()[::-1], 0)
    for expected in EXPECTED:
        covered = by_chance > expected
        against = people[covered & (lone | ~seen)].sum()
        starts = np.searchsorted(ordered, expected * total / np.maximum(first.people, 1), side="right")
        excluded = first.people @ above[starts] / total - by_chance[covered & seen].sum()
        if against <= DIRT * total and excluded >= max(DIRT * total, CONTRAST * (against + 1)):
            yield Pairs(first, second, np.sort((rows * len(second.values) + columns)[seen]), expected)
            return
