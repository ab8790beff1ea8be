"""The report from its first page to its last."""

from datetime import datetime

from synth_gate.model.evaluation import Evaluation
from synth_gate.report import formats, grades, wording
from synth_gate.report.pdf import blocks, theme
from synth_gate.report.pdf.configuration import draw_configuration
from synth_gate.report.pdf.figures import draw_figures
from synth_gate.report.pdf.metrics import draw_metrics
from synth_gate.report.pdf.sheet import RIGHT, Sheet
from synth_gate.report.pdf.summary import draw_summary
from synth_gate.report.pdf.tables import draw_table
from synth_gate.report.sections import Section, sections_of


def render_pdf(evaluation: Evaluation, *, fallback_font: str | None = None) -> bytes:
    """`fallback_font` is a TrueType or OpenType file for the characters that DejaVu Sans lacks."""
    meta, sheet = evaluation.meta, Sheet(fallback_font)
    draw_summary(sheet, evaluation)
    if sheet.page == 1:
        sheet.new_page()
    for position, section in enumerate(sections_of(evaluation)):
        _section(sheet, section, with_key=position == 0)
    draw_configuration(sheet, meta)
    title = f"{wording.TITLE}: {meta.synthesizer}" if meta.synthesizer else wording.TITLE
    return sheet.finish(
        title=title,
        subject=evaluation.gate.text,
        footer=f"{wording.VERDICTS[evaluation.gate.passed]} · {title}",
        created=datetime.fromisoformat(meta.generated_at),
    )


def _section(sheet: Sheet, section: Section, *, with_key: bool) -> None:
    top = blocks.heading(sheet, section.title, keep=80 if section.metrics else 35)
    if section.score:
        grade = grades.of_score(section.score)
        style = theme.HEADING.coloured(theme.STRONG[grade.colour])
        sheet.text(RIGHT - 30, top, formats.points(section.score.value), style, "right")
        blocks.badge(sheet, RIGHT - 27, top + 1.6, grade, 27)
    blocks.paragraph(sheet, section.introduction, theme.BODY)
    if with_key:
        sheet.y += 1
        blocks.paragraph(sheet, wording.METRIC_KEY, theme.NOTE)
    if section.metrics:
        sheet.y += 3
        draw_metrics(sheet, section.metrics)
    for name, table in section.tables.items():
        draw_table(sheet, name, table)
    draw_figures(sheet, section.figures)
