"""Learn the rules that look beyond a row, on a sample of whole people with their parents and children."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice, permutations
from typing import TypeVar

import numpy as np
import polars as pl

from synth_gate.arrays import Floats, Ints, stream
from synth_gate.io.column_store import ColumnStore
from synth_gate.model.config import Kind, Relationship
from synth_gate.tables.columns.kinds import MEASURED, RARE_BELOW
from synth_gate.tables.people.duplicates import original_rows
from synth_gate.tables.rules import related
from synth_gate.tables.rules.context import Aggregate, Context, Path
from synth_gate.tables.rules.related import Earlier, Family, Inherited, RelatedRule, Term, Total, numbers
from synth_gate.tables.rules.rule import CONTRAST, DIRT, flagged
from synth_gate.tables.rules.sql_names import child_name, parent_name
from synth_gate.tables.rules.sums import likely_sums

AnyTerm = TypeVar("AnyTerm", bound=Term)

MOST_ROWS, MOST_CELLS, PEOPLE_AT_LEAST = 20_000, 2_000_000, 100
# Columns are paired on this many rows, and a pair that agrees in most of them is tried on all.
PROBED_ROWS, MOSTLY = 400, 0.9
MOST_PAIRED, MOST_SUMMED, MOST_FACTORS, MOST_LABELS = 200, 24, 10, 30
# So many people would break a rule by chance. That none does has odds of e^-12, or 1 in 160,000.
EVIDENCE = 12
FEWEST_PARENTS = 25
MOST_DECIMALS = 6
_COMPARED: tuple[Kind, ...] = (*MEASURED, "key", "sensitive", "text")


def learn_related(real: Context) -> list[RelatedRule]:
    """Of the equations that fix a column, the first is kept."""
    if not real.table.height or not (real.has_histories or _paths_up(real) or _owned(real)):
        return []
    search = _Search(_sample(real))
    learners = (search.copies, search.child_totals, search.end_values, search.constants, search.person_totals)
    for learner in (*learners, search.sequences, search.openings, search.dates, search.members):
        learner()
    return search.rules


def _paths_up(context: Context) -> list[Path]:
    direct = [(link,) for link in context.parents if link.child == context.name]
    further = (paths[0] for paths in context.paths_up(context.name).values())
    return list(dict.fromkeys([*direct, *further]))


def _owned(context: Context) -> list[Relationship]:
    """The children that go with their parent. A control split takes some of any other parent's away."""
    owners = (grouping.owner for grouping in context.groupings.values())
    return [link for link in owners if link and link.parent == context.name]


def _sample(context: Context) -> Context:
    """The same table with fewer people, their children, and the ancestors of their rows."""
    name, families = context.name, [context.tables[link.child] for link in _owned(context)]
    load = max(
        max(t.height / MOST_ROWS, t.height * len(t.names) / MOST_CELLS) for t in (context.table, *families)
    )
    persons = np.flatnonzero(np.bincount(context.people))
    if (count := max(PEOPLE_AT_LEAST, int(len(persons) / max(1, load)))) >= len(persons):
        return context
    if context.series is None:
        chosen = np.isin(
            context.people, stream(0, "rules").choice(persons, count, replace=False), kind="table"
        )
    else:
        # Random rows of a series would not follow each other.
        chosen = context.histories.places.to_numpy() < count
    rows = {name: np.flatnonzero(chosen)}
    for link in _owned(context):
        rows[link.child] = np.flatnonzero(
            (context.parents[link] >= 0) & chosen[context.parents[link].clip(0)]
        )
    tables, parents = dict(context.tables), dict(context.parents)
    for other, kept in rows.items():
        store = ColumnStore()
        for column in tables[other].names:
            store.append(tables[other].column(column).gather(kept))
        tables[other] = replace(tables[other], data=store.finish())
    for link, found in parents.items():
        found = found[rows[link.child]] if link.child in rows else found
        if link.parent in rows:
            places = np.full(context.tables[link.parent].height, -1)
            places[rows[link.parent]] = np.arange(len(rows[link.parent]))
            found = np.where(found >= 0, places[found.clip(0)], -1) if len(places) else found
        parents[link] = found
    people = context.people[chosen]
    return replace(context, tables=tables, parents=parents, people_of=lambda _: people)


class _Search:
    """Each learner adds its `rules`. `fixed` has the columns that an equation gives."""

    def __init__(self, context: Context) -> None:
        self.context, self.key = context, context.grouping.columns
        self.column = context.table.column
        self.rules: list[RelatedRule] = []
        self.fixed: set[str] = set()
        self.constant: list[str] = []
        self.people = np.unique(context.people, return_inverse=True)[1]
        self.repeated = pl.Series(original_rows(context.table) != np.arange(context.table.height))
        self.rng = stream(0, "rules")
        self.half = self.rng.permutation(self.people.max(initial=0) + 1)[self.people] % 2 == 0

    def copies(self) -> None:
        for path in _paths_up(self.context):
            terms = self._inherited(path, *_COMPARED)
            names = self._names(self.context.name, *_COMPARED)
            # A foreign key equals what it refers to, but another key can repeat one of the parent's.
            own = set(zip(path[0].columns, path[0].references, strict=True)) if len(path) == 1 else set()
            for name, term in self._agreeing(names, terms):
                if (name, term.column) not in own:
                    self._fix(related.Copy(name, term, self._as_numbers(name, term, 0.0)))

    def child_totals(self) -> None:
        for link in _owned(self.context):
            family = Family(link.columns, (link,), child_name((link,), self.context)[0])
            self._totals(self._measures(self.context.name), family, self._measures(link.child))

    def end_values(self) -> None:
        names = self._names(self.context.name, *MEASURED)
        for link in _owned(self.context):
            columns = [name for name in self._names(link.child, *MEASURED) if name not in link.columns]
            terms = (related.EndChild(link, last, name) for name in columns for last in (True, False))
            for name, term in self._agreeing(names, terms):
                # If all children have the value, it is they who copy it.
                opposite = replace(term, last=not term.last)
                if self._count_people(term.read(self.context) != opposite.read(self.context)) >= EVIDENCE:
                    self._fix(related.EndValue(name, term, self._as_numbers(name, term, 0.0)))

    def constants(self) -> None:
        names = self._names(self.context.name, *_COMPARED) if self.key else []
        self.constant = [name for name in names if name not in self.key and self._holds(self._constant(name))]

    def _constant(self, name: str) -> related.Constant:
        return related.Constant(name, Earlier("first_value", name), None, self.key)

    def person_totals(self) -> None:
        """A column that repeats a total in each of the person's rows, as a join to their parent would."""
        measures = self._measures(self.context.name)
        varying = [name for name in measures if name not in self.constant]
        self._totals([name for name in measures if name in self.constant], Family(self.key), varying)
        for name in self.constant:
            if name not in self.fixed:
                self.rules.append(self._constant(name))
                self.fixed.add(name)

    def sequences(self) -> None:
        if not self.context.has_histories:
            return
        key, order = self.context.sequence.columns, self.context.sequence.order
        of_series = self.context.series is not None
        known = (*self.constant, *key, *(order if of_series else ()))
        measures = [name for name in self._measures(self.context.name) if name not in known]
        # A row number says nothing. Nor does what a file of people is sorted by, but a meter sorts a series.
        is_incidental = _counts_rows if of_series else _is_row_number
        ordered = [name for name in measures if not is_incidental(self.column(name))]
        numeric = [name for name in measures if self.column(name).dtype != pl.Datetime]
        amounts = {name: np.nan_to_num(self._floats(name)) for name in numeric[:MOST_PAIRED]}

        def equations(before: type[Earlier]) -> None:
            for name in ordered:
                if name in amounts and name not in self.fixed:
                    self._steps(before("lag", name), amounts)
            for name, term in self._agreeing(measures, (before("lag", other) for other in measures)):
                if name != term.column:
                    self._fix(related.CarriedOver(name, term, self._as_numbers(name, term, 0.0), key))

        equations(Earlier)
        free = [name for name in ordered if name not in (*order[:1], *self.fixed)]
        if of_series and order and (self.context.periods_passed > 1).any():
            equations(related.Adjacent)
        for name in free:
            if order or of_series or not _is_sorted(self.column(name)):
                self._monotone(name)

    def openings(self) -> None:
        if not (owner := self.context.grouping.owner):
            return
        parent = tuple(parent_name((owner,), self.context))
        for rule in [rule for rule in self.rules if isinstance(rule, related.Balance)]:
            for other in self._measures(owner.parent)[:MOST_SUMMED]:
                term = related.AtStart((owner,), parent, other)
                opening = related.Opening(
                    rule.column, term, rule.tolerance, rule.key, rule.amounts, rule.kind, rule.signs
                )
                if self.context.tables[owner.parent].column(other).dtype != pl.Datetime and self._keep(
                    opening
                ):
                    break

    def dates(self) -> None:
        own = [name for name in self._names(self.context.name, "date") if name not in self.fixed]
        for path in _paths_up(self.context):
            for name, term in (
                (n, t) for n in own[:MOST_FACTORS] for t in self._inherited(path, "date")[:MOST_FACTORS]
            ):
                by_day = _is_whole_days(self.column(name)) != _is_whole_days(term.read(self.context))
                for sign in (1, -1):
                    self._keep(related.DatedByParent(name, term, sign, by_day))

    def members(self) -> None:
        for link in _owned(self.context):
            count = Total(Family(link.columns, (link,), child_name((link,), self.context)[0]), "count")
            sizes = count.read(self.context)
            for exactly in (True, False):
                rule = related.Members((count,), exactly)
                # No chance deals children out, so it is enough that many parents keep the rule.
                if (
                    self._is_kept(rule.broken(sizes.to_frame(count.sql)))
                    and self.people.max() + 1 >= FEWEST_PARENTS
                ):
                    self.rules.append(rule)
                    break
        for name in self._kind_columns() if self.key else ():
            self._kinds_of_row(name)

    def _kinds_of_row(self, name: str) -> None:
        cells, histories = self.column(name), self.context.histories
        holders = pl.DataFrame({"label": cells, "person": histories.people}).unique().drop_nulls()["label"]
        labels, held = holders.value_counts().sort("label")
        found: dict[bool, list[Total]] = {True: [], False: []}
        for label in labels.filter(held >= MOSTLY * int(histories.is_first.sum())):
            count = Total(Family(self.key), "count", (name,), label)
            dealt = histories.aggregate("sum", self._shuffled(cells.eq_missing(label)))
            for exactly in found:
                rule = related.Members((count,), exactly)
                if self._beats(rule.broken_in(self.context), rule.broken(dealt.to_frame(count.sql))):
                    found[exactly].append(count)
                    break
        self.rules += [related.Members(tuple(counts), exactly) for exactly, counts in found.items() if counts]

    def _totals(self, names: Sequence[str], family: Family, summed: Sequence[str]) -> None:
        if not names:
            return
        table = self.context.tables[family.table(self.context)]
        amounts = [name for name in summed if table.column(name).dtype != pl.Datetime]
        ways: tuple[Aggregate, ...] = ("min", "max", "avg")
        tolerances = {
            name: self._tolerance(name)
            for name in names[:MOST_PAIRED]
            if self.column(name).dtype != pl.Datetime
        }
        terms = [Total(family, "count"), *likely_sums(self.context, family, tolerances, amounts, self.rng)]
        terms += [
            Total(family, how, (n,))
            for n in summed[:MOST_SUMMED]
            for how in ways
            if n in amounts or how != "avg"
        ]
        for name, term in self._agreeing(names, terms, tolerances):
            # The least of some copies of a column is that column, and the copies are the children's rule.
            if term.how not in ways or self._spreads(term):
                self._fix(
                    related.Summary(name, term, self._as_numbers(name, term, tolerances.get(name, 0.0)))
                )

    def _spreads(self, term: Total) -> bool:
        low, high = (replace(term, how=how).read(self.context) for how in ("min", "max"))
        return self._count_people(low != high) >= EVIDENCE

    def _steps(self, term: Earlier, amounts: Mapping[str, Floats]) -> None:
        """How a number follows from the one before it: by a fixed step, or by the row's amounts."""
        name, tolerance = term.column, self._tolerance(term.column)
        change = numbers(self.column(name)) - numbers(term.read(self.context))
        rows = self._probe((change.abs() > tolerance).fill_null(False).arg_true().to_numpy())
        if len(rows) < EVIDENCE:
            return
        change = change.gather(rows)
        step = float(change.round(MOST_DECIMALS).mode().sort()[0])
        if ((change - step).abs() <= tolerance).sum() >= MOSTLY * len(rows):
            self._fix(related.Counter(name, term, tolerance, self.context.sequence.columns, step))
        given = {other: cells[rows] for other, cells in amounts.items() if other != name}
        moved = change.to_numpy()

        def explains(amount: Floats, of: Floats = moved) -> bool:
            return bool(np.mean(np.abs(of - amount) <= tolerance) >= MOSTLY)

        def balance(*signed: tuple[str, int]) -> related.Balance:
            return related.Balance(name, term, tolerance, self.context.sequence.columns, signed)

        for other, amount in given.items():
            if explains(np.abs(amount), np.abs(moved)):
                for sign in (1, -1):
                    self._fix(balance((other, sign)))
                for kind in self._kind_columns():
                    signs = self._signs(self.column(kind).gather(rows), np.sign(moved * amount), rows)
                    self._fix(replace(balance((other, 1)), kind=kind, signs=signs))
        closest = sorted(given, key=lambda other: -_likeness(given[other], moved))[:MOST_FACTORS]
        for first, second in permutations([other for other in given if other in closest], 2):
            for sign in (-1, 1):
                if explains(given[first] + sign * given[second]):
                    self._fix(balance((first, 1), (second, sign)))

    def _signs(self, labels: pl.Series, signs: Floats, rows: Ints) -> tuple[tuple[str, int], ...]:
        """The usual sign of each label that is not rare."""
        seen = pl.DataFrame({"label": labels, "sign": signs, "person": self.people[rows]}).drop_nulls()
        usual = seen.group_by("label").agg(pl.col("sign").sum(), pl.col("person").n_unique()).sort("label")
        return tuple(
            (label, 1 if sign > 0 else -1) for label, sign, held in usual.rows() if held >= RARE_BELOW
        )

    def _monotone(self, name: str) -> None:
        key = self.context.sequence.columns
        rising, falling = (related.Monotone(name, Earlier("lag", name), sign, key) for sign in (1, -1))
        frame = rising.frame(self.context)
        falls, rises = rising.broken(frame), falling.broken(frame)
        # By chance, a column would move as often one way as the other.
        if self._beats(falls, rises):
            self.rules.append(rising)
        elif self._beats(rises, falls):
            self.rules.append(falling)

    def _fix(self, rule: RelatedRule) -> None:
        if rule.own[0] not in self.fixed and self._keep(rule):
            self.fixed.add(rule.own[0])

    def _keep(self, rule: RelatedRule) -> bool:
        if holds := self._holds(rule):
            self.rules.append(rule)
        return holds

    def _holds(self, rule: RelatedRule) -> bool:
        """Chance is what the rule says once its first column is dealt to other rows.

        A row that a join has repeated is no evidence: it agrees with its original in every column.
        """
        broken = rule.broken(frame := rule.frame(self.context)).set(self.repeated, None)
        if not self._is_kept(broken):
            return False
        rows = broken.is_not_null().arg_true()
        donors = pl.int_range(frame.height, eager=True).scatter(rows, self._shuffled(rows))
        return self._beats(
            broken, rule.broken(frame.with_columns(frame[rule.own[0]].gather(donors))) & ~self.repeated
        )

    def _is_kept(self, broken: pl.Series) -> bool:
        """By each of two halves of the people: whichever suggests the rule, the other confirms it."""
        halves = (broken.filter(half) for half in (self.half, ~self.half))
        return all(half.count() and half.sum() <= 2 * DIRT * half.count() for half in halves)

    def _beats(self, broken: pl.Series, by_chance: pl.Series) -> bool:
        is_telling = by_chance.sum() >= CONTRAST * broken.sum() and self._count_people(by_chance) >= EVIDENCE
        return is_telling and self._is_kept(broken)

    def _count_people(self, rows: pl.Series) -> int:
        return int(np.count_nonzero(np.bincount(self.people[flagged(rows)])))

    def _agreeing(
        self, names: Sequence[str], terms: Iterable[AnyTerm], tolerances: Mapping[str, float] | None = None
    ) -> Iterator[tuple[str, AnyTerm]]:
        """The columns and terms that are equal in most rows that have both, each column's best first."""
        if not names or not (terms := list(islice(terms, MOST_PAIRED))):
            return
        rows = pl.Series(self._probe(np.arange(self.context.table.height)), dtype=pl.UInt32)
        read = [term.read(self.context).gather(rows) for term in terms]
        others, dates = (
            np.stack([_comparable(one) for one in read]),
            [one.dtype == pl.Datetime for one in read],
        )
        for name in names[:MOST_PAIRED]:
            cells = self.column(name).gather(rows)
            gaps = np.abs(others - _comparable(cells))
            agree = (gaps <= (tolerances or {}).get(name, 0)).sum(1)
            shares = agree / np.maximum(1, (gaps >= 0).sum(1)) * np.equal(dates, cells.dtype == pl.Datetime)
            for at in np.argsort(-shares, kind="stable")[: min(3, np.count_nonzero(shares >= MOSTLY))]:
                yield name, terms[at]

    def _as_numbers(self, name: str, term: Term, tolerance: float) -> float | None:
        """The tolerance, where both sides are numbers and either is held as such."""
        types = {self.column(name).dtype, term.read(self.context).dtype}
        return tolerance if pl.Float64() in types else None

    def _tolerance(self, name: str) -> float:
        """What rounding can do: one step of the last decimal, but no whole number is another."""
        if self.column(name).dtype == pl.Datetime:
            return 0.0
        cells = numbers(self.column(name)).drop_nulls().head(MOST_ROWS)
        on_grid = (((cells - cells.round(at)).abs() < 1e-7).sum() for at in range(MOST_DECIMALS))
        decimals = next(
            (at for at, count in enumerate(on_grid) if count >= MOSTLY * len(cells)), MOST_DECIMALS
        )
        return 0.5 if (cells % 1 == 0).all() else float(f"1.5e-{max(1, decimals)}")

    def _floats(self, name: str) -> Floats:
        return numbers(self.column(name)).to_numpy()

    def _probe(self, rows: Ints) -> Ints:
        return rows if len(rows) <= PROBED_ROWS else self.rng.choice(rows, PROBED_ROWS, replace=False)

    def _shuffled(self, cells: pl.Series) -> pl.Series:
        return cells.gather(self.rng.permutation(len(cells)))

    def _names(self, table: str, *kinds: Kind) -> list[str]:
        return [column.name for column in self.context.columns[table] if column.kind in kinds]

    def _inherited(self, path: Path, *kinds: Kind) -> list[Inherited]:
        names = tuple(parent_name(path, self.context))
        return [Inherited(path, names, column) for column in self._names(path[-1].parent, *kinds)]

    def _measures(self, table: str) -> list[str]:
        """Numbers and dates, and categories whose labels are all numbers and no keys."""
        keys = {column for link in self.context.parents if link.child == table for column in link.columns}
        cells = (self.context.tables[table].column(n) for n in self._names(table, *MEASURED) if n not in keys)
        return [one.name for one in cells if one.count() and numbers(one).count() == one.count()]

    def _kind_columns(self) -> list[str]:
        names = (name for name in self._names(self.context.name, "categorical") if name not in self.constant)
        return [name for name in islice(names, MOST_PAIRED) if self.column(name).n_unique() <= MOST_LABELS]


def _comparable(cells: pl.Series) -> Floats:
    """Equal cells as equal floats, with NaN for null."""
    values = numbers(cells).cast(pl.Float64)
    if cells.dtype == pl.String and values.null_count() > cells.null_count():
        values = values.fill_null((cells.hash() // 2**12).cast(pl.Float64).set(cells.is_null(), None))
    return values.to_numpy()


def _likeness(first: Floats, second: Floats) -> float:
    """The size of their correlation."""
    first, second = first - first.mean(), second - second.mean()
    return float(abs(first @ second) / (np.sqrt((first @ first) * (second @ second)) or 1))


def _is_sorted(cells: pl.Series) -> bool:
    values = numbers(cells).drop_nulls()
    return values.is_sorted() or values.is_sorted(descending=True)


def _is_row_number(cells: pl.Series) -> bool:
    return _is_sorted(cells) and cells.n_unique() == len(cells)


def _counts_rows(cells: pl.Series) -> bool:
    """A row number with steps of 1, though a split may have taken some rows away."""
    return _is_row_number(cells) and (numbers(cells).to_physical().diff().abs() == 1).sum() > len(cells) / 4


def _is_whole_days(dates: pl.Series) -> bool:
    return (dates == dates.dt.truncate("1d")).all()
