"""Fresh rows, in each setting in which they must pass."""

import numpy as np
from numpy.random import Generator

from synth_gate.drills.trial import CannotPlantError, Frames, Planted, RealInput, TrialData
from synth_gate.model.config import Config, TableConfig

MOST_COPIES = 4


def with_control(trial: TrialData, rng: Generator) -> Planted:
    return Planted(trial.fresh)


def without_control(trial: TrialData, rng: Generator) -> Planted:
    return Planted(trial.fresh, trial.real_input._replace(control=None))


def undeclared(trial: TrialData, rng: Generator) -> Planted:
    """The gate has to infer kinds, people and relationships from the training rows."""
    tables = {name: TableConfig(public=table.public) for name, table in trial.real.config.tables.items()}
    return Planted(trial.fresh, trial.real_input._replace(config=Config(tables=tables)))


def doubled(trial: TrialData, rng: Generator) -> Planted:
    return _with_copies(trial, (2, 2), (2, 2), rng)


def real_repeated(trial: TrialData, rng: Generator) -> Planted:
    return _with_copies(trial, (1, MOST_COPIES), (1, 1), rng)


def _with_copies(trial: TrialData, real: tuple[int, int], fresh: tuple[int, int], rng: Generator) -> Planted:
    """Each row stands between the fewest and the most times that its side is given."""
    if len(trial.training) > 1 or trial.real.config.table.key_columns:
        raise CannotPlantError("It is planted in single tables without a primary key only.")

    def repeated(frames: Frames, copies: tuple[int, int]) -> Frames:
        rows = np.arange(frames[trial.table].height)
        return {
            trial.table: frames[trial.table][rows.repeat(rng.integers(*copies, len(rows), endpoint=True))]
        }

    training, control, config = trial.real_input
    sides = RealInput(repeated(training, real), control and repeated(control, real), config)
    return Planted(repeated(trial.fresh, fresh), sides)
