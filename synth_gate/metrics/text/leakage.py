"""Real sensitive values that turn up in the synthetic table."""

from typing import NamedTuple

import polars as pl

from synth_gate.metrics.chance import beyond_chance
from synth_gate.metrics.comparison import Comparison
from synth_gate.metrics.definition import Definition
from synth_gate.metrics.recurrence import replayed_strings, tally, words
from synth_gate.model.bands import lower
from synth_gate.model.evaluation import Metric
from synth_gate.tables.identifiers import find_identifiers
from synth_gate.tables.kinds import RARE_BELOW, Column

SENSITIVE_LEAKAGE = Definition(
    key="sensitive_leakage",
    score="privacy",
    label="Sensitive leakage",
    description="Share of real sensitive values that appear in the synthetic table. One is enough to block.",
    formula="Sensitive values are those of `sensitive` columns, the e-mail addresses and phone, card and "
    "account numbers in real text, and e-mail addresses in any other column, when fewer than 5 real rows "
    "hold them. They are matched as whole words in any letter case. The value is the largest share that one "
    "synthetic column gives away. A column that is sensitive only by inference counts replay beyond chance.",
    scale=lower(excellent=0, critical=1),
    weight=2,
    caps="poor",
)


class Leaks(NamedTuple):
    """The share of sensitive values recovered from each synthetic column, and how many there are."""

    by_column: dict[str, float]
    sensitive_values: int


def metric(leaks: Leaks) -> Metric:
    if not leaks.sensitive_values:
        return SENSITIVE_LEAKAGE.not_applicable("The real table holds no sensitive value.")
    leaking = {name: share for name, share in leaks.by_column.items() if share}
    return SENSITIVE_LEAKAGE.measured(
        max(leaking.values(), default=0.0),
        columns=sorted(leaking, key=lambda name: -leaking[name]),
        detail={"sensitive_values": leaks.sensitive_values, "columns": leaking},
    )


def find_leaks(comparison: Comparison) -> Leaks:
    real, synthetic = comparison.real_table.frame, comparison.synthetic_table
    private = [column for column in comparison.all_columns if not column.public]
    strings = {cells.name: cells for cells in synthetic.frame if cells.dtype == pl.String} | synthetic.misfits
    prose = [column.name for column in comparison.columns if column.kind in ("text", "ignore")]
    sensitive = [column for column in private if column.kind == "sensitive"]

    identifiers = _rare_identifiers(real, private)
    phrases = {column.name: _rare(words(real[column.name])) for column in sensitive}
    total = len(identifiers) + sum(len(values) for values in phrases.values())
    found = dict.fromkeys(strings, 0)
    if len(identifiers):
        keys = {column.name for column in comparison.columns if column.kind == "key"}
        for name, cells in strings.items():
            offered = find_identifiers(cells.unique()).explode(empty_as_null=False).drop_nulls().unique()
            # A counter can run through any number, so in a key only an address is a leak.
            offered = offered.filter(offered.str.contains("@")) if name in keys else offered
            found[name] += int(offered.is_in(identifiers.implode()).sum())
    for column in sensitive:
        for name in prose:
            found[name] += _mentions(comparison, column, phrases[column.name], name)
    shares = {name: min(1.0, count / max(1, total)) for name, count in found.items()}
    for column in sensitive:
        if column.name in strings:
            replayed = _replay(real[column.name], strings[column.name], column)
            shares[column.name] = max(shares[column.name], replayed)
    return Leaks(shares, max(total, int(any(shares.values()))))


def _rare(values: pl.Series) -> pl.Series:
    counted = values.drop_nulls().to_frame("value").group_by("value").len()
    return counted.filter(pl.col("len") < RARE_BELOW, pl.col("value") != "")["value"]


def _rare_identifiers(real: pl.DataFrame, columns: list[Column]) -> pl.Series:
    found = [pl.Series(dtype=pl.String)]
    for column in columns:
        cells = real[column.name]
        if cells.dtype != pl.String:
            continue
        any_identifier = column.kind == "text" or (column.kind == "sensitive" and column.declared)
        if not any_identifier:
            cells = cells.filter(cells.str.contains("@", literal=True))
        if len(cells):
            values = _rare(find_identifiers(cells).explode(empty_as_null=False))
            found.append(values if any_identifier else values.filter(values.str.contains("@")))
    return pl.concat(found).unique()


def _replay(real: pl.Series, synthetic: pl.Series, column: Column) -> float:
    """The share of a sensitive column's values that stand in the same synthetic column."""
    if not column.declared:
        excess, distinct = replayed_strings(real, synthetic, column.kind)
        return excess / max(1, distinct)
    rare = tally(real).filter(pl.col("rows") < RARE_BELOW)["value"]
    return float(rare.is_in(tally(synthetic)["value"].implode()).sum()) / max(1, len(rare))


def _mentions(comparison: Comparison, column: Column, phrases: pl.Series, text_column: str) -> int:
    """How many of a sensitive column's values stand in a synthetic text."""
    # Addresses are matched whole elsewhere; as words, one can be the tail of another.
    real = comparison.real_table.frame
    addresses = words(real[column.name].filter(real[column.name].str.contains("@", literal=True)))
    phrases = phrases.filter(~phrases.is_in(addresses.implode()))
    if phrases.is_empty():
        return 0
    hits = _find(comparison.synthetic_table.frame[text_column].unique(), phrases)["phrase"].n_unique()
    if column.declared or not hits:
        return hits
    # Film titles turn up in any text. Their mentions in other real rows' texts show how often.
    mentions = _find(real[text_column], phrases)
    elsewhere = mentions.filter(mentions["phrase"].ne_missing(words(real[column.name])[mentions["row"]]))
    return hits if beyond_chance(hits, elsewhere["phrase"].n_unique(), comparison.size_ratio) else 0


def _find(texts: pl.Series, phrases: pl.Series) -> pl.DataFrame:
    """Each `row` and `phrase` where the phrase stands as whole words, in one pass over the texts."""
    padded = (" " + words(texts) + " ").alias("phrase")
    matches = padded.str.extract_many((" " + phrases + " ").implode(), overlapping=True)
    found = matches.to_frame().with_row_index("row").explode("phrase", empty_as_null=False).drop_nulls()
    return found.with_columns(pl.col("phrase").str.strip_chars())
