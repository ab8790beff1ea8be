"""What a rule is, whether declared or learned, for the gate and for the generators."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import ClassVar, NamedTuple

import numpy as np
import polars as pl

from synth_gate.arrays import Bools, Floats, Ints, first_distinct, locate, mixed
from synth_gate.model.config import Kind
from synth_gate.model.messages import Message
from synth_gate.threads import Memo, once

# Real data is dirty, so a learner proposes a rule that up to this share of the rows breaks.
DIRT = 0.01
# The share of real values that may lie beyond each end of a range.
OUTLIERS = 0.002
# A rule on several columns must be broken this many times as often by chance as it is by real rows.
CONTRAST = 20
# The SQL of a rule lists no more values.
MOST_LISTED = 40
MICROSECONDS_PER_DAY = 86_400e6


class Rule(ABC):
    """A condition on each row of a conformed frame. Subclasses are frozen dataclasses that can be pickled.

    A rule that looks beyond its row reads further columns of the frame, such as its parent's.
    """

    family: ClassVar[str]
    # Whether rows that break it are only noted, and do not count as impossible.
    advisory: ClassVar[bool] = False
    # Whether it is shaped to the rows that it was learned from, as a range or a list of labels is. Those
    # rows then keep it better than others would.
    fitted: ClassVar[bool] = True

    @property
    @abstractmethod
    def columns(self) -> tuple[str, ...]:
        """The columns of the frame that it reads."""

    @property
    def own(self) -> tuple[str, ...]:
        """Those that are the table's."""
        return self.columns

    @property
    def name(self) -> str:
        """What the config calls it. It holds no value, so it is the same for another sample of the table."""
        return f"{self.family}({', '.join(self.columns)})"

    @property
    @abstractmethod
    def message(self) -> Message:
        """The rule in plain words, without a rare real value or a real extreme."""

    @property
    def sql(self) -> str | None:
        """The rule as it would be declared. None if that takes a rare real value or a long list."""
        return None

    @abstractmethod
    def broken(self, frame: pl.DataFrame) -> pl.Series:
        """Per row: true if it breaks the rule, false if it keeps it, and null if the rule does not apply."""


class Derivation(Rule):
    """A rule that fixes its first column, so that a generator can compute it from the others."""

    @abstractmethod
    def derive(self, frame: pl.DataFrame) -> pl.Series:
        """The first column, conformed. It is null where the other columns do not fix it."""


class Labels(NamedTuple):
    """A column's sorted distinct `values`, how many `people` hold each, and each row's position or -1."""

    values: pl.Series
    people: Ints
    codes: Ints


@dataclass(frozen=True)
class RuleSample:
    """Conformed rows in random order. `people` gives each row's person."""

    frame: pl.DataFrame
    kinds: Mapping[str, Kind]
    people: Ints
    memo: Memo = field(default_factory=Memo, repr=False, compare=False)

    def names(self, *kinds: Kind) -> list[str]:
        return [name for name, kind in self.kinds.items() if kind in kinds]

    def take(self, rows: Ints) -> "RuleSample":
        return RuleSample(self.frame[rows], self.kinds, self.people[rows])

    def numbers(self, name: str) -> Floats:
        return self.memo.get((name, "numbers"), lambda: as_floats(self.frame[name]))

    def labels(self, name: str) -> Labels:
        def count() -> Labels:
            values = self.frame[name].drop_nulls().unique().sort()
            codes = positions(self.frame[name], values)
            return Labels(values, np.bincount(self.once_per_person(codes), minlength=len(values)), codes)

        return self.memo.get((name, "labels"), count)

    def once_per_person(self, codes: Ints) -> Ints:
        """The rows' codes, less the negative ones and those that their person has had before."""
        if self.clustered:
            codes = codes[first_distinct(mixed(codes.astype(np.uint64)), self.people)]
        return codes[codes >= 0]

    @once
    def clustered(self) -> bool:
        return pl.Series(self.people).n_unique() < len(self.people)


# Proposes the rules that nearly all rows of a sample keep. `learning.learn` then tries them on other people.
Learner = Callable[[RuleSample], Iterable[Rule]]


def quoted(column: str) -> str:
    """A column's name in SQL."""
    return '"' + column.replace('"', '""') + '"'


def as_floats(cells: pl.Series) -> Floats:
    """Numbers as they are and dates as days since 1970, with NaN for null."""
    # Even where it changes nothing, `to_physical` costs more than the rest.
    physical = cells if cells.dtype.is_numeric() else cells.to_physical()
    values = physical.to_numpy().astype(np.float64).clip(-1e100, 1e100)
    return values / MICROSECONDS_PER_DAY if cells.dtype == pl.Datetime else values


def positions(cells: pl.Series, values: pl.Series) -> Ints:
    """Where each cell stands among sorted distinct `values`, or -1."""
    if values.dtype != pl.String:
        return locate(as_floats(cells), as_floats(values))
    codes = cells.cast(pl.Enum(values), strict=False).to_physical().to_numpy()
    return (np.fmax(codes, -1) if codes.dtype.kind == "f" else codes).astype(np.int64)


def where(applies: Bools, broken: Bools) -> pl.Series:
    """What `Rule.broken` returns."""
    return pl.Series(broken) if applies.all() else pl.Series(broken).set(pl.Series(~applies), None)


def flagged(broken: pl.Series) -> Bools:
    """The rows for which `Rule.broken` says true."""
    return (broken.fill_null(False) if broken.has_nulls() else broken).to_numpy()


def literals(values: pl.Series) -> list[str]:
    """A column's values in SQL, which reads labels as the numbers or flags that they look like."""
    if values.dtype == pl.Datetime:
        return [f"TIMESTAMP '{value}'" for value in values]
    if values.dtype != pl.String:
        return [literal(value, None) for value in values]
    if any(values.str.contains(form).all() for form in ("(?i)^(true|false)$", r"^-?(0|[1-9]\d*)(\.\d+)?$")):
        return values.to_list()
    return ["'" + value.replace("'", "''") + "'" for value in values]


def literal(number: float, digits: int | None = 12) -> str:
    return np.format_float_positional(number + 0.0, digits, fractional=False, trim="-")


def plain_number(number: float) -> float:
    """For a message, which shows an integer without decimals."""
    return int(number) if number == int(number) and abs(number) < 2**53 else number
