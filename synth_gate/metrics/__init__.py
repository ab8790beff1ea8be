"""The metric groups. The CLI, the API and the Dagster assets all run this one list."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial

from synth_gate.metrics import dates, privacy, quality, reduced, referential, sequences, text, utility
from synth_gate.metrics.comparison import Comparison
from synth_gate.metrics.comparisons import Comparisons
from synth_gate.metrics.definition import DatasetResult, Definition, GroupResult, merge_datasets
from synth_gate.metrics.privacy import leaks
from synth_gate.metrics.quality import constraints

PerTable = Callable[[Comparison], GroupResult]


@dataclass(frozen=True)
class Group:
    """`steps` measure an ordinary table, `reduced` a small, public or columnless one, `across` them all."""

    name: str
    description: str
    definitions: list[Definition]
    steps: Sequence[PerTable] = ()
    reduced: PerTable | None = None
    across: Callable[[Comparisons], DatasetResult] | None = None

    def measure(self, comparisons: Comparisons) -> DatasetResult:
        return merge_datasets([part(comparisons) for part in self.parts(comparisons.tables)])

    def parts(self, tables: Iterable[str]) -> list[Callable[[Comparisons], DatasetResult]]:
        """The work across the tables and that on each. None needs another's result."""
        each = [partial(self._measure_table, name, step) for name in tables for step in self.steps]
        return [self.across, *each] if self.across else [*each]

    def _measure_table(self, name: str, step: PerTable, comparisons: Comparisons) -> DatasetResult:
        comparison = comparisons.tables[name]
        measure: PerTable | None = step
        if reduced.applies(comparison):
            measure = self.reduced if step is self.steps[0] else None
        return DatasetResult({name: measure(comparison) if measure else GroupResult()})


GROUPS = [
    Group(
        "privacy",
        "Copies, distances, attacks and replayed values.",
        privacy.METRICS,
        [privacy.measure],
        across=leaks.measure,
    ),
    Group("text", "Free text, and sensitive values that leak.", text.METRICS, [text.measure], reduced.text),
    Group(
        "quality",
        "Column shapes, relationships and declared rules.",
        quality.METRICS,
        quality.STEPS,
        reduced.quality,
        constraints.measure,
    ),
    Group("dates", "Rows per week and month, for each date column.", dates.METRICS, [dates.measure]),
    Group(
        "sequences",
        "Order, gaps and lengths of a person's rows or a time series.",
        sequences.METRICS,
        across=sequences.measure,
    ),
    Group(
        "utility",
        "A model trained on synthetic rows, tested on real ones.",
        utility.METRICS,
        [utility.measure],
    ),
    Group(
        "referential",
        "Keys, children per parent, and relationships across tables.",
        referential.METRICS,
        across=referential.measure,
    ),
]
DEFINITIONS = {definition.key: definition for group in GROUPS for definition in group.definitions}
