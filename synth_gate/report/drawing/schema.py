"""Tables as boxes, and foreign keys as arrows that point at the parent."""

import math

from synth_gate.model.figures import Edge, Node
from synth_gate.report import phrases
from synth_gate.report.drawing import theme
from synth_gate.report.drawing.canvas import Box, Canvas, Point
from synth_gate.report.drawing.schema_layout import Diagram

NAME = theme.Style(7.5, bold=True)
ALARM = theme.COLUMN_HEAD.coloured(theme.STRONG["red"])
HEAD_LENGTH, HEAD_WIDTH = 2.2, 1.7


def draw_schema(canvas: Canvas, within: Box, diagram: Diagram) -> None:
    for node, box in diagram.boxes:
        _table(canvas, box._replace(x=within.x + box.x, y=within.y + box.y), node)
    arrows = [(edge, [(within.x + x, within.y + y) for x, y in points]) for edge, points in diagram.arrows]
    for edge, points in sorted(arrows, key=lambda arrow: arrow[0].orphans):
        _arrow(canvas, points, edge)
    taken: list[Box] = []
    for edge, points in arrows:
        if edge.orphans:
            taken.append(_orphans(canvas, within, points, phrases.orphans(edge), taken))


def _table(canvas: Canvas, box: Box, node: Node) -> None:
    canvas.fill(box, theme.SERIES[0], radius=1.2)
    inside = Box(box.x + 0.2, box.y + 0.2, box.width - 0.4, box.height - 0.4)
    canvas.fill(inside, theme.WHITE if node.public else theme.WASH, radius=1)
    x, y = box.centre
    top = y - (NAME.leading + theme.TICK.leading) / 2
    for line, style in ((node.name, NAME), (phrases.size(node), theme.TICK)):
        top = canvas.lines(x, top, [canvas.type.shorten(line, style, box.width - 1.5)], style, "centre")


def _arrow(canvas: Canvas, points: list[Point], edge: Edge) -> None:
    colour, width = (theme.STRONG["red"], 0.6) if edge.orphans else (theme.MUTED, 0.22)
    (from_x, from_y), (x, y) = points[-2:]
    length = math.hypot(x - from_x, y - from_y)
    across, down = (x - from_x) / length, (y - from_y) / length
    base_x, base_y = x - HEAD_LENGTH * across, y - HEAD_LENGTH * down
    canvas.stroke([*points[:-1], (base_x, base_y)], colour, width)
    wings = [(base_x - side * down, base_y + side * across) for side in (HEAD_WIDTH / 2, -HEAD_WIDTH / 2)]
    canvas.area([(x, y), *wings], colour)


def _orphans(canvas: Canvas, within: Box, points: list[Point], label: str, taken: list[Box]) -> Box:
    """Say it in words too, at the first place along the arrow that no other label has."""
    width, height = canvas.type.width(label, ALARM) + 2, ALARM.leading + 0.4
    (x, y), (to_x, to_y) = points[:2]
    if y == to_y:  # A loop is too short to carry its label.
        y = to_y = y + 4.2
    for along in (0.5, 0.24, 0.76):
        left = min(max(within.x, x + along * (to_x - x) - width / 2), within.right - width)
        box = Box(left, y + along * (to_y - y) - height / 2, width, height)
        if not any(box.x < b.right and b.x < box.right and abs(b.y - box.y) < height for b in taken):
            break
    canvas.fill(box, theme.TINT["red"], radius=0.8)
    canvas.text(box.x + 1, box.y + 0.2, label, ALARM)
    return box
