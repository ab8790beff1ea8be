"""What the attacks that are normalised by the control set have in common."""

from synth_gate.model.bands import lower

# An attack must be able to show more risk than this on a whole copy, or it proves nothing.
EXPOSED = 0.01
RISK_SCALE = lower(excellent=0.0025, good=EXPOSED, poor=0.05, critical=1)
TOO_WEAK = "On this table the attack is too weak to expose even a whole copy."
