"""Whether a model can tell real rows from synthetic ones."""

import numpy as np

from synth_gate.metrics.boosting import MAX_FEATURES, Predict, auc, fit
from synth_gate.metrics.chance import z_score
from synth_gate.metrics.comparison import Comparison
from synth_gate.metrics.definition import Definition, GroupResult
from synth_gate.model.bands import lower
from synth_gate.space.arrays import Floats, Ints

PMSE = Definition(
    key="pmse",
    score="quality",
    label="Distinguishability (pMSE)",
    description="How well a model tells synthetic rows from real ones: 0 is not at all, 1 is always.",
    formula="Boosted trees predict p, the chance that a row is synthetic, out of fold on two folds. The value "
    "is the mean of (p - c)² / (c(1 - c)), where c = 0.5 is the synthetic share. It is within noise when the "
    "model's AUC is. The telling columns are those whose shuffling costs the most AUC.",
    scale=lower(excellent=0.05, good=0.2, poor=0.5, critical=1),
    weight=2,
)

TREES = 20
EXPLAINED_ROWS = 1000


def measure(comparison: Comparison) -> GroupResult:
    rows, columns = comparison.equal_size, comparison.combinations.most_associated(MAX_FEATURES)
    features = np.concatenate([t.values[columns, :rows].T for t in (comparison.real, comparison.synthetic)])
    categorical = np.array([comparison.axes[column].categorical for column in columns])
    labels, odd = np.repeat([0, 1], rows), np.tile(np.arange(rows) % 2 == 1, 2)
    chances = np.empty(len(labels))
    for fold in (odd, ~odd):
        predict = fit(features[~fold], categorical, labels[~fold], 2, TREES)
        chances[fold] = predict(features[fold])[:, 1]
    area = auc(labels == 1, chances)[0]
    # The two folds train on each other, which can double the variance of a useless model's AUC.
    within_noise = area <= 0.5 + z_score() * (2 / (6 * rows)) ** 0.5
    losses = {} if within_noise else _losses(predict, features[~odd], labels[~odd], comparison.rng("pmse"))
    telling = {comparison.names[columns[feature]]: loss for feature, loss in losses.items()}
    metric = PMSE.measured(
        float(((chances - 0.5) ** 2).mean() / 0.25),
        within_noise=within_noise,
        columns=list(telling),
        detail={"auc": area, "telling_columns": telling},
    )
    return GroupResult([metric])


def _losses(predict: Predict, features: Floats, labels: Ints, rng: np.random.Generator) -> dict[int, float]:
    """The five columns whose shuffling loses the most AUC."""
    rows = rng.permutation(len(labels))[:EXPLAINED_ROWS]
    trials = np.tile(features[rows], (features.shape[1] + 1, 1, 1))
    for column in range(features.shape[1]):
        rng.shuffle(trials[column, :, column])
    scores = predict(trials.reshape(-1, features.shape[1]))[:, 1].reshape(len(trials), -1)
    areas = np.array([auc(labels[rows] == 1, score)[0] for score in scores])
    losses = areas[-1] - areas[:-1]
    return {int(c): float(losses[c]) for c in np.argsort(-losses, kind="stable")[:5] if losses[c] > 0.002}
