"""The `triage` command, run as a subprocess."""

import json
import shutil
import subprocess
import sys

from tests.support.labeled_logs import LABEL_FIELDS, LOGS_DIRECTORY, compare_with_labels, read_sample_log
from tests.support.projects import run_healer, write_files


def test_json_has_every_field_and_imports_nothing_heavy(tmp_path):
    process = run_healer(tmp_path, "triage", "--json", LOGS_DIRECTORY / "cy14-queries.log", PYTHONPROFILEIMPORTTIME="1")
    document = json.loads(process.stdout)
    assert (process.returncode, document["version"], document["notes"], len(document["failures"])) == (0, 1, [], 9)
    assert set(LABEL_FIELDS) < set(document["failures"][0])
    imported = {line.rpartition("|")[2].strip() for line in process.stderr.splitlines()}
    assert "locator_healer.logs.reader" in imported
    assert not imported & {"playwright", "githubkit", "tree_sitter", "rich.table", "jinja2", "httpx2"}


def test_the_table_shows_a_logs_text_as_text_and_no_secret():
    token = "ghp_" + "a1" * 18
    log = (
        read_sample_log("pw166-list-actions")
        .replace("adds the mug", "[red]##[add-mask]\a")
        .replace("#login-submit", token)
    )
    command = [sys.executable, "-m", "locator_healer", "triage", "-"]
    output = subprocess.run(command, input=log, capture_output=True, text=True, check=True).stdout
    assert "[red]## [add-mask]\\x07" in output
    assert "locator('***')" in output
    assert "tests/pages/login-page.ts:15" in output
    assert "9 failures, of which 9 may be caused by a broken locator." in output


def test_a_directory_with_a_log_and_a_report_of_one_run_lists_each_failure_once(tmp_path):
    for name, copy in {"pw166-terminal-forms": "1_e2e.txt", "pw166-junit-forms": "junit.XML"}.items():
        shutil.copy(LOGS_DIRECTORY / f"relatives/{name}.log", tmp_path / copy)
    write_files(tmp_path, {"package.json": "{}", "node_modules/a.log": read_sample_log("cy14-queries")})
    document = json.loads(run_healer(tmp_path, "triage", "--json", ".").stdout)
    labels = json.loads((LOGS_DIRECTORY / "relatives/pw166-terminal-forms.expected.json").read_text())
    assert compare_with_labels(labels, document["failures"]).list_differences() == []
    assert not any("package.json" in note for note in document["notes"])


def test_a_missing_file_is_invalid_input_and_an_empty_one_is_not(tmp_path):
    missing = run_healer(tmp_path, "triage", "e2e.log")
    assert (missing.returncode, missing.stdout) == (2, "")
    assert missing.stderr.startswith("locator-healer: Cannot read e2e.log: No such file")
    write_files(tmp_path, {"e2e.log": ""})
    empty = run_healer(tmp_path, "triage", "e2e.log")
    assert (empty.returncode, empty.stdout.startswith("e2e.log: It is empty.")) == (0, True)
