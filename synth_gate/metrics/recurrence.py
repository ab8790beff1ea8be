"""Whether rare real strings come back in a synthetic column more often than chance allows."""

import numpy as np
import polars as pl

from synth_gate.metrics.chance import LEAK_ALPHA, beyond_chance, replayed
from synth_gate.model.config import Kind
from synth_gate.space.arrays import Floats
from synth_gate.tables.cells import plain_spelling
from synth_gate.tables.identifiers import is_identifier
from synth_gate.tables.kinds import RARE_BELOW

# Decoys lie this many steps from a real value.
SHIFTS = (-4, -3, -2, -1, 1, 2, 3, 4)


# With fewer values, a key that does repeat can show no repeat by chance.
UNIQUE_BY_DESIGN = 500


def words(text: pl.Series) -> pl.Series:
    """Lower-case words with single spaces between them, so that case and punctuation hide no copy."""
    return text.str.to_lowercase().str.replace_all(r"[^\p{L}\p{M}\p{N}]+", " ").str.strip_chars()


def tally(cells: pl.Series) -> pl.DataFrame:
    """Each distinct `value`, spelt plainly, with its `rows`."""
    counted = cells.drop_nulls().to_frame("value").group_by("value").len("rows")
    value = words(plain_spelling(counted["value"])).str.replace_all(r"(\d) ", "${1}")
    return counted.with_columns(value).filter(value != "").group_by("value").agg(pl.sum("rows"))


def replayed_strings(
    real: pl.Series, synthetic: pl.Series, kind: Kind, alpha: float = LEAK_ALPHA
) -> tuple[float, int]:
    """The number of rare values replayed beyond chance, and the number of distinct real values."""
    if kind == "categorical" and (distinct := real.n_unique()) < 3 * RARE_BELOW:
        return 0.0, distinct
    known, offered = tally(real), tally(synthetic)["value"]
    values, counts = known["value"], known["rows"].to_numpy().astype(np.int64)
    hit = values.is_in(offered.implode()).to_numpy()
    if not hit.any():
        return 0.0, len(values)
    decoy_hits = _decoy_hits(values, offered)
    excess = replayed(counts, hit, decoy_hits / len(SHIFTS), synthetic.count() / real.count(), alpha)
    # A key or an account number names one thing, so nothing but a dense numbering can excuse its return.
    sample = real.drop_nulls().unique().sort()[:: max(1, len(values) // 1000)]
    if (kind == "key" and counts.max() == 1 and len(values) >= UNIQUE_BY_DESIGN) or (
        kind == "sensitive" and is_identifier(sample).sum() > len(sample) / 2
    ):
        rare = counts < RARE_BELOW
        hits, decoys = float(hit[rare].sum()), float(decoy_hits[rare].sum())
        if beyond_chance(hits, decoys, 1 / len(SHIFTS), alpha):
            excess = max(excess, hits - decoys / len(SHIFTS))
    return excess, len(values)


def _decoy_hits(values: pl.Series, offered: pl.Series) -> Floats:
    """Per value, how many of its neighbours in a numbering (C0041, C0043 beside C0042) are offered.

    A row counter, with or without a prefix, has as many of those as it has hits.
    """

    def split(text: pl.Series) -> pl.DataFrame:
        parts = text.str.extract_groups(r"^(?<prefix>.*?)(?<number>\d{1,15})$").struct.unnest()
        return parts.with_columns(pl.col("number").cast(pl.Int64))

    real, synthetic = split(values).with_row_index().drop_nulls(), split(offered).drop_nulls()
    hits = np.zeros(len(values))
    if real.height > 1 and synthetic.height:
        step = int(np.gcd.reduce(np.diff(real["number"].to_numpy()))) or 1
        for shift in SHIFTS:
            decoys = real.with_columns(pl.col("number") + shift * step)
            hits[decoys.join(synthetic, on=["prefix", "number"], how="semi")["index"].to_numpy()] += 1
    return hits
