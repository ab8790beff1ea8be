"""Messages about copies, distances and attacks."""

from synth_gate.report.language import N_
from synth_gate.report.templates import Phrase, Plural, Templates

TEMPLATES: Templates = {
    # Copies
    "copied_whole_rows": Plural(
        "The synthetic table holds a copy or near copy of the row of {count:about} real person "
        "({share:percent} of the people compared).",
        "The synthetic table holds copies or near copies of the rows of about {count:about} real people "
        "({share:percent} of the people compared).",
    ),
    "copied_columns": Phrase(
        "The columns {columns} were copied together from about {count:about} real people ({share:percent} "
        "of the people compared)."
    ),
    "copied_histories": Phrase(
        "The synthetic data holds copies or near copies of the histories of about {count:about} real "
        "people ({share:percent} of the people compared), where a history is all the rows of one person."
    ),
    "copied_history_columns": Phrase(
        "For about {count:about} real people ({share:percent} of the people compared), the values of "
        "{columns} were copied over several of their rows."
    ),
    "values_replayed": Plural(
        "Column “{column}” repeats {count} rare real value, which chance does not explain.",
        "Column “{column}” repeats {count} rare real values, about {excess} more than chance explains.",
    ),
    "exact_matches": Plural(
        "{count} synthetic row ({share:percent}) is identical to a real row, where chance explains "
        "{chance:percent}.",
        "{count} synthetic rows ({share:percent}) are identical to a real row, where chance explains "
        "{chance:percent}.",
    ),
    "rows_differ_only_in_keys": Phrase("The real rows differ only in their keys."),
    "smallest_leak_of_rows": Phrase(
        "The smallest leak that this run could have seen is about {exact} rows copied exactly, or "
        "{altered} copied with slightly changed numbers or one changed cell."
    ),
    "smallest_leak_of_exact_rows": Phrase(
        "The smallest leak that this run could have seen is about {exact} rows copied exactly. Copies with "
        "slightly changed numbers or one changed cell could have gone unseen."
    ),
    "smallest_leak_of_histories": Phrase(
        "The smallest leak that this run could have seen is about {people} people copied exactly, with all "
        "their rows."
    ),
    "smallest_leak_unknown": Phrase(
        "The real rows are so few, or so often alike by chance, that a copy of some of them could have "
        "gone unseen."
    ),
    # Distances
    "real_rows_with_close_synthetic": Phrase(
        "In a sample, {share:percent} of the real rows have a synthetic row very close to them, while "
        "{chance:percent} have another real person that close."
    ),
    "rows_beside_one_real_row": Phrase(
        "In a sample, {share:percent} of the synthetic rows resemble one real row clearly more than any "
        "other, as {chance:percent} of the real rows do."
    ),
    "rows_not_authentic": Phrase(
        "In a sample, {share:percent} of the synthetic rows resemble a real person at least as much as any "
        "other real person does, where chance explains {chance:percent}."
    ),
    "distance_rows_repeat": Phrase("Real rows repeat too often for a distance to mean anything here."),
    "distance_too_few_people": Phrase("The real table has too few people to tell which rows are near."),
    "dcr_figure_title": Phrase("Distance to the closest record"),
    "dcr_figure_caption": Phrase(
        "This shows how far each real row is from the nearest other real row, and from the nearest "
        "synthetic row. A synthetic peak to the left of the real one means copies."
    ),
    "nndr_figure_title": Phrase("Nearest-neighbour distance ratio"),
    "nndr_figure_caption": Phrase(
        "This shows each row's distance to the nearest real row, divided by its distance to the second "
        "nearest. A row near 0 resembles one real row alone, and a row near 1 lies between several."
    ),
    # Attacks
    "rows_nearer_to_training": Phrase(
        "About {share:percent} of the synthetic rows are more like a person in the training data than like "
        "anyone who was set aside, where chance explains 50%."
    ),
    "minority_of_close_rows": Phrase(
        "About {share:percent} of the synthetic rows lie unusually close to one person in the training "
        "data, where chance explains {chance:percent}. The graded distances can be good all the same, "
        "since this concerns only the closest rows."
    ),
    "column_inferred": Phrase(
        "An attacker who knows the rest of a person's row can guess “{column}” for {rate:percent} of the "
        "people in the training data, against {baseline:percent} without a leak."
    ),
    "people_singled_out": Phrase(
        "An attacker can single out real people, above all by {columns}: about {risk:percent} of the "
        "attempts pick out exactly one person, lucky hits aside."
    ),
    "records_linked": Phrase(
        "An attacker who holds two separate halves of each person's record can join them for about "
        "{risk:percent} of the people in the training data, lucky hits aside."
    ),
    "members_revealed": Phrase(
        "For about {risk:percent} of the people in the training data, an attacker who holds their record "
        "can tell that they were in it, lucky hits aside."
    ),
    "members_told_apart": Phrase(
        "Shown the records of one person who was in the training data and one who was not, an attacker "
        "picks the right one about {auc:percent} of the time, where a coin toss would get 50%."
    ),
    "membership_attack": Phrase(
        "An attacker who asks who was in the training data finds {found_at_1:percent} of those people "
        "while wrongly naming 1% of others, and {found_at_10:percent} while wrongly naming 10%. Shown one "
        "person who was in it and one who was not, the attacker picks the right one with a probability of "
        "{auc} (the AUC, between {low} and {high}), where 0.5 is a coin toss. {conclusions:sentences}"
    ),
    "membership_by_chance": Phrase("Chance explains these figures."),
    "membership_slightly_above_chance": Phrase(
        "That is better than chance, but too few people are named with confidence for it to count as a leak."
    ),
    "membership_above_chance": Phrase("That is better than chance."),
    "membership_epsilon": Phrase(
        "In terms of differential privacy, the privacy loss ε is at least {epsilon:about}, where 0 would "
        "mean that nothing can be learnt about any one person."
    ),
    "attack_needs_control": Phrase("It needs a control set: real rows that the synthesizer never saw."),
    "attack_needs_more_control": Phrase("The control set has too few people of this table."),
    "attack_needs_more_rows": Phrase("The real or the synthetic table has too few rows for an attack."),
    "attack_skips_public_table": Phrase("The table was declared public."),
    "attack_has_no_rows": Phrase("The real or the synthetic data has no rows of this table."),
    "attack_has_no_columns": Phrase("The table has no column of numbers, dates or categories."),
    "attack_not_run": Phrase("This evaluation left the attack out."),
    "attack_needs_two_columns": Phrase("It needs two columns that vary."),
    "attack_too_weak": Phrase("On this table the attack is too weak to expose even a whole copy."),
    "attack_cannot_count_people": Phrase(
        "Identical real rows may be one person's or several people's, so the attack cannot count people."
    ),
}
TERMS = [
    N_("distance"),
    N_("ratio"),
    N_("5th percentile, to synthetic"),
    N_("5th percentile, to real"),
    N_("75th percentile, synthetic"),
    N_("neighbours"),
    N_("leak search"),
    N_("dcr share"),
    N_("inference attacks"),
    N_("linkability attacks"),
    N_("membership attacks"),
    N_("singling out"),
]
