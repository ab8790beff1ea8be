"""Bands, and the points that a value earns inside its band."""

from dataclasses import dataclass
from typing import Literal

Band = Literal["excellent", "good", "fair", "poor", "critical"]
ScoreBand = Literal["excellent", "fair", "poor", "critical"]
Direction = Literal["higher", "lower", "target"]
Colour = Literal["green", "amber", "red", "grey"]

POINTS: dict[Band, tuple[float, float]] = {
    "excellent": (90, 100),
    "good": (80, 90),
    "fair": (60, 80),
    "poor": (40, 60),
    "critical": (0, 40),
}
COLOURS: dict[Band | None, Colour] = {
    "excellent": "green",
    "good": "green",
    "fair": "amber",
    "poor": "red",
    "critical": "red",
    None: "grey",
}
# A score is in the first band whose floor it exceeds.
SCORE_FLOORS: dict[ScoreBand, float] = {"excellent": 80, "fair": 60, "poor": 40, "critical": -1}


def score_band(score: float) -> ScoreBand:
    return next(band for band, floor in SCORE_FLOORS.items() if score > floor)


@dataclass(frozen=True)
class Scale:
    """The bands of one metric, from its optimum outwards.

    `ends` gives each band's worse end; the last is the anchor at which points stop falling. Where higher is
    better a band excludes that end, otherwise it includes it. A `target` scale measures from the optimum.
    """

    direction: Direction
    optimum: float
    ends: dict[Band, float]

    def grade(self, value: float) -> tuple[Band, float]:
        """The band of `value`, and its points, linear within that band."""
        if self.direction == "target":
            value = self.optimum + abs(value - self.optimum)
        start = self.optimum
        for band, end in self.ends.items():
            inside = value > end if self.direction == "higher" else value <= end
            if inside or band == next(reversed(self.ends)):
                break
            start = end
        low, high = POINTS[band]
        travelled = (value - start) / (end - start) if end != start else 0.0
        return band, high - (high - low) * min(1.0, max(0.0, travelled))


def higher(optimum: float = 1.0, **ends: float) -> Scale:
    return Scale("higher", optimum, _by_band(ends))


def lower(optimum: float = 0.0, **ends: float) -> Scale:
    return Scale("lower", optimum, _by_band(ends))


def _by_band(ends: dict[str, float]) -> dict[Band, float]:
    return {band: ends[band] for band in POINTS if band in ends}
