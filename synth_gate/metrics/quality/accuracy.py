"""Accuracy and Jensen-Shannon divergence over binned columns, pairs and triples."""

from typing import Any, NamedTuple

import numpy as np
from scipy import special

from synth_gate.metrics.chance import dealt_sums, noise_of, noise_of_squares
from synth_gate.metrics.comparison import Comparison
from synth_gate.metrics.definition import Definition, GroupResult
from synth_gate.metrics.distance import total_variation
from synth_gate.model.bands import higher, lower
from synth_gate.model.evaluation import Finding, Metric
from synth_gate.space.arrays import Floats, Ints
from synth_gate.space.bins import count_cells

UNIVARIATE_ACCURACY = Definition(
    key="univariate_accuracy",
    score="quality",
    label="Univariate accuracy",
    description="Overlap between the real and synthetic distribution of a column, averaged over columns.",
    formula="1 minus the total variation between the binned columns, averaged over columns. Bins are the real "
    "deciles (repeated edges merged, closed on the right, the lowest edge included) or the ten commonest real "
    "categories, plus one bin for all other values and one for null. Up to 100,000 rows a side.",
    scale=higher(excellent=0.98, good=0.95, fair=0.9, poor=0.8, critical=0.5),
    weight=1,
)
BIVARIATE_ACCURACY = Definition(
    key="bivariate_accuracy",
    score="quality",
    label="Bivariate accuracy",
    description="The same overlap for pairs of columns.",
    formula="As `univariate_accuracy`, over pairs of columns.",
    scale=higher(excellent=0.96, good=0.92, fair=0.84, poor=0.7, critical=0.4),
    weight=1,
)
TRIVARIATE_ACCURACY = Definition(
    key="trivariate_accuracy",
    score="quality",
    label="Trivariate accuracy",
    description="The same overlap for triples of columns.",
    formula="As `univariate_accuracy`, over triples of columns.",
    scale=higher(excellent=0.93, good=0.87, fair=0.77, poor=0.6, critical=0.3),
    weight=1,
)
ACCURACY = Definition(
    key="accuracy",
    score="quality",
    label="Accuracy",
    description="The mean of univariate and bivariate accuracy.",
    formula="The mean of `univariate_accuracy` and `bivariate_accuracy`. A value above the noise range, which "
    "no fresh sample of this size would reach, raises an overfitting finding.",
    scale=higher(excellent=0.97, good=0.935, fair=0.87, poor=0.75, critical=0.45),
    weight=2,
)
JENSEN_SHANNON = Definition(
    key="jensen_shannon",
    score="quality",
    label="Jensen-Shannon divergence (JSDC)",
    description="Divergence between the real and synthetic distributions of columns, pairs and triples.",
    formula="The base-2 Jensen-Shannon divergence on the accuracy bins, averaged over columns, over pairs and "
    "over triples, and then over those three.",
    scale=lower(excellent=0.1, good=0.3, poor=0.6, critical=1),
    weight=1,
)
ORDERS = {"columns": UNIVARIATE_ACCURACY, "pairs": BIVARIATE_ACCURACY, "triples": TRIVARIATE_ACCURACY}


class Order(NamedTuple):
    """Rows of `accuracy` and `divergence` are the tables as they are and then each random deal."""

    combinations: Ints
    accuracy: Floats
    divergence: Floats
    control: float | None


def jensen_shannon(first: Ints, second: Ints) -> Floats:
    """Per row of two arrays of counts."""
    rows, cells = np.nonzero(first + second)
    p, q = (counts[rows, cells] / counts.sum(axis=1)[rows] for counts in (first, second))
    terms = special.entr((p + q) / 2) - (special.entr(p) + special.entr(q)) / 2
    return np.bincount(rows, terms, len(first)).clip(min=0) / np.log(2)


def measure(comparison: Comparison) -> GroupResult:
    chosen = comparison.combinations
    control = comparison.binned(comparison.control) if comparison.control else None
    subsets = zip(
        ORDERS, (np.arange(len(comparison.axes))[:, None], chosen.pairs, chosen.triples), strict=True
    )
    orders = {name: _order(comparison, subset, control) for name, subset in subsets if len(subset)}
    metrics = [_accuracy(comparison, ACCURACY, list(orders.values())[:2])]
    for name, definition in ORDERS.items():
        if name in orders:
            metrics.append(_accuracy(comparison, definition, [orders[name]]))
        else:
            metrics.append(definition.not_applicable(f"The table has too few columns for {name}."))
    divergences = np.mean([order.divergence for order in orders.values()], axis=0)
    metrics.append(
        JENSEN_SHANNON.measured(
            divergences[0],
            noise=noise_of_squares(divergences[1:]).clipped(),
            detail={name: order.divergence[0] for name, order in orders.items()},
        )
    )
    rows = {
        "accuracy_real": comparison.real_codes.shape[1],
        "accuracy_synthetic": comparison.synthetic_codes.shape[1],
    }
    return GroupResult(metrics, findings=_findings(comparison, metrics[0]), sample_sizes=rows)


def _order(comparison: Comparison, combinations: Ints, control: Ints | None) -> Order:
    def count(codes: Ints) -> Ints:
        return count_cells(codes, combinations)

    accuracy, divergence, held_out = [], [], None
    for real, synthetic in dealt_sums(
        comparison.real_codes, comparison.synthetic_codes, count, comparison.rng("bins")
    ):
        if not accuracy and control is not None:
            held_out = 1 - float(total_variation(real, count(control)).mean())
        accuracy.append(1 - total_variation(real, synthetic))
        divergence.append(jensen_shannon(real, synthetic).mean())
    return Order(combinations, np.array(accuracy), np.array(divergence), held_out)


def _accuracy(comparison: Comparison, definition: Definition, orders: list[Order]) -> Metric:
    values = np.mean([order.accuracy.mean(axis=1) for order in orders], axis=0)
    noise = noise_of(values[1:]).clipped()
    if comparison.control:
        noise = noise._replace(expected=float(np.mean([order.control or 0.0 for order in orders])))
    means = np.array([_per_column(order, len(comparison.axes)) for order in orders])
    per_column = {
        name: float(column[~np.isnan(column)].mean())
        for name, column in zip(comparison.names, means.T, strict=True)
        if not np.isnan(column).all()
    }
    detail: dict[str, Any] = {"columns": per_column, "combinations": sum(len(o.combinations) for o in orders)}
    worst = sorted(per_column, key=lambda name: per_column[name])[:3]
    return definition.measured(values[0], noise=noise, columns=worst, detail=detail)


def _per_column(order: Order, columns: int) -> Floats:
    """Mean accuracy of the combinations that each column is part of."""
    members = order.combinations.ravel()
    sums = np.bincount(members, np.repeat(order.accuracy[0], order.combinations.shape[1]), columns)
    counts = np.bincount(members, minlength=columns)
    return np.divide(sums, counts, out=np.full(columns, np.nan), where=counts > 0)


def _findings(comparison: Comparison, accuracy: Metric) -> list[Finding]:
    findings, chosen = [], comparison.combinations
    if accuracy.value and accuracy.reference_interval and accuracy.value > accuracy.reference_interval[1]:
        text = (
            f"Accuracy {accuracy.value:.4f} is higher than a fresh sample of real rows reaches "
            f"({accuracy.reference_interval[1]:.4f} at most), which is a sign of overfitting."
        )
        findings.append(Finding("warning", ACCURACY.key, text))
    if len(chosen.pairs) < chosen.all_pairs:
        text = (
            f"The table is wide, so {len(chosen.pairs):,} of {chosen.all_pairs:,} pairs and {len(chosen.triples):,} "
            f"of {chosen.all_triples:,} triples of columns were measured, favouring the associated ones."
        )
        findings.append(Finding("info", ACCURACY.key, text))
    return findings
