"""Choose a section's figures and set them on the page, two abreast where they are narrow."""

from collections.abc import Iterator

from synth_gate.model.figures import Figure
from synth_gate.report import formats, wording
from synth_gate.report.drawing.canvas import Box
from synth_gate.report.drawing.cards import GAP, HALF_WIDTH, Card, card_of
from synth_gate.report.pdf import blocks
from synth_gate.report.pdf.sheet import LEFT, Sheet

MAX_DISTRIBUTIONS = 8


def draw_figures(sheet: Sheet, figures: list[Figure]) -> None:
    distributions = [figure for figure in figures if figure.is_distribution]
    caption = wording.ALL_DISTRIBUTIONS()
    if len(distributions) > MAX_DISTRIBUTIONS:
        caption = wording.WORST_DISTRIBUTIONS(
            shown=MAX_DISTRIBUTIONS, total=formats.count(len(distributions))
        )
    _gallery(sheet, wording.DISTRIBUTIONS(), caption, distributions[:MAX_DISTRIBUTIONS])
    _gallery(sheet, wording.FIGURES(), "", [figure for figure in figures if not figure.is_distribution])


def _gallery(sheet: Sheet, title: str, caption: str, figures: list[Figure]) -> None:
    for position, row in enumerate(_rows([card_of(sheet, figure) for figure in figures])):
        head, chart = max(card.head_height for card in row), max(card.chart_height for card in row)
        if position == 0:
            blocks.subheading(sheet, title, caption, keep=head + chart)
        else:
            sheet.skip(4)
            sheet.reserve(head + chart)
        for column, card in enumerate(row):
            x = LEFT + column * (HALF_WIDTH + GAP)
            card.draw_head(sheet, x, sheet.y)
            card.draw_chart(Box(x, sheet.y + head, card.width, chart))
        sheet.y += head + chart


def _rows(cards: list[Card]) -> Iterator[list[Card]]:
    while cards:
        abreast = 2 if all(card.width == HALF_WIDTH for card in cards[:2]) else 1
        yield cards[:abreast]
        cards = cards[abreast:]
