from synth_gate.cli import command

raise SystemExit(command())
