import json
import os
import pickle
import subprocess
import sys

import jsonschema
import msgspec
import polars as pl
import pytest
from factories.shop import CONFIG, changed, compare, shop, with_cell

from synth_gate import InputError, evaluate, load_evaluation
from synth_gate.evaluation.assembly import assemble
from synth_gate.metrics import GROUPS
from synth_gate.metrics.comparisons import Comparisons
from synth_gate.model.evaluation import evaluation_schema
from synth_gate.report.translation import in_english
from synth_gate.tables.datasets.prepared import fingerprints

REAL, FRESH = shop(1), shop(2)


@pytest.fixture(scope="module")
def passed():
    return evaluate(REAL, FRESH, control=shop(3), config=CONFIG)


@pytest.fixture(scope="module")
def failed():
    synthetic = with_cell(changed(FRESH, "customers", age=pl.col("age") + 40), "orders", "customer_id", 999)
    return evaluate(REAL, synthetic, config=CONFIG)


def timeless(document):
    content = json.loads(document)
    del content["meta"]["generated_at"]
    return content


def against(synthetic, real=REAL, config=CONFIG):
    return [(r.table, r.metric) for r in evaluate(real, synthetic, config=config).gate.reasons if r.blocker]


def test_a_fresh_dataset_passes_with_four_scores(passed):
    assert passed.gate.passed
    assert [score.key for score in passed.scores] == [
        "privacy",
        "quality",
        "utility",
        "referential_integrity",
    ]
    assert passed.score("referential_integrity").band == "excellent"
    assert passed.score("privacy", "products").value is None
    assert passed.meta.tables["customers"].rows == {"real": 300, "synthetic": 300, "control": 300}
    assert passed.meta.rows["real"] == sum(table.height for table in REAL.values())


def test_names_are_qualified(passed):
    figures = {figure.id: figure for figure in passed.figures}
    assert len(figures) == len(passed.figures)
    assert (figures["customers__dist_age"].table, figures["customers__dist_age"].column) == (
        "customers",
        "age",
    )
    kinds = passed.meta.column_kinds
    assert (kinds["orders.customer_id"], kinds["orders.product_id"]) == ("key", "categorical")
    assert {row[0] for row in passed.tables["column_shapes"].rows} == {"customers", "orders"}


def test_each_failure_belongs_to_its_table_and_caps_the_summary(failed):
    assert {(r.table, r.score) for r in failed.gate.reasons} == {
        ("customers", "quality"),
        ("orders", "referential_integrity"),
    }
    assert all(f"“{reason.table}”" in reason.text for reason in failed.gate.reasons)
    assert [failed.of_table(name).passed for name in REAL] == [False, False, True]
    quality = failed.score("quality")
    assert (quality.capped_in, quality.ceiling) == ("customers", 40)
    table = failed.tables["per_table"]
    assert [bands[table.columns.index("quality")] for bands in table.bands] == ["critical", "excellent", None]


def test_a_summary_metric_averages_its_tables_and_notes_those_it_lacks(failed):
    values = [failed.metric("accuracy", name).value for name in ("customers", "orders")]
    assert failed.metric("accuracy").value == pytest.approx(sum(values) / 2, rel=1e-5)
    keyless = {
        name: side | {"tags": side["customers"].select("id")} for name, side in (("r", REAL), ("s", FRESH))
    }
    evaluation = evaluate(keyless["r"], keyless["s"], config=CONFIG)
    assert evaluation.metric("accuracy").detail["lacks"] == ["tags"]
    assert any(f.source == "summary" and "leave out “tags”" in f.text for f in evaluation.findings)


@pytest.mark.parametrize("name", ["passed", "failed"])
def test_every_score_can_be_recomputed_from_the_json(name, request):
    document = json.loads(request.getfixturevalue(name).to_json())
    for table, scores in {None: document["scores"], **document["table_scores"]}.items():
        for score in (score for score in scores if score["value"] is not None):
            group = [m for m in document["metrics"] if m["group"] == score["key"] and m["weight"]]
            own = [m for m in group if m["table"] == table]
            assert sum(m["weight"] for m in own) == pytest.approx(1)
            mean = sum(m["weight"] * m["points"] for m in own)
            recomputed = mean, mean * score["ceiling"] / 100
            assert (score["uncapped"], score["value"]) == pytest.approx(recomputed, rel=1e-5)


@pytest.mark.parametrize("name", ["passed", "failed"])
def test_the_json_is_strict_fits_its_schema_and_loads_again(name, request, tmp_path):
    evaluation = request.getfixturevalue(name)
    document = json.loads(evaluation.to_json(), parse_constant=pytest.fail)
    jsonschema.validate(document, evaluation_schema())
    (tmp_path / "e.json").write_bytes(evaluation.to_json())
    assert load_evaluation(tmp_path / "e.json").to_json() == evaluation.to_json()
    for table in document["tables"].values():
        assert [len(row) for row in table["rows"]] == [len(row) for row in table["bands"]]
        assert all(len(row) == len(table["columns"]) for row in table["rows"])


def test_the_loader_refuses_other_versions_and_other_files(passed, tmp_path):
    path = tmp_path / "e.json"
    with pytest.raises(InputError, match="cannot be read"):
        load_evaluation(path)
    path.write_bytes(passed.to_json().replace(b'"1.4"', b'"2.0"'))
    with pytest.raises(InputError, match=r"schema version 2\.0"):
        load_evaluation(path)
    path.write_bytes(passed.to_json()[:500])
    with pytest.raises(InputError, match="is not an evaluation"):
        load_evaluation(path)


def test_groups_can_run_apart_on_pickled_inputs(passed):
    source = compare(REAL, FRESH, control=shop(3))
    real, synthetic = pickle.loads(pickle.dumps((source.real, source.synthetic)))
    results = [pickle.dumps(group.measure(Comparisons(real, synthetic, 10_000, 0))) for group in GROUPS]
    evaluation = in_english(assemble(source, map(pickle.loads, results), real.config))
    assert timeless(evaluation.to_json()) == timeless(passed.to_json())
    assert fingerprints(real, synthetic) == passed.meta.fingerprints


def test_the_json_is_the_same_at_another_thread_count(passed):
    script = (
        "import sys, synth_gate; from factories.shop import CONFIG, shop;"
        "evaluation = synth_gate.evaluate(shop(1), shop(2), control=shop(3), config=CONFIG);"
        "sys.stdout.buffer.write(evaluation.to_json())"
    )
    settings = {"POLARS_MAX_THREADS": str(pl.thread_pool_size() + 3), "PYTHONPATH": os.pathsep.join(sys.path)}
    other = subprocess.run(
        [sys.executable, "-c", script], env=os.environ | settings, capture_output=True, check=True
    )
    assert timeless(other.stdout) == timeless(passed.to_json())


def test_inputs_are_unchanged(passed, failed):
    for given, again in ((REAL, shop(1)), (FRESH, shop(2))):
        assert all(given[name].equals(again[name]) for name in again)
    assert CONFIG["relationships"][0]["columns"] == "customer_id"


def test_one_cell_of_any_table_changes_the_fingerprint():
    def digest(synthetic):
        return fingerprints(compare(REAL, synthetic).synthetic)["synthetic"]

    assert digest(FRESH) == digest(dict(reversed(FRESH.items())))
    assert digest(FRESH) != digest(with_cell(FRESH, "products", "name", "fig"))
    assert digest(FRESH) != digest(FRESH | {"more": FRESH["products"]})


def test_missing_unknown_and_empty_tables_block():
    assert against({"orders": FRESH["orders"], "products": FRESH["products"]}) == [
        ("customers", "missing_tables")
    ]
    assert against(FRESH | {"backup": REAL["customers"]}) == [(None, "unknown_tables")]
    assert against(FRESH | {"orders": FRESH["orders"].clear()}) == [("orders", "missing_tables")]
    assert against(FRESH | {"orders": FRESH["orders"].drop("customer_id")}) == [("orders", "missing_columns")]


def test_a_table_that_is_empty_in_the_real_dataset_must_stay_empty():
    real = REAL | {"log": pl.DataFrame(schema={"line": pl.String})}
    assert against(FRESH | {"log": real["log"]}, real) == []
    assert against(FRESH | {"log": pl.DataFrame({"line": ["x"]})}, real) == [("log", "unknown_tables")]


def test_a_secret_of_one_table_is_found_in_the_text_of_another():
    def with_contacts(side, domain, note):
        side = changed(side, "customers", email=pl.format(f"user{{}}@{domain}.com", "id"))
        return changed(side, "orders", note=pl.format(f"order {{}} {note}", pl.int_range(pl.len())))

    config = CONFIG | {"tables": CONFIG["tables"] | {"orders": {"columns": {"note": "text"}}}}
    real, fresh = with_contacts(REAL, "real", "came late"), with_contacts(FRESH, "fake", "was on time")
    leaky = with_cell(fresh, "orders", "note", "write to user7@real.com about it")
    assert against(leaky, real, config) == [("orders", "sensitive_leakage")]


def test_tables_without_a_relationship_are_scored_one_by_one():
    evaluation = evaluate(REAL, FRESH, config={"tables": CONFIG["tables"], "relationships": []})
    assert [score.key for score in evaluation.scores] == ["privacy", "quality", "utility"]
    assert (evaluation.referential, list(evaluation.table_scores)) == ([], list(REAL))


def test_a_lone_table_has_no_table_names_whatever_its_files_are_called():
    evaluation = evaluate({"before": REAL["customers"]}, {"after": FRESH["customers"]})
    assert evaluation.gate.passed
    assert {metric.table for metric in evaluation.metrics} == {None}
    assert "tables" not in msgspec.to_builtins(evaluation.meta)
    assert evaluation.of_table("before").scores == evaluation.scores


def test_only_small_or_public_tables_give_no_verdict():
    with pytest.raises(InputError, match="too few rows to test privacy"):
        evaluate(shop(1, 10), shop(2, 10), config=CONFIG)
    with pytest.raises(InputError, match="declared public, so there is nothing to judge"):
        evaluate(REAL["customers"], REAL["customers"], config={"public": True})
