"""What happens when no table passes."""

import dagster as dg

from synth_gate.dagster import Chain


def announce_failure(chain: Chain) -> None:
    """Send this to Slack or by e-mail in place of the log. It holds no real row."""
    dg.get_dagster_logger().warning(f"The gate {chain.gate} released nothing.\n{chain}")
