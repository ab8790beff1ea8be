"""Place tables in rows, parents above their children, and route the arrows between them."""

import math
from collections import Counter, defaultdict
from itertools import pairwise
from statistics import fmean
from typing import NamedTuple

from synth_gate.model.figures import Edge, Graph, Node
from synth_gate.report.drawing.canvas import Box, Point
from synth_gate.report.drawing.theme import FULL_WIDTH

BOX_WIDTH, BOX_HEIGHT = 38.0, 10.0
ROW_PITCH, MAX_HEIGHT = 25.0, 215.0
LANE_WIDTH, LOOP = 4.0, 3.5
SWEEPS = 6

# A table's name, or an arrow's number and a row that it passes through.
Stop = str | tuple[int, int]


class Diagram(NamedTuple):
    """Each arrow's points run from the child to the parent."""

    boxes: list[tuple[Node, Box]]
    arrows: list[tuple[Edge, list[Point]]]
    height: float


def lay_out(graph: Graph) -> Diagram:
    names = [node.name for node in graph.nodes]
    edges = [edge for edge in graph.edges if edge.child in names and edge.parent in names]
    links = [edge for edge in edges if edge.child != edge.parent]
    row_of = _rows(names, links)
    routes = [_route(number, edge, row_of) for number, edge in enumerate(links)]
    for route in routes:
        row_of |= {stop: stop[1] for stop in route if isinstance(stop, tuple)}
    rows = [[stop for stop in row_of if row_of[stop] == row] for row in sorted(set(row_of.values()))]
    boxes = _untangled(rows, routes)
    arrows = list(zip(links, _paths(routes, boxes), strict=True))
    for name in names:
        loops = [edge for edge in edges if edge.child == edge.parent == name]
        arrows += [(edge, _loop(boxes[name], turn, len(loops))) for turn, edge in enumerate(loops)]
    height = max(box.bottom for box in boxes.values()) + 5
    return Diagram([(node, boxes[node.name]) for node in graph.nodes], arrows, height)


def _rows(names: list[str], links: list[Edge]) -> dict[Stop, int]:
    capacity = max(5, math.ceil(len(names) / 8))
    row_of: dict[Stop, int] = {}
    while waiting := [name for name in names if name not in row_of]:
        unplaced = Counter(edge.child for edge in links if edge.parent not in row_of)
        # In a cycle no table is ready, and one has to go first.
        ready = [name for name in waiting if not unplaced[name]] or [min(waiting, key=unplaced.__getitem__)]
        row_of |= dict.fromkeys(ready[:capacity], max(row_of.values(), default=-1) + 1)
    # A lookup table moves down to the tables that use it, which keeps its arrows short.
    for name in reversed(row_of):
        joined = (row_of[end] for e in links if name in (e.child, e.parent) for end in (e.child, e.parent))
        target = min((row for row in joined if row > row_of[name]), default=row_of[name] + 1) - 1
        if list(row_of.values()).count(target) < capacity:
            row_of[name] = target
    return row_of


def _route(number: int, edge: Edge, row_of: dict[Stop, int]) -> list[Stop]:
    start, end = row_of[edge.child], row_of[edge.parent]
    step = 1 if end > start else -1
    return [edge.child, *((number, row) for row in range(start + step, end, step)), edge.parent]


def _untangled(rows: list[list[Stop]], routes: list[list[Stop]]) -> dict[Stop, Box]:
    """Order each row by where its neighbours stand in the row above, then in the row below, and so on."""
    pitch = min(ROW_PITCH, MAX_HEIGHT / len(rows))
    neighbours: defaultdict[Stop, list[Stop]] = defaultdict(list)
    for route in routes:
        for one, other in pairwise(route):
            neighbours[one].append(other)
            neighbours[other].append(one)
    boxes = {stop: box for n, row in enumerate(rows) for stop, box in _spread(row, n * pitch, pitch).items()}
    for sweep in range(SWEEPS):
        for fixed, moved in pairwise(range(len(rows))[:: -1 if sweep % 2 else 1]):
            pull = {
                stop: fmean(
                    boxes[s].centre[0] for s in [s for s in neighbours[stop] if s in rows[fixed]] or [stop]
                )
                for stop in rows[moved]
            }
            rows[moved].sort(key=pull.__getitem__)
            boxes |= _spread(rows[moved], moved * pitch, pitch)
    return boxes


def _spread(row: list[Stop], y: float, pitch: float) -> dict[Stop, Box]:
    lanes = sum(isinstance(stop, tuple) for stop in row)
    lane = min(LANE_WIDTH, FULL_WIDTH / 3 / max(1, lanes))
    place = (FULL_WIDTH - lane * lanes) / max(1, len(row) - lanes)
    boxes, x = {}, 0.0
    for stop in row:
        room, width = (lane, 0.0) if isinstance(stop, tuple) else (place, min(BOX_WIDTH, 0.76 * place))
        boxes[stop] = Box(x + (room - width) / 2, y + 1, width, min(BOX_HEIGHT, 0.75 * pitch))
        x += room
    return boxes


def _paths(routes: list[list[Stop]], boxes: dict[Stop, Box]) -> list[list[Point]]:
    """Arrows that meet one side of a table are spread along it, in the order that avoids crossings."""
    sides: defaultdict[tuple[Stop, bool], list[tuple[float, int]]] = defaultdict(list)
    for number, route in enumerate(routes):
        for hop in pairwise(route):
            for stop, other in (hop, hop[::-1]):
                sides[stop, boxes[other].y > boxes[stop].y].append((boxes[other].centre[0], number))

    def port(number: int, stop: Stop, other: Stop) -> Point:
        box, below = boxes[stop], boxes[other].y > boxes[stop].y
        order = [n for _, n in sorted(sides[stop, below])]
        return box.x + box.width * (order.index(number) + 1) / (
            len(order) + 1
        ), box.bottom if below else box.y

    return [
        [point for hop in pairwise(route) for point in (port(number, *hop), port(number, *hop[::-1]))]
        for number, route in enumerate(routes)
    ]


def _loop(box: Box, turn: int, turns: int) -> list[Point]:
    """An arrow from a table to itself, on its right."""
    band = box.height / turns
    low, high = box.y + (turn + 0.8) * band, box.y + (turn + 0.25) * band
    return [(box.right, low), (box.right + LOOP, low), (box.right + LOOP, high), (box.right, high)]
