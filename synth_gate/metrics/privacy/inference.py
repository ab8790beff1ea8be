"""The attribute inference attack: guess a real row's hidden column from its nearest synthetic row."""

from typing import NamedTuple

import numpy as np

from synth_gate.metrics.chance import z_score
from synth_gate.metrics.comparison import Comparison
from synth_gate.metrics.definition import Definition, GroupResult
from synth_gate.metrics.privacy.searches import Searches
from synth_gate.model.bands import higher
from synth_gate.space.arrays import Floats
from synth_gate.space.neighbours import without_self

ATTRIBUTE_INFERENCE = Definition(
    key="attribute_inference",
    score="privacy",
    label="Attribute inference (AIA)",
    description="1 minus the edge that the synthetic table gives in guessing a real person's hidden column.",
    formula="Each column is hidden in turn, and guessed from the synthetic row nearest on the other columns. "
    "A number is guessed when it is within 0.1σ. The advantage is the rate on training rows minus the rate on "
    "control rows. Without control it is minus the best of what other real rows tell: their nearest, the vote "
    "of their 9 nearest, or the commonest value. The value is 1 minus the worst column's advantage.",
    scale=higher(excellent=0.8, poor=0),
    weight=2,
    caps="poor",
)

ATTACKS = 1000
MAX_COLUMNS = 20
VOTERS = 9
# In units of 4σ. Categories are whole numbers, so they must be equal.
TOLERANCE = 0.025


class Attack(NamedTuple):
    column: str
    rate: float
    baseline: float
    reach: float
    exposes_a_copy: bool


def measure(comparison: Comparison, searches: Searches) -> GroupResult:
    if len(comparison.varying) < 2:
        return _not_applicable("It needs two columns that vary.")
    # Columns that are hard to guess blindly leave the most to give away.
    commonest = np.array([np.bincount(comparison.real_codes[column]).max() for column in comparison.varying])
    hidden = comparison.varying[np.argsort(commonest, kind="stable")[:MAX_COLUMNS]]
    attacks = [_attack(comparison, searches, int(column), z_score(len(hidden))) for column in hidden]
    worst = max(attacks, key=lambda attack: attack.rate - attack.baseline - attack.reach)
    advantage = worst.rate - worst.baseline
    low, high = np.clip([1 - advantage - worst.reach, 1 - advantage + worst.reach], 0, 1)
    if high > 0.8 and not any(attack.exposes_a_copy for attack in attacks):
        return _not_applicable("On this table the attack is too weak to expose even a whole copy.")
    metric = ATTRIBUTE_INFERENCE.measured(
        1 - max(0.0, advantage),
        interval=(low, high),
        columns=[worst.column],
        detail={
            "baseline_from": "control" if comparison.control else "other real rows",
            "columns": {
                attack.column: {"rate": attack.rate, "baseline": attack.baseline} for attack in attacks
            },
        },
    )
    return GroupResult([metric], sample_sizes={"inference_attacks": min(ATTACKS, len(comparison.real))})


def _not_applicable(reason: str) -> GroupResult:
    return GroupResult([ATTRIBUTE_INFERENCE.not_applicable(reason)])


def _attack(comparison: Comparison, searches: Searches, column: int, z: float) -> Attack:
    caps = np.ones(len(comparison.axes))
    caps[column] = 0
    real, synthetic = comparison.real.points, comparison.synthetic.points

    def rate_on(rows: Floats) -> float:
        guesses = synthetic[searches.synthetic.nearest(rows, 1, caps).rows[:, 0], column]
        return float(_agree(guesses, rows[:, column]).mean())

    targets = real[:ATTACKS]
    rate, truth = rate_on(targets), targets[:, column]
    in_real = searches.real.nearest(targets, 1 if comparison.control else VOTERS + 1, caps)
    if comparison.control:
        others = comparison.control.points[:ATTACKS]
        baseline = rate_on(others)
    else:
        others = targets
        told = real[without_self(in_real, np.arange(len(targets))).rows, column]
        votes = _agree(told[:, :, None], told[:, None, :]).sum(axis=2)
        voted = told[np.arange(len(told)), votes.argmax(axis=1)]
        blind = _agree(truth[:, None], truth[None, :100]).mean(axis=0).max()
        baseline = float(max(_agree(told[:, 0], truth).mean(), _agree(voted, truth).mean(), blind))

    def reach(on_training: float) -> float:
        sides = ((on_training, len(targets)), (baseline, len(others)))
        return float(z * sum((share * (1 - share) + 1 / rows) / rows for share, rows in sides) ** 0.5)

    on_a_copy = float(_agree(real[in_real.rows[:, 0], column], truth).mean())
    exposes = on_a_copy - baseline - reach(on_a_copy) > 0.2
    return Attack(comparison.names[column], rate, baseline, reach(rate), exposes)


def _agree(guess: Floats, truth: Floats) -> Floats:
    return (np.abs(guess - truth) <= TOLERANCE).astype(np.float32)
