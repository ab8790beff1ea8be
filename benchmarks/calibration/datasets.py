"""The tables that the gate is calibrated on: public ones in a data folder, and generated shapes."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl

ROWS = 10_000


class Dataset(NamedTuple):
    """`load` gives what `drill` takes as the real data."""

    name: str
    load: Callable[[], Any]
    config: dict[str, Any] | None = None
    rows: int = ROWS


FILES = {
    "adult": ("adult/training.csv.gz", {"target": "income"}),
    "bank-marketing": ("bank-marketing/training.csv.gz", {"target": "y"}),
    "baseball-seasons": ("baseball-seasons/training-target.pqt", None),
    "cdnow": ("cdnow/purchases.csv.gz", None),
    "clothing-reviews": ("clothing-reviews/womens_clothing_reviews.csv.gz", None),
    "baseball-players": ("baseball-players/training-target.pqt", None),
    "birdstrikes": ("birdstrikes/birdstrikes.csv.gz", None),
    "peliculas-es": ("peliculas-es/ranking_imdb.csv", None),
    "air-quality": ("air-quality/AirQualityUCI.csv", None),
    "ames": ("ames/housing.csv.gz", None),
    "grants-wide": ("grants-wide/grants_other.csv.gz", None),
    "montreal-bikes": ("montreal-bikes/bikes.csv", None),
    "student-placements": ("student-placements/student_placements_real.csv", None),
}
# Parent file, child file, the parent's key and the child's.
FAMILIES = {
    "baseball-seasons, 2 tables": (
        "baseball-seasons/training-context.pqt",
        "baseball-seasons/training-target.pqt",
        "id",
        "players_id",
    ),
    "cdnow, 2 tables": ("cdnow/users.csv.gz", "cdnow/purchases.csv.gz", "id", "users_id"),
}
GENERATED = [
    Dataset("all numeric", lambda: generated(12, 0)),
    Dataset("all categorical", lambda: generated(0, 16)),
    Dataset("100 columns", lambda: generated(50, 50)),
    Dataset("heavy tails", lambda: generated(8, 4, heavy=True)),
    Dataset("half null", lambda: generated(8, 8, nulls=0.5)),
    Dataset("200 rows", lambda: generated(6, 6), rows=200),
    Dataset("3 categorical columns", lambda: generated(0, 3)),
]


def datasets(folder: Path) -> Iterator[Dataset]:
    """The public sets that `folder` has, and any table that lies directly in it."""
    for name, (file, config) in FILES.items():
        if (folder / file).exists():
            yield Dataset(name, (folder / file).resolve, config)
    for name, (parent, child, key, reference) in FAMILIES.items():
        if (folder / parent).exists():
            link = {"child": "child", "columns": [reference], "parent": "parent", "references": [key]}
            config = {"tables": {"parent": {"primary_key": [key]}}, "relationships": [link]}
            yield Dataset(name, {"parent": folder / parent, "child": folder / child}.copy, config)
    for path in sorted(folder.iterdir()):
        if path.is_file() and {".csv", ".parquet"} & set(path.suffixes) and path.name != "published.csv":
            yield Dataset(path.name.partition(".")[0], path.resolve)


def generated(
    numbers: int, categories: int, heavy: bool = False, nulls: float = 0.0, rows: int = 50_000
) -> pl.DataFrame:
    """Columns that share three hidden factors. Categories have 3 to 12 values of unequal frequency."""
    rng, count = np.random.default_rng(0), numbers + categories
    loadings = rng.normal(size=(count, 3))
    loadings *= 0.75 / np.linalg.norm(loadings, axis=1, keepdims=True)
    hidden = loadings @ rng.normal(size=(3, rows)) + 0.66 * rng.normal(size=(count, rows))
    columns = []
    for at, values in enumerate(hidden):
        if at < numbers:
            cells = pl.Series(f"number_{at}", np.round(100 * (np.exp(2 * values) if heavy else values), 2))
        else:
            edges = np.quantile(values, np.cumsum(rng.dirichlet(np.full(rng.integers(3, 13), 2.0)))[:-1])
            cells = ("v" + pl.Series(np.searchsorted(edges, values)).cast(pl.String)).alias(f"category_{at}")
        columns.append(cells.scatter(np.flatnonzero(rng.random(rows) < nulls), None))
    return pl.DataFrame(columns)
