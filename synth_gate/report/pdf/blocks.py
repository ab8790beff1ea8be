"""Headings, paragraphs and badges."""

from synth_gate.report.grades import Grade
from synth_gate.report.pdf import theme
from synth_gate.report.pdf.sheet import LEFT, WIDTH, Box, Sheet
from synth_gate.report.pdf.theme import Style

BADGE_HEIGHT = 4.2


def heading(sheet: Sheet, title: str, *, keep: float) -> float:
    """Start a section on a page with `keep` millimetres left for its content. Returns the title's top."""
    sheet.skip(9)
    sheet.reserve(theme.HEADING.leading + 4 + keep)
    sheet.bookmark(title)
    top = sheet.y
    sheet.text(LEFT, top, sheet.type.shorten(title, theme.HEADING, WIDTH - 50), theme.HEADING)
    sheet.y += theme.HEADING.leading + 1
    sheet.rule(sheet.y, theme.INK, 0.4)
    sheet.y += 2.5
    return top


def subheading(sheet: Sheet, title: str, caption: str = "", *, keep: float) -> None:
    lines = sheet.type.wrap(caption, theme.NOTE, WIDTH)
    sheet.skip(5)
    sheet.reserve(theme.SUBHEADING.leading + len(lines) * theme.NOTE.leading + 1.5 + keep)
    sheet.bookmark(title, level=1)
    sheet.text(LEFT, sheet.y, sheet.type.shorten(title, theme.SUBHEADING, WIDTH), theme.SUBHEADING)
    sheet.y = sheet.lines(LEFT, sheet.y + theme.SUBHEADING.leading, lines, theme.NOTE) + 1.5


def paragraph(sheet: Sheet, text: str, style: Style) -> None:
    lines = sheet.type.wrap(text, style, WIDTH)
    sheet.reserve(len(lines) * style.leading)
    sheet.y = sheet.lines(LEFT, sheet.y, lines, style)


def badge(sheet: Sheet, x: float, y: float, grade: Grade, width: float) -> None:
    style = theme.COLUMN_HEAD.coloured(theme.STRONG[grade.colour])
    sheet.fill(Box(x, y, width, BADGE_HEIGHT), theme.TINT[grade.colour], radius=1)
    sheet.text(x + width / 2, y + (BADGE_HEIGHT - style.leading) / 2, str(grade), style, "centre")
