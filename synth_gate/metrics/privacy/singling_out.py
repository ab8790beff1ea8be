"""The singling-out attack: a description that fits one synthetic row, tried on the real rows."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from synth_gate.metrics.chance import attack_risk
from synth_gate.metrics.comparison import Comparison
from synth_gate.metrics.definition import NO_CONTROL, Definition, GroupResult
from synth_gate.model.bands import lower
from synth_gate.space.arrays import Floats, Hashes, Ints, hash_rows, locate

RISK_SCALE = lower(excellent=0.0025, good=0.01, poor=0.05, critical=1)
TOO_WEAK = "On this table the attack is too weak to expose even a whole copy."

SINGLING_OUT = Definition(
    key="singling_out",
    score="privacy",
    label="Singling out",
    description="Extra chance that a description of one synthetic row fits exactly one real person.",
    formula="Predicates say that some columns equal given values, and are kept when they fit exactly one "
    "synthetic row. A hit fits exactly one real row. Risk = (training rate - control rate) / (1 - control "
    "rate), on tables of equal size. The worse counts of two attacks: on single columns, and on seeded sets "
    "of three or more columns with numbers in bins.",
    scale=RISK_SCALE,
    weight=2,
    caps="poor",
    needs_control=True,
)

MAX_ROWS = 50_000
MAX_COLUMNS = 100
COLUMN_SETS = 12


class Attack(NamedTuple):
    """Hits per training row and per control row, and each predicate family's edge by its columns."""

    training: Ints
    control: Ints
    predicates: int
    edges: dict[tuple[int, ...], int]


def measure(comparison: Comparison) -> GroupResult:
    if comparison.control is None:
        return GroupResult([SINGLING_OUT.not_applicable(NO_CONTROL)])
    size = min(len(comparison.real), len(comparison.control), MAX_ROWS)
    tables = (comparison.real, comparison.control, comparison.synthetic)
    values = [table.values[:, :rows] for table, rows in zip(tables, (size, size, MAX_ROWS), strict=True)]
    codes = [
        binned[:, :rows].astype(np.float64)
        for binned, rows in (
            (comparison.real_codes, size),
            (comparison.binned(comparison.control), size),
            (comparison.synthetic_codes, MAX_ROWS),
        )
    ]
    rng = comparison.rng("singling out")
    single = [(int(column),) for column in np.sort(rng.permutation(comparison.varying)[:MAX_COLUMNS])]
    risks, exposes_a_copy = {}, False
    for name, sides, families in (
        ("one_column", values, single),
        ("several_columns", codes, list(_column_sets(comparison.varying, rng))),
    ):
        on_synthetic, on_a_copy = _attack(sides, families)
        exposes_a_copy |= _risk(on_a_copy)[1] > 0.01
        risks[name] = (_risk(on_synthetic), on_synthetic)
    (value, low, high), worst = max(risks.values(), key=lambda risk: (risk[0][1], risk[0][0]))
    if not exposes_a_copy and low <= 0.01:
        return GroupResult([SINGLING_OUT.not_applicable(TOO_WEAK)])
    telling = max(worst.edges, key=lambda family: worst.edges[family], default=())
    detail = {
        name: {
            "risk": risk[0],
            "predicates": attack.predicates,
            "training_hits": attack.training.sum(),
            "control_hits": attack.control.sum(),
        }
        for name, (risk, attack) in risks.items()
    }
    columns = [comparison.names[column] for column in telling] if low > 0 else []
    metric = SINGLING_OUT.measured(value, interval=(low, high), columns=columns, detail=detail)
    return GroupResult([metric], sample_sizes={"singling_out": size})


def _column_sets(columns: Ints, rng: np.random.Generator) -> Iterator[tuple[int, ...]]:
    if len(columns) > 1:
        sizes = np.resize([3, 4, 5], COLUMN_SETS)
        yield from sorted({tuple(sorted(rng.permutation(columns)[:size].tolist())) for size in sizes})


def _risk(attack: Attack) -> tuple[float, float, float]:
    if not attack.predicates:
        return 0.0, 0.0, 0.0
    return attack_risk(attack.training, attack.control, attack.predicates, tests=2)


def _attack(sides: list[Floats], families: list[tuple[int, ...]]) -> tuple[Attack, Attack]:
    """The attack with predicates from the synthetic table, and with those from a copy of the real one."""
    size = sides[0].shape[1]
    hits, predicates = np.zeros((2, 2, size), np.int64), [0, 0]
    edges = {}
    for family in families:
        training, control, synthetic = (_loners(hash_rows(side[list(family)])) for side in sides)
        for source, (descriptions, _) in enumerate((synthetic, training)):
            predicates[source] += len(descriptions)
            fitted = [rows[locate(keys, descriptions) >= 0] for keys, rows in (training, control)]
            hits[source, 0, fitted[0]] += 1
            hits[source, 1, fitted[1]] += 1
            edges.setdefault(family, len(fitted[0]) - len(fitted[1]))
    on_synthetic, on_a_copy = (Attack(*hits[source], predicates[source], edges) for source in (0, 1))
    return on_synthetic, on_a_copy


def _loners(keys: Hashes) -> tuple[Hashes, Ints]:
    """The keys that one row alone has, sorted, and those rows."""
    order = np.argsort(keys)
    differs = np.diff(keys[order]) != 0
    alone = order[np.append(True, differs) & np.append(differs, True)]
    return keys[alone], alone
