"""`evaluation` with its checks, each table's verdict, and `report`.

They share a step, because a failed blocking check would keep a later step from writing the report.
"""

import warnings
from collections.abc import Iterator
from typing import NamedTuple

import dagster as dg
import msgspec

from synth_gate.dagster import metadata, runs
from synth_gate.dagster.assets.groups import load_comparisons
from synth_gate.dagster.chain import OUTCOME
from synth_gate.dagster.gate import Gate
from synth_gate.dagster.step import Result, Step, remembered, step_asset
from synth_gate.evaluation.assembly import assemble
from synth_gate.evaluation.history import score_falls
from synth_gate.evaluation.scoring import LABELS
from synth_gate.metrics import GROUPS
from synth_gate.model.config import Config
from synth_gate.model.errors import InputError
from synth_gate.model.evaluation import Evaluation, TableResult
from synth_gate.report.documents import render_documents
from synth_gate.report.markdown import charts_markdown, escape, findings_markdown, scorecard_markdown
from synth_gate.synthesis.policy import outcome_of

NO_DECLINE, TABLE_PASSED = "no_decline", "passed"


class Judged(NamedTuple):
    """`confirms` is the version of the provisional pass that this evaluation puts to the test."""

    evaluation: Evaluation
    config: Config
    provisional: bool
    confirms: str | None


def evaluation_assets(gate: Gate) -> dg.AssetsDefinition:
    groups = [gate.key(group.name) for group in GROUPS]
    tables = [
        gate.spec("evaluation", "This table's scores and verdict.", groups, "json", table)
        for table in gate.tables
    ]
    whole = gate.spec(
        "evaluation", "Every score and finding, and the verdict.", [t.key for t in tables] or groups, "json"
    )
    report = gate.spec("report", "The documents, which are written on a failure too.", [whole.key], "pdf")
    checks = [
        (whole.key, key, f"{label} clears its threshold, and nothing blocks.")
        for key, label in LABELS.items()
    ]
    checks += [(whole.key, NO_DECLINE, "No score fell against the last release by more than noise.")]
    checks += [(table.key, TABLE_PASSED, "This table passes the gate.") for table in tables]
    with warnings.catch_warnings():
        # Dagster counts checks on partitions as a preview, which is nothing that the user chose.
        warnings.simplefilter("ignore", dg.PreviewWarning)
        specs = [
            dg.AssetCheckSpec(
                name,
                asset=key,
                description=text,
                blocking=name != NO_DECLINE,
                partitions_def=gate.partitions_def,
            )
            for key, name, text in checks
        ]
        return step_asset(gate, "evaluation", _evaluate, [*tables, whole, report], checks=specs)


def documents_of(gate: Gate, judged: Judged, version: str) -> dict[str, bytes]:
    return remembered(
        "documents",
        f"{version} {gate.html} {gate.language}",
        lambda: render_documents(
            judged.evaluation,
            html=gate.html,
            language=gate.language,
            fallback_font=judged.config.fallback_font,
        ),
    )


def _evaluate(step: Step) -> Iterator[Result]:
    gate = step.gate
    if step.context.selected_asset_keys - {gate.key("report")}:
        judged = _judge(step)
        version = step.save("evaluation", judged)
    else:
        judged, version = step.load("evaluation"), step.origins["evaluation"]
    evaluation = judged.evaluation
    for table in gate.tables:
        part = _part(evaluation, table)
        findings = {"findings": dg.MetadataValue.md(findings_markdown(part.findings))}
        yield step.result("evaluation", version, metadata.of_scores(part.scores) | findings, table)
    yield step.result("evaluation", version, _overview(evaluation))
    if step.selected("report"):
        folder = runs.folder_of(gate, step.instance, step.run)
        documents = documents_of(gate, judged, version)
        step.outputs.publish(folder, documents)
        places = {name: dg.MetadataValue.path(step.outputs.label(folder, name)) for name in documents}
        yield step.result("report", version, places)
    yield from _checks(step, evaluation)


def _judge(step: Step) -> Judged:
    comparisons, candidate = load_comparisons(step)
    results = [step.load(group.name) for group in GROUPS]
    plan, confirms = candidate.plan, None
    if plan and plan.confirming and (before := runs.attempt_before(step.instance, step.run)):
        found = runs.upstream(step.instance, before, step.gate.key("evaluation"), step.partition)
        confirms = found and runs.version_of(found)
    evaluation = assemble(comparisons, results, candidate.config)
    # A confirmation's own table is never released: it is only evidence.
    return Judged(
        evaluation, candidate.config, bool(plan and (plan.provisional or plan.confirming)), confirms
    )


def _part(evaluation: Evaluation, table: str) -> TableResult:
    if table not in evaluation.meta.tables:
        raise InputError(
            f"The gate was defined with a table {table!r}, which is not among the real dataset's several; "
            "mend `tables`, or reload the definitions."
        )
    return evaluation.of_table(table)


def _overview(evaluation: Evaluation) -> metadata.Metadata:
    groups = dict.fromkeys(figure.group for figure in evaluation.figures)
    charts = {f"{group.replace('_', ' ')} charts": charts_markdown(evaluation, group) for group in groups}
    pages = {"scorecard": scorecard_markdown(evaluation), "findings": findings_markdown(evaluation.findings)}
    return (
        {"passed": evaluation.gate.passed}
        | metadata.of_scores(evaluation.scores)
        | {name: dg.MetadataValue.md(page) for name, page in (pages | charts).items() if page}
        | {OUTCOME: dg.MetadataValue.json(msgspec.to_builtins(outcome_of(evaluation)))}
    )


def _checks(step: Step, evaluation: Evaluation) -> Iterator[Result]:
    gate, scores = step.gate, metadata.of_scores(evaluation.scores)
    for key in LABELS:
        reasons = [reason for reason in evaluation.gate.reasons if reason.score == key]
        facts = {"score": scores.get(key, "not measured"), "must exceed": gate.config.gate.to_exceed(key)}
        yield metadata.check(gate.key("evaluation"), key, reasons, facts)
    for table in gate.tables:
        part = _part(evaluation, table)
        yield metadata.check(gate.key("evaluation", table), TABLE_PASSED, part.reasons, {})
    approved = step.outputs.approved_evaluation()
    falls = score_falls(evaluation, approved) if approved else []
    yield dg.AssetCheckResult(
        asset_key=gate.key("evaluation"),
        check_name=NO_DECLINE,
        passed=not falls,
        severity=dg.AssetCheckSeverity.WARN,
        description=" ".join(escape(fall.text) for fall in falls) or None,
    )
