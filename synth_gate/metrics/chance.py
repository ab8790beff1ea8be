"""What chance alone can do. Every interval and significance test of the metrics is here."""

from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import special

from synth_gate.arrays import Floats, Ints
from synth_gate.metrics.definition import Noise

# Intervals are two-sided at 99.9%: at 95%, one fresh sample in twenty would fail.
ALPHA = 0.001
LEAK_ALPHA = 0.00025
DEALS = 16


class Risk(NamedTuple):
    value: float
    low: float
    high: float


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
    real: NDArray[Any],
    synthetic: NDArray[Any],
    add_up: Callable[[Any], Any],
    rng: np.random.Generator,
    sums: Sequence[Any] = (),
) -> Iterator[tuple[Any, Any]]:
    """Sums over the rows of two columns × rows matrices: as they are, then with the rows dealt at random.

    A random deal is what two fair samples of these sizes look like, whatever the statistic. `sums` are the
    first two, where the caller has them already.
    """
    first, second = sums or (add_up(real), add_up(synthetic))
    yield first, second
    pooled, total = np.concatenate([real, synthetic], axis=1), first + second
    smaller = min(real.shape[1], synthetic.shape[1])
    for _ in range(DEALS):
        hand = add_up(pooled.take(np.sort(rng.choice(pooled.shape[1], smaller, replace=False)), axis=1))
        yield (hand, total - hand) if smaller == real.shape[1] else (total - hand, hand)


def beyond_chance(
    hits: float, events: float, hits_per_event: float, alpha: float = LEAK_ALPHA, times: float = 2
) -> bool:
    """Whether `hits` is significant and at least `times` what `events` seen in the real data predict.

    Both are Poisson counts, so given their sum the test is an exact binomial one.
    """
    if hits < max(1, times * events * hits_per_event):
        return False
    return bool(special.betainc(hits, events + 1, hits_per_event / (1 + hits_per_event)) < alpha)


def shortfall(expected: float, hits: float, size: float) -> float:
    """How many of the `expected` rows in real pairs a table of relative `size` clearly fails to meet."""
    return float(max(0.0, expected - hits / size - 2 * (2 * expected + hits / size**2) ** 0.5))


def hits_to_show(events: float, hits_per_event: float, alpha: float = LEAK_ALPHA) -> float:
    """How many hits a leak must add to those of chance to be `beyond_chance` about 19 times in 20."""
    chance = events * hits_per_event
    enough = range(int(2 * chance + 100 * (1 + hits_per_event)))
    least = bisect_left(enough, True, key=lambda hits: beyond_chance(hits, events, hits_per_event, alpha))
    return float(least - chance + 1.645 * chance**0.5)


def attack_risk(training: Ints, control: Ints, attacks: int, tests: int = 1, repeats: int = 1) -> Risk:
    """(training rate - control rate) / (1 - control rate), and its interval.

    The arguments hold hits per real row. Several attacks can hit one row, so rows are the units of chance.
    `repeats` is the number of times that a join has repeated each of them.
    """
    trained, base = training.sum() / attacks, control.sum() / attacks
    squares = float((training**2).sum() * (1 - trained) + (control**2).sum() * (1 - base))
    reach = z_score(tests) * (repeats * (squares + 2)) ** 0.5 / attacks
    return _risk(trained - base, reach, reach, max(1 - base, 1 / attacks))


def rate_risk(training: tuple[float, float], control: tuple[float, float], tests: int = 1) -> Risk:
    """The same risk from each side's (rate, rows), with Newcombe's interval, which holds for rates near 0."""
    (trained, _), (base, rows) = training, control
    (low, high), (base_low, base_high) = (wilson(*side, z_score(tests)) for side in (training, control))
    below, above = np.hypot(trained - low, base_high - base), np.hypot(high - trained, base - base_low)
    return _risk(trained - base, below, above, max(1 - base, 1 / rows))


def _risk(edge: float, below: float, above: float, room: float) -> Risk:
    return Risk(*(float(np.clip(end / room, 0, 1)) for end in (edge, edge - below, edge + above)))


def wilson(share: float, trials: float, z: float) -> tuple[float, float]:
    """Wilson's interval for a share."""
    weight = z * z / trials
    reach = (weight * share * (1 - share) + weight * weight / 4) ** 0.5
    return (share + weight / 2 - reach) / (1 + weight), (share + weight / 2 + reach) / (1 + weight)


def exact_interval(hits: int, trials: int, alpha: float) -> tuple[float, float]:
    """Clopper and Pearson's interval for a share."""
    low = special.betaincinv(hits, trials - hits + 1, alpha / 2) if hits else 0.0
    high = special.betaincinv(hits + 1, trials - hits, 1 - alpha / 2) if hits < trials else 1.0
    return float(low), float(high)
