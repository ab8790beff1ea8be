"""Several evaluations side by side."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING, Literal

from msgspec import Struct

from synth_gate.evaluation.differences import metric_differs, score_differs
from synth_gate.model.errors import InputError
from synth_gate.model.evaluation import Evaluation, Metric, indented_json, load_evaluation

if TYPE_CHECKING:
    import polars as pl

Source = Evaluation | str | os.PathLike[str]
Mark = Literal["best", "tied"] | None

# What must be alike for values to mean the same, and what to say when it is not.
CONDITIONS: dict[str, Callable[[Evaluation], object]] = {
    "Not comparable with {first}, since the real data differs: {others}.": (
        lambda run: run.meta.fingerprints.get("real")
    ),
    "Not comparable with {first}, since the control set differs: {others}.": (
        lambda run: run.meta.fingerprints.get("control")
    ),
    "Not comparable with {first}, since the config differs: {others}.": (
        lambda run: (run.meta.config_fingerprint, run.gate.thresholds)
    ),
    "Not comparable with {first}, since the version of synth-gate differs: {others}.": (
        lambda run: (run.meta.schema_version, run.meta.library_version)
    ),
}


class Standing(Struct, frozen=True):
    """One score or metric across the runs. A value that is `tied` is within noise of the `best`."""

    key: str
    label: str
    values: list[float | None]
    marks: list[Mark]


class Ranking(Struct, frozen=True, kw_only=True):
    """The runs that passed and then those that failed, each by the mean of their scores.

    Every list of values follows the order of `runs`. `best` is the first run, if it passed and the runs are
    comparable. `warnings` says why they are not.
    """

    best: str | None
    warnings: list[str]
    runs: list[str]
    passed: list[bool]
    scores: list[Standing]
    metrics: list[Standing]

    def to_frame(self) -> "pl.DataFrame":
        """A row per run, and a column per score and metric."""
        import polars as pl

        values = (pl.Series(row.key, row.values, pl.Float64) for row in self.scores + self.metrics)
        return pl.DataFrame({"run": self.runs, "passed": self.passed}).with_columns(values)

    def to_json(self) -> bytes:
        return indented_json(self)


def compare(evaluations: Mapping[str, Source] | Iterable[Source]) -> Ranking:
    """Rank two or more evaluations: objects, `evaluation.json` files, or the folders that hold them.

    A mapping names the runs. Otherwise each is named after its synthesizer or, failing that, its path.
    """
    given = _named(evaluations)
    runs = _ranked(given)
    ordered, warnings = list(runs.values()), list(_warnings(given))
    scores = {score.key: score.label for run in ordered for score in run.scores}
    metrics = {m.key: m.label for run in ordered for m in run.metrics}
    standings = [_metric(key, label, ordered) for key, label in metrics.items()]
    return Ranking(
        best=next(iter(runs)) if ordered[0].gate.passed and not warnings else None,
        warnings=warnings,
        runs=list(runs),
        passed=[run.gate.passed for run in ordered],
        scores=[_score(key, label, ordered) for key, label in scores.items()],
        metrics=[row for row in standings if any(value is not None for value in row.values)],
    )


def _named(evaluations: Mapping[str, Source] | Iterable[Source]) -> dict[str, Evaluation]:
    if isinstance(evaluations, Evaluation | str | os.PathLike):
        evaluations = [evaluations]
    sources = list(evaluations.values() if isinstance(evaluations, Mapping) else evaluations)
    if len(sources) < 2:
        raise InputError("A comparison needs at least two evaluations.")
    runs = [source if isinstance(source, Evaluation) else read_evaluation(source) for source in sources]
    if isinstance(evaluations, Mapping):
        return dict(zip(map(str, evaluations), runs, strict=True))
    synthesizers = Counter(run.meta.synthesizer for run in runs)
    named: dict[str, Evaluation] = {}
    for number, (source, run) in enumerate(zip(sources, runs, strict=True), start=1):
        name = run.meta.synthesizer
        if (not name or synthesizers[name] > 1) and not isinstance(source, Evaluation):
            path = Path(source).absolute()
            name = path.parent.name if path.name == "evaluation.json" else path.name.removesuffix(".json")
        while not name or name in named:
            name = f"{name or ''} #{number}".strip()
        named[name] = run
    return named


def read_evaluation(path: str | os.PathLike[str]) -> Evaluation:
    """From its file, or from the folder that holds it."""
    return load_evaluation(Path(path, "evaluation.json") if Path(path).is_dir() else path)


def _ranked(runs: dict[str, Evaluation]) -> dict[str, Evaluation]:
    """Only the scores that every run has count, so that a missing one is neither a gain nor a loss."""
    values = {name: {s.key: s.value for s in run.scores if s.value is not None} for name, run in runs.items()}
    shared = set.intersection(*map(set, values.values()))

    def merit(name: str) -> tuple[bool, float]:
        return runs[name].gate.passed, fmean([values[name][key] for key in sorted(shared)] or [0])

    return {name: runs[name] for name in sorted(runs, key=merit, reverse=True)}


def _warnings(runs: dict[str, Evaluation]) -> Iterator[str]:
    first = next(iter(runs))
    for warning, condition in CONDITIONS.items():
        if others := [f"“{name}”" for name, run in runs.items() if condition(run) != condition(runs[first])]:
            yield warning.format(first=f"“{first}”", others=", ".join(others))


def _score(key: str, label: str, runs: list[Evaluation]) -> Standing:
    values = [next((score.value for score in run.scores if score.key == key), None) for run in runs]
    merits = [None if value is None else (value,) for value in values]
    return Standing(key, label, values, _marks(merits, lambda a, b: score_differs(runs[a], runs[b], key)))


def _metric(key: str, label: str, runs: list[Evaluation]) -> Standing:
    found = {n: m for n, run in enumerate(runs) for m in run.metrics if m.key == key and m.table is None}
    values = [found[n].value if n in found else None for n in range(len(runs))]
    merits = [_merit(found[n]) if n in found else None for n in range(len(runs))]
    return Standing(key, label, values, _marks(merits, lambda a, b: metric_differs(found[a], found[b])))


def _merit(metric: Metric) -> tuple[float, float] | None:
    """Points, and between equal points the value. A metric without a band has no best."""
    if metric.value is None or metric.points is None:
        return None
    if metric.direction == "target":
        return metric.points, -abs(metric.value - (metric.reference or 1))
    return metric.points, metric.value if metric.direction == "higher" else -metric.value


def _marks(merits: Sequence[tuple[float, ...] | None], differ: Callable[[int, int], bool]) -> list[Mark]:
    graded = {run: merit for run, merit in enumerate(merits) if merit is not None}
    marks: list[Mark] = [None] * len(merits)
    best = max(graded, key=graded.__getitem__, default=0)
    for run, merit in graded.items():
        if merit == graded[best]:
            marks[run] = "best"
        elif merit[-1] >= graded[best][-1] or not differ(best, run):
            marks[run] = "tied"
    return marks
