"""The A4 report, drawn as vectors."""

from synth_gate.report.pdf.document import render_pdf

__all__ = ["render_pdf"]
