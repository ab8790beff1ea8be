"""Synthetic rows with a number that a real column of few values, such as years of school, never holds."""

import numpy as np

from synth_gate.arrays import Bools, Floats, locate
from synth_gate.metrics.privacy.searches import Searches

KNOWN_ROWS, ASKED_ROWS = 20_000, 200_000
# Fresh rows bring new values about as often as real rows hold a value of their own.
MOST_NEW = 0.004
# When more rows than this are off the grid, counting them apart shows nothing that the whole table does not.
MOST_ROWS = 0.25


def off_grid(searches: Searches) -> Bools:
    points = searches.synthetic_points
    asked, found = points[:ASKED_ROWS], np.zeros(len(points), np.bool_)
    for position, known in searches.real.keep("grids", lambda: _grids(searches)).items():
        new = locate(asked[:, position], known) < 0
        if new.mean() <= MOST_ROWS:
            found[: len(asked)] |= new
    return found


def _grids(searches: Searches) -> dict[int, Floats]:
    """The values of each column of numbers or dates that has shown nearly all that it can hold."""
    sample, grids = searches.real.points[:KNOWN_ROWS], {}
    for position, axis in enumerate(searches.comparison.axes):
        if not axis.categorical:
            values, rows = np.unique(sample[:, position], return_counts=True)
            if np.count_nonzero(rows == 1) <= MOST_NEW * len(sample):
                grids[position] = values
    return grids
