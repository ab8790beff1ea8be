"""Pages that work offline, and the scorecard that a notebook shows."""

from synth_gate.report.html.evaluation import render_html, scorecard_html

__all__ = ["render_html", "scorecard_html"]
