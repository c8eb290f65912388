"""Each mistake gets a short message that says what to do."""

import pytest

from tests.support.healing import build_playwright_config, create_minimal_project, run_heal, write_failure_log
from tests.support.projects import FIXTURES, find_free_port, run_healer, write_files

SPEC = "test('saves', async ({ page }) => { await page.goto('/'); await page.locator('#save-btn').click(); });"


@pytest.fixture
def project(tmp_path):
    return create_minimal_project(tmp_path / "checkout", SPEC)


def run_failing_heal(project, *options, **env):
    process = run_healer(project, "heal", "--log", write_failure_log(project, "saves"), *options, **env)
    assert process.returncode == 2, process.stdout + process.stderr
    assert "Traceback" not in process.stderr
    assert len(process.stderr) < 900
    return process.stderr


@pytest.mark.parametrize(
    ("content", "expected_text"),
    [
        (b"", "empty"),
        ((FIXTURES / "logs/pw166-green-gha.log").read_bytes(), "passed"),
        (b"Compiling 12 files\nerror TS2304: Cannot find name 'x'.\n", "Playwright or Cypress"),
        (
            b"Running 40 tests using 2 workers\n\n  \xe2\x9c\x93  1 a.spec.js:2:1 \xe2\x80\xba saves (1.2s)\n",
            "ends before",
        ),
    ],
    ids=["empty", "passing", "unrelated", "truncated"],
)
def test_a_log_with_nothing_to_heal_starts_no_runner(project, content, expected_text):
    (project / "node_modules").unlink()
    write_files(project.parent, {"run.log": content})
    heal_result = run_heal(project, project.parent / "run.log")
    assert (heal_result.results, heal_result.patch, heal_result.report["runs"]) == ({}, "", 0)
    assert expected_text in " ".join(heal_result.printed.split())


def test_a_missing_log(project):
    process = run_healer(project, "heal", "--log", "nowhere.log")
    assert process.returncode == 2
    assert "nowhere.log" in process.stderr


def test_a_missing_runner(project):
    (project / "node_modules").unlink()
    assert "npm ci" in run_failing_heal(project)


def test_a_missing_browser(project):
    assert "npx playwright install chromium" in run_failing_heal(project, CHROMIUM_PATH="/no/chromium")


def test_an_unreachable_preview(project):
    message = run_failing_heal(project, "--preview-url", f"http://user:hunter2@127.0.0.1:{find_free_port()}")
    assert "does not answer" in message
    assert "hunter2" not in message


def test_a_preview_that_is_no_url(project):
    assert "must look like" in run_failing_heal(project, "--preview-url", "localhost:3000")


def test_a_config_that_does_not_load(project):
    write_files(project, {"playwright.config.js": "throw new Error('Set SHOP_KEY first');"})
    assert "Set SHOP_KEY first" in run_failing_heal(project)


def test_a_web_server_that_does_not_start(project):
    write_files(
        project,
        {
            "playwright.config.js": build_playwright_config(
                f"webServer: {{ command: 'exit 3', port: {find_free_port()} }},"
            )
        },
    )
    assert "webServer" in run_failing_heal(project)


def test_a_test_command_that_is_not_playwright(project):
    assert "Playwright did not start" in run_failing_heal(project, "--test-command", "echo hello")


def test_an_invalid_setting(project):
    write_files(project, {".github/locator-healer.yml": "expiry:\n  dayz: 3"})
    assert "expiry.dayz" in run_failing_heal(project)
