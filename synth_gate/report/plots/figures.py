"""The figures of an evaluation as plots."""

from collections.abc import Sequence
from datetime import date
from itertools import cycle

from synth_gate.model.figures import Bars, Chart, Graph, HeatMaps, Histogram, Series, Timeline
from synth_gate.report import formats
from synth_gate.report.drawing.intervals import densities, period_edges
from synth_gate.report.plots.schema import schema_plot
from synth_gate.report.plots.style import (
    HEIGHT,
    NEUTRAL,
    SERIES,
    Plot,
    axis,
    labelled_axis,
    literal,
    plot,
    short,
)

PANEL_GAP = 0.03
# Weak cells fade into the page, whatever its colour, and keep the hue that tells their sign.
FAINT_BLUE, FAINT_ORANGE = "rgba(47,114,221,0.07)", "rgba(217,115,30,0.07)"
SHARE_SCALE = [(0, FAINT_BLUE), (1, SERIES[1])]
SIGNED_SCALE = [(0, SERIES[2]), (0.49, FAINT_ORANGE), (0.51, FAINT_BLUE), (1, SERIES[1])]


def plot_of(chart: Chart) -> Plot | None:
    """None when there is nothing to draw."""
    if chart.is_empty:
        return None
    match chart:
        case Histogram():
            return _histogram(chart)
        case Bars():
            return _bars(chart)
        case Timeline():
            days = [
                date.fromordinal(min(day, date.max.toordinal())).isoformat() for day in period_edges(chart)
            ]
            traces = _steps(days, chart.series, ",.4~g")
            return plot(
                traces,
                xaxis=axis(type="date", tickformat="%Y-%m-%d"),
                yaxis=axis(chart.y_label, rangemode="tozero"),
                hovermode="x",
            )
        case HeatMaps():
            return _heat_maps(chart)
        case Graph():
            return schema_plot(chart)


def _steps(edges: Sequence[float] | Sequence[str], series: list[Series], form: str) -> list[Plot]:
    """The first series as an area and the others as lines, so that they differ without colour too."""
    return [
        {
            "type": "scatter",
            "mode": "lines",
            "name": literal(one.name),
            "x": list(edges),
            "y": one.values + one.values[-1:],
            "yhoverformat": form,
            "line": {"shape": "hv", "color": colour, "width": 1.6 if position else 0.5},
            **({} if position else {"fill": "tozeroy"}),
        }
        for position, (one, colour) in enumerate(zip(series, cycle(SERIES)))
    ]


def _histogram(histogram: Histogram) -> Plot:
    series, y_label = densities(histogram)
    traces = _steps(histogram.edges, series, ".2%")
    top = max((value for one in series for value in one.values), default=0) or 1
    traces += [
        {
            "type": "scatter",
            "mode": "lines",
            "name": literal(f"{marker.label}: {formats.number(marker.x)}"),
            "x": [marker.x, marker.x],
            "y": [0, top],
            "hoverinfo": "name",
            "line": {"color": SERIES[2], "width": 2, "dash": "dot" if marker.style == "dotted" else "solid"},
        }
        for marker in histogram.markers
    ]
    return plot(
        traces,
        HEIGHT + 20 * len(histogram.markers),
        xaxis=axis(histogram.x_label),
        yaxis=axis(y_label, tickformat="~%", rangemode="tozero"),
        hovermode="x",
    )


def _bars(bars: Bars) -> Plot:
    traces = [
        {
            "type": "bar",
            "orientation": "h",
            "name": literal(one.name),
            "x": one.values,
            "y": list(range(len(one.values))),
            "hovertext": [short(label, 120) for label in bars.labels],
            "hovertemplate": "%{hovertext}: %{x:.2%}",
            "marker": {"color": colour},
        }
        for one, colour in zip(bars.series, cycle(SERIES))
    ]
    return plot(
        traces,
        max(HEIGHT, 60 + 16 * len(bars.labels)),
        xaxis=axis(tickformat="~%"),
        yaxis=labelled_axis(bars.labels, autorange="reversed"),
    )


def _heat_maps(maps: HeatMaps) -> Plot:
    low, high = maps.range
    share = (1 + PANEL_GAP) / len(maps.panels)
    traces, titles, axes = [], [], {}
    for position, panel in enumerate(maps.panels):
        left, right = position * share, min(1, (position + 1) * share - PANEL_GAP)
        number = position + 1 if position else ""
        axes[f"xaxis{number}"] = labelled_axis(
            maps.columns, maps.column_label, domain=[left, right], anchor="y"
        )
        titles.append(
            {"text": literal(panel.name), "x": (left + right) / 2, "y": 1, "xref": "paper", "yref": "paper"}
            | {"xanchor": "center", "yanchor": "bottom", "showarrow": False}
        )
        traces.append(
            {"type": "heatmap", "z": panel.values, "xaxis": f"x{number}", "coloraxis": "coloraxis"}
            | {
                "xgap": 1,
                "ygap": 1,
                "hoverongaps": False,
                "hovertemplate": "%{y} × %{x}: %{z:.3f}<extra></extra>",
            }
        )
    return plot(
        traces,
        max(HEIGHT, 170 + 15 * len(maps.rows)),
        yaxis=labelled_axis(maps.rows, maps.row_label, autorange="reversed"),
        annotations=titles,
        coloraxis={
            "cmin": low,
            "cmax": high,
            "colorscale": SIGNED_SCALE if low < 0 else SHARE_SCALE,
            "colorbar": {"thickness": 10, "outlinewidth": 0, "tickcolor": NEUTRAL},
        },
        **axes,
    )
