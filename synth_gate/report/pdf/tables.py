"""Any table of the evaluation."""

from synth_gate.report import formats, wording
from synth_gate.report.drawing import theme
from synth_gate.report.drawing.canvas import Align, Box
from synth_gate.report.grid import Grid, Row, entry
from synth_gate.report.pdf import blocks
from synth_gate.report.pdf.sheet import LEFT, WIDTH, Sheet

MAX_ROWS = 40
MAX_COLUMNS = 9
MAX_LINES = 3
PADDING = 1.5
SIGN_WIDTH = 4


def draw_table(sheet: Sheet, grid: Grid, max_rows: int = MAX_ROWS) -> None:
    rows, caption = grid.rows[:max_rows], grid.caption
    if len(grid.rows) > max_rows:
        caption += " " + wording.FIRST_ROWS(shown=max_rows, total=formats.count(len(grid.rows)))
    blocks.subheading(sheet, grid.title, caption, keep=12 + 5 * min(5, len(rows)))
    for part in _parts(len(grid.headings)):
        aligns: list[Align] = ["left" if grid.is_worded(i) else "right" for i in part]
        _grid(sheet, [grid.headings[i] for i in part], [[row[i] for i in part] for row in rows], aligns)
    if grid.is_graded:
        # It may stand in the bottom margin, rather than alone on the next page.
        sheet.y = sheet.lines(LEFT, sheet.y - 1, [wording.TABLE_KEY()], theme.TICK)


def _parts(columns: int) -> list[list[int]]:
    """Sets of columns that fit a page's width, each led by the first column."""
    step = MAX_COLUMNS - 1
    starts = range(1, max(2, columns), step) if columns else []
    return [[0, *range(start, min(start + step, columns))] for start in starts]


def _grid(sheet: Sheet, headings: list[str], rows: list[Row], aligns: list[Align]) -> None:
    columns = [[row[i] for row in rows] for i in range(len(headings))]
    widths = _shared([_needed(sheet, *column) for column in zip(headings, columns, strict=True)])
    head = [entry(heading) for heading in headings]
    _row(sheet, head, widths, aligns, theme.COLUMN_HEAD)
    for row in rows:
        if sheet.reserve(_height(_wrapped(sheet, row, widths, theme.CELL), theme.CELL)):
            _row(sheet, head, widths, aligns, theme.COLUMN_HEAD)
        _row(sheet, row, widths, aligns, theme.CELL)
    sheet.y += 2


def _needed(sheet: Sheet, heading: str, cells: Row) -> float:
    """The width at which no cell and no word of the heading breaks."""
    widths = [sheet.type.width(word, theme.COLUMN_HEAD) for word in heading.split(" ")]
    widths += [sheet.type.width(text, theme.CELL) + SIGN_WIDTH * bool(grade) for _, text, grade in cells]
    return max(widths) + 2 * PADDING


def _shared(needed: list[float]) -> list[float]:
    """Spread spare width evenly. When there is too little, the widest columns give way."""
    widths, left = list(needed), WIDTH
    for served, column in enumerate(sorted(range(len(needed)), key=needed.__getitem__)):
        widths[column] = min(needed[column], left / (len(needed) - served))
        left -= widths[column]
    return [width + left / len(widths) for width in widths]


def _wrapped(sheet: Sheet, row: Row, widths: list[float], style: theme.Style) -> list[list[str]]:
    return [
        sheet.type.wrap(text, style, width - 2 * PADDING - SIGN_WIDTH * bool(grade), MAX_LINES)
        for (_, text, grade), width in zip(row, widths, strict=True)
    ]


def _height(cells: list[list[str]], style: theme.Style) -> float:
    return max(1, *map(len, cells)) * style.leading + 1.2


def _row(sheet: Sheet, row: Row, widths: list[float], aligns: list[Align], style: theme.Style) -> None:
    cells = _wrapped(sheet, row, widths, style)
    is_head, height, x = style is theme.COLUMN_HEAD, _height(cells, style), LEFT
    for (_, _, grade), lines, width, align in zip(row, cells, widths, aligns, strict=True):
        top = sheet.y + (height - 0.6 - len(lines) * style.leading if is_head else 0.6)
        left, right, ink = x + PADDING, x + width - PADDING, style
        if grade:
            ink = style.coloured(theme.STRONG[grade.colour])
            span = max((sheet.type.width(line, ink) for line in lines), default=0) + SIGN_WIDTH
            start = left if align == "left" else right - span
            chip = Box(start - 1, sheet.y + 0.5, span + 2, height - 1)
            sheet.fill(chip, theme.TINT[grade.colour], radius=0.8)
            sheet.text(start + 1.2, top, grade.sign, ink._replace(bold=True), "centre")
            left += SIGN_WIDTH
        sheet.lines(left if align == "left" else right, top, lines, ink, align)
        x += width
    sheet.y += height
    sheet.rule(sheet.y, theme.MUTED if is_head else theme.RULE)
