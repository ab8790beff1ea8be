"""Numbers and users' text as every renderer prints them."""

import unicodedata

from synth_gate.model.evaluation import Cell
from synth_gate.report import wording


def number(value: float) -> str:
    """Three significant digits or more, so that a small risk never reads as zero."""
    size = abs(value)
    if size == 0:
        return "0"
    if 100 <= size < 1e12:
        return f"{value:,.0f}"
    return f"{value:.3f}" if 0.1 <= size < 10 else f"{value:#.3g}".removesuffix(".")


def points(value: float | None) -> str:
    return wording.UNMEASURED if value is None else f"{value:.1f}"


def count(value: int) -> str:
    return f"{value:,}"


def span(ends: tuple[float, float]) -> str:
    return wording.RANGE.format(low=number(ends[0]), high=number(ends[1]))


def cell(value: Cell) -> str:
    """Blank for null."""
    if isinstance(value, bool):
        return wording.ANSWERS[value]
    if isinstance(value, int):
        return count(value)
    if isinstance(value, float):
        return number(value)
    return value or ""


def heading(key: str) -> str:
    """A title for a key that has no wording of its own."""
    return key[:1].upper() + key[1:].replace("_", " ")


def code(character: str) -> str:
    return character.encode("unicode_escape").decode("ascii")


def visible(text: str) -> str:
    """One line of inert text: line breaks, control and direction characters become their escape codes."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() or unicodedata.category(c) == "Zs" else code(c) for c in text)
