"""The tables that the gate is calibrated on: public ones in a data folder, and generated shapes."""

import json
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.calibration.shapes import customers, duplicated, generated, unrelated, visits

ROWS, ALL_ROWS = 10_000, 1_000_000
FLAT, LONG, DUPLICATED, FEW_PEOPLE, MANY_TABLES, RELATED = (
    "flat",
    "long-format",
    "duplicated",
    "few people",
    "40 tables",
    "related tables",
)


class Dataset(NamedTuple):
    """`load` gives what `drill` takes as the real data. False alarms are counted per `family`."""

    name: str
    load: Callable[[], Any]
    config: dict[str, Any] | None = None
    rows: int = ROWS
    family: str = FLAT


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
    Dataset("names and postcodes", lambda: customers(4000)),
    Dataset("visits of 50 people", lambda: visits(50), family=FEW_PEOPLE),
    Dataset("visits of 1,000 people", lambda: visits(1000), family=LONG),
    Dataset("visits of 4,000 people", lambda: visits(4000), rows=ALL_ROWS, family=LONG),
    Dataset("every row twice", lambda: duplicated(2, 2), family=DUPLICATED),
    Dataset("rows 1 to 4 times", lambda: duplicated(1, 4), family=DUPLICATED),
    Dataset("40 tables", lambda: unrelated(40, 300), family=MANY_TABLES),
]
LONG_FILES = {"baseball-seasons", "cdnow"}
CHINOOK = "chinook/Chinook_Sqlite.sqlite"
# The catalogue and the staff are no customer's, so the deal cuts the database by customer.
CHINOOK_PUBLIC = ("Album", "Artist", "Employee", "Genre", "MediaType", "Playlist", "PlaylistTrack", "Track")


def datasets(folder: Path) -> Iterator[Dataset]:
    """The public sets that `folder` has, and any others in it or in its folders `long` and `databases`."""
    for name, (file, config) in FILES.items():
        if (folder / file).exists():
            yield Dataset(name, (folder / file).resolve, config, family=LONG if name in LONG_FILES else FLAT)
    for name, (parent, child, key, reference) in FAMILIES.items():
        if (folder / parent).exists():
            link = {"child": "child", "columns": [reference], "parent": "parent", "references": [key]}
            config = {"tables": {"parent": {"primary_key": [key]}}, "relationships": [link]}
            yield Dataset(
                name, {"parent": folder / parent, "child": folder / child}.copy, config, family=LONG
            )
    if (folder / CHINOOK).exists():
        config = {"tables": {name: {"public": True} for name in CHINOOK_PUBLIC}}
        yield Dataset("chinook", (folder / CHINOOK).resolve, config, family=FEW_PEOPLE)
    for path in [*sorted(folder.iterdir()), *sorted(folder.glob("long/*"))]:
        if path.is_file() and {".csv", ".parquet"} & set(path.suffixes) and path.name != "published.csv":
            family = FLAT if path.parent == folder else LONG
            yield Dataset(path.name.partition(".")[0], path.resolve, family=family)
    for config in sorted(folder.glob("databases/*.json")):
        yield Dataset(
            config.stem, config.with_suffix("").resolve, json.loads(config.read_text()), family=RELATED
        )
