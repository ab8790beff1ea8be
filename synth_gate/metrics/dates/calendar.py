"""A date column as rows per day."""

from dataclasses import dataclass

import numpy as np

from synth_gate.arrays import Floats, Ints
from synth_gate.space.encoding import SECONDS_PER_DAY

# Day 0 was a Thursday.
DAYS_SINCE_MONDAY = 3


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


def calendar_of(column: str, real: Floats, synthetic: Floats) -> Calendar:
    sides = [np.unique(np.floor(side / SECONDS_PER_DAY), return_counts=True) for side in (real, synthetic)]
    days = np.union1d(sides[0][0], sides[1][0])
    counts = (np.bincount(np.searchsorted(days, own), rows, len(days)).astype(int) for own, rows in sides)
    return Calendar(column, days.astype(np.int64), *counts)
