"""Which pairs and triples of columns are measured: all of them, or on a wide table a seeded subset."""

from dataclasses import dataclass
from itertools import combinations
from math import comb

import numpy as np

from synth_gate.space.arrays import Floats, Ints
from synth_gate.space.bins import count_cells, dependence, shuffled_strength

MAX_PAIRS = 600
MAX_TRIPLES = 200
SCREENED_ROWS = 5000
# How many of the pairs that the rough screen likes best are then counted.
SHORTLIST = 5000


@dataclass(frozen=True)
class Combinations:
    """`association` is a rough columns × columns strength, good for choosing and for nothing else."""

    pairs: Ints
    triples: Ints
    association: Floats

    @property
    def all_pairs(self) -> int:
        return comb(len(self.association), 2)

    @property
    def all_triples(self) -> int:
        return comb(len(self.association), 3)

    def most_associated(self, limit: int) -> Ints:
        """Up to `limit` columns, in table order."""
        return np.sort(np.argsort(-self.association.max(axis=1), kind="stable")[:limit])


def choose_combinations(real_codes: Ints, rng: np.random.Generator) -> Combinations:
    sample = real_codes[:, :SCREENED_ROWS]
    association, count = _screen(sample), len(sample)
    pairs = np.column_stack(np.triu_indices(count, 1))
    ranked = np.argsort(-association[pairs[:, 0], pairs[:, 1]], kind="stable")
    if len(pairs) > MAX_PAIRS:
        counts = count_cells(sample, pairs[ranked[:SHORTLIST]])
        excess = np.abs(dependence(counts)).sum(axis=1) - shuffled_strength(counts, sample.shape[1])
        ranked[:SHORTLIST] = ranked[np.argsort(-excess, kind="stable")]
        # The rest are drawn at random, which finds relationships that the synthesizer invented.
        strong = MAX_PAIRS * 2 // 3
        ranked = np.concatenate([ranked[:strong], rng.choice(ranked[strong:], MAX_PAIRS - strong, False)])
    if comb(count, 3) <= MAX_TRIPLES:
        triples = np.array(list(combinations(range(count), 3)), np.int64).reshape(-1, 3)
    else:
        seeds = pairs[np.resize(ranked[:MAX_TRIPLES], 2 * MAX_TRIPLES)]
        triples = np.sort(np.column_stack([seeds, rng.integers(count, size=len(seeds))]))
        triples = triples[(np.diff(triples) > 0).all(axis=1)]
        triples = triples[np.sort(np.unique(triples, axis=0, return_index=True)[1])][:MAX_TRIPLES]
    return Combinations(pairs[np.sort(ranked)], triples, association)


def _screen(codes: Ints) -> Floats:
    """The largest covariance between two marks of each column: its lower half, and its bulk."""
    counts = count_cells(codes, np.arange(len(codes))[:, None]) / codes.shape[1]
    middles = counts.cumsum(axis=1) - counts / 2
    # The middle of an even column finds U-shaped relationships, which its lower half does not.
    commonest = counts.max(axis=1, keepdims=True)
    bulk = np.where(commonest > 0.2, counts == commonest, np.abs(middles - 0.5) < 0.25)
    marks = np.concatenate([np.take_along_axis(marked, codes, axis=1) for marked in (middles <= 0.5, bulk)])
    # Sums of zeros and ones are exact, so the number of BLAS threads cannot change the choice.
    ones = marks.astype(np.float32)
    shares = marks.mean(axis=1, dtype=np.float32)
    covariance = np.abs(ones @ ones.T / np.float32(codes.shape[1]) - np.outer(shares, shares))
    association: Floats = covariance.reshape(2, len(codes), 2, len(codes)).max(axis=(0, 2))
    np.fill_diagonal(association, 0)
    return association
