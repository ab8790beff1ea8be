"""Compile numeric loops."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

# Sums keep their order, so that results are the same on every machine. The flags only drop NaN handling.
_FINITE = {"nnan", "nsz"}


def kernel(function: Function) -> Function:
    """Compile `function`, which never sees a NaN. It is cached on disk and releases the GIL."""
    options: dict[str, Any] = {"nogil": True, "cache": True, "fastmath": _FINITE, "error_model": "numpy"}
    return cast(Function, numba.njit(**options)(function))
