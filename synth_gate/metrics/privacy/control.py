"""Test that the control set is a random holdout. Any other makes leaks appear, or cancels real ones."""

import numpy as np

from synth_gate.metrics.comparison import Comparison
from synth_gate.metrics.definition import listed
from synth_gate.metrics.distance import column_gaps, ks_distance, ks_limit
from synth_gate.metrics.privacy.searches import Searches
from synth_gate.model.errors import InputError

# A refusal stops a pipeline, so it takes overwhelming evidence and a difference that matters.
ALPHA = 1e-6
LARGEST_COLUMN_GAP = 0.05
LARGEST_DISTANCE_GAP = 0.1
ADVICE = "set rows aside at random before training, or leave the control set out"


def check_control(comparison: Comparison, searches: Searches) -> None:
    control, table = comparison.control, comparison.control_table
    if control is None or table is None:
        return
    if shared := searches.exact_copies(control, ALPHA):
        raise InputError(
            f"{table.name} shares about {shared:.0f} more rows with the real table than chance allows; {ADVICE}."
        )
    columns = zip(comparison.axes, comparison.real.values, control.values, strict=True)
    unlike = [
        axis.name
        for axis, training, held_out in columns
        if any(
            gap.distance > max(gap.limit, LARGEST_COLUMN_GAP)
            for gap in column_gaps(axis, training, held_out, ALPHA / len(comparison.axes))
        )
    ]
    if unlike:
        raise InputError(
            f"{table.name} is not a random holdout, as it differs in {listed(unlike)}; {ADVICE}."
        )
    # Only rows without a twin are compared, so that rows repeated by a join change nothing.
    unmatched = control.points[searches.match(control) < 0][: comparison.sample_size // 5]
    lonely = searches.counts[searches.asked_distinct] == searches.counts.min()
    own = searches.among_distinct.distances[lonely, 0]
    if len(unmatched) and len(searches.hashes) > 1:
        theirs = searches.distinct.nearest(np.unique(unmatched, axis=0), 1).distances[:, 0]
        if ks_distance(own, theirs) > max(ks_limit(len(own) / 2, len(theirs), ALPHA), LARGEST_DISTANCE_GAP):
            side = "nearer to" if theirs.mean() < own.mean() else "farther from"
            raise InputError(
                f"{table.name} is not a random holdout, as its rows lie {side} the real rows than those lie "
                f"to each other; {ADVICE}."
            )
