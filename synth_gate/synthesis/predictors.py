"""Choose the earlier fields that a field's tree may split on, and line their tokens up for it."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from synth_gate.arrays import Floats, Ints
from synth_gate.synthesis.codec.column import Field

MAX_CANDIDATES = 100
MAX_PREDICTORS = 16
# In standard deviations of chi-squared. Splits on unrelated fields would only memorise rows.
MIN_EVIDENCE = 2.0


class Predictor(NamedTuple):
    """`places` puts each token of the field at `position` on the line that the tree cuts."""

    position: int
    places: Floats


def choose_predictors(tokens: Ints, fields: list[Field], given: int) -> Iterator[list[Predictor]]:
    """Per field after the first `given`, the earlier ones that tell most about it."""
    for target, candidates in enumerate(_candidates(tokens)[given:], start=given):
        tables = {int(other): _crosstab(tokens, fields, other, target) for other in candidates}
        evidence = {other: _evidence(table) for other, table in tables.items()}
        best = sorted(evidence, key=lambda other: -evidence[other])[:MAX_PREDICTORS]
        yield [
            Predictor(other, _places(fields[other], tables[other]))
            for other in best
            if evidence[other] > MIN_EVIDENCE
        ]


def _candidates(tokens: Ints) -> list[Ints]:
    """Per field, the earlier ones; on a wide table, those that a plain correlation favours."""
    if len(tokens) <= MAX_CANDIDATES:
        return [np.arange(target) for target in range(len(tokens))]
    scores = tokens[:, :10_000].astype(np.float32)
    scores = (scores - scores.mean(axis=1, keepdims=True)) / (scores.std(axis=1, keepdims=True) + 1e-9)
    strength = np.abs(scores @ scores.T)
    return [np.argsort(-row[:target], kind="stable")[:MAX_CANDIDATES] for target, row in enumerate(strength)]


def _crosstab(tokens: Ints, fields: list[Field], first: int, second: int) -> Ints:
    height, width = fields[first].size, fields[second].size
    cells = tokens[first].astype(np.int64) * width + tokens[second]
    return np.bincount(cells, minlength=height * width).reshape(height, width)


def _residuals(table: Ints) -> Floats:
    expected = np.outer(table.sum(axis=1), table.sum(axis=0)) / table.sum()
    residuals: Floats = (table - expected) / np.sqrt(expected + 1e-12)
    return residuals


def _evidence(table: Ints) -> float:
    freedom = max(1, (table.any(axis=1).sum() - 1) * (table.any(axis=0).sum() - 1))
    return float(((_residuals(table) ** 2).sum() - freedom) / (2 * freedom) ** 0.5)


def _places(field: Field, table: Ints) -> Floats:
    """Ordered tokens keep their order. Others go by correspondence analysis, so that like ones are near."""
    if field.ordered or field.size <= 2:
        return np.arange(field.size, dtype=np.float32)
    axis = np.linalg.svd(_residuals(table), full_matrices=False)[0][:, 0]
    scores = axis / np.sqrt(table.sum(axis=1) + 1e-12)
    return np.argsort(np.argsort(scores, kind="stable")).astype(np.float32)
