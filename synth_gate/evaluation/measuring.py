"""Measure several metric groups side by side."""

from collections.abc import Iterable
from concurrent.futures import Future, ThreadPoolExecutor

import polars as pl

from synth_gate.metrics import Group
from synth_gate.metrics.comparisons import Comparisons
from synth_gate.metrics.definition import DatasetResult

# Above this, groups that ran together would add up their memory, and each keeps every core busy anyway.
CONCURRENT_CELLS = 20_000_000


def threads_for(comparisons: Comparisons) -> int:
    tables = [*comparisons.real.training.values(), *comparisons.synthetic.tables.values()]
    cells = sum(table.height * len(table.names) for table in tables)
    return pl.thread_pool_size() if cells <= CONCURRENT_CELLS else 1


def start(
    pool: ThreadPoolExecutor, groups: Iterable[Group], comparisons: Comparisons
) -> dict[str, Future[DatasetResult]]:
    return {group.name: pool.submit(group.measure, comparisons) for group in groups}
