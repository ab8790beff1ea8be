"""The blocker for rare real values that come back in a column, whatever stands beside them."""

import numpy as np

from synth_gate.arrays import Floats, Ints, present
from synth_gate.metrics.chance import LEAK_ALPHA
from synth_gate.metrics.comparison import Comparison
from synth_gate.metrics.definition import GroupResult, plain
from synth_gate.metrics.recurrence import SHIFTS, replayed_strings
from synth_gate.metrics.repeats import Overlap, replayed
from synth_gate.model.evaluation import Reason
from synth_gate.space.encoding import Axis
from synth_gate.tables.kinds import Column
from synth_gate.threads import map_columns

KEY = "replayed_values"


def measure(comparison: Comparison) -> GroupResult:
    """Sensitive columns are left to `sensitive_leakage`."""
    positions = {name: position for position, name in enumerate(comparison.names)}
    alpha = LEAK_ALPHA / max(1, len(positions))

    def replayed(column: Column) -> tuple[float, int]:
        name = column.name
        if column.kind in ("numeric", "date"):
            at = positions[name]
            real, synthetic = comparison.real.column(at), comparison.synthetic.column(at)
            return _replayed_numbers(comparison.axes[at], present(real), present(synthetic), alpha)
        cells = comparison.real_table.column(name), comparison.synthetic_table.column(name)
        return replayed_strings(*cells, column.kind, alpha if name in positions else LEAK_ALPHA)

    columns = [column for column in comparison.columns if not column.public and column.kind != "sensitive"]
    counts = zip(columns, map_columns(replayed, columns, len(comparison.real)), strict=True)
    return GroupResult(blockers=[_blocker(column, *count) for column, count in counts if count[0]])


def _blocker(column: Column, excess: float, distinct: int) -> Reason:
    name, what = column.name, "texts" if column.kind == "text" else "values"
    text = (
        f"Column “{name}” repeats about {excess:,.0f} rare real {what} more than chance allows. "
        "Generate fresh ones, or declare the column public if they are no secret."
    )
    return Reason(
        score="privacy", metric=KEY, value=plain(excess / distinct), columns=[name], blocker=True, text=text
    )


def _replayed_numbers(axis: Axis, real: Floats, synthetic: Floats, alpha: float) -> tuple[float, int]:
    values, counts = np.unique(real, return_counts=True)
    offered, rows = np.unique(synthetic, return_counts=True)
    overlap = Overlap.of(values, counts, offered, rows)
    if np.count_nonzero(overlap.found) < 3:
        return 0.0, len(values)

    def decoys() -> list[Ints]:
        """On a dense grid, such as ages, any plausible number is a real one. Its neighbours show that."""
        finest = np.abs(np.spacing(values.astype(np.float32))) if axis.single_precision else 0
        step, below = np.maximum(_grid_step(values), finest), np.append(0, np.cumsum(rows)).astype(np.int32)
        return [
            below[np.searchsorted(offered, values + (shift + 0.5) * step)]
            - below[np.searchsorted(offered, values + (shift - 0.5) * step)]
            for shift in SHIFTS
        ]

    return replayed(overlap, decoys, alpha), len(values)


def _grid_step(distinct: Floats) -> float:
    """The gap between neighbouring possible values: the smallest but for a few stray ones."""
    return float(np.quantile(np.diff(distinct), 0.02, method="lower"))
