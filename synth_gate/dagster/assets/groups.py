"""One asset per metric group."""

from collections.abc import Iterator

import dagster as dg
from msgspec.structs import replace

from synth_gate.dagster import metadata
from synth_gate.dagster.assets.samples import Candidate
from synth_gate.dagster.gate import Gate
from synth_gate.dagster.step import Result, Step, remembered, step_asset
from synth_gate.metrics import Group
from synth_gate.metrics.comparisons import Comparisons


def group_asset(gate: Gate, group: Group) -> dg.AssetsDefinition:
    def measure(step: Step) -> Iterator[Result]:
        result = group.measure(load_comparisons(step)[0])
        several = len(result.tables) > 1
        metrics = [
            replace(metric, table=table if several else None)
            for table, part in result.tables.items()
            for metric in part.metrics
        ]
        findings = [finding for part in (*result.tables.values(), result.shared) for finding in part.findings]
        yield step.result(group.name, step.save(group.name, result), metadata.of_metrics(metrics, findings))

    spec = gate.spec(
        group.name, group.description, map(gate.key, ("real_sample", "synthetic_sample")), "numpy"
    )
    return step_asset(gate, group.name, measure, [spec])


def load_comparisons(step: Step) -> tuple[Comparisons, Candidate]:
    real, candidate = step.load("real_sample"), step.load("synthetic_sample")
    comparisons = remembered(
        "comparisons",
        step.origins["synthetic_sample"],
        lambda: Comparisons(real, candidate.prepared, candidate.config.sample_size, candidate.seed),
    )
    return comparisons, candidate
