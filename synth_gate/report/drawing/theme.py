"""The report's colours and type. Lengths are millimetres, and font sizes points."""

from typing import NamedTuple

from synth_gate.model.bands import Colour

Rgb = tuple[int, int, int]

WHITE: Rgb = (255, 255, 255)
INK: Rgb = (26, 34, 48)
MUTED: Rgb = (92, 102, 118)
RULE: Rgb = (218, 223, 230)
WASH: Rgb = (244, 246, 249)
ACCENT: Rgb = (30, 84, 168)
NEGATIVE: Rgb = (190, 88, 16)
# Light against dark, so that real and synthetic stay apart in a grey print.
SERIES: list[Rgb] = [(184, 194, 208), ACCENT, NEGATIVE, INK]
STRONG: dict[Colour, Rgb] = {
    "green": (20, 116, 70),
    "amber": (150, 92, 0),
    "red": (182, 36, 40),
    "grey": MUTED,
}
TINT: dict[Colour, Rgb] = {
    "green": (226, 244, 233),
    "amber": (254, 241, 210),
    "red": (252, 231, 230),
    "grey": (236, 239, 243),
}

MM_PER_POINT = 25.4 / 72
FULL_WIDTH = 176.0


class Style(NamedTuple):
    size: float
    bold: bool = False
    colour: Rgb = INK

    @property
    def leading(self) -> float:
        """The height of a line."""
        return 1.4 * self.size * MM_PER_POINT

    def coloured(self, colour: Rgb) -> "Style":
        return self._replace(colour=colour)


TITLE = Style(20, bold=True)
HEADING = Style(15, bold=True)
SUBHEADING = Style(10.5, bold=True)
LEAD = Style(9.5)
BODY = Style(8.5)
LABEL = Style(8.5, bold=True)
CELL = Style(7.5)
NOTE = Style(7, colour=MUTED)
COLUMN_HEAD = Style(6.8, bold=True, colour=MUTED)
TICK = Style(6, colour=MUTED)


def css(colour: Rgb) -> str:
    return f"#{bytes(colour).hex()}"
