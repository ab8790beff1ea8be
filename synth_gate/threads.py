"""Threads: the columns of a long table on several cores, and work that several threads share."""

from collections import deque
from collections.abc import Callable, Hashable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from threading import Lock
from typing import Any, Generic, TypeVar

import polars as pl
from threadpoolctl import threadpool_limits

Item = TypeVar("Item")
Result = TypeVar("Result")
Value = TypeVar("Value")

# On fewer rows, handing a column to another thread costs more than it saves.
LONG_ROWS = 200_000
_MOST_COLUMNS = 4
_BLAS_LOCK, _BLAS_LIMIT = Lock(), ExitStack()
_blas_users = 0


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Beside our own threads, those of BLAS only spin. The last block to end restores the user's setting."""
    global _blas_users
    with _BLAS_LOCK:
        if not _blas_users:
            _BLAS_LIMIT.enter_context(threadpool_limits(1, "blas"))
        _blas_users += 1
    try:
        yield
    finally:
        with _BLAS_LOCK:
            _blas_users -= 1
            if not _blas_users:
                _BLAS_LIMIT.close()


def map_columns(work: Callable[[Item], Result], items: Iterable[Item], rows: int) -> Iterator[Result]:
    """Results in order, with few columns in memory at once."""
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


class Memo:
    """Results by key. A thread that asks for one in the making waits for it."""

    def __init__(self) -> None:
        self._locks: dict[Hashable, Lock] = {}
        self._results: dict[Hashable, Any] = {}

    def get(self, key: Hashable, compute: Callable[[], Value]) -> Value:
        with self._locks.setdefault(key, Lock()):
            if key not in self._results:
                self._results[key] = compute()
            result: Value = self._results[key]
            return result


class once(Generic[Value]):
    """A cached property of an object that has a `memo`. `functools.cached_property` has no lock from 3.12."""

    def __init__(self, compute: Callable[[Any], Value]) -> None:
        self._compute = compute
        self.__doc__ = compute.__doc__

    def __get__(self, owner: Any, _: type | None = None) -> Value:
        memo: Memo = owner.memo
        return memo.get(self, lambda: self._compute(owner))
