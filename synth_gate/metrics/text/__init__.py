"""Free text and sensitive columns, which take no part in distances or distributions."""

from synth_gate.metrics.comparison import Comparison
from synth_gate.metrics.definition import GroupResult, merge
from synth_gate.metrics.text import leakage, novelty
from synth_gate.metrics.text.spelt import Spelt

METRICS = [leakage.SENSITIVE_LEAKAGE]


def measure(comparison: Comparison) -> GroupResult:
    spelt = Spelt(comparison)
    leaks = leakage.find_leaks(comparison, spelt)
    return merge([GroupResult([leakage.metric(leaks)]), novelty.measure(comparison, spelt, leaks.by_column)])
