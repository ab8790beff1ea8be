"""Copies in a table that is too small for the attacks. Every row meets every row, cell by cell."""

import numpy as np
import polars as pl

from synth_gate.arrays import Bools, Floats
from synth_gate.metrics.chance import LEAK_ALPHA, beyond_chance
from synth_gate.metrics.comparison import Comparison
from synth_gate.metrics.definition import Definition, GroupResult
from synth_gate.model.bands import lower
from synth_gate.tables.kinds import RARE_BELOW, Column

SMALL_TABLE_COPIES = Definition(
    key="small_table_copies",
    score="privacy",
    label="Copies in a small table",
    description="Share of synthetic rows that repeat a rare real row, in a table too small for the attacks. "
    "A lookup table that is no secret can be declared public.",
    formula="Used under 50 rows, on every column but the keys. A cell weighs -log of the share of real "
    "rows that agree with it, numbers agreeing within 0.05σ. A synthetic row repeats a real one when they "
    "agree on 70% of its weight. It is a leak when one agrees on 85% of a weight that rules out chance and "
    "no two real rows repeat each other, when such rows are significantly more than among the real rows, "
    "or when the table is the real one, or repeats nine in ten of its rare rows where fresh rows would do "
    "so less than once in 100 times. The value is 0 otherwise.",
    scale=lower(excellent=0, critical=1),
    weight=3,
    caps="poor",
    summary="worst",
    every_table=False,
)

AGREED_SHARE = 0.7
# Related columns agree together, so one row alone must come closer to count as a leak.
CLOSE_SHARE = 0.85
TOLERANCE = 0.05
# With so few rows a stricter level could never be reached, and the doubt goes against release.
COUNT_ALPHA = 0.01
BASELINE_ROWS = 200
PAIRS_AT_ONCE = 2_000_000


def measure(comparison: Comparison) -> GroupResult:
    cells = [_cells(comparison, column) for column in comparison.columns if column.kind != "key"]
    # A value that every row holds tells nothing, unless the rows are so few that it is rare.
    cells = [(real, other) for real, other in cells if np.ptp(real) > 1 or len(real) < RARE_BELOW]
    if not cells:
        return GroupResult([SMALL_TABLE_COPIES.not_applicable("The real rows differ only in their keys.")])
    real, synthetic = (np.array(side) for side in zip(*cells, strict=True))
    rows, offered = real.shape[1], synthetic.shape[1]
    weights = np.array([-np.log(_agreeing(column) / (rows + 1)) for column in real])
    copies = _alike(real, weights, synthetic)
    asked = np.sort(comparison.rng("small table").permutation(rows)[:BASELINE_ROWS])
    twins = _alike(real[:, asked], weights[:, asked], real).sum(axis=1) - 1
    hit = copies.any(axis=1)
    holders = np.ones(rows)
    holders[hit] = _alike(real[:, hit], weights[:, hit], real).sum(axis=1)
    rare = hit & (holders < RARE_BELOW)
    pairs = float(((twins > 0) & (twins < RARE_BELOW - 1)).mean()) * rows / 2
    telling = AGREED_SHARE * weights.sum(axis=0) > np.log(rows * offered / LEAK_ALPHA)
    rare_rows = float((twins < RARE_BELOW - 1).mean()) * rows
    leak = (
        (not pairs and (rare & telling & _alike(real, weights, synthetic, CLOSE_SHARE).any(axis=1)).any())
        or beyond_chance(int(rare.sum()), pairs, 2 * offered / rows, COUNT_ALPHA)
        or (
            rare_rows >= rows / 2
            and rare.sum() >= 0.9 * rare_rows
            and _chance_of_all(weights[:, rare], holders[rare], offered) < COUNT_ALPHA
        )
    )
    share = float(copies[rare].any(axis=0).mean()) if leak else 0.0
    if rows == offered and np.array_equal(real[:, np.lexsort(real)], synthetic[:, np.lexsort(synthetic)]):
        share = 1.0
    detail = {"rare_rows_repeated": int(rare.sum()), "real_rows": rows}
    return GroupResult([SMALL_TABLE_COPIES.measured(share, detail=detail)])


def _chance_of_all(weights: Floats, holders: Floats, offered: int) -> float:
    """The chance that fresh rows meet each of these. A table of a few labels has few rows to choose from."""
    met = -np.expm1(-offered * np.exp(-weights.sum(axis=0)))
    return float(np.prod(met ** (1 / holders)))


def _cells(comparison: Comparison, column: Column) -> tuple[Floats, Floats]:
    """A column of both tables on a scale where cells agree when they are at most 1 apart."""
    real, synthetic = (t.column(column.name) for t in (comparison.real_table, comparison.synthetic_table))
    both = pl.concat([real, synthetic]).to_physical()
    if column.kind in ("numeric", "date"):
        numbers = both.cast(pl.Float64).to_numpy()
        own = real.to_physical().cast(pl.Float64).drop_nulls().to_numpy()
        unit = TOLERANCE * float(own.std()) if len(own) and np.ptp(own) else 1e-9
        values = np.nan_to_num(numbers / unit, nan=1e300)
    else:
        values = 2.0 * both.str.to_lowercase().rank("dense").fill_null(0).to_numpy()
    return values[: len(real)], values[len(real) :]


def _agreeing(values: Floats) -> Floats:
    ordered = np.sort(values)
    return (np.searchsorted(ordered, values + 1, "right") - np.searchsorted(ordered, values - 1)).astype(
        float
    )


def _alike(real: Floats, weights: Floats, others: Floats, share: float = AGREED_SHARE) -> Bools:
    """Real rows × other rows: whether the other agrees on most of what tells the real one apart."""
    alike = np.zeros((real.shape[1], others.shape[1]), np.bool_)
    step = max(1, PAIRS_AT_ONCE // others.shape[1])
    for start in range(0, len(alike), step):
        part = slice(start, start + step)
        agreed = np.zeros(alike[part].shape)
        for values, weight, other in zip(real[:, part], weights[:, part], others, strict=True):
            agreed += weight[:, None] * (np.abs(values[:, None] - other) <= 1)
        alike[part] = agreed >= share * weights[:, part].sum(axis=0)[:, None]
    return alike
