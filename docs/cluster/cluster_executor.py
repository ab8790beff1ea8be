"""Sends each step to a Celery worker."""

from dagster_celery import celery_executor

REDIS = {"env": "CELERY_REDIS_URL"}
executor = celery_executor.configured({"broker": REDIS, "backend": REDIS}, name="celery")
