"""Privacy: does the synthetic table give real rows away?"""

from synth_gate.metrics.comparison import Comparison
from synth_gate.metrics.definition import GroupResult, merge
from synth_gate.metrics.privacy import (
    copies,
    dcr_share,
    distances,
    inference,
    linkability,
    membership,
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
    membership.MEMBERSHIP_INFERENCE,
]


def measure(comparison: Comparison) -> GroupResult:
    searches = Searches(comparison)
    check_control(comparison, searches.real)
    parts = (copies, distances, inference, singling_out, linkability, dcr_share, membership)
    return merge([*(part.measure(searches) for part in parts), replay.measure(comparison)])
