"""Whether the control set was set aside by whole families, such as all the seasons of one player."""

import polars as pl

from synth_gate.arrays import Ints
from synth_gate.tables.datasets.families import effective_count
from synth_gate.tables.prepare import RealSide


def families_by_key(side: RealSide) -> dict[str, Ints]:
    """Family numbers of the real and the control rows, if a repeated key keeps to one side."""
    if (control := side.control) is None:
        return {}
    found = []
    for column in side.columns:
        if column.kind != "key" or column.name in control.missing:
            continue
        keys, held_out = (table.column(column.name) for table in (side.training, control))
        filled = keys.drop_nulls()
        repeats = filled.is_duplicated().sum() > len(filled) / 10
        if repeats and held_out.is_in(filled.unique().implode()).sum() < held_out.count() / 100:
            found.append({"real": _numbered(keys), "control": _numbered(held_out)})
    return min(found, key=lambda families: effective_count(families["real"]), default={})


def _numbered(keys: pl.Series) -> Ints:
    """A row without a key is a family of its own."""
    return keys.rank("dense").fill_null(pl.int_range(len(keys), eager=True) + len(keys) + 1).to_numpy()
