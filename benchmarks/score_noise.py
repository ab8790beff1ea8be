"""How often two scores are said to differ, for samples of one synthesizer and of two.

Usage: python benchmarks/score_noise.py FOLDER TARGET

FOLDER holds training.csv.gz, holdout.csv.gz and a file per synthesizer.
"""

import sys
from collections import Counter
from itertools import combinations
from pathlib import Path

import polars as pl

from synth_gate import evaluate
from synth_gate.evaluation.differences import score_differs

SYNTHESIZERS = ["mostly", "mostly_e1", "ctgan", "tvae"]
SIZES = [1500, 8000]
SAMPLES = 4


def main(folder: Path, target: str) -> None:
    def shuffled(name: str) -> pl.DataFrame:
        return pl.read_csv(folder / f"{name}.csv.gz", infer_schema=False).sample(
            fraction=1, shuffle=True, seed=0
        )

    tables = {name: shuffled(name) for name in ["training", "holdout", *SYNTHESIZERS]}
    compared: Counter[tuple[str, str]] = Counter()
    differed: Counter[tuple[str, str]] = Counter()
    for size in SIZES:
        real, control = tables["training"].head(size), tables["holdout"].head(size)
        runs = [
            (
                name,
                evaluate(
                    real,
                    tables[name].slice(n * size, size),
                    control=control,
                    config={"target": target},
                    seed=n,
                ),
            )
            for name in SYNTHESIZERS
            for n in range(SAMPLES)
        ]
        for (name, one), (other_name, other) in combinations(runs, 2):
            for key in ("privacy", "quality", "utility"):
                if one.score(key).value is not None and other.score(key).value is not None:
                    case = "one synthesizer" if name == other_name else "two synthesizers", key
                    compared[case] += 1
                    differed[case] += score_differs(one, other, key)
    for case in sorted(compared):
        print(f"{', '.join(case)}: {differed[case]} of {compared[case]} differ")


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2])
