"""Whether the synthetic table is a few rows over and over."""

import numpy as np

from synth_gate.metrics.chance import around
from synth_gate.metrics.comparison import Comparison
from synth_gate.metrics.definition import Definition, GroupResult
from synth_gate.model.bands import higher
from synth_gate.space.arrays import Ints

ROW_VARIETY = Definition(
    key="row_variety",
    score="quality",
    label="Row variety",
    description="Kinds of synthetic rows, against kinds of real rows. It falls when a few rows are repeated.",
    formula="The distinct synthetic rows over the distinct real rows, in samples of equal size and on the "
    "bins of `relationships_kept`, so that neither rounding nor jitter counts. It catches a collapsed "
    "generator where the table is too small or too narrow for `coverage` to.",
    scale=higher(excellent=0.85, good=0.7, fair=0.5, poor=0.25, critical=0),
    weight=1,
    caps="poor",
)


def measure(comparison: Comparison) -> GroupResult:
    real, synthetic = (
        _repeats(codes[:, : comparison.equal_size])
        for codes in (comparison.real_codes, comparison.synthetic_codes)
    )
    if len(real) == 1:
        return GroupResult([ROW_VARIETY.not_applicable("All real rows are alike.")])
    # A kind that k rows hold is missing from another sample with a chance of about e^-k. Where nearly every
    # row is a kind of its own, only the repeated rows vary.
    variance = min(float(np.exp(-real).sum()), float((real - 1).sum())) + 0.5
    metric = ROW_VARIETY.measured(
        len(synthetic) / len(real),
        noise=around(1.0, (2 * variance) ** 0.5 / len(real)).clipped(high=np.inf),
        detail={"real": len(real), "synthetic": len(synthetic)},
    )
    return GroupResult([metric])


def _repeats(codes: Ints) -> Ints:
    """How many rows each distinct row has."""
    rows = np.ascontiguousarray(codes.T).view(f"V{len(codes)}")
    return np.unique(rows, return_counts=True)[1]
