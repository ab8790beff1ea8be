"""Judge a synthetic dataset, and write evaluation.json and report.pdf."""

import argparse
from functools import partial

from synth_gate.cli.ci import add_ci_options, deliver
from synth_gate.cli.common import add_datasets, add_settings, narrowed, progress
from synth_gate.cli.renderer import renderer
from synth_gate.cli.report_options import add_report_options, add_verbose, announce
from synth_gate.model.config import load_config
from synth_gate.model.evaluation import Evaluation
from synth_gate.release.output import OutputFolder
from synth_gate.report.documents import prepare_documents


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_datasets(parser)
    add_settings(parser)
    parser.add_argument("--out", metavar="DIR", required=True, help="folder for the documents")
    add_report_options(parser)
    add_verbose(parser)
    add_ci_options(parser)


def run(options: argparse.Namespace) -> int:
    return deliver(options, _judge)


def _judge(options: argparse.Namespace, baseline: Evaluation | None) -> Evaluation:
    out = OutputFolder(options.out)
    out.begin(html=options.html, markdown=options.markdown, releasing=False)
    config = load_config(options.config)
    prepare = partial(
        prepare_documents, options.html, options.markdown, options.language, config.fallback_font
    )
    with renderer(prepare) as draw, progress() as show:
        from synth_gate.api import evaluate

        real, synthetic, control = narrowed(options, "real", "synthetic", "control")
        evaluation = evaluate(
            real,
            synthetic,
            control=control,
            config=config,
            seed=options.seed,
            baseline=baseline,
            progress=show,
        )
        show("report")
        documents = draw(evaluation)

        import rich

        from synth_gate.report.terminal import scorecard

        card = scorecard(evaluation, language=options.language, verbose=options.verbose)
        console = rich.get_console()
        written = out.write_verdict(documents())
    console.print(card)
    announce(written)
    return evaluation
