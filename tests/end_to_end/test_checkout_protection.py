"""A heal with Playwright loses nothing that the user or another command wrote into the checkout."""

import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.healing import create_minimal_project, run_heal, write_failure_log
from tests.support.projects import build_environment, run_git_command, write_files
from tests.support.protection import list_session_directories, read_tree, run_restore_commands, wait_until
from tests.support.sites import serve_site

WRITE_AND_WAIT = """
  fs.writeFileSync('state.json', 'written by a test');
  fs.mkdirSync('downloads', { recursive: true });
  fs.writeFileSync('downloads/a.csv', 'a');
  while (!fs.existsSync('../continue')) await page.waitForTimeout(50);"""


@pytest.fixture
def preview_url():
    with serve_site({"/": '<h1>Notes</h1><button id="save-button">Save</button>'}) as site:
        yield site.url


def create_project(tmp_path, statements, files):
    spec = f"""test('saves', async ({{ page }}) => {{
      const fs = require('fs'); await page.goto('/'); {statements}
      await page.locator('#save-btn').click();
    }});"""
    return create_minimal_project(tmp_path / "checkout", spec, files)


def heal_project(project, preview_url):
    result = run_heal(project, write_failure_log(project, "saves"), "--preview-url", preview_url)
    assert result.results["saves"]["reason"] == "verified"
    return result


def test_files_that_the_user_writes_during_a_heal_are_kept_and_named(tmp_path, preview_url):
    project = create_project(tmp_path, WRITE_AND_WAIT, {"state.json": "original"})
    with ThreadPoolExecutor() as executor:
        future = executor.submit(heal_project, project, preview_url)
        wait_until(lambda: (project / "downloads/a.csv").exists() or future.done())
        write_files(project, {"state.json": "edited by the user", "downloads/notes.txt": "mine", "../continue": ""})
    assert (project / "state.json").read_text() == "edited by the user"
    assert [path.name for path in (project / "downloads").iterdir()] == ["notes.txt"]
    for text in (future.result().printed, " ".join(future.result().report["notes"])):
        assert "`state.json`" in text and "`downloads/notes.txt`" in text


def test_a_retargeted_symlink_is_restored_without_a_write_through_it(tmp_path, preview_url):
    statements = "fs.rmSync('current.json'); fs.symlinkSync('de.json', 'current.json');"
    project = create_project(tmp_path, statements, {"en.json": "english", "de.json": "german"})
    (project / "current.json").symlink_to("en.json")
    write_files(project, {"de.json": "german, uncommitted"})
    expected_tree = read_tree(project)
    assert heal_project(project, preview_url).report["notes"] == []
    assert read_tree(project) == expected_tree
    assert list_session_directories(project) == []


def test_a_second_heal_waits_for_the_first(tmp_path, preview_url):
    project = create_project(tmp_path, WRITE_AND_WAIT, {"state.json": "original"})
    command = [sys.executable, "-m", "locator_healer", "heal", "--log", write_failure_log(project, "saves")]
    command += ["--preview-url", preview_url, "--out", tmp_path / "second"]
    with ThreadPoolExecutor() as executor:
        future = executor.submit(heal_project, project, preview_url)
        wait_until(lambda: (project / "downloads/a.csv").exists() or future.done())
        with subprocess.Popen(
            command, cwd=project, env=build_environment(), stderr=subprocess.PIPE, text=True
        ) as process:
            first_line = process.stderr.readline()
            write_files(tmp_path, {"continue": ""})
            process.stderr.read()
    assert "The checkout is locked by `locator-healer heal` (pid " in first_line
    assert future.result().report["notes"] == []
    assert [edit["reason"] for edit in json.loads((tmp_path / "second/report.json").read_text())["edits"]] == [
        "verified"
    ]
    assert run_git_command(project, "status", "--porcelain") == ""


def test_uncommitted_work_that_a_child_process_overwrites_is_recoverable(tmp_path, preview_url):
    statements = "require('child_process').execSync('echo seeded > state.json');"
    project = create_project(tmp_path, statements, {"state.json": "original"})
    write_files(project, {"state.json": "edited by the user"})
    result = heal_project(project, preview_url)
    assert (project / "state.json").read_text() == "seeded\n"
    assert "`state.json`" in result.report["notes"][0]
    assert not any(b"edited by the user" in path.read_bytes() for path in result.out.rglob("*") if path.is_file())
    run_restore_commands(result.printed)
    assert (project / "state.json").read_text() == "edited by the user"
