"""The `synth-gate` command."""

import argparse
import gc
import os
import sys
from collections.abc import Callable, Sequence
from importlib import import_module
from pathlib import Path
from pkgutil import iter_modules
from traceback import extract_tb

from synth_gate import __version__
from synth_gate.cli import commands
from synth_gate.cli.common import NO_VERDICT
from synth_gate.cli.supervisor import supervised
from synth_gate.io.temporary import delete_abandoned_folders
from synth_gate.model.errors import InputError, explain_out_of_memory


def command() -> int:
    """The entry point of the process."""
    # Full collections walk the many long-lived objects of numba and Dagster, on import and at exit.
    gc.set_threshold(1_000_000, 50, 50)
    # The threads of BLAS spin from the moment that it is loaded. A user's generator may need them.
    if sys.argv[1:2] != ["run"]:
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # polars then gets its memory in huge pages. Small ones take a third of the time on a long table.
    os.environ.setdefault("POLARS_THP", "1")
    status = _status_of(lambda: supervised(_exit_status))
    gc.freeze()
    return status


def main(arguments: Sequence[str] | None = None) -> int:
    def run() -> int:
        delete_abandoned_folders()
        options = _parser().parse_args(arguments)
        status: int = options.run(options)
        return status

    return _status_of(run)


def _exit_status() -> int:
    try:
        return main()
    except SystemExit as request:  # argparse ends so, with 0 after --help and with 2 after a mistake.
        return NO_VERDICT if request.code else 0


def _status_of(work: Callable[[], int]) -> int:
    """Any error is one sentence and no verdict."""
    try:
        with explain_out_of_memory():
            return work()
    except InputError as error:
        message = str(error)
    except BrokenPipeError:
        # Otherwise Python complains again when it flushes on exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        message = "The output was closed before it was complete."
    except KeyboardInterrupt:
        message = "Interrupted, so there is no verdict."
    except SystemExit:
        raise
    except BaseException as error:  # A panic in polars is no Exception, and status 1 would mean a verdict.
        # The error's own message could quote a real cell.
        place = extract_tb(error.__traceback__)[-1]
        message = (
            f"There is no verdict because of an internal error: {type(error).__name__} "
            f"at {Path(place.filename).name}:{place.lineno}."
        )
    print(f"synth-gate: {message}", file=sys.stderr)
    return NO_VERDICT


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="synth-gate",
        description="A quality gate for synthetic tables.",
        epilog="Exit status: 0 passed, 1 failed the gate, 2 no verdict.",
    )
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    subparsers = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for _, name, _ in iter_modules(commands.__path__):
        module = import_module(f"{commands.__name__}.{name}")
        subparser = subparsers.add_parser(name, help=module.__doc__, description=module.__doc__)
        module.add_arguments(subparser)
        subparser.set_defaults(run=module.run)
    return parser
