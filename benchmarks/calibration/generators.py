"""The gate's verdicts on the published generators of adult and bank-marketing."""

from pathlib import Path

import polars as pl

from benchmarks.calibration import records
from benchmarks.calibration.datasets import FILES
from synth_gate import evaluate

FILE = "generators.jsonl"


def run(folder: Path, out: Path) -> None:
    done = {(record["table"], record["generator"]) for record in records.read(out / FILE)}
    for row in pl.read_csv(folder / "published.csv").iter_rows(named=True):
        table, generator = row["dataset"], row["synthesizer"]
        _judge(
            folder, out, table, generator, (row["univariate_accuracy"] + row["bivariate_accuracy"]) / 2, done
        )
    for table in sorted({table for table, _ in done}):
        for path in sorted((folder / table).glob("*.csv.gz")):
            if (generator := path.name.removesuffix(".csv.gz")) != "holdout":
                _judge(folder, out, table, generator, None, done)


def _judge(
    folder: Path, out: Path, table: str, generator: str, accuracy: float | None, done: set[tuple[str, str]]
) -> None:
    if (table, generator) in done:
        return
    real, synthetic, control = (
        folder / table / f"{name}.csv.gz" for name in ("training", generator, "holdout")
    )
    evaluation = evaluate(real, synthetic, control=control, config=FILES[table][1])
    record = {
        "table": table,
        "generator": generator,
        "published_accuracy": accuracy,
        "scores": {score.key: score.value for score in evaluation.scores},
        "reasons": sorted({(reason.score, reason.metric) for reason in evaluation.gate.reasons}),
    }
    records.append(out / FILE, record)
    done.add((table, generator))
    print(f"{table}: {generator}", flush=True)
