"""The gate. Point `real` at your own tables, and `config` at your own gate.yaml."""

import os

from sensors.alerts import announce_failure
from synth_gate.dagster import Loader, build_gate
from synth_gate.demo import DEMO_CONFIG, demo_bank

bank_gate = build_gate(
    name="bank",
    real=Loader(lambda context: demo_bank(seed=0)),
    config=DEMO_CONFIG,
    out=os.environ.get("SYNTH_GATE_OUT", "demo-out"),
    cron_schedule="0 3 * * *",
    on_exhausted=announce_failure,
)
