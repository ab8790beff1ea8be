"""How much of the dependence between pairs of columns survives."""

import numpy as np

from synth_gate.metrics.chance import noise_of
from synth_gate.metrics.comparison import Comparison
from synth_gate.metrics.definition import Definition, GroupResult, Noise
from synth_gate.metrics.quality.pair_figures import pair_figure
from synth_gate.model.bands import higher
from synth_gate.space.arrays import Floats, Ints
from synth_gate.space.bins import count_cells, dependence

RELATIONSHIPS_KEPT = Definition(
    key="relationships_kept",
    score="quality",
    label="Relationships kept",
    description="How much of the dependence between columns is kept: 1 is a fresh real sample, 0 is none.",
    formula="For a pair of binned columns, D is the joint distribution minus the product of the marginals, "
    "and w = ‖D real‖₁. Kept = 1 - Σ w·‖D real - D other‖₁ / Σ w², over the pairs whose w is three times "
    "their w after shuffling. “Real” is a random half of the real rows. The value is the synthetic table's "
    "figure over that of the other half, at equal sizes, each averaged over 16 halvings. Not applicable with "
    "no such pair, or when the other half keeps less than 0.25.",
    scale=higher(excellent=0.85, good=0.7, fair=0.5, poor=0.25, critical=0),
    weight=3,
    caps="poor",
)

HALVINGS = 16
MAX_ROWS = 20_000
PAIRS_SHOWN = 3


def measure(comparison: Comparison) -> GroupResult:
    real, synthetic, rng = comparison.real_codes, comparison.synthetic_codes, comparison.rng("relationships")
    half = min(real.shape[1] // 2, MAX_ROWS)
    pairs = _related_pairs(real, comparison.combinations.pairs, half, rng)
    if not len(pairs):
        return GroupResult([RELATIONSHIPS_KEPT.not_applicable("No two real columns are clearly related.")])
    size = min(half, synthetic.shape[1])
    strength, own_error, error = np.zeros((3, HALVINGS, len(pairs)))
    for turn in range(HALVINGS):
        rows = rng.choice(real.shape[1], half + size, replace=False)
        truth = _dependence(real, rows[:half], pairs)
        drawn = rng.choice(synthetic.shape[1], size, replace=False)
        strength[turn] = np.abs(truth).sum(axis=1)
        own_error[turn] = np.abs(truth - _dependence(real, rows[half:], pairs)).sum(axis=1)
        error[turn] = np.abs(truth - _dependence(synthetic, drawn, pairs)).sum(axis=1)
    total = np.maximum((strength**2).sum(axis=1), 1e-12)
    own = noise_of(1 - (strength * own_error).sum(axis=1) / total)
    if own.expected < 0.25:
        reason = "With this few rows, even real data does not keep its own relationships."
        return GroupResult([RELATIONSHIPS_KEPT.not_applicable(reason)])
    kept = float((1 - (strength * error).sum(axis=1) / total).mean())

    strongest = np.argsort(-strength.mean(axis=0), kind="stable")[:PAIRS_SHOWN]
    worst = np.argsort(-(strength * (error - own_error)).mean(axis=0), kind="stable")[:PAIRS_SHOWN]
    names = [[comparison.names[column] for column in pair] for pair in pairs[worst]]
    metric = RELATIONSHIPS_KEPT.measured(
        kept / own.expected,
        noise=Noise(*(end / own.expected for end in own)),
        columns=list(dict.fromkeys(name for pair in names for name in pair)),
        detail={"kept": kept, "kept_by_real": own.expected, "pairs": len(pairs), "worst_pairs": names},
    )
    figures = [
        pair_figure(comparison, pair, f"{prefix}_{rank}", remark)
        for prefix, chosen, remark in (
            ("strongest_pair", strongest, "One of the strongest real relationships."),
            ("worst_pair", worst, "One of the worst-kept relationships."),
        )
        for rank, pair in enumerate(pairs[chosen], start=1)
    ]
    return GroupResult([metric], figures=figures)


def _dependence(codes: Ints, rows: Ints, pairs: Ints) -> Floats:
    return dependence(count_cells(codes.take(np.sort(rows), axis=1), pairs))


def _related_pairs(real: Ints, pairs: Ints, rows: int, rng: np.random.Generator) -> Ints:
    """Unrelated pairs would only add noise, and drown the broken ones."""
    sample = real[:, :rows]
    strength = np.abs(dependence(count_cells(sample, pairs))).sum(axis=1)
    shuffles = [
        np.abs(dependence(count_cells(rng.permuted(sample, axis=1), pairs))).sum(axis=1) for _ in range(8)
    ]
    return pairs[strength > np.maximum(3 * np.mean(shuffles, axis=0), 1e-9)]
