"""Give categories, keys and texts one spelling, whichever program wrote them."""

import re
from functools import partial

import polars as pl

from synth_gate.io.text import CELL, WRITER_MARKS, apply, as_text, is_text, plain_spelling
from synth_gate.tables.cells.numbers import as_numbers

_UNTIDY = r"^\s|\s$|\r|[^\x00-\x7f]"
# In exactly this spelling, no key, name or sentence is meant.
_NULLS = ["NULL", "null", "\\N", "nan", "NaN", "<NA>", "#N/A"]
_WHOLE = r"^-?\d+(\.0+)?$"
_GROUPED = r"^[1-9]\d{0,2}(,\d{3})+$"
_FLAG = r"^(?i:true|false)$"
_FEW = 200
_PLAIN = re.compile(r"(?!.*\.0+$)[!-~]([ -~]*[!-~])?")
_IS_MARK = CELL.str.to_lowercase().is_in(WRITER_MARKS)


def _tidy(text: pl.Series) -> pl.Series:
    """Without outer spaces, with one kind of line end and of space, and with accents composed."""
    if not text.str.contains(_UNTIDY).any():
        return text
    text = text.str.strip_chars().str.replace_all(r"\r\n?", "\n").str.replace_all(r"[\xa0\u202f]", " ")
    return as_text(text.str.normalize("NFC"))


def as_strings(cells: pl.Series) -> pl.Series:
    """Keys, texts and sensitive values. Whole numbers are spelt as a join needs them: 7.0 is 7."""
    if cells.dtype.is_integer():
        return cells.cast(pl.String)
    text = _tidy(as_text(cells))
    if text.str.contains(r"\.0+$").any():
        text = text.str.replace(r"^(-?\d+)\.0+$", "${1}")
    if text.head(_FEW).str.contains(r",00?$").any() and text.str.contains(r"^-?\d+(,00?)?$").all():
        text = text.str.replace(r",00?$", "")
    if text.head(_FEW).str.contains(_GROUPED).any() and text.str.contains(rf"{_GROUPED}|^\d{{1,3}}$").all():
        text = text.str.replace_all(",", "", literal=True)
    is_null = text.is_in(_NULLS)
    if (text == "NA").any() and text.filter(~is_null & (text != "NA")).str.contains(r"\d").all():
        is_null |= text == "NA"
    return apply(text, pl.when(~is_null).then(CELL)) if is_null.any() else text


def as_labels(cells: pl.Series, known: pl.Series | None = None) -> tuple[pl.Series, pl.Series, bool]:
    """The categories, the distinct ones among them with null, and whether any took a `known` spelling.

    `known` is the real table's distinct labels. Those stay as they are.
    """
    text = cells.cast(pl.String) if is_text(cells) or cells.dtype.is_integer() else as_text(cells)
    distinct = text.unique()
    # Most columns end here, and on a wide table a few calls per column are the whole cost.
    if known is None and len(distinct) <= _FEW and all(map(_is_plain, distinct.to_list())):
        return text, distinct, False
    if known is not None and len(known) <= _FEW and set(distinct.head(_FEW + 1)) <= set(known):
        return text, distinct, False
    labels = tidied = _labels(distinct)
    if known is not None:
        tidied = distinct.zip_with(distinct.is_in(known.implode(), nulls_equal=True), tidied)
        labels = _respell(tidied, known)
    if not labels.equals(distinct):
        text = text.replace(distinct, labels)
    return text, labels.unique(), not labels.equals(tidied)


def _is_plain(label: str | None) -> bool:
    return label is None or (
        _PLAIN.fullmatch(label) is not None and label.lower() not in (*WRITER_MARKS, "true", "false")
    )


def _labels(distinct: pl.Series) -> pl.Series:
    """Among nothing but flags or whole numbers, True is true, 1.0 is 1 and NA is null."""
    distinct = _tidy(as_text(distinct))
    values = apply(distinct, pl.when(~_IS_MARK).then(CELL))
    if values.count() and values.str.contains(_WHOLE).all():
        return values.str.replace(r"\.0+$", "")
    if values.count() and values.str.contains(_FLAG).all():
        return values.str.to_lowercase()
    return distinct


def _respell(labels: pl.Series, known: pl.Series) -> pl.Series:
    others = labels.filter(~labels.is_in(known.implode(), nulls_equal=True))
    changes = _same_absence(others, labels, known)
    known, others = known.drop_nulls().sort(), others.drop_nulls()
    # A later form is a closer match, and wins.
    for form in (
        (_folded, partial(_as_amount, decimal_comma=True), _as_amount, plain_spelling, _as_flag)
        if len(others) and len(known)
        else ()
    ):
        spelling = dict(zip(form(known), known, strict=True))
        pairs = zip(others, form(others), strict=True)
        changes |= {other: spelling[same] for other, same in pairs if same is not None and same in spelling}
    return pl.Series([changes.get(label, label) for label in labels], dtype=pl.String) if changes else labels


def _same_absence(others: pl.Series, own: pl.Series, known: pl.Series) -> dict[str | None, str | None]:
    """Where one side writes NA and the other leaves the cell empty, both mean the same."""
    marks = [mark for mark in known.filter(apply(known, _IS_MARK)) if mark not in own]
    if known.has_nulls():
        target = None
    elif len(marks) == 1:
        target = marks[0]
    else:
        return {}
    return dict.fromkeys(others.filter(apply(others, CELL.is_null() | _IS_MARK)), target)


def _folded(text: pl.Series) -> pl.Series:
    return text.str.normalize("NFKC").str.to_lowercase()


def _as_amount(text: pl.Series, decimal_comma: bool = False) -> pl.Series:
    """0,99 and $0.99 are 0.99. Long codes are left alone, since a float would merge them."""
    if not text.str.contains(r"\d").any():
        return text.clear(len(text))
    return apply(as_numbers(text, decimal_comma), pl.when(CELL.abs() < 2**53).then(CELL))


def _as_flag(text: pl.Series) -> pl.Series:
    """PostgreSQL writes t and f."""
    flags = {"t": True, "true": True, "True": True, "f": False, "false": False, "False": False}
    return text.replace_strict(flags, default=None)
