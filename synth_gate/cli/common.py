"""What the subcommands share: exit statuses, arguments and the terminal."""

import argparse
import csv
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from synth_gate.model.errors import InputError

PASSED, FAILED, NO_VERDICT = 0, 1, 2


def add_real(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("real", metavar="REAL", help="the real data: a file, a folder of tables or a URL")
    parser.add_argument("--schema", metavar="NAME", help="the schema to read of each database")
    parser.add_argument(
        "--tables", metavar="A,B", type=_names, action="extend", help="the tables to read of each database"
    )


def _names(text: str) -> list[str]:
    """A name that holds a comma stands in double quotes."""
    return next(csv.reader([text], skipinitialspace=True), [])


def narrowed(options: argparse.Namespace, *roles: str) -> list[Any]:
    """The dataset of each role, with --schema and --tables applied to those that are databases."""
    sources = [getattr(options, role) for role in roles]
    if options.schema is None and options.tables is None:
        return sources
    from synth_gate.io.databases.snapshot import as_database

    databases = [as_database(source) for source in sources]
    if not any(databases):
        raise InputError("--schema and --tables narrow a database, and none of the datasets is one.")
    return [
        replace(database, schema=options.schema, tables=options.tables) if database else source
        for database, source in zip(databases, sources, strict=True)
    ]


def add_datasets(parser: argparse.ArgumentParser) -> None:
    add_real(parser)
    parser.add_argument("synthetic", metavar="SYNTHETIC", help="the synthetic data")
    parser.add_argument("--control", metavar="PATH", help="real rows set aside before training")


def add_settings(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--config", metavar="PATH", type=Path, help="a gate.yaml")
    parser.add_argument("--seed", metavar="N", type=int, default=0, help="seed of every sample (default: 0)")


@contextmanager
def progress() -> Iterator[Callable[[str], None]]:
    """A function that shows what is being done, on a terminal only, until the block ends."""
    if not sys.stderr.isatty():
        yield lambda step: None
        return
    from rich.console import Console
    from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

    console = Console(stderr=True)
    columns = SpinnerColumn(), TextColumn("{task.description}", markup=False), TimeElapsedColumn()
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as display:
        task = display.add_task("starting", total=None)
        yield lambda step: display.update(task, description=step, refresh=True)
