"""Choose a section's figures and set them on the page, two abreast where they are narrow."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from synth_gate.model.figures import Bars, Figure, HeatMaps, Histogram, Timeline
from synth_gate.report import formats, phrases, wording
from synth_gate.report.pdf import bars, blocks, heat_maps, steps, theme
from synth_gate.report.pdf.sheet import LEFT, WIDTH, Box, Sheet

MAX_DISTRIBUTIONS = 8
GAP = 9.0
HALF = (WIDTH - GAP) / 2
# A timeline with more periods needs the whole width.
NARROW_PERIODS = 60


@dataclass(frozen=True)
class Card:
    title: str
    caption: list[str]
    width: float
    chart_height: float
    draw: Callable[[Box], object]

    @property
    def head_height(self) -> float:
        return theme.LABEL.leading + len(self.caption) * theme.NOTE.leading + 1.5


def draw_figures(sheet: Sheet, figures: list[Figure]) -> None:
    distributions = [figure for figure in figures if _is_distribution(figure)]
    caption = wording.ALL_DISTRIBUTIONS
    if len(distributions) > MAX_DISTRIBUTIONS:
        total = formats.count(len(distributions))
        caption = wording.WORST_DISTRIBUTIONS.format(shown=MAX_DISTRIBUTIONS, total=total)
    _gallery(sheet, wording.DISTRIBUTIONS, caption, distributions[:MAX_DISTRIBUTIONS])
    _gallery(sheet, wording.FIGURES, "", [figure for figure in figures if not _is_distribution(figure)])


def _is_distribution(figure: Figure) -> bool:
    return figure.id.removeprefix(f"{figure.table}__").startswith("dist_")


def _gallery(sheet: Sheet, title: str, caption: str, figures: list[Figure]) -> None:
    for position, row in enumerate(_rows([_card(sheet, figure) for figure in figures])):
        head, chart = max(card.head_height for card in row), max(card.chart_height for card in row)
        if position == 0:
            blocks.subheading(sheet, title, caption, keep=head + chart)
        else:
            sheet.skip(4)
            sheet.reserve(head + chart)
        for column, card in enumerate(row):
            x = LEFT + column * (HALF + GAP)
            sheet.text(x, sheet.y, card.title, theme.LABEL)
            sheet.lines(x, sheet.y + theme.LABEL.leading, card.caption, theme.NOTE)
            card.draw(Box(x, sheet.y + head, card.width, chart))
        sheet.y += head + chart


def _rows(cards: list[Card]) -> Iterator[list[Card]]:
    while cards:
        abreast = 2 if all(card.width == HALF for card in cards[:2]) else 1
        yield cards[:abreast]
        cards = cards[abreast:]


def _card(sheet: Sheet, figure: Figure) -> Card:
    width, height, draw = _chart(sheet, figure.data)
    title = sheet.type.shorten(phrases.qualified(figure.title, figure.table), theme.LABEL, width)
    return Card(title, sheet.type.wrap(figure.caption, theme.NOTE, width, 6), width, height, draw)


def _chart(
    sheet: Sheet, data: Histogram | Bars | Timeline | HeatMaps
) -> tuple[float, float, Callable[[Box], object]]:
    """A chart's width, its least height, and how to draw it."""
    match data:
        case Histogram(edges=[_, _, *_], series=[_, *_]):
            return HALF, steps.histogram_height(data), lambda box: steps.draw_histogram(sheet, box, data)
        case Bars(labels=[_, *_], series=[_, *_]):
            return HALF, bars.bars_height(data), lambda box: bars.draw_bars(sheet, box, data)
        case Timeline(starts=[_, *_], series=[_, *_]):
            width = HALF if len(data.starts) <= NARROW_PERIODS else WIDTH
            return width, steps.HEIGHT, lambda box: steps.draw_timeline(sheet, box, data)
        case HeatMaps(rows=[_, *_], columns=[_, *_], panels=[_, *_]):
            height = heat_maps.lay_out(sheet, data).height
            return WIDTH, height, lambda box: heat_maps.draw_heat_maps(sheet, box, data)
    return HALF, theme.NOTE.leading, lambda box: sheet.text(box.x, box.y, wording.NO_DATA, theme.NOTE)
