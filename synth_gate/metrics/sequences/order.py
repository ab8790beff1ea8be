"""How much of the dependence between consecutive rows survives."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np

from synth_gate.arrays import Bools, Floats, Ints
from synth_gate.metrics.definition import Definition
from synth_gate.metrics.quality.relationships import LOST, RELATIONSHIPS_KEPT
from synth_gate.metrics.sequences import serial
from synth_gate.metrics.sequences.gaps import EVENT_GAPS
from synth_gate.metrics.sequences.sample import OrderedRows, SequenceSample
from synth_gate.model.evaluation import Metric
from synth_gate.model.messages import Message, message
from synth_gate.stats.clusters import t_correction
from synth_gate.stats.intervals import Noise, normal_range, z_score

ORDER_KEPT = Definition(
    key="order_kept",
    score="quality",
    label="Order kept",
    description="Does one row lead to the next as it does in the real data? Fresh real sequences get 1, and "
    "sequences whose rows were shuffled get 0.",
    reading="The value is the share of the real order that survives where most is lost. If a real patient's "
    "weight is close to that of the visit before, and a synthetic patient has the right weights in random "
    "order, it is 0, however good the other columns are. The report names the columns.",
    remedy="Use a generator that makes each row from the rows before it, and check that no later step "
    "reorders the rows or draws their dates separately. If the gate has the order wrong, declare `order`.",
    formula="A number becomes its rank and that rank's distance from the middle, and a category becomes an "
    "indicator per label. Each is taken less its mean in the sequence. Four kinds of correlation are "
    "measured, each less what shuffled rows would give: of a column with its own next value; with the next "
    "value of another column, beyond what that column's own last value explains; with the row's position "
    "and the gaps around it; and of a number with itself a cycle of 4, 7, 12, 24, 52, 168 or 365 steps "
    "later, less that at half the cycle.\n\n"
    "A correlation counts if it is at least 0.1 in the real rows and significant over all that were tried. "
    "A set of them keeps Σ real × synthetic / Σ real². What is kept beyond 1 is taken off again, in units of "
    "the strongest correlation. The value is that of all correlations together. It is lower if one column "
    "keeps less of the first kind, or at most 0.25 of another, where that kind reaches 0.2. It is also "
    "lower if `event_gaps` is in a worse band, which it then "
    "takes. Either must be beyond chance, which a jackknife over 40 blocks of people or of rows measures.",
    scale=RELATIONSHIPS_KEPT.scale,
    weight=3,
    caps="poor",
    every_table=False,
)

CLEAR, STRONG = 0.1, 0.2
CYCLES = (4, 7, 12, 24, 52, 168, 365)
# In place of a column's number, for the features and the correlations that belong to no column.
TIMING, CYCLE = -1, -2

Kind = Literal["memory", "lead", "timing", "cycle"]


class LaggedCorrelations(NamedTuple):
    """A column's clear correlations of one kind. `real` also has their jackknife replicates, in rows."""

    column: str
    kind: Kind
    real: Floats
    synthetic: Floats


class Kept(NamedTuple):
    value: float
    noise: Noise

    @property
    def is_lost(self) -> bool:
        return self.value < self.noise.low


def share_kept(real: Floats, synthetic: Floats) -> float:
    """The slope of synthetic on real correlations, from 0 to 1. More order than the real one also costs."""
    slope = float(real @ synthetic / (real @ real))
    return max(0.0, min(slope, 1 - (slope - 1) * float(np.abs(real).max())))


def measure(sample: SequenceSample, gaps: Metric | None, tables: int) -> Metric:
    patterns = list(_patterns(sample, tables))
    if not patterns:
        return ORDER_KEPT.not_applicable(message("no_clear_order"))
    strong = [pattern for pattern in patterns if np.abs(pattern.real[0]).max() >= STRONG]
    sizes, tests = (len(sample.real.pairs()[0]), sample.size_ratio), tables * (1 + len(strong))
    overall = _kept(patterns, sizes, 2 * tables)
    parts = [(kept, one) for one in strong if (kept := _kept([one], sizes, 2 * tests)).noise.low > LOST]
    if overall.noise.low <= 0 and not parts:
        return ORDER_KEPT.not_applicable(message("too_few_rows_for_order"))
    # Of many lesser patterns some are always weaker, so one decides alone only when it is all but gone.
    lost = [
        (kept, one) for kept, one in parts if kept.is_lost and (one.kind == "memory" or kept.value <= LOST)
    ]
    lost.sort(key=lambda part: part[0].value)
    worst = min([overall, *(kept for kept, _ in lost)], key=lambda kept: (not kept.is_lost, kept.value))
    # Those that lose at least half as much as the worst are named with it.
    named = [one for kept, one in lost if 1 - kept.value >= (1 - worst.value) / 2] or patterns
    columns = list(dict.fromkeys(one.column for one in named))
    said = _lost({one.kind for one in named}, round(1 - worst.value, 2), columns)
    by_column: dict[str, dict[str, float]] = {}
    for kept, one in parts:
        by_column.setdefault(one.column, {})[one.kind] = kept.value
    detail: dict[str, object] = {
        "overall": overall.value,
        "columns": by_column,
        "order": sample.layout.order or sample.sorted_by,
    }
    assert ORDER_KEPT.scale
    if gaps and gaps.value and gaps.reference_interval and not gaps.within_noise:
        value, low = _gaps_kept(gaps.value), _gaps_kept(gaps.reference_interval[1])
        if value < worst.value:
            # An order that fails by itself is still a reason of its own.
            if not (worst.is_lost and worst.value <= ORDER_KEPT.scale.ends["fair"]):
                columns, said, detail["taken_from"] = gaps.columns, gaps.message or said, gaps.key
            worst = Kept(value, Noise(1.0, low, 1.0))
    return ORDER_KEPT.measured(
        worst.value, noise=worst.noise.clipped(), columns=columns, detail=detail, message=said
    )


def _gaps_kept(distance: float) -> float:
    """The value that is as far into the same band as the distance between the gaps is."""
    assert EVENT_GAPS.scale and ORDER_KEPT.scale
    return float(
        np.interp(distance, [0, *EVENT_GAPS.scale.ends.values()], [1, *ORDER_KEPT.scale.ends.values()])
    )


def _lost(kinds: set[Kind], share: float, columns: list[str]) -> Message:
    if kinds == {"cycle"}:
        return message("cycle_lost", share=share, columns=columns)
    if kinds == {"timing"}:
        return message("timing_lost", share=share, columns=columns)
    if kinds == {"lead"}:
        return message("lead_lost", share=share, columns=columns)
    return message("order_lost", share=share, columns=columns)


def _kept(patterns: list[LaggedCorrelations], sizes: tuple[int, float], tests: int) -> Kept:
    """`sizes` are the real pairs of rows, and the synthetic ones as a share of those."""
    real = np.concatenate([pattern.real for pattern in patterns], axis=1)
    synthetic = np.concatenate([pattern.synthetic for pattern in patterns])
    slopes = real @ real[0] / (real[0] @ real[0])
    peaks = np.array([np.abs(pattern.real[0]).max() for pattern in patterns])
    error = max(
        float(serial.jackknife_error(slopes)) * t_correction(serial.jackknife_blocks(slopes), tests),
        float(np.linalg.norm(peaks * serial.least_error(peaks, sizes[0])) / (peaks @ peaks))
        * t_correction(len(real) - 1, tests),
    )
    # The synthetic side's error is that of as many real rows, so that it cannot excuse itself.
    error *= (1 + 1 / sizes[1]) ** 0.5
    return Kept(share_kept(real[0], synthetic), normal_range(1.0, error, tests))


def _patterns(sample: SequenceSample, tables: int) -> Iterator[LaggedCorrelations]:
    events, axes = sample.events, sample.axes
    pairs = len(sample.real.pairs()[0])
    cycles = [cycle for cycle in CYCLES if cycle in serial.lags_of(sample.real)]
    # A few series share their trend with the period that they cover, and fresh ones may cover another.
    timed = sample.layout.of_people and sample.real.of_many
    for start in range(0, len(events) if pairs else 0, serial.BATCH):
        batch = events[start : start + serial.BATCH]
        (values, owners), (offered, _) = (
            _features(sample, s, batch) for s in (sample.real, sample.synthetic)
        )
        numbers = [int(np.argmax(owners == at)) for at in batch if not axes[at].categorical]
        real = _correlations(sample.real, values, owners, numbers, cycles)
        synthetic = _correlations(sample.synthetic, offered, owners, numbers, cycles)[0]
        wide = serial.varies_widely(sample.real, values)
        # What each row of the correlations stands for.
        sources = np.concatenate([owners, np.full(len(cycles), CYCLE)])
        usable = np.outer(np.append(wide & (timed | (owners >= 0)), np.ones(len(cycles), bool)), wide)
        error = np.maximum(serial.jackknife_error(real), pairs**-0.5)
        z = z_score(tables * int(usable.sum()) * len(events) // len(batch))
        clear = usable & (np.abs(real[0]) >= np.maximum(CLEAR, z * error))
        clear[sources == CYCLE] &= real[0][sources == CYCLE] > 0
        for at in batch:
            kinds: dict[Kind, Bools] = {
                "memory": sources == at,
                "lead": (sources >= 0) & (sources != at),
                "timing": sources == TIMING,
                "cycle": sources == CYCLE,
            }
            for kind, rows in kinds.items():
                if (cells := clear & np.outer(rows, owners == at)).any():
                    yield LaggedCorrelations(axes[at].name, kind, real[:, cells], synthetic[cells])


def _features(sample: SequenceSample, side: OrderedRows, batch: list[int]) -> tuple[Floats, Ints]:
    """Rows × features, and the column of each feature. The first are the position and the gaps around it."""
    before, after = np.full((2, len(side)), np.nan)
    before[side.follows] = after[side.follows - 1] = serial.ranks(side.gaps)
    position = (np.arange(len(side)) - np.searchsorted(side.sequence, side.sequence)) / side.sizes[
        side.sequence
    ]
    found, owners = [position, before, after], [TIMING] * 3
    for at in batch:
        labels = len(sample.axes[at].labels) if sample.axes[at].categorical else None
        own = serial.features(side.values[at], sample.real.values[at], labels)
        found, owners = found + own, owners + [at] * len(own)
    return serial.centred(side, found), np.array(owners)


def _correlations(
    side: OrderedRows, values: Floats, owners: Ints, numbers: list[int], cycles: list[int]
) -> Floats:
    """(1 + blocks) × (features + cycles) × features: how each feature follows from each of those."""
    same, lagged = (serial.correlations(side, values, lag) for lag in (0, 1))
    # Two columns that go together, and each remember their last value, do not thereby lead each other.
    leads = lagged - same * np.diagonal(lagged, axis1=1, axis2=2)[:, None, :]
    found = np.where((owners == TIMING)[:, None], same, np.where(owners[:, None] == owners, lagged, leads))
    peaks, ranked = np.zeros((len(found), len(cycles), len(owners))), values[:, numbers]
    for row, cycle in enumerate(cycles):
        whole, half = (serial.autocorrelations(side, ranked, lag) for lag in (cycle, cycle // 2))
        peaks[:, row, numbers] = whole - half
    return np.concatenate([found, peaks], axis=1)
