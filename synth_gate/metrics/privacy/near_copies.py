"""Test the counts of close synthetic rows against chance."""

from collections.abc import Iterable, Iterator
from itertools import islice, product
from typing import NamedTuple

import numpy as np

from synth_gate.arrays import Floats, Ints, stream
from synth_gate.metrics.chance import beyond_chance, hits_to_show
from synth_gate.metrics.privacy.closeness import ISOLATION, RATIOS, VIEWS, Close, view
from synth_gate.metrics.privacy.searches import Searches
from synth_gate.space.neighbours import Index

# Per count. The counts overlap and each must be twice chance, so false alarms stay far below their sum.
ALPHA = 1e-4
DECOY_ALPHA = 1e-3
MOST_BLOCKS = 10
COUNTS = list(product(range(len(RATIOS)), range(len(ISOLATION))))


class Count(NamedTuple):
    """Of `asked` rows, `rows` lie close to `originals` real ones. `events` are close real pairs."""

    view: str
    ratio: int
    isolation: int
    asked: int
    rows: int
    originals: int
    events: float
    per_event: float

    @property
    def chance(self) -> float:
        return self.events * self.per_event

    @property
    def excess(self) -> float:
        return (self.rows - self.chance) / self.asked

    def beyond_chance(self) -> bool:
        return beyond_chance(self.originals, self.events, self.per_event, ALPHA)


class NearCopies:
    def __init__(self, searches: Searches) -> None:
        self._points, self._seed = searches.synthetic_points, searches.real.seed
        self._real_rows = len(searches.real.points) // searches.real.joined
        self._views = {name: view(searches.real, name, len(self._points)) for name in VIEWS}
        self._close = {name: seen.search(self._points) for name, seen in self._views.items()}
        self._counts = list(self._count(len(self._points)))
        self._among: dict[str, list[Close]] = {}
        self._decoys: dict[str, Close] = {}
        self._blocks: list[Index] = []

    def leaks(self) -> list[Count]:
        """The largest count of exact copies and the largest of near ones, of those that are leaks."""
        found = self._largest(count for count in self._counts if count.beyond_chance())
        # A much larger table comes close to most real rows by chance, so a part of it is tested too.
        if not found and len(self._points) > 1.5 * self._real_rows:
            found = self._largest(count for count in self._count(self._real_rows) if count.beyond_chance())
        return found or self._largest(count for count in self._counts if self._confirmed(count))

    def rows_to_show(self, probes: Floats) -> float:
        """How many synthetic rows like `probes` it takes for some count to be a leak; infinite if none do."""
        close, least = {name: seen.search(probes) for name, seen in self._views.items()}, np.inf
        for count in self._counts:
            if share := len(close[count.view].within(count.ratio, count.isolation).queries) / len(probes):
                hits = hits_to_show(count.events, count.per_event, ALPHA)
                least = min(least, (hits + 1.645 * (hits * (1 - share)) ** 0.5) / share)
        return least

    def _count(self, rows: int) -> Iterator[Count]:
        size = rows / self._real_rows
        for name, (ratio, isolation) in product(VIEWS, COUNTS):
            close, own = self._close[name], self._views[name].own
            originals = _originals(close, ratio, isolation, rows)
            twins = float(len(own.within(ratio, isolation).queries))
            if ratio:
                # A generator of smooth numbers comes near real rows where fresh rows would equal them.
                exact, expected = (
                    len(_originals(close, 0, isolation, rows)),
                    len(own.within(0, isolation).queries),
                )
                twins += max(0.0, expected - exact / size - 2 * (2 * expected + exact / size**2) ** 0.5)
            yield Count(
                name, ratio, isolation, rows, len(originals), len(np.unique(originals)), twins / 2, 2 * size
            )

    def _largest(self, counts: Iterable[Count]) -> list[Count]:
        ranked = sorted(counts, key=lambda count: -count.excess)
        kinds = [count for count in ranked if not count.ratio], [count for count in ranked if count.ratio]
        return [count for kind in kinds for count in islice(filter(self._beyond_decoys, kind), 1)]

    def _beyond_decoys(self, count: Count) -> bool:
        """Real rows that keep apart by design, as dates do, understate chance. Shuffled columns show it."""
        if count.view not in self._decoys:
            shuffled = stream(self._seed, "decoy points").permuted(self._points, axis=0)
            self._decoys[count.view] = self._views[count.view].search(shuffled)
        decoys = _originals(self._decoys[count.view], count.ratio, count.isolation, count.asked)
        return beyond_chance(count.originals, len(np.unique(decoys)), 1, DECOY_ALPHA)

    def _confirmed(self, count: Count) -> bool:
        """Whether the count is a leak once the synthetic rows' own close pairs also tell what chance does.

        The real rows alone cannot rule out rare twins, least of all against a much larger table.
        """
        size = min(len(self._points), self._real_rows)
        blocks = min(MOST_BLOCKS, len(self._points) // size)
        exposure = 1 + blocks * (size / self._real_rows) ** 2
        # If it is no leak without a single pair, there is no need to look for them.
        if not count.ratio or count.originals < 2 * count.chance:
            return False
        if not beyond_chance(count.originals, count.events, count.per_event / exposure, ALPHA):
            return False
        if count.view not in self._among:
            parts = (self._points[block * size :][:size] for block in range(blocks))
            self._blocks = self._blocks or [Index(part) for part in parts]
            self._among[count.view] = [self._views[count.view].search_among(index) for index in self._blocks]
        # Equal rows count too, since they would be close ones had the generator added noise.
        twins = sum(
            len(close.within(ratio, count.isolation).queries)
            for close, ratio in product(self._among[count.view], (0, count.ratio))
        )
        return beyond_chance(count.originals, count.events + twins / 2, count.per_event / exposure, ALPHA)


def _originals(close: Close, ratio: int, isolation: int, rows: int) -> Ints:
    kept = close.within(ratio, isolation)
    return kept.originals[kept.queries < rows]
