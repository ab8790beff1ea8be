"""Shares per label, as horizontal bars so that long labels stay readable."""

from itertools import cycle

from synth_gate.model.figures import Bars
from synth_gate.report.drawing import axes, theme
from synth_gate.report.drawing.canvas import Box, Canvas

LINE = theme.TICK.leading
MARGINS = 2 * LINE + 2


def bars_height(bars: Bars) -> float:
    return MARGINS + min(180, max(16, 3.2 * len(bars.labels)))


def draw_bars(canvas: Canvas, box: Box, bars: Bars) -> None:
    style = theme.TICK.coloured(theme.INK)
    labels = [canvas.type.shorten(label, style, 0.38 * box.width) for label in bars.labels]
    gutter = max(5, *(canvas.type.width(label, style) for label in labels)) + 1.5
    pitch = min(9, (box.height - MARGINS) / len(labels))
    plot = Box(box.x + gutter, box.y + LINE + 1, box.width - gutter - 2, pitch * len(labels))
    axis = axes.value_axis([value for series in bars.series for value in series.values], percent=True)

    def place(value: float) -> float:
        return plot.x + plot.width * axis.share(value)

    axes.draw_legend(canvas, box, bars.series, as_lines=False)
    for tick, _ in axis.ticks:
        canvas.stroke([(place(tick), plot.y), (place(tick), plot.bottom)], theme.RULE, 0.1)
    for row in range(0, len(labels), axes.label_stride(pitch)):
        canvas.text(plot.x - 1.2, plot.y + (row + 0.5) * pitch - LINE / 2, labels[row], style, "right")
    thickness = 0.76 * pitch / len(bars.series)
    for position, (series, colour) in enumerate(zip(bars.series, cycle(theme.SERIES))):
        for row, value in enumerate(series.values):
            left, right = sorted((place(0), place(value)))
            top = plot.y + (row + 0.12) * pitch + position * thickness
            if value:
                canvas.fill(Box(left, top, right - left, thickness), colour)
    canvas.stroke([(place(0), plot.y), (place(0), plot.bottom)], theme.MUTED)
    axes.draw_x_ticks(canvas, plot, axis, box)
