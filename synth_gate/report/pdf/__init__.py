"""The A4 report, drawn as vectors."""

from synth_gate.report.pdf.document import prepare_pdf, render_pdf

__all__ = ["prepare_pdf", "render_pdf"]
