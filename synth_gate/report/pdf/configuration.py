"""The last section: what it takes to repeat the run."""

from synth_gate.model.evaluation import Meta
from synth_gate.report import formats, wording
from synth_gate.report.drawing import theme
from synth_gate.report.facts import Facts, fingerprints, settings
from synth_gate.report.pdf import blocks
from synth_gate.report.pdf.sheet import LEFT, WIDTH, Sheet

GAP = 8.0
THIRD = (WIDTH - 2 * GAP) / 3
ROW_HEIGHT = theme.CELL.leading + 1.2


def draw_configuration(sheet: Sheet, meta: Meta) -> None:
    lists = settings(meta)
    blocks.heading(sheet, wording.CONFIGURATION(), keep=ROW_HEIGHT * max(map(len, lists.values())) + 50)
    top = sheet.y + 1
    sheet.y = 4 + max(
        _facts(sheet, LEFT + position * (THIRD + GAP), top, THIRD, title, facts)
        for position, (title, facts) in enumerate(lists.items())
    )
    prints = fingerprints(meta)
    sheet.reserve(ROW_HEIGHT * (len(prints) + 2))
    sheet.y = _facts(sheet, LEFT, sheet.y, WIDTH, wording.FINGERPRINTS(), prints) + 3
    if sheet.type.lacked_glyphs:
        blocks.paragraph(sheet, wording.MISSING_GLYPHS(), theme.NOTE)


def _facts(sheet: Sheet, x: float, y: float, width: float, title: str, facts: Facts) -> float:
    """A titled list of names and values. Returns where it ends."""
    y = sheet.lines(x, y, [title], theme.LABEL) + 0.5
    muted = theme.CELL.coloured(theme.MUTED)
    for name, value in facts.items():
        sheet.stroke([(x, y), (x + width, y)], theme.RULE)
        room = width - 2 - sheet.text(x, y + 0.6, sheet.type.shorten(name, muted, 0.7 * width), muted)
        text, style = (wording.NOT_RECORDED(), muted) if value is None else (formats.cell(value), theme.CELL)
        y = (
            sheet.lines(x + width, y + 0.6, sheet.type.wrap(text, style, room, 3) or [""], style, "right")
            + 0.6
        )
    return y
