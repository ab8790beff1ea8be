"""Numbers and users' text as every renderer prints them."""

import unicodedata

from synth_gate.language import localise_digits, spoken, translate
from synth_gate.model.evaluation import Cell
from synth_gate.report import wording


def number(value: float) -> str:
    """Three significant digits or more, so that a small risk never reads as zero."""
    size = abs(value)
    if size == 0:
        return "0"
    if 100 <= size < 1e12:
        return count(round(value))
    return f"{value:.3f}" if 0.1 <= size < 10 else f"{value:#.3g}".removesuffix(".")


def percent(share: float) -> str:
    """Only none reads as 0%, and only all as 100%."""
    digits = next((n for n in range(3, 7) if f"{100 * share:.{n}g}" != "100"), 3)
    return f"{100 * share:.{digits}g}%"


def points(value: float | None) -> str:
    return wording.UNMEASURED() if value is None else f"{value:.1f}"


def count(value: int) -> str:
    return localise_digits(f"{value:,}", spoken())


def span(ends: tuple[float, float]) -> str:
    return wording.RANGE(low=number(ends[0]), high=number(ends[1]))


def cell(value: Cell) -> str:
    """Blank for null."""
    if isinstance(value, bool):
        return wording.ANSWERS[value]()
    if isinstance(value, int):
        return count(value)
    if isinstance(value, float):
        return number(value)
    return value or ""


def heading(key: str) -> str:
    """A title for a key that has no wording of its own."""
    words = translate(key.replace("_", " "), spoken()).replace("dcr", "DCR")
    return words[:1].upper() + words[1:]


def code(character: str) -> str:
    return character.encode("unicode_escape").decode("ascii")


def visible(text: str) -> str:
    """One line of inert text: line breaks, control and direction characters become their escape codes."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() or unicodedata.category(c) == "Zs" else code(c) for c in text)
