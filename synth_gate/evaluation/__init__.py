"""From group results to scores, findings and a verdict."""
