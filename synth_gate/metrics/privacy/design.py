"""Whether real rows keep apart by design, as in a table of one row per shop and day.

Such rows never meet one another, while a generator's rows meet them, and each other, by chance.
"""

from itertools import chain, combinations

import numpy as np

from synth_gate.arrays import Floats, hash_rows

MOST_ROWS = 50_000
# The first columns that repeat are tried, in pairs and in triples.
IN_PAIRS, IN_TRIPLES = 60, 16
# Where chance would make this many pairs of rows meet, fewer than two is no accident.
MEETINGS = 30


def natural_key(points: Floats) -> list[int]:
    """Its columns, or none. `points` are rows in random order, repeated ones included."""
    columns = points[:MOST_ROWS].T
    rows = columns.shape[1]
    agreement: dict[int, float] = {}
    for at, column in enumerate(columns):
        values, counts = np.unique(column, return_counts=True)
        # Where values lie one step apart, as days do, chance would make half as many equal.
        if len(values) == rows > 1 and (np.diff(values) < 1.5 * np.diff(values).min()).sum() >= 2 * MEETINGS:
            return [at]
        if 1 < len(counts) < rows and len(agreement) < IN_PAIRS:
            agreement[at] = float(counts @ (counts - 1)) / (rows * (rows - 1))
    for key in chain(combinations(agreement, 2), combinations(list(agreement)[:IN_TRIPLES], 3)):
        enough = int((2 * MEETINGS / np.prod([agreement[at] for at in key])) ** 0.5) + 2
        if enough <= rows and len(np.unique(hash_rows(columns[list(key), :enough]))) >= enough - 1:
            return list(key)
    return []
