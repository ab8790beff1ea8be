"""Coarse bins per column, and counts over combinations of them."""

from dataclasses import dataclass

import numpy as np

from synth_gate.space.arrays import Floats, Ints, present
from synth_gate.space.encoding import Axis
from synth_gate.space.kernel import kernel

KEPT, OTHER, NULL = 10, 10, 11
WIDTH = 12


@dataclass(frozen=True)
class Bins:
    """The real deciles, closed on the right, or the ten commonest real categories; then other and null."""

    edges: Floats | None

    def codes(self, values: Floats) -> Ints:
        if self.edges is None:
            return category_codes(values, KEPT)
        codes = np.full(len(values), OTHER, np.uint8)
        if len(self.edges):
            inside = (values >= self.edges[0]) & (values <= self.edges[-1])
            codes[inside] = np.searchsorted(self.edges[1:], values[inside])
        codes[np.isnan(values)] = NULL
        return codes


def fit_bins(axis: Axis, real: Floats) -> Bins:
    if axis.categorical:
        return Bins(None)
    real = present(real)
    return Bins(np.unique(np.quantile(real, np.linspace(0, 1, KEPT + 1))) if len(real) else real)


def category_codes(ranks: Floats, kept: int) -> Ints:
    """The `kept` commonest categories, then one code for all others and one for null."""
    return np.nan_to_num(np.minimum(ranks, kept), nan=kept + 1).astype(np.uint8)


def count_cells(codes: Ints, combinations: Ints, width: int = WIDTH) -> Ints:
    """Rows per cell for each combination of columns of a columns × rows matrix: combinations × cells."""
    counts = np.zeros((len(combinations), width ** combinations.shape[1]), np.int64)
    _count(np.ascontiguousarray(codes), np.ascontiguousarray(combinations, np.int64), width, counts)
    return counts


@kernel
def _count(codes: Ints, combinations: Ints, width: int, counts: Ints) -> None:
    cells = np.empty(codes.shape[1], np.uint32)
    for number in range(len(combinations)):
        for row in range(len(cells)):
            cells[row] = 0
        for column in combinations[number]:
            for row in range(len(cells)):
                cells[row] = cells[row] * np.uint32(width) + codes[column, row]
        for cell in cells:
            counts[number, cell] += 1


def dependence(counts: Ints) -> Floats:
    """Per pair of columns, the joint shares minus the product of the marginal ones."""
    joint = counts.reshape(len(counts), WIDTH, WIDTH) / counts.sum(axis=1)[:, None, None]
    difference: Floats = joint - joint.sum(axis=2, keepdims=True) * joint.sum(axis=1, keepdims=True)
    return difference.reshape(len(counts), WIDTH * WIDTH)
