"""What starts a gate: a cron schedule, and a sensor on its files."""

import hashlib
import json
from collections.abc import Iterator
from datetime import datetime
from typing import Any

import dagster as dg
from upath import UPath

from synth_gate.dagster import runs
from synth_gate.dagster.gate import Gate
from synth_gate.dagster.sources import Input

UNFINISHED = [dg.DagsterRunStatus.QUEUED, dg.DagsterRunStatus.STARTING, dg.DagsterRunStatus.STARTED]


def schedule(gate: Gate, job: Any, cron: str, timezone: str | None) -> dg.ScheduleDefinition:
    @dg.schedule(
        name=f"{gate.name}_schedule",
        job=job,
        cron_schedule=cron,
        execution_timezone=timezone,
        default_status=dg.DefaultScheduleStatus.RUNNING,
    )
    def tick(context: dg.ScheduleEvaluationContext) -> Iterator[dg.RunRequest]:
        at_work = context.instance.get_runs(dg.RunsFilter(statuses=UNFINISHED, tags={runs.GATE: gate.name}))
        busy = {run.tags.get(runs.PARTITION) for run in at_work}
        partitions = _partitions(gate, context.instance, context.scheduled_execution_time)
        if isinstance(gate.partitions_def, dg.TimeWindowPartitionsDefinition):
            partitions = partitions[-1:]
        for partition in partitions:
            if partition in busy:
                context.log.warning("The run before has not finished, so this tick starts none.")
            else:
                yield dg.RunRequest(partition, partition_key=partition)

    return tick


def file_inputs(gate: Gate) -> list[Input]:
    return [source for source in (gate.real, gate.control, gate.synthetic) if source and source.paths(None)]


def file_spec(gate: Gate, source: Input) -> dg.AssetSpec:
    return dg.AssetSpec(
        source.file_key,
        description=f"The files of the {source.role} data.",
        kinds={"file"},
        partitions_def=gate.partitions_def,
        **{name: value for name, value in gate.spec_options.items() if name != "automation_condition"},
    )


def files_sensor(gate: Gate, job: Any, interval: int) -> dg.SensorDefinition:
    @dg.sensor(
        name=f"{gate.name}_files",
        description="Gates the synthetic files when they change, and marks the verdict stale when others do.",
        job=job,
        minimum_interval_seconds=interval,
        default_status=dg.DefaultSensorStatus.RUNNING,
    )
    def sensor(context: dg.SensorEvaluationContext) -> dg.SensorResult:
        before, now = json.loads(context.cursor or "{}"), {}
        requests, observations = [], []
        for partition in _partitions(gate, context.instance, None):
            for source in file_inputs(gate):
                slot, version = f"{source.role} {partition}", _version(source.paths(partition))
                seen, handled, changes = before.get(slot, (None, None, 0))
                # A file that differs from the tick before may still be being written.
                if version and version == seen != handled:
                    handled, changes = version, changes + 1
                    tags = {runs.DATA_VERSION: version}
                    observations.append(dg.AssetObservation(source.file_key, partition=partition, tags=tags))
                    if source is gate.synthetic:
                        requests.append(dg.RunRequest(f"{slot} {changes} {version}", partition_key=partition))
                now[slot] = version, handled, changes
        return dg.SensorResult(requests, cursor=json.dumps(now), asset_events=list(observations))

    return sensor


def _partitions(gate: Gate, instance: dg.DagsterInstance, time: datetime | None) -> list[str | None]:
    if gate.partitions_def is None:
        return [None]
    return list(gate.partitions_def.get_partition_keys(time, dynamic_partitions_store=instance))


def _version(paths: list[str]) -> str | None:
    """A digest of the files' names, sizes and times, or None while any is missing."""
    digest = hashlib.sha256()
    for place in map(UPath, paths):
        place.fs.invalidate_cache()
        if not (files := place.fs.find(place.resolve().path, detail=True)):
            return None
        for name, facts in sorted(files.items()):
            digest.update(repr((name, facts["size"], facts.get("ETag"), place.fs.modified(name))).encode())
    return digest.hexdigest()[:16]
