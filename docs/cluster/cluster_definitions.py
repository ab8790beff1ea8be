"""The demo bank on several machines. The store and the output are URLs, since they share no disk."""

from cluster_executor import executor

from synth_gate.dagster.demo import demo_gate

defs = demo_gate(out="s3://released/bank", store="s3://private", executor_def=executor)
