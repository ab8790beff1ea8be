import errno
import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime

import polars as pl
import pytest
from upath import UPath

from synth_gate import InputError
from synth_gate.dagster.outputs import Outputs


def release(outputs, number):
    frame = pl.DataFrame({"number": [number]})
    documents = {"evaluation.json": str(number).encode()}
    return outputs.release({"a": frame, "b": frame}, documents, datetime(2024, 1, 1, number))


def numbers(outputs):
    tables = outputs.approved_tables().values()
    return {int((outputs.approved() / "evaluation.json").read_text()), *(table.item() for table in tables)}


@pytest.fixture
def outputs(out):
    return Outputs(UPath(out), None, kept_attempts=5)


def fail_at_write(monkeypatch, position, error):
    calls = iter(range(99))

    def fsync(descriptor):
        if next(calls) == position:
            raise error

    monkeypatch.setattr(os, "fsync", fsync)


@pytest.mark.parametrize("position", range(3))
@pytest.mark.parametrize("error", [OSError(errno.ENOSPC, "No space left on device"), KeyboardInterrupt()])
def test_a_release_that_is_cut_short_changes_nothing(outputs, out, monkeypatch, position, error):
    release(outputs, 1)
    before = sorted(out.rglob("*"))
    fail_at_write(monkeypatch, position, error)
    with pytest.raises((InputError, KeyboardInterrupt)):
        release(outputs, 2)
    assert numbers(outputs) == {1}
    assert sorted(out.rglob("*")) == before


def test_a_full_disk_leaves_no_half_of_a_pair_of_documents(outputs, out, monkeypatch):
    outputs.publish("first", {"report.pdf": b"1", "evaluation.json": b"1"})
    fail_at_write(monkeypatch, 3, OSError(errno.ENOSPC, "No space left on device"))
    with pytest.raises(InputError, match="No space left"):
        outputs.publish("second", {"report.pdf": b"2", "evaluation.json": b"2"})
    assert {file.name: file.read_bytes() for file in out.iterdir() if file.is_file()} == {
        "report.pdf": b"1",
        "evaluation.json": b"1",
    }


def test_runs_at_the_same_time_do_not_mix(outputs, out):
    def run(number):
        outputs.publish(f"run{number}", dict.fromkeys(["report.pdf", "evaluation.json"], b"%d" % number))
        release(outputs, number)

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(run, range(16)))
    assert numbers(outputs) == {15}
    assert (out / "report.pdf").read_bytes() == (out / "evaluation.json").read_bytes()
    assert len(list((out / "releases").iterdir())) == 2


def test_a_slow_run_does_not_undo_a_later_release(outputs):
    assert [release(outputs, number) for number in (2, 1, 2)] == [True, False, True]
    assert numbers(outputs) == {2}


def test_a_copied_output_folder_takes_new_releases(outputs, out):
    release(outputs, 1)
    copy = Outputs(UPath(shutil.copytree(out, out.with_name("copy"))), None, 5)
    assert numbers(copy) == {1}
    release(copy, 2)
    assert (numbers(copy), numbers(outputs)) == ({2}, {1})


def test_names_of_tables_and_partitions_stay_inside_the_folder(out):
    outputs = Outputs(UPath(out), "../up", 5)
    tables = {name: pl.DataFrame({"x": [1]}) for name in ("../../evil", "a.b", "50%", "año")}
    outputs.release(tables, {}, datetime(2024, 1, 1))
    assert outputs.approved_tables().keys() == tables.keys()
    assert list(out.parent.iterdir()) == [out]
