"""Step definitions that only generated, git-ignored specs call. One suite, healed once."""

import json

import pytest

from tests.support.healing import build_playwright_config, run_heal
from tests.support.projects import create_project, run_command, run_git_command
from tests.support.sites import serve_site

PAGES = {
    "/article": """<h1>Article</h1><label>Title (required) <input></label><label>Summary <input></label>""",
    "/orders": """<h1>Orders</h1><button id="open-button-orders">Open orders</button>
        <button id="export-button-orders">Export orders</button>""",
    "/users": """<h1>Users</h1><button id="open-btn-users">Open users</button>
        <button id="open-button-users">Open archived users</button>""",
    "/teams": """<h1>Teams</h1><button id="export-button-teams" class="wide">Export teams</button>""",
}
STEPS = """const { defineStep } = require('./registry');
defineStep('fill', (page, name) => page.getByRole('textbox', { name, exact: true }).fill('Tides'));
defineStep('open', (page, id) => page.locator(`#open-btn-${id}`).click());
defineStep('export', (page, id) => page.locator(`#export-btn-${id}`).click());
"""
REGISTRY = """const steps = new Map();
exports.defineStep = (name, step) => { Reflect.apply(steps.set, steps, [name, step]); };
exports.runStep = (name, ...values) => steps.get(name)(...values);
"""
GENERATOR = """const fs = require('fs');
fs.mkdirSync('generated', { recursive: true });
for (const [title, [path, step, value]] of Object.entries(require('./scenarios.json'))) {
  fs.writeFileSync(`generated/${title}.spec.js`, `const { test } = require('@playwright/test');
for (const file of ${JSON.stringify(['../steps'])}) require(file);
test('${title}', async ({ page }) => {
  await page.goto('${path}');
  await require('../registry').runStep('${step}', page, '${value}');
});`);
}
"""
SCENARIOS = {
    "fill-title": ("/article", "fill", "Title"),
    "fill-summary": ("/article", "fill", "Summary"),
    "open-orders": ("/orders", "open", "orders"),
    "open-users": ("/users", "open", "users"),
    "export-orders": ("/orders", "export", "orders"),
    "export-teams": ("/teams", "export", "teams"),
}
TEST_COMMAND = "node generate.js && node node_modules/@playwright/test/cli.js test"


@pytest.fixture(scope="module")
def result(tmp_path_factory):
    files = {
        "playwright.config.js": build_playwright_config("testDir: 'generated',", use="actionTimeout: 2000"),
        "package.json": json.dumps({"scripts": {"e2e": TEST_COMMAND}}),
        ".gitignore": "generated\n",
        "scenarios.json": json.dumps(SCENARIOS),
        "generate.js": GENERATOR,
        "registry.js": REGISTRY,
        "steps.js": STEPS,
    }
    project = create_project(tmp_path_factory.mktemp("generated") / "checkout", files)
    log = project.parent / "failed.log"
    with serve_site(PAGES) as site:
        log.write_text(run_command(project, "npm", "run", "e2e", "--", "--grep-invert=teams", BASE_URL=site.url).stdout)
        result = run_heal(project, log, "--preview-url", site.url, "--test-command", "npm run e2e")
        run_git_command(project, "apply", result.out / "heal.patch")
        result.final_run = run_command(
            project, "npm", "run", "e2e", "--", "summary", "users", "export", BASE_URL=site.url
        )
    return result


def get_edit(result, title):
    return next(edit for edit in result.edits if edit["id"] in result.results[title]["edits"])


def test_suffix_of_one_value_is_held_with_suggestion(result):
    edit = get_edit(result, "fill-title")
    assert edit["reason"] == "not-editable"
    assert "Title" in edit["options"][0]["locator"]


def test_call_with_other_argument_must_find_same_element(result):
    edit = get_edit(result, "open-orders")
    assert edit["reason"] == "still-needed"
    assert [test["titles"] for test in edit["verification"]["got_worse"]] == [["open-users"]]


def test_constant_part_is_verified_with_generated_specs(result):
    edit = get_edit(result, "export-orders")
    assert edit["reason"] == "verified"
    tests = edit["verification"]["turned_green"] + edit["verification"]["stayed_green"]
    assert [test["titles"] for test in tests] == [["export-orders"], ["export-teams"]]


def test_patch_breaks_no_passing_scenario(result):
    assert "4 passed" in result.final_run.stdout
    assert result.final_run.returncode == 0


def test_outputs_show_code_that_patch_writes(result):
    new_code = "locator(`#export-button-${id}`)"
    assert new_code in result.patch
    assert f"+ {new_code}" in result.printed
    assert f"+ {new_code}" in (result.out / "report.md").read_text()
    assert "<ins>locator(`#export-<mark>button</mark>-${id}`)</ins>" in (result.out / "report.html").read_text()
