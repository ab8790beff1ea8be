"""The series and profiles of a date column."""

from collections.abc import Callable

import numpy as np

from synth_gate.arrays import Ints
from synth_gate.metrics import charts
from synth_gate.metrics.dates.calendar import DAYS_SINCE_MONDAY, Calendar
from synth_gate.model.figures import Bars, Figure, Timeline
from synth_gate.tables.kinds import RARE_BELOW

MAX_PERIODS_SHOWN = 2000
WEEKDAYS = ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"]
MONTHS = ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"]


def figures_of(calendar: Calendar) -> list[Figure]:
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
