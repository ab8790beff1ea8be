"""Fonts: which one draws a character, and in what order and form."""

import unicodedata
from functools import cache, partial
from io import BytesIO
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import cast

from fontTools.ttLib import TTFont  # type: ignore[import-untyped]
from fpdf import FPDF
from fpdf.bidi import BidiParagraph
from fpdf.enums import TextDirection
from fpdf.fonts import TTFFont

from synth_gate.model.errors import InputError
from synth_gate.report import formats
from synth_gate.report.drawing.ruler import Ruler
from synth_gate.report.drawing.theme import MM_PER_POINT, Style

FONTS = Path(__file__).parent.parent / "fonts"
FILES = {"regular": "DejaVuSans.ttf", "bold": "DejaVuSans-Bold.ttf"}


class Typeface(Ruler):
    """DejaVu Sans, then the fallback font, then a character's escape code, so that none prints blank."""

    def __init__(self, pdf: FPDF, fallback_font: str | None) -> None:
        if fallback_font is not None:
            _add_fallback(pdf, fallback_font)
        for family, name in FILES.items():
            pdf.add_font(family, fname=FONTS / name)
        self._fonts = cast(dict[str, TTFFont], pdf.fonts)
        self._glyphs = {bold: cache(partial(self._glyph, bold)) for bold in (False, True)}
        self.lacked_glyphs = False

    def runs(self, text: str, style: Style) -> list[tuple[str, str, float]]:
        """The font family, text and width of each stretch that one font draws, from left to right."""
        glyphs = map(self._glyphs[style.bold], _left_to_right(formats.visible(text)))
        runs = []
        for family, run in groupby(glyphs, key=itemgetter(0)):
            _, shown, advances = zip(*run, strict=True)
            runs.append((family, "".join(shown), sum(advances) * style.size))
        return runs

    def advances(self, text: str, style: Style) -> list[float]:
        size = style.size
        return [glyph[2] * size for glyph in map(self._glyphs[style.bold], text)]

    def _glyph(self, bold: bool, character: str) -> tuple[str, str, float]:
        """The font family, what it draws, and the width of that at one point."""
        own = "bold" if bold else "regular"
        families = (f for f in (own, "regular", "fallback") if f in self._fonts)
        found = next((f for f in families if ord(character) in self._fonts[f].cmap), None)
        family, shown = (found, character) if found else (own, formats.code(character))
        self.lacked_glyphs |= found is None
        return family, shown, sum(self._fonts[family].cw[ord(c)] for c in shown) * MM_PER_POINT / 1000


def _left_to_right(text: str) -> str:
    """Hebrew and Arabic are stored in reading order, and a PDF draws in the order given."""
    if text.isascii() or not any(unicodedata.bidirectional(c) in ("R", "AL") for c in text):
        return text
    from arabic_reshaper import ArabicReshaper  # type: ignore[import-untyped]

    # An Arabic letter's form depends on its neighbours. DejaVu has those forms, and few of the ligatures.
    joined = ArabicReshaper({"delete_harakat": False, "ARABIC LIGATURE ALLAH": False}).reshape(text)
    return BidiParagraph(joined, base_direction=TextDirection.LTR).get_reordered_string()


def _add_fallback(pdf: FPDF, path: str) -> None:
    try:
        # fpdf2 reads a font lazily, and would meet a cut-off file only once the report is drawn.
        font = TTFont(BytesIO(Path(path).read_bytes()), fontNumber=0)
        for tag in font.reader.tables:
            font.getTableData(tag)
        pdf.add_font("fallback", fname=path)
    except OSError as error:
        raise InputError(f"The fallback font {path} cannot be read: {error.strerror}.") from None
    except Exception:  # fontTools has no one error for a damaged file.
        raise InputError(f"The fallback font {path} is not a usable TrueType or OpenType font.") from None
