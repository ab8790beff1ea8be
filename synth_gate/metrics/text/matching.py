"""Find many phrases in many texts, in one pass over the texts."""

import polars as pl

# Bounds on the memory of the search automaton and of the texts that it reads.
PHRASES_AT_ONCE = 500_000
TEXTS_AT_ONCE = 250_000


def find_phrases(texts: pl.Series, phrases: pl.Series) -> pl.DataFrame:
    """Each `row` and distinct `phrase` that stands in it as whole words. Both are spelt by `words`."""
    found = [pl.DataFrame(schema={"row": pl.UInt32, "phrase": pl.String})]
    for first in range(0, len(phrases), PHRASES_AT_ONCE):
        patterns = (" " + phrases.slice(first, PHRASES_AT_ONCE) + " ").implode()
        for start in range(0, len(texts), TEXTS_AT_ONCE):
            padded = (" " + texts.slice(start, TEXTS_AT_ONCE) + " ").rechunk()
            matches = padded.str.extract_many(patterns, overlapping=True).to_frame("phrase")
            pairs = matches.with_row_index("row", start).explode("phrase", empty_as_null=False)
            found.append(pairs.drop_nulls().unique().with_columns(pl.col("phrase").str.strip_chars()))
    return pl.concat(found)
