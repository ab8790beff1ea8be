"""Every fixed phrase of the reports. Phrases about one evaluation come with that evaluation."""

from synth_gate.model.bands import Band
from synth_gate.model.evaluation import Severity

PRODUCT = "synth-gate"
TITLE = "Synthetic data evaluation"
PAGE = "Page {page} of {pages}"
VERDICTS = {True: "PASSED", False: "FAILED"}
BANDS: dict[Band | None, str] = {
    "excellent": "excellent",
    "good": "good",
    "fair": "fair",
    "poor": "poor",
    "critical": "critical",
    None: "not graded",
}
SEVERITIES: dict[Severity, str] = {"critical": "critical", "warning": "warning", "info": "note"}
ANSWERS = {True: "yes", False: "no"}
UNMEASURED = "n/a"
NOT_MEASURED = "not measured"
NOT_APPLICABLE = "not applicable"
NOT_RECORDED = "not recorded"

SUMMARY = "Summary"
ROWS = "{rows} {role} rows"
COLUMNS = "{columns} columns"
NO_CONTROL = "no control set"
SCORE = "Score"
THRESHOLD = "Must exceed"
MUST_EXCEED = "must exceed {threshold}"
CAPPED = "Capped by {metric}; the uncapped mean is {mean}."
BLOCKED = "Blocks release at any threshold."
REASONS = "Why it failed"
BLOCKER = "blocker"
SHORTFALL = "too low"
MEANING = "What it measures: {description}"
ATTENTION = "Attention"
NO_FINDINGS = "No findings."
MORE = "{count} more are in evaluation.json."

SECTIONS = {"text": "Free text", "dates": "Dates", "other": "Further tables"}
INTRODUCTIONS = {
    "text": "Free text is checked for replay and for sensitive values, and stays out of Quality.",
    "dates": "These metrics count towards Quality. With several date columns, each shows the worst.",
}
METRIC = "Metric"
VALUE = "Value"
BAND = "Band"
COMPARISON = "Reference or interval"
REMARKS = "Remarks"
REFERENCE = "real {value}"
RANGE = "{low} to {high}"
INTERVAL = "interval {range}"
ATTACK_INTERVAL = "interval"
WITHIN_NOISE = "within noise"
DECISIVE = "decisive"
DIRECTIONS = {"higher": "higher is better", "lower": "lower is better", "target": "best at “real”"}
METRIC_KEY = (
    "◆ marks a decisive metric: a bad enough value caps the score, whatever the others say. “Real” is what a "
    "fresh sample of real rows gets, with its 99.9% range. A value within noise is no worse than that range: "
    "it keeps its band, earns full points and is no cause for concern. An attack is graded at the favourable "
    "end of its 99.9% interval."
)
TERMINAL_KEY = "◆ decisive · real: what fresh real rows get · within noise: no worse than that"

TABLES = {"utility_models": "Models", "text_columns": "Text columns"}
TABLE_KEY = "✓ excellent or good    ! fair, or worth a look    ✗ poor or critical    ≈ within noise"
FIRST_ROWS = "The first {shown} of {total} rows; evaluation.json has the rest."
FLAGGED_FIRST = "Flagged rows come first."
FIGURES = "Figures"
DISTRIBUTIONS = "Distributions"
WORST_DISTRIBUTIONS = "The worst {shown} of {total} columns; evaluation.json has the rest."
ALL_DISTRIBUTIONS = "Every column, worst first."
NO_DATA = "Nothing to draw."
DENSITY = "share of rows per {width}"
EMPTY_CELL = "· undefined or withheld"
HEAT_MAP_AXES = "Rows: {rows}.  Columns: {columns}."

CONFIGURATION = "How this run was configured"
SYNTHESIS = "Synthesis"
SYNTHESIZER = "Synthesizer"
TRAINING = {
    "algorithm": "Algorithm",
    "epochs": "Epochs",
    "batch_size": "Batch size",
    "seconds": "Training seconds",
    "gpu": "GPU",
}
EVALUATION = "Evaluation"
SEED = "Seed"
COLUMN_COUNT = "Columns"
GENERATED = "Generated"
VERSION = "synth-gate version"
SCHEMA = "Schema version"
ROW_COUNT = "Rows, {role}"
SAMPLE_SIZES = "Sample sizes"
SAMPLES = {"dcr_share": "DCR share"}
FINGERPRINTS = "Fingerprints"
MISSING_GLYPHS = (
    "Characters that the fonts lack are printed as codes such as \\u540d. To see them, name a font that has "
    "them as fallback_font in the config."
)
