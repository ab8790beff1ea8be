"""What a reader should know beside the verdict."""

from synth_gate.evaluation.verdict import describe
from synth_gate.metrics import DEFINITIONS
from synth_gate.metrics.comparison import Comparison
from synth_gate.metrics.definition import GroupResult, listed
from synth_gate.model.bands import COLOURS
from synth_gate.model.evaluation import Finding, Metric

SEVERITIES = ["critical", "warning", "info"]


def collect_findings(comparison: Comparison, measured: GroupResult) -> list[Finding]:
    """Every finding, most severe first."""
    findings = [Finding("critical", reason.metric, reason.text) for reason in measured.blockers]
    findings += [
        Finding(
            "critical" if DEFINITIONS[metric.key].is_capping(metric) else "warning",
            metric.key,
            describe(metric),
        )
        for metric in measured.metrics
        if COLOURS[metric.band] in ("amber", "red") and not metric.within_noise
    ]
    findings += measured.findings + _unseen_leak(measured.metrics) + _about_inputs(comparison)
    return sorted(findings, key=lambda finding: SEVERITIES.index(finding.severity))


def _unseen_leak(metrics: list[Metric]) -> list[Finding]:
    bounds = []
    for metric in metrics:
        if metric.interval and COLOURS[metric.band] == "green":
            risk = 1 - metric.interval[0] if metric.direction == "higher" else metric.interval[1]
            bounds.append(f"{metric.key.replace('_', ' ')} {risk:.1%}")
    text = f"A risk up to these sizes could have gone unseen: {', '.join(bounds)}."
    return [Finding("info", "privacy", text)] if bounds else []


def _about_inputs(comparison: Comparison) -> list[Finding]:
    texts = []
    if comparison.control is None:
        texts.append(
            "There is no control set, so singling out, linkability and the DCR share were not tested."
        )
    for kind, wording in (
        ("key", "Taken for keys"),
        ("sensitive", "Taken for sensitive values"),
        ("text", "Taken for free text"),
        ("ignore", "Nested or binary"),
    ):
        if names := [c.name for c in comparison.columns if c.kind == kind and not c.declared]:
            texts.append(f"{wording}, so tested for replay but left out of quality: {listed(names)}.")
    if names := [column.name for column in comparison.columns if column.public]:
        texts.append(f"Declared public, so not tested for replay: {listed(names)}.")
    if names := list(comparison.real_table.misfits):
        texts.append(f"Real cells that are not of their column's kind count as null in {listed(names)}.")
    tables = {
        "Real": comparison.real_table,
        "Synthetic": comparison.synthetic_table,
        "Control": comparison.control_table,
    }
    texts += [f"{role} table: {note}" for role, table in tables.items() if table for note in table.notes]
    return [Finding("info", "input", text) for text in texts]
