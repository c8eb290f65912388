import json
import re

import pytest

from locator_healer.core.errors import InputError
from locator_healer.core.report import ScreenshotPaths
from locator_healer.reporting import report_directory
from locator_healer.reporting.report_directory import load_report, write_report
from tests.reporting.samples import IMAGES, REPORT, VERSION_1_REPORT_PATH, build_report_with_text
from tests.support.projects import write_files

REPORT_FILENAMES = {"report.json", "report.md", "report.html", "heal.patch"}
EMPTY_REPORT = REPORT.model_copy(update={"edits": (), "results": ()})


def read_all_files(directory):
    return {
        path.relative_to(directory).as_posix(): path.read_bytes() for path in directory.rglob("*") if path.is_file()
    }


def test_a_new_directory_contains_the_report_and_is_ignored_by_git(tmp_path):
    write_report(tmp_path / "a" / "out", REPORT, IMAGES, b"patch")
    files = read_all_files(tmp_path / "a" / "out")
    assert set(files) == REPORT_FILENAMES | set(IMAGES) | {".gitignore"}
    assert files["heal.patch"] == b"patch"
    assert load_report(tmp_path / "a" / "out") == REPORT


def test_a_second_report_replaces_the_first_and_nothing_else(tmp_path):
    write_files(tmp_path, {"notes.txt": "user data", "images/logo.png": "user data"})
    write_report(tmp_path, REPORT, IMAGES, b"patch")
    write_report(tmp_path, EMPTY_REPORT, {}, b"")
    assert set(read_all_files(tmp_path)) == REPORT_FILENAMES | {"notes.txt", "images/logo.png"}
    assert load_report(tmp_path) == EMPTY_REPORT


@pytest.mark.parametrize("name", sorted(REPORT_FILENAMES))
def test_an_unrelated_file_is_not_overwritten(tmp_path, name):
    write_files(tmp_path, {name: '{"config": {}, "suites": []}'})
    before = read_all_files(tmp_path)
    with pytest.raises(InputError, match=f"{name} is not part of a report"):
        write_report(tmp_path, REPORT, IMAGES, b"")
    assert read_all_files(tmp_path) == before


def test_an_edited_report_cannot_have_other_files_deleted(tmp_path):
    write_files(tmp_path, {"logo.png": "user data", "out/notes.txt": "user data"})
    edit = REPORT.edits[0].model_copy(update={"before": ScreenshotPaths(full="../logo.png", public="notes.txt")})
    write_files(tmp_path, {"out/report.json": REPORT.model_copy(update={"edits": (edit,)}).model_dump_json()})
    write_report(tmp_path / "out", EMPTY_REPORT, {}, b"")
    assert {"logo.png", "out/notes.txt"} <= set(read_all_files(tmp_path))


def test_a_file_in_the_directory_path_is_rejected(tmp_path):
    write_files(tmp_path, {"out": "user data"})
    with pytest.raises(InputError, match="is a file"):
        write_report(tmp_path / "out" / "deeper", REPORT, IMAGES, b"")


def test_a_lone_surrogate_round_trips(tmp_path):
    report = build_report_with_text("Größe \ud83d")
    write_report(tmp_path, report, IMAGES, b"")
    assert load_report(tmp_path) == report


def test_a_version_1_report_always_opens():
    assert json.loads(VERSION_1_REPORT_PATH.read_bytes())["version"] == 1
    assert [edit.id for edit in load_report(VERSION_1_REPORT_PATH).edits] == [
        "3f9a1c2e",
        "b81d07aa",
        "c40e55d1",
        "07c2e9b4",
    ]


def test_a_report_saved_by_a_windows_editor_opens(tmp_path):
    (tmp_path / "report.json").write_text(
        VERSION_1_REPORT_PATH.read_text("utf-8"), encoding="utf-8-sig", newline="\r\n"
    )
    assert load_report(tmp_path) == REPORT


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "cannot be read: No such file"),
        (b"", "is not valid JSON"),
        (b"\x89PNG\xff", "is not valid JSON"),
        pytest.param(b"[" * 200_000, "is not valid JSON", id="deep"),
        (b'{"suites": []}', "is not a locator-healer report"),
        (b'{"version": 2}', "has version 2, and this locator-healer reads version 1"),
        pytest.param(
            VERSION_1_REPORT_PATH.read_bytes().replace(b"0.96", b"7"),
            "damaged at edits.0.confidence.score",
            id="edited",
        ),
    ],
)
def test_an_invalid_report_gets_a_clear_error(tmp_path, content, message):
    if content is not None:
        write_files(tmp_path, {"report.json": content})
    with pytest.raises(InputError, match=re.escape(message)):
        load_report(tmp_path)


def test_an_oversized_report_is_rejected(monkeypatch):
    monkeypatch.setattr(report_directory, "MAX_REPORT_BYTES", 100)
    with pytest.raises(InputError, match="the limit for a report"):
        load_report(VERSION_1_REPORT_PATH)
