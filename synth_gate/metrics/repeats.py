"""Whether rare real items, be they rows or values, come back in another table more often than chance allows.

Items seen k times recur in fresh rows at the rate (k + 1) × items seen k + 1 times (Good and Turing). Decoys
guard against that rate being too low by design, as in a numbering or a grid: they are look-alikes that the
other table cannot have copied.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import special

from synth_gate.arrays import Ints, locate
from synth_gate.metrics.chance import LEAK_ALPHA, beyond_chance, hits_to_show
from synth_gate.tables.kinds import RARE_BELOW

# Fewer counts than this can share a factor by accident.
ITEMS_TO_SHOW_A_JOIN = 20
# Chance gives 19 of this many items their very count less than once in a million times.
ITEMS_TO_SHOW_A_COPY = 20


class Overlap(NamedTuple):
    """Rows per distinct item: real items in the real table and in the other, and the other's own items."""

    real: Ints
    found: Ints
    novel: Ints

    @staticmethod
    def of(items: NDArray[Any], counts: Ints, others: NDArray[Any], rows: Ints) -> "Overlap":
        """From each table's sorted distinct items and their rows."""
        at, found = locate(others, items), np.zeros(len(items), np.int32)
        found[at[at >= 0]] = rows[at >= 0]
        return Overlap(counts, found, rows[at < 0])


def common_factor(counts: Ints) -> int:
    """How often a join has repeated every row, if one has."""
    if len(counts) < ITEMS_TO_SHOW_A_JOIN or counts.min() == 1:
        return 1
    return int(np.gcd.reduce(counts))


def mirrored(real: Ints, found: Ints) -> float:
    """The excess if nearly every rare item stands exactly as often, as in a whole copy; otherwise 0.

    Whatever an item's frequency, chance gives it that very count at most 1 time in e.
    """
    rare = real < RARE_BELOW
    items, same = np.count_nonzero(rare), np.count_nonzero(rare & (found == real))
    return float(same - items / np.e) if items >= ITEMS_TO_SHOW_A_COPY and same >= 0.95 * items else 0.0


def replayed(
    overlap: Overlap, decoys: Callable[[], list[Ints]], alpha: float = LEAK_ALPHA, *, by_design: bool = False
) -> float:
    """How many rare real items recur beyond chance; 0 when chance explains them.

    `decoys` gives arrays like `overlap.found`. It is called only when the count alone looks like a leak.
    Where real items are unique `by_design`, chance is how often the other table's new items meet each other.
    """
    if not overlap.found.any():
        return 0.0
    test = _Test(overlap, by_design)
    if not test.excess([], alpha):
        return 0.0
    return test.excess([decoy / np.float32(test.repeats) for decoy in decoys()], alpha)


def replays_to_show(overlap: Overlap, alpha: float = LEAK_ALPHA) -> float:
    """How many real items that stand once would have to be copied for `replayed` to tell."""
    test = _Test(overlap)
    return min(hits_to_show(test.seen[2], 2 * test.ratio, alpha), hits_to_show(*test.pooled(0), alpha))


class _Test:
    def __init__(self, overlap: Overlap, by_design: bool = False) -> None:
        # A larger factor is more likely a balanced design, whose items are common and not rare.
        joined = common_factor(overlap.real)
        self.real = overlap.real // joined if 1 < joined < RARE_BELOW else overlap.real
        self.repeats = common_factor(np.concatenate([overlap.found[overlap.found > 0], overlap.novel]))
        self.found = overlap.found // self.repeats
        self.own_pairs = np.count_nonzero(overlap.novel == 2 * self.repeats)
        self.ratio = float((self.found.sum() + overlap.novel.sum() / self.repeats) / self.real.sum())
        self.seen = np.bincount(self.real.clip(max=RARE_BELOW + 1), minlength=RARE_BELOW + 2).tolist()
        self.fewest_pairs = self.own_pairs / self.ratio**2 if by_design else 0.0

    def pooled(self, decoy_events: float) -> tuple[float, float]:
        """Events and hits per event when the other table's own pairs also tell how often items meet.

        Of the items that stand twice in two fair samples, n² : 2nm : m² do so in the first, in both and in
        the second. This keeps a large table from diluting a small leak.
        """
        exposure = 1 + self.ratio**2
        return max(self.seen[2] + float(self.own_pairs), decoy_events * exposure), 2 * self.ratio / exposure

    def excess(self, decoys: list[Any], alpha: float) -> float:
        # A much larger table meets most items by chance, so a part as large as the real one is tested too.
        shares = (1.0, 1 / self.ratio) if self.ratio > 1.5 else (1.0,)
        classes = [times for times in range(1, RARE_BELOW) if self.seen[times]]
        counted = max(
            sum(self._of_class(times, share, decoys, alpha) for times in classes) for share in shares
        )
        return max(counted, self._mirrored(decoys))

    def _mirrored(self, decoys: list[Any]) -> float:
        if not (excess := mirrored(self.real, self.found)):
            return 0.0
        rare = self.real < RARE_BELOW
        by_design = sum(float((decoy[rare] == self.real[rare]).mean()) for decoy in decoys) / max(
            1, len(decoys)
        )
        return excess if by_design < 0.5 else 0.0

    def _of_class(self, times: int, share: float, decoys: list[Any], alpha: float) -> float:
        """The excess among items seen `times` times, in a random `share` of the other table."""
        members, items = self.real == times, self.seen[times]

        def met(rows: Any) -> float:
            return float((1 - (1 - share) ** rows[members & (rows > 0)].astype(np.float64)).sum())

        hits, decoy_hits = met(self.found), sum(map(met, decoys)) / max(1, len(decoys))
        per_event = (times + 1) * self.ratio * share
        events = max(self.seen[times + 1], decoy_hits / per_event, self.fewest_pairs * (times == 1))
        # A whole copy of a narrow table stays under twice chance, but hardly any rare item is missing.
        most_events = events + 3 * events**0.5 + 3
        missing = min(items * np.exp(-per_event * most_events / items), items - decoy_hits)
        leak = items - hits < 0.1 * missing and special.pdtr(items - hits, missing) < alpha / 100
        leak = leak or beyond_chance(hits, events, per_event, alpha)
        if not leak and times == 1 and share == 1 and hits >= 2 * events * per_event:
            once = float(np.count_nonzero(self.found[members] == 1))
            leak = beyond_chance(once, *self.pooled(decoy_hits / per_event), alpha)
        return max(0.0, hits - items * (1 - np.exp(-per_event * events / items))) if leak else 0.0
