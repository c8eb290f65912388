"""What a heal with Cypress must never do, and its error messages when it cannot start."""

import json
import subprocess
import sys
import time

import psutil

from locator_healer.core.locations import RunSelection, SourceLocation
from locator_healer.runners.cypress.runner import CypressRunner
from locator_healer.runners.project import Project
from tests.end_to_end.test_safety import has_process_exited
from tests.support.cypress import SPEC, create_minimal_cypress_project, write_cypress_failure_log
from tests.support.healing import hash_directory_contents
from tests.support.projects import FULL_CHROMIUM, build_environment, run_healer
from tests.support.protection import wait_until
from tests.support.sites import serve_site

PAGE = "<button id='pay' onclick='fetch(\"/paid\")'>Pay</button>"
PAYMENT_SPEC = "it('pays', () => { cy.visit('/'); cy.get('#pay').click(); });"


def test_killed_heal_with_a_test_command_leaves_no_process_or_file_change(tmp_path):
    spec_source = (
        "it('hangs', () => { cy.visit('/'); cy.writeFile('user.json', '{}'); cy.writeFile('a/b', ''); cy.wait(9e5); });"
    )
    options = f"--browser {FULL_CHROMIUM} --spec other.cy.js --config screenshotsFolder=shots --reporter junit"
    files = {
        "package.json": json.dumps({"scripts": {"e2e": f"cypress run {options}"}}),
        "user.json": "the user's",
        "shots/failed.png": "a screenshot",
        "cypress/downloads/invoice.pdf": "an invoice",
    }
    project = create_minimal_cypress_project(tmp_path / "checkout", spec_source, files)
    original_hashes = hash_directory_contents(project)
    with serve_site({"/": PAGE}) as site:
        arguments = [
            "heal",
            "--log",
            write_cypress_failure_log(project, "hangs"),
            "--preview-url",
            site.url,
            "--test-command",
            "npm run e2e",
        ]
        command = [sys.executable, "-m", "locator_healer", *arguments, "--out", tmp_path / "out"]
        with subprocess.Popen(command, cwd=project, env=build_environment(), stderr=subprocess.DEVNULL) as process:
            wait_until(lambda: (project / "a/b").exists() or process.poll() is not None, timeout_seconds=200)
            descendants = psutil.Process(process.pid).children(recursive=True)
            process.kill()
    assert len(descendants) > 5
    wait_until(lambda: all(map(has_process_exited, descendants)))
    assert hash_directory_contents(project) == original_hashes


def test_suite_that_visits_another_origin_is_aborted_before_its_first_action(tmp_path):
    with serve_site({"/": PAGE}) as preview, serve_site({"/": PAGE}) as other_site:
        project = create_minimal_cypress_project(
            tmp_path / "checkout", PAYMENT_SPEC.replace("'/'", repr(other_site.url))
        )
        process = run_healer(
            project, "heal", "--log", write_cypress_failure_log(project, "pays"), "--preview-url", preview.url
        )
    assert process.returncode == 2
    assert f"The tests go to {other_site.url}, not to the preview" in process.stderr
    assert "/paid" not in [request.path for request in other_site.requests]


def test_repeats_share_one_launch_and_send_the_bypass_header_only_to_the_preview(tmp_path):
    spec = """describe('a shop', () => {
  beforeEach(() => cy.visit('/'));
  it('is not chosen', () => cy.request('/unwanted'));
  it('pays', () => cy.get('#gone').click());
});"""
    project = create_minimal_cypress_project(tmp_path / "checkout", spec, {"unused.js": ""})
    edited = {SPEC: b"\n" + spec.replace("#gone", "#pay").encode(), "unused.js": b"// edited"}
    with (
        serve_site({"/a.js": ""}) as third_party_site,
        serve_site({"/": f'<script src="{third_party_site.url}/a.js"></script>{PAGE}'}) as site,
    ):
        runner = CypressRunner(Project(project, project, preview_url=site.url, preview_headers={"x-bypass": "open"}))
        run = runner.run_tests(
            RunSelection(tests=frozenset({SourceLocation(SPEC, 4)})), edited, time.monotonic() + 300, repeat=3
        )
    assert [(attempt.test.title, attempt.status, attempt.repeat_index) for attempt in run.attempts] == [
        ("pays", "passed", index) for index in range(3)
    ]
    assert [usage.repeat_index for usage in run.usages] == [0, 1, 2]
    assert run.edited_files_read == {SPEC}
    assert {request.headers["x-bypass"] for request in site.requests if request.path == "/paid"} == {"open"}
    assert {request.headers["x-bypass"] for request in third_party_site.requests} == {None}


def get_heal_error(project, *options, **env):
    process = run_healer(project, "heal", "--log", write_cypress_failure_log(project, "pays"), *options, **env)
    assert process.returncode == 2, process.stdout + process.stderr
    assert "Traceback" not in process.stderr
    return " ".join(process.stderr.split())


def test_missing_cypress_package_is_reported(tmp_path):
    project = create_minimal_cypress_project(tmp_path / "checkout", PAYMENT_SPEC)
    (project / "node_modules").unlink()
    assert "Cypress is not installed" in get_heal_error(project)


def test_missing_binary_is_reported_with_the_install_command(tmp_path):
    message = get_heal_error(
        create_minimal_cypress_project(tmp_path / "checkout", PAYMENT_SPEC),
        CYPRESS_CACHE_FOLDER=str(tmp_path / "empty"),
    )
    assert "npx cypress install" in message


def test_missing_browser_is_reported(tmp_path):
    message = get_heal_error(
        create_minimal_cypress_project(tmp_path / "checkout", PAYMENT_SPEC),
        "--test-command",
        "cypress run --browser edge:dev",
    )
    assert "Browser: edge:dev was not found" in message
