"""Pass or fail, and why."""

from synth_gate.evaluation.scoring import capping
from synth_gate.metrics.definition import listed
from synth_gate.model.config import Thresholds
from synth_gate.model.evaluation import Gate, Metric, Reason, Score

PASSED = (
    "Passed: every measured score clears its threshold, and these attacks found nothing. "
    "That is evidence, not proof, that no real row can be recovered."
)


def decide(scores: list[Score], metrics: list[Metric], blockers: list[Reason], config: Thresholds) -> Gate:
    thresholds = {score.key: config.to_exceed(score.key) for score in scores}
    reasons = [_reason(metric, describe(metric), blocker=True) for metric in capping(metrics, "privacy")]
    reasons += blockers
    for score in scores:
        if score.value is None or score.value > thresholds[score.key]:
            continue
        named = {reason.metric for reason in reasons}
        shortfall = f"{score.label} is {score.value:.1f} and must exceed {thresholds[score.key]:g}."
        reasons += [
            _reason(metric, f"{shortfall} {describe(metric)}", blocker=False)
            for metric in capping(metrics, score.key) or _costliest(metrics, score.key)
            if metric.key not in named
        ]
    failed = [score.label.lower() for score in scores if any(reason.score == score.key for reason in reasons)]
    text = f"Failed on {' and '.join(failed)}. Do not release this table." if reasons else PASSED
    return Gate(passed=not reasons, thresholds=thresholds, reasons=reasons, text=text)


def describe(metric: Metric) -> str:
    """A metric's value and band, and where to look."""
    reference = "" if metric.reference is None else f"; fresh real rows get {metric.reference:.3g}"
    where = f" Look at {listed(metric.columns)}." if metric.columns else ""
    return f"{metric.label} is {metric.value:.3g} ({metric.band}{reference}).{where}"


def _costliest(metrics: list[Metric], score: str) -> list[Metric]:
    """The three metrics that take the most points from a score, and always at least one."""

    def cost(metric: Metric) -> float:
        return metric.weight * (100 - (metric.points or 0.0))

    ranked = sorted((m for m in metrics if m.group == score and m.weight), key=cost, reverse=True)
    return ranked[:1] + [metric for metric in ranked[1:3] if cost(metric) > 0]


def _reason(metric: Metric, text: str, *, blocker: bool) -> Reason:
    return Reason(
        score=metric.group,
        table=metric.table,
        metric=metric.key,
        value=metric.value,
        columns=metric.columns,
        blocker=blocker,
        text=text,
    )
