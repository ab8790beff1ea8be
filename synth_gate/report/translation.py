"""An evaluation with its stored English in another language. Users' names and values stay as they are."""

from collections.abc import Callable
from typing import TypeVar

from msgspec.structs import replace

from synth_gate.language import spoken, translate
from synth_gate.model.evaluation import Evaluation, Score, Sentence, Table
from synth_gate.model.figures import Bars, Chart, Figure, HeatMaps, Histogram, Panel, Series, Timeline

# Table columns whose cells are our words. Every other cell is a number or a user's name.
WORDED_COLUMNS = {"kind", "measure"}
# Labels that are ours, among a column's categories.
POOLED_LABELS = {"(other)", "(null)", "(in range)", "(any value)"}
CALENDAR_GROUP = "dates"

Reword = Callable[[str], str]
Named = TypeVar("Named", Series, Panel)


def translated(evaluation: Evaluation) -> Evaluation:
    """For rendering in the language being spoken: even `Score.text.en` then holds that language."""
    language = spoken()
    return evaluation if language == "en" else reworded(evaluation, lambda text: translate(text, language))


def reworded(evaluation: Evaluation, say: Reword) -> Evaluation:
    """Table headings are left, since renderers find columns by them and translate them last."""
    gate = evaluation.gate
    return replace(
        evaluation,
        gate=replace(gate, text=say(gate.text), reasons=[replace(r, text=say(r.text)) for r in gate.reasons]),
        scores=[_score(score, say) for score in evaluation.scores],
        table_scores={name: [_score(s, say) for s in own] for name, own in evaluation.table_scores.items()},
        metrics=[
            replace(m, label=say(m.label), description=say(m.description), reason=m.reason and say(m.reason))
            for m in evaluation.metrics
        ],
        findings=[replace(finding, text=say(finding.text)) for finding in evaluation.findings],
        tables={name: _table(table, say) for name, table in evaluation.tables.items()},
        figures=[_figure(figure, say) for figure in evaluation.figures],
    )


def _score(score: Score, say: Reword) -> Score:
    return replace(score, label=say(score.label), text=Sentence(say(score.text.en), score.text.es))


def _table(table: Table, say: Reword) -> Table:
    worded = [heading in WORDED_COLUMNS for heading in table.columns]
    rows = [
        [
            say(cell) if ours and isinstance(cell, str) else cell
            for cell, ours in zip(row, worded, strict=True)
        ]
        for row in table.rows
    ]
    return replace(table, rows=rows, caption=say(table.caption))


def _figure(figure: Figure, say: Reword) -> Figure:
    names_columns = figure.is_distribution or (isinstance(figure.data, HeatMaps) and figure.data.row_label)
    title = figure.title if names_columns else say(figure.title)
    return replace(figure, title=title, caption=say(figure.caption), data=_chart(figure, say))


def _chart(figure: Figure, say: Reword) -> Chart:
    def renamed(parts: list[Named]) -> list[Named]:
        return [replace(part, name=say(part.name)) for part in parts]

    def labels(given: list[str]) -> list[str]:
        return [
            say(label) if label in POOLED_LABELS or figure.group == CALENDAR_GROUP else label
            for label in given
        ]

    match data := figure.data:
        case Histogram():
            x_label = data.x_label if figure.is_distribution else say(data.x_label)
            markers = [replace(marker, label=say(marker.label)) for marker in data.markers]
            return replace(data, series=renamed(data.series), x_label=x_label, markers=markers)
        case Bars():
            return replace(data, labels=labels(data.labels), series=renamed(data.series))
        case Timeline():
            return replace(data, series=renamed(data.series), y_label=say(data.y_label))
        case HeatMaps():
            return replace(
                data, rows=labels(data.rows), columns=labels(data.columns), panels=renamed(data.panels)
            )
    return data
