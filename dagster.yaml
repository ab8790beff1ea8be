# Dagster reads this file from DAGSTER_HOME.
telemetry:
  enabled: false

concurrency:
  runs:
    # One run per gate at a time.
    tag_concurrency_limits:
      - key: synth-gate/gate
        value:
          applyLimitPerUniqueValue: true
        limit: 1

# A run that a dying daemon left half started is marked as failed, and is then repeated.
run_monitoring:
  enabled: true
  start_timeout_seconds: 120
  max_runtime_seconds: 43200
  poll_interval_seconds: 30

# For gates that do not retrain. A failed gate is a verdict, and is never retried.
run_retries:
  enabled: true
  max_retries: 1
  retry_on_asset_or_op_failure: false
