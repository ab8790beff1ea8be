"""Orphans and duplicate keys, counted on every row."""

from collections.abc import Iterator

import numpy as np

from synth_gate.metrics.comparisons import Comparisons
from synth_gate.metrics.definition import Definition
from synth_gate.metrics.row_finders import Rows, finds_rows
from synth_gate.model.bands import lower
from synth_gate.model.config import Relationship
from synth_gate.model.evaluation import Finding, Metric, Reason
from synth_gate.model.messages import message
from synth_gate.stats.intervals import share_error, z_score
from synth_gate.tables.keys import NULL_KEY, ORPHAN

ORPHAN_RATE = Definition(
    key="orphan_rate",
    score="referential_integrity",
    label="Orphan rate",
    description="Does every key point at a row that exists? This is the share of rows that refer to a "
    "missing row of another table, in the worst relationship.",
    reading="A table that refers to another is the child, the other is its parent, and a child row without a "
    "parent is an orphan. A value of 0.04 means that 4 in 100 orders name a customer who does not exist, so "
    "a join would lose them. Only 0 is green, because a database refuses even one orphan.",
    remedy="Generate the parent table first, and take each child's key from the parents that were generated. "
    "If every row is an orphan, check that the parent table is there and that both keys are written in the "
    "same way. If the gate inferred a relationship that does not exist, list the true ones under "
    "`relationships` in the config.",
    formula="The value is the number of child rows whose key is in no parent row, divided by the number of "
    "child rows. A key that holds a null refers to nothing, so it is no orphan. If the real data (training "
    "and control together) has orphans too, only the excess over its share counts, and an excess that chance "
    "explains counts as 0.",
    scale=lower(excellent=0, poor=0.01, critical=1),
    weight=3,
    caps="poor",
    summary="worst",
    every_table=False,
)
DUPLICATE_KEYS = Definition(
    key="duplicate_keys",
    score="referential_integrity",
    label="Duplicate keys",
    description="Does each row have a key of its own? This is the share of rows whose key is empty or "
    "repeats that of another row, in the worst table.",
    reading="A value of 0.02 means that 20 of 1,000 customers have no id, or the id of an earlier customer. "
    "A join would then count their orders twice or lose them, so any value above 0 is red.",
    remedy="Number the rows after they are generated, and do not let the generator learn the key as if it "
    "were data. If the table was made in batches, check that the numbering does not start again in each "
    "batch.",
    formula="The value is the number of rows whose key holds a null or equals that of an earlier row, "
    "divided by the number of rows. It is measured for the primary key and for any other key that children "
    "refer to, and the worst counts. If the real table has such rows too, only the excess over its share "
    "counts, and an excess that chance explains counts as 0.",
    scale=lower(excellent=0, critical=1),
    weight=2,
    caps="poor",
    summary="worst",
    every_table=False,
)

# Orphans of one lost parent come together. The limit keeps one placeholder key from excusing any number.
MOST_TOGETHER = 10


def excess_faults(
    real: int, real_rows: int, synthetic: int, rows: int, together: float = 1.0, tests: int = 1
) -> int:
    """How many faulty synthetic rows exceed the real share: synthetic - rows × real / real_rows.

    It is 0 where a two-proportion z-test cannot tell the shares apart, and all of them where the real rows
    have no fault. `together` is the design effect: how many faulty rows have one cause.
    """
    if not real or not synthetic:
        return synthetic
    usual = real / real_rows
    slack = z_score(tests) * share_error(usual, real_rows / together, rows / together)
    return max(1, round(synthetic - usual * rows)) if synthetic / rows > usual + slack else 0


def judged_links(comparisons: Comparisons) -> int:
    """How many relationships share the budget of false alarms."""
    config = comparisons.config
    return max(1, sum(not config.tables[link.child].public for link in config.relationships))


def orphans(comparisons: Comparisons, link: Relationship, tests: int) -> Metric:
    real, synthetic = comparisons.real.whole_keys.parents[link], comparisons.synthetic.keys.parents[link]
    known, found = int((real == ORPHAN).sum()), int((synthetic == ORPHAN).sum())
    together = min(MOST_TOGETHER, comparisons.real.whole_keys.orphans_per_key[link])
    count = excess_faults(known, len(real), found, len(synthetic), together, tests)
    detail = {"orphans": count, "synthetic_orphans": found, "real_orphans": known}
    share, child, parent, key = count / max(1, len(synthetic)), link.child, link.parent, link.columns
    if known:
        said = message("excess_orphans", count=count, share=share, child=child, parent=parent, key=key)
    else:
        said = message("orphans", count=count, share=share, child=child, parent=parent, key=key)
    return ORPHAN_RATE.measured(share, columns=key, detail=detail, message=said)


@finds_rows(ORPHAN_RATE.key)
def _find_orphans(comparisons: Comparisons, table: str, reason: Reason) -> Iterator[Rows]:
    for link, parents in comparisons.synthetic.keys.parents.items():
        if link.child == table and orphans(comparisons, link, judged_links(comparisons)).value:
            said = message("row_is_orphan", key=link.columns, parent=link.parent)
            yield Rows(table, np.flatnonzero(parents == ORPHAN), said)


def duplicates(comparisons: Comparisons, table: str) -> Metric | None:
    """None for a table without a key."""
    return max(_duplicates(comparisons, table), key=lambda metric: metric.value or 0.0, default=None)


@finds_rows(DUPLICATE_KEYS.key)
def _find_duplicates(comparisons: Comparisons, table: str, reason: Reason) -> Iterator[Rows]:
    for metric in _duplicates(comparisons, table):
        if metric.value:
            rows = comparisons.synthetic.keys.faulty_rows[table][tuple(metric.columns)]
            yield Rows(table, rows, message("row_lacks_own_key", key=metric.columns))


def _duplicates(comparisons: Comparisons, table: str) -> Iterator[Metric]:
    """A metric for each of the table's keys."""
    real, synthetic, tests = comparisons.real.keys, comparisons.synthetic.keys, len(comparisons.real.tables)
    for key, found in synthetic.faulty.get(table, {}).items():
        known, rows = real.faulty[table][key], synthetic.rows[table]
        count = excess_faults(known, real.rows[table], found, rows, tests=tests)
        detail = {"rows": count, "synthetic_rows": found, "real_rows": known}
        share = count / max(1, rows)
        if known:
            said = message("excess_duplicate_keys", count=count, share=share, key=key)
        else:
            said = message("duplicate_keys", count=count, share=share, key=key)
        yield DUPLICATE_KEYS.measured(share, columns=key, detail=detail, message=said)


def findings(comparisons: Comparisons, link: Relationship) -> list[Finding]:
    real, synthetic = comparisons.real.whole_keys.parents[link], comparisons.synthetic.keys.parents[link]
    found, key, parent = [], list(link.columns), link.parent
    real_nulls, nulls = int((real == NULL_KEY).sum()), int((synthetic == NULL_KEY).sum())
    if excess_faults(real_nulls, len(real), nulls, len(synthetic)):
        share, usual = nulls / len(synthetic), real_nulls / max(1, len(real))
        said = message("null_foreign_keys", count=nulls, share=share, real=usual, parent=parent, key=key)
        found.append(Finding("warning", "null_keys", message=said, columns=key))
    if known := int((real == ORPHAN).sum()):
        said = message("real_orphans", count=known, share=known / len(real), parent=parent, key=key)
        found.append(Finding("info", ORPHAN_RATE.key, message=said, columns=key))
    if link in comparisons.synthetic.keys.mismatched:
        said = message("key_types_differ", count=len(synthetic), parent=parent, key=key)
        found.append(Finding("critical", ORPHAN_RATE.key, message=said, columns=key))
    return found
