"""The exact neighbour search that every metric shares.

The distance between two rows is the sum over columns of min(cap, |a - b|). Rows are grouped into small leaves
of similar rows. A leaf is scanned, with vector instructions, only when its bounding box could hold a nearer
row than those already found. Ties go to the lowest row number, so neither the grouping nor the number of
threads shows in a result.
"""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
import polars as pl

from synth_gate.space.arrays import Bools, Floats, Ints
from synth_gate.space.kernel import kernel

# Queries that visit the leaves together, so that a leaf is fetched from memory once for all of them.
TILE = 16
QUERIES_PER_TASK = 512
SPLIT_SAMPLE = 24


class Found(NamedTuple):
    """Queries × k, nearest first. Where the index has too few rows, the distance is infinite."""

    distances: Floats
    rows: Ints


class Index:
    """Rows × columns of float32 coordinates, arranged for searching."""

    def __init__(self, points: Floats) -> None:
        self.points = np.ascontiguousarray(points, np.float32)
        count, columns = self.points.shape
        # Larger leaves keep the cost of the box tests in step with the cost of the scans.
        width = 64 * max(1, round(count**0.5 / 160))
        order, starts = _group(self.points, width)
        sizes = np.diff(starts)
        # Short leaves repeat their last row, which leaves their boxes as they are.
        members = order[starts[:-1, None] + np.minimum(np.arange(width), sizes[:, None] - 1)]
        blocks = np.empty((len(sizes), columns, width), np.float32)
        for first in range(0, len(sizes), 256):
            blocks[first : first + 256] = self.points[members[first : first + 256]].transpose(0, 2, 1)
        boxes = np.ascontiguousarray(np.stack([blocks.min(axis=2).T, blocks.max(axis=2).T]))
        self._leaves = (blocks, boxes, members, sizes)

    def __len__(self) -> int:
        return len(self.points)

    def nearest(self, queries: Floats, k: int, caps: Floats | None = None) -> Found:
        """The `k` nearest rows to each query. `caps` default to 1, and a cap of 0 hides a column."""
        found = Found(np.full((len(queries), k), np.inf, np.float32), np.full((len(queries), k), len(self)))
        queries, caps = self._prepare(queries, caps)
        _in_parallel(
            len(queries),
            lambda part: _nearest(
                queries[part], caps, *self._leaves, found.distances[part], found.rows[part]
            ),
        )
        return found

    def nearest_others(self, rows: Ints, k: int, caps: Floats | None = None) -> Found:
        """For some of the index's own rows, the `k` nearest other rows."""
        return without_self(self.nearest(self.points[rows], k + 1, caps), rows)

    def within(self, queries: Floats, radii: Floats) -> tuple[Ints, Bools]:
        """How many rows lie in each query's closed ball, and which rows lie in any."""
        counts, covered = np.zeros(len(queries), np.int64), np.zeros(len(self), np.bool_)
        queries, caps = self._prepare(queries, None)
        radii = np.ascontiguousarray(radii, np.float32)
        _in_parallel(
            len(queries),
            lambda part: _within(queries[part], caps, *self._leaves, radii[part], counts[part], covered),
        )
        return counts, covered

    def _prepare(self, queries: Floats, caps: Floats | None) -> tuple[Floats, Floats]:
        caps = np.ones(self.points.shape[1]) if caps is None else caps
        return np.ascontiguousarray(queries, np.float32), caps.astype(np.float32)


def without_self(found: Found, rows: Ints) -> Found:
    """Drop each query's own row from its neighbours, or the farthest one where ties pushed it out."""
    keep = found.rows != rows[:, None]
    keep[keep.all(axis=1), -1] = False
    shape = (len(rows), found.rows.shape[1] - 1)
    return Found(found.distances[keep].reshape(shape), found.rows[keep].reshape(shape))


def _in_parallel(count: int, work: Callable[[slice], None]) -> None:
    threads = pl.thread_pool_size()
    step = max(TILE, min(QUERIES_PER_TASK, -(-count // threads)))
    with ThreadPoolExecutor(threads) as pool:
        list(pool.map(work, [slice(start, start + step) for start in range(0, count, step)]))


def _group(points: Floats, width: int) -> tuple[Ints, Ints]:
    """An order of the rows, and where each leaf starts in it. Rows ascend within a leaf."""
    order, spare = np.arange(len(points)), np.empty(len(points), np.int64)
    starts, pending = [], [(0, len(points))]
    while pending:
        start, stop = pending.pop()
        if stop - start <= width:
            starts.append(start)
        else:
            middle = start + _split(points, order[start:stop], spare)
            pending += [(middle, stop), (start, middle)]
    return order, np.array([*starts, len(points)])


@kernel
def _split(points: Floats, rows: Ints, spare: Ints) -> int:
    """Partition `rows` in place at the cut that a sample says separates them most; return the left size."""
    best, column, cut = 0.0, 0, np.float32(0)
    sample = np.empty(SPLIT_SAMPLE, np.float32)
    for candidate in range(points.shape[1]):
        for taken in range(SPLIT_SAMPLE):
            value, slot = points[rows[taken * len(rows) // SPLIT_SAMPLE], candidate], taken
            while slot and sample[slot - 1] > value:
                sample[slot] = sample[slot - 1]
                slot -= 1
            sample[slot] = value
        for left in range(1, SPLIT_SAMPLE):
            if sample[left] > sample[left - 1]:
                gap = min(1.0, sample[(left + SPLIT_SAMPLE) // 2] - sample[left // 2])
                gain = gap * left * (SPLIT_SAMPLE - left)
                if gain > best:
                    best, column, cut = gain, candidate, sample[left]
    if best == 0:
        return len(rows) // 2
    left = right = 0
    for row in rows:
        if points[row, column] < cut:
            rows[left] = row
            left += 1
        else:
            spare[right] = row
            right += 1
    for moved in range(right):
        rows[left + moved] = spare[moved]
    return left


@kernel
def _box_distances(query: Floats, caps: Floats, boxes: Floats, out: Floats) -> None:
    """The least distance that a row of each leaf can have. It is summed in the same order as a real one."""
    for leaf in range(len(out)):
        out[leaf] = 0
    for column in range(len(query)):
        value, cap = query[column], caps[column]
        for leaf in range(len(out)):
            gap = max(boxes[0, column, leaf] - value, value - boxes[1, column, leaf])
            out[leaf] += min(cap, max(gap, np.float32(0)))


@kernel
def _scan(query: Floats, caps: Floats, block: Floats, limit: float, out: Floats) -> int:
    """Fill `out` with the distances to one leaf's rows, and count those up to `limit`."""
    for slot in range(len(out)):
        out[slot] = 0
    for column in range(len(query)):
        value, cap = query[column], caps[column]
        for slot in range(len(out)):
            out[slot] += min(cap, abs(value - block[column, slot]))
    near = 0
    for slot in range(len(out)):
        near += out[slot] <= limit
    return near


@kernel
def _nearest(
    queries: Floats,
    caps: Floats,
    blocks: Floats,
    boxes: Floats,
    members: Ints,
    sizes: Ints,
    distances: Floats,
    rows: Ints,
) -> None:
    leaves, last = len(blocks), distances.shape[1] - 1
    bounds, scanned = np.empty((TILE, leaves), np.float32), np.empty(blocks.shape[2], np.float32)
    homes = np.empty(TILE, np.int64)
    for first in range(0, len(queries), TILE):
        count = min(TILE, len(queries) - first)
        for lane in range(count):
            _box_distances(queries[first + lane], caps, boxes, bounds[lane])
            homes[lane] = 0
            for leaf in range(leaves):
                if bounds[lane, leaf] < bounds[lane, homes[lane]]:
                    homes[lane] = leaf
        # Each query starts in its nearest leaf, which lets it skip most of the others.
        for visit in range(-1, leaves):
            for lane in range(count):
                query, leaf = first + lane, homes[lane] if visit < 0 else visit
                bound, limit = bounds[lane, leaf], distances[query, last]
                if bound > limit or visit == homes[lane]:
                    continue
                if bound == limit and members[leaf, 0] > rows[query, last]:
                    continue
                if not _scan(queries[query], caps, blocks[leaf], limit, scanned):
                    continue
                for slot in range(sizes[leaf]):
                    distance, row, rank = scanned[slot], members[leaf, slot], last + 1
                    while rank and (
                        distance < distances[query, rank - 1]
                        or (distance == distances[query, rank - 1] and row < rows[query, rank - 1])
                    ):
                        rank -= 1
                        if rank < last:
                            distances[query, rank + 1] = distances[query, rank]
                            rows[query, rank + 1] = rows[query, rank]
                        distances[query, rank], rows[query, rank] = distance, row


@kernel
def _within(
    queries: Floats,
    caps: Floats,
    blocks: Floats,
    boxes: Floats,
    members: Ints,
    sizes: Ints,
    radii: Floats,
    counts: Ints,
    covered: Bools,
) -> None:
    bounds, scanned = np.empty((TILE, len(blocks)), np.float32), np.empty(blocks.shape[2], np.float32)
    for first in range(0, len(queries), TILE):
        count = min(TILE, len(queries) - first)
        for lane in range(count):
            _box_distances(queries[first + lane], caps, boxes, bounds[lane])
        for leaf in range(len(blocks)):
            for lane in range(count):
                query, radius = first + lane, radii[first + lane]
                if bounds[lane, leaf] <= radius and _scan(
                    queries[query], caps, blocks[leaf], radius, scanned
                ):
                    for slot in range(sizes[leaf]):
                        if scanned[slot] <= radius:
                            counts[query] += 1
                            covered[members[leaf, slot]] = True
