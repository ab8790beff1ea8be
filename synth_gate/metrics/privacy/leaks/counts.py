"""The statistics of the leak test: do synthetic people match real ones more often than chance explains?

Every match has a score, which says how unlikely it is by chance. A *cut* is a threshold on that score, and
matches are counted at several cuts. All counts share one false-alarm budget, by Bonferroni's rule.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import Literal, NamedTuple, get_args

import numpy as np

from synth_gate.arrays import Floats, Ints
from synth_gate.metrics.comparison import Comparison
from synth_gate.metrics.privacy.leaks.matches import Matched, Pairs
from synth_gate.stats.pvalues import excess_p_value

# The chance that anything in the leak test fails fresh data, however many tables and columns it has.
BUDGET = 0.005
Unit = Literal["rows", "near rows", "blocks", "histories", "values", "identifiers"]
UNIT_BUDGET = BUDGET / len(get_args(Unit))

CUTS = 60
# Where real rows are distinct by design, only the synthetic ones can estimate chance. They are more spread
# out, and so match one another less often than they match real rows, by up to about this share.
SPREAD_ALLOWANCE = 0.75
PEOPLE_AT_ONCE = 100_000
# A smaller population, most of whom are matched many times, counts as at most this many people.
FEW_PEOPLE = 60
# Above this, no budget makes a count significant, so the costly estimates of chance can be left out.
SCREENING_LEVEL = 0.02
# A leak of the size that a report calls visible stays this many standard deviations above the threshold.
POWER_MARGIN = 2.0


def level(comparison: Comparison, statistics: int) -> float:
    """The significance level of each of a unit's `statistics` in one table."""
    tables = max(1, sum(not side.config.public for side in comparison.context.real_tables))
    return UNIT_BUDGET / tables / max(1, statistics)


class Estimate(NamedTuple):
    """The hits that chance would make, per cut. `exposure` is the events observed per hit predicted."""

    hits: Floats
    exposure: float

    def at_least(self) -> Floats:
        return np.asarray(self.hits - 2 * np.sqrt(self.hits / self.exposure))

    def at_most(self) -> Floats:
        return np.asarray(self.hits + 3 * np.sqrt(self.hits / self.exposure))


@dataclass(frozen=True)
class Count:
    """Per cut, the real people who are matched, and what chance would do by three estimates.

    `real` matches each real person with the other real people, and `synthetic` does so for synthetic people.
    `decoys` counts matches with slightly altered real items, which nobody can have copied.
    `pairs` finds the hits. It holds on to large arrays, so only a count that may be significant has it.
    """

    cuts: Floats
    hits: Floats
    real: Estimate
    synthetic: Estimate
    decoys: Estimate | None = None
    gain: Floats | float = 1.0
    pairs: Callable[[], Pairs] | None = None

    def renumbered(self, change: Callable[[Pairs], Pairs]) -> "Count":
        """The same count, with its pairs in the rows of another table."""
        find = self.pairs
        return replace(self, pairs=lambda: change(find())) if find else self

    @property
    def exposure(self) -> float:
        return self.real.exposure + self.synthetic.exposure

    @property
    def chance(self) -> Floats:
        """The two tables' estimates pooled, or any one estimate that is clearly higher."""
        pooled = sum(side.hits * side.exposure for side in (self.real, self.synthetic)) / self.exposure
        floors = [each.at_least() for each in (self.real, self.synthetic, self.decoys) if each]
        floors[1] = floors[1] + SPREAD_ALLOWANCE * np.maximum(floors[1] - self.real.hits, 0)
        return np.asarray(reduce(np.maximum, floors, pooled))

    @property
    def p_values(self) -> Floats:
        return excess_p_value(self.hits, self.chance * self.exposure, 1 / self.exposure)

    @property
    def p_value(self) -> float:
        return float(self.p_values.min(initial=1))

    def excess(self, level: float) -> float:
        """The people who are matched beyond chance, at the significant cut that has most of them."""
        return float((self.hits - self.chance)[self.p_values < level].max(initial=0))

    def smallest_leak(self, probes: Floats, level: float, most: int) -> float:
        """How many copies that score like `probes` it would take to be significant 19 times in 20."""
        sizes = np.unique(np.geomspace(1, most, 120).round())[:, None]
        share = (probes[:, None] >= self.cuts).mean(axis=0) * self.gain
        # Hits that were found harmless are chance too, whichever estimate would have shown it.
        chance = np.maximum(self.chance, self.hits)
        # Even where none was seen, another sample can have a chance match.
        events = chance * self.exposure + 1
        spread = np.sqrt(sizes * share * (1 - share) + chance + chance / self.exposure)
        hits = np.maximum(chance + sizes * share - POWER_MARGIN * spread, 0)
        visible = (excess_p_value(hits, events, 1 / self.exposure) < level).any(axis=1)
        return float(sizes[visible].min(initial=np.inf))


@dataclass(frozen=True)
class Result:
    """One statistic's outcome. `people` is the excess, and 0 unless `p_value` is below `level`.

    A leak also has what it `matched`.
    """

    unit: str
    p_value: float
    level: float
    people: float
    columns: Sequence[str] = ()
    matched: Matched | None = None

    @staticmethod
    def of(
        unit: str, count: Count, level: float, columns: Sequence[str] = (), share: float = 1.0
    ) -> "Result":
        """`share` is the part of the synthetic table that was counted."""
        excess, matched = count.excess(level), None
        if excess and count.pairs:
            matched = Matched(count.pairs, count.cuts, count.hits, count.chance)
        return Result(unit, count.p_value, level, excess / share, columns, matched)


def cuts_for(hits: Floats, probes: Floats | None = None) -> Floats:
    """Falling scores: those of the hits, ever more sparsely, and the deciles of any `probes`."""
    ranks = np.geomspace(1, len(hits), CUTS).astype(np.int64) if len(hits) else np.zeros(0, np.int64)
    known = np.zeros(0) if probes is None else probes[np.isfinite(probes)]
    deciles = np.quantile(known, np.linspace(0, 0.9, 10), method="lower") if len(known) else known
    return np.unique(np.concatenate([np.sort(hits)[-ranks], deciles]))[::-1]


class MatchCounter:
    """Adds up matches per cut, by person. It is made from the hits, which it holds in `hits`.

    One person's matches are not independent. So a person counts at most once or, where most people are
    matched many times, at most as often as the median person. `gain` is what one more hit would add.
    """

    def __init__(
        self, cuts: Floats, scores: Floats, weights: Floats | float, people: Ints | None, population: int
    ) -> None:
        self._cuts, self._cap, self._scale = cuts, np.ones(len(cuts)), np.ones(len(cuts))
        self.gain: Floats | float = 1.0
        if people is not None and len(scores):
            counts = np.concatenate(list(self._per_person(scores, weights, people)))
            if (median := len(counts) - population // 2 - 1) >= 0:
                self._cap = np.maximum(np.partition(counts, median, axis=0)[median], 1)
            self._scale = np.minimum(max(FEW_PEOPLE, population) / (population * self._cap), 1)
            self.gain = self._scale * (1 - (counts >= self._cap).sum(axis=0) / population)
        self.hits = self.of(scores, weights, people)

    def of(self, scores: Floats, weights: Floats | float, people: Ints | None, size: float = 1.0) -> Floats:
        """Each match stands for `size` hits, and a person's may then add up to that much more."""
        if people is None:
            weights = np.broadcast_to(np.float64(weights), scores.shape)
            sums = size * np.bincount(np.searchsorted(-self._cuts, -scores), weights, len(self._cuts) + 1)
            return np.asarray(np.cumsum(sums)[:-1] * self._scale)
        total = np.zeros(len(self._cuts))
        for counts in self._per_person(scores, weights, people):
            total += np.minimum(size * counts, self._cap * max(1.0, size)).sum(axis=0)
        return np.asarray(total * self._scale)

    def _per_person(self, scores: Floats, weights: Floats | float, people: Ints) -> Iterator[Floats]:
        """People × cuts, some people at a time."""
        whose, width = np.unique(people, return_inverse=True)[1], len(self._cuts) + 1
        cells, weights = (
            whose * width + np.searchsorted(-self._cuts, -scores),
            np.broadcast_to(weights, scores.shape),
        )
        for first in range(0, int(whose.max(initial=-1)) + 1, PEOPLE_AT_ONCE):
            part, rows = (
                whose // PEOPLE_AT_ONCE == first // PEOPLE_AT_ONCE,
                min(PEOPLE_AT_ONCE, whose.max() + 1 - first),
            )
            sums = np.bincount(cells[part] - first * width, weights[part], rows * width)
            yield sums.reshape(rows, width).cumsum(axis=1, dtype=np.float32)[:, :-1]
