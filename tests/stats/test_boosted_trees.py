import numpy as np
import pytest
from scipy import stats

from synth_gate.stats.boosting import auc, fit
from synth_gate.stats.tree import TreeBuilder


def test_one_tree_worked_by_hand():
    codes = np.repeat([[1, 2]], 10, axis=1).astype(np.uint8)
    fitted, scores = np.zeros((2, 20))
    builder = TreeBuilder(codes, np.array([3]), np.array([False]), 5)
    builder.grow(np.repeat([3.0, -1.5], 10), np.ones(20), fitted, 0.5).add_to(scores, codes, 0.5)
    # A leaf's value is minus its gradient over its curvature plus 5.
    assert scores.tolist() == fitted.tolist() == [-1] * 10 + [0.5] * 10


def test_auc_counts_ties_half_as_mann_and_whitney_do():
    assert auc(np.array([False, False, True, True]), np.array([0.1, 0.5, 0.5, 0.9]))[0] == 0.875
    rng = np.random.default_rng(0)
    positive, score = rng.random(200) < 0.3, rng.integers(10, size=200).astype(float)
    wins = stats.mannwhitneyu(score[positive], score[~positive]).statistic
    assert auc(positive, score)[0] == pytest.approx(wins / positive.sum() / (~positive).sum())


@pytest.mark.parametrize(
    "rule",
    [
        lambda x, c: (x > 0.3) & (x < 0.6),
        lambda x, c: np.isnan(x),
        lambda x, c: np.isnan(x) | (x < 0.2),
        lambda x, c: c % 3 == 1,
        lambda x, c: (c < 5) != (x > 0.3),
    ],
    ids=["band", "null", "null or low", "scattered categories", "interaction"],
)
def test_a_rule_is_learnt(rule):
    rng = np.random.default_rng(0)
    x, c = np.where(rng.random(3000) < 0.2, np.nan, rng.random(3000)), rng.integers(20, size=3000)
    features, target = np.column_stack([x, c]), rule(x, c).astype(int)
    predict = fit(features[:2000], np.array([False, True]), target[:2000], 2, 20)
    assert (predict(features[2000:]).argmax(axis=1) == target[2000:]).mean() > 0.98


def test_a_class_that_was_never_seen_has_no_chance():
    x = np.arange(300.0)[:, None]
    chances = fit(x, np.array([False]), np.repeat([0, 1, 3], 100), 4, 20)(np.array([[50.0], [150], [250]]))
    assert chances.argmax(axis=1).tolist() == [0, 1, 3]
    assert chances.sum(axis=1) == pytest.approx(1)
    assert not chances[:, 2].any()


@pytest.mark.parametrize("scale", [1e-9, 1e12])
def test_numbers_are_learnt_at_any_scale(scale):
    x = np.linspace(0, 1, 1000)[:, None]
    predicted = fit(x, np.array([False]), scale * x[:, 0] ** 2, 0, 30)(np.array([[0.5]]))
    assert predicted[0, 0] / scale == pytest.approx(0.25, abs=0.02)


def test_useless_columns_give_the_base_rate():
    features = np.column_stack([np.full(100, np.nan), np.ones(100)])
    predict = fit(features, np.array([False, True]), np.repeat([0, 1], [75, 25]), 2, 10)
    assert predict(np.array([[1.0, 5.0]]))[0] == pytest.approx([0.75, 0.25])
