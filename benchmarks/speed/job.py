"""A gate's Dagster job as a whole process: python -m benchmarks.speed.job HOME SCRATCH REAL SYNTHETIC CONTROL

The history is in SQLite under HOME, where the first run also creates Dagster's tables.
"""

import sys
from pathlib import Path

from synth_gate.dagster import build_gate
from synth_gate.dagster.local import stored_instance

home, scratch, real, synthetic, control = map(Path, sys.argv[1:])
home.mkdir(parents=True, exist_ok=True)
with stored_instance(home) as instance:
    gate = build_gate(
        name="timed",
        real=real,
        synthetic=synthetic,
        control=control,
        out=scratch / "out",
        store=scratch / "store",
    )
    gate.resolve_job_def("timed_gate").execute_in_process(instance=instance)
