"""How much of the dependence between pairs of columns survives."""

from itertools import pairwise
from math import comb
from typing import NamedTuple

import numpy as np
from scipy import special

from synth_gate.arrays import Bools, Floats, Ints
from synth_gate.metrics.comparison import Comparison
from synth_gate.metrics.definition import Definition, GroupResult
from synth_gate.metrics.quality.pairs import pair_figure, pair_table
from synth_gate.metrics.sampling import Sampling, person_numbers, sampling_of
from synth_gate.model.bands import higher
from synth_gate.model.evaluation import Metric
from synth_gate.model.figures import Figure
from synth_gate.model.messages import message
from synth_gate.space.bins import (
    OTHER,
    WIDTH,
    coarse_codes,
    count_cells,
    dependence,
    fit_bins,
    shuffled_strength,
)
from synth_gate.space.encoding import Encoded
from synth_gate.stats.intervals import ALPHA, Noise, noise_of
from synth_gate.tables.columns.kinds import RARE_BELOW

LOST = 0.25

RELATIONSHIPS_KEPT = Definition(
    key="relationships_kept",
    score="quality",
    label="Relationships kept",
    description="Do columns that go together in the real table go together in the same way in the synthetic "
    "one? A fresh sample of real rows gets 1, and shuffled columns get 0.",
    reading="The value is the share of the real pattern that survives, and strong relationships count most. "
    "If older people earn more in the real table, and half of the synthetic rows pair age and income at "
    "random, the value is a little over 0.5. It can fall below 0 when relationships are reversed. The table "
    "`column_pairs` shows which pairs changed.",
    remedy="Train for longer, or use a generator that models columns together. Check that no later step "
    "shuffles, sorts or fills columns one at a time. If one column is computed from another, leave it out "
    "of training and compute it afterwards.",
    formula="Numbers and dates are cut into tenths, and a value that fills a tenth gets its own bin. "
    "Categories keep their ten commonest values. Where people have several rows, at least 5 people must "
    "hold such a value. For a pair of columns, D is the table of their joint "
    "shares minus the shares that they would have if they were unrelated. The pair's weight w is the "
    "sum of the absolute cells of the real D, written ‖D real‖₁. Another sample keeps 1 - Σ w·‖D real - "
    "D other‖₁ / Σ w², summed over the pairs.\n\n"
    "The real D comes from half of the real people, with at most 20,000 rows and no more than the "
    "synthetic table has. The value is what as many synthetic rows keep, divided by what as many other "
    "real rows keep. Both are averaged over 24 random draws.\n\n"
    "A pair counts when its w is three times what shuffling would give, and a G-test finds it related "
    "at the 0.1% level over all pairs. A pair that does not count on tenths is tried on thirds, and "
    "then on halves. A table with more than 600 pairs has 600 tried: each column's most dependent pair, "
    "up to 300, and then the most dependent of the rest.\n\n"
    "The metric does not apply when no pair counts, or when the other real rows keep less than 0.25. A "
    "critical value is never taken for noise when a chi-squared test tells the real and synthetic shares of "
    "some pair apart.",
    scale=higher(excellent=0.85, good=0.7, fair=0.5, poor=LOST, critical=0),
    weight=4,
    caps="poor",
)
WORST_COLUMN_KEPT = Definition(
    key="worst_column_kept",
    score="quality",
    label="Relationships kept, worst column",
    description="Has any one column lost its strong relationships with the others? A column that keeps them "
    "gets 1, and a shuffled column gets 0.",
    reading="An average over many pairs can hide one broken column, so this metric takes the worst. If "
    "“income” is shuffled in half of the rows and everything else is right, the value is about 0.5 and the "
    "report names “income”.",
    remedy="Check how the named columns are produced. A column that is filled in separately, or drawn at "
    "random after generation, loses its relationships. Let the generator model it together with the others.",
    formula="The pairs, the draws, the tables D and the weights w are those of `relationships_kept`. A "
    "sample's strength in a pair is the sum of its D over the cells where the real D is positive, minus "
    "the sum over the cells where that is negative. A column's value is the synthetic strength divided "
    "by that of other real rows, each summed over the column's pairs with the weights w. The metric is "
    "the least of these values.\n\n"
    "A pair counts when other real rows give it a strength of at least 0.2, which is about that of two "
    "numbers with a correlation of 0.3. A column counts when chance alone could not bring its value down to "
    "0.25, at 99.9% over all columns and tables.",
    scale=higher(excellent=0.7, good=0.5, fair=LOST, poor=LOST / 2, critical=0),
    weight=1,
    caps="critical",
)

# About the strength of two numbers with a correlation of 0.3.
STRONG = 0.2
DRAWS = 24
MAX_ROWS = 20_000
# Rows are counted once, in blocks, and each draw adds up this many blocks.
BLOCKS = 16
COARSER = (3, 2)
PAIRS_SHOWN = 3


class Relationships(NamedTuple):
    """The two metrics, and the related pairs sorted by their strength and by how much they changed."""

    overall: Metric
    worst_column: Metric
    strongest: Ints
    worst: Ints


def share_kept(strengths: Floats, errors: Floats) -> Floats:
    """1 - Σ w·e / Σ w² along the last axis: the mean of each pair's 1 - e / w, weighted by w².

    With D a pair's joint shares minus the product of its marginal ones, the strength w is ‖D real‖₁ and the
    error e is ‖D real - D other‖₁.
    """
    return np.asarray(1 - (strengths * errors).sum(axis=-1) / np.maximum((strengths**2).sum(axis=-1), 1e-12))


def strength_kept(real: Floats, synthetic: Floats, weights: Floats) -> float:
    """Σ w·synthetic / Σ w·real over one column's pairs, each averaged over the draws in the first axis."""
    return float((synthetic @ weights).mean() / (real @ weights).mean())


def measure(comparison: Comparison) -> GroupResult:
    found = _measure_kept(comparison, sampling_of(comparison))
    metric = found.overall
    # With one or two pairs on few rows, the noise can reach below 0 and would excuse the loss of everything.
    if metric.within_noise and metric.band == "critical" and _joints_differ(comparison, found.worst):
        assert metric.value is not None and metric.reference_interval is not None
        metric = RELATIONSHIPS_KEPT.measured(
            metric.value,
            noise=Noise(1.0, LOST, metric.reference_interval[1]),
            within_noise=False,
            columns=metric.columns,
            detail=metric.detail,
            message=metric.message,
        )
    table = pair_table(comparison)
    tables = {"column_pairs": table} if table else {}
    return GroupResult([metric, found.worst_column], tables, _figures(comparison, found))


def _joints_differ(comparison: Comparison, pairs: Ints) -> bool:
    real, synthetic, sampling = comparison.real_codes, comparison.synthetic_codes, sampling_of(comparison)
    rows = real.shape[1], synthetic.shape[1]
    effects = np.array([max(sampling.effects(at, *rows)) for at in range(len(real))])
    return _chi_squared_differs(real, synthetic, pairs, effects[pairs].max(axis=1), sampling.tests)


def _chi_squared_differs(real: Ints, synthetic: Ints, pairs: Ints, effects: Floats, tables: int) -> bool:
    """Whether Pearson's test, on thirds or on halves, tells some pair's two joint distributions apart.

    `effects` has each pair's design effect, and all `tables` and all possible pairs share the level of 0.1%.
    """
    tests = tables * len(COARSER) * comb(len(real), 2)
    for groups in COARSER:
        grain = coarse_codes(np.concatenate([real, synthetic], axis=1), groups)
        counts = np.array(
            [count_cells(np.take_along_axis(grain, side, axis=1), pairs) for side in (real, synthetic)]
        )
        pooled, rows = counts.sum(axis=0), counts.sum(axis=2, keepdims=True)
        expected = pooled * rows / rows.sum(axis=0)
        statistic = ((counts - expected) ** 2 / np.where(pooled, expected, 1)).sum(axis=(0, 2))
        freedom = np.maximum(1, (pooled > 0).sum(axis=1) - 1)
        if (special.chdtrc(freedom, statistic / effects) < ALPHA / tests).any():
            return True
    return False


def _measure_kept(comparison: Comparison, sampling: Sampling) -> Relationships:
    pairs, names, rng = comparison.combinations.likeliest, comparison.names, comparison.rng("relationships")
    most = min(len(sampling.real) // 2, len(sampling.synthetic))
    half = min(most, MAX_ROWS)
    alpha = ALPHA / max(1, len(pairs), len(names) * (len(names) - 1) // 2) / sampling.tests
    used, local = np.unique(pairs, return_inverse=True)
    samples = [
        _by_person(sampling.sample(table, halves * half, halves * most))
        for table, halves in ((sampling.real, 4), (sampling.synthetic, 2))
    ]
    codes = (
        _binned_together(*samples)
        if sampling.clustered
        else (comparison.real_codes, comparison.synthetic_codes)
    )
    real, synthetic = _with_coarser_bins(
        *(own[used, : len(s)] for own, s in zip(codes, samples, strict=True))
    )
    effects = sampling.pair_effects(pairs, half / max(1, most))
    related = _related_pairs(real[:, : 2 * half], local.reshape(pairs.shape), effects, half, alpha)
    if not len(related):
        overall = RELATIONSHIPS_KEPT.not_applicable(message("no_related_columns"))
        return Relationships(overall, _no_worst_column(), related, related)
    pairs = used[related % len(used)]
    blocks = _blocks(real, samples[0], related, half), _blocks(synthetic, samples[1], related, half)
    strength, own_error, error, own_strength, kept_strength = _draws(*blocks, rng)
    by_column = _worst_column(pairs, own_strength, kept_strength, strength, names, sampling.tests)
    own = noise_of(share_kept(strength, own_error), sampling.tests)
    if own.expected < LOST:
        overall = RELATIONSHIPS_KEPT.not_applicable(message("too_few_rows_for_relationships"))
        return Relationships(overall, by_column, pairs[:0], pairs[:0])
    kept = float(share_kept(strength, error).mean())
    strongest = pairs[np.argsort(-strength.mean(axis=0), kind="stable")]
    worst = pairs[np.argsort(-(strength * (error - own_error)).mean(axis=0), kind="stable")]
    named = [[names[column] for column in pair] for pair in worst[:PAIRS_SHOWN]]
    metric = RELATIONSHIPS_KEPT.measured(
        kept / own.expected,
        noise=Noise(*(end / own.expected for end in own)),
        columns=list(dict.fromkeys(name for pair in named for name in pair)),
        detail={"kept": kept, "kept_by_real": own.expected, "pairs": len(pairs), "worst_pairs": named},
        message=message(
            "relationships_lost",
            count=len(pairs),
            share=_share_lost(kept / own.expected),
            pairs=[message("column_pair", first=first, second=second) for first, second in named],
        ),
    )
    return Relationships(metric, by_column, strongest, worst)


def _worst_column(
    pairs: Ints, own: Floats, synthetic: Floats, weights: Floats, names: list[str], tables: int
) -> Metric:
    """The arrays are draws × pairs: the strength of other real rows and of synthetic ones, and w."""
    strong = own.mean(axis=0) >= STRONG
    columns, found = np.unique(pairs[strong]), {}
    for column in columns:
        its = strong & (pairs == column).any(axis=1)
        weight = weights[:, its].mean(axis=0)
        real = noise_of(own[:, its] @ weight, tables * len(columns))
        if real.low > LOST * real.expected:
            # The draws share one sample, so they show its error alone, and the synthetic one has as much.
            reach = 2**0.5 * (1 - real.low / real.expected)
            kept = strength_kept(own[:, its], synthetic[:, its], weight)
            found[names[column]] = kept, Noise(1.0, 1 - reach, 1 + reach)
    if not found:
        return _no_worst_column()
    ranked = sorted(found, key=lambda name: found[name][0])
    value, noise = found[ranked[0]]
    named = [name for name in ranked if found[name][0] <= LOST] or ranked[:1]
    return WORST_COLUMN_KEPT.measured(
        value,
        noise=noise,
        columns=named,
        detail={"columns": {name: found[name][0] for name in ranked}},
        message=message(
            "column_relationships_lost",
            count=len(named),
            column=named[0],
            columns=named,
            share=_share_lost(value),
        ),
    )


def _no_worst_column() -> Metric:
    return WORST_COLUMN_KEPT.not_applicable(message("no_strongly_related_columns"))


def _share_lost(kept: float) -> float:
    """To the nearest percent, since the draws make it no more exact."""
    return round(min(1.0, max(0.0, 1 - kept)), 2)


def _by_person(table: Encoded) -> Encoded:
    return table if table.people is None else table.take(np.argsort(table.people, kind="stable"))


def _binned_together(real: Encoded, synthetic: Encoded) -> list[Ints]:
    """Bins that fresh people would fill as the real ones do.

    Deciles of a few real people fit those people better than any others, so both sides set them. And a label
    of a few people is their name, however many rows they have, so it gets no bin.
    """
    columns = zip(real.axes, np.concatenate([real.values, synthetic.values], axis=1), strict=True)
    codes = np.stack([fit_bins(axis, values).codes(values) for axis, values in columns])
    people = person_numbers(real)
    for own in (own for axis, own in zip(real.axes, codes, strict=True) if axis.categorical):
        holders = np.bincount(np.unique(people * WIDTH + own[: len(real)]) % WIDTH, minlength=WIDTH)
        own[(holders < RARE_BELOW)[own] & (own < OTHER)] = OTHER
    return np.split(codes, [len(real)], axis=1)


def _with_coarser_bins(real: Ints, synthetic: Ints) -> tuple[Ints, Ints]:
    """Each table's columns, followed by the same columns in ever fewer bins."""
    grains = [coarse_codes(real, groups) for groups in COARSER]
    first, second = (
        np.concatenate([side, *(np.take_along_axis(grain, side, axis=1) for grain in grains)])
        for side in (real, synthetic)
    )
    return first, second


def _related_pairs(real: Ints, pairs: Ints, effects: Floats, half: int, alpha: float) -> Ints:
    """The clearly related pairs, each on the finest bins that show it. The others would only add noise."""
    related = [pairs[:0]]
    for grain in range(1 + len(COARSER) if len(pairs) and half else 0):
        at_grain = pairs + grain * len(real) // (1 + len(COARSER))
        counts = count_cells(real, at_grain)
        strength = np.abs(dependence(counts)).sum(axis=1)
        by_chance = shuffled_strength(counts, half) * np.sqrt(effects)
        clear = (strength > 3 * by_chance) & _significant(counts, effects, alpha)
        related.append(at_grain[clear])
        pairs, effects = pairs[~clear], effects[~clear]
    return np.concatenate(related)


def _significant(counts: Ints, effects: Floats, alpha: float) -> Bools:
    """The G-test of independence, which unlike Pearson's is not swayed by one row in a rare cell."""
    joint = counts.reshape(len(counts), WIDTH, WIDTH)
    down, across = joint.sum(axis=2), joint.sum(axis=1)
    expected = down[:, :, None] * across[:, None, :] / counts.sum(axis=1)[:, None, None]
    freedom = ((down > 0).sum(axis=1) - 1) * ((across > 0).sum(axis=1) - 1)
    statistic = 2 * special.rel_entr(joint, expected).sum(axis=(1, 2)) / effects
    return np.asarray((freedom > 0) & (special.chdtrc(np.maximum(freedom, 1), statistic.clip(min=0)) < alpha))


def _blocks(codes: Ints, table: Encoded, pairs: Ints, half: int) -> Floats:
    """Blocks of whole people × pairs × cells. Sums of these counts are exact in single precision."""
    bounds = np.arange(codes.shape[1] * BLOCKS // half + 1) * half // BLOCKS
    people = np.append(person_numbers(table), len(table))
    bounds = np.searchsorted(people, people[bounds])
    return np.array(
        [count_cells(codes[:, start:stop], pairs) for start, stop in pairwise(bounds)], np.float32
    )


def _draws(real: Floats, synthetic: Floats, rng: np.random.Generator) -> Floats:
    """Five arrays of draws × pairs.

    They are the real strength w, the errors of other real rows and of synthetic rows, and the strengths of
    those two in the direction of the real relationship.
    """
    errors = np.empty((5, DRAWS, real.shape[1]))
    for draw in range(DRAWS):
        own, other = rng.permutation(len(real)), rng.permutation(len(synthetic))
        samples = real[own[:BLOCKS]], real[own[BLOCKS : 2 * BLOCKS]], synthetic[other[:BLOCKS]]
        truth, *others = (dependence(drawn.sum(axis=0).astype(np.int64)) for drawn in samples)
        errors[:3, draw] = np.abs([truth, *(truth - one for one in others)]).sum(axis=2)
        errors[3:, draw] = (np.sign(truth) * others).sum(axis=2)
    return errors


def _figures(comparison: Comparison, found: Relationships) -> list[Figure]:
    """No pair is drawn twice: the strongest are those that are not also the worst kept."""
    worst = [tuple(pair) for pair in found.worst[: min(PAIRS_SHOWN, len(found.worst) // 2)].tolist()]
    strongest = [pair for pair in map(tuple, found.strongest.tolist()) if pair not in worst][:PAIRS_SHOWN]
    return [
        pair_figure(comparison, pair, f"{prefix}_{rank}", caption)
        for prefix, chosen, caption in (
            ("strongest_pair", strongest, message("strongest_pair")),
            ("worst_pair", worst, message("worst_pair")),
        )
        for rank, pair in enumerate(chosen, start=1)
    ]
