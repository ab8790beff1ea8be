"""Messages about models trained on the synthetic rows."""

from synth_gate.report.language import N_
from synth_gate.report.templates import Phrase, Templates

TEMPLATES: Templates = {
    "utility_kept": Phrase(
        "A model that learns “{target}” from the synthetic rows reaches {share:percent} of the skill of one "
        "that learns from the real rows."
    ),
    "utility_kept_missing": Phrase(
        "A model that learns “{target}” from the synthetic rows reaches {share:percent} of the skill of one "
        "that learns from the real rows, and learns too little from {columns}."
    ),
    "no_target": Phrase(
        "No column to predict is set as the target, and no column of categories is suitable as one. To "
        "measure utility, name a column under `target` in the config."
    ),
    "target_missing": Phrase("The synthetic table lacks “{target}”, the column to predict."),
    "target_constant": Phrase(
        "In the real rows, “{target}” never varies or no other column does, so there is nothing to learn."
    ),
    "target_too_sparse": Phrase("Too few rows have a value in “{target}” to train and test a model."),
    "target_unpredictable": Phrase(
        "Even a model that learns from the real rows cannot clearly predict “{target}”, so there is no skill "
        "to compare."
    ),
    "utility_too_few_rows": Phrase(
        "There are too few real rows to tell a useless model of “{target}” from a good one."
    ),
    "utility_target": Phrase("The models predict “{target}”."),
    "utility_models_caption": Phrase(
        "TRTR is trained on real rows and tested on other real rows, and TSTR is trained on synthetic rows "
        "and tested on real ones. Utility compares those two. TRTS and TSTS are the same two models, tested "
        "on synthetic rows."
    ),
    "utility_class_scores": Phrase(
        "Utility uses the AUC, which is 0.5 for guessing and 1 for a model that ranks every row correctly. "
        "Accuracy is the share of right answers, recall the share of true cases that are found, precision "
        "the share of predicted cases that are true, and F1 combines the last two."
    ),
    "utility_number_scores": Phrase(
        "R² is 0 for always guessing the average, and 1 for a model that predicts every number exactly."
    ),
}
TERMS = [
    N_("model"),
    N_("F1"),
    N_("recall"),
    N_("precision"),
    N_("accuracy"),
    N_("AUC"),
    N_("R²"),
    N_("utility train"),
    N_("utility test"),
]
