"""Write a commented gate.yaml for a real dataset, with its column kinds and proposed keys."""

import argparse
from pathlib import Path

from synth_gate.cli.common import add_real, narrowed
from synth_gate.io.directory import directory_at, write_atomically
from synth_gate.model.config import Config
from synth_gate.model.errors import InputError
from synth_gate.release.releases import check_outside


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_real(parser)
    parser.add_argument(
        "--out",
        metavar="PATH",
        type=Path,
        default=Path("gate.yaml"),
        help="a file, or a folder for gate.yaml",
    )
    parser.add_argument("--force", action="store_true", help="replace the file if it exists")


def run(options: argparse.Namespace) -> int:
    path = options.out / "gate.yaml" if options.out.is_dir() or not options.out.suffix else options.out
    check_outside(directory_at(path.parent))
    if path.exists() and not options.force:
        raise InputError(f"{path} exists; choose another --out, or add --force to replace it.")

    from synth_gate.report.messages import say
    from synth_gate.tables.datasets.read import read_dataset
    from synth_gate.tables.datasets.template import config_template

    [real] = narrowed(options, "real")
    # The template infers the relationships, together with the primary keys.
    dataset = read_dataset(real, "real", Config(relationships=()))
    write_atomically(path, config_template(dataset, say).encode())
    print(f"Wrote {path}. Check its keys, column kinds and public tables, then pass it as --config.")
    return 0
