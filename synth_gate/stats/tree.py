"""One regression tree on binned columns, grown best leaf first from gradients and their Hessians.

The loops are compiled, run on one thread and sum in a fixed order, so a tree is the same on every machine.
"""

from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir  # type: ignore[import-untyped]
from numba import types
from numba.extending import intrinsic

from synth_gate.arrays import Bools, Floats, Ints
from synth_gate.space.kernel import kernel

LEAVES = 16
NODES = 2 * LEAVES - 1
# The first 36 powers of two leave different remainders by this.
BIT_SLOTS = 37
# Codes are bytes, and code 0 is null.
CODES = 256
L2 = 5.0
# A category with fewer rows in a node says too little to be placed by its own gradient.
CATEGORY_ROWS = 10
# A bin's gradient, Hessian and rows, and a spare that fills the vector.
_PARTS = 4


class RegressionTree(NamedTuple):
    """Per node: its column, the codes that go right, its left child (0 in a leaf) and its value."""

    column: Ints
    right: Bools
    child: Ints
    value: Floats

    def add_to(self, scores: Floats, codes: Ints, rate: float) -> None:
        """`codes` are columns × rows."""
        _add(codes, self.column, self.right, self.child, self.value, rate, scores)


class TreeBuilder:
    """Grows trees on one columns × rows matrix of codes. Column c has the codes below `widths[c]`."""

    def __init__(self, codes: Ints, widths: Ints, categorical: Bools, leaf_rows: int) -> None:
        self._data = (np.ascontiguousarray(codes.T), np.append(0, np.cumsum(widths)), categorical, leaf_rows)
        # Unsigned, so that the compiled loops need not test them for negative indexes.
        self._rows = np.tile(np.arange(codes.shape[1], dtype=np.uint32), (2, 1))
        self._sums = np.empty((NODES, int(widths.sum()), _PARTS))

    def grow(self, gradient: Floats, hessian: Floats, scores: Floats, rate: float) -> RegressionTree:
        """The tree is also added to the rows' `scores`, since growing it has sorted them into its leaves."""
        tree = RegressionTree(
            np.zeros(NODES, int), np.zeros((NODES, CODES), bool), np.zeros(NODES, int), np.zeros(NODES)
        )
        rows, spans = self._rows.copy(), np.zeros((NODES, 2), int)
        scratch = (np.zeros(NODES), np.zeros((2, CODES), int), np.zeros(CODES))
        given = (*self._data, gradient, hessian, self._sums, rows, spans, *scratch)
        _grow(*given, tree.column, tree.right, tree.child, tree.value, rate, scores)
        return tree


def _add_to_bin(_: Any, bins: Any, place: Any, gradient: Any, hessian: Any) -> Any:
    """Count one row in `bins[place]` with one vector addition, which numba does not find for itself."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = ir.VectorType(ir.DoubleType(), _PARTS)
        array = context.make_array(signature.args[0])(context, builder, arguments[0])
        cell = builder.gep(builder.bitcast(array.data, vector.as_pointer()), [arguments[1]])
        row = vector([0.0, 0.0, 1.0, 0.0])
        for part, value in enumerate(arguments[2:]):
            row = builder.insert_element(row, value, ir.IntType(32)(part))
        builder.store(builder.fadd(builder.load(cell, align=8), row), cell, align=8)

    return types.void(types.float64[:, ::1], types.intp, types.float64, types.float64), generate


_count_row: Any = intrinsic(_add_to_bin)


@kernel
def _grow(
    codes: Ints,
    offsets: Ints,
    categorical: Bools,
    leaf_rows: int,
    gradient: Floats,
    hessian: Floats,
    sums: Floats,
    rows: Ints,
    spans: Ints,
    gains: Floats,
    order: Ints,
    keys: Floats,
    column: Ints,
    right: Bools,
    child: Ints,
    value: Floats,
    rate: float,
    scores: Floats,
) -> None:
    """`sums` holds gradient, hessian and rows per node and code. `rows[0]` has a run for each node."""
    spans[0, 1] = len(codes)
    parent, first, count = 0, 0, 1
    while True:
        # Only the smaller child is counted; the other is what is left of the parent.
        small = first + (first > 0 and 2 * spans[first, 1] > spans[parent, 0] + spans[parent, 1])
        own = sums[small]
        flat, whole, other = own.ravel(), sums[parent].ravel(), sums[2 * first + 1 - small].ravel()
        flat[:] = 0.0
        for row in rows[0, spans[small, 0] : spans[small, 1]]:
            grad, hess = gradient[row], hessian[row]
            for feature in range(codes.shape[1]):
                _count_row(own, offsets[feature] + codes[row, feature], grad, hess)
        for cell in range(len(flat) if first else 0):
            other[cell] = whole[cell] - flat[cell]
        for node in range(first, count):
            # The last two leaves need only their values.
            searched = categorical[: len(categorical) * (count < NODES)]
            gains[node], column[node], value[node] = _best_split(
                sums[node], offsets, searched, leaf_rows, order, keys, right[node]
            )
        for node in range(count):
            if gains[node] > gains[parent]:
                parent = node
        if count == NODES or gains[parent] <= 1e-9:
            break
        start, stop, middle, moved = spans[parent, 0], spans[parent, 1], spans[parent, 0], 0
        sides, split = right[parent], np.uint64(column[parent])
        for row in rows[0, start:stop]:
            goes_right = sides[codes[row, split]]
            rows[0, np.uint64(middle)] = rows[1, np.uint64(moved)] = row
            moved += goes_right
            middle += 1 - goes_right
        tail = rows[0, middle:stop]
        for slot in range(moved):
            tail[slot] = rows[1, slot]
        first, count = count, count + 2
        spans[first, 0], spans[first, 1], spans[first + 1, 0], spans[first + 1, 1] = (
            start,
            middle,
            middle,
            stop,
        )
        child[parent], gains[parent] = first, 0.0
    for node in range(count):
        for row in rows[0, spans[node, 0] : 0 if child[node] else spans[node, 1]]:
            scores[row] += rate * value[node]


@kernel
def _best_split(
    sums: Floats, offsets: Ints, categorical: Bools, leaf_rows: int, orders: Ints, keys: Floats, right: Bools
) -> tuple[float, int, float]:
    """Fill `right` for a node's best split, and return its gain, its column and the node's own value."""
    grad = hess = rows = best = 0.0
    for code in range(offsets[1]):
        grad, hess, rows = grad + sums[code, 0], hess + sums[code, 1], rows + sums[code, 2]
    unsplit, chosen = grad * grad / (hess + L2), 0
    for feature in range(len(categorical) if rows >= 2 * leaf_rows else 0):
        own, is_category = sums[offsets[feature] : offsets[feature + 1]], categorical[feature]
        # Numbers keep their order and categories are sorted by gradient. The codes left out go either way.
        length, order, fewest = 0, orders[0], CATEGORY_ROWS if is_category else 1
        for code in range(0 if is_category else 1, len(own)):
            order[np.uint64(length)] = code
            length += own[code, 2] >= fewest
        if is_category:
            for slot in range(length):
                keys[slot] = own[order[slot], 0] / (own[order[slot], 1] + L2)
            # Counting the smaller keys takes no branches, so it is faster than a sort.
            for slot in range(length):
                rank, key = 0, keys[slot]
                for other in range(length):
                    rank += (keys[other] < key) | ((keys[other] == key) & (other < slot))
                orders[1, rank] = order[slot]
            order = orders[1]
        cut, from_top = -1, 0
        for downwards in range(2):
            part_grad = part_hess = part_rows = 0.0
            for step in range(length):
                slot = length - 1 - step if downwards else step
                at = np.uint64(order[np.uint64(slot)])
                part_grad += own[at, 0]
                part_hess += own[at, 1]
                part_rows += own[at, 2]
                if leaf_rows <= part_rows <= rows - leaf_rows:
                    rest = grad - part_grad
                    gain = part_grad * part_grad / (part_hess + L2) + rest * rest / (hess - part_hess + L2)
                    if gain - unsplit > best:
                        best, chosen, cut, from_top = gain - unsplit, feature, slot, downwards
            if part_rows == rows:
                break
        if cut >= 0:
            for code in range(len(own)):
                inside = code >= order[cut] if from_top else code <= order[cut]
                right[code] = categorical[feature] or code == 0 or not inside
            for slot in range(length):
                right[order[slot]] = slot < cut if from_top else slot > cut
    return best, chosen, -grad / (hess + L2)


@kernel
def _add(
    codes: Ints, column: Ints, right: Bools, child: Ints, value: Floats, rate: float, out: Floats
) -> None:
    """Each split rules out the leaves on its other side, since a branch per row would be mispredicted."""
    below, worth = np.empty(NODES, np.uint32), np.empty(BIT_SLOTS)
    for node in range(NODES - 1, -1, -1):
        below[node] = below[child[node]] | below[child[node] + 1] if child[node] else 1 << node
        worth[(1 << node) % BIT_SLOTS] = rate * value[node]
    possible, allowed = np.empty(len(out), np.uint32), np.empty(CODES, np.uint32)
    for row in range(len(out)):
        possible[row] = below[0]
    for feature in range(len(codes)):
        splits = 0
        for node in range(NODES):
            if child[node] and column[node] == feature:
                left, other = ~below[child[node]], ~below[child[node] + 1]
                for code in range(CODES):
                    allowed[code] = (left if right[node, code] else other) & (
                        allowed[code] if splits else below[0]
                    )
                splits += 1
        own = codes[feature]
        for row in range(len(out) if splits else 0):
            possible[row] &= allowed[own[row]]
    for row in range(len(out)):
        out[row] += worth[possible[row] % np.uint32(BIT_SLOTS)]
