"""Learned rules that look beyond a row: at the person's other rows, at its parents and at its children."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import reduce
from operator import mul, or_
from typing import ClassVar, Literal

import polars as pl

from synth_gate.model.config import Relationship
from synth_gate.model.messages import Message, message
from synth_gate.tables.rules.context import Aggregate, Context, Path
from synth_gate.tables.rules.rule import Derivation, Rule, quoted


def numbers(cells: pl.Series) -> pl.Series:
    """A column of few numbers is held as labels."""
    return cells.cast(pl.Float64, strict=False) if cells.dtype == pl.String else cells


def _literal(label: str) -> str:
    return "'" + label.replace("'", "''") + "'"


class Term(ABC):
    """A column that a row gets from its context. Its name in a frame is its `sql`."""

    @property
    @abstractmethod
    def sql(self) -> str: ...

    @abstractmethod
    def is_in(self, context: Context) -> bool: ...

    @abstractmethod
    def read(self, context: Context) -> pl.Series: ...


@dataclass(frozen=True)
class Earlier(Term):
    """A cell of the person's first or previous row. It is null in the first row itself."""

    which: Literal["first_value", "lag"]
    column: str

    @property
    def sql(self) -> str:
        return f"{self.which}({quoted(self.column)})"

    def is_in(self, context: Context) -> bool:
        keys = context.series.columns if context.series else ()
        return all(context.has(context.name, name) for name in (self.column, *keys, *context.sequence.order))

    def read(self, context: Context) -> pl.Series:
        cells, histories = context.table.column(self.column), context.histories
        if self.which == "lag":
            return histories.previous(cells)
        return pl.select(pl.when(~histories.is_first).then(histories.first(cells))).to_series()


class Adjacent(Earlier):
    """A cell of the period before. A split leaves holes in a series, and after one it is null."""

    def read(self, context: Context) -> pl.Series:
        return pl.select(
            pl.when(pl.Series(context.periods_passed == 1)).then(super().read(context))
        ).to_series()


@dataclass(frozen=True)
class Inherited(Term):
    """A cell of the ancestor at the end of `path`, which a rule calls by `names`."""

    path: Path
    names: tuple[str, ...]
    column: str

    @property
    def table(self) -> str:
        return self.path[-1].parent

    @property
    def sql(self) -> str:
        return ".".join(map(quoted, (*self.names, self.column)))

    def is_in(self, context: Context) -> bool:
        return context.has(self.table, self.column) and all(one.child in context.tables for one in self.path)

    def read(self, context: Context) -> pl.Series:
        return context.inherit(self.path, context.tables[self.table].column(self.column))


class AtStart(Inherited):
    """It is null in all but the person's first row."""

    def read(self, context: Context) -> pl.Series:
        is_first = context.histories.row_numbers() == 1
        return pl.select(pl.when(is_first).then(super().read(context))).to_series()


@dataclass(frozen=True)
class EndChild(Term):
    """A cell of the row's first or `last` child."""

    link: Relationship
    last: bool
    column: str

    @property
    def sql(self) -> str:
        return f"{'last' if self.last else 'first'}({quoted(self.link.child)}.{quoted(self.column)})"

    def is_in(self, context: Context) -> bool:
        grouping = context.groupings.get(self.link.child)
        if grouping is None or grouping.owner != self.link:
            return False
        return all(context.has(self.link.child, name) for name in (self.column, *grouping.order))

    def read(self, context: Context) -> pl.Series:
        cells = context.tables[self.link.child].column(self.column)
        return cells.gather(context.end_rows(self.link, self.last))


@dataclass(frozen=True)
class Family:
    """The children that `path` starts from, which a rule calls `name`, or else the rows that share `key`."""

    key: tuple[str, ...]
    path: Path = ()
    name: str = ""

    def table(self, context: Context) -> str:
        return self.path[0].child if self.path else context.name


@dataclass(frozen=True)
class Total(Term):
    """An aggregate of the product of `factors` over a family. With a `label`, it counts the rows with it."""

    family: Family
    how: Aggregate
    factors: tuple[str, ...] = ()
    label: str | None = None

    @property
    def sql(self) -> str:
        table = f"{quoted(self.family.name)}." if self.family.path else ""
        cell = " * ".join(table + quoted(name) for name in self.factors) or f"{table}*"
        if self.label is not None:
            cell = f"CASE WHEN {cell} = {_literal(self.label)} THEN 1 END"
        over = "" if table else f" OVER (PARTITION BY {', '.join(map(quoted, self.family.key))})"
        return f"{self.how}({cell}){over}"

    def is_in(self, context: Context) -> bool:
        table = self.family.table(context)
        return table in context.tables and all(context.has(table, name) for name in self.factors)

    def read(self, context: Context) -> pl.Series:
        table = context.tables[self.family.table(context)]
        if self.label is not None:
            cells = (table.column(self.factors[0]) == self.label).cast(pl.Int8).replace(0, None)
        elif self.factors:
            cells = reduce(mul, (numbers(table.column(name)) for name in self.factors))
        else:
            cells = pl.ones(table.height, eager=True)
        if self.family.path:
            return context.over_children(self.family.path, self.how, cells)
        return context.histories.aggregate(self.how, cells)


class RelatedRule(Rule):
    """It reads the table's `own` columns, and a further column of the frame for each of its `terms`."""

    @property
    @abstractmethod
    def own(self) -> tuple[str, ...]: ...

    @property
    @abstractmethod
    def terms(self) -> tuple[Term, ...]: ...

    @property
    def columns(self) -> tuple[str, ...]:
        return (*self.own, *(term.sql for term in self.terms))

    @property
    def name(self) -> str:
        return f"{self.family}({', '.join(self.own)})"

    def applies_to(self, context: Context) -> bool:
        """Whether a dataset has all that the rule reads."""
        has_own = all(context.has(context.name, name) for name in self.own)
        return has_own and all(term.is_in(context) for term in self.terms)

    def frame(self, context: Context) -> pl.DataFrame:
        own = {name: context.table.column(name) for name in self.own}
        return pl.DataFrame(own | {term.sql: term.read(context) for term in self.terms})

    def broken_in(self, context: Context) -> pl.Series:
        return self.broken(self.frame(context))


@dataclass(frozen=True)
class _Equation(RelatedRule, Derivation):
    """`column` equals `term`: as it is written, or as a number within a `tolerance`."""

    column: str
    term: Term
    tolerance: float | None

    @property
    def own(self) -> tuple[str, ...]:
        return (self.column,)

    @property
    def terms(self) -> tuple[Term, ...]:
        return (self.term,)

    @property
    def sql(self) -> str | None:
        if isinstance(self.term, Adjacent | AtStart | EndChild):
            # A declared rule cannot pick these rows.
            return None
        if self.tolerance:
            return f"abs({quoted(self.column)} - ({self._formula})) <= {self.tolerance:g}"
        return f"{quoted(self.column)} = {self._formula}"

    @property
    def _formula(self) -> str:
        return self.term.sql

    def _expected(self, frame: pl.DataFrame) -> pl.Series:
        return frame[self.term.sql]

    def derive(self, frame: pl.DataFrame) -> pl.Series:
        cells, expected = frame[self.column], self._expected(frame)
        if cells.dtype == pl.String and expected.dtype == pl.Float64:
            expected = expected.round(9).cast(pl.String).str.strip_suffix(".0")
        return expected.cast(cells.dtype, strict=False).alias(self.column)

    def broken(self, frame: pl.DataFrame) -> pl.Series:
        cells, expected = frame[self.column], self._expected(frame)
        if self.tolerance is None:
            return cells != expected
        return (numbers(cells) - numbers(expected)).abs() > self.tolerance


@dataclass(frozen=True)
class Constant(_Equation):
    family: ClassVar[str] = "constant"

    key: tuple[str, ...]

    @property
    def message(self) -> Message:
        return message("rule_constant", column=self.column, key=self.key)


@dataclass(frozen=True)
class CarriedOver(_Equation):
    """An opening balance is the closing one of the row before."""

    family: ClassVar[str] = "carried_over"

    term: Earlier
    key: tuple[str, ...]

    @property
    def message(self) -> Message:
        if not self.key:
            return message("rule_series_carried_over", column=self.column, other=self.term.column)
        return message("rule_carried_over", column=self.column, other=self.term.column, key=self.key)


@dataclass(frozen=True)
class Counter(_Equation):
    family: ClassVar[str] = "counter"

    key: tuple[str, ...]
    step: float

    @property
    def message(self) -> Message:
        if not self.key:
            return message("rule_series_counter", column=self.column)
        return message("rule_counter", column=self.column, key=self.key)

    @property
    def _formula(self) -> str:
        return f"{self.term.sql} {'+' if self.step > 0 else '-'} {abs(self.step):.12g}"

    def _expected(self, frame: pl.DataFrame) -> pl.Series:
        return numbers(frame[self.term.sql]) + self.step


@dataclass(frozen=True)
class Balance(_Equation):
    """The previous balance plus each of `amounts` times its sign. An empty amount is 0.

    With a column `kind`, the `signs` of its labels turn the sum.
    """

    family: ClassVar[str] = "balance"

    key: tuple[str, ...]
    amounts: tuple[tuple[str, int], ...]
    kind: str | None = None
    signs: tuple[tuple[str, int], ...] = ()

    @property
    def own(self) -> tuple[str, ...]:
        return (self.column, *dict(self.amounts), *([self.kind] if self.kind else []))

    @property
    def message(self) -> Message:
        amounts = list(dict(self.amounts))
        if not self.key:
            return message("rule_series_balance", column=self.column, amounts=amounts)
        if self.kind:
            return message(
                "rule_balance_by_kind", column=self.column, amounts=amounts, kind=self.kind, key=self.key
            )
        return message("rule_balance", column=self.column, amounts=amounts, key=self.key)

    @property
    def _formula(self) -> str:
        change = " ".join(f"{'+' if sign > 0 else '-'} COALESCE({quoted(a)}, 0)" for a, sign in self.amounts)
        if self.kind:
            cases = " ".join(f"WHEN {_literal(label)} THEN {sign}" for label, sign in self.signs)
            change += f" * CASE {quoted(self.kind)} {cases} END"
        return f"{self.term.sql} {change}"

    def _expected(self, frame: pl.DataFrame) -> pl.Series:
        change = reduce(
            pl.Series.__add__, (numbers(frame[a]).fill_null(0) * sign for a, sign in self.amounts)
        )
        if self.kind:
            change *= frame[self.kind].replace_strict(dict(self.signs), default=None, return_dtype=pl.Float64)
        return numbers(frame[self.term.sql]) + change


@dataclass(frozen=True)
class Opening(Balance):
    """The first row's balance starts from a column of the parent."""

    family: ClassVar[str] = "opening"

    term: AtStart

    @property
    def message(self) -> Message:
        return message("rule_opening", column=self.column, other=self.term.column, parent=self.term.table)


@dataclass(frozen=True)
class EndValue(_Equation):
    """A closing balance is that of the last payment."""

    family: ClassVar[str] = "end_value"

    term: EndChild

    @property
    def message(self) -> Message:
        other, child = self.term.column, self.term.link.child
        if self.term.last:
            return message("rule_last_child", column=self.column, other=other, child=child)
        return message("rule_first_child", column=self.column, other=other, child=child)


@dataclass(frozen=True)
class Copy(_Equation):
    family: ClassVar[str] = "copy"

    term: Inherited

    @property
    def message(self) -> Message:
        return message("rule_copy", column=self.column, other=self.term.column, parent=self.term.table)


@dataclass(frozen=True)
class Summary(_Equation):
    """A total, a count, a mean, a minimum or a maximum over a family."""

    family: ClassVar[str] = "summary"

    term: Total

    def broken(self, frame: pl.DataFrame) -> pl.Series:
        # A customer without orders has spent nothing, though SQL's sum is null.
        if self.term.how == "sum" and self.term.family.path:
            frame = frame.with_columns(frame[self.term.sql].fill_null(0))
        return super().broken(frame)

    @property
    def message(self) -> Message:
        family, how, of = self.term.family, self.term.how, " × ".join(self.term.factors)
        if family.path and how == "count":
            return message("rule_child_count", column=self.column, child=family.path[0].child)
        if family.path:
            child = family.path[0].child
            return message("rule_child_summary", column=self.column, how=_WORDS[how], other=of, child=child)
        if how == "count":
            return message("rule_row_count", column=self.column, key=family.key)
        return message("rule_row_summary", column=self.column, how=_WORDS[how], other=of, key=family.key)


_WORDS = {"sum": "the sum", "avg": "the mean", "min": "the minimum", "max": "the maximum"}


@dataclass(frozen=True)
class _Bound(RelatedRule):
    """`column` is at least `term`, or with a `sign` of -1, at most."""

    column: str
    term: Term
    sign: int

    @property
    def own(self) -> tuple[str, ...]:
        return (self.column,)

    @property
    def terms(self) -> tuple[Term, ...]:
        return (self.term,)

    @property
    def sql(self) -> str:
        return f"{quoted(self.column)} {'>=' if self.sign > 0 else '<='} {self.term.sql}"

    def broken(self, frame: pl.DataFrame) -> pl.Series:
        cells, bound = numbers(frame[self.column]), numbers(frame[self.term.sql])
        return cells < bound if self.sign > 0 else cells > bound


@dataclass(frozen=True)
class Monotone(_Bound):
    family: ClassVar[str] = "monotone"

    key: tuple[str, ...]

    @property
    def message(self) -> Message:
        if not self.key and self.sign > 0:
            return message("rule_series_never_falls", column=self.column)
        if not self.key:
            return message("rule_series_never_rises", column=self.column)
        if self.sign > 0:
            return message("rule_never_falls", column=self.column, key=self.key)
        return message("rule_never_rises", column=self.column, key=self.key)


@dataclass(frozen=True)
class DatedByParent(_Bound):
    """With `by_day`, the parent's time of day is left out, as the child has none."""

    family: ClassVar[str] = "dated"

    term: Inherited
    by_day: bool

    @property
    def name(self) -> str:
        return f"{self.family}({self.column}, {'.'.join((*self.term.names, self.term.column))})"

    @property
    def message(self) -> Message:
        other, parent = self.term.column, self.term.table
        if self.sign > 0:
            return message("rule_not_before_parent", column=self.column, other=other, parent=parent)
        return message("rule_not_after_parent", column=self.column, other=other, parent=parent)

    @property
    def sql(self) -> str:
        if not self.by_day:
            return super().sql
        return f"date({quoted(self.column)}) {'>=' if self.sign > 0 else '<='} date({self.term.sql})"

    def broken(self, frame: pl.DataFrame) -> pl.Series:
        days = [frame[name].dt.date() for name in self.columns if self.by_day]
        return super().broken(frame.with_columns(days))


@dataclass(frozen=True)
class Members(RelatedRule):
    """Each of `counts` is at least 1, or `exactly` 1: a row's children, or a person's rows of one kind."""

    family: ClassVar[str] = "members"

    counts: tuple[Total, ...]
    exactly: bool

    @property
    def own(self) -> tuple[str, ...]:
        return self.counts[0].factors

    @property
    def terms(self) -> tuple[Term, ...]:
        return self.counts

    @property
    def name(self) -> str:
        return f"{'one' if self.exactly else 'some'}({self.counts[0].family.name or self.own[0]})"

    @property
    def message(self) -> Message:
        family, count = self.counts[0].family, len(self.counts)
        if family.path and self.exactly:
            return message("rule_one_child", child=family.path[0].child)
        if family.path:
            return message("rule_some_child", child=family.path[0].child)
        if self.exactly:
            return message("rule_one_of_kind", count=count, column=self.own[0], key=family.key)
        return message("rule_some_of_kind", count=count, column=self.own[0], key=family.key)

    @property
    def sql(self) -> str:
        return " AND ".join(f"{count.sql} {'=' if self.exactly else '>='} 1" for count in self.counts)

    def broken(self, frame: pl.DataFrame) -> pl.Series:
        counts = (frame[count.sql] for count in self.counts)
        return reduce(or_, (found != 1 if self.exactly else found < 1 for found in counts))
