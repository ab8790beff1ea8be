"""The two files that an evaluation leaves in the output folder."""

import os
from pathlib import Path

from synth_gate.files import write_atomically
from synth_gate.model.errors import InputError
from synth_gate.model.evaluation import Evaluation

REPORT = "report.pdf"
EVALUATION = "evaluation.json"


def write_documents(
    evaluation: Evaluation, out: str | os.PathLike[str], *, fallback_font: str | None = None
) -> None:
    """Write `report.pdf` and then `evaluation.json`, so that whoever sees the new JSON finds its report."""
    # Importing fpdf2 takes longer than drawing the report, and `clear_documents` has no use for it.
    from synth_gate.report.pdf import render_pdf

    report, document = render_pdf(evaluation, fallback_font=fallback_font), evaluation.to_json()
    write_atomically(Path(out, REPORT), report)
    write_atomically(Path(out, EVALUATION), document)


def clear_documents(out: str | os.PathLike[str]) -> None:
    """Remove an earlier run's documents, the verdict first, so that they cannot pass for this run's."""
    for path in (Path(out, EVALUATION), Path(out, REPORT)):
        try:
            path.unlink(missing_ok=True)
        except OSError as error:
            raise InputError(f"{path} cannot be removed: {error.strerror}.") from None
