"""The suite in fixtures/shapes, healed on three releases of Playwright, each in another kind of project."""

import os
import shutil

import pytest

from tests.support.healing import hash_directory_contents, run_heal
from tests.support.projects import FIXTURES, ROOT, build_environment, create_project, run_git_command, write_files
from tests.support.sites import serve_site

PATTERNS_DIRECTORY = FIXTURES / "shapes"
NODE_20_DIRECTORY = ROOT / ".tools/node-20/bin"


def create_common_js_on_1_41(root):
    return create_project(root, copy=PATTERNS_DIRECTORY / "suite", runner="playwright-1.41")


def create_es_modules_on_1_50(root):
    return create_project(
        root, {"package.json": '{"type": "module"}'}, copy=PATTERNS_DIRECTORY / "suite", runner="playwright-1.50"
    )


def create_pnpm_monorepo_on_newest(root):
    shutil.copytree(PATTERNS_DIRECTORY / "suite", root / "apps/web shop")
    write_files(
        root, {"apps/docs/playwright.config.ts": "throw new Error('not this one');", "apps/docs/package.json": "{}"}
    )
    create_project(root, {"package.json": "{}"}, runner="playwright-pnpm")
    (root / "node_modules").rename(root / "apps/web shop/node_modules")
    return root / "apps/web shop"


def get_node_20_variables():
    """Return a PATH that selects Node.js 20. Playwright 1.50 fails on ES modules where Node.js strips types itself."""
    assert (NODE_20_DIRECTORY / "node").exists(), f"{NODE_20_DIRECTORY}/node is missing: run scripts/install-node-20"
    return {"PATH": f"{NODE_20_DIRECTORY}{os.pathsep}{build_environment()['PATH']}"}


@pytest.fixture(
    scope="module", params=[create_common_js_on_1_41, create_es_modules_on_1_50, create_pnpm_monorepo_on_newest]
)
def heal_result(request, tmp_path_factory):
    root = tmp_path_factory.mktemp("shapes") / "checkout"
    suite = request.param(root)
    write_files(suite, {"test-results/trace.zip": "the failed run's", "playwright-report/index.html": "its report"})
    write_files(suite, {".auth/door.json": '{"cookies": [], "origins": []}', "notes.txt": "uncommitted"})
    before = hash_directory_contents(root)
    variables = get_node_20_variables() if request.param is create_es_modules_on_1_50 else {}
    with serve_site(PATTERNS_DIRECTORY / "site") as site:
        result = run_heal(root, PATTERNS_DIRECTORY / "red.log", "--preview-url", site.url, **variables)
    result.is_checkout_unchanged = hash_directory_contents(root) == before
    result.paths = [request.path for request in site.requests]
    run_git_command(root, "apply", result.out / "heal.patch")
    result.read_source = lambda name: (suite / name).read_text()
    return result


def test_every_break_is_verified_in_two_runs(heal_result):
    others = {
        title: result["reason"] for title, result in heal_result.results.items() if result["reason"] != "verified"
    }
    assert others == {"opted out": "opted-out"}
    assert len(heal_result.results) == 19  # the log's 18, and the test of the serial suite that had not been reached
    assert heal_result.report["runs"] == 2


def test_a_test_that_opted_out_is_not_run(heal_result):
    assert "/?opted-out" not in heal_result.paths


def test_the_checkout_is_unchanged(heal_result):
    assert heal_result.is_checkout_unchanged


def test_one_definition_is_one_edit(heal_result):
    (edit,) = (edit for edit in heal_result.edits if "measure" in edit["old_locator"])
    assert [test["titles"] for test in edit["tests"]] == [["page object, once"], ["page object, twice"]]
    assert edit["site"]["file"].endswith("support/workshop.ts")


def test_one_run_finds_every_break_of_a_test(heal_result):
    assert len(heal_result.results["three breaks"]["edits"]) == 3


def test_templates_constants_and_arguments_change_by_a_token(heal_result):
    assert "polish: '#polish-button', // für „Polieren“" in heal_result.read_source("support/selectors.ts")
    assert 'locator(`button[aria-label="${tool}"]`)' in heal_result.read_source("support/workshop.ts")
    assert "getByTestId(id)" in heal_result.read_source("support/workshop.ts")
    assert "press('tool-hammer-button')" in heal_result.read_source("tests/elements.spec.ts")


def test_intended_absences_are_not_edited(heal_result):
    spec = heal_result.read_source("tests/elements.spec.ts")
    assert "locator('#varnish')).toHaveCount(0)" in spec
    assert "locator('#varnish-all').isVisible()" in spec
    assert "#varnish-btn" not in spec


def test_each_edit_has_a_screenshot_and_a_confidence(heal_result):
    for edit in heal_result.edits:
        assert (heal_result.out / edit["before"]["full"]).read_bytes().startswith(b"\x89PNG")
        assert edit["confidence"]["score"] >= 0.5
        assert edit["verification"]["turned_green"]
