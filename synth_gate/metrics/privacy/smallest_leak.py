"""The smallest leak that this run could have seen, measured by searching for planted copies of real rows."""

import math

import numpy as np

from synth_gate.arrays import Floats
from synth_gate.metrics.privacy.near_copies import NearCopies
from synth_gate.metrics.privacy.searches import Searches
from synth_gate.model.evaluation import Finding

PROBES = 400
# 1% of σ, in units of 4σ.
JITTER = 0.0025


def smallest_leak(searches: Searches, near: NearCopies, exact: float) -> dict[str, int | None]:
    """Per kind of copy, how many random real rows would show about 19 times in 20; None if all would not.

    `exact` is the number of unique rows that the count of exact copies needs.
    """
    comparison, real = searches.comparison, searches.real
    searched = len(searches.synthetic_points) / len(comparison.synthetic)
    rows = {kind: near.rows_to_show(probes) / searched for kind, probes in _probes(searches).items()}
    if alone := np.count_nonzero(real.counts == 1) / real.counts.sum():
        rows["verbatim"] = min(rows["verbatim"], exact / alone)
    if all(axis.categorical for axis in comparison.axes):
        del rows["jittered"]
    most = min(len(comparison.real) // real.joined, len(comparison.synthetic))
    return {kind: math.ceil(needed) if needed <= most else None for kind, needed in rows.items()}


def finding(smallest: dict[str, int | None], source: str) -> Finding:
    verbatim, near = smallest["verbatim"], [rows for kind, rows in smallest.items() if kind != "verbatim"]
    if verbatim is None:
        text = "Real rows recur so often by chance that this run could not have seen a partial leak."
    elif None in near:
        text = (
            f"The smallest leak that this run could have seen is about {verbatim:,} rows copied verbatim. "
            "Copies with 1% noise or one changed cell could have gone unseen."
        )
    else:
        text = (
            f"The smallest leak that this run could have seen is about {verbatim:,} rows copied verbatim, "
            f"or {max(filter(None, near)):,} with 1% noise or one changed cell."
        )
    return Finding("info", source, text)


def _probes(searches: Searches) -> dict[str, Floats]:
    comparison, points = searches.comparison, searches.real.points
    rng, verbatim = comparison.rng("probes"), points[:PROBES]
    numbers = np.array([not axis.categorical and axis.varies for axis in comparison.axes])
    donors, changed = points[rng.integers(len(points), size=len(verbatim))], verbatim.copy()
    cells = np.arange(len(verbatim)), (rng.random(verbatim.shape) * (donors != verbatim)).argmax(axis=1)
    changed[cells] = donors[cells]
    jittered = verbatim + numbers * rng.normal(0, JITTER, verbatim.shape)
    return {"verbatim": verbatim, "jittered": jittered, "one_cell_changed": changed}
