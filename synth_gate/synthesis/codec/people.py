"""Rows of a flat table that are probably one person's, though no relationship says so."""

from collections.abc import Mapping

import numpy as np
import polars as pl

from synth_gate.arrays import Ints
from synth_gate.model.config import Kind
from synth_gate.tables.kinds import MEASURED

MIN_PEOPLE = 100
# More identical rows than this are a common case, and no join's doing.
MAX_COPIES = 20


def likely_people(table: pl.DataFrame, kinds: Mapping[str, Kind], people: Ints) -> Ints:
    """`people`, or a coarser grouping: by a key that repeats, or by rows too detailed to meet by chance."""
    keys = [table[name] for name, kind in kinds.items() if kind == "key"]
    groupings = [people, *(_groups(cells) for cells in keys if cells.n_unique() >= MIN_PEOPLE)]
    measured = [name for name, kind in kinds.items() if kind in MEASURED]
    if measured:
        rows = _groups(table[measured].hash_rows())
        copies = np.bincount(rows)[rows]
        if copies.max() > 1 and _are_detailed(table[measured]):
            groupings.append(np.where(copies <= MAX_COPIES, rows, rows.max() + 1 + np.arange(len(rows))))
    return min(groupings, key=lambda groups: len(np.unique(groups)))


def _groups(cells: pl.Series) -> Ints:
    """Equal cells share a number, and each null has its own."""
    ranks = cells.rank("dense").cast(pl.Int64)
    return ranks.fill_null(len(cells) + 1 + pl.int_range(len(cells), eager=True)).to_numpy()


def _are_detailed(table: pl.DataFrame) -> bool:
    """Whether few rows would have a twin if the columns were unrelated."""
    chance = float(table.height)
    for cells in table:
        chance *= float(((cells.unique_counts().to_numpy() / len(cells)) ** 2).sum())
        if chance < 0.01:
            return True
    return False
