"""What chance alone can do. Every interval and significance test of the metrics is here."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import special

from synth_gate.metrics.definition import Noise
from synth_gate.space.arrays import Bools, Floats, Ints
from synth_gate.tables.kinds import RARE_BELOW

# Intervals are two-sided at 99.9%: at 95%, one fresh sample in twenty would fail.
ALPHA = 0.001
LEAK_ALPHA = 0.00025
DEALS = 16
# Prior count of chance events. It is small because tables mostly either repeat rows often or never do.
PRIOR_EVENTS = 0.1


def z_score(tests: int = 1, alpha: float = ALPHA) -> float:
    """The normal quantile that keeps `alpha` over several tests."""
    return float(-special.ndtri(alpha / 2 / max(1, tests)))


def around(expected: float, error: float) -> Noise:
    return Noise(expected, expected - z_score() * error, expected + z_score() * error)


def share_error(share: Any, first: float, second: float) -> Any:
    """Standard error of the difference between one share in two samples. It is never zero."""
    variance = 1 / first + 1 / second
    return np.sqrt((share * (1 - share) + variance) * variance)


def noise_of(replicates: Floats | list[float], tests: int = 1) -> Noise:
    """The range of one more replicate, from Student's t."""
    count, mean = len(replicates), float(np.mean(replicates))
    spread = float(np.std(replicates, ddof=1)) * (1 + 1 / count) ** 0.5
    reach = -float(special.stdtrit(count - 1, ALPHA / 2 / tests)) * spread
    return Noise(mean, mean - reach, mean + reach)


def noise_of_squares(replicates: Floats | list[float]) -> Noise:
    """The same for a statistic that grows with the square of the error, whose root is nearer to normal."""
    _, low, high = noise_of(np.sqrt(np.maximum(replicates, 0)))
    return Noise(float(np.mean(replicates)), max(0.0, low) ** 2, high**2)


def dealt_sums(
    real: NDArray[Any], synthetic: NDArray[Any], add_up: Callable[[Any], Any], rng: np.random.Generator
) -> Iterator[tuple[Any, Any]]:
    """Sums over the rows of two columns × rows matrices: as they are, then with the rows dealt at random.

    A random deal is what two fair samples of these sizes look like, whatever the statistic.
    """
    first, second = add_up(real), add_up(synthetic)
    yield first, second
    pooled, total = np.concatenate([real, synthetic], axis=1), first + second
    smaller = min(real.shape[1], synthetic.shape[1])
    for _ in range(DEALS):
        hand = add_up(pooled.take(np.sort(rng.choice(pooled.shape[1], smaller, replace=False)), axis=1))
        yield (hand, total - hand) if smaller == real.shape[1] else (total - hand, hand)


def beyond_chance(hits: float, events: float, hits_per_event: float, alpha: float = LEAK_ALPHA) -> bool:
    """Whether `hits` is significant and at least twice what `events` seen in the real data predict.

    The events are a Poisson count themselves, so the prediction is negative binomial.
    """
    if hits < max(1, 2 * events * hits_per_event):
        return False
    odds = hits_per_event / (1 + hits_per_event)
    return bool(special.betainc(hits, events + PRIOR_EVENTS, odds) < alpha)


def replayed(counts: Ints, hit: Bools, decoy_hit: Floats, ratio: float, alpha: float = LEAK_ALPHA) -> float:
    """How many rare real items recur in another table beyond chance; 0 when chance explains them.

    Per distinct real item, `counts` has its rows, `hit` whether it recurs, and `decoy_hit` how often it
    recurs in tables that cannot have copied it. `ratio` is the other table's size over the real one's.
    Items seen k times recur in fresh rows at the rate (k + 1) × items seen k + 1 times (Good and Turing).
    """
    if not len(counts):
        return 0.0
    seen = np.bincount(counts, minlength=RARE_BELOW + 1).tolist() + [0]
    excess = 0.0
    # The commonest multiplicity stands in for 1 where a join has repeated every row.
    for times in {*range(1, RARE_BELOW), int(np.argmax(seen))}:
        if not (items := seen[times]):
            continue
        hits, decoys = float(hit[counts == times].sum()), float(decoy_hit[counts == times].sum())
        per_event = (times + 1) * ratio
        events = max(seen[times + 1], decoys / per_event)
        # A whole copy of a narrow table stays under twice chance, but hardly any rare item is missing.
        most_events = events + 3 * events**0.5 + 3
        missing = min(items * np.exp(-per_event * most_events / items), items - decoys)
        complete = items - hits < 0.1 * missing and special.pdtr(items - hits, missing) < alpha / 100
        if complete or beyond_chance(hits, events, per_event, alpha):
            excess += hits - items * (1 - np.exp(-per_event * events / items))
    return float(excess)


def attack_risk(training: Ints, control: Ints, attacks: int, tests: int = 1) -> tuple[float, float, float]:
    """(training rate - control rate) / (1 - control rate), and its interval.

    The arguments hold hits per real row. Several attacks can hit one row, so rows are the units of chance.
    """
    trained, base = training.sum() / attacks, control.sum() / attacks
    squares = float((training**2).sum() * (1 - trained) + (control**2).sum() * (1 - base))
    reach = z_score(tests) * (squares + 2) ** 0.5 / attacks
    room = max(1 - base, 1 / attacks)
    low, value, high = (np.array([-reach, 0, reach]) + trained - base) / room
    return float(np.clip(value, 0, 1)), float(np.clip(low, 0, 1)), float(np.clip(high, 0, 1))
