import os
import subprocess
import sys
from pathlib import Path

import pytest
from report_samples import evaluation

from synth_gate.model.errors import InputError
from synth_gate.model.evaluation import load_evaluation
from synth_gate.report.documents import clear_documents, write_documents


def names(folder: Path) -> list[str]:
    return sorted(path.name for path in folder.iterdir())


def test_both_documents_are_written_into_a_new_folder(tmp_path: Path) -> None:
    out = tmp_path / "new" / "out"
    write_documents(evaluation(), str(out))
    assert names(out) == ["evaluation.json", "report.pdf"]
    assert load_evaluation(out / "evaluation.json") == evaluation()
    assert (out / "report.pdf").read_bytes().startswith(b"%PDF")


def test_the_html_is_written_on_request_and_never_outlives_its_evaluation(tmp_path: Path) -> None:
    written = write_documents(evaluation(), tmp_path, html=True)
    assert [path.name for path in written] == ["report.pdf", "report.html", "evaluation.json"]
    assert (tmp_path / "report.html").read_bytes().startswith(b"<!doctype html>")
    write_documents(evaluation(), tmp_path)
    assert names(tmp_path) == ["evaluation.json", "report.pdf"]


def test_nothing_is_written_when_rendering_fails(tmp_path: Path) -> None:
    with pytest.raises(InputError):
        write_documents(evaluation(), tmp_path, fallback_font=str(tmp_path / "absent.ttf"))
    assert names(tmp_path) == []


def test_a_full_disk_leaves_no_half_file_and_no_verdict(
    tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    def full(descriptor: int) -> None:
        raise OSError(28, "No space left on device")

    (tmp_path / "report.pdf").write_bytes(b"earlier")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(InputError, match=r"cannot be written"):
        write_documents(evaluation(), tmp_path)
    assert names(tmp_path) == ["report.pdf"]
    assert (tmp_path / "report.pdf").read_bytes() == b"earlier"


def test_clearing_removes_the_documents_only(tmp_path: Path) -> None:
    for name in ("evaluation.json", "report.pdf", "report.html", "notes.txt"):
        (tmp_path / name).touch()
    clear_documents(tmp_path)
    clear_documents(tmp_path / "absent")
    assert names(tmp_path) == ["notes.txt"]


def test_the_verdict_is_gone_even_if_the_report_cannot_be_removed(tmp_path: Path) -> None:
    (tmp_path / "evaluation.json").touch()
    (tmp_path / "report.pdf").mkdir()
    with pytest.raises(InputError, match=r"Is a directory"):
        clear_documents(tmp_path)
    assert names(tmp_path) == ["report.pdf"]


def test_importing_the_module_does_not_load_fpdf() -> None:
    program = "import sys, synth_gate.report.documents; sys.exit('fpdf' in sys.modules)"
    subprocess.run([sys.executable, "-c", program], check=True)
