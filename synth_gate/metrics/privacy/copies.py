"""Copies and near copies of real rows."""

from itertools import product

import numpy as np

from synth_gate.metrics.chance import LEAK_ALPHA, around, beyond_chance, share_error
from synth_gate.metrics.comparison import Comparison
from synth_gate.metrics.definition import Definition, GroupResult
from synth_gate.metrics.privacy.searches import Searches, nearest_ratio
from synth_gate.model.bands import lower
from synth_gate.model.evaluation import Metric
from synth_gate.space.arrays import Bools, Ints
from synth_gate.space.neighbours import Found
from synth_gate.tables.kinds import RARE_BELOW

COPIED_ROWS = Definition(
    key="copied_rows",
    score="privacy",
    label="Copied rows",
    description="Share of synthetic rows that are copies or near copies of rare real rows, beyond chance.",
    formula="Two counts, each against what the real rows do to one another. Exact copies of rare real rows "
    "are counted on every row. Near copies are synthetic rows whose nearest real row is at most 0.1, 0.25 or "
    "0.5 times as far as the second nearest, counted among all rows and again where that second row lies "
    "beyond the real 50th, 90th and 99th percentile. A count is a leak when it is at least twice chance and "
    "significant at 0.00025, or when nearly no rare real row is missing from the synthetic table. The value "
    "is the excess over chance as a share of synthetic rows, and 0 when no count is a leak.",
    scale=lower(excellent=0, poor=0.01, critical=0.5),
    weight=3,
    caps="poor",
)
EXACT_MATCH = Definition(
    key="exact_match",
    score="privacy",
    label="Exact matches (EMS)",
    description="Share of synthetic rows that equal a real row. Tables with few columns have many by chance.",
    formula="Synthetic rows equal to a real row in every measured column, over all synthetic rows. The "
    "reference is the share of real rows that equal another real row.",
    scale=lower(excellent=0, good=0.1, poor=0.5, critical=1),
    weight=1,
)

RATIOS = (0.1, 0.25, 0.5)
ISOLATION_PERCENTILES = (0, 50, 90, 99)


def measure(comparison: Comparison, searches: Searches) -> GroupResult:
    matches = searches.match(comparison.synthetic)
    return GroupResult(
        metrics=[_copied_rows(comparison, searches, matches), _exact_match(comparison, searches, matches)],
        sample_sizes={"leak_search": min(searches.asked, len(comparison.synthetic))},
    )


def _exact_match(comparison: Comparison, searches: Searches, matches: Ints) -> Metric:
    rows = len(comparison.real)
    repeated = float(searches.counts[searches.counts > 1].sum() / rows)
    # Repeats come in pairs, so the real rows are worth half their number.
    noise = around(repeated, share_error(repeated, rows / 2, len(matches))).clipped()
    matched = int((matches >= 0).sum())
    return EXACT_MATCH.measured(matched / len(matches), noise=noise, detail={"rows": matched})


def _copied_rows(comparison: Comparison, searches: Searches, matches: Ints) -> Metric:
    synthetic = comparison.synthetic
    rare = (searches.counts < RARE_BELOW) | (searches.counts == np.bincount(searches.counts).argmax())
    exact = searches.exact_copies(synthetic, LEAK_ALPHA)
    copies = matches[matches >= 0][rare[matches[matches >= 0]]]
    # One real row can be copied many times.
    exact_share = exact * len(copies) / max(1, len(np.unique(copies))) / len(synthetic)

    asked = min(searches.asked, len(synthetic))
    found = searches.distinct.nearest(synthetic.points[:asked][matches[:asked] < 0], 2)
    near, chance = _near_copies(found, searches.among_distinct, rare, asked / len(searches.asked_distinct))
    return COPIED_ROWS.measured(
        min(1.0, exact_share + (near - chance) / asked),
        detail={
            "exact_copies_of_rare_rows": len(copies),
            "rare_rows_copied_beyond_chance": round(exact),
            "near_copies": near,
            "near_copies_by_chance": chance,
            "rows_searched": asked,
        },
    )


def _near_copies(synthetic: Found, real: Found, rare: Bools, ratio: float) -> tuple[int, float]:
    """The count of near copies that most exceeds chance, with its chance count; zeros when none is a leak."""
    if len(rare) < 3:
        return 0, 0.0
    floors = np.percentile(real.distances[:, 1], ISOLATION_PERCENTILES) * (
        np.array(ISOLATION_PERCENTILES) > 0
    )
    ratios = [nearest_ratio(found.distances) for found in (synthetic, real)]
    worst = (0, 0.0)
    for limit, floor in product(RATIOS, floors):
        copied, twins = (
            found.rows[(near <= limit) & (found.distances[:, 1] >= floor) & rare[found.rows[:, 0]], 0]
            for found, near in zip((synthetic, real), ratios, strict=True)
        )
        # Two close real rows each count the other, so they are one chance event.
        if beyond_chance(len(np.unique(copied)), len(twins) / 2, 2 * ratio):
            worst = max(worst, (len(copied), len(twins) * ratio), key=lambda count: count[0] - count[1])
    return worst
