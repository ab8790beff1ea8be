"""Figure data that is safe to pass on: no bin or category of a few real rows, and no real extreme."""

import math
from datetime import date, timedelta

import numpy as np

from synth_gate.arrays import Bools, Floats, Ints, is_whole, present
from synth_gate.metrics.definition import plain
from synth_gate.model.figures import Bars, Histogram, Marker, Series, Timeline
from synth_gate.space.bins import category_codes
from synth_gate.space.encoding import SECONDS_PER_DAY, Axis
from synth_gate.tables.kinds import RARE_BELOW

BINS = 24
CATEGORIES = 12
# A value with this share of the rows would hide whatever shares its bin.
DOMINANT = 0.2


def is_rare(counts: Ints) -> Bools:
    return (counts > 0) & (counts < RARE_BELOW)


def pooled_starts(real_counts: Ints) -> Ints:
    """Where each bin starts once neighbours are merged until none holds only a few real rows."""
    starts, held = [0], 0
    for position, count in enumerate(real_counts[:-1].tolist(), start=1):
        held += count
        if held == 0 or held >= RARE_BELOW:
            starts.append(position)
            held = 0
    while len(starts) > 1 and 0 < real_counts[starts[-1] :].sum() < RARE_BELOW:
        starts.pop()
    return np.array(starts)


def round_step(span: float) -> float:
    """The smallest of 1, 2 and 5 times a power of ten that covers `span`."""
    power = 10.0 ** math.floor(math.log10(span))
    return next(power * factor for factor in (1, 2, 5, 10) if power * factor >= span)


def round_edges(real: Floats, reaching: float | None = None) -> Floats:
    """Round, evenly spaced edges over the bulk of the values, leaving out the few at either end."""
    ordered = np.sort(real)
    skipped = min(max(RARE_BELOW - 1, len(real) // 200), (len(real) - 1) // 2)
    low, high = float(ordered[skipped]), float(ordered[-1 - skipped])
    if reaching is not None:
        low, high = min(low, reaching), max(high, reaching)
    step = round_step(max((high - low) / BINS, abs(low) * 1e-12) if high > low else abs(low) / 10 or 1.0)
    if is_whole(real):
        step = max(step, 1.0)
    edges = np.arange(math.floor(low / step), math.floor(high / step) + 2) * step
    return np.array([float(f"{edge:.15g}") for edge in edges])


def histogram(
    real: Floats,
    synthetic: Floats,
    x_label: str,
    markers: list[Marker] | None = None,
    edges: Floats | None = None,
) -> Histogram:
    """Shares of all rows, so that nulls show as missing area."""
    filled = present(real)
    dominant = _dominant(filled) if edges is None else None
    if edges is None:
        others = filled if dominant is None else filled[filled != dominant]
        edges = round_edges(others if len(others) >= 2 * RARE_BELOW else filled, dominant)
    # The nudge keeps 0.7 in its bin after a trip through float32.
    cuts = edges[1:-1] - 1e-4 * (edges[1] - edges[0])
    if dominant is not None:
        edges, cuts = _with_own_bin(edges, cuts, dominant, np.append(filled, present(synthetic)))
    counts = [
        np.diff(np.searchsorted(np.sort(side), cuts, "right"), prepend=0, append=len(side))
        for side in (filled, present(synthetic))
    ]
    starts = pooled_starts(counts[0])
    series = [
        Series(name, plain(np.add.reduceat(count, starts) / max(1, len(values))))
        for name, count, values in zip(("real", "synthetic"), counts, (real, synthetic), strict=True)
    ]
    return Histogram([*edges[starts].tolist(), float(edges[-1])], series, x_label, markers or [])


def _dominant(values: Floats) -> float | None:
    distinct, counts = np.unique(values, return_counts=True)
    common = counts.max(initial=0) >= max(RARE_BELOW, DOMINANT * len(values))
    return float(distinct[counts.argmax()]) if common else None


def _with_own_bin(edges: Floats, cuts: Floats, value: float, both: Floats) -> tuple[Floats, Floats]:
    """Edges to draw and cuts to count by, with a bin half a step wide that holds only `value`."""
    both = np.unique(both)
    if np.count_nonzero(np.searchsorted(cuts, both) == np.searchsorted(cuts, value)) == 1:
        return edges, cuts
    step, start = edges[1] - edges[0], round(value, 4 - math.floor(math.log10(edges[1] - edges[0])))
    nudge, before, after = 1e-4 * step, edges[edges < start - step / 4], edges[edges > start + 0.75 * step]
    if not len(before) and both.min() < value:
        before = np.array([start - step])
    if not len(after):
        after = np.array([start + step])
    bounds = np.concatenate([before - nudge, [np.nextafter(value, -np.inf), value], after - nudge])
    return np.concatenate([before, [start, start + step / 2], after]), bounds[1:-1]


def distribution(axis: Axis, real: Floats, synthetic: Floats) -> Bars | Histogram | Timeline:
    """One column, real against synthetic."""
    if axis.categorical:
        return category_bars(axis, real, synthetic)
    if len(present(real)) < 2 * RARE_BELOW:
        counts = [np.bincount(np.isnan(values), minlength=2) for values in (real, synthetic)]
        return bars(["(any value)", "(null)"], *counts)
    if axis.kind == "numeric":
        return histogram(real, synthetic, "")
    days = real // SECONDS_PER_DAY, synthetic // SECONDS_PER_DAY
    edges = round_edges(present(days[0]))
    pooled = histogram(*days, "", edges=edges)
    periods = np.diff(pooled.edges) / (edges[1] - edges[0])
    series = [Series(one.name, plain(np.array(one.values) / periods)) for one in pooled.series]
    return Timeline([iso_date(day * SECONDS_PER_DAY) for day in pooled.edges[:-1]], series, "share of rows")


def bars(labels: list[str], real: Ints, synthetic: Ints) -> Bars:
    """Shares per label. Labels with few real rows join "(other)", which is the last label if it is there."""
    real, synthetic = np.append(real, 0), np.append(synthetic, 0)
    pooled = is_rare(real) | np.array([label == "(other)" for label in [*labels, "(other)"]])
    while 0 < real[pooled].sum() < RARE_BELOW and real[~pooled].any():
        pooled[np.where(pooled | (real == 0), np.inf, real).argmin()] = True
    shown = [label for label, hidden in zip(labels, pooled, strict=False) if not hidden]
    has_other = real[pooled].any() or synthetic[pooled].any()
    series = []
    for name, counts in (("real", real), ("synthetic", synthetic)):
        kept = np.append(counts[~pooled], counts[pooled].sum()) if has_other else counts[~pooled]
        series.append(Series(name, plain(kept / max(1, counts.sum()))))
    return Bars([*shown, "(other)"] if has_other else shown, series)


def category_bars(axis: Axis, real: Floats, synthetic: Floats) -> Bars:
    kept = min(CATEGORIES, len(axis.labels))
    real_counts, synthetic_counts = (
        np.bincount(category_codes(ranks, kept), minlength=kept + 2) for ranks in (real, synthetic)
    )
    size = kept + 1 + bool(real_counts[-1] or synthetic_counts[-1])
    labels = [*axis.labels[:kept], "(other)", "(null)"]
    return bars(labels[:size], real_counts[:size], synthetic_counts[:size])


def timeline(days: Ints, real: Ints, synthetic: Ints, y_label: str) -> Timeline:
    """Rows per period that starts on each of `days`, with the synthetic series scaled to the real total."""
    starts = pooled_starts(real)
    periods = np.diff(starts, append=len(real))
    scaled = synthetic * real.sum() / max(1, synthetic.sum())
    series = [
        Series(name, plain(np.add.reduceat(counts, starts) / periods))
        for name, counts in (("real", real), ("synthetic", scaled))
    ]
    return Timeline([iso_date(day * SECONDS_PER_DAY) for day in days[starts].tolist()], series, y_label)


def iso_date(seconds: float) -> str:
    first, last = date.min - date(1970, 1, 1), date.max - date(1970, 1, 1)
    return (
        date(1970, 1, 1) + timedelta(min(last.days, max(first.days, seconds // SECONDS_PER_DAY)))
    ).isoformat()
