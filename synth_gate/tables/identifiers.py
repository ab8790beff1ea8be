"""Recognise e-mail addresses and phone, card and account numbers."""

import polars as pl

EMAIL = r"[\w.%+-]*\w@\w[\w-]*(?:\.[\w-]+)*\.\p{L}{2,}"
IBAN = r"\b[a-zA-Z]{2}\d{2}(?: ?[a-zA-Z\d]{4})(?: ?\d{4}){1,6}(?: ?\d{1,3})?\b"
# Groups that only phones, cards and accounts have. Lists of sizes or measures (34-28-36) do not fit.
LONG_NUMBER = (
    r"\+\d(?:[ .()-]{0,2}\d){7,14}\b"
    r"|\(\d{2,4}\)[ .-]?\d{3,4}[ .-]?\d{3,4}\b"
    r"|\b\d{3}-\d{2}-\d{4}\b"
    r"|\b\d{3,5}[ .-]\d{3,6}(?:[ .-]\d{3,5}){1,3}\b"
    r"|\b0\d{2,4}[ -]\d{6,8}\b"
    r"|\b0\d(?:[ .-]\d\d){4}\b"
    r"|\b\d{9,19}\b"
)
IDENTIFIER = f"{EMAIL}|{IBAN}|{LONG_NUMBER}"


def find_identifiers(text: pl.Series) -> pl.Series:
    """Per cell, the list of distinct identifiers in it, in lower case and with numbers as bare digits."""
    found = pl.element()
    bare = pl.when(found.str.contains("@")).then(found).otherwise(found.str.replace_all(r"\W", ""))
    return text.str.to_lowercase().str.extract_all(IDENTIFIER).list.eval(bare).list.unique()


def is_identifier(text: pl.Series) -> pl.Series:
    return text.str.strip_chars().str.contains(f"^(?:{IDENTIFIER})$")
