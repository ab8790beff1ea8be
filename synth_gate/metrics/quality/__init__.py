"""Quality: does the synthetic table have the real one's distributions?"""

from collections.abc import Callable
from types import ModuleType

from synth_gate.metrics.comparison import Comparison
from synth_gate.metrics.definition import GroupResult, merge
from synth_gate.metrics.quality import (
    accuracy,
    associations,
    conformance,
    coverage,
    domains,
    impossible_rows,
    pmse,
    relationships,
    shapes,
    size,
    subgroups,
    totals,
    variety,
)

METRICS = [
    shapes.WORST_COLUMN,
    impossible_rows.IMPOSSIBLE_ROWS,
    relationships.RELATIONSHIPS_KEPT,
    relationships.WORST_COLUMN_KEPT,
    subgroups.WORST_SUBGROUP,
    totals.TOTALS,
    accuracy.ACCURACY,
    accuracy.UNIVARIATE_ACCURACY,
    accuracy.BIVARIATE_ACCURACY,
    accuracy.TRIVARIATE_ACCURACY,
    accuracy.JENSEN_SHANNON,
    associations.MEAN_CORRELATION,
    associations.CRAMERS_V,
    associations.CORRELATION_RATIO,
    variety.ROW_VARIETY,
    coverage.COVERAGE,
    coverage.DENSITY,
    coverage.PRECISION,
    coverage.RECALL,
    pmse.PMSE,
]


def _step(*parts: ModuleType) -> Callable[[Comparison], GroupResult]:
    return lambda comparison: merge(part.measure(comparison) for part in parts)


# Steps can run side by side. Parts that share much work are in one step, so that no thread waits for another.
STEPS = (
    _step(conformance, size, shapes, domains, impossible_rows),
    _step(relationships, subgroups, totals),
    _step(accuracy, associations),
    _step(variety, coverage, pmse),
)
