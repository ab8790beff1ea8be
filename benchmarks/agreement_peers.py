"""The peers' side of agreement.py. It runs in their environment, on the files of one folder."""

import json
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import prdc.prdc
from scipy.spatial.distance import cdist
from sdmetrics.multi_table import CardinalityShapeSimilarity
from sdmetrics.single_column import KSComplement, TVComplement

SIDES = ("real", "synthetic")


def shapes(folder: Path) -> dict[str, float]:
    real, synthetic = (pd.read_parquet(folder / f"{side}.parquet") for side in SIDES)
    return {
        name: 1
        - (KSComplement if real[name].dtype.kind in "if" else TVComplement).compute(
            real[name], synthetic[name]
        )
        for name in real
    }


def cardinality(folder: Path) -> float:
    real, synthetic = (
        {name: pd.read_parquet(folder / side / f"{name}.parquet") for name in ("users", "purchases")}
        for side in SIDES
    )
    link = {
        "parent_table_name": "users",
        "parent_primary_key": "id",
        "child_table_name": "purchases",
        "child_foreign_key": "users_id",
    }
    return 1 - float(CardinalityShapeSimilarity.compute(real, synthetic, {"relationships": [link]}))


def balls(folder: Path) -> dict[str, dict[str, float]]:
    """prdc as it is, and with its Euclidean distance exchanged for the gate's."""
    real, synthetic = (np.load(folder / f"{side}.npy") for side in SIDES)
    scaled = [side / (4 * real.std(axis=0)) for side in (real, synthetic)]
    euclidean = prdc.compute_prdc(*scaled, nearest_k=5)
    prdc.prdc.compute_pairwise_distance = lambda x, y=None: cdist(x, x if y is None else y, "cityblock")
    return {"euclidean": euclidean, "same": prdc.compute_prdc(*scaled, nearest_k=5)}


if __name__ == "__main__":
    work = Path(sys.argv[1])
    results = {
        "shapes": {folder.name: shapes(folder) for folder in (work / "shapes").iterdir()},
        "cardinality": {folder.name: cardinality(folder) for folder in (work / "cardinality").iterdir()},
        "balls": balls(work),
    }
    (work / "peers.json").write_text(json.dumps(results, default=float))
