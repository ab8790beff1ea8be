"""A figure as a small SVG image, drawn like the PDF's and without a browser."""

import unicodedata
from collections.abc import Sequence
from html import escape

from synth_gate.model.figures import Figure
from synth_gate.report import formats
from synth_gate.report.drawing import theme
from synth_gate.report.drawing.canvas import Align, Box, Canvas, Point
from synth_gate.report.drawing.cards import card_of
from synth_gate.report.drawing.ruler import Ruler
from synth_gate.report.drawing.theme import MM_PER_POINT, Rgb, Style, css

MARGIN = 4
PIXELS_PER_MM = 5
ANCHORS: dict[Align, str] = {"left": "start", "centre": "middle", "right": "end"}


class _Estimate(Ruler):
    """The viewer picks the font, so widths are generous guesses."""

    def advances(self, text: str, style: Style) -> list[float]:
        em = style.size * MM_PER_POINT * (1.1 if style.bold else 1)
        return [em * self._share_of_em(character) for character in text]

    @staticmethod
    def _share_of_em(character: str) -> float:
        if character in "mwMW%…" or unicodedata.east_asian_width(character) in "WF":
            return 1.0
        return 0.33 if character in " .,:;'()-fijlrt" else 0.72 if character.isupper() else 0.58


class _Image(Canvas):
    def __init__(self) -> None:
        self.type = _Estimate()
        self.elements: list[str] = []

    def text(self, x: float, y: float, text: str, style: Style, align: Align = "left") -> float:
        size = style.size * MM_PER_POINT
        weight = ' font-weight="bold"' if style.bold else ""
        self.elements.append(
            f'<text x="{x:.2f}" y="{y + 0.75 * style.leading:.2f}" font-size="{size:.2f}"'
            f' fill="{css(style.colour)}" text-anchor="{ANCHORS[align]}"{weight}>'
            f"{escape(formats.visible(text))}</text>"
        )
        return self.type.width(text, style)

    def slanted(self, end: Point, text: str, style: Style, degrees: float) -> None:
        self.elements.append(f'<g transform="rotate({-degrees} {_listed([end])})">')
        self.text(end[0], end[1] - style.leading / 2, text, style, "right")
        self.elements.append("</g>")

    def fill(self, box: Box, colour: Rgb, radius: float = 0) -> None:
        self.elements.append(
            f'<rect x="{box.x:.2f}" y="{box.y:.2f}" width="{box.width:.2f}" height="{box.height:.2f}"'
            f' rx="{radius}" fill="{css(colour)}"/>'
        )

    def area(self, points: Sequence[Point], colour: Rgb) -> None:
        self.elements.append(f'<polygon points="{_listed(points)}" fill="{css(colour)}"/>')

    def stroke(self, points: Sequence[Point], colour: Rgb, width: float = 0.15, dotted: bool = False) -> None:
        dashes = f' stroke-dasharray="{width} {1.6 * width:.2f}"' if dotted else ""
        self.elements.append(
            f'<polyline points="{_listed(points)}" fill="none" stroke="{css(colour)}"'
            f' stroke-width="{width}"{dashes}/>'
        )


def figure_svg(figure: Figure) -> str:
    image = _Image()
    card = card_of(image, figure)
    width, height = card.width + 2 * MARGIN, card.head_height + card.chart_height + 2 * MARGIN
    # Its own background keeps it readable on a dark page.
    image.fill(Box(0, 0, width, height), theme.WHITE, radius=1.5)
    card.draw_head(image, MARGIN, MARGIN)
    card.draw_chart(Box(MARGIN, MARGIN + card.head_height, card.width, card.chart_height))
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width:.2f} {height:.2f}"'
        f' width="{width * PIXELS_PER_MM:.0f}" height="{height * PIXELS_PER_MM:.0f}"'
        f' font-family="Helvetica, Arial, sans-serif">{"".join(image.elements)}</svg>'
    )


def _listed(points: Sequence[Point]) -> str:
    return " ".join(f"{x:.2f},{y:.2f}" for x, y in points)
