"""The report from its first page to its last."""

from collections.abc import Callable
from datetime import datetime

from synth_gate.model.evaluation import Evaluation
from synth_gate.report import formats, phrases, wording
from synth_gate.report.drawing import theme
from synth_gate.report.language import use_language
from synth_gate.report.pdf import blocks
from synth_gate.report.pdf.configuration import draw_configuration
from synth_gate.report.pdf.figures import draw_figures
from synth_gate.report.pdf.metrics import draw_metrics
from synth_gate.report.pdf.per_table import draw_readings, draw_table_scores, readings_height
from synth_gate.report.pdf.record import draw_record
from synth_gate.report.pdf.sheet import RIGHT, Sheet
from synth_gate.report.pdf.summary import draw_summary
from synth_gate.report.pdf.tables import draw_table
from synth_gate.report.record import record_parts
from synth_gate.report.sections import Section, sections_of
from synth_gate.report.texts import text_notes
from synth_gate.report.translation import translated


def render_pdf(evaluation: Evaluation, *, language: str = "en", fallback_font: str | None = None) -> bytes:
    """`fallback_font` is a TrueType or OpenType file for the characters that DejaVu Sans lacks."""
    return prepare_pdf(language, fallback_font)(evaluation)


def prepare_pdf(language: str, fallback_font: str | None) -> Callable[[Evaluation], bytes]:
    """Load the fonts and the language for one report, which the function that is returned draws."""
    with use_language(language):
        sheet = Sheet(fallback_font)
        # Babel reads a language's data when it is first asked for a number or a list.
        formats.listed([formats.count(0)])

    def draw(evaluation: Evaluation) -> bytes:
        with use_language(language):
            return _pages(translated(evaluation), sheet)

    return draw


def _pages(evaluation: Evaluation, sheet: Sheet) -> bytes:
    meta = evaluation.meta
    draw_summary(sheet, evaluation)
    if sheet.page == 1:
        sheet.new_page()
    for position, section in enumerate(sections_of(evaluation)):
        _section(sheet, evaluation, section, with_key=position == 0)
    draw_record(sheet, record_parts(evaluation))
    draw_configuration(sheet, meta)
    title = phrases.title(meta)
    return sheet.finish(
        title=title,
        subject=evaluation.gate.text,
        footer=f"{wording.VERDICTS[evaluation.gate.passed]()} · {title}",
        created=datetime.fromisoformat(meta.generated_at),
    )


def _section(sheet: Sheet, evaluation: Evaluation, section: Section, *, with_key: bool) -> None:
    keep = (80 if section.metrics else 35) if section.table is None else 25 + readings_height(section.metrics)
    top = blocks.heading(sheet, section.title, keep=keep)
    if section.grade:
        blocks.badge(sheet, RIGHT - 27, top + 1.6, section.grade, 27)
    if section.grade and section.score:
        style = theme.HEADING.coloured(theme.STRONG[section.grade.colour])
        sheet.text(RIGHT - 30, top, formats.points(section.score.value), style, "right")
    blocks.paragraph(sheet, section.introduction, theme.BODY)
    if section.table_scores:
        draw_table_scores(sheet, section.table_scores)
    if with_key:
        sheet.y += 1
        blocks.paragraph(sheet, wording.METRIC_KEY(), theme.NOTE)
    if section.metrics:
        sheet.y += 3
        (draw_metrics if section.table is None else draw_readings)(sheet, section.metrics)
    for grid in section.grids:
        draw_table(sheet, grid)
    for block in section.texts:
        blocks.notes(sheet, wording.COLUMN_TITLE(name=block.name), text_notes(evaluation, block))
    draw_figures(sheet, section.figures)
