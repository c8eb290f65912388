"""What a heal must never do to the checkout, the machine or other hosts."""

import signal
import socket
import subprocess
import sys
from functools import partial

import psutil
import pytest

from locator_healer.healing.checkout_heal import HealOptions, heal_checkout
from tests.support.healing import (
    build_playwright_config,
    create_minimal_project,
    hash_directory_contents,
    run_heal,
    write_failure_log,
)
from tests.support.projects import build_environment, find_free_port, run_healer
from tests.support.protection import wait_until
from tests.support.sites import serve_site

PAGE = '<h1>Notes</h1><button id="save-button">Save</button>'
SAVES = "test('saves', async ({ page }) => { await page.goto('/'); await page.locator('#save-btn').click(); });\n"
HANGS = """test('hangs', async ({ page }) => {
  await page.goto('/');
  require('fs').writeFileSync('session.json', 'overwritten');
  await page.screenshot({ path: 'shots/new.png' });
  await new Promise(() => {});
});
"""


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def has_process_exited(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGKILL])
def test_nothing_outlives_an_interrupted_heal(tmp_path, signal_number):
    port = find_free_port()
    files = {
        "playwright.config.js": build_playwright_config(f"webServer: {{ command: 'node server.js', port: {port} }},"),
        "server.js": f"require('http').createServer((_, reply) => reply.end('hi')).listen({port}, '127.0.0.1');",
        "session.json": "the user's",
    }
    project = create_minimal_project(tmp_path / "checkout", HANGS, files)
    before = hash_directory_contents(project)
    command = [
        sys.executable,
        "-m",
        "locator_healer",
        "heal",
        "--log",
        write_failure_log(project, "hangs"),
        "--out",
        tmp_path,
    ]
    variables = build_environment(BASE_URL=f"http://127.0.0.1:{port}")
    restore_sigint = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # a shell's background jobs ignore it
    with subprocess.Popen(
        command, cwd=project, env=variables, stderr=subprocess.PIPE, text=True, preexec_fn=restore_sigint
    ) as process:
        wait_until((project / "shots/new.png").exists)
        child_processes = psutil.Process(process.pid).children(recursive=True)
        assert is_listening(port)
        process.send_signal(signal_number)
        assert "Traceback" not in process.stderr.read()
    assert process.returncode in (130, -signal.SIGKILL)
    wait_until(lambda: all(map(has_process_exited, child_processes)))
    assert not is_listening(port)
    assert hash_directory_contents(project) == before


def test_what_is_verified_is_reported_when_the_time_budget_ends(tmp_path):
    files = {".github/locator-healer.yml": "time-budget-minutes: 0.6"}
    project = create_minimal_project(tmp_path / "checkout", SAVES + HANGS, files)
    with serve_site({"/": PAGE}) as site:
        heal_result = run_heal(project, write_failure_log(project, "saves", "hangs"), "--preview-url", site.url)
    assert {title: result["reason"] for title, result in heal_result.results.items()} == {
        "saves": "verified",
        "hangs": "limit-reached",
    }


def test_a_wrapped_command_gets_the_preview_and_no_token_and_apply_edits(tmp_path):
    spec = """test('saves', async ({ page }) => {
      expect(Object.values(process.env)).not.toContain('ghs_planted');
      await page.goto(process.env.SHOP_URL);
      await page.locator('#save-btn').click();
    });"""
    files = {
        "package.json": '{"type": "commonjs", "scripts": {"e2e": "playwright test --shard=2/2 --reporter=html"}}',
        ".github/locator-healer.yml": "base-url-variable: SHOP_URL",
    }
    project = create_minimal_project(tmp_path / "checkout", spec, files)
    with serve_site({"/": PAGE}) as site:
        options = ["--preview-url", site.url, "--test-command", "npm run e2e", "--apply"]
        heal_result = run_heal(
            project, write_failure_log(project, "saves"), *options, GITHUB_TOKEN="ghs_planted", INPUT_T="ghs_planted"
        )
    assert heal_result.results["saves"]["reason"] == "verified"
    assert "getByRole('button', { name: 'Save' })" in (project / "a.spec.js").read_text()
    assert not (project / "playwright-report").exists()


def test_a_suite_that_uses_another_server_is_stopped_before_it_acts(tmp_path):
    writes = "<button id='pay' onclick='fetch(\"/paid\")'>Pay</button>"
    with serve_site({"/": PAGE}) as preview, serve_site({"/": writes}) as other_site:
        spec = (
            f"test('pays', async ({{ page }}) => {{ await page.goto('{other_site.url}'); await page.click('#pay'); }});"
        )
        project = create_minimal_project(tmp_path / "checkout", spec)
        process = run_healer(project, "heal", "--log", write_failure_log(project, "pays"), "--preview-url", preview.url)
    assert process.returncode == 2
    assert f"The tests go to {other_site.url}, not to the preview" in process.stderr
    assert "/paid" not in [request.path for request in other_site.requests]


def test_the_bypass_header_goes_to_the_preview_alone(tmp_path, monkeypatch):
    monkeypatch.setenv("CHROMIUM_PATH", build_environment()["CHROMIUM_PATH"])
    with serve_site({"/logo.js": "", "/moved.js": ""}) as third_party:
        page = f'{PAGE}<script src="{third_party.url}/logo.js"></script><script src="/away.js"></script>'
        with serve_site({"/": page, "/away.js": (302, {"Location": f"{third_party.url}/moved.js"}, "")}) as preview:
            project = create_minimal_project(tmp_path / "checkout", SAVES)
            options = HealOptions(
                [write_failure_log(project, "saves")], project, preview.url, {"x-bypass": "let-me-in"}
            )
            assert heal_checkout(options).patch
    assert {request.headers["x-bypass"] for request in preview.requests} == {"let-me-in"}
    assert {(request.path, request.headers["x-bypass"]) for request in third_party.requests} == {
        ("/logo.js", None),
        ("/moved.js", None),
    }


def test_a_failure_in_another_browser_is_rerun_in_chromium_if_possible(tmp_path):
    projects = """projects: [
      { name: 'chromium', grepInvert: /only/ },
      { name: 'firefox', use: { browserName: 'firefox', launchOptions: { executablePath: '/no/firefox' } } },
    ],"""
    spec = SAVES + SAVES.replace("saves", "only in Firefox")
    project = create_minimal_project(
        tmp_path / "checkout", spec, {"playwright.config.js": build_playwright_config(projects)}
    )
    with serve_site({"/": PAGE}) as site:
        heal_result = run_heal(
            project,
            write_failure_log(project, "saves", "only in Firefox", project="firefox"),
            "--preview-url",
            site.url,
        )
    assert heal_result.results["only in Firefox"]["reason"] == "unsupported-browser"
    assert heal_result.results["saves"]["test"]["project"] == "firefox"
    assert "analyzed in the project `chromium`" in heal_result.results["saves"]["evidence"][-1]
    assert [edit["reason"] for edit in heal_result.edits] == ["verified"]
    assert "`firefox` did not start" in heal_result.report["notes"][0]
    assert heal_result.report["runs"] == 2
