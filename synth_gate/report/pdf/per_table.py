"""One of several tables: its scores, and its metrics in brief, since the groups' sections explain them."""

import math

from synth_gate.model.evaluation import Metric, Score
from synth_gate.report import formats, grades, wording
from synth_gate.report.drawing import theme
from synth_gate.report.drawing.cards import GAP, HALF_WIDTH
from synth_gate.report.pdf import blocks
from synth_gate.report.pdf.sheet import LEFT, WIDTH, Sheet

ROW_HEIGHT = 5.2
BADGE_WIDTH = 21


def draw_table_scores(sheet: Sheet, scores: list[Score]) -> None:
    top, width = sheet.y + 2, WIDTH / len(scores)
    for position, score in enumerate(scores):
        x, grade = LEFT + position * width, grades.of_score(score)
        y = sheet.lines(x, top, [sheet.type.shorten(score.label, theme.LABEL, width - 2)], theme.LABEL)
        sheet.text(x, y, formats.points(score.value), theme.SUBHEADING.coloured(theme.STRONG[grade.colour]))
        blocks.badge(sheet, x + 14, y + 0.5, grade, 25)
        sheet.y = y + theme.SUBHEADING.leading


def readings_height(metrics: list[Metric]) -> float:
    return ROW_HEIGHT * math.ceil(sum(metric.applicable for metric in metrics) / 2)


def draw_readings(sheet: Sheet, metrics: list[Metric]) -> None:
    """Two abreast. Those that do not apply are only named."""
    measured = [metric for metric in metrics if metric.applicable]
    rows = math.ceil(len(measured) / 2)
    sheet.reserve(readings_height(metrics))
    for position, metric in enumerate(measured):
        column, row = divmod(position, rows)
        _reading(sheet, LEFT + column * (HALF_WIDTH + GAP), sheet.y + row * ROW_HEIGHT, metric)
    sheet.y += rows * ROW_HEIGHT + 1
    if any(grades.of_metric(metric).sign == grades.NOISE_SIGN for metric in measured):
        blocks.paragraph(sheet, f"{grades.NOISE_SIGN} {wording.WITHIN_NOISE()}", theme.NOTE)
    if names := [metric.label for metric in metrics if not metric.applicable]:
        blocks.paragraph(sheet, wording.NOT_APPLICABLE_HERE(metrics=", ".join(names)), theme.NOTE)


def _reading(sheet: Sheet, x: float, y: float, metric: Metric) -> None:
    right = x + HALF_WIDTH
    sheet.stroke([(x, y), (right, y)], theme.RULE)
    if metric.decisive:
        sheet.text(x, y + 0.7, grades.DECISIVE_SIGN, theme.CELL.coloured(theme.ACCENT))
    value = formats.cell(metric.value)
    room = HALF_WIDTH - BADGE_WIDTH - sheet.type.width(value, theme.CELL) - 6
    label = sheet.type.shorten(metric.label, theme.CELL, room)
    sheet.text(x + 3, y + 0.7, label, theme.CELL)
    sheet.text(right - BADGE_WIDTH - 1.5, y + 0.7, value, theme.CELL, "right")
    blocks.badge(sheet, right - BADGE_WIDTH, y + 0.5, grades.of_metric(metric), BADGE_WIDTH)
