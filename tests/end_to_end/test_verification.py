"""What must hold before an edit is proposed. One suite, healed once."""

import pytest

from tests.support.healing import build_playwright_config, create_minimal_project, run_heal, write_failure_log
from tests.support.sites import serve_site

PAGES = {
    "/": """<h1>Drafts</h1><button id="save-button">Save</button><button id="export-button">Export</button>
        <button id="share-button">Share</button><button id="rename-button">Rename</button>
        <button id="preview-button">Preview</button><button id="invite-button">Invite</button>
        <button id="upload-button">Upload</button>""",
    "/legacy": """<h1>Legacy</h1><button id="save-btn">Keep</button>
        <button id="export-btn">Download</button><button id="export-button">Export</button>""",
    "/restless": """<button id="reload-button" onclick="fetch('/notes')">Reload</button>
        <script>setInterval(() => {}, 100)</script>""",
    "/settings": """<h1>Settings</h1><button id="share-button">Share</button>""",
}
SPEC = """
const save = (page) => page.locator('#save-btn');
const exporter = (page) => page.locator('#export-btn');
const share = (page) => page.locator('#share-btn');
const rename = (page) => page.locator('#rename-btn');
const invite = (page) => page.locator('#invite-btn');
test('saves', async ({ page }) => { await page.goto('/'); await save(page).click(); });
test('saves on the old page', async ({ page }) => { await page.goto('/legacy'); await save(page).click(); });
test('exports', async ({ page }) => { await page.goto('/'); await exporter(page).click(); });
test('exports on the old page', async ({ page }) => { await page.goto('/legacy'); await exporter(page).click(); });
test('shares', async ({ page }) => { await page.goto('/'); await share(page).click(); });
test('shares, in another shard', async ({ page }) => { await page.goto('/settings'); await share(page).click(); x; });
test('renames', async ({ page }) => { await page.goto('/'); await rename(page).click(); });
test('cannot rename', async ({ page }) => { await page.goto('/legacy'); await expect(rename(page)).toBeHidden(); });
test('invites', async ({ page }) => { await page.goto('/'); await invite(page).click(); });
test('invites for real @no-heal', async ({ page }) => { await page.goto('/?for-real'); await invite(page).click(); });
test('previews', async ({ page }) => { await page.goto('/'); await page.locator('#preview-btn').click(); });
test('has no preview', async ({ page }) => {
  await page.goto('/legacy');
  await expect(page.locator('#preview-btn')).toHaveCount(0);
});
test('previews again', async ({ page }) => {
  await page.goto('/');
  await page.locator('#preview-btn').dblclick();
});
test('reloads', async ({ page }) => {
  await page.goto('/restless');
  const asked = page.waitForRequest('**/notes', { timeout: 3000 });
  await page.locator('#reload-btn').click();
  await asked;
});
test('uploads', async ({ page }) => {
  await page.goto('/');
  await page.locator('#upload-btn').click();
  await expect(page.locator('h1')).toHaveText('Uploaded', { timeout: 300 });
});
"""


@pytest.fixture(scope="module")
def heal_result(tmp_path_factory):
    files = {"playwright.config.js": build_playwright_config(use="actionTimeout: 4000"), "package.json": "{}"}
    project = create_minimal_project(tmp_path_factory.mktemp("verification") / "checkout", SPEC, files)
    log = write_failure_log(
        project, "saves", "exports", "shares", "renames", "invites", "previews", "reloads", "uploads"
    )
    with serve_site(PAGES) as site:
        heal_run = run_heal(project, log, "--preview-url", site.url)
    heal_run.paths = [request.path for request in site.requests]
    heal_run.get_edit = lambda title: next(
        edit for edit in heal_run.edits if edit["id"] == heal_run.results[title]["edits"][0]
    )
    return heal_run


def test_a_passing_test_that_needs_the_old_locator_holds_the_edit(heal_result):
    edit = heal_result.get_edit("saves")
    assert edit["reason"] == "still-needed"
    assert [test["titles"] for test in edit["verification"]["got_worse"]] == [["saves on the old page"]]


def test_a_test_that_would_pass_on_another_element_holds_the_edit(heal_result):
    assert heal_result.get_edit("exports")["reason"] == "still-needed"


def test_a_test_that_fails_without_the_edit_too_did_not_get_worse(heal_result):
    edit = heal_result.get_edit("shares")
    assert edit["reason"] == "verified"
    assert [test["titles"] for test in edit["verification"]["still_red"]] == [["shares, in another shard"]]


def test_a_definition_shared_with_an_assertion_is_held(heal_result):
    assert heal_result.get_edit("renames")["reason"] == "assertion-target"
    assert heal_result.results["renames"]["passes_with_edits"]


def test_an_edit_that_an_opted_out_test_uses_cannot_be_verified(heal_result):
    assert heal_result.get_edit("invites")["reason"] == "not-confirmed"
    assert "/?for-real" not in heal_result.paths


def test_a_wait_that_began_before_the_broken_step_outlasts_the_pause(heal_result):
    assert heal_result.results["reloads"]["reason"] == "verified"


def test_a_bug_behind_a_rename_is_shown_and_not_healed(heal_result):
    result = heal_result.results["uploads"]
    assert result["reason"] == "fails-after-repair"
    assert "toHaveText" in result["evidence"][0]


def test_a_check_that_can_no_longer_fail_gets_a_held_edit(heal_result):
    (stale,) = (edit for edit in heal_result.edits if edit["reason"] == "stale-absence-check")
    assert "#preview-btn" in stale["old_locator"]
    assert "toHaveCount(0)" in stale["options"][0]["splices"][0]["after"]


def test_uses_that_did_not_run_are_reported(heal_result):
    assert [site["line"] for site in heal_result.get_edit("previews")["other_uses"]] == [25]


def test_the_report_states_when_a_test_would_not_notice_a_wrong_element(heal_result):
    assert heal_result.get_edit("previews")["verification"]["would_notice"].startswith("No assertion")


def test_only_verified_edits_are_in_the_patch(heal_result):
    removed = [line for line in heal_result.patch.splitlines() if line.startswith("-") and not line.startswith("---")]
    assert [line.split("'")[1] for line in removed] == ["#share-btn", "previews", "#reload-btn"]
