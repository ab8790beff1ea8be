"""What a histogram or a timeline plots, whoever draws it."""

from datetime import date
from itertools import pairwise

from synth_gate.model.figures import Histogram, Series, Timeline
from synth_gate.report import formats, wording


def densities(histogram: Histogram) -> tuple[list[Series], str]:
    """Heights and their axis label. They are densities, since a wide bin would otherwise look like a peak."""
    widths = [right - left for left, right in pairwise(histogram.edges)]
    unit = min(filter(None, widths), default=1)
    series = [
        Series(one.name, [share * unit / (w or unit) for share, w in zip(one.values, widths, strict=False)])
        for one in histogram.series
    ]
    return series, wording.DENSITY(width=formats.number(unit) if unit >= 1000 else f"{unit:.3g}")


def period_edges(timeline: Timeline) -> list[int]:
    """The ordinal of each period's first day, and an end for the last period, which has none of its own."""
    days = [date.fromisoformat(start).toordinal() for start in timeline.starts]
    return [*days, days[-1] + min((end - start for start, end in pairwise(days)), default=1)]
