"""Privacy: does the synthetic table give real rows away?"""

from synth_gate.metrics.comparison import Comparison
from synth_gate.metrics.definition import GroupResult, merge
from synth_gate.metrics.privacy import (
    copies,
    dcr_share,
    distances,
    inference,
    linkability,
    replay,
    singling_out,
)
from synth_gate.metrics.privacy.control import check_control
from synth_gate.metrics.privacy.searches import Searches

METRICS = [
    copies.COPIED_ROWS,
    copies.EXACT_MATCH,
    distances.RELATIVE_DCR,
    distances.NNDR,
    distances.AUTHENTICITY,
    inference.ATTRIBUTE_INFERENCE,
    singling_out.SINGLING_OUT,
    linkability.LINKABILITY,
    dcr_share.DCR_SHARE,
]


def measure(comparison: Comparison) -> GroupResult:
    searches = Searches(comparison)
    check_control(comparison, searches)
    return merge(
        [
            copies.measure(comparison, searches),
            distances.measure(comparison),
            inference.measure(comparison, searches),
            singling_out.measure(comparison),
            linkability.measure(comparison, searches),
            dcr_share.measure(comparison),
            replay.measure(comparison),
        ]
    )
