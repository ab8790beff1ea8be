"""Values of one sensitive column that come back in another, as real surnames might under "city"."""

from collections.abc import Iterator

from synth_gate.metrics.chance import beyond_chance
from synth_gate.metrics.comparison import Comparison
from synth_gate.metrics.recurrence import replayed_strings
from synth_gate.metrics.text.secrets import Secrets
from synth_gate.metrics.text.spelt import Spelt
from synth_gate.tables.kinds import Column


def moved_shares(
    comparison: Comparison, spelt: Spelt, column: Column, secrets: list[Secrets]
) -> Iterator[float]:
    """Per other sensitive column, the share of its values that the synthetic `column` holds beyond chance."""
    for source in secrets:
        if source.phrases.is_empty() or (source.own and source.column == column):
            continue
        rare = source.phrases["phrase"]
        if not (hits := int(rare.is_in(spelt.synthetic(column.name).implode()).sum())):
            continue
        # Managers are employees too, so the real column shows how often the two meet anyway.
        usual = int(rare.is_in(spelt.real(column.name).implode()).sum())
        if beyond_chance(hits, usual, comparison.size_ratio):
            cells = source.table.column(source.column.name), comparison.synthetic_table.column(column.name)
            excess, distinct = replayed_strings(*cells, "sensitive")
            yield excess / distinct
