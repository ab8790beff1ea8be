import gc
import hashlib
import json
import os
import stat
import weakref
from pathlib import Path

import dagster as dg
import polars as pl
import pytest
from gate_results import checks, error, made
from gate_samples import people, shuffled
from polars.testing import assert_frame_equal

from synth_gate import InputError, evaluate, load_config, load_evaluation
from synth_gate.cli import main
from synth_gate.dagster import build_gate
from synth_gate.dagster.store import Store
from synth_gate.io import archive, column_store
from synth_gate.io.directory import directory_at
from synth_gate.metrics import GROUPS, Group
from synth_gate.metrics.definition import DatasetResult


@pytest.fixture
def gate(files, out):
    return build_gate(name="g", out=out, **files)


def test_a_pass_releases_the_evaluated_rows_and_equals_the_command_line(gate, files, out, materialize):
    result = materialize(gate)
    assert result.success
    assert_frame_equal(pl.read_parquet(out / "approved" / "synthetic.parquet"), people(2))
    assert load_evaluation(out / "approved" / "evaluation.json") == load_evaluation(out / "evaluation.json")
    assert load_config(out / "approved" / "gate.yaml").gate == load_config(None).gate

    metadata = made(result)["g/evaluation"].metadata
    assert metadata["quality"] == dg.MetadataValue.float(
        load_evaluation(out / "evaluation.json").score("quality").value
    )
    assert "Privacy" in metadata["scorecard"].value

    real, control, synthetic = map(str, files.values())
    assert main(["evaluate", real, synthetic, "--control", control, "--out", str(out.parent / "cli")]) == 0
    ours, theirs = (
        json.loads((folder / "evaluation.json").read_text()) for folder in (out, out.parent / "cli")
    )
    for document in (ours, theirs):
        del document["meta"]["generated_at"]
    assert ours == theirs


def test_a_failure_writes_the_documents_and_keeps_the_last_release(gate, files, out, materialize):
    materialize(gate)
    people(0).write_csv(files["synthetic"])
    result = materialize(gate)
    assert not result.success
    assert "g/report" in made(result) and "g/approved" not in made(result)
    assert not checks(result)["g/evaluation:privacy"].passed
    assert "copies or near copies" in checks(result)["g/evaluation:privacy"].metadata["reasons"].value
    assert checks(result)["g/evaluation:utility"].passed
    assert not load_evaluation(out / "evaluation.json").gate.passed
    assert (out / "report.pdf").read_bytes().startswith(b"%PDF")

    alone = materialize(gate, "g/approved")
    assert not made(alone) and "failed the gate" in error(alone)
    assert_frame_equal(pl.read_parquet(out / "approved" / "synthetic.parquet"), people(2))
    assert len(list(out.rglob("*.parquet"))) == 1


def test_rows_that_came_after_the_evaluation_are_neither_released_nor_mixed_in(gate, files, out, materialize):
    materialize(gate)
    people(0).write_csv(files["synthetic"])
    assert materialize(gate, "g/synthetic_sample", "g/approved").success
    assert_frame_equal(pl.read_parquet(out / "approved" / "synthetic.parquet"), people(2))

    # The stored privacy result is the earlier table's, and would let the copy through.
    mixed = materialize(gate, "g/quality", "g/evaluation", "g/approved")
    assert "different versions of synthetic_sample" in error(mixed)
    assert list(made(mixed)) == ["g/quality"]


def test_a_pass_under_another_config_is_not_released(gate, files, out, materialize):
    materialize(gate)
    stricter = build_gate(name="g", out=out, config={"gate": {"quality": 99.9}}, **files)
    assert "different versions of the config" in error(materialize(stricter, "g/approved"))


def test_approved_needs_an_evaluation(gate, out, materialize):
    assert "never been materialized" in error(materialize(gate, "g/approved"))
    assert not (out / "approved").exists()


def test_the_report_can_be_written_again_alone(gate, out, materialize):
    materialize(gate)
    before = (out / "evaluation.json").read_bytes()
    (out / "evaluation.json").unlink()
    assert list(made(materialize(gate, "g/report"))) == ["g/report"]
    assert (out / "evaluation.json").read_bytes() == before


def test_bad_input_leaves_no_earlier_pass_standing(gate, files, out, materialize):
    materialize(gate)
    files["synthetic"].write_text("")
    assert f"{files['synthetic']} is empty" in error(materialize(gate))
    assert not (out / "evaluation.json").exists()
    assert (out / "approved" / "synthetic.parquet").exists()


def test_a_fall_against_the_release_warns(files, out, materialize):
    gate = build_gate(
        name="g", out=out, config={"gate": {"quality": "critical", "utility": "critical"}}, **files
    )
    assert checks(materialize(gate))["g/evaluation:no_decline"].passed
    shuffled(people(2)).write_csv(files["synthetic"])
    result = materialize(gate)
    assert not checks(result)["g/evaluation:no_decline"].passed
    assert result.success and "g/approved" in made(result)


def test_the_selected_groups_share_a_step_and_no_table_outlasts_the_run(gate, materialize, monkeypatch):
    measured, shared, parts = [], [], Group.parts

    def spy(group, tables):
        def part(comparisons):
            shared.append((id(comparisons), weakref.ref(comparisons.real)))
            return DatasetResult()

        measured.append((dg.AssetExecutionContext.get().op_def.name, group.name))
        return [part, *parts(group, tables)]

    monkeypatch.setattr(Group, "parts", spy)
    assert materialize(gate).success
    # Quality has many short steps, so it starts last.
    started = ["privacy", "text", "dates", "sequences", "utility", "referential", "quality"]
    assert measured == [("g_metrics", name) for name in started]
    gc.collect()
    assert {(identity, real()) for identity, real in shared} == {(shared[0][0], None)}
    assert set(made(materialize(gate, "g/dates"))) == {"g/dates"}
    assert measured[len(GROUPS) :] == [("g_metrics", "dates")]


def test_another_executor_gets_a_step_for_each_group(files, out):
    job = build_gate(name="g", out=out, executor_def=None, **files).resolve_job_def("g_gate")
    assert {f"g_{group.name}" for group in GROUPS} < {node.name for node in job.nodes}


def test_the_metadata_leads_to_the_report_and_the_release(files, out, materialize, monkeypatch):
    monkeypatch.chdir(out.parent)
    found = made(materialize(build_gate(name="g", out=out.name, **files)))
    assert Path(found["g/report"].metadata["report.pdf"].value).read_bytes().startswith(b"%PDF")
    assert Path(found["g/approved"].metadata["path"].value) == out / "approved"


def test_the_store_is_private_verified_and_swept(gate, instance, materialize):
    result = materialize(gate)
    store = Path(instance.storage_directory(), "synth-gate", "g")
    assert stat.S_IMODE(store.stat().st_mode) == 0o700

    stored = store / made(result)["g/synthetic_sample"].tags["dagster/data_version"]
    stored.write_bytes(stored.read_bytes() + b"!")
    assert "has changed since" in error(materialize(gate, "g/approved"))

    (store / "notes.txt").touch()
    for file in store.iterdir():
        os.utime(file, (0, 0))
    materialize(gate, "g/real_sample")
    assert len(list(store.iterdir())) == 2 and (store / "notes.txt").exists()


def test_tables_on_disk_pass_through_the_store_and_into_the_release_unloaded(
    gate, files, out, materialize, monkeypatch
):
    expected = evaluate(files["real"], files["synthetic"], control=files["control"])
    monkeypatch.setattr(column_store, "MEMORY_BYTES", 3000)
    monkeypatch.setattr("synth_gate.io.formats.columnar._CELLS_AT_ONCE", 300)
    monkeypatch.setattr(
        column_store.ColumnTable,
        "select",
        lambda _, names: pytest.fail("loaded") if names else pl.DataFrame(),
    )
    for assets in (["g/real_sample"], ["g/synthetic_sample"], [f"g/{group.name}" for group in GROUPS]):
        assert materialize(gate, *assets).success
    assert materialize(gate, "g/evaluation", "g/report", "g/approved").success
    assert load_evaluation(out / "evaluation.json").metrics == expected.metrics
    assert_frame_equal(pl.read_parquet(out / "approved" / "synthetic.parquet"), people(2))


@pytest.mark.parametrize("mark", [b"", b"synth-gate archive 2", archive._MARK])
def test_an_item_that_another_version_stored_is_refused_by_name(tmp_path, mark):
    moved = b"csynth_gate.io.shelf\nTable\n."
    content = moved + len(moved).to_bytes(8) + mark
    (tmp_path / (version := hashlib.sha256(content).hexdigest())).write_bytes(content)
    with pytest.raises(InputError, match="another version"):
        Store(directory_at(tmp_path), 1).get("training", version)


def test_a_store_inside_the_output_folder_is_refused(files, out, materialize):
    result = materialize(build_gate(name="g", out=out, store=out / "store", **files))
    assert "inside `out`" in error(result)
    assert not (out / "store").exists()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"name": "café"}, "letters, digits"),
        ({"language": "fr"}, "`language`"),
        ({"hold_out": True}, "`hold_out`"),
        ({"run_config": dict}, "must be an asset"),
        ({"run_config": dict, "synthetic": dg.AssetKey("made")}, "`retrain.algorithms`"),
        ({"config": {"treshold": 1}}, "treshold"),
    ],
)
def test_a_gate_that_cannot_work_is_refused_when_it_is_defined(files, out, options, cause):
    with pytest.raises(InputError, match=cause):
        build_gate(**{"name": "g", "out": out, **files, **options})
