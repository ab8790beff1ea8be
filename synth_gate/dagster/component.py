"""`build_gate` for a `defs.yaml`."""

from pathlib import Path
from typing import Annotated, Any

import dagster as dg
from upath import UPath

from synth_gate.dagster.factory import build_gate
from synth_gate.dagster.sources import Loader
from synth_gate.synthesis.loading import import_object
from synth_gate.tables.read import Query


class SourceModel(dg.Model):
    """Exactly one of `path`, `asset`, `query` (with `uri`), `loader` and `tables`."""

    path: str | None = None
    asset: str | None = None
    uri: str | None = None
    query: str | None = None
    loader: str | None = None
    deps: list[str] = []
    resource_keys: list[str] = []
    tables: dict[str, "SourceModel"] | None = None

    def model_post_init(self, context: Any) -> None:
        given = [self.path, self.asset, self.query, self.loader, self.tables]
        if sum(part is not None for part in given) != 1 or (self.uri is None) != (self.query is None):
            raise ValueError("a source has exactly one of path, asset, query with uri, loader and tables")

    def source(self, root: Path) -> Any:
        if self.tables is not None:
            return {name: table.source(root) for name, table in self.tables.items()}
        if self.path is not None:
            return _located(self.path, root)
        if self.asset is not None:
            return dg.AssetKey.from_user_string(self.asset)
        deps = [dg.AssetKey.from_user_string(dep) for dep in self.deps]
        if self.loader is not None:
            return Loader(import_object(self.loader), deps, self.resource_keys)
        return Loader(lambda context: Query(self.uri or "", self.query or ""), deps)


# A Python object, which `defs.yaml` gives as a template such as "{{ automation_condition.eager() }}".
Template = Annotated[Any, dg.Resolver.default(model_field_type=str | None)]
Source = Annotated[SourceModel | None, dg.Resolver.passthrough()]


class SynthGateComponent(dg.Component, dg.Model, dg.Resolvable):
    """A quality gate for synthetic data: only a table that passed becomes the asset `approved`.

    The attributes are the arguments of `synth_gate.dagster.build_gate`. Relative paths start at the project's
    root. `run_config` and `on_exhausted` are import paths of the form package.module:function.
    """

    name: str
    real: Source
    out: str
    synthetic: Source = None
    control: Source = None
    config: str | dict[str, Any] | None = None
    tables: list[str] | None = None
    seed: int = 0
    store: str | None = None
    html: bool = False
    language: str = "en"
    hold_out: bool = False
    run_config: str | None = None
    generator_assets: list[str] = []
    on_exhausted: str | None = None
    cron_schedule: str | None = None
    execution_timezone: str | None = None
    watch_files: bool = True
    sensor_interval: int = 15
    key_prefix: list[str] = []
    group_name: str | None = None
    owners: list[str] = []
    tags: dict[str, str] = {}
    op_tags: dict[str, str] = {}
    pool: str | None = None
    partitions_def: Template = None
    automation_condition: Template = None
    retry_policy: Template = None

    def build_defs(self, context: dg.ComponentLoadContext) -> dg.Definitions:
        root = context.project_root
        options = {name: value for name, value in self if value is not None}
        for name, value in options.items():
            if isinstance(value, SourceModel):
                options[name] = value.source(root)
            elif name in ("out", "store", "config") and isinstance(value, str):
                options[name] = _located(value, root)
            elif name in ("run_config", "on_exhausted"):
                options[name] = import_object(value)
        options["generator_assets"] = [dg.AssetKey.from_user_string(key) for key in self.generator_assets]
        return build_gate(**options)


def _located(path: str, root: Path) -> str:
    return path if UPath(path).protocol else str(root / path)
