"""Date columns as series of row counts. They count towards quality."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from synth_gate.metrics import charts
from synth_gate.metrics.chance import noise_of
from synth_gate.metrics.comparison import Comparison
from synth_gate.metrics.definition import Definition, GroupResult, Noise
from synth_gate.metrics.distance import total_variation
from synth_gate.model.bands import higher, lower
from synth_gate.model.evaluation import Metric
from synth_gate.model.figures import Bars, Figure, Timeline
from synth_gate.space.arrays import Floats, Ints, present
from synth_gate.space.encoding import SECONDS_PER_DAY
from synth_gate.tables.kinds import RARE_BELOW

MASE_SCALE = lower(excellent=0.35, good=0.6, fair=0.8, poor=0.95, critical=3)
PROFILE_SCALE = lower(excellent=0.05, good=0.12, fair=0.25, poor=0.4, critical=1)

WEEKLY_MASE = Definition(
    key="weekly_mase",
    score="quality",
    label="Weekly series (MASE)",
    description="Error in rows per week, against the error of repeating the real previous week.",
    formula="Rows are counted per week from Monday, and the synthetic counts scaled to the real total. The "
    "summed absolute error per real week is divided by the mean absolute change between real weeks. Each "
    "date metric reports the date column that earns the fewest points, and has every column in `detail`. Its "
    "noise comes from dealing the dates of both tables at random.",
    scale=MASE_SCALE,
    weight=0.5,
)
MONTHLY_MASE = Definition(
    key="monthly_mase",
    score="quality",
    label="Monthly series (MASE)",
    description="Error in rows per month, against the error of repeating the real previous month.",
    formula="As `weekly_mase`, per calendar month.",
    scale=MASE_SCALE,
    weight=0.5,
)
WEEKDAY_PROFILE = Definition(
    key="weekday_profile",
    score="quality",
    label="Weekday profile",
    description="Difference in how rows spread over the days of the week.",
    formula="The total variation between the shares of rows per weekday.",
    scale=PROFILE_SCALE,
    weight=0.5,
)
MONTH_PROFILE = Definition(
    key="month_profile",
    score="quality",
    label="Month profile",
    description="Difference in how rows spread over the months of the year.",
    formula="The total variation between the shares of rows per month of the year.",
    scale=PROFILE_SCALE,
    weight=0.5,
)
DATE_RANGE_OVERLAP = Definition(
    key="date_range_overlap",
    score="quality",
    label="Date range overlap",
    description="How well the first and last dates agree.",
    formula="The days in both ranges over the days in either.",
    scale=higher(excellent=0.95, fair=0.85, poor=0.5, critical=0),
    weight=0.5,
)
METRICS = [WEEKLY_MASE, MONTHLY_MASE, WEEKDAY_PROFILE, MONTH_PROFILE, DATE_RANGE_OVERLAP]

DEALS = 40
MAX_PERIODS_SHOWN = 2000
WEEKDAYS = ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"]
MONTHS = ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"]
# Day 0 was a Thursday.
DAYS_SINCE_MONDAY = 3

# A statistic of the real and the synthetic rows per day. None where the real dates cannot support it.
Statistic = Callable[[Ints, Ints], float] | None


@dataclass(frozen=True)
class Calendar:
    """The distinct days of one column on either side, and each side's rows on them."""

    column: str
    days: Ints
    real: Ints
    synthetic: Ints

    @property
    def weeks(self) -> Ints:
        return (self.days + DAYS_SINCE_MONDAY) // 7

    @property
    def weekdays(self) -> Ints:
        return (self.days + DAYS_SINCE_MONDAY) % 7

    @property
    def months(self) -> Ints:
        return self.days.astype("datetime64[D]").astype("datetime64[M]").astype(np.int64)


class Reading(NamedTuple):
    column: str
    value: float
    noise: Noise


def measure(comparison: Comparison) -> GroupResult:
    calendars = [
        _calendar(axis.name, real, present(comparison.synthetic.column(position)))
        for position, axis in enumerate(comparison.axes)
        if axis.kind == "date" and len(real := present(comparison.real.column(position))) >= 2 * RARE_BELOW
    ]
    if not calendars:
        return GroupResult()
    readings: dict[str, list[Reading]] = {definition.key: [] for definition in METRICS}
    for calendar in calendars:
        both = calendar.real + calendar.synthetic
        hands = comparison.rng("dates").multivariate_hypergeometric(both, calendar.real.sum(), DEALS)
        for definition, statistic in zip(METRICS, _statistics(calendar), strict=True):
            if statistic is not None:
                value = statistic(calendar.real, calendar.synthetic)
                dealt = [statistic(hand, both - hand) for hand in hands]
                # With no synthetic date there is nothing to deal, and no excuse.
                noise = noise_of(dealt, len(calendars)) if calendar.synthetic.any() else _flawless(definition)
                top = np.inf if definition.scale is MASE_SCALE else 1.0
                readings[definition.key].append(Reading(calendar.column, value, noise.clipped(high=top)))
    return GroupResult(
        metrics=[_worst(definition, readings[definition.key]) for definition in METRICS],
        figures=[figure for calendar in calendars for figure in _figures(calendar)],
    )


def _flawless(definition: Definition) -> Noise:
    return Noise(*[float(definition is DATE_RANGE_OVERLAP)] * 3)


def _calendar(column: str, real: Floats, synthetic: Floats) -> Calendar:
    sides = [np.unique(np.floor(side / SECONDS_PER_DAY), return_counts=True) for side in (real, synthetic)]
    days = np.union1d(sides[0][0], sides[1][0])
    counts = (np.bincount(np.searchsorted(days, own), rows, len(days)).astype(int) for own, rows in sides)
    return Calendar(column, days.astype(np.int64), *counts)


def _statistics(calendar: Calendar) -> list[Statistic]:
    return [
        _mase(calendar.weeks, calendar.real),
        _mase(calendar.months, calendar.real),
        _profile(calendar.weekdays),
        _profile(calendar.months % 12),
        _overlap(calendar.days),
    ]


def _mase(periods: Ints, real: Ints) -> Statistic:
    own = periods[real > 0]
    series = np.bincount(own - own.min(), real[real > 0])
    if len(series) < 3 or not (naive := float(np.abs(np.diff(series)).mean())):
        return None
    gap = _profile(np.unique(periods, return_inverse=True)[1])
    # Between series of equal total, the summed error is twice the total times the total variation.
    return lambda first, second: 2 * float(real.sum()) * gap(first, second) / len(series) / naive


def _profile(cells: Ints) -> Callable[[Ints, Ints], float]:
    def gap(first: Ints, second: Ints) -> float:
        return (
            float(total_variation(np.bincount(cells, first), np.bincount(cells, second)))
            if second.any()
            else 1.0
        )

    return gap


def _overlap(days: Ints) -> Statistic:
    def overlap(first: Ints, second: Ints) -> float:
        if not second.any():
            return 0.0
        starts, ends = zip(*(days[np.flatnonzero(side)[[0, -1]]] for side in (first, second)), strict=True)
        return float(max(0, min(ends) - max(starts) + 1) / (max(ends) - min(starts) + 1))

    return overlap


def _worst(definition: Definition, readings: list[Reading]) -> Metric:
    """One metric for all date columns: the one that earns the fewest points."""
    if not readings:
        return definition.not_applicable(
            "The real dates span too few periods, or every period has equal rows."
        )
    detail: dict[str, Any] = {
        "columns": {
            column: {"value": value, "reference": noise.expected} for column, value, noise in readings
        }
    }
    metrics = [
        definition.measured(r.value, noise=r.noise, columns=[r.column], detail=detail) for r in readings
    ]
    return min(metrics, key=lambda metric: metric.points or 0.0)


def _figures(calendar: Calendar) -> list[Figure]:
    def profile(labels: list[str], cells: Ints) -> Bars:
        sides = (
            np.bincount(cells, side, len(labels)).astype(int) for side in (calendar.real, calendar.synthetic)
        )
        return charts.bars(labels, *sides)

    def month_starts(months: Ints) -> Ints:
        return months.astype("datetime64[M]").astype("datetime64[D]").astype(np.int64)

    name = calendar.column
    scaled = "The synthetic series is scaled to the real total. Periods with few real rows are averaged."
    specs: list[tuple[str, str, str, Bars | Timeline]] = [
        (
            "weekly",
            f"“{name}”: rows per week",
            scaled,
            _series(calendar, calendar.weeks, lambda w: w * 7 - DAYS_SINCE_MONDAY),
        ),
        ("monthly", f"“{name}”: rows per month", scaled, _series(calendar, calendar.months, month_starts)),
        (
            "weekday",
            f"“{name}”: rows by weekday",
            "Shares of dated rows.",
            profile(WEEKDAYS, calendar.weekdays),
        ),
        (
            "month",
            f"“{name}”: rows by month of the year",
            "Shares of dated rows.",
            profile(MONTHS, calendar.months % 12),
        ),
    ]
    return [
        Figure(
            id=f"{period}_{name}",
            kind="categorical" if isinstance(data, Bars) else "numeric",
            group="dates",
            title=title,
            caption=caption,
            data=data,
            column=calendar.column,
        )
        for period, title, caption, data in specs
    ]


def _series(calendar: Calendar, periods: Ints, first_days: Callable[[Ints], Ints]) -> Timeline:
    """The outer periods also hold what lies beyond them, so that no real extreme shows."""
    before = np.cumsum(calendar.real)
    first, last = periods[np.searchsorted(before, [RARE_BELOW, before[-1] - RARE_BELOW + 1])]
    step = int(last - first) // MAX_PERIODS_SHOWN + 1
    cells = (periods.clip(first, last) - first) // step
    real, synthetic = (np.bincount(cells, side).astype(int) for side in (calendar.real, calendar.synthetic))
    return charts.timeline(first_days(first + step * np.arange(len(real))), real, synthetic, "rows")
