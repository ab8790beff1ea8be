"""The whole evaluation in one call."""

from collections.abc import Callable

from synth_gate.evaluation.assembly import assemble
from synth_gate.metrics import GROUPS
from synth_gate.metrics.comparisons import Comparisons
from synth_gate.model.config import ConfigSource, load_config
from synth_gate.model.evaluation import Evaluation
from synth_gate.tables.prepare import prepare_real, prepare_synthetic
from synth_gate.tables.read import Source

STEPS = ["reading", *(group.name for group in GROUPS)]


def evaluate(
    real: Source,
    synthetic: Source,
    *,
    control: Source | None = None,
    config: ConfigSource = None,
    seed: int = 0,
    progress: Callable[[str], None] | None = None,
) -> Evaluation:
    """Judge `synthetic` against the `real` table that its synthesizer was trained on.

    Tables are paths to CSV or Parquet files, or polars, pandas or Arrow frames; none is changed. `control`
    holds real rows that were set aside before training. `config` is a path to `gate.yaml` or a mapping of its
    keys. `progress` is called with the name of each step as it starts.

    Raises `InputError` when no verdict is possible. A failed gate is a result, not an error.
    """
    announce = progress or (lambda step: None)
    settings = load_config(config)
    announce("reading")
    real_dataset = prepare_real(real, control, settings)
    comparisons = Comparisons(
        real_dataset, prepare_synthetic(synthetic, real_dataset), settings.sample_size, seed
    )
    results = []
    for group in GROUPS:
        announce(group.name)
        results.append(group.measure(comparisons))
    return assemble(comparisons, results, settings)
