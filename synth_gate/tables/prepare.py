"""Read and check the inputs of one evaluation: the real side first, then the synthetic table against it."""

from dataclasses import dataclass

from synth_gate.model.config import TableConfig
from synth_gate.model.errors import InputError
from synth_gate.tables.conform import Conformed, conform
from synth_gate.tables.kinds import MEASURED, Column, infer_columns
from synth_gate.tables.read import RawTable, Source, read_table

# With fewer rows, a whole copy cannot be told from chance reliably.
MIN_ROWS = 50
MIN_CONTROL_ROWS = 10


@dataclass(frozen=True)
class RealSide:
    """The training rows, the control rows, and what their columns are."""

    config: TableConfig
    columns: list[Column]
    training: Conformed
    control: Conformed | None


def prepare_real(real: Source, control: Source | None, config: TableConfig) -> RealSide:
    raw = _with_enough_rows(read_table(real, "real"), MIN_ROWS)
    columns = infer_columns(raw, config)
    training = conform(raw, columns, config.day_first)
    _check_kinds(training, columns, config)
    if control is None:
        return RealSide(config, columns, training, None)
    raw_control = _with_enough_rows(read_table(control, "control"), MIN_CONTROL_ROWS)
    held_out = conform(raw_control, columns, config.day_first, training)
    for column in columns:
        if column.kind in MEASURED and column.name in held_out.missing:
            raise InputError(f"{held_out.name} lacks the column {column.name!r}, which the real table has.")
    return RealSide(config, columns, training, held_out)


def prepare_synthetic(synthetic: Source, real: RealSide) -> Conformed:
    raw = read_table(synthetic, "synthetic")
    table = conform(raw, real.columns, real.config.day_first, real.training)
    if table.frame.width == 0:
        raise InputError(f"{table.name} has no column in common with the real table.")
    if not any(column.kind in MEASURED and column.name in table.frame.columns for column in real.columns):
        raise InputError(f"{table.name} has no number, date or category in common with the real table.")
    _with_enough_rows(raw, MIN_ROWS)
    return table


def _with_enough_rows(table: RawTable, minimum: int) -> RawTable:
    if (rows := table.frame.height) < minimum:
        raise InputError(
            f"{table.name} has too few rows to test privacy: {rows}, where {minimum} are needed."
        )
    return table


def _check_kinds(real: Conformed, columns: list[Column], config: TableConfig) -> None:
    for column in columns:
        if column.name in real.misfits and not real.frame[column.name].count():
            raise InputError(
                f"{real.name} has no cell in column {column.name!r} that reads as {column.kind}; "
                "declare another kind under `columns` in the config."
            )
        if column.name == config.target and column.kind not in ("numeric", "categorical"):
            raise InputError(
                f"{real.name} has the target {column.name!r} as a {column.kind} column, "
                "and a target must be numeric or categorical."
            )
    if not any(column.kind in MEASURED for column in columns):
        raise InputError(
            f"{real.name} has only keys, text and sensitive values, so nothing can be measured; "
            "declare its numeric, date and categorical columns in the config."
        )
