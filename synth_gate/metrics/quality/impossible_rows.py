"""Synthetic rows that break rules which the real rows keep, and the `rules` table."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from functools import reduce
from operator import or_
from typing import NamedTuple

import numpy as np
import polars as pl

from synth_gate.arrays import Ints
from synth_gate.metrics.comparison import Comparison
from synth_gate.metrics.comparisons import Comparisons
from synth_gate.metrics.definition import Definition, GroupResult, plain
from synth_gate.metrics.quality.conformance import check_declared
from synth_gate.metrics.row_finders import Rows, finds_rows
from synth_gate.metrics.sampling import sampling_of
from synth_gate.model.bands import Band, lower
from synth_gate.model.evaluation import Finding, Metric, Reason, Table
from synth_gate.model.messages import Message, message
from synth_gate.stats.clusters import cluster_size, design_effect
from synth_gate.stats.intervals import ALPHA, Noise
from synth_gate.stats.pvalues import fisher_p_value
from synth_gate.tables.rules.learning import Learned, is_ignored, learn, read_rows, rows_of
from synth_gate.tables.rules.related import RelatedRule
from synth_gate.tables.rules.related_learning import learn_related
from synth_gate.tables.rules.rule import Rule, RuleSample, flagged

SCALE = lower(excellent=0.005, good=0.01, fair=0.05, poor=0.15, critical=0.5)

IMPOSSIBLE_ROWS = Definition(
    key="impossible_rows",
    score="quality",
    label="Impossible rows",
    description="How many synthetic rows break a rule that the real rows keep, such as an age of -999, an "
    "end before its start, or a city in the wrong state?",
    reading="The rules are learned from the real table. 0 means that synthetic rows break them no more often "
    "than fresh real rows do, and 0.17 that 17 more rows in 100 do. The table `rules` lists each rule with "
    "the shares of real and synthetic rows that break it.",
    remedy="Read the first rows of the table `rules`. Have the generator compute a column that follows from "
    "others, or correct the rows afterwards. If a rule is an accident of your data, name it under "
    "`ignore_rules` in the config.",
    formula="Rules are learned from half of the real people and confirmed on a quarter; [Rules](rules.md) "
    "lists their kinds. With r the share of the last quarter's rows that break any rule, and s that of the "
    "synthetic rows, the excess is (s − r) / (1 − r). Each rule also has an excess of its own, among the "
    "rows that it applies to, so that a fault in a sparse column counts in full. Its r comes from all the "
    "real people whom it was not fitted to: half of them for a range or a list of labels, and all for a "
    "formula or an order.\n\n"
    "The value is the largest excess that chance cannot explain, or else that of all rules together. Chance "
    "is judged by Fisher's exact test, at 0.05% over all rules and tables. Where people have several rows, "
    "the counts are first divided by their design effect. Up to 40,000 rows of each table are read, and "
    "fewer, down to 4,000, of a table with more than 100 columns.",
    scale=SCALE,
    weight=3,
    caps="poor",
    summary="worst",
    every_table=False,
)

HEADINGS = ["rule", "name", "kind", "real", "synthetic", "difference", "within noise"]
LISTED_RULES = 500
NAMED_RULES = 3


class Tally(NamedTuple):
    """The rows that break a rule, those that it applies to, and how many rows count as one."""

    broken: int
    rows: int
    effect: float = 1.0

    @property
    def share(self) -> float:
        return self.broken / max(1, self.rows)

    @property
    def effective(self) -> tuple[int, int]:
        return round(self.broken / self.effect), round(self.rows / self.effect)


class Violations(NamedTuple):
    """How real and synthetic rows fare. `by_chance` is the largest excess that chance explains."""

    real: Tally
    synthetic: Tally
    by_chance: float

    @property
    def excess(self) -> float:
        return excess(self.real.share, self.synthetic.share)

    @property
    def within_noise(self) -> bool:
        return self.excess <= self.by_chance


def excess(real: float, synthetic: float) -> float:
    """Of the rows that should keep the rules, the share that does not."""
    return (synthetic - real) / (1 - real) if synthetic > real else 0.0


def excess_by_chance(real: Tally, synthetic: Tally, alpha: float) -> float:
    """The excess from which Fisher's exact test rejects that both tallies have one source."""
    rows = synthetic.effective[1]
    least = bisect_left(range(rows + 1), True, key=lambda k: fisher_p_value(k, rows, *real.effective) < alpha)
    return excess(real.share, (least - 0.5) / rows) if least <= rows else 1.0


def measure(comparison: Comparison) -> GroupResult:
    together, outcomes = _check(comparison)
    metric = (
        _metric(together, outcomes)
        if together
        else IMPOSSIBLE_ROWS.not_applicable(message("no_rules_learned"))
    )
    return GroupResult([metric], _table(comparison, outcomes), findings=list(_notes(outcomes)))


@finds_rows(IMPOSSIBLE_ROWS.key)
def _find_broken(comparisons: Comparisons, name: str, reason: Reason) -> Iterator[Rows]:
    """A rule goes by its name, since its words can hold a real value."""
    comparison = comparisons.tables[name]
    table = comparison.synthetic_table
    for rule, _ in _culprits(_check(comparison)[1]):
        if isinstance(rule, RelatedRule):
            broken = rule.broken_in(comparison.row_contexts[1])
        else:
            columns = [column for column in comparison.all_columns if column.name in rule.columns]
            broken = rule.broken(read_rows(table, columns, None, np.arange(table.height)).frame)
        yield Rows(name, broken.arg_true().to_numpy(), message("row_breaks_learned_rule", rule=rule.name))


def _check(comparison: Comparison) -> tuple[Violations | None, dict[Rule, Violations]]:
    """How all rules that count fare together, if there are any, and how each rule does."""
    (real, learned), synthetic = learned_in(comparison), _sample(comparison, "synthetic")
    checked = [
        (rule, fresh, rule.broken(synthetic.frame))
        for rule, fresh in zip(learned.rules, learned.fresh, strict=True)
        if set(rule.columns) <= set(synthetic.kinds) and not is_ignored(rule, comparison.config.ignore_rules)
    ]
    related = list(_related(comparison, learned.rows, rows_of(real), rows_of(synthetic)))
    # Half of the budget goes to all rules together, and half to the single ones.
    alpha, people = ALPHA / 4 / sampling_of(comparison).tests, (learned.people, synthetic.people)
    each = alpha / max(1, len(checked) + len(related))

    def judged(rule: Rule, fresh: pl.Series, found: pl.Series) -> Violations:
        """Against all the real people whom the rule was not fitted to."""
        if not found.any():
            return _counted([fresh, found])
        known = real.take(np.flatnonzero(~(np.isin(rows_of(real), learned.fitted_rows) & rule.fitted)))
        return _outcome([rule.broken(known.frame), found], (known.people, synthetic.people), each)

    outcomes = {rule: judged(rule, *sides) for rule, *sides in checked}
    # Nothing in a related rule is fitted.
    outcomes |= {
        rule: _outcome(sides, (real.people, synthetic.people), each) if sides[1].any() else _counted(sides)
        for rule, _, *sides in related
    }
    checked += [(rule, fresh, found) for rule, fresh, _, found in related]
    # Of rules that fare alike, those on several columns tell a reader more.
    outcomes = dict(sorted(outcomes.items(), key=lambda item: (-item[1].excess, len(item[0].columns) == 1)))
    if counted := [sides for rule, *sides in checked if not rule.advisory]:
        return _outcome([_any(side) for side in zip(*counted, strict=True)], people, alpha), outcomes
    return None, outcomes


def _sample(comparison: Comparison, role: str) -> RuleSample:
    table = comparison.real_table if role == "real" else comparison.synthetic_table
    return read_rows(table, comparison.all_columns, comparison.people.get(role))


def _related(comparison: Comparison, *rows: Ints) -> Iterator[tuple[Rule, pl.Series, pl.Series, pl.Series]]:
    """Each rule that looks beyond its row, and what it says of some fresh, real and synthetic `rows`."""
    real, synthetic = comparison.row_contexts
    for rule in comparison.reused(learn_related, real):
        if rule.applies_to(synthetic) and not is_ignored(rule, comparison.config.ignore_rules):
            known = rule.broken_in(real)
            yield (
                rule,
                known.gather(rows[0]),
                known.gather(rows[1]),
                rule.broken_in(synthetic).gather(rows[2]),
            )


def learned_in(comparison: Comparison) -> tuple[RuleSample, Learned]:
    """The real rows that were read, and the rules within a row that they keep."""
    return comparison.memo.get(learned_in, lambda: _learn(comparison))


def _learn(comparison: Comparison) -> tuple[RuleSample, Learned]:
    real = _sample(comparison, "real")
    return real, comparison.reused(learn, real)


def _any(broken: Sequence[pl.Series]) -> pl.Series:
    return pl.Series(reduce(or_, map(flagged, broken)))


def _counted(broken: Sequence[pl.Series], by_chance: float = 0.0) -> Violations:
    real, synthetic = (Tally(int(side.sum()), side.count()) for side in broken)
    return Violations(real, synthetic, by_chance)


def _outcome(broken: Sequence[pl.Series], people: Sequence[Ints], alpha: float) -> Violations:
    """Each argument has the real and then the synthetic side.

    A few real people may all keep a rule by luck, and then show no design effect. So their rows are taken to
    be at least as alike as the synthetic people's, or wholly alike where those tell nothing.
    """
    flags = [side.drop_nulls().to_numpy().astype(np.uint8) for side in broken]
    persons = [
        np.unique(own[side.is_not_null().to_numpy()], return_inverse=True)[1]
        for side, own in zip(broken, people, strict=True)
    ]
    sizes = [cluster_size(own) for own in persons]
    effects = [design_effect(*side) for side in zip(flags, persons, strict=True)]
    if flags[1].all():
        # Whole people break it, so each counts once, however many rows they have.
        sizes = [len(own) / (own.max() + 1) if len(own) else 1.0 for own in persons]
        effects[1] = sizes[1]
    likeness = (effects[1] - 1) / (sizes[1] - 1) if sizes[1] > 1 else 1.0
    effects[0] = max(effects[0], 1 + (sizes[0] - 1) * likeness)
    # A generator cannot widen the noise that excuses it by giving all rows to a few people.
    effects[1] = min(effects[1], max(sizes[0], len(flags[1]) / max(1, len(flags[0])) * effects[0]))
    real, synthetic = (Tally(int(own.sum()), len(own), e) for own, e in zip(flags, effects, strict=True))
    return Violations(real, synthetic, excess_by_chance(real, synthetic, alpha))


def _culprits(outcomes: dict[Rule, Violations]) -> list[tuple[Rule, Violations]]:
    """The rules that are broken beyond chance or, where only all together are, each that has an excess."""
    broken = [(rule, one) for rule, one in outcomes.items() if one.excess and not rule.advisory]
    return [(rule, one) for rule, one in broken if not one.within_noise] or broken


def _metric(together: Violations, outcomes: dict[Rule, Violations]) -> Metric:
    broken = _culprits(outcomes)
    worst = max(
        [together, *(one for _, one in broken)], key=lambda one: 0 if one.within_noise else one.excess
    )
    named = broken[:NAMED_RULES]
    said = message(
        "impossible_rows",
        count=together.synthetic.broken,
        rows=together.synthetic.rows,
        real=together.real.share,
        rules=[_broken(rule, one) for rule, one in named],
    )
    return IMPOSSIBLE_ROWS.measured(
        worst.excess,
        noise=Noise(0.0, 0.0, worst.by_chance),
        within_noise=worst.within_noise,
        columns=list(dict.fromkeys(name for rule, _ in named for name in rule.own)),
        detail={
            "rules": len(outcomes),
            "real": together.real.share,
            "synthetic": together.synthetic.share,
            "worst": [rule.name for rule, _ in named],
        },
        message=said,
    )


def _broken(rule: Rule, outcome: Violations) -> Message:
    tally = outcome.synthetic
    return message("learned_rule_broken", count=tally.broken, share=tally.share, rule=rule.message)


def _notes(outcomes: dict[Rule, Violations]) -> Iterator[Finding]:
    for rule, one in outcomes.items():
        if rule.advisory and not one.within_noise and one.excess > SCALE.ends["fair"]:
            said = message("rule_only_noted", broken=_broken(rule, one))
            yield Finding("info", "key_format", message=said, columns=list(rule.columns))


def _table(comparison: Comparison, outcomes: dict[Rule, Violations]) -> dict[str, Table]:
    """A declared rule that blocks comes first, whatever its share."""
    entries: list[tuple[Rule, str, Violations, Band | None]] = []
    for rule, broken, blocker in check_declared(comparison):
        outcome = _counted(broken, -1.0 if blocker else 1.0)
        entries.append((rule, "declared", outcome, "critical" if blocker else None))
    for learned, one in outcomes.items():
        band = None if one.within_noise or learned.advisory else SCALE.grade(one.excess)[0]
        entries.append((learned, "noted" if learned.advisory else "learned", one, band))
    entries.sort(key=lambda entry: (entry[2].by_chance >= 0, entry[3] is None, -entry[2].excess))
    table = Table(HEADINGS, [], [], messages=[message("rules_caption")])
    for listed, kind, one, band in entries[:LISTED_RULES]:
        shares = plain([one.real.share, one.synthetic.share, one.excess])
        table.rows.append([None, listed.name, kind, *shares, one.within_noise])
        table.bands.append([band if heading == "difference" else None for heading in HEADINGS])
        table.cell_messages.append({"rule": listed.message})
    if len(entries) > LISTED_RULES:
        table.messages.append(message("rules_left_out", count=len(entries) - LISTED_RULES))
    return {"rules": table} if entries else {}
