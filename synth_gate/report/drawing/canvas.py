"""What a chart needs from the surface that it is drawn on."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Literal, NamedTuple

from synth_gate.report.drawing.ruler import Ruler
from synth_gate.report.drawing.theme import Rgb, Style

Align = Literal["left", "centre", "right"]
Point = tuple[float, float]


class Box(NamedTuple):
    x: float
    y: float
    width: float
    height: float

    @property
    def right(self) -> float:
        return self.x + self.width

    @property
    def bottom(self) -> float:
        return self.y + self.height

    @property
    def centre(self) -> Point:
        return self.x + self.width / 2, self.y + self.height / 2


class Canvas(ABC):
    """Lengths are millimetres from the top left."""

    type: Ruler

    @abstractmethod
    def text(self, x: float, y: float, text: str, style: Style, align: Align = "left") -> float:
        """Draw one line whose top is at `y`, and return its width."""

    @abstractmethod
    def slanted(self, end: Point, text: str, style: Style, degrees: float) -> None:
        """Draw text that rises towards `end`."""

    @abstractmethod
    def fill(self, box: Box, colour: Rgb, radius: float = 0) -> None: ...

    @abstractmethod
    def area(self, points: Sequence[Point], colour: Rgb) -> None: ...

    @abstractmethod
    def stroke(
        self, points: Sequence[Point], colour: Rgb, width: float = 0.15, dotted: bool = False
    ) -> None: ...

    def lines(self, x: float, y: float, lines: Sequence[str], style: Style, align: Align = "left") -> float:
        """Draw lines from `y` down, and return where they end."""
        for line in lines:
            self.text(x, y, line, style, align)
            y += style.leading
        return y
