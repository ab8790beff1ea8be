"""Whether children of one parent are still alike. It needs no parent column, and lowers no score."""

import numpy as np

from synth_gate.arrays import Floats, stream
from synth_gate.metrics.comparisons import Comparisons
from synth_gate.metrics.definition import listed
from synth_gate.metrics.referential.joined import MAX_ROWS, Role, binned, compared_columns
from synth_gate.model.config import Relationship
from synth_gate.model.evaluation import Finding

LEAST_PAIRS = 200
# Agreement beyond chance, from 0 to 1. With 200 pairs chance stays under this.
CLEAR = 0.15
LOST_BELOW = 0.25


def findings(comparisons: Comparisons, link: Relationship) -> list[Finding]:
    if comparisons.real.keys.owners.get(link.child) != link or link.child not in comparisons.tables:
        return []
    table = comparisons.tables[link.child]
    columns = compared_columns(table, link.columns)
    real, synthetic = (
        _agreement(comparisons, link, "real", columns),
        _agreement(comparisons, link, "synthetic", columns),
    )
    if real is None or synthetic is None:
        return []
    lost = [
        table.names[at]
        for at, own, other in zip(columns, real, synthetic, strict=True)
        if own > CLEAR and other < LOST_BELOW * own
    ]
    text = (
        f"Real rows of one parent in “{link.parent}” are alike in {listed(lost)}, and synthetic ones are not."
    )
    return [Finding("warning", "siblings", text)] if lost else []


def _agreement(comparisons: Comparisons, link: Relationship, role: Role, columns: list[int]) -> Floats | None:
    """Per column, Cohen's kappa between the bins of two random children of each parent."""
    parents = (comparisons.real if role == "real" else comparisons.synthetic).keys.parents[link]
    rng = stream(comparisons.seed, f"siblings {link.label}")
    rows = rng.permutation(np.flatnonzero(parents >= 0))
    rows = rows[np.argsort(parents[rows], kind="stable")]
    paired = np.flatnonzero(np.diff(parents[rows]) == 0)
    firsts = rng.permutation(paired[np.unique(parents[rows[paired]], return_index=True)[1]])[:MAX_ROWS]
    if len(firsts) < LEAST_PAIRS or not columns:
        return None
    first, second = (
        binned(comparisons.tables[link.child], role, columns, rows[firsts + step]) for step in (0, 1)
    )
    chance = np.array(
        [((np.bincount(codes) / len(codes)) ** 2).sum() for codes in np.hstack([first, second])]
    )
    return np.asarray(((first == second).mean(axis=1) - chance) / np.maximum(1 - chance, 0.1))
