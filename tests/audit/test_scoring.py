"""`audit` on source alone."""

import json

import jsonschema
import pytest

from locator_healer.audit.checkout_audit import audit_checkout
from locator_healer.core.errors import InputError
from tests.support.projects import ROOT, create_project, run_git_command, run_healer, write_files

SARIF_SCHEMA = ROOT / "node_modules/@microsoft/jest-sarif/lib/schemas/sarif-2.1.0-rtm.5.json"
SUITE = {
    "playwright.config.ts": "export default { use: { testIdAttribute: 'data-hook' } };\n",
    "e2e/selectors.ts": "export const SAVE = '#save';\n",
    "e2e/log in.spec.ts": """import { test } from '@playwright/test';
import { SAVE } from './selectors';
test('signs in', async ({ page }) => {
  await page.fill('div > input:nth-child(2)', 'hunter2');
  await page.locator(SAVE).click();
  await page.locator('[data-hook=menu]').click();
  await page.getByRole('button', { name: process.env.NAME }).click();
  await page.locator(process.env.SELECTOR).click();
});
""",
    "cypress/e2e/cart.cy.js": """it('buys', () => {
  cy.get('.css-1x2y3z').click();
  cy.findByRole('button', { name: 'Pay' }).click();
});
""",
    "src/cart.test.jsx": "test('unit', () => { screen.getByText('Pay'); map.get('key'); });\n",
}
FRAGILE = ["locator('div > input:nth-child(2)')", "get('.css-1x2y3z')"]


@pytest.fixture
def project(tmp_path):
    return create_project(tmp_path, SUITE)


def list_new_locators(project):
    return [(str(entry.location), entry.code) for entry in audit_checkout(project, base_ref="main")]


def replace_in_file(project, path, old, new):
    write_files(project, {path: (project / path).read_text().replace(old, new)})


def test_every_locator_of_both_runners_is_scored(project):
    process = run_healer(project, "audit", "--json")
    assert process.returncode == 0
    document = json.loads(process.stdout)
    assert document["version"] == 1
    assert [
        (entry["line"], entry["locator"], entry["strategy"], entry["fragile"]) for entry in document["locators"]
    ] == [
        (2, "get('.css-1x2y3z')", "class", True),
        (3, "findByRole('button', { name: 'Pay' })", "role", False),
        (4, "locator('div > input:nth-child(2)')", "tag", True),
        (5, "locator('#save')", "id", False),
        (6, "locator('[data-hook=menu]')", "test-id", False),
        (7, "getByRole('button', { name: 'value' })", "role", False),
        (8, "locator('value')", None, False),
    ]
    assert "`css-1x2y3z` looks generated" in document["locators"][0]["reasons"][1]
    assert [entry["fragility"] is None for entry in document["locators"]] == [False] * 6 + [True]
    assert "hunter2" not in process.stdout


def test_the_table_has_the_worst_first(project):
    process = run_healer(project, "audit")
    assert process.returncode == 0
    scores = [line.split()[0] for line in process.stdout.splitlines()[1:-3] if line[:10].strip()]
    assert scores == [*sorted(scores[:-1], reverse=True), "?"]
    assert "cypress/e2e/cart.cy.js:2" in process.stdout
    assert "7 locators, 2 with a fragility over 0.40, 1 known only at run time." in process.stdout


def test_a_threshold_fails_the_job_and_shows_only_what_is_over_it(project):
    over, under = (run_healer(project, "audit", "--threshold", score) for score in ("0.4", "0.95"))
    assert (over.returncode, under.returncode) == (3, 0)
    assert all(code in over.stdout for code in FRAGILE)
    assert "#save" not in over.stdout


def test_sarif_passes_the_official_schema(project):
    write_files(project, {"e2e/odd.spec.ts": "page.locator('[style=\"{0} [a](b)\"]').click();\n"})
    assert run_healer(project, "audit", "--sarif", "out/audit.sarif").returncode == 0
    log = json.loads((project / "out/audit.sarif").read_text())
    schema = json.loads(SARIF_SCHEMA.read_text())
    jsonschema.validate(log, schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({**log, "runs": [{**log["runs"][0], "columnKind": "bytes"}]}, schema)
    results = {
        result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"]: result
        for result in log["runs"][0]["results"]
    }
    assert sorted(results) == ["cypress/e2e/cart.cy.js", "e2e/log%20in.spec.ts", "e2e/odd.spec.ts"]
    region = results["e2e/log%20in.spec.ts"]["locations"][0]["physicalLocation"]["region"]
    assert region == {"startLine": 4, "startColumn": 14}
    assert "{{0}} [a] (b)" in results["e2e/odd.spec.ts"]["message"]["text"]


def test_a_selector_cannot_steer_the_terminal_or_the_job(project):
    write_files(project, {"e2e/odd.spec.ts": r"page.locator('[style=\'\x1b[2J ##[error]x\']').click();"})
    output = run_healer(project, "audit", "e2e/odd.spec.ts").stdout
    assert "error]x" in output
    assert "\x1b" not in output
    assert "##[" not in output


def test_paths_and_the_working_directory_limit_the_audit(project):
    for entries in (audit_checkout(project / "cypress"), audit_checkout(project, ["cypress/e2e/cart.cy.js"])):
        assert {entry.framework for entry in entries} == {"cypress"}


def test_files_as_windows_saves_them_give_the_same_scores(project):
    before = [(entry.location, entry.fragility) for entry in audit_checkout(project)]
    write_files(project, {path: "\ufeff" + text.replace("\n", "\r\n") for path, text in SUITE.items()})
    assert [(entry.location, entry.fragility) for entry in audit_checkout(project)] == before


def test_moving_or_reformatting_a_locator_does_not_make_it_new(project):
    run_git_command(project, "switch", "--quiet", "--create", "work")
    run_git_command(project, "mv", "e2e/log in.spec.ts", "e2e/login.spec.ts")
    replace_in_file(project, "cypress/e2e/cart.cy.js", "cy.get('.css-1x2y3z')", '\n  cy\n    .get(".css-1x2y3z")')
    run_git_command(project, "commit", "--quiet", "--all", "--message=Tidy")
    assert list_new_locators(project) == []
    assert run_healer(project, "audit", "--base-ref", "main", "--threshold", "0.4").returncode == 0


def test_a_copy_a_changed_constant_and_an_untracked_file_are_new(project):
    replace_in_file(project, "cypress/e2e/cart.cy.js", "});\n", "});\ncy.get('.css-1x2y3z');\n")
    replace_in_file(project, "e2e/selectors.ts", "#save", ".btn")
    write_files(project, {"e2e/new.spec.ts": "page.locator('//div').click();\n"})
    assert list_new_locators(project) == [
        ("cypress/e2e/cart.cy.js:5", "get('.css-1x2y3z')"),
        ("e2e/log in.spec.ts:5", "locator('.btn')"),
        ("e2e/new.spec.ts:1", "locator('//div')"),
    ]


def test_what_the_base_branch_changed_later_is_not_attributed_to_this_branch(project):
    run_git_command(project, "branch", "work")
    replace_in_file(project, "e2e/selectors.ts", "#save", "#store")
    run_git_command(project, "commit", "--quiet", "--all", "--message=Rename")
    run_git_command(project, "switch", "--quiet", "work")
    assert list_new_locators(project) == []


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"paths": ["nowhere"]}, "no file or directory"),
        ({"paths": [".."]}, "is outside"),
        ({"paths": ["src"]}, "No Playwright or Cypress locator is written in src"),
        ({"base_ref": "missing"}, "shares with 'missing'"),
        ({"base_ref": "--all"}, "shares with '--all'"),
    ],
)
def test_invalid_input_names_its_cause(project, arguments, cause):
    with pytest.raises(InputError, match=cause):
        audit_checkout(project, **arguments)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--threshold", "40"], "from 0 to 1"),
        (["--threshold", "nan"], "from 0 to 1"),
        (["--apply"], "go with --harden"),
        (["--harden", "--json"], "a command of its own"),
        (["--sarif", "e2e"], "Cannot write e2e"),
    ],
)
def test_invalid_options_name_their_cause(project, options, cause):
    process = run_healer(project, "audit", *options)
    assert (process.returncode, cause in process.stderr) == (2, True), process.stderr
