"""What every plot shares. The colours read on a light page and on a dark one."""

from html import escape
from typing import Any

from synth_gate.report import formats

Plot = dict[str, Any]

SERIES = ["#a3b0c2", "#2f72dd", "#d9731e", "#1f9d8b"]
NEUTRAL, FAINT, GREEN, RED = "#7d8796", "rgba(125,135,150,0.12)", "#23995f", "#dd3f43"
GRID = "rgba(125,135,150,0.22)"
HEIGHT = 280
MAX_LABEL = 32


def literal(text: str) -> str:
    """plotly reads tags and entities in any text."""
    return escape(formats.visible(text), quote=False)


def short(text: str, limit: int = MAX_LABEL) -> str:
    tail = limit // 3
    return literal(text if len(text) <= limit else f"{text[: limit - tail - 1]}…{text[-tail:]}")


def axis(title: str = "", **settings: Any) -> Plot:
    named = {"title": {"text": short(title, 70), "standoff": 8}} if title else {}
    return {"automargin": True, "gridcolor": GRID, "zerolinecolor": GRID, **named, **settings}


def labelled_axis(labels: list[str], title: str = "", **settings: Any) -> Plot:
    """Labels stand at 0, 1, 2, so that plotly cannot take "01" for a number or merge two that are alike."""
    ticks = {"tickvals": list(range(len(labels))), "ticktext": [short(label) for label in labels]}
    return axis(title, showgrid=False, zeroline=False, ticklabelstandoff=4, **ticks, **settings)


def plot(traces: list[Plot], height: int = HEIGHT, **layout: Any) -> Plot:
    usual = {
        "height": height,
        "margin": {"l": 8, "r": 12, "t": 30, "b": 8},
        "font": {"family": "system-ui, sans-serif", "size": 11},
        "legend": {"orientation": "h", "traceorder": "normal", "x": 0, "y": 1, "yanchor": "bottom"},
    }
    return {"data": traces, "layout": usual | layout}
