"""Histograms and timelines: a value per interval, the first series as an area and the others as lines."""

from collections.abc import Sequence
from datetime import date
from itertools import cycle, pairwise

from synth_gate.model.figures import Histogram, Series, Timeline
from synth_gate.report import formats, wording
from synth_gate.report.pdf import axes, theme
from synth_gate.report.pdf.axes import Axis
from synth_gate.report.pdf.sheet import Box, Sheet

HEIGHT = 40.0
LINE = theme.TICK.leading


def histogram_height(histogram: Histogram) -> float:
    return HEIGHT + LINE * (len(histogram.markers) + bool(histogram.x_label))


def draw_histogram(sheet: Sheet, box: Box, histogram: Histogram) -> None:
    """Heights are densities, since a wide bin would otherwise look like a peak."""
    widths = [right - left for left, right in pairwise(histogram.edges)]
    unit = min(filter(None, widths), default=1)
    series = [
        Series(
            one.name,
            [share * unit / (width or unit) for share, width in zip(one.values, widths, strict=False)],
        )
        for one in histogram.series
    ]
    reach = [*histogram.edges, *(marker.x for marker in histogram.markers)]
    x_axis = axes.number_axis(min(reach), max(reach))
    chart = box._replace(height=box.height - histogram_height(histogram) + HEIGHT)
    y_label = wording.DENSITY.format(width=f"{unit:,.0f}" if 1000 <= unit < 1e12 else f"{unit:.6g}")
    plot = _draw_steps(sheet, chart, histogram.edges, series, x_axis, y_label, percent=True)
    y = chart.bottom
    if histogram.x_label:
        label = sheet.type.shorten(histogram.x_label, theme.TICK, plot.width)
        y = sheet.lines(plot.x + plot.width / 2, y, [label], theme.TICK, "centre")
    for marker in histogram.markers:
        x = plot.x + plot.width * x_axis.share(marker.x)
        axes.draw_marker(sheet, marker, (x, plot.y), (x, plot.bottom))
        axes.draw_marker(sheet, marker, (plot.x, y + LINE / 2), (plot.x + 4, y + LINE / 2))
        label = sheet.type.shorten(f"{marker.label}: {formats.number(marker.x)}", theme.TICK, plot.width - 6)
        y = sheet.lines(plot.x + 5.5, y, [label], theme.TICK)


def draw_timeline(sheet: Sheet, box: Box, timeline: Timeline) -> None:
    days = [date.fromisoformat(start).toordinal() for start in timeline.starts]
    # The last period has no end of its own.
    days.append(days[-1] + min((end - start for start, end in pairwise(days)), default=1))
    _draw_steps(sheet, box, days, timeline.series, axes.date_axis(days), timeline.y_label, percent=False)


def _draw_steps(
    sheet: Sheet,
    box: Box,
    edges: Sequence[float],
    series: list[Series],
    x_axis: Axis,
    y_label: str,
    *,
    percent: bool,
) -> Box:
    """Returns the area inside the axes."""
    y_axis = axes.value_axis([value for one in series for value in one.values], percent=percent)
    gutter = max(7, *(sheet.type.width(label, theme.TICK) + 1.5 for _, label in y_axis.ticks))
    plot = Box(box.x + gutter, box.y + LINE + 2.5, box.width - gutter, box.height - 2 * LINE - 3.5)

    def height_of(value: float) -> float:
        return plot.bottom - plot.height * y_axis.share(value)

    legend = axes.draw_legend(sheet, box, series, as_lines=True)
    sheet.text(box.x, box.y, sheet.type.shorten(y_label, theme.TICK, box.width - legend), theme.TICK)
    for tick, label in y_axis.ticks:
        sheet.stroke([(plot.x, height_of(tick)), (plot.right, height_of(tick))], theme.RULE, 0.1)
        sheet.text(plot.x - 1.2, height_of(tick) - LINE / 2, label, theme.TICK, "right")
    xs, zero = [plot.x + plot.width * x_axis.share(edge) for edge in edges], height_of(0)
    for position, (one, colour) in enumerate(zip(series, cycle(theme.SERIES))):
        tops = [(x, height_of(v)) for ends, v in zip(pairwise(xs), one.values, strict=False) for x in ends]
        if not tops:
            continue
        outline = [(xs[0], zero), *tops, (tops[-1][0], zero)]
        if position == 0:
            sheet.area(outline, colour)
        else:
            sheet.stroke(outline, colour, 0.35 if len(xs) < 200 else 0.12)
    sheet.stroke([(plot.x, zero), (plot.right, zero)], theme.MUTED)
    axes.draw_x_ticks(sheet, plot, x_axis, box)
    return plot
