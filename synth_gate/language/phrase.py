"""The language that a document is being written in, and the fixed phrases that follow it."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

from synth_gate.language.catalogue import LANGUAGES, catalogue
from synth_gate.model.errors import InputError

_LANGUAGE = ContextVar("language", default="en")


def spoken() -> str:
    return _LANGUAGE.get()


@contextmanager
def speaking(language: str) -> Iterator[None]:
    if language not in LANGUAGES:
        raise InputError(f"The language {language!r} is not one of {', '.join(LANGUAGES)}.")
    token = _LANGUAGE.set(language)
    try:
        yield
    finally:
        _LANGUAGE.reset(token)


@dataclass(frozen=True)
class Phrase:
    """Call it with its placeholders' values to get it in the language being spoken."""

    english: str

    def __call__(self, **values: object) -> str:
        known = {} if spoken() == "en" else catalogue(spoken()).phrases
        return known.get(self.english, self.english).format(**values)
