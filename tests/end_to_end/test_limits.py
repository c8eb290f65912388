"""One heal that is past the limits of a page, a source file and the number of failures, with its memory capped."""

import json
import sys
from collections import Counter

import pytest

from locator_healer.browser.observer import MAX_ELEMENTS
from locator_healer.healing.pipeline import MAX_TESTS
from locator_healer.source.files import MAX_FILE_BYTES
from tests.support.healing import create_minimal_project, write_failure_log
from tests.support.projects import run_command
from tests.support.sites import serve_site

# The soft limit is the healer's alone: the test command lifts it for Node and Chromium.
MEMORY_LIMITED_COMMAND = f"ulimit -S -d {600 * 1024} && exec {sys.executable} -m locator_healer " + '"$@"'
SPEC = """const { save } = require('./huge');
test('huge page', async ({ page }) => { await page.goto('/huge'); await page.locator('#print-btn').click(); });
test('huge file', async ({ page }) => { await page.goto('/'); await save(page).click(); });
"""


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    huge_source = f"exports.save = (page) => page.locator('#save-btn');\n// {'x' * MAX_FILE_BYTES}\n"
    project = create_minimal_project(tmp_path_factory.mktemp("limits") / "checkout", SPEC, {"huge.js": huge_source})
    log = write_failure_log(project, "huge page", "huge file", *(f"undeclared {number}" for number in range(MAX_TESTS)))
    pages = {"/": '<button id="save-button">Save</button>', "/huge": f"<p hidden>{'<i></i>' * MAX_ELEMENTS}</p>"}
    with serve_site(pages) as site:
        options = ["--preview-url", site.url, "--test-command", "ulimit -S -d unlimited && playwright test"]
        process = run_command(project, "bash", "-c", MEMORY_LIMITED_COMMAND, "-", "heal", "--log", log, *options)
    assert process.returncode == 0, process.stderr
    report = json.loads((project / "heal-report/report.json").read_text())
    return {result["test"]["titles"][-1]: result for result in report["results"]}


def test_a_page_with_too_many_elements_is_refused(results):
    assert results["huge page"]["summary"] == f"The page has more than {MAX_ELEMENTS:,} elements."


def test_a_locator_in_too_large_a_file_is_held(results):
    assert results["huge file"]["reason"] == "not-editable"


def test_every_failure_past_the_limit_is_still_reported(results):
    reasons = Counter(result["reason"] for title, result in results.items() if title.startswith("undeclared"))
    assert reasons == {"page-not-reached": MAX_TESTS - 2, "limit-reached": 2}
