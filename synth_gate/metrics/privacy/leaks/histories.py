"""People who were copied with all their rows, or with a run of them, under whatever ids.

Each row alone can be commonplace while the history points at one person.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import accumulate
from typing import NamedTuple, TypeVar, cast

import numpy as np

from synth_gate.arrays import Floats, Hashes, Ints, first_distinct, hash_rows, is_in, locate, mixed
from synth_gate.metrics.comparison import Comparison
from synth_gate.metrics.comparisons import Comparisons
from synth_gate.metrics.privacy.leaks.cells import cell_hashes, surprise
from synth_gate.metrics.privacy.leaks.counts import Count, Result, level
from synth_gate.metrics.privacy.leaks.equal import Items, count_equal
from synth_gate.metrics.privacy.leaks.matches import Pairs
from synth_gate.metrics.privacy.leaks.near import SCORES, NearSearch, SearchPlan
from synth_gate.space.encoding import NULL_POINT, Axis
from synth_gate.space.neighbours import Index
from synth_gate.threads import map_columns

MOST_COLUMNS = 24
RUN_LENGTHS = (2, 3, 5, 8)
# Beyond this many runs, a share of the possible ones is counted, the same on both sides.
MOST_RUNS = 300_000
PROFILED_PEOPLE = 50_000
PROBES = 400
SIDES = (0, 1)

Array = TypeVar("Array", Floats, Hashes)


class _CodedColumn(NamedTuple):
    """`codes` has each side's cells, as positions in the `values` that either holds."""

    axis: Axis
    codes: list[Ints]
    values: Floats
    hashes: Hashes
    surprise: Floats


class _Events:
    """One table on the real and the synthetic side: each person's distinct rows, in order.

    In pairs, the synthetic rows of several tables are numbered on end, and this table's from `offset`.
    With `by_parent`, each row of the parent table, such as an account, stands in for a person, and `holders`
    has the true person of each.
    """

    def __init__(self, comparisons: Comparisons, name: str, offset: int, by_parent: bool = False) -> None:
        comparison = self._comparison = comparisons.tables[name]
        self._offset, self._positions = offset, list[Ints]()
        axes = [axis for axis in comparison.axes if axis.varies][:MOST_COLUMNS]
        coded = map_columns(
            lambda at: _coded(comparison, axes[at], at), range(len(axes)), len(comparison.real)
        )
        columns = list(coded)
        self.people: list[Ints] = []
        self.holders: list[Ints] = []
        for side, known in zip(SIDES, (comparisons.real.people, comparisons.synthetic.people), strict=True):
            people = known.of(name)
            if by_parent:
                people = comparison.row_contexts[side].histories.people.to_numpy().astype(np.int64)
                self.holders.append(known.of(name)[np.unique(people, return_index=True)[1]])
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

    def rows(self, columns: Sequence[_CodedColumn], side: int) -> tuple[Hashes, Floats]:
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


class _Unit(NamedTuple):
    """Per side, the items and their scores. `rows` turns pairs of items into pairs of rows."""

    items: list[Items]
    scores: list[Floats]
    columns: Sequence[_CodedColumn]
    rows: Callable[[Pairs], Pairs]

    def counts(self, probes: Floats | None = None) -> list[Count]:
        counts = count_equal(self.items, lambda rows, side: self.scores[side][rows], probes=probes)
        return [count.renumbered(self.rows) for count in counts]


class _Histories:
    """The tables that are about the same people. A person of one row is left to the tests of rows."""

    def __init__(self, tables: Sequence[_Events], sampled: bool) -> None:
        self.tables, self._sampled = tables, sampled
        tallies = [
            np.unique(np.concatenate([t.people[s] for t in tables]), return_counts=True) for s in SIDES
        ]
        self.people = [people[rows > 1] for people, rows in tallies]
        self.everyone = len(tallies[0][0])

    def whole(self, parts: Sequence[tuple[_Events, Sequence[_CodedColumn]]]) -> _Unit:
        """Per person, some columns of all their rows, in any order."""
        items, scores = [], list[Floats]()
        for side, people in enumerate(self.people):
            hashes, total = np.zeros(len(people), np.uint64), np.zeros(len(people))
            for number, (table, columns) in enumerate(parts):
                rows, scored = table.rows(columns, side)
                hashes += self._per_person(table, side, np.add, mixed(rows + np.uint64(number)), 0)
                total += self._per_person(table, side, np.add, scored, 0)
            items.append(Items(hashes))
            scores.append(total.round(3))
        rows_of = partial(_rows_of_people, [table for table, _ in parts], self.people)
        return _Unit(items, scores, [column for _, columns in parts for column in columns], rows_of)

    def parts(self) -> Iterator[_Unit]:
        """What is left of a copy whose other parts were replaced, or whose dates were moved."""
        for table in self.tables:
            for columns in _column_sets(table):
                yield from _runs(table, columns, self._sampled)
                yield self.whole([(table, columns)])
            if len(table.changing) > 1:
                yield from (self.whole([(table, [column])]) for column in table.changing)

    def near(self, rng: np.random.Generator) -> Iterator[Count]:
        """Noise on every number leaves no equal history, and still nearly the same means and extremes."""
        profiles, whose = [], []
        for side, people in enumerate(self.people):
            chosen = rng.permutation(len(people))[: PROFILED_PEOPLE if self._sampled else None]
            features = np.array([each[chosen] for t in self.tables for each in self._profile(t, side)])
            first = first_distinct(hash_rows(features.astype(np.float32)))
            profiles.append(features.T[first].astype(np.float32))
            whose.append(people[chosen[first]])
        real, synthetic = profiles
        is_new = ~is_in(hash_rows(synthetic.T), hash_rows(real.T))
        new, rows_of = synthetic[is_new], partial(_rows_of_people, self.tables, [whose[0], whose[1][is_new]])
        if min(len(real), len(new)) >= 3:
            known = self.tables[0].holders
            ours, theirs = (known[0][whose[0]], known[1][whose[1][is_new]]) if known else (None, None)
            index = Index(real, ours)
            search = NearSearch(index, SearchPlan.of(index, None, len(new)), new, theirs, rng)
            counts = search.counts(np.ones(len(new), np.bool_), len(synthetic) / len(real))
            yield from (count.renumbered(rows_of) for count in counts)

    def _profile(self, table: _Events, side: int) -> Iterator[Floats]:
        """Per person, the number of their rows, each column's extremes, and each number's mean."""

        def reduced(function: np.ufunc, cells: Floats) -> Floats:
            return self._per_person(table, side, function, cells, np.nan)

        yield np.log1p(np.nan_to_num(reduced(np.add, np.ones(len(table.people[side]))))) / 2
        for column in table.columns:
            points = np.where(np.isinf(column.values), np.nan, column.axis.place(column.values))
            cells = points[column.codes[side]]
            features = [reduced(np.fmin, cells)]
            if any(column is other for other in table.changing):
                features.append(reduced(np.fmax, cells))
                if not column.axis.categorical:
                    filled = reduced(np.add, np.isfinite(cells).astype(np.float64))
                    features.append(reduced(np.add, np.nan_to_num(cells)) / np.where(filled, filled, np.nan))
            yield from (np.nan_to_num(feature, nan=NULL_POINT) for feature in features)

    def _per_person(
        self, table: _Events, side: int, function: np.ufunc, cells: Array, absent: float
    ) -> Array:
        """`function` over each person's rows, and `absent` for a person who has none in this table."""
        starts = table.starts[side]
        sums = np.append(function.reduceat(cells, starts), np.array(absent, cells.dtype))
        return cast(Array, sums[locate(self.people[side], table.people[side][starts])])


def _rows_of_people(tables: Sequence[_Events], people: Sequence[Ints], pairs: Pairs) -> Pairs:
    """`pairs` has positions in each side's `people`."""
    named = Pairs(people[1][pairs.synthetic], people[0][pairs.real], pairs.scores)
    return Pairs(*map(np.concatenate, zip(*(table.rows_of_people(named) for table in tables), strict=True)))


def offsets(comparisons: Comparisons, names: Sequence[str]) -> dict[str, int]:
    """Where each synthetic table starts, when the rows of all are numbered on end."""
    ends = accumulate((comparisons.synthetic.tables[name].height for name in names), initial=0)
    return dict(zip(names, ends, strict=False))


def measure(
    comparisons: Comparisons, names: Sequence[str], sampled: bool = True
) -> tuple[list[Result], float | None]:
    """The results for tables that are about the same people, and how many whole histories would show."""
    starts = offsets(comparisons, names)
    tables = [_Events(comparisons, name, starts[name]) for name in names if comparisons.tables[name].axes]
    if not tables or not all(map(len, (histories := _Histories(tables, sampled)).people)):
        return [], None
    comparison, whole = comparisons.tables[names[0]], histories.whole([(t, t.columns) for t in tables])
    probes = slice(None, None, len(whole.scores[0]) // PROBES + 1)
    counts = whole.counts(whole.scores[0][probes])
    others = [(count, part.columns) for part in histories.parts() for count in part.counts()]
    for unit in (histories, *_families(comparisons, starts, sampled)):
        others += [(count, ()) for count in unit.near(comparison.rng("histories"))]
    # Half of the budget goes to whole histories, the likeliest copy.
    first, each = level(comparison, 2 * len(counts)), level(comparison, 2 * max(len(others), SCORES))
    results = [Result.of("histories", count, first) for count in counts]
    results += [Result.of("histories", count, each, [c.axis.name for c in part]) for count, part in others]
    # A copy of a history that the synthetic table holds anyway adds no hit.
    met = is_in(whole.items[0].hashes[probes], whole.items[1].hashes)
    visible = counts[0].smallest_leak(
        np.where(met, -np.inf, whole.scores[0][probes]), first, histories.everyone
    )
    return results, visible * histories.everyone / len(histories.people[0])


def _families(comparisons: Comparisons, starts: dict[str, int], sampled: bool) -> Iterator[_Histories]:
    """Each child table alone. A generator can copy a parent's children, and give them to anyone."""
    for name, start in starts.items():
        if comparisons.real.people.groupings[name].owner and comparisons.tables[name].axes:
            families = _Histories([_Events(comparisons, name, start, by_parent=True)], sampled)
            if all(map(len, families.people)):
                yield families


def _coded(comparison: Comparison, axis: Axis, number: int) -> _CodedColumn:
    tables = comparison.real_table, comparison.synthetic_table
    sides = [np.fmin(axis.encode(table.column(axis.name)), np.inf) for table in tables]
    values, found, counts = np.unique(np.concatenate(sides), return_inverse=True, return_counts=True)
    codes: list[Ints] = np.split(found.astype(np.min_scalar_type(len(values))), [len(sides[0])])
    return _CodedColumn(axis, codes, values, cell_hashes(number, values), surprise(counts, int(counts.sum())))


def _hashes(columns: Sequence[_CodedColumn], side: int, rows: int) -> Hashes:
    hashes = np.zeros(rows, np.uint64)
    for column in columns:
        hashes += column.hashes[column.codes[side]]
    return hashes


def _column_sets(table: _Events) -> Iterator[list[_CodedColumn]]:
    """The columns that change within a person, those without the dates, and the labels among them."""
    undated = [column for column in table.changing if column.axis.kind != "date"]
    labels = [column for column in undated if column.axis.categorical]
    yield from filter(None, {len(columns): columns for columns in (table.changing, undated, labels)}.values())


def _runs(table: _Events, columns: Sequence[_CodedColumn], sampled: bool) -> Iterator[_Unit]:
    """Some columns of several consecutive rows of one person."""
    step = np.uint64(len(table.people[0]) // MOST_RUNS + 1 if sampled else 1)
    firsts = {length: list[Ints]() for length in RUN_LENGTHS}
    units = {n: _Unit([], [], columns, partial(table.rows_of_runs, firsts[n], n)) for n in RUN_LENGTHS}
    for side, people in enumerate(table.people):
        rows, scored = table.rows(columns, side)
        hashes, before = mixed(rows.copy()), np.append(0, np.cumsum(scored))
        for length in range(2, max(RUN_LENGTHS) + 1):
            hashes = mixed(hashes[:-1] + rows[length - 1 :])
            if length in units:
                starts = np.flatnonzero(
                    (people[: len(hashes)] == people[length - 1 :]) & (hashes % step == 0)
                )
                firsts[length].append(starts)
                units[length].items.append(Items(hashes[starts], people[starts]))
                units[length].scores.append((before[starts + length] - before[starts]).round(3))
    yield from units.values()
