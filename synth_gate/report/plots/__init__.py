"""Charts as plotly's JSON, for the HTML and for image export. Building them does not import plotly."""

from synth_gate.report.plots.figures import plot_of
from synth_gate.report.plots.style import Plot

__all__ = ["Plot", "plot_of"]
