"""The linkability attack: join two halves of a real row through the synthetic table."""

import numpy as np

from synth_gate.metrics.chance import attack_risk
from synth_gate.metrics.comparison import Comparison
from synth_gate.metrics.definition import NO_CONTROL, Definition, GroupResult
from synth_gate.metrics.privacy.searches import Searches
from synth_gate.metrics.privacy.singling_out import RISK_SCALE, TOO_WEAK
from synth_gate.space.arrays import Floats, Ints
from synth_gate.space.neighbours import Index

LINKABILITY = Definition(
    key="linkability",
    score="privacy",
    label="Linkability",
    description="Extra chance that the synthetic table joins two partial records of one real person.",
    formula="The columns are dealt into two halves that tell rows apart about equally well. A hit is a real "
    "row whose halves both have the same nearest synthetic row. Risk = (training rate - control rate) / "
    "(1 - control rate).",
    scale=RISK_SCALE,
    weight=2,
    caps="poor",
    needs_control=True,
)

ATTACKS = 4000


def measure(comparison: Comparison, searches: Searches) -> GroupResult:
    if comparison.control is None:
        return GroupResult([LINKABILITY.not_applicable(NO_CONTROL)])
    if len(comparison.varying) < 2:
        return GroupResult([LINKABILITY.not_applicable("It needs two columns that vary.")])
    attacks = min(ATTACKS, len(comparison.real), len(comparison.control))
    training, control = comparison.real.points[:attacks], comparison.control.points[:attacks]
    variety = [-len(np.unique(training[:, column])) for column in comparison.varying]
    ranked = comparison.varying[np.argsort(variety, kind="stable")]
    halves = np.zeros((2, len(comparison.axes)))
    halves[np.resize([0, 1, 1, 0], len(ranked)), ranked] = 1

    def linked(index: Index, rows: Floats) -> Ints:
        first, second = (index.nearest(rows, 1, caps).rows[:, 0] for caps in halves)
        return np.asarray(first == second, np.int64)

    hits = [linked(searches.synthetic, rows) for rows in (training, control)]
    value, low, high = attack_risk(hits[0], hits[1], attacks)
    on_a_copy = attack_risk(linked(searches.real, training), linked(searches.real, control), attacks)
    if max(low, on_a_copy[1]) <= 0.01:
        return GroupResult([LINKABILITY.not_applicable(TOO_WEAK)])
    detail = {"training_rate": hits[0].mean(), "control_rate": hits[1].mean(), "whole_copy": on_a_copy[0]}
    metric = LINKABILITY.measured(value, interval=(low, high), detail=detail)
    return GroupResult([metric], sample_sizes={"linkability_attacks": attacks})
