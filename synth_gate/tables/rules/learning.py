"""Learn a table's rules from some real people, and keep those that hold for others.

Half of the people suggest rules and a quarter confirm them. The last quarter takes no part, so it shows how
often fresh real rows break the rules that were kept.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import partial
from itertools import islice

import numpy as np
import polars as pl

from synth_gate.arrays import Bools, Ints, mix_into, stream
from synth_gate.tables.columns.kinds import MEASURED, Column
from synth_gate.tables.conform import Conformed
from synth_gate.tables.rules.cells import learn_cells, unreadable
from synth_gate.tables.rules.formulas import learn_formulas
from synth_gate.tables.rules.gaps import learn_gaps
from synth_gate.tables.rules.nulls import learn_nulls, learn_nulls_by_label
from synth_gate.tables.rules.pairs import learn_lookups, learn_pairs
from synth_gate.tables.rules.ranges import learn_ranges, learn_ranges_by_label
from synth_gate.tables.rules.rule import (
    CONTRAST,
    DIRT,
    Learner,
    Rule,
    RuleSample,
    as_floats,
    flagged,
    positions,
)

COLUMN_LEARNERS: list[Learner] = [learn_cells, learn_ranges]
# A rule is dropped if earlier ones imply it, so the more telling kinds come first.
ROW_LEARNERS: list[Learner] = [
    partial(learn_gaps, "date"),
    learn_formulas,
    partial(learn_lookups, True),
    learn_nulls,
    learn_nulls_by_label,
    learn_ranges_by_label,
    partial(learn_lookups, False),
    partial(learn_gaps, "numeric"),
    learn_pairs,
]

MOST_ROWS, MOST_CELLS, ROWS_IF_WIDE = 40_000, 4_000_000, 4000
FEWEST_ROWS, FEWEST_PEOPLE = 50, 4
# Of each learner's rules on several columns.
MOST_PROPOSED = 300
DECOY_ROWS = 2000
# The column of a sample that holds each row's position in its table.
ROW = "\0row"


@dataclass(frozen=True)
class Learned:
    """`fresh` has, per rule, what `Rule.broken` says of real rows that took no part, and `people` theirs."""

    rules: list[Rule]
    fresh: list[pl.Series]
    people: Ints
    # Where those rows stand in the table, and where those do that the rules were fitted to.
    rows: Ints
    fitted_rows: Ints


def draw_rows(height: int, width: int) -> Ints:
    """The positions of the rows that rules are learned from or checked on. No seed changes them."""
    size = min(MOST_ROWS, max(ROWS_IF_WIDE, MOST_CELLS // max(1, width)))
    return np.arange(height) if height <= size else np.sort(stream(0, "rules").choice(height, size, False))


def read_rows(
    table: Conformed, columns: Iterable[Column], people: Ints | None, rows: Ints | None = None
) -> RuleSample:
    """The columns that rules are learned on, in some `rows` of a table: by default those of `draw_rows`."""
    kinds = {c.name: c.kind for c in columns if c.kind in (*MEASURED, "key") and c.name not in table.missing}
    rows = draw_rows(table.height, len(kinds)) if rows is None else rows
    at = pl.Series(rows, dtype=pl.UInt32)
    cells = [table.column(name, coded=True).gather(at) for name in kinds]
    cells = [one.cast(pl.String) if one.dtype == pl.Enum else one for one in cells]
    cells += [pl.Series(unreadable(name), np.isin(rows, own)) for name, own in table.misfit_rows.items()]
    cells.append(pl.Series(ROW, rows, pl.Float64))
    return RuleSample(pl.DataFrame(cells), kinds, rows if people is None else people[rows])


def rows_of(sample: RuleSample) -> Ints:
    return sample.frame[ROW].cast(pl.Int64).to_numpy()


def learn(sample: RuleSample) -> Learned:
    """The rules within a row."""
    sample = _shuffled(sample)
    if sample.frame.height < FEWEST_ROWS or sample.people.max() + 1 < FEWEST_PEOPLE:
        return Learned([], [], *[sample.people[:0]] * 3)
    part = sample.people % 4
    fitted, confirming, fresh = (
        sample.take(np.flatnonzero(own)) for own in (part % 2 == 0, part == 1, part == 3)
    )
    rules = [rule for one in COLUMN_LEARNERS for rule in one(fitted) if _holds(rule, confirming) is not None]
    proposed = (rule for one in ROW_LEARNERS for rule in islice(one(fitted), MOST_PROPOSED))
    rules += _telling(proposed, confirming)
    broken = [rule.broken(fresh.frame) for rule in rules]
    return Learned(rules, broken, fresh.people, rows_of(fresh), rows_of(fitted))


def is_ignored(rule: Rule, patterns: Iterable[str]) -> bool:
    return any(rule.name == pattern or fnmatchcase(rule.name, pattern) for pattern in patterns)


def _shuffled(sample: RuleSample) -> RuleSample:
    """Rows in a random order that is not the file's, with people numbered as they first appear."""
    hashes = np.zeros(len(sample.people), np.uint64)
    for cells in map(sample.frame.get_column, sample.kinds):
        is_text = cells.dtype == pl.String
        mix_into(
            hashes,
            positions(cells, cells.unique().drop_nulls().sort()) * 1.0 if is_text else as_floats(cells),
        )
    order = stream(0, "rules").permutation(np.argsort(hashes))
    _, first_rows, person = np.unique(sample.people[order], return_index=True, return_inverse=True)
    return RuleSample(sample.frame[order], sample.kinds, np.argsort(np.argsort(first_rows))[person])


def _holds(rule: Rule, confirming: RuleSample) -> float | None:
    """The share of the rows that break the rule, if it is small. Two people may be exceptions."""
    broken = rule.broken(confirming.frame)
    if not broken.any():
        return 0.0 if broken.count() else None
    per_person = np.bincount(confirming.people[flagged(broken)])
    share = float(np.sort(per_person)[:-2].sum()) / broken.count()
    return share if share <= 2 * DIRT and per_person.sum() < broken.count() / 5 else None


def _telling(proposed: Iterable[Rule], confirming: RuleSample) -> Iterator[Rule]:
    """The rules that hold, and that say something new.

    A decoy is a real row with one cell from another row. A rule that decoys keep as well is trivial. One is
    implied if earlier rules link its columns and already catch the decoys that it does.
    """
    real = confirming.frame.head(DECOY_ROWS)
    caught: dict[str, Bools] = {}
    linked: dict[str, set[str]] = {}
    for rule in proposed:
        if (share := _holds(rule, confirming)) is None:
            continue
        own = pl.DataFrame([real[name] for name in rule.columns])
        decoys = {name: rule.broken(own.with_columns(own[name].reverse())) for name in rule.columns}
        group = set(rule.columns).union(*(linked.get(name, ()) for name in rule.columns))
        if len(decoys) > 1:
            rows = max(1, *(one.count() for one in decoys.values()))
            new = max((flagged(one) & ~caught.get(name, np.False_)).sum() for name, one in decoys.items())
            every = max(one.sum() for one in decoys.values())
            implied = group == linked.get(rule.columns[0]) and new < max(DIRT * rows, every / 10)
            if implied or every < rows * max(DIRT, share * CONTRAST / 2):
                continue
        caught |= {name: flagged(one) | caught.get(name, False) for name, one in decoys.items()}
        linked |= dict.fromkeys(group, group)
        yield rule
