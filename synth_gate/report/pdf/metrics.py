"""A section's table of metrics."""

from synth_gate.model.evaluation import Metric
from synth_gate.report import formats, grades, phrases, wording
from synth_gate.report.drawing import theme
from synth_gate.report.pdf import blocks
from synth_gate.report.pdf.sheet import LEFT, RIGHT, Sheet

NAME_LEFT = LEFT + 4
NAME_WIDTH = 84
VALUE_RIGHT = LEFT + 108
BAND_LEFT = LEFT + 112
BAND_WIDTH = 26
PADDING = 1.3


def draw_metrics(sheet: Sheet, metrics: list[Metric]) -> None:
    _head(sheet)
    for metric in metrics:
        name = sheet.type.wrap(metric.label, theme.LABEL, NAME_WIDTH, 3)
        explanation = sheet.type.wrap(phrases.explanation(metric), theme.NOTE, NAME_WIDTH)
        comparison = phrases.comparison(metric)
        text_height = len(name) * theme.LABEL.leading + len(explanation) * theme.NOTE.leading
        height = 2 * PADDING + max(text_height, max(2.2, len(comparison)) * theme.NOTE.leading + 0.4)
        if sheet.reserve(height):
            _head(sheet)
        top = sheet.y + PADDING
        if metric.decisive:
            sheet.text(LEFT, top, grades.DECISIVE_SIGN, theme.BODY.coloured(theme.ACCENT))
        below = sheet.lines(NAME_LEFT, top, name, theme.LABEL)
        sheet.lines(NAME_LEFT, below, explanation, theme.NOTE)
        _reading(sheet, top, metric)
        sheet.lines(RIGHT, top + 0.4, comparison, theme.NOTE, "right")
        sheet.y += height
        sheet.rule(sheet.y)


def _head(sheet: Sheet) -> None:
    style = theme.COLUMN_HEAD
    sheet.text(NAME_LEFT, sheet.y, wording.METRIC(), style)
    sheet.text(VALUE_RIGHT, sheet.y, wording.VALUE(), style, "right")
    sheet.text(BAND_LEFT + BAND_WIDTH / 2, sheet.y, wording.BAND(), style, "centre")
    sheet.text(RIGHT, sheet.y, wording.COMPARISON(), style, "right")
    sheet.y += style.leading + 1
    sheet.rule(sheet.y, theme.MUTED)


def _reading(sheet: Sheet, top: float, metric: Metric) -> None:
    second_line = top + blocks.BADGE_HEIGHT + 0.3
    sheet.text(VALUE_RIGHT, top, formats.cell(metric.value), theme.LABEL, "right")
    if metric.band:
        sheet.text(VALUE_RIGHT, second_line, wording.DIRECTIONS[metric.direction](), theme.TICK, "right")
        blocks.badge(sheet, BAND_LEFT, top, grades.of_metric(metric), BAND_WIDTH)
    else:
        sheet.text(BAND_LEFT + BAND_WIDTH / 2, top + 0.4, grades.of_metric(metric).word, theme.NOTE, "centre")
    if metric.within_noise:
        sheet.text(BAND_LEFT + BAND_WIDTH / 2, second_line, wording.WITHIN_NOISE(), theme.TICK, "centre")
