"""A working deployment to copy: a gate on a made-up bank, and one consumer of what it releases."""

import dagster as dg

from assets.bank import bank_gate
from assets.spending import spending_by_category
from sensors.refresh import refresh_consumers

defs = dg.Definitions.merge(
    bank_gate,
    dg.Definitions(
        assets=[spending_by_category],
        sensors=[refresh_consumers],
        # Runs launched from the asset graph use this. Steps in one process share tables and searches.
        executor=dg.in_process_executor,
    ),
)
