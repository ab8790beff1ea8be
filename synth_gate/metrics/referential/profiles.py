"""A parent with all its descendants, boiled down to hashes and to one row of numbers. Keys take no part."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from synth_gate.arrays import Floats, Hashes, Ints, hash_rows
from synth_gate.metrics.comparisons import Comparisons
from synth_gate.metrics.referential.joined import Role
from synth_gate.model.config import Relationship
from synth_gate.space.encoding import NULL_POINT, Axis

MAX_COLUMNS = 12
# The few rows with the lowest hashes mostly stay the same when others are dropped or added.
SKETCHED_ROWS = 3

Route = tuple[Relationship, ...]


class Profiles(NamedTuple):
    """Per parent row: its number of descendants, several hashes, and coordinates for the distance."""

    sizes: Ints
    signatures: list[Hashes]
    features: list[Floats]


def routes_from(comparisons: Comparisons, top: str) -> list[Route]:
    """The shortest chain of keys down to each private descendant, and every direct key to `top`."""
    usable = [
        link
        for link in comparisons.config.relationships
        if link.child in comparisons.tables and not comparisons.config.tables[link.child].public
    ]
    routes: list[Route] = [(link,) for link in usable if link.parent == top]
    seen = {top, *(route[0].child for route in routes)}
    for route in routes:
        for link in usable:
            if link.parent == route[-1].child != top and link.child not in seen:
                seen.add(link.child)
                routes.append((*route, link))
    return routes


def profile(comparisons: Comparisons, top: str, routes: list[Route], role: Role) -> Profiles:
    keys = (comparisons.real if role == "real" else comparisons.synthetic).keys
    count = keys.rows[top]
    own, sizes = np.zeros(count, np.uint64), np.zeros(count, np.int64)
    features, parts, whole = [], [], np.zeros(count, np.uint64)
    for position, (axis, values) in enumerate(_columns(comparisons, top, role)):
        own += _cell_hashes(position, values)
        if position < 2 * MAX_COLUMNS:
            features.append(axis.place(values))
    for number, route in enumerate(routes):
        owners = np.arange(count)
        for link in route:
            owners = np.where(keys.parents[link] >= 0, owners[keys.parents[link].clip(min=0)], -1)
        rows = np.flatnonzero(owners >= 0)
        owners, hashes = owners[rows], np.full(len(rows), number + 1, np.uint64)
        children = np.bincount(owners, minlength=count)
        sizes += children
        features.append(np.log1p(children) / 2)
        for position, (axis, values) in enumerate(_columns(comparisons, route[-1].child, role)):
            cells = _cell_hashes(position, values[rows])
            hashes += cells
            if position < MAX_COLUMNS:
                parts.append(_summed(cells, owners, count))
                features += _spans(axis, axis.place(values[rows]), owners, count)
        hashes = _mixed(hashes)
        whole += _summed(hashes, owners, count)
        parts.append(_sketch(hashes, owners, count))
    return Profiles(sizes, [_mixed(own) + whole, whole, *parts], features)


def _columns(comparisons: Comparisons, name: str, role: Role) -> Iterator[tuple[Axis, Floats]]:
    """The columns that vary, in file order."""
    comparison = comparisons.tables[name]
    table = comparison.real_table if role == "real" else comparison.synthetic_table
    return ((axis, axis.encode(table.column(axis.name))) for axis in comparison.axes if axis.varies)


def _cell_hashes(position: int, values: Floats) -> Hashes:
    return hash_rows(np.stack([np.full(len(values), position + 1.0), values]))


def _mixed(hashes: Hashes) -> Hashes:
    """Sums of sums would not tell which cells share a row."""
    return hash_rows(np.stack([hashes >> np.uint64(32), hashes % np.uint64(2**32)]).astype(np.float64))


def _summed(hashes: Hashes, owners: Ints, count: int) -> Hashes:
    sums = np.zeros(count, np.uint64)
    np.add.at(sums, owners, hashes)
    return sums


def _sketch(hashes: Hashes, owners: Ints, count: int) -> Hashes:
    order = np.lexsort([hashes, owners])
    hashes, owners = hashes[order], owners[order]
    first = np.arange(len(owners)) - np.searchsorted(owners, owners) < SKETCHED_ROWS
    return _summed(hashes[first], owners[first], count)


def _spans(axis: Axis, points: Floats, owners: Ints, count: int) -> list[Floats]:
    """The children's lowest and highest value, and for numbers their mean."""
    filled = points != NULL_POINT
    points, owners = points[filled], owners[filled]
    rows = np.bincount(owners, minlength=count)
    spans = [np.full(count, np.inf), np.full(count, -np.inf)]
    np.minimum.at(spans[0], owners, points)
    np.maximum.at(spans[1], owners, points)
    if not axis.categorical:
        spans.append(np.bincount(owners, points, count) / rows.clip(min=1))
    return [np.where(rows > 0, span, NULL_POINT) for span in spans]
