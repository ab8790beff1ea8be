"""Boosted trees and their AUC, for the metrics that train a model."""

from collections.abc import Callable

import numpy as np

from synth_gate.space.arrays import Bools, Floats, Ints

MAX_FEATURES = 64
MAX_CATEGORIES = 60

Predict = Callable[[Floats], Floats]


def fit(features: Floats, categorical: Bools, target: Floats | Ints, classes: int, trees: int) -> Predict:
    """Fit on rows × columns. Predicts rows × `classes` probabilities, or rows × 1 numbers for 0 classes."""
    # scikit-learn takes a second to import, and many commands never train.
    from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor

    def prepared(rows: Floats) -> Floats:
        return np.where(categorical, np.minimum(rows, MAX_CATEGORIES), rows)[:, useful]

    useful = np.array([len(np.unique(column)) > 1 for column in features.T], np.bool_)
    seen = np.unique(target)
    if len(seen) < 2 or not useful.any():
        return _constant(target, classes)
    model = (HistGradientBoostingClassifier if classes else HistGradientBoostingRegressor)(
        max_iter=trees,
        learning_rate=0.2,
        max_leaf_nodes=16,
        min_samples_leaf=min(40, max(5, len(target) // 20)),
        l2_regularization=5.0,
        categorical_features=categorical[useful],
        early_stopping=False,
        random_state=0,
    ).fit(prepared(features), target)

    def predict(rows: Floats) -> Floats:
        if not classes:
            return np.asarray(model.predict(prepared(rows)))[:, None]
        probabilities = np.zeros((len(rows), classes))
        probabilities[:, seen.astype(int)] = model.predict_proba(prepared(rows))
        return probabilities

    return predict


def _constant(target: Floats | Ints, classes: int) -> Predict:
    """All that a table with one class, or no usable column, can teach."""
    sums = np.bincount(target.astype(int), minlength=classes) if classes else np.array([target.sum()])
    return lambda rows: np.tile(sums / max(1, len(target)), (len(rows), 1))


def auc(positive: Bools, score: Floats) -> tuple[float, Floats]:
    """Area under the ROC curve, ties counting half, and each row's part in its error (DeLong)."""
    parts = np.zeros(len(score))
    if positive.all() or not positive.any():
        return 0.5, parts
    beats = _share_below(score[~positive], score[positive])
    beaten = 1 - _share_below(score[positive], score[~positive])
    area = float(beats.mean())
    parts[positive], parts[~positive] = (beats - area) / len(beats), (beaten - area) / len(beaten)
    return area, parts


def _share_below(others: Floats, scores: Floats) -> Floats:
    others = np.sort(others)
    return (np.searchsorted(others, scores, "left") + np.searchsorted(others, scores, "right")) / (
        2 * len(others)
    )
