"""`heal` and `record` name the cause whenever they do less than was asked."""

import json

import pytest

from locator_healer.core.errors import InputError
from locator_healer.runners.compatibility import RunnerVersion
from locator_healer.runners.cypress.versions import CYPRESS
from locator_healer.runners.playwright.versions import PLAYWRIGHT
from tests.support import cypress
from tests.support.baselines import save_shard
from tests.support.healing import create_minimal_project, hash_directory_contents, run_heal, write_failure_log
from tests.support.labeled_logs import LOGS_DIRECTORY
from tests.support.projects import ROOT, run_healer, write_files
from tests.support.sites import serve_site

PAGE = '<h1>Notes</h1><button id="save-button">Save</button>'
SPEC = """test('saves', async ({ page }) => { await page.goto('/'); await page.click('#save-btn', { timeout: 500 }); });
test('passes', () => {});
test('fails', () => { expect(1).toBe(2); });
"""
PLAYWRIGHT_COMMAND = ("node_modules/.bin/playwright", "test")
HOOK_SCRIPT = ROOT / "app/locator_healer/runners/playwright/js/hook.cjs"


@pytest.fixture
def project(tmp_path):
    return create_minimal_project(tmp_path / "checkout", SPEC)


@pytest.fixture
def preview_url():
    with serve_site({"/": PAGE}) as site:
        yield site.url


def mock_playwright(project, version=None, *, detach_probe=False):
    """Return variables with which Playwright reports `version`, or no longer shows the probe its current test."""
    manifest = (project / "node_modules/playwright/package.json").resolve()
    source = f"require({json.dumps(str(manifest))}).version = {json.dumps(version)};" if version else ""
    if detach_probe:
        source += f"require({json.dumps(str(HOOK_SCRIPT))}).setTestInfoSource = () => {{}};"
    write_files(project.parent, {"mock.cjs": f"if (require('node:worker_threads').isMainThread) {{ {source} }}"})
    return {"NODE_OPTIONS": f"--require {project.parent / 'mock.cjs'}"}


def test_untested_version_empty_baseline_and_empty_diff_are_notes(project, preview_url):
    (project.parent / "baseline").mkdir()
    options = ("--preview-url", preview_url, "--baseline", "../baseline", "--base-ref", "HEAD")
    result = run_heal(project, write_failure_log(project, "saves"), *options, **mock_playwright(project, "1.99.0"))
    assert result.results["saves"]["reason"] == "verified"
    for expected in ("Playwright 1.99.0 has not been tested", "../baseline is empty", "changes no markup"):
        assert result.printed.count(expected) == 1
        assert expected in (result.out / "report.md").read_text()


@pytest.mark.parametrize(
    ("version", "expected"),
    [
        ("1.33.0", "Playwright 1.33.0 is too old for locator-healer (supported: 1.39 and newer; tested: 1.41 to"),
        ("1.99.0", "could not observe the locator calls of Playwright 1.99.0"),
    ],
)
def test_incompatible_playwright_is_an_error(project, preview_url, version, expected):
    variables = mock_playwright(project, version, detach_probe=True)
    result = run_healer(
        project, "heal", "--log", write_failure_log(project, "saves"), "--preview-url", preview_url, **variables
    )
    assert result.returncode == 2 and expected in result.stderr


def test_unobserved_locator_failure_is_not_refused_as_another_error(project, preview_url):
    variables = mock_playwright(project, detach_probe=True)
    result = run_heal(project, write_failure_log(project, "saves"), "--preview-url", preview_url, **variables).results[
        "saves"
    ]
    assert result["reason"] == "page-not-reached" and "could not observe" in result["summary"]


def test_old_cypress_is_an_error(tmp_path):
    project = cypress.create_minimal_cypress_project(tmp_path / "checkout", "it('saves', () => {});")
    (project / "node_modules").unlink()
    write_files(
        project, {"node_modules/cypress/package.json": '{"version": "11.2.0"}', "node_modules/cypress/bin/cypress": ""}
    )
    result = run_healer(project, "heal", "--log", cypress.write_cypress_failure_log(project, "saves"))
    assert result.returncode == 2 and "Cypress 11.2.0 is too old" in result.stderr and "12.0 and newer" in result.stderr


@pytest.mark.parametrize("support", [PLAYWRIGHT, CYPRESS])
def test_version_range_boundaries(support):
    def create_version(version, minor_offset=0):
        return RunnerVersion(support, f"{version[0]}.{version[1] + minor_offset}.3-beta")

    assert create_version(support.min_tested_version).notes == create_version(support.max_tested_version).notes == ()
    assert create_version(support.max_tested_version, 1).notes and create_version(support.min_version).notes
    create_version(support.min_version).require_supported()
    with pytest.raises(InputError, match="too old"):
        RunnerVersion(support, f"{support.min_version[0] - 1}.99.0").require_supported()


def test_heal_reports_an_error_outside_any_test(project):
    result = run_heal(project, LOGS_DIRECTORY / "outside-tests" / "pw166-global-setup.log")
    assert "Nothing to heal" not in result.printed and "1 error outside any test, not healed" in result.printed
    assert result.printed.count("global-setup.js:5") == 1 and "healed only while a test runs" in result.printed
    assert result.results["outside any test"]["locator"] == "getByRole('button', { name: 'Sign in' })"


@pytest.mark.parametrize(
    ("command", "exit_status", "expected"),
    [
        (("docker", "compose", "run", "e2e"), 0, "`docker compose` runs the tests in a container"),
        (("sh", "-c", "NODE_OPTIONS= node_modules/.bin/playwright test -g passes"), 0, "drops NODE_OPTIONS"),
        (("node", "-e", ""), 0, "expected Playwright, and saw no Playwright run start"),
        ((*PLAYWRIGHT_COMMAND, "-g", "no such title"), 1, "started but ran no test"),
        ((*PLAYWRIGHT_COMMAND, "-g", "fails"), 1, "No test passed (0 of 1)"),
        ((*PLAYWRIGHT_COMMAND, "-g", "passes"), 0, "No passing test used a locator"),
    ],
)
def test_empty_recording_names_its_cause_and_keeps_the_baseline(project, command, exit_status, expected):
    baseline = save_shard(project.parent / "baseline", "a.spec.js", "saves").parent
    before = hash_directory_contents(baseline)
    if command[0] == "docker":  # a mock: no container engine is needed
        write_files(project, {"docker": "#!/bin/sh\n"})
        (project / "docker").chmod(0o755)
        command = ("./docker", *command[1:])
    result = run_healer(project, "record", "--out", baseline, "--", *command, GITHUB_ACTIONS="true")
    assert result.returncode == exit_status
    assert "WARNING: No baseline was recorded" in result.stderr and expected in result.stderr
    assert "\n::warning title=locator-healer::No baseline was recorded" in result.stderr
    assert hash_directory_contents(baseline) == before and "is unchanged" in result.stderr


def test_empty_cypress_recording_names_its_cause(tmp_path):
    project = cypress.create_minimal_cypress_project(
        tmp_path / "checkout", "it('fails', () => { throw new Error('expected'); });"
    )
    result = run_healer(project, "record", "--out", "../baseline", "--", "node_modules/.bin/cypress", "run")
    assert result.returncode == 1 and "No test passed (0 of 1)" in result.stderr


def test_unwritable_baseline_keeps_the_exit_status(tmp_path, preview_url):
    project = create_minimal_project(
        tmp_path / "checkout", SPEC.replace("#save-btn", "#save-button").replace("500", "9000")
    )
    command = ("record", "--out", "a.spec.js", "--", *PLAYWRIGHT_COMMAND, "-g", "saves")
    result = run_healer(project, *command, BASE_URL=preview_url)
    assert result.returncode == 0 and "could not be written to a.spec.js" in result.stderr
