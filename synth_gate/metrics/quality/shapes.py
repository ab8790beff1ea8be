"""Each column on its own: the `column_shapes` table, its figures, and the worst column."""

from typing import NamedTuple

import numpy as np

from synth_gate.metrics import charts
from synth_gate.metrics.chance import ALPHA
from synth_gate.metrics.comparison import Comparison
from synth_gate.metrics.definition import Definition, GroupResult, Noise, is_red, listed, plain
from synth_gate.metrics.distance import Gap, collapse, column_gaps
from synth_gate.model.bands import Band, lower
from synth_gate.model.evaluation import Finding, Metric, Table
from synth_gate.model.figures import Bars, Figure, Histogram, Timeline
from synth_gate.space.arrays import Floats, present
from synth_gate.space.encoding import SECONDS_PER_DAY, Axis
from synth_gate.tables.kinds import RARE_BELOW

SHAPE_SCALE = lower(excellent=0.05, good=0.10, fair=0.20, poor=0.35, critical=1)

WORST_COLUMN = Definition(
    key="worst_column",
    score="quality",
    label="Worst column",
    description="The largest difference between a real and a synthetic column that chance cannot explain.",
    formula="Per column, the Kolmogorov-Smirnov statistic for numbers and dates or the total variation for "
    "categories (those under 20 real rows pooled), and the difference in the share of nulls. The value is the "
    "largest of those that exceed their own noise, or the largest of all when none does. A column that has "
    "gone constant or all null counts as 1, unless Fisher's exact test explains it.",
    scale=SHAPE_SCALE,
    weight=3,
    caps="poor",
)


class Shape(NamedTuple):
    position: int
    axis: Axis
    gap: Gap

    @property
    def band(self) -> Band:
        return SHAPE_SCALE.grade(self.gap.distance)[0]


def measure(comparison: Comparison) -> GroupResult:
    shapes = [shape for position in range(len(comparison.axes)) if (shape := _shape(comparison, position))]
    shapes.sort(key=lambda shape: _severity(shape.gap), reverse=True)
    findings = [
        Finding(
            "critical",
            WORST_COLUMN.key,
            f"{label.capitalize()} in the synthetic table only: {listed(names)}.",
        )
        for label in ("all null", "constant")
        if (names := [shape.axis.name for shape in shapes if shape.gap.measure == label])
    ]
    return GroupResult(
        metrics=[_worst_column(shapes)],
        tables={"column_shapes": _table(shapes)},
        figures=[_figure(comparison, shape) for shape in shapes],
        findings=findings,
    )


def _severity(gap: Gap) -> tuple[bool, float]:
    return gap.beyond_noise, gap.distance


def _shape(comparison: Comparison, position: int) -> Shape | None:
    """None for a column that is null on both sides."""
    axis, alpha = comparison.axes[position], ALPHA / len(comparison.axes)
    real, synthetic = comparison.real.values[position], comparison.synthetic.values[position]
    if np.isnan(real).all() and np.isnan(synthetic).all():
        return None
    if label := collapse(real, synthetic, alpha):
        return Shape(position, axis, Gap(label, 1.0, 0.0, 0.0))
    gaps = column_gaps(axis, real, synthetic, alpha)
    # Unreadable cells are held as null, and must not pass for the real table's nulls.
    unread = [
        len(table.misfits.get(axis.name, ())) for table in (comparison.real_table, comparison.synthetic_table)
    ]
    if (excess := unread[1] / len(synthetic) - unread[0] / len(real)) > 0 and not unread[0]:
        gaps.append(Gap("unreadable cells", excess, 0.0, 0.0))
    return Shape(position, axis, max(gaps, key=_severity))


def _worst_column(shapes: list[Shape]) -> Metric:
    if not shapes:
        return WORST_COLUMN.not_applicable("Every column is null.")
    worst = shapes[0]
    red = [shape.axis.name for shape in shapes if shape.gap.beyond_noise and is_red(shape.band)]
    return WORST_COLUMN.measured(
        worst.gap.distance,
        noise=Noise(worst.gap.expected, 0.0, worst.gap.limit).clipped(),
        within_noise=not worst.gap.beyond_noise,
        columns=red or [worst.axis.name],
        detail={"column": worst.axis.name, "measure": worst.gap.measure},
    )


def _table(shapes: list[Shape]) -> Table:
    return Table(
        columns=["column", "kind", "measure", "distance", "reference", "within noise"],
        rows=[
            plain([axis.name, axis.kind, gap.measure, gap.distance, gap.expected, not gap.beyond_noise])
            for _, axis, gap in shapes
        ],
        bands=[[None, None, None, shape.band, None, None] for shape in shapes],
        caption="Distance between each real and synthetic column, worst first: 0 is the same distribution and "
        "1 is no overlap. The reference is what a fresh sample of real rows gets.",
    )


def _figure(comparison: Comparison, shape: Shape) -> Figure:
    axis, gap = shape.axis, shape.gap
    real, synthetic = comparison.real.values[shape.position], comparison.synthetic.values[shape.position]
    data = _distribution(axis, real, synthetic)
    return Figure(
        id=f"dist_{axis.name}",
        kind="categorical" if isinstance(data, Bars) else "numeric",
        group="quality",
        title=axis.name,
        caption=f"Distance {gap.distance:.3f} ({gap.measure}){'' if gap.beyond_noise else ', within noise'}.",
        data=data,
        column=axis.name,
    )


def _distribution(axis: Axis, real: Floats, synthetic: Floats) -> Bars | Histogram | Timeline:
    if axis.categorical:
        return charts.category_bars(axis, real, synthetic)
    if len(present(real)) < 2 * RARE_BELOW:
        counts = [np.bincount(np.isnan(values), minlength=2) for values in (real, synthetic)]
        return charts.bars(["(any value)", "(null)"], *counts)
    if axis.kind == "numeric":
        return charts.histogram(real, synthetic, "")
    by_day = charts.histogram(real // SECONDS_PER_DAY, synthetic // SECONDS_PER_DAY, "")
    starts = [charts.iso_date(day * SECONDS_PER_DAY) for day in by_day.edges[:-1]]
    return Timeline(starts, by_day.series, "share of rows")
