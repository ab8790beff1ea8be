"""People who were copied with all their rows, or with a run of them, under whatever ids.

Each row alone can be commonplace while the history points at one person.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import accumulate
from typing import NamedTuple, TypeVar, cast

import numpy as np

from synth_gate.arrays import Floats, Hashes, Ints, first_distinct, hash_rows, is_in, locate, mixed
from synth_gate.metrics.comparisons import Comparisons
from synth_gate.metrics.privacy.leaks.counts import Count, Result, level
from synth_gate.metrics.privacy.leaks.equal import Items, count_equal
from synth_gate.metrics.privacy.leaks.events import SIDES, CodedColumn, Events
from synth_gate.metrics.privacy.leaks.matches import Pairs
from synth_gate.metrics.privacy.leaks.near import SCORES, NearSearch, SearchPlan
from synth_gate.space.encoding import NULL_POINT
from synth_gate.space.neighbours import Index
from synth_gate.stats.resampling import draw_people

RUN_LENGTHS = (2, 3, 5, 8)
# Beyond this many runs, a share of the possible ones is counted, the same on both sides.
MOST_RUNS = 300_000
PROFILED_PEOPLE = 50_000
# A noisy run has at least so many rows and so many numbers, from at most so many columns.
NEAR_ROWS, NEAR_NUMBERS, NEAR_COLUMNS = 3, 5, 6
MOST_NEAR_RUNS = 50_000
PROBES = 400

Array = TypeVar("Array", Floats, Hashes)


class _Unit(NamedTuple):
    """Per side, the items and their scores. `rows` turns pairs of items into pairs of rows."""

    items: list[Items]
    scores: list[Floats]
    columns: Sequence[CodedColumn]
    rows: Callable[[Pairs], Pairs]

    def counts(self, probes: Floats | None = None) -> list[Count]:
        counts = count_equal(self.items, lambda rows, side: self.scores[side][rows], probes=probes)
        return [count.renumbered(self.rows) for count in counts]


class _Histories:
    """The tables that are about the same people. A person of one row is left to the tests of rows."""

    def __init__(self, tables: Sequence[Events], sampled: bool) -> None:
        self.tables, self._sampled = tables, sampled
        tallies = [
            np.unique(np.concatenate([t.people[s] for t in tables]), return_counts=True) for s in SIDES
        ]
        self.people = [people[rows > 1] for people, rows in tallies]
        self.everyone = len(tallies[0][0])

    def whole(self, parts: Sequence[tuple[Events, Sequence[CodedColumn]]]) -> _Unit:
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
            features = [each[chosen] for t in self.tables for each in self._profile(t, side)]
            profiles.append(np.array(features, np.float32).T)
            whose.append(people[chosen])
        holders = [self.tables[0].holders(whose[side], side) for side in SIDES]
        return _near(profiles, holders, partial(_rows_of_people, self.tables, whose), rng)

    def _profile(self, table: Events, side: int) -> Iterator[Floats]:
        """Per person, the number of their rows, each column's extremes, and each number's mean."""

        def reduced(function: np.ufunc, cells: Floats) -> Floats:
            return self._per_person(table, side, function, cells, np.nan)

        yield np.log1p(np.nan_to_num(reduced(np.add, np.ones(len(table.people[side]))))) / 2
        for column in table.columns:
            cells = np.where(np.isinf(column.values), np.nan, column.points)[column.codes[side]]
            features = [reduced(np.fmin, cells)]
            if any(column is other for other in table.changing):
                features.append(reduced(np.fmax, cells))
                if not column.axis.categorical:
                    filled = reduced(np.add, np.isfinite(cells).astype(np.float64))
                    features.append(reduced(np.add, np.nan_to_num(cells)) / np.where(filled, filled, np.nan))
            yield from (np.nan_to_num(feature, nan=NULL_POINT) for feature in features)

    def _per_person(self, table: Events, side: int, function: np.ufunc, cells: Array, absent: float) -> Array:
        """`function` over each person's rows, and `absent` for a person who has none in this table."""
        starts = table.starts[side]
        sums = np.append(function.reduceat(cells, starts), np.array(absent, cells.dtype))
        return cast(Array, sums[locate(self.people[side], table.people[side][starts])])


def _rows_of_people(tables: Sequence[Events], people: Sequence[Ints], pairs: Pairs) -> Pairs:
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
    tables = {
        name: Events(comparisons, name, starts[name]) for name in names if comparisons.tables[name].axes
    }
    if not tables or not all(map(len, (histories := _Histories([*tables.values()], sampled)).people)):
        return [], None
    comparison, whole = (
        comparisons.tables[names[0]],
        histories.whole([(t, t.columns) for t in tables.values()]),
    )
    probes = slice(None, None, len(whole.scores[0]) // PROBES + 1)
    counts = whole.counts(whole.scores[0][probes])
    others = [(count, part.columns) for part in histories.parts() for count in part.counts()]
    others += [(count, ()) for count in histories.near(comparison.rng("histories"))]
    for name, table in tables.items():
        # A generator can copy a parent's children, and give them to anyone.
        if comparisons.real.people.groupings[name].owner:
            table = Events(comparisons, name, starts[name], by_parent=True)
            if all(map(len, (families := _Histories([table], sampled)).people)):
                others += [(count, ()) for count in families.near(comparison.rng("histories"))]
        if amounts := table.amounts[:NEAR_COLUMNS]:
            others += [
                (count, amounts) for count in _near_runs(table, amounts, sampled, comparison.rng("runs"))
            ]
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


def _near(
    points: Sequence[Floats], people: Sequence[Ints], rows: Callable[[Pairs], Pairs], rng: np.random.Generator
) -> Iterator[Count]:
    """Near matches between each side's points. `rows` turns pairs of those into pairs of rows."""
    hashes = [hash_rows(side.T) for side in points]
    # What several real people share stays several times, and is then no one's nearest by far.
    real, distinct = (np.flatnonzero(first_distinct(hashes[side], people[side])) for side in SIDES)
    new = distinct[~is_in(hashes[1][distinct], hashes[0])]
    if min(len(real), len(new)) >= 3:
        index = Index(points[0][real], people[0][real])
        search = NearSearch(index, SearchPlan.of(index, None, len(new)), points[1][new], people[1][new], rng)
        for count in search.counts(np.ones(len(new), np.bool_), len(distinct) / len(real)):
            yield count.renumbered(
                lambda pairs: rows(Pairs(new[pairs.synthetic], real[pairs.real], pairs.scores))
            )


def _near_runs(
    table: Events, columns: Sequence[CodedColumn], sampled: bool, rng: np.random.Generator
) -> Iterator[Count]:
    """Consecutive amounts survive noise, moved dates and lost rows, which together change a whole history."""
    length = max(NEAR_ROWS, -(-NEAR_NUMBERS // len(columns)))
    points, starts = [], []
    for side, people in enumerate(table.people):
        firsts = np.flatnonzero(people[: 1 - length] == people[length - 1 :])
        if sampled and len(firsts) > MOST_NEAR_RUNS:
            firsts = firsts[draw_people(people[firsts], MOST_NEAR_RUNS, rng)]
        rows = firsts[:, None] + np.arange(length)
        points.append(np.hstack([column.points[column.codes[side][rows]] for column in columns], dtype="f"))
        starts.append(firsts)
    holders = [table.holders(table.people[side][starts[side]], side) for side in SIDES]
    return _near(points, holders, partial(table.rows_of_runs, starts, length), rng)


def _column_sets(table: Events) -> Iterator[list[CodedColumn]]:
    """The columns that change within a person, those without the dates, and the labels among them."""
    undated = [column for column in table.changing if column.axis.kind != "date"]
    labels = [column for column in undated if column.axis.categorical]
    yield from filter(None, {len(columns): columns for columns in (table.changing, undated, labels)}.values())


def _runs(table: Events, columns: Sequence[CodedColumn], sampled: bool) -> Iterator[_Unit]:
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
