"""Per text column: how much of it is new, how long it is, and how varied its words are."""

import polars as pl

from synth_gate.metrics.chance import share_error, z_score
from synth_gate.metrics.comparison import Comparison
from synth_gate.metrics.definition import GroupResult, plain
from synth_gate.metrics.recurrence import words
from synth_gate.model.bands import Band
from synth_gate.model.evaluation import Finding, Table, TextBlock

HEADINGS = [
    "column",
    "novelty",
    "leakage",
    "words, real",
    "words, synthetic",
    "vocabulary, real",
    "vocabulary, synthetic",
]
CAPTION = (
    "Novelty is the share of synthetic texts that are no real text, and leakage the share of sensitive "
    "values found in them. Words are per text. Vocabulary is distinct words per word, at equal word counts."
)


def measure(comparison: Comparison, leakage: dict[str, float]) -> GroupResult:
    result, rows, bands = GroupResult(), [], []
    for name in (column.name for column in comparison.columns if column.kind == "text"):
        real, synthetic = (
            t.frame[name].drop_nulls() for t in (comparison.real_table, comparison.synthetic_table)
        )
        block = _block(comparison, words(real), words(synthetic), leakage[name])
        result.texts.append(block)
        rows.append(
            [name, block.novelty, block.leakage, *block.mean_words.values(), *block.vocabulary.values()]
        )
        marks: list[Band | None] = [None, None, "critical" if block.leakage else "excellent", *[None] * 4]
        if block.novelty is not None:
            slack = z_score() * share_error(block.novelty_reference, max(1, len(real)) / 2, len(synthetic))
            marks[1] = "excellent" if block.novelty >= block.novelty_reference - slack else "fair"
        bands.append(marks)
        if block.novelty == 0:
            text = (
                f"Column “{name}” holds no new text. A synthesizer without a text model treats such a column "
                "as a category, and can only repeat what it saw."
            )
            result.findings.append(Finding("warning", "novelty", text))
    if rows:
        result.tables["text_columns"] = Table(HEADINGS, rows, bands, CAPTION)
    for column in comparison.columns:
        name, real_rows = column.name, comparison.real_table.frame[column.name].count()
        if (
            column.kind in ("text", "sensitive")
            and real_rows
            and not comparison.synthetic_table.frame[name].count()
        ):
            text = f"The {column.kind} column “{name}” is all null in the synthetic table."
            result.findings.append(Finding("warning", "text", text))
    return result


def _block(comparison: Comparison, real: pl.Series, synthetic: pl.Series, leakage: float) -> TextBlock:
    tokens = {}
    for side, texts in (("real", real), ("synthetic", synthetic)):
        chosen = comparison.rng(f"{side} texts").permutation(len(texts))[: comparison.sample_size]
        tokens[side] = texts.sort()[chosen].str.extract_all(r"\S+")
    flat = {side: lists.explode(empty_as_null=False) for side, lists in tokens.items()}
    equal = min((len(side) for side in flat.values() if len(side)), default=0)
    return TextBlock(
        name=real.name,
        column=real.name,
        novelty=plain((~synthetic.is_in(real.implode())).mean()),
        novelty_reference=plain(real.is_unique().mean() or 0.0),
        leakage=plain(leakage),
        mean_words={side: plain(lists.list.len().mean()) for side, lists in tokens.items()},
        vocabulary={
            side: plain(all_[:equal].n_unique() / equal) if len(all_) else None for side, all_ in flat.items()
        },
    )
