"""The base of every block of `gate.yaml`."""

from msgspec import Struct


class Settings(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """A block of the config. A misspelt key must never pass for a default."""
