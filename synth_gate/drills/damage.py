"""Spoil the fresh rows' columns, their target or their keys."""

from collections.abc import Callable

import numpy as np
import polars as pl
from numpy.random import Generator

from synth_gate.arrays import Ints
from synth_gate.drills.cells import moved, pick, shuffled, varying
from synth_gate.drills.trial import CannotPlantError, Planted, TrialData
from synth_gate.metrics.quality import relationships
from synth_gate.model.config import Relationship
from synth_gate.tables.datasets.prepare import MIN_ROWS

REPEATED_ROWS = 50


def columns_shuffled(trial: TrialData, rng: Generator) -> Planted:
    if len(varying(trial.seen)) < 2:
        raise CannotPlantError("It needs two columns that vary.")
    return trial.with_rows(pl.DataFrame([shuffled(cells, rng) for cells in trial.unseen]))


def column_shuffled(trial: TrialData, rng: Generator) -> Planted:
    """A column with no strong relationship loses little by it."""
    kept = relationships.measure(trial.compare(Planted(trial.fresh)).tables[trial.table]).metrics[1]
    if not kept.applicable:
        raise CannotPlantError(kept.reason)
    return trial.with_rows(shuffled(trial.unseen[pick(sorted(kept.detail["columns"]), rng)], rng).to_frame())


def rows_repeated(trial: TrialData, rng: Generator) -> Planted:
    if trial.unseen.height < 2 * REPEATED_ROWS:
        raise CannotPlantError(f"It needs {2 * REPEATED_ROWS} fresh rows.")
    chosen = rng.choice(trial.unseen.height, REPEATED_ROWS, replace=False)
    return trial.with_rows(trial.unseen[np.resize(chosen, trial.unseen.height)])


def column_constant(trial: TrialData, rng: Generator) -> Planted:
    """The commonest value is the hardest constant to notice."""
    return _one_column(trial, rng, lambda cells: cells.drop_nulls().mode().sort().head(1))


def column_null(trial: TrialData, rng: Generator) -> Planted:
    return _one_column(trial, rng, lambda cells: cells.clear(1))


def _one_column(trial: TrialData, rng: Generator, value: Callable[[pl.Series], pl.Series]) -> Planted:
    if not (names := varying(trial.seen)):
        raise CannotPlantError("No column varies.")
    return trial.with_rows(
        value(trial.seen[pick(names, rng)]).new_from_index(0, trial.unseen.height).to_frame()
    )


def column_shifted(trial: TrialData, rng: Generator) -> Planted:
    name = pick(list(trial.sigmas), rng)
    return trial.with_rows(moved(trial.unseen[name], 2 * trial.sigmas[name]).to_frame())


def target_shuffled(trial: TrialData, rng: Generator) -> Planted:
    for metric in trial.judge(Planted(trial.fresh), "utility").metrics:
        if metric.group == "utility" and "target" in metric.detail:
            table = metric.table or trial.table
            frame = trial.fresh[table]
            return Planted(
                trial.fresh | {table: frame.with_columns(shuffled(frame[metric.detail["target"]], rng))}
            )
    raise CannotPlantError("The real rows hold no prediction task.")


def one_orphan(trial: TrialData, rng: Generator) -> Planted:
    link, rows = _link(trial, rng)
    child = trial.fresh[link.child]
    keys = child[link.columns[0]].cast(pl.String).scatter(pick(rows.tolist(), rng), "9" * 15)
    return Planted(trial.fresh | {link.child: child.with_columns(keys)})


def children_dealt(trial: TrialData, rng: Generator) -> Planted:
    link, rows = _link(trial, rng)
    child = trial.fresh[link.child]
    donors = np.arange(child.height)
    donors[rows] = rng.permutation(rows)
    return Planted(trial.fresh | {link.child: child.with_columns(child[list(link.columns)][donors])})


def equal_families(trial: TrialData, rng: Generator) -> Planted:
    """Counts differ by one where the children do not divide evenly."""
    link, rows = _link(trial, rng)
    parents = trial.fresh[link.parent][list(link.references)]
    child = trial.fresh[link.child]
    sizes = child[rows].group_by(link.columns).len("_children")["_children"].to_numpy()
    if np.ptp(np.pad(sizes, (0, max(0, parents.height - len(sizes))))) <= 1:
        raise CannotPlantError("All parents have about equally many children already.")
    # Children are reassigned in the order of their keys, so that many stay with their own parent.
    rows = rows[child[rows].select(pl.arg_sort_by(link.columns, maintain_order=True)).to_series().to_numpy()]
    keys = parents.sort(link.references)[np.arange(len(rows)) * parents.height // len(rows)]
    reassigned = (
        child[name].clone().scatter(rows, cells) for name, cells in zip(link.columns, keys, strict=True)
    )
    return Planted(trial.fresh | {link.child: child.with_columns(reassigned)})


def _link(trial: TrialData, rng: Generator) -> tuple[Relationship, Ints]:
    """A relationship between private tables, and the fresh child rows that have a parent in it."""
    parents = trial.compare(Planted(trial.fresh)).synthetic.keys.parents
    links = [
        link
        for link, rows in parents.items()
        if (rows >= 0).sum() >= MIN_ROWS
        and not any(trial.real.config.tables[name].public for name in (link.child, link.parent))
    ]
    if not links:
        raise CannotPlantError(f"No relationship between private tables has {MIN_ROWS} children.")
    link = pick(links, rng)
    return link, np.flatnonzero(parents[link] >= 0)
