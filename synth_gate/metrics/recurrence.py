"""Whether rare real strings come back in a synthetic column more often than chance allows."""

from functools import cache

import numpy as np
import polars as pl

from synth_gate.arrays import Ints
from synth_gate.metrics.chance import LEAK_ALPHA, beyond_chance
from synth_gate.metrics.repeats import Overlap, replayed
from synth_gate.model.config import Kind
from synth_gate.tables.cells import plain_spelling
from synth_gate.tables.identifiers import is_identifier
from synth_gate.tables.kinds import RARE_BELOW
from synth_gate.tables.words import words

# Decoys lie this many steps from a real value.
SHIFTS = (-4, -3, -2, -1, 1, 2, 3, 4)
# With fewer values, a key that does repeat can show no repeat by chance.
UNIQUE_BY_DESIGN = 500


def tally(cells: pl.Series, prose: bool = False) -> pl.DataFrame:
    """Each distinct `value`, spelt plainly, with its `rows`. Only `prose` is never a number or a code."""
    counted = cells.drop_nulls().to_frame("value").group_by("value").len("rows")
    if prose:
        value = words(counted["value"])
    else:
        value = words(plain_spelling(counted["value"])).str.replace_all(r"(\d) ", "${1}")
    return counted.with_columns(value).filter(value != "").group_by("value").agg(pl.sum("rows"))


def replayed_strings(
    real: pl.Series, synthetic: pl.Series, kind: Kind, alpha: float = LEAK_ALPHA
) -> tuple[float, int]:
    """The number of rare values replayed beyond chance, and the number of distinct real values."""
    if kind == "categorical" and (distinct := real.n_unique()) < 3 * RARE_BELOW:
        return 0.0, distinct
    known, offered = tally(real, kind == "text"), tally(synthetic, kind == "text")
    values, counts = known["value"], known["rows"].to_numpy().astype(np.int64)
    found = _rows_of(known.select("value"), offered)
    if not found.any():
        return 0.0, len(values)
    decoys = cache(lambda: _decoys(values, offered))
    overlap = Overlap(counts, found, offered.join(known, on="value", how="anti")["rows"].to_numpy())
    excess = replayed(overlap, decoys, alpha)
    # A key or an account number names one thing, so nothing but a dense numbering can excuse its return.
    if (kind == "key" and counts.max() == 1 and len(values) >= UNIQUE_BY_DESIGN) or (
        kind == "sensitive" and _mostly_identifiers(real, len(values))
    ):
        rare = counts < RARE_BELOW
        hits = np.count_nonzero(found[rare])
        by_chance = float(np.count_nonzero([decoy[rare] for decoy in decoys()]))
        if beyond_chance(float(hits), by_chance, 1 / len(SHIFTS), alpha):
            excess = max(excess, float(hits) - by_chance / len(SHIFTS))
    return excess, len(values)


def _mostly_identifiers(cells: pl.Series, distinct: int) -> bool:
    sample = cells.drop_nulls().unique().sort()[:: max(1, distinct // 1000)]
    return bool(is_identifier(sample).sum() > len(sample) / 2)


def _rows_of(wanted: pl.DataFrame, offered: pl.DataFrame) -> Ints:
    """Per row of `wanted`, the `rows` that `offered` has for it."""
    joined = wanted.join(offered, on=wanted.columns, how="left", maintain_order="left")
    return joined["rows"].fill_null(0).to_numpy()


def _decoys(values: pl.Series, offered: pl.DataFrame) -> list[Ints]:
    """Per shift and value, the rows that hold its neighbour in a numbering (C0041 or C0043 beside C0042).

    A row counter, with or without a prefix, holds those as often as it holds the real values.
    """

    def split(text: pl.Series) -> pl.DataFrame:
        parts = text.str.extract_groups(r"^(?<prefix>.*?)(?<number>\d{1,15})$").struct.unnest()
        return parts.with_columns(pl.col("number").cast(pl.Int64))

    real = split(values)
    numbered = split(offered["value"]).with_columns(offered["rows"]).drop_nulls()
    numbered = numbered.group_by("prefix", "number").agg(pl.sum("rows"))
    step = int(np.gcd.reduce(np.diff(real["number"].drop_nulls().to_numpy()))) or 1
    return [_rows_of(real.with_columns(pl.col("number") + shift * step), numbered) for shift in SHIFTS]
