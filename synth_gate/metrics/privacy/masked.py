"""Copies with columns masked, in tables too narrow for the other columns to look like a copy."""

from collections.abc import Iterator

import numpy as np

from synth_gate.arrays import Floats, Hashes, Ints, hash_rows, locate
from synth_gate.metrics.chance import beyond_chance, shortfall
from synth_gate.metrics.privacy.near_copies import ALPHA
from synth_gate.metrics.privacy.searches import Searches
from synth_gate.metrics.repeats import ITEMS_TO_SHOW_A_COPY, Overlap, mirrored
from synth_gate.tables.kinds import RARE_BELOW

# With more columns or rows than these, such a copy has enough rare rows to show among the near copies.
MOST_COLUMNS, MOST_ROWS = 10, 200_000


def share_copied(searches: Searches) -> float:
    comparison = searches.comparison
    tables, columns = (comparison.real, comparison.synthetic), comparison.varying
    if not 2 <= len(columns) <= MOST_COLUMNS or max(map(len, tables)) > MOST_ROWS:
        return 0.0
    real, synthetic = (np.array([table.column(at) for at in columns]) for table in tables)
    numbers = np.flatnonzero([not comparison.axes[at].categorical for at in columns])
    copied = [_rescaled(real, synthetic, numbers)]
    if len(columns) > 2:
        copied += [_mirrored_but_for(hidden, real, synthetic) for hidden in range(len(columns))]
        changed = list(_changed_in_one_cell(real, synthetic))
        # Under a natural key, any generator meets real rows in the key and differs in what is measured.
        copied += changed if changed and not searches.real.key else []
    return max(copied) / len(comparison.synthetic)


def _overlap(real: Hashes, other: Hashes) -> Overlap:
    return Overlap.of(*np.unique(real, return_counts=True), *np.unique(other, return_counts=True))


def _rescaled(real: Floats, synthetic: Floats, numbers: Ints) -> float:
    """Rows copied by a whole table whose numbers were rounded, shifted or scaled, which keeps their order."""

    def overlap(first: Floats, second: Floats) -> Overlap:
        first = first.copy()
        for at in numbers:
            first[at, np.argsort(first[at], kind="stable")] = np.sort(second[at])
        return _overlap(hash_rows(first), hash_rows(second))

    if real.shape != synthetic.shape or not len(numbers):
        return 0.0
    counts, found, _ = overlap(real, synthetic)
    if not mirrored(counts, found):
        return 0.0
    # Where columns rise together, as a total does with the date, any two samples are in one order.
    half = real.shape[1] // 2
    own, met, _ = overlap(real[:, :half], real[:, half : 2 * half])
    alike = np.count_nonzero((own == met) & (own < RARE_BELOW)) >= 0.6 * np.count_nonzero(own < RARE_BELOW)
    return 0.0 if alike else float(found[counts < RARE_BELOW].sum())


def _mirrored_but_for(hidden: int, real: Floats, synthetic: Floats) -> float:
    """Rows copied by a whole table with one column redrawn."""
    counts, found, _ = _overlap(_without(hidden, real), _without(hidden, synthetic))
    rare = counts < RARE_BELOW
    # Rows that all stand equally often are a design, such as shops by days, which a generator may keep.
    unusual = np.count_nonzero(rare) - np.bincount(counts[rare], minlength=1).max()
    return float(found[rare].sum()) if unusual >= ITEMS_TO_SHOW_A_COPY and mirrored(counts, found) else 0.0


def _changed_in_one_cell(real: Floats, synthetic: Floats) -> Iterator[float]:
    """Per column, the rows that differ from a real one there alone, if that is beyond chance.

    Where another column decides it, as a school does its district, no real row differs from another so.
    """
    (known, own, repeats), (offered, theirs, _) = (
        np.unique(hash_rows(side), return_index=True, return_counts=True) for side in (real, synthetic)
    )
    size, novel = synthetic.shape[1] / real.shape[1], synthetic[:, theirs[locate(offered, known) < 0]]
    # A generator that cannot hit one column exactly differs in it where fresh rows would equal real ones.
    unmet = shortfall(float(repeats[repeats > 1].sum()), len(offered) - novel.shape[1], size)
    for hidden in range(len(real)):
        variants, met, others = _overlap(_without(hidden, real[:, own]), _without(hidden, novel))
        hits, twins = float(np.count_nonzero(met[variants == 1])), variants[variants > 1].sum() + unmet
        own_twins = others[others > 1].sum()
        if hits >= 2 * max(twins * size, own_twins / size) and beyond_chance(
            hits, (twins + own_twins) / 2, 2 * size / (1 + size**2), ALPHA
        ):
            yield float(hits - twins * size)


def _without(hidden: int, values: Floats) -> Hashes:
    return hash_rows(np.delete(values, hidden, axis=0))
