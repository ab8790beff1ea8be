"""The compiled loops of the neighbour search. numba's cache needs them in one file with what they call."""

from typing import Any

import numpy as np
from llvmlite import ir  # type: ignore[import-untyped]
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, register_jitable

from synth_gate.arrays import Bools, Floats, Ints
from synth_gate.space.kernel import kernel

helpers: Any = cgutils

# Rows, or boxes, that one query is compared with at once. They fill the bits of one integer.
LANES = 64
# Queries that visit the leaves together, so that a leaf is fetched from memory once for all of them.
TILE = 16
# In place of the distance to a region, once those to its boxes are known.
_MEASURED = -1.0


def _spread(builder: Any, value: Any) -> Any:
    empty = ir.VectorType(value.type, LANES)(None)
    first = builder.insert_element(empty, value, ir.IntType(32)(0))
    return builder.shuffle_vector(first, empty, ir.VectorType(ir.IntType(32), LANES)(None))


def _vector_distances(to_boxes: bool) -> Any:
    """Build `f(queries, query, caps, blocks, block, limit, out, at)`, for blocks of rows or of boxes.

    It writes the distances from one query to one block into `out` from `at` on, and returns a bit for each
    that is at most `limit`. The vectors are spelt out so that the sums stay in registers, which no loop
    achieved. Both kinds are summed in the same order, so rounding never puts a box farther away than a row
    inside it.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector, index = ir.VectorType(ir.FloatType(), LANES), context.get_value_type(types.intp)
        queries, caps, blocks, out = (
            context.make_array(signature.args[at])(context, builder, arguments[at]) for at in (0, 2, 3, 6)
        )
        query, block, limit, at = (arguments[at] for at in (1, 4, 5, 7))
        zeros, columns = vector([0.0] * LANES), caps.nitems

        def lanes(array: Any, start: Any) -> Any:
            return builder.bitcast(builder.gep(array.data, [start]), vector.as_pointer())

        def pick(order: str, first: Any, second: Any) -> Any:
            return builder.select(builder.fcmp_ordered(order, first, second), first, second)

        kind = ir.FunctionType(vector, [vector])
        absolute = helpers.get_or_insert_function(builder.module, kind, f"llvm.fabs.v{LANES}f32")
        total = helpers.alloca_once_value(builder, zeros)
        with helpers.for_range(builder, columns) as loop:
            cell = builder.add(builder.mul(query, columns), loop.index)
            value = _spread(builder, builder.load(builder.gep(queries.data, [cell])))
            cap = _spread(builder, builder.load(builder.gep(caps.data, [loop.index])))
            start = builder.mul(
                builder.add(builder.mul(block, columns), loop.index), index(LANES << to_boxes)
            )
            cells = builder.load(lanes(blocks, start), align=4)
            if to_boxes:
                highs = builder.load(lanes(blocks, builder.add(start, index(LANES))), align=4)
                # The gap to the nearest value in the box.
                cells = pick("<", pick(">", value, cells), highs)
            # In this order the cells need no register, and the sums keep theirs.
            gap = builder.call(absolute, [builder.fsub(value, cells)])
            builder.store(builder.fadd(builder.load(total), pick("<", gap, cap)), total)
        builder.store(builder.load(total), lanes(out, at), align=4)
        near = builder.fcmp_ordered("<=", builder.load(total), _spread(builder, limit))
        return builder.bitcast(near, ir.IntType(LANES))

    def typed(
        _: Any, queries: Any, query: Any, caps: Any, blocks: Any, block: Any, limit: Any, out: Any, at: Any
    ) -> Any:
        if all(
            array.layout == "C" and array.dtype == types.float32 for array in (queries, caps, blocks, out)
        ):
            whole = types.intp
            return types.int64(queries, whole, caps, blocks, whole, types.float32, out, whole), generate
        return None

    return intrinsic(typed)


def _count_trailing_zeros(_: Any, bits: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], helpers.false_bit)

    return types.int64(types.int64), generate


def _compare_lanes(_: Any, values: Any, at: Any, limit: Any) -> Any:
    """A bit for each of the `LANES` distances from `at` on that is at most `limit`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = ir.VectorType(ir.FloatType(), LANES)
        array = context.make_array(signature.args[0])(context, builder, arguments[0])
        lanes = builder.bitcast(builder.gep(array.data, [arguments[1]]), vector.as_pointer())
        near = builder.fcmp_ordered("<=", builder.load(lanes, align=4), _spread(builder, arguments[2]))
        return builder.bitcast(near, ir.IntType(LANES))

    return types.int64(types.float32[::1], types.intp, types.float32), generate


_at_most: Any = intrinsic(_compare_lanes)
_lowest_bit: Any = intrinsic(_count_trailing_zeros)
_to_rows, _to_boxes = _vector_distances(to_boxes=False), _vector_distances(to_boxes=True)


@register_jitable
def _kth_distinct(bits: Ints, k: int) -> Any:
    """The k-th smallest distinct distance. Their bits are in the same order, and compare in vectors."""
    found, infinite = np.int32(-1), np.float32(np.inf).view(np.int32)
    for _ in range(k):
        least = infinite
        for at in range(len(bits)):
            least = min(least, bits[at] if bits[at] > found else infinite)
        found = least
    return np.int32(found).view(np.float32)


@kernel
def find_nearest(
    points: Floats,
    asked: Ints,
    answers: Ints,
    homes: Ints,
    caps: Floats,
    blocks: Floats,
    members: Ints,
    sizes: Ints,
    starts: Ints,
    boxes: Floats,
    regions: Floats,
    size: int,
    reach: float,
    people: Ints,
    others_only: bool,
    all_distances: Floats,
    all_rows: Ints,
) -> int:
    """Search for the `points` that are `asked` at the positions `answers`. Returns the work, in blocks.

    Without `boxes`, each query scans the leaf in `homes` and no other. With `others_only`, the points are the
    indexed ones, and each passes over itself or, where there are `people`, over its person.
    The work includes the boxes that their region rules out, so it does not depend on that shortcut.
    """
    by_person, by_row = others_only and len(people) > 0, others_only and len(people) == 0
    leaves, last, work = len(starts) - 1 if len(boxes) else 0, all_rows.shape[1] - 1 + by_row, 0
    stride, span, widest = len(boxes) * LANES, len(regions) * LANES, 1
    for leaf in range(len(starts) - 1):
        widest = max(widest, starts[leaf + 1] - starts[leaf])
    bounds, scanned = np.empty(TILE * stride, np.float32), np.empty(widest * LANES, np.float32)
    outer = np.empty(TILE * span, np.float32)
    queries, bits = np.empty((TILE, points.shape[1]), np.float32), scanned.view(np.int32)
    distances, rows = np.empty((TILE, last + 1), np.float32), np.empty((TILE, last + 1), np.int32)
    own, home = np.empty(TILE, np.int32), np.empty(TILE, np.int32)
    # Per leaf of a block of boxes, a bit for each query that it could hold a neighbour of.
    visitors, bound_bits = np.zeros(LANES, np.int64), bounds.view(np.int32)
    for first in range(0, len(answers), TILE):
        count = min(TILE, len(answers) - first)
        for query in range(count):
            own[query], home[query] = asked[answers[first + query]], homes[answers[first + query]]
            for rank in range(last + 1):
                distances[query, rank], rows[query, rank] = np.inf, size
        # In this order the processor waits for all of the tile's rows at once.
        for column in range(points.shape[1]):
            for query in range(count):
                queries[query, column] = points[own[query], column]
        for query in range(count if leaves else 0):
            for block in range(len(regions)):
                _to_boxes(queries, query, caps, regions, block, 0, outer, query * span + block * LANES)
            least, likely = np.float32(np.inf), home[query] // LANES
            for turn in range(-1, len(boxes)):
                box = likely if turn < 0 else turn
                if 0 <= outer[query * span + box] <= least:
                    at, outer[query * span + box] = query * stride + box * LANES, _MEASURED
                    if _to_boxes(queries, query, caps, boxes, box, least, bounds, at):
                        bound = _kth_distinct(bound_bits[at : at + LANES], 1)
                        leaf = box * LANES + _lowest_bit(_at_most(bounds, at, bound))
                        if bound < least or leaf < home[query]:
                            home[query], least = leaf, bound
            work += 2 * len(boxes)
        # Each query starts in its nearest leaf, which lets it skip most of the others.
        for box in range(-1, len(boxes)):
            wanted, visitors[0] = int(box < 0), (1 << count) - 1 if box < 0 else 0
            for query in range(count if box >= 0 else 0):
                at, farthest, near = query * stride + box * LANES, distances[query, last] * reach, 0
                if outer[query * span + box] == _MEASURED:
                    near = _at_most(bounds, at, farthest)
                elif outer[query * span + box] <= farthest:
                    near = _to_boxes(queries, query, caps, boxes, box, farthest, bounds, at)
                wanted |= near
                while near:
                    visitors[_lowest_bit(near)] |= 1 << query
                    near &= near - 1
            while wanted:
                lane = _lowest_bit(wanted)
                query = _lowest_bit(visitors[lane])
                visitors[lane] &= visitors[lane] - 1
                wanted &= wanted - (visitors[lane] == 0)
                leaf, limit = box * LANES + lane, distances[query, last]
                if box < 0:
                    leaf = home[query]
                else:
                    bound = bounds[query * stride + leaf]
                    if bound > limit * reach or leaf == home[query] or leaf >= leaves:
                        continue
                    if bound == limit and members[starts[leaf], 0] > rows[query, last]:
                        continue
                start, length, near = starts[leaf], starts[leaf + 1] - starts[leaf], 0
                for block in range(length):
                    near |= _to_rows(
                        queries, query, caps, blocks, start + block, limit, scanned, block * LANES
                    )
                work += length
                if not near:
                    continue
                # Ranking a row is slow. So the first leaf's likely winners go first, and rule the rest out.
                done, upto = np.float32(-np.inf), limit
                if box < 0:
                    upto = _kth_distinct(bits[: length * LANES], last + 1 + by_person)
                while done < distances[query, last]:
                    for block in range(length):
                        near = _at_most(scanned, block * LANES, min(upto, distances[query, last]))
                        near &= ~_at_most(scanned, block * LANES, done)
                        while near:
                            slot = _lowest_bit(near)
                            near &= near - 1
                            if slot >= sizes[start + block]:
                                break
                            distance, row = scanned[block * LANES + slot], members[start + block, slot]
                            if by_person and people[row] == people[own[query]]:
                                continue
                            rank = last + 1
                            while rank and (
                                distance < distances[query, rank - 1]
                                or (distance == distances[query, rank - 1] and row < rows[query, rank - 1])
                            ):
                                rank -= 1
                                if rank < last:
                                    distances[query, rank + 1] = distances[query, rank]
                                    rows[query, rank + 1] = rows[query, rank]
                                distances[query, rank], rows[query, rank] = distance, row
                    done, upto = upto, np.float32(np.inf)
        for query in range(count):
            answer, passed = answers[first + query], False
            for rank in range(all_rows.shape[1]):
                passed |= by_row and rows[query, rank] == own[query]
                all_distances[answer, rank] = distances[query, rank + passed]
                all_rows[answer, rank] = rows[query, rank + passed]
    return work


@kernel
def find_within(
    queries: Floats,
    caps: Floats,
    blocks: Floats,
    members: Ints,
    sizes: Ints,
    starts: Ints,
    boxes: Floats,
    radii: Floats,
    counts: Ints,
    covered: Bools,
) -> None:
    bounds, scanned = np.empty(LANES, np.float32), np.empty(LANES, np.float32)
    for box in range(len(boxes)):
        for query in range(len(queries)):
            touched = _to_boxes(queries, query, caps, boxes, box, radii[query], bounds, 0)
            while touched:
                leaf = box * LANES + _lowest_bit(touched)
                touched &= touched - 1
                if leaf >= len(starts) - 1:
                    break
                for block in range(starts[leaf], starts[leaf + 1]):
                    near = _to_rows(queries, query, caps, blocks, block, radii[query], scanned, 0)
                    while near:
                        slot = _lowest_bit(near)
                        near &= near - 1
                        if slot >= sizes[block]:
                            break
                        counts[query] += 1
                        covered[members[block, slot]] = True
