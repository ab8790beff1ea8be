"""What the reader should do next."""

from synth_gate.model.evaluation import Evaluation, Reason
from synth_gate.report import formats, wording

MAX_NAMES = 4
# Leaks of single values, which retraining does not mend. Any other privacy failure is one of whole rows.
VALUE_LEAKS = {"sensitive_leakage", "replayed_values"}


def next_steps(evaluation: Evaluation) -> list[str]:
    if not evaluation.gate.passed:
        return _remedies(evaluation.gate.reasons)
    steps = [wording.RELEASE()]
    if any(finding.severity != "info" for finding in evaluation.findings):
        steps.insert(0, wording.READ_WARNINGS())
    if "control" not in evaluation.meta.rows:
        steps.append(wording.ADD_CONTROL())
    return steps


def _remedies(reasons: list[Reason]) -> list[str]:
    """One step per kind of fault, the gravest first."""
    faults: dict[str, list[str]] = {}
    for reason in reasons:
        faults.setdefault(_fault(reason), []).extend(reason.columns)
    steps = []
    if "rows" in faults or "values" in faults:
        steps.append(wording.WITHHOLD())
    if "rows" in faults:
        steps.append(wording.PROTECT())
    if "values" in faults:
        steps.append(wording.REPLACE_VALUES())
    if "schema" in faults:
        steps.append(wording.MATCH_SCHEMA())
    if "rules" in faults:
        steps.append(wording.KEEP_RULES())
    if "keys" in faults:
        steps.append(wording.MEND_KEYS())
    if columns := faults.get("fit"):
        steps.append(wording.IMPROVE_COLUMNS(columns=_listed(columns)))
    elif "fit" in faults:
        steps.append(wording.IMPROVE())
    return steps


def _fault(reason: Reason) -> str:
    if reason.score == "privacy":
        return "values" if reason.metric in VALUE_LEAKS else "rows"
    if reason.score == "referential_integrity":
        return "keys"
    if reason.blocker:
        return "rules" if reason.metric == "rules" else "schema"
    return "fit"


def _listed(columns: list[str]) -> str:
    names = [f"“{name}”" for name in dict.fromkeys(columns)]
    shown = ", ".join(names[:MAX_NAMES])
    more = len(names) - MAX_NAMES
    return wording.AND_MORE(names=shown, count=formats.count(more)) if more > 0 else shown
