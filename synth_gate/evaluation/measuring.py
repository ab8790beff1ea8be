"""Measure several metric groups side by side."""

from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import NamedTuple

import polars as pl

from synth_gate.metrics import Group
from synth_gate.metrics.comparisons import Comparisons
from synth_gate.metrics.definition import DatasetResult, merge_datasets
from synth_gate.threads import one_blas_thread

# Work that runs together adds up its memory. Above the first number of cells only two parts run at once, and
# above the second the parts of one group take turns, since the leak test and the attacks need most.
MANY_THREADS_CELLS, SPLIT_GROUP_CELLS = 20_000_000, 100_000_000


class Started(NamedTuple):
    parts: list[Future[DatasetResult]]

    def result(self) -> DatasetResult:
        return merge_datasets([part.result() for part in self.parts])


@contextmanager
def measuring(groups: Sequence[Group], comparisons: Comparisons) -> Iterator[dict[str, Started]]:
    """The groups at work, by name. What has not begun when the block ends is cancelled."""
    cells, threads = _cells(comparisons), pl.thread_pool_size()
    pool = ThreadPoolExecutor(threads if cells <= MANY_THREADS_CELLS else min(threads, 2))

    def start(group: Group) -> Started:
        parts = group.parts(comparisons.tables) if cells <= SPLIT_GROUP_CELLS else [group.measure]
        return Started([pool.submit(part, comparisons) for part in parts])

    with one_blas_thread():
        try:
            # Many short steps go last, where they fill the time in which a long one finishes.
            started = {group.name: start(group) for group in sorted(groups, key=lambda g: len(g.steps) > 1)}
            yield {group.name: started[group.name] for group in groups}
        finally:
            pool.shutdown(cancel_futures=True)


def _cells(comparisons: Comparisons) -> int:
    tables = [*comparisons.real.training.values(), *comparisons.synthetic.tables.values()]
    return sum(table.height * len(table.names) for table in tables)
