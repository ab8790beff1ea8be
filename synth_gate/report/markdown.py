"""An evaluation as GitHub-flavoured markdown, for the Dagster UI."""

import re
import string
from base64 import b64encode
from collections.abc import Iterable, Sequence

from synth_gate.model.evaluation import Evaluation, Finding, Metric
from synth_gate.report import formats, grades, phrases, wording
from synth_gate.report.ranking import most_telling
from synth_gate.report.svg import figure_svg

_BACKSLASHED = {ord(mark): f"\\{mark}" for mark in string.punctuation}
_ADDRESS_CHARACTERS = re.compile(r"([\w.+%/:@?=&#~-]+)")
_LINKED = re.compile(r"://|www\.|@", re.IGNORECASE)


def escape(text: str) -> str:
    """Markdown that shows `text` literally, on one line, in a paragraph or in a table cell."""
    # Renderers link addresses after they have undone backslashes, so only a code span stops them.
    return "".join(
        f"`{piece}`" if _LINKED.search(piece) else piece.translate(_BACKSLASHED)
        for piece in _ADDRESS_CHARACTERS.split(formats.visible(text).strip())
    )


def scorecard_markdown(evaluation: Evaluation) -> str:
    """The verdict, its reasons and the scores."""
    gate = evaluation.gate
    reasons = "\n".join(f"- **{grades.of_reason(reason)}** {escape(reason.text)}" for reason in gate.reasons)
    scores = _table(
        [wording.SCORE(), wording.VALUE(), wording.BAND(), wording.THRESHOLD(), wording.REMARKS()],
        (
            [
                escape(score.label),
                f"**{formats.points(score.value)}**",
                str(grades.of_score(score)),
                phrases.threshold(evaluation, score),
                escape(f"{score.text.en} {phrases.caveat(evaluation, score)}"),
            ]
            for score in evaluation.scores
        ),
    )
    return "\n\n".join(filter(None, [f"### {grades.of_gate(gate)}", escape(gate.text), reasons, scores]))


def findings_markdown(findings: Iterable[Finding]) -> str:
    items = [f"- **{grades.of_finding(finding)}** {escape(finding.text)}" for finding in findings]
    return "\n".join(items) or wording.NO_FINDINGS()


def metrics_markdown(metrics: Iterable[Metric]) -> str:
    headings = [wording.METRIC(), wording.VALUE(), wording.BAND(), wording.COMPARISON(), wording.REMARKS()]
    return _table(headings, map(_metric_row, metrics))


def charts_markdown(evaluation: Evaluation, group: str, limit: int = 4) -> str:
    """The most telling figures of a group, as embedded SVG images. Blank when the group has none."""
    images = []
    for figure in most_telling(evaluation, group, limit):
        content = b64encode(figure_svg(figure).encode()).decode()
        title = escape(phrases.qualified(figure.title, figure.table))
        images.append(f"![{title}](data:image/svg+xml;base64,{content})")
    return "\n\n".join(images)


def _metric_row(metric: Metric) -> list[str]:
    return [
        _joined(escape(phrases.qualified(metric.label, metric.table)), wording.DECISIVE() * metric.decisive),
        formats.cell(metric.value),
        _joined(str(grades.of_metric(metric)), wording.WITHIN_NOISE() * metric.within_noise),
        _joined(phrases.reference(metric), phrases.interval(metric)),
        escape(phrases.explanation(metric)),
    ]


def _joined(*parts: str) -> str:
    return " · ".join(filter(None, parts))


def _table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [headings, ["---"] * len(headings), *rows])
