import re

import pytest

from locator_healer.baseline.storage import load_baseline
from locator_healer.core.locations import TestId
from locator_healer.locators.selectors import parse_selector
from tests.support.healing import create_minimal_project, run_heal, write_failure_log
from tests.support.projects import run_command, run_healer
from tests.support.sites import serve_site

OLD = """<h1 id="t1">Notes</h1><div id="bar"><button id="b1">Save</button><button id="b2">Print</button></div>
<script>setTimeout(() => document.body.insertAdjacentHTML('beforeend', '<p id="late">Synced</p>'), 700)</script>"""
NEW = OLD.replace('"b1"', '"x7"').replace('"b2"', '"x8"')
SPEC = """test('first', async ({ page }) => { await page.goto('/'); await page.locator('#b1').click(); });
test('asserts', async ({ page }) => { await page.goto('/'); await expect(page.locator('#late')).toBeVisible(); });
test('fails', async ({ page }) => { await page.goto('/'); await page.click('#t1'); expect(1).toBe(2); });
"""
COMMAND = ("node_modules/.bin/playwright", "test", "--reporter=list")


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    project = create_minimal_project(tmp_path_factory.mktemp("record") / "checkout", SPEC)
    with serve_site({"/": OLD}) as site:
        plain_run = run_command(project, *COMMAND, BASE_URL=site.url)
        return (
            project,
            plain_run,
            run_healer(project, "record", "--out", "../baseline", "--", *COMMAND, BASE_URL=site.url),
        )


def test_the_run_prints_and_ends_as_it_would_alone(recorded):
    _, plain_run, recorded_run = recorded
    assert recorded_run.returncode == plain_run.returncode == 1
    assert re.sub(r"\([\d.]+m?s\)", "", recorded_run.stdout) == re.sub(r"\([\d.]+m?s\)", "", plain_run.stdout)


def test_only_tests_that_pass_are_recorded_with_their_assertions(recorded):
    baseline = load_baseline(recorded[0].parent / "baseline")

    def get_recorded_text(title, selector):
        fingerprint = baseline.find_fingerprint(TestId("a.spec.js", (title,)), parse_selector(selector))
        return fingerprint and fingerprint.element.text

    assert [
        get_recorded_text("first", "#b1"),
        get_recorded_text("asserts", "#late"),
        get_recorded_text("fails", "#t1"),
    ] == ["Save", "Synced", None]


def test_the_baseline_heals_a_locator_without_words(recorded):
    project = recorded[0]
    with serve_site({"/": NEW}) as site:
        heal_result = run_heal(
            project, write_failure_log(project, "first"), "--preview-url", site.url, "--baseline", "../baseline"
        )
    assert "getByRole('button', { name: 'Save' })" in heal_result.patch
