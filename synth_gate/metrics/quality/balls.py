"""Coverage, density, precision and recall, from each row's ball out to its fifth neighbour."""

import numpy as np

from synth_gate.metrics.chance import around, share_error
from synth_gate.metrics.comparison import BALL, Comparison
from synth_gate.metrics.definition import Definition, GroupResult
from synth_gate.model.bands import Scale, higher

COVERAGE = Definition(
    key="coverage",
    score="quality",
    label="Coverage",
    description="Share of real rows with a synthetic row nearby. It falls when kinds of rows are missing.",
    formula="The share of real rows whose ball holds a synthetic row. A row's ball is closed and reaches its "
    "fifth-nearest neighbour on its own side. A fair sample gets 1 - 2⁻⁵, and more where rows tie.",
    scale=higher(excellent=0.8, poor=0.5, critical=0),
    weight=2,
    caps="critical",
)
DENSITY = Definition(
    key="density",
    score="quality",
    label="Density",
    description="How crowded with real rows the places of synthetic rows are. 1 is as for real rows.",
    formula="The mean number of real balls around a synthetic row, over 5. Where ties put more than five real "
    "rows in a ball, it is divided by that number instead.",
    scale=Scale("target", 1, {"excellent": 1.5, "poor": 2}),
    weight=1,
)
PRECISION = Definition(
    key="precision",
    score="quality",
    label="Precision",
    description="Share of synthetic rows that look real. Not graded, because a copy gets 1.",
    formula="The share of synthetic rows inside some real row's ball.",
    scale=None,
    weight=0,
)
RECALL = Definition(
    key="recall",
    score="quality",
    label="Recall",
    description="Share of real rows that the synthetic rows reach. Not graded, because a copy gets 1.",
    formula="The share of real rows inside some synthetic row's ball.",
    scale=None,
    weight=0,
)


def measure(comparison: Comparison) -> GroupResult:
    real, synthetic, rows = comparison.samples.real, comparison.samples.synthetic, comparison.equal_size
    radii = comparison.samples.real_to_real.distances[:, -1]
    visitors, realistic = synthetic.within(real.points, radii)
    residents = real.within(real.points, radii)[0] - 1
    own_radii = synthetic.nearest_others(np.arange(rows), BALL).distances[:, -1]
    reached = real.within(synthetic.points, own_radii)[1]
    fair = float((1 - 0.5**residents).mean())
    # Balls overlap, so the rows are worth fewer than their number.
    coverage_noise = around(fair, share_error(fair, rows / 2, rows / 2)).clipped()
    density_noise = around(1.0, 2 / rows**0.5).clipped(high=np.inf)
    return GroupResult(
        [
            COVERAGE.measured(float((visitors > 0).mean()), noise=coverage_noise),
            DENSITY.measured(float((visitors / residents).mean()), noise=density_noise),
            PRECISION.measured(float(realistic.mean())),
            RECALL.measured(float(reached.mean())),
        ]
    )
