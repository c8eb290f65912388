"""`audit --harden` with the real runners."""

import json
from types import SimpleNamespace

import pytest

from tests.support.cypress import create_cypress_project
from tests.support.github import FakeGitHub
from tests.support.healing import create_minimal_project, hash_directory_contents
from tests.support.projects import run_git_command, run_healer
from tests.support.sites import serve_site

SITE = {
    "/": """
<nav><ul><li><a href=#map>Map</a></li><li><a href=#logs>Logs</a></li></ul></nav>
<div role=dialog class=css-1x2y3z><label>Name <input></label><button class=css-9z8y7x>Rename</button></div>
<button class=save onclick="note.textContent = 'Saved'">Save</button><p id=note class=note data-testid=status></p>
<button class=next>Next</button><button class=print>Print</button><button class=help>Help</button>
<ul><li><a class=hit href=#dune>Dune</a></li><li><a class=hit href=#emma>Emma</a></li></ul>
<input type=password id=word oninput="who.textContent = this.value"><button id=who:r1: class=who></button>
<script>const who = document.querySelector('.who');</script>""",
    "/last": "<button class=next>Finish</button><button class=help>Help</button>",
}
PAGES = """const SAVE = '.save';
exports.Editor = class {
  constructor(page) {
    this.page = page;
    this.dialog = page.locator('.css-1x2y3z');
    this.next = page.locator('.next');
    this.help = page.locator('.help');
  }
  name() { return this.dialog.getByLabel('Name'); }
  save() { return this.page.click(SAVE); }
};
"""
SPEC = """const { Editor } = require('./pages');
test('edits', async ({ page }) => {
  const editor = new Editor(page);
  await page.goto('/');
  await page.locator('//nav/ul/li[2]/a').click();
  await page.locator('nav > ul > li:nth-child(2) > a').click();
  await editor.name().fill('Ann');
  await editor.dialog.locator('.css-9z8y7x').click();
  await editor.save();
  await expect(page.locator('.note')).toHaveText('Saved');
  await page.locator('.hit').first().click();
  await page.locator('#word').fill('swordfish');
  await page.locator('.who').click();
  await editor.next.click();
  await editor.help.click();
});
test('finishes', async ({ page }) => {
  await page.goto('/last');
  await new Editor(page).next.click();
  await new Editor(page).help.click();
});
test('is red', async ({ page }) => {
  await page.goto('/');
  await page.locator('.print').click();
  expect(1).toBe(2);
});
"""
CYPRESS = {
    "cypress.config.js": "module.exports = { e2e: { supportFile: false, video: false } };\n",
    "cypress/e2e/a.cy.js": """it('edits', () => {
  cy.visit('/');
  cy.get('nav li').eq(1).find('a').click();
  cy.get('.hit').first().click();
  cy.get('.save').click();
  cy.get('.note').should('have.text', 'Saved');
});
""",
}


def run_hardening(project, *options, **env):
    out, before = project.parent / "out", hash_directory_contents(project)
    with serve_site(SITE) as site:
        process = run_healer(project, "audit", "--harden", "--preview-url", site.url, "--out", out, *options, **env)
    assert process.returncode == 0, process.stdout + process.stderr
    assert hash_directory_contents(project) == before
    report = json.loads((out / "report.json").read_text())
    run_git_command(project, "apply", out / "heal.patch")
    added = [
        line[1:].strip() for line in run_git_command(project, "diff").splitlines() if line.startswith(("+ ", "+const"))
    ]
    held = [edit for edit in report["edits"] if edit["reason"] != "verified"]
    return SimpleNamespace(out=out, report=report, added=added, held=held)


@pytest.fixture(scope="module")
def playwright_result(tmp_path_factory):
    directory = tmp_path_factory.mktemp("harden")
    project = create_minimal_project(directory / "project", SPEC, {"pages.js": PAGES})
    edited = ("a.spec.js", "pages.js")
    with FakeGitHub(directory / "github") as github:
        repo = github.create_repository()
        repo.storage.fetch(project)
        run_git_command(project, "remote", "add", "origin", "git@127.0.0.1:acme/shop.git")
        access = {"GITHUB_SERVER_URL": github.server_url, "GITHUB_TOKEN": github.token("maintainer")}
        result = run_hardening(project, "--pull-request", **access)
        (pull,) = repo.pulls()
        result.published = {path: repo.storage.text("show", f"{pull.head}:{path}") for path in edited}
        result.patched, result.pull = {path: (project / path).read_text().strip() for path in edited}, pull
    return result


def test_each_definition_is_hardened_where_it_is_written(playwright_result):
    """Not `.next`, which is two buttons; `.hit`, which is data; `.who`, which shows a password; or a failing test's."""
    assert playwright_result.added == [
        "await page.getByRole('link', { name: 'Logs' }).click();",
        "await page.getByRole('link', { name: 'Logs' }).click();",
        "await editor.dialog.getByRole('button', { name: 'Rename' }).click();",
        """const SAVE = 'role=button[name="Save"]';""",
        "this.dialog = page.getByRole('dialog');",
        "this.help = page.getByRole('button', { name: 'Help' });",
    ]


def test_an_assertions_target_is_held(playwright_result):
    assert [(edit["reason"], edit["options"][0]["locator"]) for edit in playwright_result.held] == [
        ("assertion-target", "getByTestId('status')")
    ]


def test_the_report_states_that_the_tests_still_pass(playwright_result):
    report = playwright_result.report
    assert (report["trigger"], report["runs"], report["results"]) == ("harden", 2, [])
    shared = next(edit for edit in report["edits"] if ".help" in edit["old_locator"])
    assert [test["titles"] for test in shared["verification"]["stayed_green"]] == [["edits"], ["finishes"]]
    assert shared["verification"]["turned_green"] == []
    assert (playwright_result.out / shared["before"]["public"]).is_file()
    assert "is red" in report["notes"][0]
    assert "swordfish" not in json.dumps(report)


def test_the_pull_request_commits_the_patch_and_shows_the_held_edit(playwright_result):
    assert playwright_result.published == playwright_result.patched
    assert "getByTestId('status')" in playwright_result.pull.body


def test_a_failing_suite_is_not_hardened(tmp_path):
    spec = "test('is red', async ({ page }) => { await page.locator('.a').count(); throw Error('Oops'); });\n"
    process = run_healer(create_minimal_project(tmp_path, spec), "audit", "--harden")
    assert process.returncode == 2
    assert "needs a passing run" in process.stderr
    assert "Oops" in process.stderr


def test_a_stable_suite_is_not_run(tmp_path):
    project = create_minimal_project(tmp_path, "test('a', ({ page }) => page.getByTestId('a').click());\n")
    assert run_healer(project, "audit", "--harden").returncode == 0
    report = json.loads((project / "heal-report/report.json").read_text())
    assert (report["runs"], report["notes"]) == (0, ["No locator has a fragility over 0.40."])


def test_cypress_is_hardened_with_what_it_can_run(tmp_path):
    result = run_hardening(create_cypress_project(tmp_path / "project", CYPRESS))
    assert result.added == ["cy.contains('a', 'Logs').click();", "cy.contains('button', 'Save').click();"]
    assert [(edit["reason"], edit["options"][0]["locator"]) for edit in result.held] == [
        ("assertion-target", """get('[data-testid="status"]')""")
    ]
