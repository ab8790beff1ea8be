"""The drill on every table, a seed at a time."""

from pathlib import Path

import msgspec

from benchmarks.calibration import records
from benchmarks.calibration.datasets import Dataset
from synth_gate import InputError, load_config
from synth_gate.drills import choose, drill
from synth_gate.drills.cases import CASES
from synth_gate.drills.partition import partition_people
from synth_gate.drills.trial import TrialData
from synth_gate.tables.datasets.read import RawDataset, read_dataset

FILE = "drills.jsonl"


def run(datasets: list[Dataset], out: Path, seeds: range, wanted: list[str], variants: bool) -> None:
    """`wanted` holds keys of cases or of scores, or `nothing` for fresh rows; all cases when it is empty."""
    keys = [case.key for case in CASES if not wanted or {case.key, case.must_fail or "nothing"} & set(wanted)]
    cases = [case.key for case in choose(keys, variants)]
    done = {(r["table"], r["seed"], case) for r in records.read(out / FILE) for case in r["cases"]}
    loaded = {}
    for seed in seeds:
        for dataset in datasets:
            if not (todo := [case for case in cases if (dataset.name, seed, case) not in done]):
                continue
            if dataset.name not in loaded:
                loaded[dataset.name] = read_dataset(dataset.load(), "real", load_config(dataset.config))
            try:
                result = drill(
                    loaded[dataset.name],
                    config=dataset.config,
                    seed=seed,
                    trials=1,
                    rows=dataset.rows,
                    cases=todo,
                )
            except InputError as error:
                # A split can leave a small dataset with too few rows.
                print(f"seed {seed}: {dataset.name} is left out. {error}", flush=True)
                continue
            record = {"table": dataset.name, "seed": seed, "cases": todo, "rows": result.rows["real"]}
            record["family"] = dataset.family
            if seed == seeds.start:
                record["repeated"] = _repeated(loaded[dataset.name], dataset.rows)
            records.append(out / FILE, record | {"trials": msgspec.to_builtins(result.trials)})
            print(f"seed {seed}: {dataset.name}", flush=True)


def _repeated(real: RawDataset, rows: int) -> float:
    """The share of training rows that equal another in every measured column."""
    return float(TrialData(partition_people(real, rows, 0), 0).seen.is_duplicated().mean())
