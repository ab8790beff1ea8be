import pytest

from synth_gate.model.evaluation import Cell
from synth_gate.report import formats


@pytest.mark.parametrize(
    ("value", "shown"),
    [
        (None, ""),
        (False, "no"),
        (24421, "24,421"),
        (-0.0, "0"),
        (0.44224, "0.442"),
        (0.0025, "0.00250"),
        (-0.0462, "-0.0462"),
        (2e-7, "2.00e-07"),
        (25.14, "25.1"),
        (99.97, "100"),
        (1812.4, "1,812"),
        (3e20, "3.00e+20"),
    ],
)
def test_cells(value: Cell, shown: str) -> None:
    assert formats.cell(value) == shown


def test_only_characters_that_do_not_print_are_spelt_out() -> None:
    assert formats.visible("año\u00a0名\t\u2028\u202e") == "año\u00a0名\\t\\u2028\\u202e"
