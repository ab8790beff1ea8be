"""The base of every block of `gate.yaml`."""

import hashlib
from typing import Any

import msgspec
from msgspec import Struct


class Settings(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """A block of the config. A misspelt key must never pass for a default."""


def digest_of(settings: Any) -> str:
    """The SHA-256 of settings, the same whether a default was written out or not."""
    return hashlib.sha256(msgspec.json.encode(_without_defaults(settings), order="sorted")).hexdigest()


def _without_defaults(value: Any) -> Any:
    # msgspec itself knows a default by identity, which a file or a pickle does not keep.
    if isinstance(value, Struct):
        changed = (f.name for f in msgspec.structs.fields(value) if getattr(value, f.name) != _default(f))
        return {name: _without_defaults(getattr(value, name)) for name in changed}
    if isinstance(value, dict):
        return {str(key): _without_defaults(item) for key, item in value.items()}
    return [_without_defaults(item) for item in value] if isinstance(value, list | tuple) else value


def _default(field: msgspec.structs.FieldInfo) -> Any:
    return field.default_factory() if callable(field.default_factory) else field.default
