"""Draw the documents in a second process, which loads the PDF's libraries and fonts while this one measures.

Loading them takes as long as judging a small table, and a thread would hold the interpreter's lock.
"""

import os
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection, Pipe
from typing import NoReturn

from synth_gate.model.evaluation import Evaluation

Documents = dict[str, bytes]
Preparation = Callable[[], Callable[[Evaluation], Documents]]


@contextmanager
def renderer(prepare: Preparation) -> Iterator[Callable[[Evaluation], Callable[[], Documents]]]:
    """A function that starts to draw one evaluation, and returns a function that waits for the documents."""
    # No thread survives a fork, and polars has its own.
    if sys.platform != "linux" or "polars" in sys.modules or threading.active_count() > 1:
        yield lambda evaluation: lambda: prepare()(evaluation)
        return
    ours, theirs = Pipe()
    if not (child := os.fork()):
        ours.close()
        _serve(theirs, prepare)
    theirs.close()

    def start(evaluation: Evaluation) -> Callable[[], Documents]:
        def wait() -> Documents:
            with suppress(EOFError, OSError):
                documents: Documents = ours.recv()
                return documents
            # Whatever went wrong there is raised here.
            return prepare()(evaluation)

        with suppress(OSError):
            ours.send(evaluation)
        return wait

    try:
        yield start
    finally:
        ours.close()
        os.waitpid(child, 0)


def _serve(connection: Connection, prepare: Preparation) -> NoReturn:
    """The process writes no file, and ends as soon as the other end is closed."""
    try:
        draw = prepare()
        connection.send(draw(connection.recv()))
    finally:
        os._exit(0)
