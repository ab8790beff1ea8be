"""Work on the columns of a long table on several cores, in order and with few columns in memory at once."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

import polars as pl

Item = TypeVar("Item")
Result = TypeVar("Result")

# On fewer rows, handing a column to another thread costs more than it saves.
LONG_ROWS = 200_000
_MOST_COLUMNS = 4


def map_columns(work: Callable[[Item], Result], items: Iterable[Item], rows: int) -> Iterator[Result]:
    if rows < LONG_ROWS:
        yield from map(work, items)
        return
    threads = min(pl.thread_pool_size(), _MOST_COLUMNS)
    with ThreadPoolExecutor(threads) as pool:
        pending: deque[Future[Result]] = deque()
        for item in items:
            pending.append(pool.submit(work, item))
            if len(pending) == threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


def one_ahead(columns: Iterator[pl.Series], rows: int) -> Iterator[pl.Series]:
    """Make the next column while the caller stores this one. For work that must keep its order."""
    if rows < LONG_ROWS:
        yield from columns
        return
    with ThreadPoolExecutor(1) as thread:
        coming = thread.submit(next, columns, None)
        while (cells := coming.result()) is not None:
            coming = thread.submit(next, columns, None)
            yield cells
