"""Leak searches. They sample the rows that they ask about, and search the whole other table."""

from functools import cached_property

import numpy as np

from synth_gate.metrics.chance import replayed
from synth_gate.metrics.comparison import Comparison
from synth_gate.space.arrays import Floats, Ints, hash_rows, locate
from synth_gate.space.encoding import Encoded
from synth_gate.space.neighbours import Found, Index

# A leak search asks about this many times the sample size.
ASKED_PER_SAMPLE = 5


class Searches:
    """Identical real rows count once here, because twins would hide a copy behind a ratio of 0/0."""

    def __init__(self, comparison: Comparison) -> None:
        self._comparison = comparison
        self.asked = ASKED_PER_SAMPLE * comparison.sample_size
        self.hashes, self._first, self.counts = np.unique(
            comparison.real.hashes, return_index=True, return_counts=True
        )

    @cached_property
    def distinct(self) -> Index:
        """The distinct real rows, in the order of `hashes`."""
        return Index(self._comparison.real.points[self._first])

    @cached_property
    def asked_distinct(self) -> Ints:
        """A sample of the rows of `distinct`."""
        return self._comparison.rng("asked").permutation(len(self.hashes))[: self.asked]

    @cached_property
    def among_distinct(self) -> Found:
        return self.distinct.nearest_others(self.asked_distinct, 2)

    @cached_property
    def real(self) -> Index:
        return Index(self._comparison.real.points)

    @cached_property
    def synthetic(self) -> Index:
        return Index(self._comparison.synthetic.points)

    def match(self, table: Encoded) -> Ints:
        """Per row of `table`, the distinct real row that it equals, or -1."""
        return locate(table.hashes, self.hashes)

    def exact_copies(self, table: Encoded, alpha: float) -> float:
        """How many rare real rows stand in `table` beyond chance."""
        hit = np.isin(self.hashes, table.hashes)
        if not hit.any():
            return 0.0
        # Columns drawn one by one show how often rows meet only because few combinations exist.
        rng = self._comparison.rng("decoy rows")
        decoy = hash_rows(np.stack([rng.choice(column, len(column)) for column in table.values]))
        decoy_hit = np.isin(self.hashes, decoy).astype(np.float64)
        return replayed(self.counts, hit, decoy_hit, len(table) / len(self._comparison.real), alpha)


def nearest_ratio(distances: Floats) -> Floats:
    """Nearest over second-nearest distance. Two rows that are equally near, even at 0, give 1."""
    first, second = distances[:, 0], distances[:, 1]
    return np.divide(first, second, out=np.ones(len(first)), where=(second > 0) & np.isfinite(second))
