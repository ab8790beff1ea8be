"""Print the JSON Schema of evaluation.json."""

import argparse
import json

from synth_gate.model.evaluation import evaluation_schema


def add_arguments(parser: argparse.ArgumentParser) -> None:
    pass


def run(options: argparse.Namespace) -> int:
    print(json.dumps(evaluation_schema(), indent=2))
    return 0
