"""Give categories, keys and texts one spelling, whichever program wrote them."""

import polars as pl

from synth_gate.tables.cells.numbers import as_numbers
from synth_gate.tables.cells.text import CELL, WRITER_MARKS, apply, as_text, per_distinct, plain_spelling

_UNTIDY = r"^\s|\s$|\r|[^\x00-\x7f]"
# In exactly this spelling, no key, name or sentence is meant.
_NULLS = ["NULL", "null", "\\N", "nan", "NaN", "<NA>", "#N/A"]
_WHOLE = r"^-?\d+(\.0+)?$"
_FLAG = r"^(?i:true|false)$"
_IS_MARK = CELL.str.to_lowercase().is_in(WRITER_MARKS)


def _tidy(text: pl.Series) -> pl.Series:
    """Without outer spaces, with one kind of line end, and with accents composed."""
    if not text.str.contains(_UNTIDY).any():
        return text
    return as_text(text.str.strip_chars().str.replace_all(r"\r\n?", "\n").str.normalize("NFC"))


def as_strings(cells: pl.Series) -> pl.Series:
    """Keys, texts and sensitive values. Whole numbers are spelt as a join needs them: 7.0 is 7."""
    if cells.dtype.is_integer():
        return cells.cast(pl.String)
    text = _tidy(as_text(cells))
    if text.str.contains(r"\.0+$").any():
        text = text.str.replace(r"^(-?\d+)\.0+$", "${1}")
    is_null = text.is_in(_NULLS)
    if (text == "NA").any() and text.filter(~is_null & (text != "NA")).str.contains(r"\d").all():
        is_null |= text == "NA"
    return apply(text, pl.when(~is_null).then(CELL)) if is_null.any() else text


def as_labels(cells: pl.Series, known: pl.Series | None = None) -> pl.Series:
    """Categories. Among nothing but flags or whole numbers, True is true, 1.0 is 1 and NA is null.

    Labels that are `known` from the real table stay as they are.
    """
    if cells.dtype.is_integer() or cells.dtype == pl.Boolean:
        return cells.cast(pl.String)

    def read(distinct: pl.Series) -> pl.Series:
        if known is None:
            return _labels(distinct)
        is_known = distinct.is_in(known.implode())
        return distinct if is_known.all() else distinct.zip_with(is_known, _labels(distinct))

    return per_distinct(as_text(cells), read)


def _labels(distinct: pl.Series) -> pl.Series:
    if len(distinct) <= 10 and all(label.isascii() and label.isdigit() for label in distinct):
        return distinct
    distinct = _tidy(distinct)
    values = apply(distinct, pl.when(~_IS_MARK).then(CELL))
    if values.count() and values.str.contains(_WHOLE).all():
        return values.str.replace(r"\.0+$", "")
    if values.count() and values.str.contains(_FLAG).all():
        return values.str.to_lowercase()
    return distinct


def respell(labels: pl.Series, known: pl.Series) -> pl.Series:
    """`labels` as the real table spells them. `known` is its distinct labels, with null if it has any."""
    own = labels.unique()
    others = own.filter(~own.is_in(known.implode(), nulls_equal=True))
    if others.is_empty():
        return labels
    changes = _same_absence(others, own, known)
    known, others = known.drop_nulls().sort(), others.drop_nulls()
    for form in (_folded, _as_amount, plain_spelling, _as_flag) if len(others) and len(known) else ():
        spelling = dict(zip(form(known), known, strict=True))
        pairs = zip(others, form(others), strict=True)
        changes |= {other: spelling[same] for other, same in pairs if same is not None and same in spelling}
    if not changes:
        return labels
    return labels.replace(
        pl.Series(list(changes), dtype=pl.String), pl.Series(changes.values(), dtype=pl.String)
    )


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


def _as_amount(text: pl.Series) -> pl.Series:
    """0,99 and $0.99 are 0.99. Long codes are left alone, since a float would merge them."""
    return apply(as_numbers(text), pl.when(CELL.abs() < 2**53).then(CELL))


def _as_flag(text: pl.Series) -> pl.Series:
    """PostgreSQL writes t and f."""
    flags = {"t": True, "true": True, "True": True, "f": False, "false": False, "False": False}
    return text.replace_strict(flags, default=None)
