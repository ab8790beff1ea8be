"""Report the time of a part of a process."""

import time
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def timed() -> Iterator[None]:
    """The last such block of a process counts, so an earlier one can warm it up."""
    wall, cpu = time.perf_counter(), time.process_time()
    yield
    print("timed", time.perf_counter() - wall, time.process_time() - cpu, flush=True)
