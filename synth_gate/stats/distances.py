"""Distances between two distributions, and how large chance makes them between two samples of one."""

import math

import numpy as np
from scipy import special

from synth_gate.arrays import Floats, Ints
from synth_gate.space.kernel import kernel

_FEW = 32


def ks_distance(first: Floats, second: Floats) -> float:
    """The Kolmogorov-Smirnov statistic: max |F(x) - G(x)| over two samples without NaN."""
    return _largest_gap(np.sort(first.astype(np.float64)), np.sort(second.astype(np.float64)))


@kernel
def _largest_gap(first: Floats, second: Floats) -> float:
    """Walk up two sorted samples, and compare their shares after each distinct value."""
    ours = theirs = largest = 0
    while ours < len(first) and theirs < len(second):
        value = min(first[ours], second[theirs])
        while ours < len(first) and first[ours] <= value:
            ours += 1
        while theirs < len(second) and second[theirs] <= value:
            theirs += 1
        largest = max(largest, abs(ours * len(second) - theirs * len(first)))
    return largest / (len(first) * len(second))


def usual_ks(first: float, second: float) -> float:
    """The mean KS statistic of samples of these sizes: 0.87 √(1/m + 1/n), from Kolmogorov's distribution."""
    return min(1.0, 0.87 * math.sqrt(1 / first + 1 / second))


def ks_limit(first: float, second: float, alpha: float) -> float:
    """Smirnov's critical value for samples of these sizes: √(ln(2/α) / 2 · (1/m + 1/n))."""
    return float(np.sqrt(np.log(2 / alpha) / 2 * (1 / first + 1 / second)))


def total_variation(first: Ints | Floats, second: Ints | Floats) -> Floats:
    """Σ |p - q| / 2, where p and q are the shares along the last axis of two arrays of counts."""
    shares = [counts / np.maximum(1, counts.sum(axis=-1, keepdims=True)) for counts in (first, second)]
    return np.asarray(np.abs(shares[0] - shares[1]).sum(axis=-1) / 2)


def total_variation_by_chance(
    shares: Floats, first: float, second: float, alpha: float
) -> tuple[float, float]:
    """The mean and the critical total variation between samples of these sizes from the given `shares`."""
    variance = 1 / first + 1 / second
    expected = float(np.sqrt(shares * (1 - shares) * variance / (2 * np.pi)).sum())
    # The union bound over subsets of categories is tighter for a few categories, and McDiarmid's for many.
    subsets = 2.0 ** min(500, max(0, int(np.count_nonzero(shares)) - 2))
    by_subsets = ks_limit(first, second, alpha / subsets)
    return expected, min(by_subsets, expected + ks_limit(first, second, 2 * alpha))


def divergences(first: Ints, second: Ints, starts: Ints) -> Floats:
    """Total variation and Jensen-Shannon divergence of several pairs of distributions, from their counts.

    Each distribution's cells run from one of `starts` to the next, and all of a side hold the same rows.
    The divergence is H((p + q) / 2) - (H(p) + H(q)) / 2, with the entropy H in bits (Lin, 1991).
    """
    sums = np.zeros((2, len(starts) - 1))
    _add_divergences(
        first, second, starts, int(first[: starts[1]].sum()), int(second[: starts[1]].sum()), sums
    )
    return sums.clip(min=0)


@kernel
def _add_divergences(first: Ints, second: Ints, starts: Ints, rows: int, others: int, sums: Floats) -> None:
    def term(p: float, q: float) -> float:
        mean = max((p + q) / 2, 1e-300)
        return (p * math.log2(max(p / mean, 1e-300)) + q * math.log2(max(q / mean, 1e-300))) / 2

    # Most cells hold few rows, so their terms are looked up.
    usual = np.empty((_FEW, _FEW))
    for a in range(_FEW):
        for b in range(_FEW):
            usual[a, b] = term(a / rows, b / others)
    for group in range(len(starts) - 1):
        apart, bits = 0, 0.0
        for cell in range(starts[group], starts[group + 1]):
            a, b = first[cell], second[cell]
            apart += abs(a * others - b * rows)
            bits += usual[a, b] if max(a, b) < _FEW else term(a / rows, b / others)
        sums[0, group], sums[1, group] = apart / (2 * rows * others), bits


def all_in_first(marked: float, first: float, second: float) -> float:
    """Fisher's exact p-value that all `marked` rows of two samples of these sizes fall in the first."""
    log_p = sum(
        sign * (special.gammaln(size + 1) - special.gammaln(size - marked + 1))
        for sign, size in ((1, first), (-1, first + second))
    )
    return float(np.exp(log_p))
