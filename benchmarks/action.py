"""What the Action adds to a job with nothing to heal, and whether it keeps what is verified when its time runs out.

python -m benchmarks.action [idle|budget]
"""

import resource
import shutil
import statistics
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.support.actions.jobs import install_packages
from tests.support.actions.toolchain import copy_action
from tests.support.actions.workflows import ActionsSimulator
from tests.support.github import FakeGitHub
from tests.support.healing import IMPORTS, build_playwright_config
from tests.support.projects import FIXTURES, write_files
from tests.support.review import build_runner_log
from tests.support.sites import serve_site

REPEATS = 5
WORKFLOW = """
name: E2E
on: {push: {}}
jobs:
  e2e:
    permissions: {actions: read, contents: write, issues: write, pull-requests: write}
    steps:
      - uses: actions/checkout@v6
      - run: TESTS
      - if: always()
        uses: acme/locator-healer@v1
        with: {log: e2e.log}
"""
SPEC = """
test.use({ actionTimeout: 1000 });
test('saves', async ({ page }) => { await page.goto('/'); await page.locator('#save-btn').click(); });
test('never ends', async ({ page }) => {
  test.setTimeout(0);
  await page.goto('/');
  await page.locator('#send-btn').click();
  await new Promise(() => {});
});
"""


def measure_call(function):
    """Return the result of `function`, its wall time, and the CPU seconds of the processes that it started."""
    before, start_time = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]), time.monotonic()
    result = function()
    return result, time.monotonic() - start_time, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def create_workflow_repository(github, tests, files):
    return github.create_repository(files={".github/workflows/e2e.yml": WORKFLOW.replace("TESTS", tests), **files})


def measure_idle_job(directory, github):
    action = copy_action(directory / "action")
    packages, seconds, cpu = measure_call(lambda: install_packages(directory / "installed"))
    print(f"Cold installation: {seconds:.1f} s ({cpu:.1f} s of CPU)")
    archive = directory / "cache.tar.gz"
    subprocess.run(["tar", "-czf", archive, "-C", packages, "."], check=True)
    (directory / "restored").mkdir()
    _, seconds, cpu = measure_call(
        lambda: subprocess.run(["tar", "-xzf", archive, "-C", directory / "restored"], check=True)
    )
    print(f"Unpacking the cache ({archive.stat().st_size >> 20} MB with gzip): {seconds:.1f} s ({cpu:.1f} s of CPU)")

    # A browser or a runner, if one were started, would leave a mark.
    write_files(
        directory, {f"bin/{name}": f"#!/bin/sh\ntouch {directory}/started\n" for name in ("node", "npx", "chromium")}
    )
    subprocess.run(["chmod", "-R", "+x", directory / "bin"], check=True)
    path = f"{directory / 'bin'}:{Path(sys.executable).parent}:/usr/bin:/bin"
    repo = create_workflow_repository(
        github, "cp green.log e2e.log", {"green.log": build_runner_log([f"test {n}" for n in range(2000)])}
    )
    actions = ActionsSimulator(
        repo, directory, packages, {"PATH": path, "CHROMIUM_PATH": str(directory / "bin/chromium")}, action
    )
    push_event, times = repo.events[0], []
    for _ in range(REPEATS + 1):
        for bytecode_directory in list(action.rglob("__pycache__")):  # the runner fetches the Action anew for each job
            shutil.rmtree(bytecode_directory)
        github.calls.clear()
        run, *seconds = measure_call(lambda: actions.start("e2e.yml", push_event))
        assert run["conclusion"] == "success" and "Nothing to heal" in run.log, run.log
        times.append(seconds)
    seconds, cpu = map(statistics.median, zip(*times[1:], strict=True))  # the first also loads the fake's description
    print(f"Nothing to heal: {seconds:.1f} s ({cpu:.1f} s of CPU), {len(github.calls)} API calls")
    print(f"A browser or runner started: {(directory / 'started').exists()}")


def measure_budget_overrun(directory, github):
    modules = FIXTURES / "runners/playwright-newest/node_modules"
    files = {"playwright.config.js": build_playwright_config(), "a.spec.js": IMPORTS + SPEC}
    files[".github/locator-healer.yml"] = "time-budget-minutes: 0.75"
    repo = create_workflow_repository(
        github, f"ln -s {modules} . && npx playwright test --reporter=list | tee e2e.log", files
    )
    with serve_site(
        {"/": "<h1>Draft</h1><button id=save-button>Save</button><button id=send-button>Send</button>"}
    ) as site:
        actions = ActionsSimulator(repo, directory, install_packages(directory / "installed"), {"BASE_URL": site.url})
        run, seconds, _ = measure_call(lambda: actions.start("e2e.yml", repo.events[0]))
    assert repo.pulls(), run.log
    print(f"With a budget of 45 s and a test that never ends, the job took {seconds:.0f} s and published:")
    print(repo.pulls()[0].body.partition("<details")[0])


if __name__ == "__main__":
    for name, run_benchmark in (("idle", measure_idle_job), ("budget", measure_budget_overrun)):
        if name in sys.argv[1:] or not sys.argv[1:]:
            with TemporaryDirectory() as temporary_directory, FakeGitHub(Path(temporary_directory, "github")) as fake:
                run_benchmark(Path(temporary_directory), fake)
