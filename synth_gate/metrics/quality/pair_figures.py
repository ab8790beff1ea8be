"""Two columns' joint distribution, real beside synthetic."""

import math
from itertools import pairwise

import numpy as np

from synth_gate.metrics.charts import is_rare, iso_date
from synth_gate.metrics.comparison import Comparison
from synth_gate.metrics.definition import plain
from synth_gate.model.figures import Figure, HeatMaps, Panel
from synth_gate.space.arrays import Ints
from synth_gate.space.bins import KEPT, WIDTH, count_cells
from synth_gate.tables.kinds import RARE_BELOW


def pair_figure(comparison: Comparison, pair: Ints, figure_id: str, remark: str) -> Figure:
    real, synthetic = (
        count_cells(codes, pair[None]).reshape(WIDTH, WIDTH)
        for codes in (comparison.real_codes, comparison.synthetic_codes)
    )
    # A category with few real rows is not even named.
    shown = [
        np.flatnonzero((own >= RARE_BELOW) | ((np.arange(WIDTH) >= KEPT) & (own == 0) & (other > 0)))
        for own, other in (
            (real.sum(axis=1), synthetic.sum(axis=1)),
            (real.sum(axis=0), synthetic.sum(axis=0)),
        )
    ]
    shares = [
        np.where(is_rare(real), np.nan, counts / counts.sum())[np.ix_(*shown)] for counts in (real, synthetic)
    ]
    rows, columns = (
        [_labels(comparison, column)[code] for code in codes]
        for column, codes in zip(pair, shown, strict=True)
    )
    first, second = (comparison.names[column] for column in pair)
    return Figure(
        id=figure_id,
        kind="numeric",
        group="quality",
        title=f"{first} × {second}",
        caption=f"{remark} Shares of rows; cells with fewer than {RARE_BELOW} real rows are withheld.",
        data=HeatMaps(
            rows=rows,
            columns=columns,
            panels=[Panel("real", plain(shares[0])), Panel("synthetic", plain(shares[1]))],
            range=(0.0, plain(np.nan_to_num(shares).max(initial=0.001))),
            row_label=first,
            column_label=second,
        ),
    )


def _labels(comparison: Comparison, column: int) -> list[str]:
    axis, edges = comparison.axes[column], comparison.bins[column].edges
    if edges is None:
        labels = list(axis.labels[:KEPT])
    elif len(edges) < 3:
        labels = ["(in range)"]
    else:
        # The outer edges are real extremes, so they are never printed.
        digits = 1 - math.floor(math.log10(np.diff(edges).min()))
        cuts = [
            iso_date(e) if axis.kind == "date" else f"{round(e, digits):.10g}" for e in edges[1:-1].tolist()
        ]
        labels = [f"≤ {cuts[0]}", *(f"{low} – {high}" for low, high in pairwise(cuts)), f"> {cuts[-1]}"]
    return [*labels, *[""] * (KEPT - len(labels)), "(other)", "(null)"]
