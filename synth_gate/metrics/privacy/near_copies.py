"""Test the counts of close synthetic rows against chance."""

from collections.abc import Iterable, Iterator
from itertools import islice, product
from typing import NamedTuple

import numpy as np

from synth_gate.arrays import Bools, Floats, stream
from synth_gate.metrics.chance import beyond_chance, hits_to_show, shortfall
from synth_gate.metrics.privacy.closeness import VIEWS, Close, Cut, cuts, view
from synth_gate.metrics.privacy.off_grid import off_grid
from synth_gate.metrics.privacy.searches import Searches
from synth_gate.space.neighbours import Index

# Per count. The counts overlap and each must be twice chance, so false alarms stay far below their sum.
ALPHA = 1e-4
DECOY_ALPHA = 1e-3
MOST_BLOCKS = 10
# A generator that is blind to single rows meets real ones no more often than the two tables meet themselves.
TIMES_BOTH_TABLES = 1.4


class Count(NamedTuple):
    """Of `asked` rows, `rows` lie close to `originals` real ones. `events` are close real pairs.

    `excess` is the rows beyond chance, as a share of the synthetic rows that the asked ones stand for.
    """

    view: str
    cut: Cut
    off_grid: bool
    asked: int
    rows: int
    originals: int
    events: float
    per_event: float
    excess: float

    @property
    def chance(self) -> float:
        return self.events * self.per_event

    @property
    def times(self) -> float:
        """How many times chance it must be, once the synthetic rows have a say in what chance is."""
        return 2 if self.cut.ratio else TIMES_BOTH_TABLES

    def beyond_chance(self) -> bool:
        return beyond_chance(self.originals, self.events, self.per_event, ALPHA)


class NearCopies:
    def __init__(self, searches: Searches) -> None:
        self._searches, self._points = searches, searches.synthetic_points
        self._real_rows = len(searches.real.points) // searches.real.joined
        self._views = {name: view(searches.real, name, len(self._points)) for name in VIEWS}
        self._close = self._search(self._points)
        self._counts = list(self._count(np.ones(len(self._points), np.bool_)))
        self._among: dict[str, list[Close]] = {}
        self._decoys: dict[str, Close] = {}
        self._blocks: list[Index] = []
        self._block_rows = min(len(self._points), self._real_rows)
        self._block_count = min(MOST_BLOCKS, len(self._points) // self._block_rows)

    def leaks(self) -> list[Count]:
        """The largest count of exact copies and the largest of near ones, of those that are leaks."""
        found = self._largest(filter(Count.beyond_chance, self._counts))
        # A much larger table comes close to most real rows by chance, so a part of it is tested too.
        if not found and len(self._points) > 1.5 * self._real_rows:
            part = self._count(np.arange(len(self._points)) < self._real_rows)
            found = self._largest(filter(Count.beyond_chance, part))
        found = found or self._largest(filter(self._confirmed, self._counts))
        return found or self._largest(filter(Count.beyond_chance, self._count_off_grid()))

    def rows_to_show(self, probes: Floats) -> float:
        """How many synthetic rows like `probes` it takes for some count to be a leak; infinite if none do."""
        close, least = self._search(probes), np.inf
        for count in self._counts:
            if share := close[count.view].rows(count.cut) / len(probes):
                hits = hits_to_show(count.events, count.per_event, ALPHA)
                least = min(least, (hits + 1.645 * (hits * (1 - share)) ** 0.5) / share)
        return least

    def _search(self, points: Floats) -> dict[str, Close]:
        return {name: seen.search(self._searches.real, points) for name, seen in self._views.items()}

    def _count(self, asked: Bools, views: Iterable[str] = VIEWS) -> Iterator[Count]:
        total = int(np.count_nonzero(asked))
        size = total / self._real_rows
        for name in views:
            close, own = self._close[name].where(asked[self._close[name].queries]), self._views[name].own
            for cut in cuts(name):
                rows, twins = close.rows(cut), float(own.rows(cut))
                if cut.ratio:
                    # A generator of smooth numbers comes near real rows where fresh rows would equal them.
                    equal = Cut(0, cut.isolation)
                    twins += shortfall(own.rows(equal), close.rows(equal), size)
                excess = (rows - twins * size) / total
                yield Count(name, cut, False, total, rows, close.real_rows(cut), twins / 2, 2 * size, excess)

    def _count_off_grid(self) -> Iterator[Count]:
        """Noise leaves values that real columns never hold. Few rows have those, so few match by chance."""
        asked = off_grid(self._searches)
        for count in self._count(asked, VIEWS[:1]) if asked.any() else ():
            if count.cut.isolation:
                yield count._replace(off_grid=True, excess=count.excess * float(asked.mean()))

    def _largest(self, counts: Iterable[Count]) -> list[Count]:
        ranked = sorted(counts, key=lambda count: -count.excess)
        kinds = ([count for count in ranked if bool(count.cut.ratio) == near] for near in (False, True))
        return [count for kind in kinds for count in islice(filter(self._beyond_decoys, kind), 1)]

    def _beyond_decoys(self, count: Count) -> bool:
        """Real rows that keep apart by design, as dates do, understate chance. Shuffled columns show it."""
        if count.view not in self._decoys:
            shuffled = stream(self._searches.real.seed, "decoy points").permuted(self._points, axis=0)
            self._decoys[count.view] = self._views[count.view].search(self._searches.real, shuffled)
        decoys = self._decoys[count.view]
        met = decoys.where(decoys.queries < count.asked).real_rows(count.cut)
        return beyond_chance(count.originals, met, 1, DECOY_ALPHA, count.times) and self._beyond_design(count)

    def _beyond_design(self, count: Count) -> bool:
        """Under a natural key, chance is how often synthetic rows near no real one meet each other."""
        # A near row may be one step off in its key.
        share = count.rows / count.asked / (2 if count.cut.ratio else 1)
        if not self._searches.real.meets_by_key(self._points, share):
            return True
        close, own = self._close[count.view], self._among_themselves(count.view)[0]
        own = own.where(~np.isin(own.queries, close.queries[close.takes(count.cut)]))
        per_event = 2 * count.asked * self._real_rows / self._block_rows**2
        return beyond_chance(count.originals, own.rows(count.cut) / 2, per_event, 1.0)

    def _among_themselves(self, name: str) -> list[Close]:
        """What the synthetic rows do to one another, in blocks no larger than the real table."""
        if name not in self._among:
            starts = np.arange(self._block_count) * self._block_rows
            self._blocks = self._blocks or [Index(self._points[at:][: self._block_rows]) for at in starts]
            self._among[name] = [self._views[name].search_among(index) for index in self._blocks]
        return self._among[name]

    def _confirmed(self, count: Count) -> bool:
        """Whether the count is a leak once the synthetic rows' own close pairs also tell what chance does.

        The real rows alone cannot rule out rare twins, least of all against a much larger table.
        """
        exposure = 1 + self._block_count * (self._block_rows / self._real_rows) ** 2
        # If it is no leak without a single pair, there is no need to look for them.
        times, per_event = count.times, count.per_event / exposure
        if count.originals < times * count.chance:
            return False
        if not beyond_chance(count.originals, count.events, per_event, ALPHA, times):
            return False
        # Equal rows count too, since they would be close ones had the generator added noise.
        both = {count.cut, Cut(0, count.cut.isolation)}
        twins = sum(close.rows(cut) for close, cut in product(self._among_themselves(count.view), both))
        return beyond_chance(count.originals, count.events + twins / 2, per_event, ALPHA, times)
