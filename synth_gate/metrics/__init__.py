"""The metric groups. The CLI, the API and the Dagster assets all run this one list."""

from collections.abc import Callable
from dataclasses import dataclass

from synth_gate.metrics import dates, privacy, quality, text, utility
from synth_gate.metrics.comparison import Comparison
from synth_gate.metrics.definition import Definition, GroupResult


@dataclass(frozen=True)
class Group:
    name: str
    description: str
    measure: Callable[[Comparison], GroupResult]
    definitions: list[Definition]


GROUPS = [
    Group("privacy", "Copies, distances, attacks and replayed values.", privacy.measure, privacy.METRICS),
    Group("text", "Free text, and sensitive values that leak.", text.measure, text.METRICS),
    Group("quality", "Column shapes, relationships and declared rules.", quality.measure, quality.METRICS),
    Group("dates", "Rows per week and month, for each date column.", dates.measure, dates.METRICS),
    Group(
        "utility", "A model trained on synthetic rows, tested on real ones.", utility.measure, utility.METRICS
    ),
]
DEFINITIONS = {definition.key: definition for group in GROUPS for definition in group.definitions}
