"""A copy of a narrow table with one column redrawn, where the other columns are too few to look like one."""

import numpy as np

from synth_gate.arrays import hash_rows
from synth_gate.metrics.comparison import Comparison
from synth_gate.metrics.repeats import ITEMS_TO_SHOW_A_COPY, Overlap, mirrored
from synth_gate.tables.kinds import RARE_BELOW

# With more columns or rows than these, such a copy has enough rare rows to show among the near copies.
MOST_COLUMNS, MOST_ROWS = 6, 200_000


def share_copied(comparison: Comparison) -> float:
    """The share of synthetic rows that, with one column left out, repeat rare real rows count for count."""
    tables, columns = (comparison.real, comparison.synthetic), comparison.varying
    if not 3 <= len(columns) <= MOST_COLUMNS or max(map(len, tables)) > MOST_ROWS:
        return 0.0
    shares = [0.0]
    for hidden in columns:
        real, synthetic = (
            np.unique(hash_rows(table.values[columns[columns != hidden]]), return_counts=True)
            for table in tables
        )
        overlap = Overlap.of(*real, *synthetic)
        rare = overlap.real < RARE_BELOW
        # Rows that all stand equally often are a design, such as shops by days, which a generator may keep.
        unusual = np.count_nonzero(rare) - np.bincount(overlap.real[rare], minlength=1).max()
        if unusual >= ITEMS_TO_SHOW_A_COPY and mirrored(overlap.real, overlap.found):
            shares.append(float(overlap.found[rare].sum() / len(comparison.synthetic)))
    return max(shares)
