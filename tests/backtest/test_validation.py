"""Backtests of histories with breaks and harmless changes, run with the real runners."""

import json
import signal
import socket
import subprocess
import sys
import time

import pytest

from tests.support.healing import IMPORTS, build_playwright_config, hash_directory_contents
from tests.support.projects import (
    build_environment,
    create_project,
    find_free_port,
    run_git_command,
    run_healer,
    write_files,
)
from tests.support.sites import serve_site

LINK_COMMAND = 'ln -s "$LOCATOR_HEALER_CHECKOUT/node_modules" node_modules'
SERVE_COMMAND = f"{sys.executable} -m http.server {{}} --bind 127.0.0.1 --directory site &"


def build_page(save="save-btn", note="note", extra=""):
    return f"""<!doctype html><title>Notes</title><h1>Notes</h1>
<button id="{save}" class="primary" onclick="document.querySelector('p').textContent = 'Saved'">Save</button>
<p id="{note}" role="status">Nothing yet</p>{extra}"""


def build_playwright_spec(save="#save-btn", note="#note", more=""):
    return f"""{IMPORTS}test('saves', async ({{ page }}) => {{
  await page.goto('/');
  await page.locator('{save}').click();{more}
  await expect(page.locator('{note}')).toHaveText('Saved', {{ timeout: 1500 }});
}});"""


def commit_files(project, subject, files):
    write_files(project, files)
    run_git_command(project, "add", "--all")
    run_git_command(project, "commit", "--quiet", f"--message={subject}")


def run_backtest(project, *options, port=None):
    port = port or find_free_port()
    setup = f"{LINK_COMMAND}; {SERVE_COMMAND.format(port)}"
    arguments = ["--db", "../b.db", "--json", "--setup", setup, "--preview-url", f"http://127.0.0.1:{port}", *options]
    process = run_healer(project, "backtest", *arguments)
    assert process.returncode == 0, process.stderr
    changes = json.loads(process.stdout)["changes"]
    return {
        run_git_command(project, "log", "-1", "--format=%s", row["commit_hash"]).strip(): row for row in changes
    }, process.stderr


def summarize_results(rows):
    return {name: (row["status"], row["overwrite"], row["same_element"]) for name, row in rows.items()}


def create_playwright_project(directory):
    files = {
        "playwright.config.js": build_playwright_config(use="actionTimeout: 1500"),
        "a.spec.js": build_playwright_spec(),
    }
    return create_project(directory / "notes", {**files, "site/index.html": build_page()})


def test_a_playwright_history_is_classified_and_a_second_run_goes_on_from_the_first(tmp_path):
    project, port = create_playwright_project(tmp_path), find_free_port()
    other_button = """<button id="keep" onclick="document.querySelector('p').textContent = 'Saved'">Keep</button>"""
    for subject, site, spec in [
        ("renamed", build_page("save-button"), build_playwright_spec(".primary")),
        ("tidied", build_page("save-button"), build_playwright_spec("#save-button")),
        ("asserted", build_page("save-button", "note-text"), build_playwright_spec("#save-button", "#note-text")),
        (
            "other element",
            build_page("save-button-2", "note-text", other_button),
            build_playwright_spec("#keep", "#note-text"),
        ),
        (
            "mistaken",
            build_page("save-button-2", "note-text", other_button),
            build_playwright_spec("#typo", "#note-text"),
        ),
    ]:
        commit_files(project, subject, {"site/index.html": site, "a.spec.js": spec})
    write_files(project, {"a.spec.js": "// uncommitted work"})
    before = hash_directory_contents(project)

    first, _ = run_backtest(project, "--limit", "1", port=port)
    rows, progress = run_backtest(project, port=port)

    assert [name for name, row in first.items() if row["status"]] == ["mistaken"]
    assert "4/4" in progress
    assert summarize_results(rows) == {
        "renamed": ("break", "proposed", True),
        "tidied": ("not-a-break", None, None),
        "asserted": ("break", "held", True),
        "other element": ("break", "proposed", False),
        "mistaken": ("inconclusive", None, None),
    }
    assert (rows["renamed"]["fixed"], rows["renamed"]["reproduce_break"]) == ("passed", "failed")
    assert rows["mistaken"]["fixed"] == "failed"
    assert hash_directory_contents(project) == before
    assert len(run_git_command(project, "worktree", "list").splitlines()) == 1
    assert "ANOTHER element" in run_healer(project, "backtest", "--db", "../b.db").stdout


def test_a_cypress_history_is_classified(tmp_path):
    def build_cypress_spec(save, note):
        return f"""it('saves', () => {{
  cy.visit('/');
  cy.get('{save}').click();
  cy.get('{note}').should('have.text', 'Saved');
}});"""

    settings = "module.exports = { e2e: { specPattern: '*.cy.js', supportFile: false, defaultCommandTimeout: 1500 } };"
    files = {"cypress.config.js": settings, "package.json": "{}", "a.cy.js": build_cypress_spec("#save-btn", "#note")}
    project = create_project(tmp_path / "notes", {**files, "site/index.html": build_page()}, runner="cypress")
    commit_files(
        project,
        "both",
        {"site/index.html": build_page("save-button"), "a.cy.js": build_cypress_spec(".primary", "[role=status]")},
    )
    port = find_free_port()
    run_backtest(project, port=port)
    changes = json.loads(run_healer(project, "backtest", "--db", "../b.db", "--json").stdout)["changes"]
    assert summarize_results({row["line"]: row for row in changes}) == {
        3: ("break", "proposed", True),
        4: ("not-a-break", None, None),
    }


@pytest.fixture
def project(tmp_path):
    project = create_playwright_project(tmp_path)
    commit_files(project, "tidied", {"a.spec.js": build_playwright_spec(".primary")})
    return project


def test_a_failing_set_up_is_inconclusive_and_is_tried_again_with_another_command(project):
    def run_with_setup(setup):
        process = run_healer(project, "backtest", "--db", "../b.db", "--json", "--setup", setup)
        return json.loads(process.stdout)["changes"][0]["detail"], process.stderr

    assert "status 7. It printed: no lock file" in run_with_setup("echo no lock file; exit 7")[0]
    assert "Setting up" not in run_with_setup("echo no lock file; exit 7")[1]
    assert "not installed" in run_with_setup("true")[0]


def test_a_server_that_is_already_there_is_refused(project):
    with serve_site({"/": build_page()}) as site:
        process = run_healer(project, "backtest", "--db", "../b.db", "--setup", "true", "--preview-url", site.url)
    assert process.returncode == 2
    assert "already answers" in process.stderr


def test_after_a_kill_nothing_keeps_running_and_the_change_is_still_to_do(project):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.settimeout(120)
        connect = f"import socket; socket.create_connection({listener.getsockname()}).recv(1)"
        command = [sys.executable, "-m", "locator_healer", "backtest", "--db", "../b.db"]
        with subprocess.Popen(
            [*command, "--setup", f'{sys.executable} -c "{connect}"'], cwd=project, env=build_environment()
        ) as process:
            setup_connection, _ = listener.accept()
            process.send_signal(signal.SIGKILL)
        with setup_connection:
            setup_connection.settimeout(120)
            assert setup_connection.recv(1) == b""
    while "prunable" not in run_git_command(project, "worktree", "list"):  # until its directory has been removed
        time.sleep(0.1)
    process = run_healer(project, "backtest", "--db", "../b.db", "--setup", "exit 7")
    assert "1/1" in process.stderr
    assert len(run_git_command(project, "worktree", "list").splitlines()) == 1
