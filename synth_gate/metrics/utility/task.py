"""What the utility models predict: the declared target, or the most predictable categorical column."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from synth_gate.metrics.boosting import MAX_FEATURES
from synth_gate.metrics.comparison import Comparison
from synth_gate.metrics.utility.skill import skill_of
from synth_gate.space.arrays import Bools, Floats, Ints, present
from synth_gate.space.bins import KEPT, NULL, WIDTH
from synth_gate.space.encoding import Encoded

MAX_CLASSES = 30
MAX_CANDIDATES = 30
SCREENED_ROWS = 4000
MIN_MINORITY_ROWS = 20
# A column that one other column predicts with this few of the blind guess's errors only recodes it.
RECODED = 0.05


class Rows(NamedTuple):
    features: Floats
    target: Floats

    def part(self, start: int, stop: int) -> "Rows":
        return Rows(self.features[start:stop], self.target[start:stop])


@dataclass(frozen=True)
class Task:
    """`classes` is 0 for a numeric target. The last class also holds any category after it."""

    name: str
    column: int
    classes: int
    inputs: Ints
    categorical: Bools
    filled_share: float

    def rows(self, table: Encoded, limit: int) -> Rows:
        """The first rows that have a target."""
        target = table.values[self.column]
        rows = np.flatnonzero(~np.isnan(target))[:limit]
        target = np.minimum(target[rows], self.classes - 1) if self.classes else target[rows]
        return Rows(table.values[np.ix_(self.inputs, rows)].T, target)


def choose_task(comparison: Comparison) -> Task | str:
    """The task, or the reason why there is none."""
    declared = comparison.config.target
    if declared is not None and declared not in comparison.names:
        return "The synthetic table lacks the target."
    column = comparison.names.index(declared) if declared else _most_predictable(comparison)
    if column is None:
        return "No target is declared, and no categorical column suits as one."
    axis, real = comparison.axes[column], comparison.real.values[column]
    others = comparison.varying[comparison.varying != column]
    if len(np.unique(present(real))) < 2 or not len(others):
        return "The real target does not vary, or no other column does."
    ranked = np.argsort(-comparison.combinations.association[column, others], kind="stable")
    inputs = np.sort(others[ranked[:MAX_FEATURES]])
    return Task(
        name=axis.name,
        column=column,
        classes=min(len(axis.labels), MAX_CLASSES if declared else KEPT + 1),
        inputs=inputs,
        categorical=np.array([comparison.axes[other].categorical for other in inputs]),
        filled_share=len(present(real)) / len(real),
    )


def _most_predictable(comparison: Comparison) -> int | None:
    """Screen by the held-out AUC of a ridge regression on the other columns' bins. AUC ignores balance."""
    columns = comparison.combinations.most_associated(MAX_FEATURES)
    codes = comparison.real_codes[columns, :SCREENED_ROWS]
    candidates = [
        position
        for position, column in enumerate(columns)
        if comparison.axes[column].categorical and _suits(comparison, int(column), columns)
    ][:MAX_CANDIDATES]
    if not candidates:
        return None
    marks = (codes[:, None, :] == np.arange(WIDTH)[:, None]).reshape(-1, codes.shape[1])
    used = marks.any(axis=1)
    marks, owners = marks[used].astype(np.float64), np.repeat(np.arange(len(columns)), WIDTH)[used]
    labels = np.tile(np.arange(WIDTH), len(columns))[used]
    train, test = marks[:, ::2], marks[:, 1::2]
    # One inverse serves every candidate: its blocks are the regressions of each column on all the others.
    precision = np.linalg.inv(train @ train.T + 10 * np.eye(len(marks)))
    areas = []
    for position in candidates:
        own = owners == position
        weights = -np.linalg.solve(precision[np.ix_(own, own)], precision[np.ix_(own, ~own)])
        chances = np.zeros((test.shape[1], WIDTH))
        chances[:, labels[own]] = (weights @ test[~own]).T.round(9)
        filled = codes[position, 1::2] != NULL
        areas.append(
            skill_of(codes[position, 1::2][filled].astype(np.float64), chances[filled], WIDTH).headline
        )
    return int(columns[candidates[int(np.argmax(np.round(areas, 6)))]])


def _suits(comparison: Comparison, column: int, others: Ints) -> bool:
    """Whether the column has enough rows outside its commonest class, and is no recoding of another."""
    filled = np.flatnonzero(comparison.real_codes[column, :SCREENED_ROWS] != NULL)
    target = comparison.real_codes[column, filled].astype(np.int64)
    blind_errors = len(target) - np.bincount(target, minlength=1).max()
    if blind_errors < MIN_MINORITY_ROWS:
        return False
    for other in others[others != column]:
        values = comparison.real.points[filled, other]
        order = np.argsort(values, kind="stable")
        # In the order of a column that it recodes or bands, the target hardly ever changes.
        if np.count_nonzero(np.diff(target[order])) <= RECODED * blind_errors + _steps(values, target):
            return False
    return True


def _steps(values: Floats, target: Ints) -> int:
    """The changes that even a perfect recoding has: one per value, or per class where values are many."""
    distinct = len(np.unique(values))
    return distinct - 1 if distinct <= len(values) / 20 else len(np.unique(target)) - 1
