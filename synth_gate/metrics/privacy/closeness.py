"""Count the rows that lie much nearer to one real row than to any other, under three views of distance."""

from typing import NamedTuple

import numpy as np

from synth_gate.arrays import Floats, Ints
from synth_gate.metrics.privacy.real_rows import RealRows
from synth_gate.metrics.privacy.searches import nearest_ratio
from synth_gate.space.neighbours import AT_HOME, REACHES, Found, Index
from synth_gate.tables.kinds import RARE_BELOW

# A count takes the rows whose nearest real row is at most this fraction as far as the second nearest...
RATIOS = np.array([0, 0.03, 0.1, 0.2, 0.35, 0.5])
# ...and nearer by more than this percentile of the real rows' own second distances. That real row is then at
# least so isolated, whatever noise the synthetic one carries.
ISOLATION = np.array([0, 25, 50, 75, 90, 99])
# Each column's cap per unit of its entropy. Changed cells blunt the plain distance, in which a common flag
# weighs as much as a birth date. The first cap forgives close numbers, and the second does not.
CAP_PER_NAT = {"close_cells": 0.01, "equal_cells": 1e-9}
VIEWS = ("distance", *CAP_PER_NAT)
ENTROPY_ROWS = 20_000
# Cell comparisons that one view may spend before it narrows its reach.
CELLS = 7e9


class Close(NamedTuple):
    """Rows that fall in some count: the first ratio and last isolation that take each, and its real row."""

    ratio: Ints
    isolation: Ints
    queries: Ints
    originals: Ints

    def within(self, ratio: int, isolation: int) -> "Close":
        """One count's rows. Exact matches have the first ratio to themselves."""
        kept = (self.ratio <= ratio) & (self.ratio >= min(1, ratio)) & (self.isolation >= isolation)
        return Close(*(field[kept] for field in self))


class View:
    """One distance, searched with one effort, and `own`: what the real rows do to one another under it."""

    def __init__(self, real: RealRows, caps: Floats | None, reach: float) -> None:
        self._index, self._counts = real.distinct
        self._caps, self._reach = caps, reach
        rows = np.arange(len(self._index))
        found = self._index.nearest_others(rows, 2, caps, reach)
        apart = found.distances[np.isfinite(found.distances[:, 1]), 1]
        # Distances tie often, and rounding must not part them.
        self._floors = 0.999 * np.percentile(apart, ISOLATION[1:]) if len(apart) else np.zeros(0)
        # Left out in turn, each row of a repeated few meets the rest at 0, and their neighbour comes second.
        twins = np.repeat(rows, np.where((self._counts > 1) & (self._counts <= RARE_BELOW), self._counts, 0))
        exact = Close(np.zeros_like(twins), self._isolation(found.distances[twins, 0]), twins, twins)
        near = self._close(found, self._counts)
        alone = self._counts[near.queries] == 1
        self.own = Close(
            *(np.append(first, second[alone]) for first, second in zip(exact, near, strict=True))
        )

    def search(self, points: Floats) -> Close:
        return self._close(self._index.nearest(points, 2, self._caps, self._reach), self._counts)

    def search_among(self, index: Index) -> Close:
        """What another table's rows do to one another."""
        found = index.nearest_others(np.arange(len(index)), 2, self._caps, self._reach)
        return self._close(found, np.ones(len(index), np.int32))

    def _isolation(self, distances: Floats) -> Ints:
        return np.searchsorted(self._floors, distances, "right")

    def _close(self, found: Found, counts: Ints) -> Close:
        ratios = nearest_ratio(found.distances)
        queries = np.flatnonzero(ratios <= RATIOS[-1])
        queries = queries[counts[found.rows[queries, 0]] < RARE_BELOW]
        isolation = self._isolation(found.distances[queries, 1] - found.distances[queries, 0])
        return Close(np.searchsorted(RATIOS, ratios[queries]), isolation, queries, found.rows[queries, 0])


def view(real: RealRows, name: str, synthetic_rows: int) -> View:
    """Every row is searched: as widely as the budget allows, and in a large table only in its own leaf."""
    index = real.distinct[0]

    def make() -> View:
        caps = (
            CAP_PER_NAT[name] * real.keep("entropies", lambda: _entropies(real.points))
            if name in CAP_PER_NAT
            else None
        )
        reach = index.affordable_reach(index.points, len(index) + synthetic_rows, 3, CELLS, caps, RATIOS[-1])
        return View(real, caps, AT_HOME if reach == REACHES[-1] else reach)

    return real.keep((name, synthetic_rows), make)


def _entropies(points: Floats) -> Floats:
    sample = points[:ENTROPY_ROWS]
    shares = [np.unique(column, return_counts=True)[1] / len(sample) for column in sample.T]
    return np.array([-(share * np.log(share)).sum() for share in shares])
