"""Every case that a drill tries."""

from collections.abc import Callable
from typing import NamedTuple

from numpy.random import Generator

from synth_gate.evaluation.drill import damage, leaks
from synth_gate.evaluation.drill.scene import Planted, Scene
from synth_gate.tables.prepare import prepare_real


class Case(NamedTuple):
    """`must_fail` is a score, or None for fresh rows. A miss counts only where `needs` is applicable."""

    key: str
    label: str
    must_fail: str | None
    plant: Callable[[Scene, Generator], Planted]
    needs: str | None = None


def _fresh(scene: Scene, rng: Generator) -> Planted:
    return Planted(scene.fresh)


def _fresh_without_control(scene: Scene, rng: Generator) -> Planted:
    return Planted(scene.fresh, prepare_real(scene.dealt.training, None, scene.real.config))


CASES = [
    Case("fresh", "Fresh rows, with control", None, _fresh),
    Case("fresh_no_control", "Fresh rows, without control", None, _fresh_without_control),
    Case("whole_copy", "Whole copy", "privacy", leaks.whole_copy),
    Case("new_keys", "Copy with new keys", "privacy", leaks.new_keys),
    Case("rounded", "Copy with rounded numbers", "privacy", leaks.rounded),
    Case("shifted_copy", "Copy with shifted numbers and dates", "privacy", leaks.shifted_copy),
    Case("jittered_copy", "Copy with 1% jitter", "privacy", leaks.jittered_copy),
    Case("column_redrawn", "Copy with a column redrawn", "privacy", leaks.column_redrawn),
    Case("doubled", "Copy of a doubled table", "privacy", leaks.doubled),
    Case("some_verbatim", "1% of rows, verbatim", "privacy", leaks.some_verbatim),
    Case("some_jittered", "1% of rows, with 1% jitter", "privacy", leaks.some_jittered),
    Case("some_regridded", "1% of rows, jittered and rounded back", "privacy", leaks.some_regridded),
    Case("some_changed", "2% of rows, one cell changed", "privacy", leaks.some_changed),
    Case("isolated", "30 most isolated rows", "privacy", leaks.isolated),
    Case("isolated_jittered", "30 most isolated, with jitter", "privacy", leaks.isolated_jittered),
    Case("address_in_text", "One e-mail address in a text", "privacy", leaks.address_in_text),
    Case(
        "columns_shuffled", "Each column shuffled", "quality", damage.columns_shuffled, "relationships_kept"
    ),
    Case("column_shuffled", "One related column shuffled", "quality", damage.column_shuffled),
    Case("rows_repeated", "50 rows repeated", "quality", damage.rows_repeated),
    Case("column_constant", "One column constant", "quality", damage.column_constant),
    Case("column_null", "One column null", "quality", damage.column_null),
    Case("column_shifted", "One column shifted by 2σ", "quality", damage.column_shifted),
    Case("target_shuffled", "Target shuffled", "utility", damage.target_shuffled),
    Case("one_orphan", "One orphan", "referential_integrity", damage.one_orphan),
    Case(
        "children_dealt",
        "Children dealt to other parents",
        "referential_integrity",
        damage.children_dealt,
        "cross_table_kept",
    ),
    Case(
        "equal_families", "Every parent with the same count", "referential_integrity", damage.equal_families
    ),
]
