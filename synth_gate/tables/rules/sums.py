"""Which sums over a family are worth trying as a rule. A few families rule out nearly all of them."""

from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl

from synth_gate.tables.rules.context import Context
from synth_gate.tables.rules.related import Family, Total, numbers
from synth_gate.tables.rules.rule import as_floats

PROBED_FAMILIES, AGREEING = 40, 0.7
MOST_AMOUNTS, MOST_SUMS = 100, 70


def likely_sums(
    context: Context,
    family: Family,
    totals: Mapping[str, float],
    amounts: Sequence[str],
    rng: np.random.Generator,
) -> list[Total]:
    """Sums of one of the `amounts`, or of two multiplied. `totals` has each column's tolerance."""
    owners = context.ancestor_rows(family.path) if family.path else context.histories.people
    members = owners.cast(pl.Int64).fill_null(-1).to_numpy()
    held, first = np.unique(members[members >= 0], return_index=True)
    if not totals or not amounts or not len(held):
        return []
    table, amounts = context.tables[family.table(context)], amounts[:MOST_AMOUNTS]
    # A first column of ones makes the plain sums products too.
    factors = (as_floats(numbers(table.column(name))) for name in amounts)
    cells = np.nan_to_num(np.column_stack([np.ones(table.height), *factors]))
    stated = np.column_stack([as_floats(numbers(context.table.column(name))) for name in totals])
    stated, tolerances = stated[held if family.path else first], np.array([*totals.values()])[:, None]
    left, right = np.triu_indices(cells.shape[1], 1)
    misses, filled = np.zeros((len(totals), len(left))), np.zeros((len(totals), 1))
    for at in rng.permutation(len(held))[:PROBED_FAMILIES]:
        rows, wanted = cells[members == held[at]], stated[at, :, None]
        misses += np.abs((rows.T @ rows)[left, right] - wanted) > tolerances
        filled += ~np.isnan(wanted)
    agreeing = np.where(filled, 1 - misses / filled.clip(min=1), 0).max(axis=0)
    best = np.argsort(-agreeing, kind="stable")[: min(MOST_SUMS, np.count_nonzero(agreeing >= AGREEING))]
    return [
        Total(family, "sum", tuple(amounts[n - 1] for n in (left[at], right[at]) if n))
        for at in np.sort(best)
    ]
