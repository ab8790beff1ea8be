"""Put the exported cases to another tool. Run it with that tool's own Python; it needs nothing of synth-gate.

python -m benchmarks.calibration.peers TOOL OUT

None of the tools gives a verdict, so a threshold stands in for one. The scores are kept beside it.
"""

import argparse
import tempfile
from pathlib import Path
from typing import Any

import pandas as pd

from benchmarks.calibration import records

LOWEST_SCORE = 0.8
HIGHEST_DCR_SHARE = 0.55
HIGHEST_RISK = 0.01
ATTACKS = 500

# Whether the case failed, or None where the tool does not look for such a fault, and the scores.
Verdict = tuple[bool | None, dict[str, float]]


def sdmetrics(training: Any, synthetic: Any, control: Any, must_fail: str | None) -> Verdict:
    from sdmetrics.reports.single_table import QualityReport
    from sdmetrics.single_table import DCROverfittingProtection

    kinds = {"f": "numerical", "M": "datetime"}
    metadata = {
        "columns": {
            name: {"sdtype": kinds.get(cells.dtype.kind, "categorical")} for name, cells in training.items()
        }
    }
    scores = {}
    if must_fail != "privacy":
        report = QualityReport()
        report.generate(training, synthetic, metadata, verbose=False)
        scores["quality"] = float(report.get_score())
    if must_fail != "quality":
        # The metric asks for training and holdout rows of one size.
        overfitting = DCROverfittingProtection.compute(
            training[: len(control)], synthetic, control, metadata, None
        )
        scores["overfitting_protection"] = float(overfitting)
    return min(scores.values()) < LOWEST_SCORE, scores


def mostlyai_qa(training: Any, synthetic: Any, control: Any, must_fail: str | None) -> Verdict:
    from mostlyai import qa

    with tempfile.TemporaryDirectory() as folder:
        _, metrics = qa.report(
            syn_tgt_data=synthetic,
            trn_tgt_data=training,
            hol_tgt_data=control,
            report_path=Path(folder) / "report.html",
            update_progress=lambda *args, **kwargs: None,
        )
    scores = {"accuracy": metrics.accuracy.overall, "dcr_share": metrics.distances.dcr_share}
    faults = {
        "quality": scores["accuracy"] < LOWEST_SCORE,
        "privacy": scores["dcr_share"] > HIGHEST_DCR_SHARE,
    }
    return faults[must_fail] if must_fail else any(faults.values()), scores


def anonymeter(training: Any, synthetic: Any, control: Any, must_fail: str | None) -> Verdict:
    from anonymeter.evaluators import LinkabilityEvaluator, SinglingOutEvaluator

    if must_fail == "quality":
        return None, {}
    # With more training than control rows, fresh rows are rated a risk too.
    tables = {"ori": training[: len(control)], "syn": synthetic, "control": control, "n_attacks": ATTACKS}
    halves = list(training.columns[::2]), list(training.columns[1::2])
    risks = {
        "singling_out": SinglingOutEvaluator(**tables, seed=0).evaluate(mode="univariate").risk(),
        "linkability": LinkabilityEvaluator(**tables, aux_cols=halves).evaluate(n_jobs=1).risk(),
    }
    scores = {name: float(risk.ci[0]) for name, risk in risks.items()}
    return max(scores.values()) > HIGHEST_RISK, scores


TOOLS = {"sdmetrics": sdmetrics, "mostlyai-qa": mostlyai_qa, "anonymeter": anonymeter}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tool", choices=TOOLS)
    parser.add_argument("out", type=Path)
    options = parser.parse_args()
    path = options.out / "peers.jsonl"
    known = records.read(path)
    done = {(r["table"], r["seed"], r["case"]) for r in known if r["tool"] == options.tool}
    for record in sorted(known, key=lambda record: record["seed"]):
        if record["tool"] != "synth-gate" or (record["table"], record["seed"], record["case"]) in done:
            continue
        folder = options.out / "cases" / record["table"] / str(record["seed"])
        tables = [_read(folder / f"{name}.parquet") for name in ("training", record["case"], "control")]
        failed, scores = TOOLS[options.tool](tables[0], tables[1], tables[2], record["must_fail"])
        records.append(path, record | {"tool": options.tool, "failed": failed, "scores": scores})


def _read(path: Path) -> Any:
    frame = pd.read_parquet(path)
    return frame.astype({name: object for name, cells in frame.items() if cells.dtype.kind not in "fM"})


if __name__ == "__main__":
    main()
