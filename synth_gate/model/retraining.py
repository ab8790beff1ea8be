"""The `retrain` block of `gate.yaml`."""

from typing import Annotated, Any

from msgspec import Meta

from synth_gate.model.settings import Settings

Count = Annotated[int, Meta(ge=1)]


class Algorithm(Settings, frozen=True):
    """A generator, and the settings that the retraining policy may try on it.

    `private` lists further options, ever more private, each laid over `options`.
    """

    name: str
    epochs: Count | None = None
    max_epochs: Count | None = None
    options: dict[str, Any] = {}
    private: tuple[dict[str, Any], ...] = ()


class Retrain(Settings, frozen=True):
    """The retraining loop."""

    algorithms: Annotated[tuple[Algorithm, ...], Meta(min_length=1)] = (
        Algorithm("neural", epochs=8, max_epochs=128),
        Algorithm("trees", options={"min_leaf": 50}, private=({"min_leaf": 200},)),
    )
    max_attempts: Count = 8
    control_share: Annotated[float, Meta(gt=0, le=0.5)] = 0.2
    fill: dict[str, str] = {}
