# Every machine's DAGSTER_HOME holds this file.
telemetry:
  enabled: false

storage:
  postgres:
    postgres_url:
      env: DAGSTER_POSTGRES_URL

# The default keeps each step's output on the disk of the worker that ran it.
compute_logs:
  module: dagster._core.storage.noop_compute_log_manager
  class: NoOpComputeLogManager

concurrency:
  runs:
    tag_concurrency_limits:
      - key: synth-gate/gate
        value:
          applyLimitPerUniqueValue: true
        limit: 1

run_monitoring:
  enabled: true
  max_runtime_seconds: 43200
