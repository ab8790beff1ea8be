"""Work that several threads share, done by whichever asks first."""

from collections.abc import Callable, Hashable
from threading import Lock
from typing import Any, Generic, TypeVar

Value = TypeVar("Value")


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
