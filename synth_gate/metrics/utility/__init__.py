"""Utility: does a model trained on the synthetic table work on real rows?"""

import numpy as np

from synth_gate.metrics.boosting import fit
from synth_gate.metrics.chance import around, z_score
from synth_gate.metrics.comparison import Comparison
from synth_gate.metrics.definition import Definition, GroupResult, plain
from synth_gate.metrics.utility.skill import Skill, skill_of
from synth_gate.metrics.utility.task import Rows, Task, choose_task
from synth_gate.model.bands import higher
from synth_gate.model.evaluation import Table

UTILITY_RATIO = Definition(
    key="utility_ratio",
    score="utility",
    label="Utility ratio",
    description="How much of a real-trained model's skill a synthetic-trained model reaches on real rows.",
    formula="(TSTR AUC - 0.5) / (TRTR AUC - 0.5), for boosted trees trained on equally many synthetic or real "
    "rows and tested on real ones. Several classes use the one-against-rest AUC weighted by class size, and a "
    "numeric target uses TSTR R² / TRTR R². Not applicable when TRTR AUC is under 0.55 (R² under 0.1) or "
    "within chance. Points are 100 times the ratio, from 0 to 100. Only where the test is so coarse that a "
    "fresh real sample could fall to 0.8 does a ratio within noise earn all 100.",
    scale=higher(excellent=0.8, fair=0.6, poor=0.4, critical=0),
    weight=1,
    points_are_percent=True,
)
METRICS = [UTILITY_RATIO]

TREES = 30
TEST_SHARE = 0.3
# Two fair training sets differ too, which the error of the test rows does not show.
TRAINING_NOISE = 1.5


def measure(comparison: Comparison) -> GroupResult:
    task = choose_task(comparison)
    if isinstance(task, str):
        return GroupResult([UTILITY_RATIO.not_applicable(task)])
    real_train, real_test, synthetic_train, synthetic_test = _split(comparison, task)
    if min(len(real_train.target), len(real_test.target)) < 10:
        return GroupResult([UTILITY_RATIO.not_applicable("Too few real rows have a value for the target.")])
    skills = {}
    for trained_on, train in (("R", real_train), ("S", synthetic_train)):
        predict = fit(train.features, task.categorical, train.target, task.classes, TREES)
        for tested_on, test in (("R", real_test), ("S", synthetic_test)):
            predicted = predict(test.features) if len(test.target) else np.empty((0, max(1, task.classes)))
            skills[f"T{trained_on}T{tested_on}"] = skill_of(test.target, predicted, task.classes)
    trtr, tstr = skills["TRTR"], skills["TSTR"]
    result = GroupResult(
        tables={"utility_models": _table(task, skills)},
        sample_sizes={"utility_train": len(real_train.target), "utility_test": len(real_test.target)},
    )
    if trtr.above_chance < max(0.1, z_score() * float(np.linalg.norm(trtr.errors))):
        reason = f"Even real rows do not clearly predict “{task.name}”, so there is no task."
        result.metrics.append(UTILITY_RATIO.not_applicable(reason))
        return result
    ratio = tstr.above_chance / trtr.above_chance
    error = TRAINING_NOISE * float(np.linalg.norm(trtr.errors - tstr.errors)) / trtr.above_chance
    noise = around(1.0, error)
    name = "auc" if task.classes else "r2"
    detail = {
        "target": task.name,
        "target_declared": comparison.config.target is not None,
        f"trtr_{name}": trtr.headline,
        f"tstr_{name}": tstr.headline,
        "tstr_over_trtr": tstr.headline / trtr.headline,
        "tested_on": "control" if comparison.control else "real",
    }
    within_noise = noise.low <= min(0.8, ratio)
    result.metrics.append(
        UTILITY_RATIO.measured(
            ratio, noise=noise, within_noise=within_noise, columns=[task.name], detail=detail
        )
    )
    return result


def _split(comparison: Comparison, task: Task) -> tuple[Rows, Rows, Rows, Rows]:
    limit = comparison.sample_size

    def halves(rows: Rows) -> tuple[Rows, Rows]:
        tested = min(limit, round(TEST_SHARE * len(rows.target)))
        return rows.part(tested, tested + limit), rows.part(0, tested)

    real = task.rows(comparison.real, 4 * limit)
    synthetic_train, synthetic_test = halves(task.rows(comparison.synthetic, 4 * limit))
    if comparison.control:
        real_train, real_test = real.part(0, limit), task.rows(comparison.control, limit)
    else:
        real_train, real_test = halves(real)
    # A smaller table is not a worse one. Rows that lost their target are, so those do not count here.
    expected = len(comparison.synthetic) * (1 - TEST_SHARE) * task.filled_share
    size = min(len(real_train.target), round(expected))
    return real_train.part(0, size), real_test, synthetic_train.part(0, size), synthetic_test


def _table(task: Task, skills: dict[str, Skill]) -> Table:
    headings = list(skills["TRTR"].scores)
    return Table(
        columns=["model", *headings],
        rows=[plain([name, *(skill.scores.get(h) for h in headings)]) for name, skill in skills.items()],
        bands=[[None] * (len(headings) + 1) for _ in skills],
        caption=f"Predicting “{task.name}”. T is train on, then test on; R is real and S is synthetic.",
    )
