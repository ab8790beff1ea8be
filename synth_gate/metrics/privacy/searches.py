"""What the privacy metrics share about one synthetic table."""

from functools import cached_property

import numpy as np

from synth_gate.arrays import Floats
from synth_gate.metrics.comparison import Comparison
from synth_gate.metrics.privacy.real_rows import RealRows
from synth_gate.space.neighbours import Index


class Searches:
    def __init__(self, comparison: Comparison) -> None:
        self.comparison, self.real = comparison, RealRows(comparison)

    @cached_property
    def synthetic_points(self) -> Floats:
        return self.real.region.select(self.comparison.synthetic).points

    @cached_property
    def synthetic(self) -> Index:
        return Index(self.synthetic_points)


def nearest_ratio(distances: Floats) -> Floats:
    """Nearest over second-nearest distance. Two rows that are equally near, even at 0, give 1."""
    first, second = distances[:, 0], distances[:, 1]
    return np.divide(first, second, out=np.ones(len(first)), where=(second > 0) & np.isfinite(second))
