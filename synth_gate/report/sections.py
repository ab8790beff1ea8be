"""Sort an evaluation's metrics, tables and figures into the sections of a report."""

from collections import defaultdict
from dataclasses import dataclass, field

from synth_gate.model.evaluation import Evaluation, Metric, Score, Table
from synth_gate.model.figures import Figure
from synth_gate.report import formats, wording

ORDER = ["privacy", "text", "quality", "dates", "utility"]
# They count towards Quality, and are read beside their figures.
DATE_METRICS = {"weekly_mase", "monthly_mase", "weekday_profile", "month_profile", "date_range_overlap"}
TABLE_SECTIONS = {
    "text_columns": "text",
    "column_shapes": "quality",
    "domain_coverage": "quality",
    "utility_models": "utility",
}


@dataclass
class Section:
    title: str = ""
    introduction: str = ""
    score: Score | None = None
    metrics: list[Metric] = field(default_factory=list)
    tables: dict[str, Table] = field(default_factory=dict)
    figures: list[Figure] = field(default_factory=list)


def sections_of(evaluation: Evaluation) -> list[Section]:
    """The sections that have content: the known ones in their order, then any others."""
    sections: defaultdict[str, Section] = defaultdict(Section)
    for metric in evaluation.metrics:
        if metric.applicable or not metric.needs_control or "control" in evaluation.meta.rows:
            sections["dates" if metric.key in DATE_METRICS else metric.group].metrics.append(metric)
    for figure in evaluation.figures:
        sections[figure.group].figures.append(figure)
    for name, table in evaluation.tables.items():
        sections[TABLE_SECTIONS.get(name, "other")].tables[name] = table
    scores = {score.key: score for score in evaluation.scores}
    for key, section in sections.items():
        section.score = score = scores.get(key)
        section.title = score.label if score else wording.SECTIONS.get(key, formats.heading(key))
        section.introduction = score.text.en if score else wording.INTRODUCTIONS.get(key, "")
    return [sections[key] for key in dict.fromkeys([*ORDER, *sections]) if key in sections]
