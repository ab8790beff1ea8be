import os

# For every Dagster process that a test starts.
os.environ["DAGSTER_DISABLE_TELEMETRY"] = "1"
