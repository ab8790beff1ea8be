"""What a reader should know beside the verdict."""

from collections.abc import Sequence

import polars as pl

from synth_gate.evaluation.verdict import describe
from synth_gate.metrics import DEFINITIONS
from synth_gate.metrics.comparison import Comparison
from synth_gate.metrics.comparisons import Comparisons
from synth_gate.metrics.definition import GroupResult
from synth_gate.model.bands import COLOURS
from synth_gate.model.evaluation import NO_ATTACKS, NOT_TESTED, Finding
from synth_gate.model.messages import Message, message

SEVERITIES = ["critical", "warning", "info"]
MAX_FILES = 20


def by_severity(findings: list[Finding]) -> list[Finding]:
    """Tests that were not run come before the other warnings, of which there can be pages."""
    return sorted(
        findings, key=lambda finding: (SEVERITIES.index(finding.severity), finding.source not in NOT_TESTED)
    )


def about_dataset(comparisons: Comparisons, shared: GroupResult) -> list[Finding]:
    """What belongs to no single table."""
    notes = []
    if not comparisons.real.control:
        notes.append(message("no_control_set"))
    if public := [name for name, side in comparisons.real.tables.items() if side.config.public]:
        notes.append(message("public_tables", tables=public))
    about = _unattacked(comparisons) + [_note(note) for note in notes]
    if comparisons.several:
        about += _unrelated(comparisons)
    return _of_blockers(shared) + shared.findings + about + _of_reading(comparisons)


def _note(said: Message, columns: Sequence[str] = ()) -> Finding:
    return Finding("info", "input", message=said, columns=list(columns))


def _in_role(role: str, said: Message) -> Message:
    """`role` is real, synthetic or control."""
    return Message(f"in_{role}_data", {"sentences": [said]})


def _unattacked(comparisons: Comparisons) -> list[Finding]:
    """A control set promises the attacks, so a table that goes without them deserves a warning."""
    names = [
        name
        for name, table in comparisons.tables.items()
        if table.axes and not table.config.public and (table.small or not table.control_table)
    ]
    if not names or not comparisons.real.control:
        return []
    said = message("tables_not_attacked", tables=names) if comparisons.several else message("not_attacked")
    return [Finding("warning", NO_ATTACKS, message=said)]


def _unrelated(comparisons: Comparisons) -> list[Finding]:
    """A key that repeats refers to something, and without a relationship it can refer to anything."""
    if not (links := comparisons.config.relationships):
        return [Finding("warning", "input", message=message("no_relationships"))]
    linked = {(link.child, column) for link in links for column in link.columns}
    linked |= {(link.parent, column) for link in links for column in link.references}
    columns = [
        f"{name}.{column.name}"
        for name, side in comparisons.real.tables.items()
        for column in side.columns
        if column.kind == "key" and not side.config.public and (name, column.name) not in linked
        if _repeats(side.training.column(column.name).drop_nulls())
    ]
    said = message("keys_without_relationship", columns=columns)
    return [Finding("warning", "input", message=said)] if columns else []


def _repeats(keys: pl.Series) -> bool:
    # A few repeats are faults of a table's own key.
    return keys.n_unique() < 0.9 * len(keys)


def _of_reading(comparisons: Comparisons) -> list[Finding]:
    """What the readers passed over, and their notes on public tables, which have no other findings."""
    real = comparisons.real
    roles = {"real": real.training, "synthetic": comparisons.synthetic.tables, "control": real.control}
    findings = []
    for role, tables in roles.items():
        skipped = {one for table in tables.values() for one in table.skipped}
        # Checksums and markers come last, so that thousands of them cannot crowd out the rest.
        ranked = sorted(skipped, key=lambda one: (one.name.rpartition("/")[2][:1] in "._", one.name))
        stray, others = (
            [one.name[-200:] for one in ranked if one.is_stray_table == which] for which in (True, False)
        )
        if stray:
            said = message("stray_tables_skipped", files=_first_files(stray))
            findings.append(Finding("warning", "input", message=_in_role(role, said)))
        notes = [message("files_skipped", files=_first_files(others))] if others else []
        for name, table in tables.items():
            if real.config.tables[name].public:
                notes += [message("in_table", table=name, sentences=[note]) for note in table.notes]
        findings += [_note(_in_role(role, note)) for note in notes]
    return findings


def _first_files(names: list[str]) -> list[str | Message]:
    rest = len(names) - MAX_FILES
    return [*names[:MAX_FILES], *([message("more", count=rest)] if rest > 0 else [])]


def _of_blockers(measured: GroupResult) -> list[Finding]:
    return [Finding("critical", r.metric, message=r.message, columns=r.columns) for r in measured.blockers]


def table_findings(comparisons: Comparisons, name: str, measured: GroupResult) -> list[Finding]:
    findings = _of_blockers(measured)
    findings += [
        Finding(
            "critical"
            if metric.beyond_threshold or DEFINITIONS[metric.key].is_capping(metric)
            else "warning",
            metric.key,
            message=describe(metric),
            columns=metric.columns,
        )
        for metric in measured.metrics
        if metric.is_alarm or metric.beyond_threshold
    ]
    findings += measured.findings + _unseen_risks(measured)
    if name in comparisons.tables and not comparisons.config.tables[name].public:
        findings += _about_inputs(comparisons.tables[name])
    return findings


def _unseen_risks(measured: GroupResult) -> list[Finding]:
    """The same bounds as in the release record."""
    risks = [
        message("risk_of", attack=metric.label, risk=attack.risk.high)
        for metric in measured.metrics
        if (attack := measured.attacks.get(metric.key))
        and attack.risk.high
        and COLOURS[metric.band] == "green"
    ]
    return [Finding("info", "privacy", message=message("risks_unseen", risks=risks))] if risks else []


def _about_inputs(comparison: Comparison) -> list[Finding]:
    findings = [_note(message("table_too_small"))] if comparison.small else []
    for kind in ("key", "sensitive", "text", "ignore"):
        if names := [c.name for c in comparison.columns if c.kind == kind and not (c.declared or c.public)]:
            findings.append(_note(Message(f"inferred_{kind}", {"columns": list(names)}), names))
    if names := [name for name, kind in comparison.config.columns.items() if kind == "public"]:
        findings.append(_note(message("public_columns", columns=names), names))
    if names := list(comparison.real_table.misfits):
        findings.append(_note(message("real_cells_unreadable", columns=names), names))
    tables = {
        "real": comparison.real_table,
        "synthetic": comparison.synthetic_table,
        "control": comparison.control_table,
    }
    notes = [_in_role(role, note) for role, table in tables.items() if table for note in table.notes]
    doubts = [_in_role(role, said) for role, table in tables.items() if table for said in table.warnings]
    findings += [Finding("warning", "input", message=said) for said in doubts]
    return findings + [_note(note) for note in notes]
