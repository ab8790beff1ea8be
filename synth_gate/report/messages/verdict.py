"""Messages about the verdict, the scores and the dataset as a whole."""

from synth_gate.report.language import N_
from synth_gate.report.templates import Phrase, Plural, Templates

_SCORES: Templates = {
    "score_unmeasured": Phrase(
        "This was not measured, because the real data offers nothing to measure it on."
    ),
    "score_blocked": Phrase(
        "What could be measured is sound, but a fault that no score can outweigh was found."
    ),
    "privacy_blocked": Phrase("Rare real values are repeated, and the rows that hold them may be copies."),
    "columns_not_compared": Phrase("The search for whole rows left out {columns}."),
    "privacy_excellent": Phrase("These attacks found no real row in the synthetic data."),
    "privacy_fair": Phrase(
        "No leak was shown, but synthetic rows lie nearer to real ones than fresh data would."
    ),
    "privacy_poor": Phrase("The synthetic data gives away some real rows or values."),
    "privacy_critical": Phrase("The synthetic data exposes real rows or values."),
    "partial_copy_unseen": Phrase("Anything short of a whole copy could have gone unseen."),
    "small_copy_unseen": Phrase(
        "A copy of fewer than about {people} people, or {share:percent} of them, could have gone unseen."
    ),
    "quality_excellent": Phrase("Columns and their relationships closely follow the real data."),
    "quality_fair": Phrase("The broad shape is right, with visible differences."),
    "quality_poor": Phrase("The synthetic data differs from the real data enough to mislead an analysis."),
    "quality_critical": Phrase("An analysis of the synthetic data would get some answers badly wrong."),
    "utility_excellent": Phrase(
        "A model trained on the synthetic data works nearly as well as one trained on real data."
    ),
    "utility_fair": Phrase("A model trained on the synthetic data keeps most of its skill."),
    "utility_poor": Phrase(
        "A model or an analyst would learn too little from the synthetic data, or the wrong thing."
    ),
    "utility_critical": Phrase("A model or an analyst cannot rely on the synthetic data."),
    "referential_integrity_excellent": Phrase(
        "The keys hold, and the tables fit together as the real ones do."
    ),
    "referential_integrity_fair": Phrase(
        "The keys hold, but joined tables differ visibly from the real ones."
    ),
    "referential_integrity_poor": Phrase("Joining the tables would mislead an analysis."),
    "referential_integrity_critical": Phrase("The tables do not fit together as the real ones do."),
    "mean_hides_failure": Phrase(
        "This is the average of the tables, but each table must clear the threshold by itself: {tables}."
    ),
    "table_score": Phrase("“{table}” scores {score:points}"),
    "means_hide_tables": Phrase(
        "The scores of the whole dataset are averages, in which a good table can hide a bad one. The verdict "
        "therefore reads each table on its own."
    ),
    "means_lack": Plural(
        "The average of {metrics} leaves out {tables}, where it could not be measured.",
        "The averages of {metrics} leave out {tables}, where they could not be measured.",
        by="metrics",
    ),
}
_VERDICT: Templates = {
    "passed": Phrase(
        "Every measured score clears its threshold, and these attacks found nothing. That is evidence, not "
        "proof, that no real row can be recovered."
    ),
    "table_failed": Phrase("Failed on {scores}. Do not release this table."),
    "dataset_failed": Phrase("Failed on {scores}. Do not release this dataset."),
    "metric_value": Phrase("“{metric:term}” is {value}, which is {band:term}."),
    "table_missing": Plural(
        "The synthetic dataset lacks this table, which has {rows} real row.",
        "The synthetic dataset lacks this table, which has {rows} real rows.",
        by="rows",
    ),
    "table_empty": Phrase("The synthetic table has no rows, where the real one has {rows}."),
    "real_table_empty": Plural(
        "The real table has no rows, so the {rows} synthetic row cannot be checked.",
        "The real table has no rows, so the {rows} synthetic rows cannot be checked.",
        by="rows",
    ),
    "unknown_tables": Plural(
        "Only the synthetic dataset has the table {tables}, which therefore cannot be checked.",
        "Only the synthetic dataset has the tables {tables}, which therefore cannot be checked.",
        by="tables",
    ),
}
_NOTES: Templates = {
    "no_control_set": Phrase(
        "No real rows were set aside as a control set, so the attacks that need one were not run."
    ),
    "not_attacked": Phrase(
        "The attacks that need a control set were not run, because too few people were set aside."
    ),
    "tables_not_attacked": Phrase(
        "The attacks that need a control set were not run on {tables:20}, because too few of their people "
        "were set aside."
    ),
    "risks_unseen": Phrase(
        "The attacks tried only a sample of people, so these risks are not ruled out: up to {risks}."
    ),
    "risk_of": Phrase("{risk:percent} for “{attack:term}”"),
    "public_tables": Plural(
        "The table {tables:20} is declared public, so its privacy was not tested.",
        "The tables {tables:20} are declared public, so their privacy was not tested.",
        by="tables",
    ),
    "public_columns": Plural(
        "The column {columns} is declared public, so it may repeat real values.",
        "The columns {columns} are declared public, so they may repeat real values.",
        by="columns",
    ),
    "no_relationships": Phrase(
        "No relationship between the tables is known, so they were scored one by one. If they are related, "
        "say how under `relationships` in the config."
    ),
    "keys_without_relationship": Plural(
        "{columns} is part of no known relationship, so nothing checked which rows it refers to. If it "
        "refers to one of these tables, say so under `relationships` in the config.",
        "{columns} are part of no known relationship, so nothing checked which rows they refer to. If they "
        "refer to one of these tables, say so under `relationships` in the config.",
        by="columns",
    ),
    "table_too_small": Phrase(
        "The table is too small for attacks and models, so its rows and columns were compared directly."
    ),
    "inferred_key": Plural(
        "{columns} was taken for a key. It was searched for real values, and does not count towards quality.",
        "{columns} were taken for keys. They were searched for real values, and do not count towards "
        "quality.",
        by="columns",
    ),
    "inferred_sensitive": Plural(
        "{columns} was taken to identify people. It was searched for real values, and does not count towards "
        "quality.",
        "{columns} were taken to identify people. They were searched for real values, and do not count "
        "towards quality.",
        by="columns",
    ),
    "inferred_text": Plural(
        "{columns} was taken for free text. It was searched for real values, and does not count towards "
        "quality.",
        "{columns} were taken for free text. They were searched for real values, and do not count towards "
        "quality.",
        by="columns",
    ),
    "inferred_ignore": Plural(
        "{columns} holds nested or binary values. It was searched for real values, and does not count "
        "towards quality.",
        "{columns} hold nested or binary values. They were searched for real values, and do not count "
        "towards quality.",
        by="columns",
    ),
    "real_cells_unreadable": Phrase(
        "Some real cells of {columns} could not be read as numbers or dates, and count as empty."
    ),
    "files_skipped": Phrase("These were skipped, and nothing in them was checked: {files:21}."),
    "stray_tables_skipped": Phrase(
        "These look like tables, but were skipped as hidden, backup or unfinished files: {files:21}."
    ),
}
_PARTS: Templates = {
    "in_table": Phrase("Table “{table}”: {sentences:sentences}"),
    "in_real_data": Phrase("Real data: {sentences:sentences}"),
    "in_synthetic_data": Phrase("Synthetic data: {sentences:sentences}"),
    "in_control_data": Phrase("Control data: {sentences:sentences}"),
    "several_keys": Phrase("{sentences:sentences}"),
    "term": Phrase("{term:term}"),
    "quoted_term": Phrase("“{term:term}”"),
    "more": Plural("{count} more", "{count} more"),
}

TEMPLATES = _SCORES | _VERDICT | _NOTES | _PARTS
TERMS = [
    *(N_("Privacy"), N_("Quality"), N_("Utility"), N_("Referential integrity"), N_("referential integrity")),
    *(N_("real"), N_("synthetic"), N_("control"), N_("(other)"), N_("(null)")),
    *(N_("table"), N_("real rows"), N_("synthetic rows"), N_("passed")),
]
