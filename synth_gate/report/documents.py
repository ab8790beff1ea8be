"""The files that an evaluation leaves in the output folder."""

from collections.abc import Callable

from synth_gate.model.evaluation import Evaluation

EVALUATION, REPORT, PAGE, SUMMARY = DOCUMENTS = ("evaluation.json", "report.pdf", "report.html", "summary.md")


def render_documents(
    evaluation: Evaluation,
    *,
    html: bool = False,
    markdown: bool = False,
    language: str = "en",
    fallback_font: str | None = None,
) -> dict[str, bytes]:
    """Each file's content by its name. The JSON comes last, so that whoever sees it finds its reports."""
    return prepare_documents(html, markdown, language, fallback_font)(evaluation)


def prepare_documents(
    html: bool, markdown: bool, language: str, fallback_font: str | None
) -> Callable[[Evaluation], dict[str, bytes]]:
    """The part of `render_documents` that needs no evaluation, and a function that does the rest once."""
    # Importing fpdf2 takes longer than drawing the report, so it waits until there is one to draw.
    from synth_gate.report.pdf import prepare_pdf

    writers = {REPORT: prepare_pdf(language, fallback_font)}
    if html:
        from synth_gate.report.html import render_html

        writers[PAGE] = lambda evaluation: render_html(evaluation, language=language).encode()
    if markdown:
        from synth_gate.report.markdown import summary_markdown

        writers[SUMMARY] = lambda evaluation: summary_markdown(evaluation, language=language).encode()
    writers[EVALUATION] = Evaluation.to_json
    return lambda evaluation: {name: write(evaluation) for name, write in writers.items()}
