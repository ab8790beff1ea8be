"""The last section: what it takes to repeat the run."""

from datetime import datetime

from synth_gate.model.config import Training
from synth_gate.model.evaluation import Cell, Meta
from synth_gate.report import formats, wording
from synth_gate.report.pdf import blocks, theme
from synth_gate.report.pdf.sheet import LEFT, WIDTH, Sheet

GAP = 8.0
THIRD = (WIDTH - 2 * GAP) / 3
ROW_HEIGHT = theme.CELL.leading + 1.2

Facts = dict[str, Cell]


def draw_configuration(sheet: Sheet, meta: Meta) -> None:
    training = meta.training or Training()
    synthesis: Facts = {wording.SYNTHESIZER: meta.synthesizer}
    synthesis |= {label: getattr(training, field) for field, label in wording.TRAINING.items()}
    run: Facts = {wording.SEED: str(meta.seed)}
    run |= {wording.ROW_COUNT.format(role=role): rows for role, rows in meta.rows.items()}
    run |= {
        wording.COLUMN_COUNT: meta.columns,
        wording.GENERATED: f"{datetime.fromisoformat(meta.generated_at):%Y-%m-%d %H:%M %Z}",
        wording.VERSION: meta.library_version,
        wording.SCHEMA: meta.schema_version,
    }
    samples: Facts = {
        wording.SAMPLES.get(key, formats.heading(key)): size for key, size in meta.sample_sizes.items()
    }
    lists = {wording.SYNTHESIS: synthesis, wording.EVALUATION: run, wording.SAMPLE_SIZES: samples}
    blocks.heading(sheet, wording.CONFIGURATION, keep=ROW_HEIGHT * max(map(len, lists.values())) + 50)
    top = sheet.y + 1
    sheet.y = 4 + max(
        _facts(sheet, LEFT + position * (THIRD + GAP), top, THIRD, title, facts)
        for position, (title, facts) in enumerate(lists.items())
    )
    prints: Facts = {formats.heading(role): digest for role, digest in meta.fingerprints.items()}
    sheet.reserve(ROW_HEIGHT * (len(prints) + 2))
    sheet.y = _facts(sheet, LEFT, sheet.y, WIDTH, wording.FINGERPRINTS, prints) + 3
    if sheet.type.lacked_glyphs:
        blocks.paragraph(sheet, wording.MISSING_GLYPHS, theme.NOTE)


def _facts(sheet: Sheet, x: float, y: float, width: float, title: str, facts: Facts) -> float:
    """A titled list of names and values. Returns where it ends."""
    y = sheet.lines(x, y, [title], theme.LABEL) + 0.5
    muted = theme.CELL.coloured(theme.MUTED)
    for name, value in facts.items():
        sheet.stroke([(x, y), (x + width, y)], theme.RULE)
        room = width - 2 - sheet.text(x, y + 0.6, sheet.type.shorten(name, muted, 0.7 * width), muted)
        text, style = (wording.NOT_RECORDED, muted) if value is None else (formats.cell(value), theme.CELL)
        y = (
            sheet.lines(x + width, y + 0.6, sheet.type.wrap(text, style, room, 3) or [""], style, "right")
            + 0.6
        )
    return y
