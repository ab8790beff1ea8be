"""Boosted trees and their AUC, for the metrics that train a model."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from synth_gate.arrays import Bools, Floats, Ints, present, run_starts
from synth_gate.space.bisection import count_below, position_in
from synth_gate.stats.tree import CATEGORY_ROWS, CODES, RegressionTree, TreeBuilder

MAX_FEATURES = 64
MAX_CATEGORIES = 60
LEARNING_RATE = 0.2
EXPLAINED_ROWS = 1000

Predict = Callable[[Floats], Floats]


def fit(features: Floats, categorical: Bools, target: Floats | Ints, classes: int, trees: int) -> Predict:
    """Fit on rows × columns. Predicts rows × `classes` probabilities, or rows × 1 numbers for 0 classes."""
    seen, counts = np.unique(target, return_counts=True)
    if len(seen) < 2:
        return _constant(target, classes)
    cuts = [_cuts(column, flag) for column, flag in zip(features.T, categorical, strict=True)]
    codes = _codes(features, categorical, cuts)
    widths = np.array([len(column) + 2 for column in cuts])
    builder = TreeBuilder(codes, widths, categorical, leaf_rows=min(40, max(5, len(target) // 20)))
    if not classes:
        wanted, start = ((target - target.mean()) / (target.std() or 1.0))[None], np.zeros(1)
    elif len(seen) == 2:
        wanted, start = target == seen[1:, None], np.log(counts[1:] / counts[0])
    else:
        wanted, start = target == seen[:, None], np.log(counts)
    scores, forest = np.repeat(start[:, None], len(features), axis=1), []
    for _ in range(trees):
        fitted = _softmax(scores)[-len(scores) :] if classes else scores
        hessian = fitted * (1 - fitted) if classes else np.ones(scores.shape)
        for output, gradient in enumerate(fitted - wanted):
            forest.append((output, builder.grow(gradient, hessian[output], scores[output], LEARNING_RATE)))
    known = (seen if classes else seen[:0]).astype(np.int64)
    return _Forest(categorical, cuts, start, forest, classes, known, target.mean(), target.std())


@dataclass(frozen=True)
class _Forest:
    """Each tree adds to one output: that of a class that was `seen`, or else the standardised number."""

    categorical: Bools
    cuts: list[Floats]
    start: Floats
    trees: list[tuple[int, RegressionTree]]
    classes: int
    seen: Ints
    mean: float
    spread: float

    def __call__(self, rows: Floats) -> Floats:
        coded = _codes(rows, self.categorical, self.cuts)
        sums = np.repeat(self.start[:, None], len(rows), axis=1)
        for output, tree in self.trees:
            tree.add_to(sums[output], coded, LEARNING_RATE)
        if not self.classes:
            return np.asarray(sums.T * self.spread + self.mean)
        probabilities = np.zeros((len(rows), self.classes))
        probabilities[:, self.seen] = _softmax(sums).T
        return probabilities


def _cuts(values: Floats, categorical: bool) -> Floats:
    """The commonest categories, or cuts between numbers: at quantiles of rows and of values if need be."""
    if categorical:
        labels, rows = np.unique(present(values), return_counts=True)
        commonest = np.argsort(-rows, kind="stable")[:MAX_CATEGORIES]
        return np.sort(labels[commonest[rows[commonest] >= CATEGORY_ROWS]])
    ordered = np.sort(present(values))
    distinct = ordered[run_starts(ordered)]
    above = np.arange(1, len(distinct))
    if len(distinct) >= CODES:
        steps = np.arange(1, CODES // 4) / (CODES // 4)
        by_rows = np.searchsorted(distinct, ordered[(steps * len(ordered)).astype(int)])
        above = np.union1d(by_rows[by_rows > 0], (steps * len(distinct)).astype(int))
    return (distinct[above - 1] + distinct[above]) / 2


def _codes(features: Floats, categorical: Bools, cuts: list[Floats]) -> Ints:
    """Columns × rows."""
    codes = np.empty(features.shape[::-1], np.uint8)
    for position, values in enumerate(features.T):
        own = cuts[position]
        filled = position_in(values, own) + 2 if categorical[position] else count_below(values, own) + 1
        codes[position] = np.where(np.isnan(values), 0, filled)
    return codes


def _softmax(scores: Floats) -> Floats:
    """Classes × rows. Two classes have one score, the log odds of the second."""
    if len(scores) == 1:
        scores = np.concatenate([np.zeros(scores.shape), scores])
    odds = scores - scores.max(axis=0)
    np.exp(odds, out=odds)
    odds /= odds.sum(axis=0)
    return np.asarray(odds)


def _constant(target: Floats | Ints, classes: int) -> Predict:
    """The model for a target that does not vary: it always predicts that value."""
    sums = np.bincount(target.astype(int), minlength=classes) if classes else np.array([target.sum()])
    return partial(_repeated, sums / max(1, len(target)))


def _repeated(prediction: Floats, rows: Floats) -> Floats:
    return np.tile(prediction, (len(rows), 1))


def permutation_importance(
    predict: Predict, features: Floats, skill: Callable[[Ints, Floats], float], rng: np.random.Generator
) -> Floats:
    """Per column, the skill lost by shuffling it. `skill` is given row numbers and their predictions."""
    rows = rng.permutation(len(features))[:EXPLAINED_ROWS]
    trials = np.tile(features[rows], (features.shape[1] + 1, 1, 1))
    for column in range(features.shape[1]):
        rng.shuffle(trials[column, :, column])
    predicted = np.split(predict(trials.reshape(-1, features.shape[1])), len(trials))
    skills = np.array([skill(rows, part) for part in predicted])
    return np.asarray(skills[-1] - skills[:-1])


def auc(positive: Bools, score: Floats) -> tuple[float, Floats]:
    """Area under the ROC curve, ties counting half, and what each row adds to its error (DeLong)."""
    parts = np.zeros(len(score))
    if positive.all() or not positive.any():
        return 0.5, parts
    order = np.argsort(score)
    ties = np.empty(len(score), np.int64)
    ties[order] = run_starts(score[order]).cumsum() - 1
    ours, theirs = ties[positive], ties[~positive]
    beats, beaten = _share_below(theirs, ours), 1 - _share_below(ours, theirs)
    area = float(beats.mean())
    parts[positive], parts[~positive] = (beats - area) / len(beats), (beaten - area) / len(beaten)
    return area, parts


def _share_below(others: Ints, ranks: Ints) -> Floats:
    counts = np.bincount(others, minlength=len(others) + len(ranks))
    return np.asarray((2 * counts.cumsum() - counts)[ranks] / (2 * len(others)))
