import subprocess
import sys

import pytest

from synth_gate.metrics import GROUPS
from synth_gate.report.sections import METRIC_SECTIONS, PARTS_OF_QUALITY

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks")
SCRIPT = """
import os
from synth_gate.cli.renderer import renderer
with renderer(lambda: {drawing}) as draw:
    print(draw("x")() != os.getpid())
"""


def drawn(drawing):
    return subprocess.run(
        [sys.executable, "-c", SCRIPT.format(drawing=drawing)], capture_output=True, text=True
    )


def test_the_drawing_is_done_by_another_process():
    assert drawn("lambda evaluation: os.getpid()").stdout == "True\n"


@pytest.mark.parametrize("drawing", ["int", "int('while preparing')"])
def test_its_error_is_raised_once_in_the_caller(drawing):
    assert drawn(drawing).stderr.count("ValueError") == 1


def test_the_report_knows_every_metric_of_its_own_sections():
    groups = [group for group in GROUPS if group.name in PARTS_OF_QUALITY]
    assert {one.key: group.name for group in groups for one in group.definitions} == METRIC_SECTIONS
