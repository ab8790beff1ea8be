"""The singling-out attack: a description that fits one synthetic row, tried on the real rows."""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import numpy as np
import polars as pl

from synth_gate.arrays import Hashes, Ints, hash_rows, locate, run_starts
from synth_gate.metrics.definition import Definition, GroupResult
from synth_gate.metrics.privacy.attacks.exposure import most_exposed, risk_of_hits
from synth_gate.metrics.privacy.attacks.risk import EXPOSED, RISK_SCALE, TOO_WEAK, recorded, shared_tests
from synth_gate.metrics.privacy.samples import Samples, equally_many
from synth_gate.model.messages import message
from synth_gate.model.record import Attack, MeasuredRisk
from synth_gate.stats.intervals import Risk, attack_risk, least_attack_risk

SINGLING_OUT = Definition(
    key="singling_out",
    score="privacy",
    label="Singling out",
    description="Can an attacker use the synthetic table to write a description that fits exactly one real "
    "person? This is the share of attempts that succeed, lucky hits aside.",
    reading="A value of 0 is ideal. Suppose that of 100 descriptions such as “income is 48,213”, 60 fit "
    "exactly one person in the training data and 20 fit exactly one in the control set. The risk is (0.6 - "
    "0.2) / (1 - 0.2) = 0.5.",
    remedy="The generator repeats rare real values, or rare combinations of them, in the named columns. "
    "Make it draw new numbers instead of picking real ones, or round the columns and merge their rare "
    "categories before training.",
    formula="A description says that some columns have given values. Descriptions are taken from the "
    "synthetic table, and kept when they fit exactly one synthetic person. A hit is a description that "
    "fits exactly one real person. The risk is (training rate - control rate) / (1 - control rate), where "
    "a rate is the share of descriptions that hit, and both tables are cut to the same number of "
    "people.\n\n"
    "The attack is run on each column alone, on all single columns together, and on random sets of three "
    "to five columns whose numbers are put in bins. The value is the worst of these risks.",
    scale=RISK_SCALE,
    weight=2,
    caps="poor",
    needs_control=True,
)

MAX_ROWS = 50_000
MAX_COLUMNS = 100
COLUMN_SETS = 12

ColumnSet = tuple[int, ...]


class UniqueKeys(NamedTuple):
    """The keys that one person alone has, sorted, and those people."""

    keys: Hashes
    people: Ints


class PredicateHits(NamedTuple):
    """The training and the control people that some predicates fit, one entry per hit."""

    training: Ints
    control: Ints
    predicates: int


def measure(samples: Samples) -> GroupResult:
    comparison = samples.comparison
    if samples.control is None:
        return GroupResult([SINGLING_OUT.not_applicable(samples.why_no_control)])
    synthetic = samples.synthetic.take(np.arange(min(MAX_ROWS, len(samples.synthetic))))
    sides = (*equally_many(samples.training, samples.control, MAX_ROWS), synthetic)
    rng = comparison.rng("singling out")
    single: list[ColumnSet] = [
        (int(column),) for column in np.sort(rng.permutation(comparison.varying)[:MAX_COLUMNS])
    ]
    several = list(_column_sets(comparison.varying, rng))
    tests = shared_tests(samples, len(single) + 2)
    bins = {column: comparison.bins[column] for chosen in several for column in chosen}
    codes = [{column: bins[column].codes(side.table.column(column)) for column in bins} for side in sides]

    @cache
    def unique_keys(side: int, chosen: ColumnSet) -> UniqueKeys:
        if len(chosen) == 1:
            cells = sides[side].table.column(chosen[0])[None]
        else:
            cells = np.array([codes[side][column] for column in chosen], np.float64)
        return find_unique_keys(hash_rows(cells), sides[side].people)

    @cache
    def tried(chosen: ColumnSet, on_a_copy: bool) -> PredicateHits:
        return try_predicates(
            unique_keys(0, chosen), unique_keys(1, chosen), unique_keys(0 if on_a_copy else 2, chosen).keys
        )

    def risk(column_sets: list[ColumnSet], on_a_copy: bool = False) -> Risk:
        return singling_out_risk([tried(chosen, on_a_copy) for chosen in column_sets], tests)

    # Each column also counts alone, since a column of unique values would supply nearly all predicates.
    groups: list[list[ColumnSet]] = [single, several, *([chosen] for chosen in single)]
    risks = [risk(column_sets) for column_sets in groups]
    predicates = [sum(tried(chosen, False).predicates for chosen in column_sets) for column_sets in groups]
    # Where none shows a risk, the largest attack gives the figure with the least noise.
    at = max(range(len(groups)), key=lambda at: (risks[at].low, predicates[at]))
    worst = risks[at]
    if worst.low <= EXPOSED and all(
        risk(column_sets, on_a_copy=True).low <= EXPOSED for column_sets in groups
    ):
        return GroupResult([SINGLING_OUT.not_applicable(TOO_WEAK)])
    detail = {
        name: {
            "risk": risks[group].value,
            "predicates": predicates[group],
            "training_hits": sum(len(tried(chosen, False).training) for chosen in groups[group]),
            "control_hits": sum(len(tried(chosen, False).control) for chosen in groups[group]),
        }
        for group, name in enumerate(("one_column", "several_columns"))
    }
    columns = []
    if worst.low > 0:
        strongest = max(
            groups[at],
            key=lambda chosen: len(tried(chosen, False).training) - len(tried(chosen, False).control),
        )
        columns = [comparison.names[column] for column in strongest]
    metric = SINGLING_OUT.measured(
        worst.value,
        interval=(worst.low, worst.high),
        columns=columns,
        detail=detail,
        message=message("people_singled_out", risk=worst.value, columns=columns) if columns else None,
    )
    people, exposed = sides[0].count, most_exposed(samples, sides[0], sides[1])
    ours, theirs = hits_per_person([tried(chosen, False) for chosen in groups[at]], people)
    used = sorted({column for chosen in (*single, *several) for column in chosen})
    evidence = Attack(
        known=[],
        columns=[comparison.names[column] for column in used],
        out_of=predicates[at],
        risk=recorded(worst, least_attack_risk(theirs, max(1, predicates[at]), tests), (people, people)),
        most_exposed=_on_exposed(ours[exposed[0]], theirs[exposed[1]], samples.tables) if exposed else None,
    )
    return GroupResult([metric], sample_sizes={"singling_out": people}, attacks={metric.key: evidence})


def _on_exposed(training: Ints, control: Ints, tables: int) -> MeasuredRisk:
    """From hits per person. Where luck hits most people, it takes more hits than most control people get."""
    usual = np.median(control)
    return risk_of_hits(training > usual, control > usual, tables)


def _column_sets(columns: Ints, rng: np.random.Generator) -> Iterator[ColumnSet]:
    if len(columns) > 1:
        sizes = np.resize([3, 4, 5], COLUMN_SETS)
        yield from sorted({tuple(sorted(rng.permutation(columns)[:size].tolist())) for size in sizes})


def singling_out_risk(attacks: list[PredicateHits], tests: int = 1) -> Risk:
    """(training rate - control rate) / (1 - control rate), after Giomi et al. (2023).

    A rate is the share of all predicates that fit exactly one person of that side.
    """
    if not (predicates := sum(attack.predicates for attack in attacks)):
        return Risk(0.0, 0.0, 0.0)
    return attack_risk(*hits_per_person(attacks), predicates, tests)


def hits_per_person(attacks: list[PredicateHits], people: int = 0) -> tuple[Ints, Ints]:
    """On the training and on the control side, for at least so many `people`."""
    training = np.bincount(np.concatenate([attack.training for attack in attacks]), minlength=people)
    control = np.bincount(np.concatenate([attack.control for attack in attacks]), minlength=people)
    return training, control


def try_predicates(training: UniqueKeys, control: UniqueKeys, predicates: Hashes) -> PredicateHits:
    """A predicate is the hash of the cells that it asks for."""
    fitted = [people[locate(keys, predicates) >= 0] for keys, people in (training, control)]
    return PredicateHits(fitted[0], fitted[1], len(predicates))


def find_unique_keys(keys: Hashes, people: Ints) -> UniqueKeys:
    """`people` are numbered from 0 without gaps."""
    if people.max() + 1 < len(people):
        keys, people = (cells.to_numpy() for cells in pl.DataFrame({"key": keys, "person": people}).unique())
    order = np.argsort(keys)
    starts = run_starts(keys[order])
    alone = order[starts & np.append(starts[1:], True)]
    return UniqueKeys(keys[alone], people[alone])
