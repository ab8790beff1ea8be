"""Free text and sensitive columns, which take no part in distances or distributions."""

from synth_gate.metrics.comparison import Comparison
from synth_gate.metrics.definition import GroupResult, merge
from synth_gate.metrics.text import leakage, novelty

METRICS = [leakage.SENSITIVE_LEAKAGE]


def measure(comparison: Comparison) -> GroupResult:
    leaks = leakage.find_leaks(comparison)
    return merge([GroupResult([leakage.metric(leaks)]), novelty.measure(comparison, leaks.by_column)])
