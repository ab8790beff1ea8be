"""`gate.yaml`."""

import os
from collections.abc import Mapping
from importlib import import_module
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta
from msgspec.structs import asdict, replace

from synth_gate.model.database import DatabaseSchema
from synth_gate.model.errors import InputError
from synth_gate.model.gate import TableThresholds, Thresholds, Waiver
from synth_gate.model.retraining import BUILT_IN, Retention, Retrain
from synth_gate.model.sdv import from_sdv, is_sdv
from synth_gate.model.settings import Settings

Kind = Literal["numeric", "categorical", "date", "text", "sensitive", "key", "ignore"]
# A column, columns whose combinations are the groups, or SQL conditions by name.
Subgroups = str | Annotated[tuple[str, ...], Meta(min_length=1)] | dict[str, str]


# How files are written is usually true of a whole export, so tables take these keys from the top level.
INHERITED = ("day_first", "decimal_comma", "encoding", "separator", "sheet")


class Training(Settings, frozen=True, omit_defaults=False):
    """How the synthesizer was trained. `made_up` names the columns that it did not model, and filled in.

    `epsilon` and `delta` are what a differentially private training spent.
    """

    algorithm: str | None = None
    epochs: int | None = None
    batch_size: int | None = None
    seconds: float | None = None
    gpu: bool | None = None
    made_up: tuple[str, ...] = ()
    epsilon: Annotated[float, Meta(ge=0)] | None = None
    delta: Annotated[float, Meta(ge=0, le=1)] | None = None


class TableConfig(Settings, frozen=True):
    primary_key: tuple[str, ...] | str = ()
    person: tuple[str, ...] | str | None = None
    order: tuple[str, ...] | str | None = None
    quasi_identifiers: tuple[str, ...] = ()
    target: str | None = None
    columns: dict[str, Kind | Literal["public"]] = {}
    rules: dict[str, str] = {}
    subgroups: tuple[Subgroups, ...] | dict[str, str] | str | None = None
    expected_rows: Annotated[int, Meta(ge=1)] | None = None
    day_first: bool | None = None
    decimal_comma: bool | None = None
    encoding: str | None = None
    separator: Annotated[str, Meta(pattern=r"^[\t !#-~]$")] | None = None
    sheet: str | None = None
    public: bool = False
    date_formats: dict[str, Annotated[str, Meta(pattern="%")]] = {}
    ignore_rules: tuple[str, ...] = ()
    gate: TableThresholds = TableThresholds()

    @property
    def key_columns(self) -> tuple[str, ...]:
        return (self.primary_key,) if isinstance(self.primary_key, str) else self.primary_key

    @property
    def person_columns(self) -> tuple[str, ...] | None:
        """Empty for independent rows, and None where it is left to inference."""
        return _columns(self.person, "none")

    @property
    def order_columns(self) -> tuple[str, ...] | None:
        """Empty for the order of the file, and None where it is left to inference."""
        return _columns(self.order, "rows")

    @property
    def subgroup_columns(self) -> list[tuple[str, ...]]:
        named = ((one,) if isinstance(one, str) else one for one in self._subgroups)
        return list(dict.fromkeys(one for one in named if isinstance(one, tuple)))

    @property
    def subgroup_conditions(self) -> dict[str, str]:
        return {name: sql for one in self._subgroups if isinstance(one, dict) for name, sql in one.items()}

    @property
    def _subgroups(self) -> tuple[Subgroups, ...]:
        return (self.subgroups,) if isinstance(self.subgroups, str | dict) else self.subgroups or ()


def _columns(setting: tuple[str, ...] | str | None, word_for_no_column: str) -> tuple[str, ...] | None:
    if isinstance(setting, str):
        return () if setting == word_for_no_column else (setting,)
    return setting and tuple(dict.fromkeys(setting))


class Relationship(Settings, frozen=True):
    """A foreign key: `columns` of `child` hold the `references` of `parent`, by default its primary key."""

    child: str
    columns: Annotated[tuple[str, ...], Meta(min_length=1)]
    parent: str
    references: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if self.references and len(self.references) != len(self.columns):
            raise ValueError("`columns` and `references` must name equally many columns")
        if any(len(set(names)) < len(names) for names in (self.columns, self.references)):
            raise ValueError("a key names one column twice")

    @property
    def label(self) -> str:
        return f"{self.child}.{'+'.join(self.columns)} → {self.parent}"


class _Undeclared(tuple[Relationship, ...]):
    def __reduce__(self) -> str:
        return "UNDECLARED"


# Empty like `relationships: []`, which says that there are none, but leaves them to inference.
UNDECLARED: tuple[Relationship, ...] = _Undeclared()


class Config(TableConfig, frozen=True):
    """The settings of a gate. One table's keys stand at the top level, or under its name in `tables`."""

    tables: dict[str, TableConfig] = {}
    relationships: tuple[Relationship, ...] = UNDECLARED
    gate: Thresholds = Thresholds()
    accept: tuple[Waiver, ...] = ()
    synthesizer: str | None = None
    training: Training | None = None
    sample_size: Annotated[int, Meta(ge=1000)] = 10_000
    fallback_font: str | None = None
    retrain: Retrain = Retrain()
    retention: Retention = Retention()
    # Not written by hand: reading the real data from a database fills it in.
    database: DatabaseSchema | None = None

    def __post_init__(self) -> None:
        if self.tables and self.describes_one_table:
            raise ValueError("a table's keys stand both at the top level and under `tables`")

    @property
    def table(self) -> TableConfig:
        """The settings of a dataset's only table."""
        return self.for_table(next(iter(self.tables), ""))

    def for_table(self, name: str) -> TableConfig:
        table = self.tables.get(name, self.top_level)
        return replace(table, **{key: getattr(self, key) for key in INHERITED if getattr(table, key) is None})

    def without_secrets(self) -> "Config":
        """What a release may show. The options of a user's generator can hold credentials."""
        algorithms = tuple(
            algorithm if algorithm.name in BUILT_IN else replace(algorithm, options={}, private=())
            for algorithm in self.retrain.algorithms
        )
        return replace(self, retrain=replace(self.retrain, algorithms=algorithms))

    @property
    def describes_one_table(self) -> bool:
        """Whether the top level has keys that only make sense for a single table."""
        return replace(self.top_level, **dict.fromkeys(INHERITED)) != TableConfig()

    @property
    def top_level(self) -> TableConfig:
        return TableConfig(
            **{key: getattr(self, key) for key in TableConfig.__struct_fields__ if key != "gate"}
        )

    def thresholds(self, table: str | None = None) -> Thresholds:
        """Those of `table`, or of a dataset's only table: its own, and otherwise the top level's."""
        own = (self.table if table is None else self.for_table(table)).gate
        given = {key: value for key, value in asdict(own).items() if value is not None}
        return replace(self.gate, **given | {"metrics": self.gate.metrics | own.metrics})


ConfigSource = Config | Mapping[str, Any] | str | os.PathLike[str] | None


def load_config(source: ConfigSource) -> Config:
    """A checked config from a YAML file, SDV metadata, a mapping or a `Config`; the defaults for None."""
    name = "The config"
    content: Any = source
    try:
        if isinstance(source, str | os.PathLike):
            name = f"The config {os.fspath(source)}"
            path = Path(source)
            decode = msgspec.json.decode if path.suffix.lower() == ".json" else msgspec.yaml.decode
            content = decode(path.read_bytes())
        elif isinstance(source, Config):
            content = msgspec.to_builtins(source)
        if is_sdv(content):
            content = from_sdv(content)
        config = msgspec.convert({} if content is None else _with_key_lists(_without_blanks(content)), Config)
    except OSError as error:
        raise InputError(f"{name} cannot be read: {error.strerror}.") from None
    except msgspec.DecodeError as error:
        raise InputError(f"{name} is not valid: {' '.join(str(error).split())}.") from None
    gates = [config.gate, *(table.gate for table in config.tables.values())]
    if any(gate.metrics for gate in gates) or any(waiver.metric is not None for waiver in config.accept):
        # Looked up by name, as the metrics lie above this layer and are slow to import.
        for problem in import_module("synth_gate.evaluation.metric_keys").problems(gates, config.accept):
            raise InputError(f"{name} is not valid: {problem}.")
    return config


def _without_blanks(content: Any) -> Any:
    """YAML reads a block whose lines are all commented out as null."""
    if not isinstance(content, Mapping):
        return content
    blocks: dict[str, Any] = {"tables": {}, "columns": {}, "rules": {}, "gate": {}, "relationships": []}
    blocks |= {"ignore_rules": [], "accept": []}
    filled = {key: blocks.get(key) if value is None else value for key, value in content.items()}
    if isinstance(gate := filled.get("gate"), Mapping) and gate.get("metrics") is None:
        filled["gate"] = {**gate, "metrics": {}}
    if isinstance(tables := filled.get("tables"), Mapping):
        filled["tables"] = {name: {} if t is None else _without_blanks(t) for name, t in tables.items()}
    return filled


def _with_key_lists(content: Any) -> Any:
    """A relationship's key of one column may be written without brackets."""
    if not isinstance(content, Mapping) or not isinstance(content.get("relationships"), list | tuple):
        return content
    relationships = [
        {
            **entry,
            **{key: [entry[key]] for key in ("columns", "references") if isinstance(entry.get(key), str)},
        }
        if isinstance(entry, Mapping)
        else entry
        for entry in content["relationships"]
    ]
    return {**content, "relationships": relationships}
