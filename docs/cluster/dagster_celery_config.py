"""Celery's settings. Workers find this module by its name, and the executor takes the same values."""

import os

broker_url = result_backend = os.environ["CELERY_REDIS_URL"]
worker_prefetch_multiplier = 1
# A step stays in the queue until it is done, so that it outlives a machine that dies.
task_acks_late = True
# It is handed out again after this many seconds. Choose more than your longest step takes.
broker_transport_options = {"visibility_timeout": int(os.environ.get("CELERY_STEP_SECONDS", 3600))}
