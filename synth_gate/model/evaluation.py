"""`evaluation.json`: the one object that every output renders."""

import os
from pathlib import Path
from typing import Any, Final, Literal

import msgspec
from msgspec import Struct

from synth_gate.model.bands import Band, Direction, ScoreBand
from synth_gate.model.config import Kind, Training
from synth_gate.model.errors import InputError
from synth_gate.model.figures import Figure

SCHEMA_VERSION: Final = "1.4"

Cell = str | int | float | bool | None
Severity = Literal["info", "warning", "critical"]


class Meta(Struct, frozen=True, kw_only=True):
    """What was evaluated. `rows` and `fingerprints` are keyed by real, synthetic and control."""

    schema_version: Literal["1.4"]
    synthesizer: str | None
    generated_at: str
    library_version: str
    seed: int
    rows: dict[str, int]
    columns: int
    training: Training | None
    fingerprints: dict[str, str]
    sample_sizes: dict[str, int]
    column_kinds: dict[str, Kind]


class Sentence(Struct, frozen=True):
    en: str
    es: str


class Score(Struct, frozen=True, kw_only=True):
    """The weighted mean of a group's points (`uncapped`), or the points of the metric that capped it."""

    key: str
    label: str
    value: float | None
    band: ScoreBand | None
    range: tuple[int, int] = (0, 100)
    unit: str = "points"
    direction: Direction = "higher"
    text: Sentence
    uncapped: float | None = None
    capped_by: str | None = None


class Metric(Struct, frozen=True, kw_only=True):
    """One measurement. `group` is the score that it counts towards, and `weight` its share of that score.

    `reference` is what a fresh sample of real rows would get and `reference_interval` the 99.9% range of
    that. `interval` is the 99.9% range of an attack's own value. `columns` are the ones to look at.
    """

    key: str
    group: str
    label: str
    value: float | None
    band: Band | None
    direction: Direction
    applicable: bool
    description: str
    reason: str | None = None
    detail: dict[str, Any] = {}
    table: str | None = None
    weight: float = 0.0
    points: float | None = None
    reference: float | None = None
    reference_interval: tuple[float, float] | None = None
    interval: tuple[float, float] | None = None
    within_noise: bool = False
    decisive: bool = False
    needs_control: bool = False
    columns: list[str] = []


class Table(Struct, frozen=True):
    """`bands` mirrors `rows` cell by cell."""

    columns: list[str]
    rows: list[list[Cell]]
    bands: list[list[Band | None]]
    caption: str


class Finding(Struct, frozen=True):
    severity: Severity
    source: str
    text: str


class TextBlock(Struct, frozen=True, kw_only=True):
    """One free-text column. `mean_words` and `vocabulary` are keyed by real and synthetic."""

    name: str
    table: str | None = None
    column: str
    novelty: float | None
    novelty_reference: float
    leakage: float
    mean_words: dict[str, float | None]
    vocabulary: dict[str, float | None]


class Reason(Struct, frozen=True, kw_only=True):
    """Why the gate failed. `score` is the score that it falls under. A blocker fails at any threshold."""

    score: str
    table: str | None = None
    metric: str
    value: float | None
    columns: list[str]
    blocker: bool
    text: str


class Gate(Struct, frozen=True):
    """The verdict. `thresholds` holds the number that each score had to exceed."""

    passed: bool
    thresholds: dict[str, float]
    reasons: list[Reason]
    text: str


class Evaluation(Struct, frozen=True, kw_only=True):
    """Everything that was measured on one synthetic dataset, and the verdict."""

    meta: Meta
    gate: Gate
    scores: list[Score]
    metrics: list[Metric]
    findings: list[Finding]
    tables: dict[str, Table]
    figures: list[Figure]
    texts: list[TextBlock] = []
    referential: list[dict[str, Any]] = []

    def score(self, key: str) -> Score:
        return {score.key: score for score in self.scores}[key]

    def metric(self, key: str) -> Metric:
        return {metric.key: metric for metric in self.metrics if metric.table is None}[key]

    def to_json(self) -> bytes:
        return msgspec.json.format(msgspec.json.encode(self), indent=1) + b"\n"


class _Version(Struct):
    schema_version: str


class _Versioned(Struct):
    meta: _Version


def load_evaluation(path: str | os.PathLike[str]) -> Evaluation:
    """Read an `evaluation.json`. A schema version that this release does not know is refused."""
    try:
        content = Path(path).read_bytes()
        version = msgspec.json.decode(content, type=_Versioned).meta.schema_version
        if version != SCHEMA_VERSION:
            raise InputError(f"{path} has schema version {version}, and this release reads {SCHEMA_VERSION}.")
        return msgspec.json.decode(content, type=Evaluation)
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from None
    except msgspec.DecodeError as error:
        raise InputError(f"{path} is not an evaluation: {error}.") from None


def evaluation_schema() -> dict[str, Any]:
    """The JSON Schema of `evaluation.json`."""
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **msgspec.json.schema(Evaluation)}
