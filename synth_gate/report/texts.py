"""What the reports say about one free-text column."""

from synth_gate.model.bands import Band
from synth_gate.model.evaluation import Evaluation, TextBlock
from synth_gate.report import formats, grades, wording
from synth_gate.report.grades import Note


def text_notes(evaluation: Evaluation, block: TextBlock) -> list[Note]:
    notes = []
    if block.novelty is not None:
        text = wording.NOVELTY(
            share=formats.percent(block.novelty), fresh=formats.percent(block.novelty_reference)
        )
        warning = wording.NO_NOVELTY() if block.novelty == 0 else ""
        notes.append(Note(grades.of_band(_novelty_band(evaluation, block)), text, warning))
    if block.leakage:
        notes.append(Note(grades.of_band("critical"), wording.LEAKAGE(share=formats.percent(block.leakage))))
    else:
        notes.append(Note(grades.of_band("excellent"), wording.NO_LEAKAGE()))
    for phrase, sides in ((wording.WORDS, block.mean_words), (wording.VOCABULARY, block.vocabulary)):
        shown = {side: formats.cell(value) or wording.UNMEASURED() for side, value in sides.items()}
        notes.append(Note(grades.of_severity("info"), phrase(**shown)))
    if block.shared_sequences and None not in block.shared_sequences.values():
        shares = {side: formats.percent(share or 0) for side, share in block.shared_sequences.items()}
        notes.append(Note(grades.of_severity("info"), wording.SHARED_SEQUENCES(**shares)))
    return notes


def _novelty_band(evaluation: Evaluation, block: TextBlock) -> Band | None:
    """The table of text columns holds it, in a row per block."""
    table = evaluation.tables.get("text_columns")
    if table is None or "novelty" not in table.columns or len(table.bands) != len(evaluation.texts):
        return None
    return table.bands[evaluation.texts.index(block)][table.columns.index("novelty")]
