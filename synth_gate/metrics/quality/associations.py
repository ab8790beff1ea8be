"""Differences in pairwise association: Pearson's r, Cramér's V and the correlation ratio η.

Each measure is a function of sums over rows, which makes its noise cheap to find. An association that is
undefined because a column is constant counts as 0.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from synth_gate.metrics.chance import dealt_sums, noise_of, noise_of_squares
from synth_gate.metrics.comparison import Comparison
from synth_gate.metrics.definition import Definition, GroupResult, plain
from synth_gate.model.bands import lower
from synth_gate.model.evaluation import Metric
from synth_gate.model.figures import Figure, HeatMaps, Panel
from synth_gate.space.arrays import Floats, Ints
from synth_gate.space.bins import category_codes, count_cells
from synth_gate.space.encoding import Encoded

SQUARED_SCALE = lower(excellent=0.01, good=0.04, fair=0.09, poor=0.16, critical=0.5)

MEAN_CORRELATION = Definition(
    key="mean_correlation",
    score="quality",
    label="Correlations (MCS)",
    description="Mean difference between the real and synthetic correlations of numbers and dates.",
    formula="The mean absolute difference of the two signed Pearson matrices, off the diagonal. Each pair "
    "uses the rows where both of its cells are filled.",
    scale=lower(excellent=0.2, fair=0.4, poor=1),
    weight=1,
)
CRAMERS_V = Definition(
    key="cramers_v",
    score="quality",
    label="Cramér's V (CVMS)",
    description="Mean squared difference in how strongly pairs of categorical columns are associated.",
    formula="The mean squared difference of Cramér's V, without bias correction, over categorical pairs. "
    "Null is a category, and those after the 50 commonest are pooled.",
    scale=SQUARED_SCALE,
    weight=1,
)
CORRELATION_RATIO = Definition(
    key="correlation_ratio",
    score="quality",
    label="Correlation ratio (MSCS)",
    description="Mean squared difference in how well categories explain numbers.",
    formula="The mean squared difference of η over pairs of a categorical and a numeric or date column. η² "
    "is the share of the numbers' variance that lies between the categories.",
    scale=SQUARED_SCALE,
    weight=1,
)

MAX_CATEGORIES = 50
HEAT_MAP_COLUMNS = 20


def measure(comparison: Comparison) -> GroupResult:
    axes = comparison.axes
    categorical = np.array([axis.categorical for axis in axes])
    pairs = comparison.combinations.pairs
    pairs = pairs[np.isin(pairs, comparison.varying).all(axis=1)]
    # The categorical column of a mixed pair comes first.
    pairs = np.where(categorical[pairs[:, 1:]] & ~categorical[pairs[:, :1]], pairs[:, ::-1], pairs)
    numeric, mixed, nominal = (pairs[categorical[pairs].sum(axis=1) == count] for count in (0, 1, 2))
    kept = min(MAX_CATEGORIES, max(len(axis.labels) for axis in axes))
    sides = [
        _standardised(table, comparison.sample_size, kept)
        for table in (comparison.real, comparison.synthetic)
    ]

    def compare(
        definition: Definition, chosen: Ints, sums: Callable[..., Any], of: Callable[..., Floats]
    ) -> Metric:
        if not len(chosen):
            return definition.not_applicable("The real table has no such pair of varying columns.")
        used, local = np.unique(chosen, return_inverse=True)
        add_up = partial(sums, pairs=local.reshape(chosen.shape), width=kept + 2)
        dealt = dealt_sums(sides[0][used], sides[1][used], add_up, comparison.rng(definition.key))
        gaps = np.array([np.abs(of(real) - of(synthetic)) for real, synthetic in dealt])
        squared = definition is not MEAN_CORRELATION
        values = (gaps**2 if squared else gaps).mean(axis=1)
        return definition.measured(
            values[0],
            noise=(noise_of_squares if squared else noise_of)(values[1:]).clipped(high=2),
            columns=[comparison.names[column] for column in chosen[gaps[0].argmax()]],
            detail={"pairs": len(chosen), "largest_difference": gaps[0].max()},
        )

    metrics = [
        compare(MEAN_CORRELATION, numeric, product_sums, pearson),
        compare(CRAMERS_V, nominal, contingency, cramers_v),
        compare(CORRELATION_RATIO, mixed, group_sums, correlation_ratio),
    ]
    return GroupResult(metrics, figures=_heat_maps(comparison, sides))


def _standardised(table: Encoded, rows: int, kept: int) -> Floats:
    """Category codes, and numbers near 0 so that sums of squares keep their precision."""
    columns = zip(table.axes, table.values[:, :rows], table.points[:rows].T, strict=True)
    return np.array(
        [
            category_codes(values, kept) if axis.categorical else np.where(np.isnan(values), np.nan, points)
            for axis, values, points in columns
        ],
        np.float64,
    )


def _ratio(top: Floats, bottom: Floats) -> Floats:
    return np.divide(top, bottom, out=np.zeros(top.shape), where=bottom > 0)


def _spread(squares: Floats, sums: Floats, rows: Floats) -> Floats:
    """Summed squared deviations, with rounding error on a constant column cleared."""
    spread = squares - _ratio(sums**2, rows)
    return np.where(spread > 1e-9 * (1 + squares), spread, 0)


def product_sums(values: Floats, pairs: Ints, width: int = 0) -> Floats:
    filled, numbers = (~np.isnan(values)).astype(np.float64), np.nan_to_num(values)
    rows, sums, squares = (part @ filled.T for part in (filled, numbers, numbers**2))
    a, b = pairs.T
    return np.array(
        [rows[a, b], sums[a, b], sums[b, a], squares[a, b], squares[b, a], (numbers @ numbers.T)[a, b]]
    )


def pearson(sums: Floats) -> Floats:
    rows, x, y, xx, yy, xy = sums
    return _ratio(xy - _ratio(x * y, rows), np.sqrt(_spread(xx, x, rows) * _spread(yy, y, rows))).clip(-1, 1)


def contingency(codes: NDArray[Any], pairs: Ints, width: int) -> Ints:
    return count_cells(codes.astype(np.uint8), pairs, width).reshape(-1, width, width)


def cramers_v(counts: Ints) -> Floats:
    down, across = counts.sum(axis=2), counts.sum(axis=1)
    pair, row, column = np.nonzero(counts)
    terms = counts[pair, row, column] ** 2 / (down[pair, row] * across[pair, column])
    phi_squared = (np.bincount(pair, terms, len(counts)) - 1).clip(min=0)
    freedom = np.minimum((down > 0).sum(axis=1), (across > 0).sum(axis=1)) - 1.0
    return np.sqrt(_ratio(phi_squared, freedom))


def group_sums(values: Floats, pairs: Ints, width: int) -> Floats:
    """Rows, sums and sums of squares of each pair's numbers, per category."""
    groups = {column: values[column].astype(np.intp) for column in set(pairs[:, 0].tolist())}
    powers = {}
    for column in set(pairs[:, 1].tolist()):
        numbers = np.nan_to_num(values[column])
        powers[column] = (~np.isnan(values[column])).astype(np.float64), numbers, numbers**2
    return np.array(
        [[np.bincount(groups[a], powers[b][power], width) for a, b in pairs] for power in range(3)]
    )


def correlation_ratio(sums: Floats) -> Floats:
    rows, totals, squares = sums.sum(axis=2)
    between = _ratio(sums[1] ** 2, sums[0]).sum(axis=1) - _ratio(totals**2, rows)
    return np.sqrt(_ratio(between, _spread(squares, totals, rows)).clip(0, 1))


def _heat_maps(comparison: Comparison, sides: list[Floats]) -> list[Figure]:
    numeric = np.array(
        [column for column in comparison.varying if not comparison.axes[column].categorical], int
    )
    if len(numeric) < 2:
        return []
    strength = comparison.combinations.association[np.ix_(numeric, numeric)].max(axis=1)
    shown = np.sort(numeric[np.argsort(-strength, kind="stable")[:HEAT_MAP_COLUMNS]])
    grid = np.indices((len(shown), len(shown))).reshape(2, -1).T
    real, synthetic = (
        pearson(product_sums(side[shown], grid)).reshape(len(shown), -1).round(4) for side in sides
    )
    names = [comparison.names[column] for column in shown]
    panels = {"real": real, "synthetic": synthetic, "difference": synthetic - real}
    subset = (
        f" The {len(shown)} most associated of {len(numeric)} columns." if len(shown) < len(numeric) else ""
    )
    return [
        Figure(
            id="correlations",
            kind="numeric",
            group="quality",
            title="Correlations",
            caption=f"Pearson correlation of numbers and dates, and synthetic minus real.{subset}",
            data=HeatMaps(
                names, names, [Panel(name, plain(cells)) for name, cells in panels.items()], (-1.0, 1.0)
            ),
        )
    ]
