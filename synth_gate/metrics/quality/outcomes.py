"""What happens inside a group: how each other column is distributed there, and what it goes with.

Any column may be someone's outcome, so all are tried. Sums per group screen for changes that would matter,
and each of those is then tested with the person as the unit.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from synth_gate.arrays import Floats, Ints
from synth_gate.metrics.comparison import Comparison
from synth_gate.metrics.partitions import Partition
from synth_gate.metrics.sampling import person_numbers, sampling_of
from synth_gate.stats.intervals import z_score
from synth_gate.tables.rules.rule import DIRT

MAX_FEATURES, LABELS = 64, 8
# Features are small whole numbers. Their sums are then exact, whatever the number of BLAS threads.
TOP = 16
# A group that nobody declared must be this large for its inside to count.
LEAST_SHARE = 0.03
MIN_ROWS = 20
# Weaker correlations are not worth a reversal, and smaller distances are not worth a test.
WEAK, SMALL = 0.15, 0.25
LOST = 0.5
SHIFT_TO_DISTANCE = 2.5
# A reversal needs both correlations to be this strong: with a prediction, and with a single column. Faithful
# generators often give a group the whole table's relationship in place of a quirk of its own.
STRONG, STRONG_IF_QUIRK = (0.1, 0.2), (0.25, 0.45)
TESTED_PER_GROUP = 16
# A correlation has a sign of its own from this many standard errors on.
CLEAR_SIGN = 3.0


class Change(NamedTuple):
    """How one group's size, distribution or relationship differs, and the other `columns` that show it."""

    group: int
    measure: str
    distance: float
    columns: list[str]
    real: float
    synthetic: float


def shift_distance(real: Floats, synthetic: Floats, overall: Floats) -> Floats:
    """From a group's means on a scale of 0 to 1. A move towards the `overall` mean counts half.

    A generator that smooths a pattern makes a group more like everybody. A reversal makes it unlike both.
    """
    smoothed = synthetic.clip(np.minimum(real, overall), np.maximum(real, overall))
    half = np.abs(synthetic - real) / 2
    return np.asarray(SHIFT_TO_DISTANCE * (half + np.minimum(half, np.abs(synthetic - smoothed)))).clip(max=1)


def reversal(real: Floats, synthetic: Floats) -> Floats:
    """(1 - synthetic / real) / 2 of two correlations: 0 if kept, 0.5 if lost and 1 if reversed."""
    return np.where(np.abs(real) >= WEAK, (1 - synthetic / np.where(real, real, 1)).clip(0, 2) / 2, 0.0)


def permutation_z(values: Floats, is_synthetic: Floats, people: Ints) -> Floats:
    """Per column of rows × columns, the z-score of the synthetic mean among all ways to deal the people."""
    share, centred = is_synthetic.mean(), values - values.mean(axis=0)
    error = _root_sum_of_squares(centred, people) * np.sqrt(share * (1 - share))
    return np.asarray((centred * is_synthetic[:, None]).sum(axis=0) / np.maximum(error, 1e-9))


def _root_sum_of_squares(values: Floats, people: Ints) -> Floats:
    """Of each person's sum, where the rows are sorted by person."""
    sums = np.add.reduceat(values, np.flatnonzero(np.diff(people, prepend=-1)))
    return np.asarray(np.sqrt((sums**2).sum(axis=0)))


class Outcomes:
    """Equally many real and synthetic rows as features, which both sides shape alike.

    A feature is a column's rank, or flags one of its commonest labels or null. Each also has a prediction
    from the other columns, which gathers several weak relationships into one.
    """

    def __init__(self, comparison: Comparison, rows: int) -> None:
        sampling, self._comparison = sampling_of(comparison), comparison
        self._rows = rows = min(rows, len(sampling.real), len(sampling.synthetic))
        self._sides = [sampling.sample(table, rows) for table in (sampling.real, sampling.synthetic)]
        self._people = np.concatenate([person_numbers(s) + at * rows for at, s in enumerate(self._sides)])
        features, self._owners = self._features()
        self._count = count = features.shape[1]
        self._matrix = np.hstack([features, _predictions(features, self._owners)])
        first, second = np.triu_indices(count, 1)
        apart = self._owners[first] != self._owners[second]
        own = np.arange(count)
        self._pairs = np.array([np.append(own, first[apart]), np.append(own + count, second[apart])])
        whole = self._moments(np.zeros(rows, np.int16), 2, self._matrix[:rows], lambda sums: sums[:1])
        self._overall_means, self._overall_correlations = whole[1:]

    def _features(self) -> tuple[Floats, Ints]:
        """Every column gets one before any gets a second, the target and the most associated first."""
        comparison, found = self._comparison, []
        for rank, position in enumerate(ranked_columns(comparison)[:MAX_FEATURES]):
            values = np.concatenate([side.column(position) for side in self._sides])
            labels = len(comparison.axes[position].labels)
            own = [values == label for label in range(min(LABELS, labels - (labels == 2)))]
            own = (
                [flag * TOP for flag in own if flag.mean() >= LEAST_SHARE / 3] if labels else [_ranks(values)]
            )
            own = [one for one in (*own, np.isnan(values) * TOP) if np.ptp(one)]
            found += [(turn * (rank > 0), position, one.astype(np.float32)) for turn, one in enumerate(own)]
        found = sorted(found, key=lambda one: one[0])[:MAX_FEATURES]
        features = np.array([one for *_, one in found], np.float32).reshape(len(found), 2 * self._rows)
        return np.ascontiguousarray(features.T), np.array([position for _, position, _ in found], int)

    def changes(self, partition: Partition, partitions: int, alpha: float) -> Iterator[Change]:
        """Each group's largest change of either kind that chance cannot explain."""
        comparison, count = self._comparison, self._count
        sources = comparison.real_table, comparison.synthetic_table
        cells = [partition.cells(side, source) for side, source in zip(self._sides, sources, strict=True)]
        (sizes, means, real), (offered, moved, synthetic) = (
            self._moments(own, partition.size, rows, partition.add_up)
            for own, rows in zip(cells, np.split(self._matrix, 2), strict=True)
        )
        least = MIN_ROWS if partition.declared else max(MIN_ROWS, LEAST_SHARE * self._rows)
        judged = (sizes >= least) & (offered >= MIN_ROWS)
        names = np.array(comparison.names, object)[self._owners]
        other = ~np.isin(names, partition.columns)
        tests = max(1, int(judged.sum())) * partitions
        # A third of the level each goes to the means, to the predictions and to the far more numerous pairs.
        z_few, z_many = (z_score(tests * n, alpha / 3) for n in (count, self._pairs.shape[1]))
        predicted = self._pairs[1] >= count
        needed = np.where(predicted, z_few, z_many)
        error = np.sqrt(1 / sizes.clip(min=1) + 1 / offered.clip(min=1))[:, None]
        # The smoothing of the declared target is no more forgiven than its reversal.
        is_target, paired = names == comparison.config.target, self._pairs % max(1, count)
        # Nor is that of what a label never has, such as men in maternity. A range has a border to blur.
        is_label = all(axis.categorical for axis in comparison.axes if axis.name in partition.columns)
        strict = is_target | (is_label & (np.minimum(means, 1 - means) <= DIRT))
        shifts = shift_distance(means, moved, np.where(strict, means, self._overall_means)) * other
        usual = is_target[paired].any(axis=0) | (np.sign(real) * self._overall_correlations >= WEAK)
        strong = np.where(usual, *(np.where(predicted, *least) for least in (STRONG, STRONG_IF_QUIRK)))
        most = np.where(np.minimum(abs(real), abs(synthetic)) >= strong, 1, LOST)
        flips = np.minimum(reversal(real, synthetic), most) * other[paired].all(axis=0)
        flips *= np.abs(real - synthetic) > 0.7 * needed * error
        shifts *= np.abs(means - moved) > 0.1 * z_few * error
        members = np.concatenate(cells)
        largest = np.maximum(shifts.max(axis=1, initial=0), flips.max(axis=1, initial=0))
        for group in np.flatnonzero(judged & (largest > SMALL)).tolist():
            rows = np.flatnonzero(partition.members(members, group))
            rows = rows[np.argsort(self._people[rows], kind="stable")]
            tried = _largest(shifts[group], shifts[group])
            if len(tried := tried[np.abs(self._z(rows, self._matrix[rows[:, None], tried])) > z_few]):
                at = tried[0]
                sides = float(means[group, at]), float(moved[group, at])
                yield Change(group, "distribution", float(shifts[group, at]), [names[at]], *sides)
            tried = _largest(flips[group], flips[group] ** 2 * np.abs(real[group] - synthetic[group]))
            z, clear = self._test_pairs(rows, self._pairs[:, tried])
            distances = np.minimum(flips[group, tried], np.where(clear, 1, LOST)) * (z > needed[tried])
            if distances.any():
                # Of two equally reversed relationships, the stronger says more.
                at = tried[distances.round(1).argmax()]
                columns = [names[feature] for feature in self._pairs[:, at] if feature < count]
                sides = float(real[group, at]), float(synthetic[group, at])
                yield Change(group, "relationship", float(distances.max()), columns, *sides)

    def _moments(
        self, cells: Ints, size: int, matrix: Floats, add_up: Callable[[Floats], Floats]
    ) -> tuple[Floats, Floats, Floats]:
        """Per group: its rows, each feature's mean from 0 to 1, and each pair's correlation."""
        count, (first, second) = self._count, self._pairs
        sizes = np.bincount(cells, minlength=size)
        sums, squares = np.zeros((2, size, 2 * count))
        products = np.zeros((size, len(first)))
        order = np.argsort(cells, kind="stable")
        for cell, members in enumerate(np.split(order, sizes.cumsum()[:-1])[:-1]):
            for start in range(0, len(members), 2**24 // TOP**2):
                rows = matrix[members[start : start + 2**24 // TOP**2]]
                sums[cell] += np.ones(len(rows), np.float32) @ rows
                squares[cell] += np.einsum("ij,ij->j", rows, rows)
                features, predictions = rows[:, :count], rows[:, count:]
                products[cell, :count] += np.einsum("ij,ij->j", features, predictions)
                products[cell, count:] += (features.T @ features)[first[count:], second[count:]]
        held = add_up(sizes.astype(np.float64))
        means, squares, products = (
            add_up(part) / held.clip(min=1)[:, None] for part in (sums, squares, products)
        )
        spreads = np.sqrt((squares - means**2).clip(min=1e-9))
        covariances = products - means[:, first] * means[:, second]
        return held, means[:, :count] / TOP, covariances / (spreads[:, first] * spreads[:, second])

    def _z(self, rows: Ints, values: Floats) -> Floats:
        return permutation_z(values.astype(np.float64), (rows >= self._rows) * 1.0, self._people[rows])

    def _test_pairs(self, rows: Ints, pairs: Ints) -> tuple[Floats, Floats]:
        """The z-score of each change of covariance, and whether both sides' own signs are clear."""
        first, second = (self._matrix[rows[:, None], side].astype(np.float64) for side in pairs)
        products, clear = np.empty_like(first), np.ones(pairs.shape[1])
        for side in (rows < self._rows, rows >= self._rows):
            own = (first[side] - first[side].mean(axis=0)) * (second[side] - second[side].mean(axis=0))
            products[side] = own
            clear *= np.abs(own.sum(axis=0)) > CLEAR_SIGN * _root_sum_of_squares(
                own, self._people[rows[side]]
            )
        return np.abs(self._z(rows, products)), clear


def ranked_columns(comparison: Comparison) -> list[int]:
    """The columns that vary: the declared target and then the most associated."""
    strength = comparison.combinations.association.max(axis=1)
    return sorted(
        comparison.varying.tolist(),
        key=lambda at: (comparison.names[at] != comparison.config.target, -strength[at]),
    )


def _largest(distances: Floats, priority: Floats) -> Ints:
    candidates = np.flatnonzero(distances > SMALL)
    return candidates[np.argsort(-priority[candidates], kind="stable")[:TESTED_PER_GROUP]]


def _ranks(values: Floats) -> Floats:
    """Middle ranks from 0 to `TOP`. Null gets their mean, and so goes with nothing."""
    filled, ranks = ~np.isnan(values), np.zeros(len(values))
    _, distinct, counts = np.unique(values[filled], return_inverse=True, return_counts=True)
    if len(counts) > 1:
        middles = counts.cumsum() - counts / 2
        ranks[filled] = TOP * (middles[distinct] - middles[0]) / np.ptp(middles)
        ranks[~filled] = ranks[filled].mean()
    return ranks.round()


def _predictions(features: Floats, owners: Ints) -> Floats:
    """For each feature, a ridge regression on those of the other columns, in whole numbers up to `TOP`."""
    exact = features.astype(np.float64)
    means = exact.mean(axis=0)
    covariance = exact.T @ exact / len(exact) - np.outer(means, means)
    # One inverse serves all: its blocks are the regressions of each column on the others.
    precision = np.linalg.inv(covariance + np.diag(0.05 * covariance.diagonal()))
    weights = np.zeros_like(covariance)
    for owner in np.unique(owners):
        own = owners == owner
        weights[np.ix_(~own, own)] = -np.linalg.solve(precision[np.ix_(own, own)], precision[own][:, ~own]).T
    weights = (weights * 4096).round()
    spreads = np.sqrt(np.einsum("ij,ik,kj->j", weights, covariance, weights).clip(min=1))
    scores = exact @ weights - np.einsum("i,ij->j", means, weights)
    return np.asarray((scores * (TOP / 3 / spreads)).round().clip(-TOP, TOP), np.float32)
