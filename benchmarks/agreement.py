"""Check the gate's numbers against SDMetrics, prdc, scipy and published results. Prints markdown.

    python benchmarks/agreement.py DATA --peers PYTHON

DATA holds adult/, bank-marketing/, cdnow/ and published.csv. PYTHON is the interpreter of an environment
with sdmetrics, prdc and pyarrow.
"""

import argparse
import json
import subprocess
import tempfile
from collections.abc import Iterator
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from scipy import stats
from scipy.spatial.distance import jensenshannon

from synth_gate import evaluate
from synth_gate.evaluation.scoring import score_of, with_weights
from synth_gate.metrics import quality, utility
from synth_gate.metrics.comparison import Comparison
from synth_gate.metrics.comparisons import Comparisons
from synth_gate.metrics.quality import accuracy, associations, coverage, shapes
from synth_gate.model.config import load_config
from synth_gate.tables.datasets.prepare import prepare_real, prepare_synthetic

TARGETS = {"adult": "income", "bank-marketing": "y"}
GENERATORS = ("mostly", "ctgan", "gaussian_copula")
SIDES = ("real", "synthetic")

# What was compared, with what, our values and theirs.
Check = tuple[str, str, list[Any], list[Any]]


def compare(real: Any, synthetic: Any, control: Any = None, **config: Any) -> Comparison:
    settings = load_config(config)
    prepared = prepare_real(real, control, settings)
    tables = Comparisons(prepared, prepare_synthetic(synthetic, prepared), settings.sample_size, 0).tables
    return next(iter(tables.values()))


def read(data: Path, dataset: str, name: str) -> pl.DataFrame:
    return pl.read_csv(data / dataset / f"{name}.csv.gz", infer_schema_length=None)


def write_shapes(data: Path, work: Path) -> dict[str, dict[str, tuple[str, float]]]:
    ours = {}
    for dataset in TARGETS:
        for generator in GENERATORS:
            comparison = compare(read(data, dataset, "training"), read(data, dataset, generator))
            (folder := work / "shapes" / f"{dataset}.{generator}").mkdir(parents=True)
            for side, table in zip(SIDES, (comparison.real_table, comparison.synthetic_table), strict=True):
                table.frame.write_parquet(folder / f"{side}.parquet")
            rows = shapes.measure(comparison).tables["column_shapes"].rows
            ours[folder.name] = {row[0]: (row[2], row[3]) for row in rows}
    return ours


def write_cardinality(data: Path, work: Path) -> dict[str, float]:
    """One half of the customers against the other, as it is and with half of its purchases dropped."""
    users, purchases = (read(data, "cdnow", name) for name in ("users", "purchases"))
    link = {"child": "purchases", "columns": ["users_id"], "parent": "users", "references": ["id"]}
    ours = {}
    for case, step in (("fresh", 1), ("thinned", 2)):
        folder = work / "cardinality" / case
        for half, side in enumerate(SIDES):
            (folder / side).mkdir(parents=True)
            own = users.gather_every(2, half)
            bought = purchases.join(own, left_on="users_id", right_on="id", how="semi", maintain_order="left")
            own.write_parquet(folder / side / "users.parquet")
            bought.gather_every(step if half else 1).write_parquet(folder / side / "purchases.parquet")
        evaluation = evaluate(*(folder / side for side in SIDES), config={"relationships": [link]})
        ours[case] = evaluation.metric("cardinality_distance").value
    return ours


def write_balls(work: Path) -> dict[str, float]:
    """Uniform numbers have no ties, and no gap reaches the cap of the distance."""
    rng = np.random.default_rng(0)
    tables = rng.random((3000, 6)), rng.beta(1.5, 2, (3000, 6))
    for side, table in zip(SIDES, tables, strict=True):
        np.save(work / f"{side}.npy", table)
    return {
        metric.key: metric.value for metric in coverage.measure(compare(*map(pl.DataFrame, tables))).metrics
    }


def against_peers(data: Path, python: str) -> Iterator[Check]:
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        columns, links, neighbours = (
            write_shapes(data, work),
            write_cardinality(data, work),
            write_balls(work),
        )
        script = Path(__file__).with_name("agreement_peers.py")
        subprocess.run([python, script, work], check=True, stdout=subprocess.DEVNULL)
        peers = json.loads((work / "peers.json").read_text())
    for measure in ("KS", "total variation"):
        keys = [
            (case, name) for case, rows in columns.items() for name, row in rows.items() if row[0] == measure
        ]
        yield (
            measure,
            "SDMetrics",
            [columns[c][n][1] for c, n in keys],
            [peers["shapes"][c][n] for c, n in keys],
        )
    yield (
        "cardinality distance",
        "SDMetrics",
        list(links.values()),
        [peers["cardinality"][case] for case in links],
    )
    for variant, peer in (("same", "prdc, given the gate's distance"), ("euclidean", "prdc, Euclidean")):
        yield (
            ", ".join(neighbours),
            peer,
            list(neighbours.values()),
            [peers["balls"][variant][key] for key in neighbours],
        )


def against_scipy(data: Path) -> Iterator[Check]:
    """On the categorical columns of at most ten values, where the gate pools nothing."""
    ours: list[tuple[Any, Any]] = []
    theirs = []
    for dataset in TARGETS:
        for generator in GENERATORS:
            real, synthetic = (read(data, dataset, name).head(10_000) for name in ("training", generator))
            names = [c.name for c in real if c.dtype == pl.String and c.n_unique() <= 10]
            sides = [table.select(names).fill_null("null") for table in (real, synthetic)]
            comparison = compare(*sides)
            measured = {
                m.key: m for part in (associations, accuracy) for m in part.measure(comparison).metrics
            }
            ours.append((measured["cramers_v"].value, measured["jensen_shannon"].detail["pairs"]))
            theirs.append(np.mean([_scipy_pair(sides, pair) for pair in combinations(names, 2)], axis=0))
    for position, name in enumerate(("Cramér's V (CVMS)", "Jensen-Shannon over pairs")):
        yield name, "scipy", [row[position] for row in ours], [row[position] for row in theirs]


def _scipy_pair(sides: list[pl.DataFrame], pair: tuple[str, str]) -> tuple[float, float]:
    cells = [[side[name].to_list() for name in pair] for side in sides]
    first, second = (stats.contingency.association(stats.contingency.crosstab(*side).count) for side in cells)
    levels = [sorted({*cells[0][at], *cells[1][at]}) for at in (0, 1)]
    counts = (stats.contingency.crosstab(*side, levels=levels).count.ravel() for side in cells)
    return (first - second) ** 2, jensenshannon(*counts, base=2) ** 2


def measure_published(data: Path) -> pl.DataFrame:
    published, rows = pl.read_csv(data / "published.csv"), []
    for dataset, generator in published.select("dataset", "synthesizer").rows():
        files = (data / dataset / f"{name}.csv.gz" for name in ("training", generator, "holdout"))
        comparison = compare(*files, target=TARGETS[dataset])
        metrics = with_weights([metric for step in quality.STEPS for metric in step(comparison).metrics])
        values = {metric.key: metric.value for metric in metrics}
        rows.append(
            {
                "univariate": values["univariate_accuracy"],
                "bivariate": values["bivariate_accuracy"],
                "auc": utility.measure(comparison).metrics[0].detail["tstr_auc"],
                "quality": score_of("quality", metrics, metrics).value,
            }
        )
    return published.hstack(pl.DataFrame(rows))


def against_published(results: pl.DataFrame) -> Iterator[Check]:
    for name in ("univariate", "bivariate"):
        yield f"{name} accuracy", "published", list(results[name]), list(results[f"{name}_accuracy"])
    for name, rows in (("over 0.85", results.filter(pl.col("tstr_auc") > 0.85)), ("all", results)):
        yield f"TSTR AUC, {name}", "published", list(rows["auc"]), list(rows["tstr_auc"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--peers", required=True, metavar="PYTHON")
    arguments = parser.parse_args()
    results = measure_published(arguments.data)
    checks = [
        *against_peers(arguments.data, arguments.peers),
        *against_scipy(arguments.data),
        *against_published(results),
    ]
    print("| number | against | values | largest difference |\n|---|---|---|---|")
    for name, peer, ours, theirs in checks:
        print(f"| {name} | {peer} | {len(ours)} | {np.abs(np.subtract(ours, theirs)).max():.6f} |")
    print(
        "\n| dataset | generator | TSTR AUC | published | Quality | published accuracy "
        "|\n|---|---|---|---|---|---|"
    )
    results = results.with_columns(accuracy=pl.mean_horizontal("univariate_accuracy", "bivariate_accuracy"))
    for row in results.select("dataset", "synthesizer", "auc", "tstr_auc", "quality", "accuracy").rows():
        print("| {} | {} | {:.3f} | {:.3f} | {:.1f} | {:.3f} |".format(*row))
    for (dataset,), rows in results.group_by("dataset", maintain_order=True):
        rank = stats.spearmanr(rows["quality"], rows["accuracy"]).statistic
        print(f"\nSpearman of Quality and published accuracy on {dataset}: {rank:.2f}")


if __name__ == "__main__":
    main()
