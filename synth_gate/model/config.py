"""`gate.yaml`."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta

from synth_gate.model.bands import SCORE_FLOORS, ScoreBand
from synth_gate.model.errors import InputError
from synth_gate.model.retraining import Retrain
from synth_gate.model.settings import Settings

Kind = Literal["numeric", "categorical", "date", "text", "sensitive", "key", "ignore"]
Threshold = ScoreBand | Annotated[float, Meta(ge=0, lt=100)]


class Thresholds(Settings, frozen=True):
    """Per score, the lowest band that passes or the number to exceed."""

    privacy: Threshold = "fair"
    quality: Threshold = "fair"
    utility: Threshold = "fair"
    referential_integrity: Threshold = "fair"

    def to_exceed(self, score: str) -> float:
        threshold: ScoreBand | float = getattr(self, score)
        return float(SCORE_FLOORS[threshold] if isinstance(threshold, str) else threshold)


class Training(Settings, frozen=True, omit_defaults=False):
    """How the synthesizer was trained."""

    algorithm: str | None = None
    epochs: int | None = None
    batch_size: int | None = None
    seconds: float | None = None
    gpu: bool | None = None


class TableConfig(Settings, frozen=True):
    primary_key: tuple[str, ...] | str = ()
    target: str | None = None
    columns: dict[str, Kind | Literal["public"]] = {}
    rules: dict[str, str] = {}
    day_first: bool | None = None
    decimal_comma: bool | None = None
    encoding: str | None = None
    separator: Annotated[str, Meta(pattern=r"^[\t !#-~]$")] | None = None
    sheet: str | None = None

    @property
    def key_columns(self) -> tuple[str, ...]:
        return (self.primary_key,) if isinstance(self.primary_key, str) else self.primary_key


class Config(TableConfig, frozen=True):
    """The settings of a gate. One table's keys stand at the top level, or under its name in `tables`."""

    tables: dict[str, TableConfig] = {}
    gate: Thresholds = Thresholds()
    synthesizer: str | None = None
    training: Training | None = None
    sample_size: Annotated[int, Meta(ge=1000)] = 10_000
    fallback_font: str | None = None
    retrain: Retrain = Retrain()

    def __post_init__(self) -> None:
        if len(self.tables) > 1:
            raise ValueError("`tables` names several tables, and a gate judges one")
        if self.tables and self._top_level() != TableConfig():
            raise ValueError("a table's keys stand both at the top level and under `tables`")

    @property
    def table(self) -> TableConfig:
        return next(iter(self.tables.values()), self._top_level())

    def _top_level(self) -> TableConfig:
        return TableConfig(*(getattr(self, field) for field in TableConfig.__struct_fields__))


ConfigSource = Config | Mapping[str, Any] | str | os.PathLike[str] | None


def load_config(source: ConfigSource) -> Config:
    """A checked config from a YAML file, a mapping or a `Config`; the defaults for None."""
    name = "The config"
    content: Any = source
    try:
        if isinstance(source, str | os.PathLike):
            name = f"The config {os.fspath(source)}"
            content = msgspec.yaml.decode(Path(source).read_bytes())
        elif isinstance(source, Config):
            content = msgspec.to_builtins(source)
        return msgspec.convert({} if content is None else content, Config)
    except OSError as error:
        raise InputError(f"{name} cannot be read: {error.strerror}.") from None
    except msgspec.DecodeError as error:
        raise InputError(f"{name} is not valid: {' '.join(str(error).split())}.") from None
