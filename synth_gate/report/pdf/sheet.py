"""The pages: drawing primitives, and a cursor that runs down them. The only module that draws with fpdf2."""

from collections.abc import Sequence
from datetime import datetime
from functools import cache

from fpdf import FPDF
from fpdf.drawing_primitives import Color, convert_to_device_color
from fpdf.enums import RenderStyle

from synth_gate.report import formats, wording
from synth_gate.report.drawing import theme
from synth_gate.report.drawing.canvas import Align, Box, Canvas, Point
from synth_gate.report.drawing.theme import Rgb, Style
from synth_gate.report.language import current_language
from synth_gate.report.pdf.typeface import Typeface

LEFT, TOP, BOTTOM = 17.0, 17.0, 279.0
WIDTH = theme.FULL_WIDTH
RIGHT = LEFT + WIDTH
FOOTER = 284.0

SHIFTS: dict[Align, float] = {"left": 0, "centre": 0.5, "right": 1}


@cache
def _device(colour: Rgb) -> Color:
    return convert_to_device_color(*colour)


class Sheet(Canvas):
    """Text is placed line by line and never goes through fpdf2's markup, aliases or line breaking."""

    type: Typeface

    def __init__(self, fallback_font: str | None) -> None:
        self._pdf = FPDF(format="A4")
        self._pdf.alias_nb_pages(None)  # type: ignore[arg-type]
        self.type = Typeface(self._pdf, fallback_font)
        self.new_page()

    @property
    def page(self) -> int:
        return self._pdf.page

    def new_page(self) -> None:
        self._pdf.add_page()
        self.y = TOP

    def reserve(self, height: float) -> bool:
        """Turn the page unless `height` fits below the cursor, and say whether it was turned."""
        turned = self.y + height > BOTTOM and self.y > TOP
        if turned:
            self.new_page()
        return turned

    def skip(self, height: float) -> None:
        """Leave a gap, except at the top of a page."""
        if self.y > TOP:
            self.y += height

    def bookmark(self, title: str, level: int = 0) -> None:
        self._pdf.set_y(self.y)
        self._pdf.start_section(formats.visible(title), level)

    def text(self, x: float, y: float, text: str, style: Style, align: Align = "left") -> float:
        runs = self.type.runs(text, style)
        width = sum(run_width for _, _, run_width in runs)
        x -= SHIFTS[align] * width
        self._pdf.set_text_color(_device(style.colour))
        for family, run, run_width in runs:
            if (self._pdf.font_family, self._pdf.font_size_pt) != (family, style.size):
                self._pdf.set_font(family, size=style.size)
            self._pdf.text(x, y + 0.75 * style.leading, run)
            x += run_width
        return width

    def slanted(self, end: Point, text: str, style: Style, degrees: float) -> None:
        with self._pdf.rotation(degrees, *end):
            self.text(end[0], end[1] - style.leading / 2, text, style, "right")

    def fill(self, box: Box, colour: Rgb, radius: float = 0) -> None:
        self._pdf.set_fill_color(_device(colour))
        self._pdf.rect(*box, style=RenderStyle.F, round_corners=radius > 0, corner_radius=radius)

    def area(self, points: Sequence[Point], colour: Rgb) -> None:
        self._pdf.set_fill_color(_device(colour))
        self._pdf.polygon(points, style=RenderStyle.F)

    def stroke(self, points: Sequence[Point], colour: Rgb, width: float = 0.15, dotted: bool = False) -> None:
        self._pdf.set_draw_color(_device(colour))
        self._pdf.set_line_width(width)
        if dotted:
            self._pdf.set_dash_pattern(dash=width, gap=1.6 * width)
        self._pdf.polyline(points)
        if dotted:
            self._pdf.set_dash_pattern()

    def rule(self, y: float, colour: Rgb = theme.RULE, width: float = 0.15) -> None:
        self.stroke([(LEFT, y), (RIGHT, y)], colour, width)

    def finish(self, *, title: str, subject: str, footer: str, created: datetime) -> bytes:
        pdf = self._pdf
        pdf.set_title(formats.visible(title))
        pdf.set_subject(formats.visible(subject))
        pdf.set_creator(wording.PRODUCT)
        pdf.set_creation_date(created)
        pdf.set_lang(current_language())
        footer = self.type.shorten(footer, theme.NOTE, WIDTH - 30)
        # fpdf2 leaves out a text colour that equals the fill, and a font that it thinks is already set.
        pdf.set_fill_color(*theme.WHITE)
        for page in range(1, pdf.pages_count + 1):
            pdf.page, pdf.current_font_is_set_on_page = page, False
            self.text(LEFT, FOOTER, footer, theme.NOTE)
            self.text(RIGHT, FOOTER, wording.PAGE(page=page, pages=pdf.pages_count), theme.NOTE, "right")
        return bytes(pdf.output())
