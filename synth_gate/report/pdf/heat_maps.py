"""Matrices side by side, on one colour scale."""

import math
from typing import NamedTuple

from synth_gate.model.figures import HeatMaps, Panel
from synth_gate.report import wording
from synth_gate.report.pdf import axes, theme
from synth_gate.report.pdf.sheet import WIDTH, Box, Sheet
from synth_gate.report.pdf.theme import Rgb

LABEL = theme.TICK.coloured(theme.INK)
NUMBER = theme.Style(5)
LINE = LABEL.leading
GAP = 4.0
SCALE_STEPS = 24


class Layout(NamedTuple):
    """`slant` is the angle of the column labels, and `foot` the height that they take."""

    rows: list[str]
    columns: list[str]
    gutter: float
    cell_width: float
    cell_height: float
    slant: int
    foot: float

    @property
    def height(self) -> float:
        return 2 * LINE + len(self.rows) * self.cell_height + self.foot + 4


def lay_out(sheet: Sheet, maps: HeatMaps) -> Layout:
    rows = [sheet.type.shorten(label, LABEL, 28) for label in maps.rows]
    columns = [sheet.type.shorten(label, LABEL, 24) for label in maps.columns]
    gutter = max(16, *(sheet.type.width(label, LABEL) for label in rows)) + 1.5
    panels = len(maps.panels)
    width = min(30, (WIDTH - gutter - GAP * (panels - 1)) / panels / len(columns))
    longest = max(sheet.type.width(label, LABEL) for label in columns)
    slant = 0 if longest < width - 1 else 35 if width > 5 else 90
    foot = LINE + longest * math.sin(math.radians(slant))
    return Layout(rows, columns, gutter, width, min(3.6, max(2.4, width), 150 / len(rows)), slant, foot)


def draw_heat_maps(sheet: Sheet, box: Box, maps: HeatMaps) -> None:
    layout = lay_out(sheet, maps)
    width, height = layout.cell_width * len(maps.columns), layout.cell_height * len(maps.rows)
    top = box.y + LINE + 1
    for row in range(0, len(maps.rows), axes.label_stride(layout.cell_height)):
        y = top + (row + 0.5) * layout.cell_height - LINE / 2
        sheet.text(box.x + layout.gutter - 1.2, y, layout.rows[row], LABEL, "right")
    for position, panel in enumerate(maps.panels):
        grid = Box(box.x + layout.gutter + position * (width + GAP), top, width, height)
        sheet.text(grid.x, box.y, sheet.type.shorten(panel.name, theme.COLUMN_HEAD, width), theme.COLUMN_HEAD)
        _cells(sheet, grid, layout, panel, maps.range)
        _column_labels(sheet, grid, layout)
    _key(sheet, Box(box.x, box.y + layout.height - LINE - 1, box.width, LINE), maps)


def _cells(sheet: Sheet, grid: Box, layout: Layout, panel: Panel, ends: tuple[float, float]) -> None:
    width, height = layout.cell_width, layout.cell_height
    seam = min(0.25, width / 12, height / 12)
    for row, values in enumerate(panel.values):
        for column, value in enumerate(values):
            cell = Box(grid.x + column * width, grid.y + row * height, width - seam, height - seam)
            strength = _strength(value or 0, ends)
            if value is not None:
                sheet.fill(cell, _shade(strength))
            if mark := _mark(value, cell):
                style = NUMBER.coloured(theme.WHITE if abs(strength) > 0.65 else theme.INK)
                sheet.text(
                    cell.x + cell.width / 2, cell.y + (cell.height - style.leading) / 2, mark, style, "centre"
                )


def _mark(value: float | None, cell: Box) -> str:
    """The number where it fits, else the sign that a grey print would lose. Faint cells stay bare."""
    if min(cell.width, cell.height) < 1.5:
        return ""
    if value is None:
        return "·"
    if cell.width >= 5.2 and abs(value) >= 0.005:
        return f"{value:.2f}"
    return "−" if value <= -0.1 else ""


def _strength(value: float, ends: tuple[float, float]) -> float:
    return max(-1, min(1, value / (max(map(abs, ends)) or 1)))


def _shade(strength: float) -> Rgb:
    full = theme.NEGATIVE if strength < 0 else theme.ACCENT
    red, green, blue = (round(a + (b - a) * abs(strength)) for a, b in zip(theme.WASH, full, strict=True))
    return red, green, blue


def _column_labels(sheet: Sheet, grid: Box, layout: Layout) -> None:
    for column in range(0, len(layout.columns), axes.label_stride(layout.cell_width)):
        x, label = grid.x + (column + 0.5) * layout.cell_width, layout.columns[column]
        if layout.slant:
            sheet.slanted((x, grid.bottom + 1.2), label, LABEL, layout.slant)
        else:
            sheet.text(x, grid.bottom + 0.4, label, LABEL, "centre")


def _key(sheet: Sheet, box: Box, maps: HeatMaps) -> None:
    low, high = maps.range
    left = box.right - sheet.text(box.right, box.y, f"{high:.2g}", theme.TICK, "right") - 1 - SCALE_STEPS
    for step in range(SCALE_STEPS):
        value = low + (high - low) * step / (SCALE_STEPS - 1)
        sheet.fill(Box(left + step, box.y + 0.5, 1.05, 2), _shade(_strength(value, maps.range)))
    left -= sheet.text(left - 1, box.y, f"{low:.2g}", theme.TICK, "right") + 5
    if any(None in row for panel in maps.panels for row in panel.values):
        left -= sheet.text(left, box.y, wording.EMPTY_CELL, theme.TICK, "right") + 4
    if maps.row_label or maps.column_label:
        names = wording.HEAT_MAP_AXES.format(rows=maps.row_label, columns=maps.column_label)
        sheet.text(box.x, box.y, sheet.type.shorten(names, theme.TICK, left - box.x), theme.TICK)
