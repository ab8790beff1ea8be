"""The schema diagram as a plot, laid out as in the PDF."""

from synth_gate.model.figures import Edge, Graph
from synth_gate.report import phrases
from synth_gate.report.drawing.canvas import Point
from synth_gate.report.drawing.schema_layout import LOOP, lay_out
from synth_gate.report.drawing.theme import FULL_WIDTH
from synth_gate.report.plots.style import FAINT, NEUTRAL, RED, Plot, literal, plot, short

PIXELS_PER_MM = 4.4


def schema_plot(graph: Graph) -> Plot:
    diagram = lay_out(graph)
    shapes = [
        {"type": "rect", "x0": box.x, "x1": box.right, "y0": box.y, "y1": box.bottom, "layer": "below"}
        | {"fillcolor": FAINT, "line": {"color": NEUTRAL, "width": 1}}
        for _, box in diagram.boxes
    ]
    tables = {
        "type": "scatter",
        "mode": "text",
        "x": [box.centre[0] for _, box in diagram.boxes],
        "y": [box.centre[1] for _, box in diagram.boxes],
        "text": [
            f"<b>{short(node.name, max(6, int(box.width / 1.5)))}</b><br>{phrases.size(node)}"
            for node, box in diagram.boxes
        ],
        "hovertext": [literal(node.name) for node, _ in diagram.boxes],
        "hoverinfo": "text",
    }
    return plot(
        [tables, *(_line(edge, points) for edge, points in diagram.arrows)],
        round(PIXELS_PER_MM * diagram.height) + 40,
        xaxis={"visible": False, "range": [-1, FULL_WIDTH + LOOP]},
        yaxis={"visible": False, "range": [diagram.height, 0]},
        shapes=shapes,
        annotations=[
            *(_head(*arrow) for arrow in diagram.arrows),
            *(_orphans(edge, points) for edge, points in diagram.arrows if edge.orphans),
        ],
        showlegend=False,
        hovermode="closest",
    )


def _stroke(edge: Edge) -> tuple[str, float]:
    return (RED, 2.4) if edge.orphans else (NEUTRAL, 1.2)


def _line(edge: Edge, points: list[Point]) -> Plot:
    colour, width = _stroke(edge)
    return {
        "type": "scatter",
        "mode": "lines",
        "x": [x for x, _ in points],
        "y": [y for _, y in points],
        "line": {"color": colour, "width": width},
        "hovertext": literal(f"{edge.child} ({', '.join(edge.columns)}) → {edge.parent}"),
        "hoverinfo": "text",
    }


def _head(edge: Edge, points: list[Point]) -> Plot:
    colour, width = _stroke(edge)
    (from_x, from_y), (x, y) = points[-2:]
    return {"x": x, "y": y, "ax": from_x, "ay": from_y, "axref": "x", "ayref": "y", "text": ""} | {
        "arrowcolor": colour,
        "arrowwidth": width,
        "arrowhead": 2,
        "arrowsize": 2.2 / width,
    }


def _orphans(edge: Edge, points: list[Point]) -> Plot:
    (x, y), (to_x, to_y) = points[:2]
    place = {"x": (x + to_x) / 2, "y": (y + to_y) / 2, "yshift": -20 if y == to_y else 0}
    return place | {
        "text": phrases.orphans(edge),
        "showarrow": False,
        "bgcolor": RED,
        "font": {"color": "white"},
    }
