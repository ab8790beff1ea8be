"""Rebuild the consumers after each release."""

import dagster as dg

refresh_consumers = dg.AutomationConditionSensorDefinition(
    "refresh_consumers",
    target=dg.AssetSelection.groups("analytics"),
    default_status=dg.DefaultSensorStatus.RUNNING,
)
