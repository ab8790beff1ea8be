"""How wide text is, and where it breaks."""

from abc import ABC, abstractmethod
from bisect import bisect_right
from itertools import accumulate

from synth_gate.report import formats
from synth_gate.report.drawing.theme import Style


class Ruler(ABC):
    @abstractmethod
    def advances(self, text: str, style: Style) -> list[float]:
        """The width of each character."""

    def width(self, text: str, style: Style) -> float:
        return sum(self.advances(formats.visible(text), style))

    def shorten(self, text: str, style: Style, width: float) -> str:
        """Cut the middle, since long names tend to differ at one end."""
        text = formats.visible(text)
        advances = self.advances(text, style)
        if sum(advances) <= width + 1e-6:
            return text
        room = width - self.width("…", style)
        head = _fitting(advances, 0.6 * room)
        tail = _fitting(advances[::-1], room - sum(advances[:head]))
        return f"{text[:head]}…{text[len(text) - tail :]}"

    def wrap(self, text: str, style: Style, width: float, max_lines: int = 12) -> list[str]:
        """Break at spaces, or inside a word that is longer than a line. The last line is shortened."""
        text = formats.visible(text)
        lines: list[str] = []
        advances = self.advances(text, style)
        while len(lines) < max_lines - 1 and (end := max(1, _fitting(advances, width))) < len(text):
            space = text.rfind(" ", 1, end + 1)
            end, resume = (space, space + 1) if space > 0 else (end, end)
            lines.append(text[:end])
            text, advances = text[resume:], advances[resume:]
        return [*lines, self.shorten(text, style, width)] if text else lines


def _fitting(advances: list[float], width: float) -> int:
    return bisect_right(list(accumulate(advances)), width + 1e-6)
