"""A person spread over tables: a parent copied together with its children, under whatever keys."""

from itertools import product

import numpy as np

from synth_gate.arrays import Hashes, Ints, locate, stream
from synth_gate.metrics.chance import LEAK_ALPHA, beyond_chance
from synth_gate.metrics.comparisons import Comparisons
from synth_gate.metrics.definition import DatasetResult, Definition, GroupResult
from synth_gate.metrics.referential.profiles import Profiles, profile, routes_from
from synth_gate.model.bands import lower
from synth_gate.model.evaluation import Metric
from synth_gate.space.neighbours import Found, Index
from synth_gate.tables.kinds import RARE_BELOW

COPIED_FAMILIES = Definition(
    key="copied_families",
    score="privacy",
    label="Copied families",
    description="Share of synthetic parents that, with their children, repeat a real parent and its children "
    "beyond chance. Each row alone can be commonplace while the family points at one person.",
    formula="A family is a parent row with all its descendants, less their keys. A synthetic family counts "
    "when it equals a real one that no other real family equals: in full, in the children alone, in one "
    "child column, or in the three children with the lowest hashes. So does one that is at most 0.1 or 0.25 "
    "times as far from one real family as from the next, on the parent's columns and the children's number, "
    "extremes and means. Each count is made for families of at least 1, 2, 4 and 8 descendants. It is a leak "
    "when it is significant and at least twice what families of one table do to each other, or when nine in "
    "ten unique real families recur. The value is the largest excess, as a share of synthetic parents.",
    scale=lower(excellent=0, poor=0.01, critical=0.5),
    weight=3,
    caps="poor",
    summary="worst",
    every_table=False,
)

LEAST_SIZES = (1, 2, 4, 8)
RATIOS = (0.1, 0.25)
# A signature that more of the real families share tells too little about one of them.
MOST_SHARED = 0.1
ASKED_PER_SAMPLE = 2


def measure(comparisons: Comparisons) -> DatasetResult:
    """The metric belongs to the parent table."""
    parents = [name for name in comparisons.tables if not comparisons.config.tables[name].public]
    metrics = {name: _measure_parent(comparisons, name) for name in parents}
    return DatasetResult({name: GroupResult([metric]) for name, metric in metrics.items() if metric})


def _measure_parent(comparisons: Comparisons, name: str) -> Metric | None:
    if not (routes := routes_from(comparisons, name)):
        return None
    real, synthetic = (
        profile(comparisons, name, routes, "real"),
        profile(comparisons, name, routes, "synthetic"),
    )
    # The whole family is the likeliest copy, so it gets as much of the error rate as all the parts together.
    alphas = [LEAK_ALPHA / 2, *[LEAK_ALPHA / 2 / len(real.signatures)] * (len(real.signatures) - 1)]
    exact = max(
        _equal(own[real.sizes >= least], other[synthetic.sizes >= least], alpha)
        for own, other, alpha in zip(real.signatures, synthetic.signatures, alphas, strict=True)
        for least in LEAST_SIZES
    )
    near = _near(
        real, synthetic, ASKED_PER_SAMPLE * comparisons.sample_size, stream(comparisons.seed, "families")
    )
    children = list(dict.fromkeys(route[-1].child for route in routes))
    return COPIED_FAMILIES.measured(
        min(1.0, max(exact, near) / len(synthetic.sizes)),
        detail={"equal_families": round(exact), "near_families": round(near), "child_tables": children},
    )


def _equal(real: Hashes, synthetic: Hashes, alpha: float) -> float:
    """How many unique real signatures recur beyond chance, which the real pairs show (Good and Turing)."""
    distinct, counts = np.unique(real, return_counts=True)
    unique = distinct[counts == 1]
    if not len(unique) or len(unique) < (1 - MOST_SHARED) * len(real):
        return 0.0
    if not len(synthetic):
        return 0.0
    offered, rows = np.unique(synthetic, return_counts=True)
    hits, pairs, ratio = (
        int((locate(unique, offered) >= 0).sum()),
        int((counts == 2).sum()),
        len(synthetic) / len(real),
    )
    # Pairs lie within the real table, across the two and within the synthetic one as 1 : 2r : r².
    all_pairs = pairs + int(((rows == 2) & (locate(offered, distinct) < 0)).sum())
    whole_copy = hits >= max(RARE_BELOW, 0.9 * len(unique)) and (2 * pairs + 1) * ratio < hits / 4
    leak = whole_copy or (
        hits >= 4 * pairs * ratio
        and (
            beyond_chance(hits, pairs, 2 * ratio, alpha)
            or beyond_chance(hits, all_pairs, 2 * ratio / (1 + ratio**2), alpha)
        )
    )
    return hits - 2 * pairs * ratio if leak else 0.0


def _near(real: Profiles, synthetic: Profiles, asked: int, rng: np.random.Generator) -> float:
    """How many synthetic families sit next to one real family beyond chance."""
    known, offered = np.flatnonzero(real.sizes), np.flatnonzero(synthetic.sizes)
    if len(known) < 3 or not len(offered):
        return 0.0
    sizes, index = real.sizes[known], Index(np.stack([column[known] for column in real.features], axis=1))
    own, others = rng.permutation(len(known))[:asked], rng.permutation(offered)[:asked]
    among = index.nearest_others(own, 2)
    found = index.nearest(np.stack([column[others] for column in synthetic.features], axis=1), 2)
    excess, per_pair = 0.0, 2 * len(others) / len(own)
    for least, ratio in product(LEAST_SIZES, RATIOS):
        copied, twins = (_close(side, sizes, least, ratio) for side in (found, among))
        if beyond_chance(len(np.unique(copied)), len(twins) / 2, per_pair, LEAK_ALPHA / len(RATIOS)):
            excess = max(excess, (len(copied) - len(twins) * per_pair / 2) * len(offered) / len(others))
    return excess


def _close(found: Found, sizes: Ints, least: int, ratio: float) -> Ints:
    """The real families that are far nearer to a query than the next one."""
    nearest = found.rows[:, 0]
    first, second = found.distances.T
    return np.asarray(nearest[(first <= ratio * second) & (second > 0) & (sizes[nearest] >= least)])
