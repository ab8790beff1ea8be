"""A table as the events of its people, in order, on the real and the synthetic side."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from synth_gate.arrays import Floats, Hashes, Ints, first_distinct, locate
from synth_gate.metrics.comparison import Comparison
from synth_gate.metrics.comparisons import Comparisons
from synth_gate.metrics.privacy.leaks.cells import cell_hashes, surprise
from synth_gate.metrics.privacy.leaks.matches import Pairs
from synth_gate.space.encoding import NULL_POINT, Axis
from synth_gate.threads import map_columns

MOST_COLUMNS = 24
SIDES = (0, 1)


class CodedColumn(NamedTuple):
    """`codes` has each side's cells, as positions in the `values` that either holds."""

    axis: Axis
    codes: list[Ints]
    values: Floats
    hashes: Hashes
    surprise: Floats

    @property
    def points(self) -> Floats:
        """The coordinate of each of the `values`, in which null is infinity."""
        return np.where(np.isinf(self.values), NULL_POINT, self.axis.place(self.values))


class Events:
    """One table on the real and the synthetic side: each person's distinct rows, in order.

    In pairs, the synthetic rows of several tables are numbered on end, and this table's from `offset`.
    With `by_parent`, each row of the parent table, such as an account, stands in for a person.
    """

    def __init__(self, comparisons: Comparisons, name: str, offset: int, by_parent: bool = False) -> None:
        comparison = self._comparison = comparisons.tables[name]
        self._order = comparisons.real.people.groupings[name].order
        self._offset, self._positions = offset, list[Ints]()
        axes = [axis for axis in comparison.axes if axis.varies][:MOST_COLUMNS]
        coded = map_columns(
            lambda at: _coded(comparison, axes[at], at), range(len(axes)), len(comparison.real)
        )
        columns = list(coded)
        self.people: list[Ints] = []
        self._holders: list[Ints] = []
        for side, known in zip(SIDES, (comparisons.real.people, comparisons.synthetic.people), strict=True):
            people = known.of(name)
            if by_parent:
                people = comparison.row_contexts[side].histories.people.to_numpy().astype(np.int64)
                self._holders.append(known.of(name)[np.unique(people, return_index=True)[1]])
            order = np.argsort(people * (len(people) + 1) + known.steps(name))
            # A row that a join or a retry has repeated is one event.
            order = order[first_distinct(_hashes(columns, side, len(people))[order], people[order])]
            self.people.append(people[order])
            self._positions.append(order.astype(np.uint32))
            for column in columns:
                column.codes[side] = column.codes[side][order]
        self.columns, self._synthetic_people = columns, people
        self.starts = [np.flatnonzero(np.diff(people, prepend=-1)) for people in self.people]
        same = np.diff(self.people[0]) == 0
        self.changing = [c for c in columns if ((np.diff(c.codes[0]) != 0) & same).sum() > 0.05 * same.sum()]

    @property
    def amounts(self) -> list[CodedColumn]:
        """The numbers that change within a person and do not tell the time, the most varied first."""
        numbers = (c for c in self.changing if c.axis.kind == "numeric" and c.axis.name not in self._order)
        return sorted(numbers, key=lambda column: -len(column.values))

    def holders(self, people: Ints, side: int) -> Ints:
        """The true person behind each of some `people`."""
        return self._holders[side][people] if self._holders else people

    def rows(self, columns: Sequence[CodedColumn], side: int) -> tuple[Hashes, Floats]:
        """Each row's hash and surprise in some columns."""
        total = np.zeros(len(self.people[side]))
        for column in columns:
            total += column.surprise[column.codes[side]]
        return _hashes(columns, side, len(total)), total

    def rows_of_people(self, people: Pairs) -> Pairs:
        """From pairs of people to all the synthetic person's rows, each beside the real one's first."""
        events = people.spread(people.synthetic, self.people[1])
        firsts = np.append(self.starts[0], -1)[locate(events.real, self.people[0][self.starts[0]])]
        return self._rows_of(events._replace(real=firsts))

    def rows_of_runs(self, starts: Sequence[Ints], length: int, runs: Pairs) -> Pairs:
        """`runs` pairs positions in each side's `starts`."""
        each = runs.take(np.repeat(np.arange(len(runs.scores)), length))
        steps = np.tile(np.arange(length), len(runs.scores))
        return self._rows_of(
            Pairs(starts[1][each.synthetic] + steps, starts[0][each.real] + steps, each.scores)
        )

    def _rows_of(self, events: Pairs) -> Pairs:
        """From events to the rows of the user's tables, those that repeat an event included."""
        table = self._comparison.synthetic
        assert table.positions is not None
        keys = table.hashes[np.argsort(table.positions)]
        keys += self._synthetic_people.astype(np.uint64)
        rows, real, scores = events.spread(keys[self._positions[1][events.synthetic]], keys)
        return Pairs(
            self._offset + rows, np.where(real < 0, -1, self._positions[0][real].astype(np.int64)), scores
        )


def _coded(comparison: Comparison, axis: Axis, number: int) -> CodedColumn:
    tables = comparison.real_table, comparison.synthetic_table
    sides = [np.fmin(axis.encode(table.column(axis.name)), np.inf) for table in tables]
    values, found, counts = np.unique(np.concatenate(sides), return_inverse=True, return_counts=True)
    codes: list[Ints] = np.split(found.astype(np.min_scalar_type(len(values))), [len(sides[0])])
    return CodedColumn(axis, codes, values, cell_hashes(number, values), surprise(counts, int(counts.sum())))


def _hashes(columns: Sequence[CodedColumn], side: int, rows: int) -> Hashes:
    hashes = np.zeros(rows, np.uint64)
    for column in columns:
        hashes += column.hashes[column.codes[side]]
    return hashes
