"""Blockers that need no statistics of shape: missing and unknown columns, and declared rules."""

import polars as pl

from synth_gate.metrics.chance import share_error, z_score
from synth_gate.metrics.comparison import Comparison
from synth_gate.metrics.definition import GroupResult, listed, plain
from synth_gate.model.errors import InputError
from synth_gate.model.evaluation import Reason
from synth_gate.tables.cells import plain_spelling


def measure(comparison: Comparison) -> GroupResult:
    table = comparison.synthetic_table
    optional = {
        column.name for column in comparison.all_columns if column.kind == "ignore" and column.declared
    }
    blockers = []
    if missing := [name for name in table.missing if name not in optional]:
        text = f"The synthetic table lacks {listed(missing)}."
        blockers.append(_blocker("missing_columns", len(missing), missing, text))
    if table.unknown:
        text = f"Only the synthetic table has {listed(table.unknown)}, which therefore cannot be checked."
        blockers.append(_blocker("unknown_columns", len(table.unknown), table.unknown, text))
    for name, sql in comparison.config.rules.items():
        blockers += _check_rule(comparison, name, sql)
    return GroupResult(blockers=blockers)


def _blocker(metric: str, value: float, columns: list[str], text: str) -> Reason:
    return Reason(
        score="quality", metric=metric, value=plain(float(value)), columns=columns, blocker=True, text=text
    )


def _check_rule(comparison: Comparison, name: str, sql: str) -> list[Reason]:
    real, synthetic = comparison.real_table, comparison.synthetic_table
    try:
        rule = pl.sql_expr(sql)
        columns = list(dict.fromkeys(rule.meta.root_names()))
        if unknown := [column for column in columns if column not in real.frame.columns]:
            raise InputError(f"{real.name} has no column {unknown[0]!r}, which the rule {name!r} names.")
        if set(columns) & set(synthetic.missing):
            return []
        allowed, broken = (
            _broken_share(rule, t.frame.select(columns), real.frame) for t in (real, synthetic)
        )
    except pl.exceptions.PolarsError:
        raise InputError(
            f"The rule {name!r} is not an SQL condition that fits the table's columns."
        ) from None
    # Where the real rows break a rule too, a fair sample breaks it more often half of the time.
    slack = allowed and z_score() * share_error(allowed, real.frame.height, synthetic.frame.height)
    if broken <= allowed + slack:
        return []
    text = f"The rule “{name}” is broken by {100 * broken:.3g}% of synthetic and {100 * allowed:.3g}% of real rows."
    return [_blocker("rules", broken, columns, text)]


def _broken_share(rule: pl.Expr, frame: pl.DataFrame, real: pl.DataFrame) -> float:
    """As in an SQL CHECK, a row for which the rule is null keeps it."""
    kept = frame.with_columns(_natural(cells, real[cells.name]) for cells in frame).select(rule).to_series()
    if kept.dtype != pl.Boolean:
        raise pl.exceptions.SchemaError
    return float(kept.not_().sum()) / len(kept)


def _natural(cells: pl.Series, real: pl.Series) -> pl.Series:
    """Flags and keys are held as text, but a rule compares them as what they look like."""
    if cells.dtype != pl.String:
        return cells
    values = real.drop_nulls().unique()
    if values.str.to_lowercase().is_in(["true", "false"]).all():
        return plain_spelling(cells) == "1"
    if values.str.contains(r"^-?(0|[1-9]\d*)(\.\d+)?$").all():
        return cells.cast(pl.Float64, strict=False)
    return cells
