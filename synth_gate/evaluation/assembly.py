"""Put the groups' results together."""

from collections.abc import Iterable
from datetime import UTC, datetime
from importlib.metadata import version

from synth_gate.evaluation.findings import collect_findings
from synth_gate.evaluation.scoring import LABELS, score_of, with_weights
from synth_gate.evaluation.verdict import decide
from synth_gate.metrics.comparison import Comparison
from synth_gate.metrics.definition import GroupResult, merge
from synth_gate.model.config import Config
from synth_gate.model.evaluation import SCHEMA_VERSION, Evaluation, Meta
from synth_gate.tables.conform import fingerprint


def assemble(comparison: Comparison, results: Iterable[GroupResult], config: Config) -> Evaluation:
    """`results` holds one result per group, in the order of `GROUPS`."""
    measured = merge(results)
    metrics = with_weights(measured.metrics)
    scores = [score_of(key, metrics, any(b.score == key for b in measured.blockers)) for key in LABELS]
    return Evaluation(
        meta=_meta(comparison, measured, config),
        gate=decide(scores, metrics, measured.blockers, config.gate),
        scores=scores,
        metrics=metrics,
        findings=collect_findings(comparison, measured),
        tables=measured.tables,
        figures=measured.figures,
        texts=measured.texts,
    )


def _meta(comparison: Comparison, measured: GroupResult, config: Config) -> Meta:
    tables = {
        "real": comparison.real_table,
        "synthetic": comparison.synthetic_table,
        "control": comparison.control_table,
    }
    frames = {role: table.frame for role, table in tables.items() if table}
    return Meta(
        schema_version=SCHEMA_VERSION,
        synthesizer=config.synthesizer,
        generated_at=datetime.now(UTC).isoformat(timespec="seconds"),
        library_version=version("synth-gate"),
        seed=comparison.seed,
        rows={role: frame.height for role, frame in frames.items()},
        columns=len(comparison.all_columns),
        training=config.training,
        fingerprints={role: fingerprint(frame) for role, frame in frames.items()},
        sample_sizes=measured.sample_sizes,
        column_kinds={column.name: column.kind for column in comparison.all_columns},
    )
