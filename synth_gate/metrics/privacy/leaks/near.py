"""Count the real people who have a synthetic point much nearer to them than to anyone else."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from synth_gate.arrays import Bools, Floats, Ints, sorted_distinct
from synth_gate.metrics.privacy.leaks.counts import (
    SCREENING_LEVEL,
    UNIT_BUDGET,
    Count,
    Estimate,
    MatchCounter,
    cuts_for,
)
from synth_gate.metrics.privacy.leaks.matches import Pairs
from synth_gate.space.encoding import NULL_POINT
from synth_gate.space.neighbours import AT_HOME, REACHES, Found, Index

# A point matches its nearest real one when that is at most this fraction as far as the second nearest.
RATIO = 0.5
SCORES = 3
# The scores of a search share their budget, so no count is tested at a higher level.
LARGEST_LEVEL = UNIT_BUDGET / SCORES
# Cell comparisons that one search may spend before it narrows its reach.
CELLS = 7e9
MOST_PARTS = 10


class Matches(NamedTuple):
    """The `queries` that match, the `people` whom they match, and scores × matches."""

    queries: Ints
    people: Ints
    scores: Floats

    def where(self, kept: Bools) -> "Matches":
        return Matches(self.queries[kept], self.people[kept], self.scores[:, kept])

    def per_query(self, queries: int) -> Floats:
        scores = np.full((SCORES, queries), -np.inf)
        scores[:, self.queries] = self.scores
        return scores


class SearchPlan(NamedTuple):
    """A distance (`caps`) and a search effort (`reach`), with the real points' `own` matches under them."""

    caps: Floats | None
    reach: float
    own: Matches

    @staticmethod
    def of(real: Index, caps: Floats | None, queries: int) -> "SearchPlan":
        """Every point is searched: as widely as the budget allows, and in a large table in its own leaf."""
        reach = real.affordable_reach(real.points, len(real) + queries, 3, CELLS, caps, RATIO)
        reach = AT_HOME if reach == REACHES[-1] else reach
        return SearchPlan(caps, reach, _among(real, caps, reach))

    def search(self, real: Index, points: Floats) -> Matches:
        return _matches(real, points, real.nearest(points, 2, self.caps, self.reach))


class Rescheduled(NamedTuple):
    """The synthetic `points` with only an evenly spread `column` shuffled."""

    points: Floats
    column: int


class NearSearch:
    """Synthetic `points` against the `real` ones. No point equals another of its person, or a real one."""

    def __init__(
        self,
        real: Index,
        plan: SearchPlan,
        points: Floats,
        people: Ints | None,
        rng: np.random.Generator,
        rescheduled: Rescheduled | None = None,
    ) -> None:
        self._rescheduled = rescheduled
        self._real, self._plan, self._points, self._people, self._rng = real, plan, points, people, rng
        self._population = len(real) if real.people is None else len(sorted_distinct(real.people))
        self._found = plan.search(real, points)
        # The synthetic points are matched with one another in parts as large as the real table.
        self._part = min(len(points), len(real))
        self._parts = min(MOST_PARTS, len(points) // self._part)

    def counts(self, asked: Bools, size: float, probes: Floats | None = None) -> Iterator[Count]:
        """A count per score, of the points that are `asked`. They are `size` times the real ones."""
        found, own = self._found.where(asked[self._found.queries]), self._plan.own
        exposure = self._parts * (self._part / len(self._real)) ** 2 / (2 * size)
        for score in range(SCORES):
            cuts = cuts_for(found.scores[score], None if probes is None else probes[score])
            counter = MatchCounter(cuts, found.scores[score], 1.0, found.people, self._population)
            real = Estimate(counter.of(own.scores[score], 1.0, own.people, size), 1 / (2 * size))
            # Until it is searched, the synthetic table is taken to agree with the real one.
            count = Count(cuts, counter.hits, real, Estimate(real.hits, exposure), gain=counter.gain)
            if _may_be_significant(count):
                among = self._matches_among_synthetic(counter, score, 1 / (2 * exposure))
                count = replace(count, synthetic=Estimate(among, exposure))
            # Decoys can only raise the estimate of chance.
            if count.p_value < LARGEST_LEVEL:
                ways = (way.where(asked[way.queries]) for way in self._decoys)
                by_decoys = np.max([counter.of(way.scores[score], 1.0, way.people) for way in ways], axis=0)
                count = replace(
                    count, decoys=Estimate(by_decoys, 1), pairs=partial(self._pairs, found, score)
                )
            yield count

    def _pairs(self, found: Matches, score: int) -> Pairs:
        """Matches keep only the real person, so the real point is searched for again."""
        nearest = self._real.nearest(self._points[found.queries], 2, self._plan.caps, self._plan.reach)
        return Pairs(found.queries, nearest.rows[:, 0], found.scores[score])

    def _matches_among_synthetic(self, counter: MatchCounter, score: int, weight: float) -> Floats:
        """Noisy copies of one real point match one another too, so points that are hits are left out."""
        as_hits, met = self._found.per_query(len(self._points))[score], np.zeros(1)
        for number, part in enumerate(self._among):
            both = np.minimum(part.scores[score], as_hits[number * self._part + part.queries])
            met = (
                met
                + counter.of(part.scores[score], 1.0, part.people, weight)
                - counter.of(both, 1.0, part.people, weight)
            )
        return met.clip(min=0)

    @cached_property
    def _among(self) -> list[Matches]:
        parts = (slice(at * self._part, (at + 1) * self._part) for at in range(self._parts))
        indexes = (Index(self._points[p], None if self._people is None else self._people[p]) for p in parts)
        return [_among(index, self._plan.caps, self._plan.reach) for index in indexes]

    @cached_property
    def _decoys(self) -> list[Matches]:
        """With each column shuffled, the points copy nobody and still lie where their values can."""
        real, plan = self._real, self._plan
        ways = [plan.search(real, _with_columns_shuffled(self._points, self._rng))]
        if self._rescheduled:
            points, column = self._rescheduled
            found = real.nearest(points, 2, plan.caps, plan.reach)
            # A copy still matches its original on the other columns, so only a match on this one is chance.
            cells = points[:, column]
            agrees = (cells == real.points[found.rows[:, 0], column]) & (cells < NULL_POINT)
            matches = _matches(real, points, found)
            ways.append(matches.where(agrees[matches.queries]))
        return ways


def _may_be_significant(count: Count) -> bool:
    """Whether a search among the synthetic points could matter. At the least, it would find no match."""
    lowered = 0.75 * count.real.hits
    real, synthetic = (side._replace(hits=lowered) for side in (count.real, count.synthetic))
    return (
        replace(count, real=real, synthetic=synthetic).p_value <= SCREENING_LEVEL
        and replace(count, synthetic=synthetic._replace(hits=0 * lowered)).p_value < LARGEST_LEVEL
    )


def _with_columns_shuffled(points: Floats, rng: np.random.Generator) -> Floats:
    """As `rng.permuted` does, which swaps cells one by one across the whole matrix."""
    columns = points.T.copy()
    for column in columns:
        column[:] = column[rng.permutation(len(column))]
    return np.ascontiguousarray(columns.T)


def _among(index: Index, caps: Floats | None, reach: float) -> Matches:
    return _matches(index, index.points, index.nearest_others(np.arange(len(index)), 2, caps, reach))


def _matches(index: Index, points: Floats, found: Found) -> Matches:
    """Three scores per match, from its lead: the second-nearest distance minus the nearest.

    The lead itself is high for copies of isolated people. The lead over the distance is high for close
    copies. The lead over the largest difference in a cell is high for a little noise in every cell, whereas
    real neighbours agree in most cells and differ clearly in one.
    """
    first, second = found.distances.T
    queries = np.flatnonzero((first <= RATIO * second) & (first > 0) & np.isfinite(second))
    rows, lead = found.rows[queries, 0], (second[queries] - first[queries]).astype(np.float64)
    worst = np.abs(points[queries] - index.points[rows]).max(axis=1, initial=0).clip(max=1)
    scores = np.stack([lead, lead / first[queries], lead / worst])
    # Scores tie often, and rounding must not part them.
    rounded = np.log(scores).round(3)
    return Matches(queries, rows if index.people is None else index.people[rows], rounded)
