"""Parsing of steps, specs and bundles, without starting Cypress."""

import json
import subprocess

import pytest

from locator_healer.core.locations import SourceLocation, TestId
from locator_healer.core.settings import Settings
from locator_healer.locators.model import Css, Dialect, Locator, Nth
from locator_healer.logs.model import Failure
from locator_healer.runners.cypress.launch import find_cypress_command, select_browser
from locator_healer.runners.cypress.payloads import CypressCall, CypressChain
from locator_healer.runners.cypress.selection import (
    CypressTest,
    find_opted_out_tests,
    match_logged_tests,
    select_tests_to_run,
)
from locator_healer.runners.cypress.source_maps import BundleIndex
from locator_healer.runners.cypress.steps import CypressStep
from locator_healer.runners.cypress.suite import CypressSuite
from locator_healer.runners.project import Project
from locator_healer.source.files import MemoryFiles
from tests.support.cypress import create_cypress_project


def create_step(*following, calls=(("get", "#a"),)):
    def create_calls(commands):
        return [CypressCall(name=name, args=arguments) for name, *arguments in commands]

    return CypressStep(CypressChain(calls=create_calls(calls), following=create_calls(following)))


def create_failure(spec, test="t", **fields):
    return Failure("cypress", test, spec, 1, "#a", None, "not_found", spec=spec, **fields)


@pytest.mark.parametrize(
    ("following", "kind", "requires_single_match", "leads_to_action"),
    [
        ([], "assertion", False, False),
        ([("click",)], "action", True, True),
        ([("click", {"multiple": True})], "action", False, True),
        ([("check",)], "action", False, True),
        ([("invoke", "show"), ("click",)], "action", True, True),
        ([("should", "be.visible"), ("click",)], "assertion", True, True),
        ([("should", "not.be.visible")], "assertion", False, False),
        ([("should", "not.exist")], "absence", False, False),
        ([("should", "have.length", 0)], "absence", False, False),
        ([("if",), ("click",)], "absence", False, True),
        ([("invoke", "text"), ("should", "eq", "x")], "read", False, False),
        ([("within", {})], "wait", True, True),
        ([("as", "row")], "wait", False, True),
    ],
)
def test_step_is_classified_by_its_following_commands(following, kind, requires_single_match, leads_to_action):
    step = create_step(*following)
    usage = step.to_usage(TestId("a.cy.js", ("t",)), lambda _: ())
    assert (usage.kind, step.requires_single_match, step.leads_to_action) == (
        kind,
        requires_single_match,
        leads_to_action,
    )


def test_expected_texts_come_only_from_positive_text_assertions_and_select():
    assertions = [("should", "have.text", "Paid"), ("and", "have.class", "big"), ("and", "not.contain", "Due")]
    assert create_step(*assertions).expected_texts == ("Paid",)
    assert create_step(("select", ["Red", "Blue"]), ("should", "have.value", "r")).expected_texts == ("Red", "Blue")


def test_substitute_keeps_unchanged_calls_and_include_shadow_dom():
    step = create_step(calls=[("get", ".old", {"includeShadowDom": True}), ("eq", 2)])
    encoded = step.encode_locator(Locator((Css(".new"), Nth(2))), Dialect("cypress"))
    assert encoded == [{"name": "get", "args": [".new", {"includeShadowDom": True}]}, 1]


def create_entry(*titles, **fields):
    return CypressTest(TestId("a.cy.js", titles), **fields)


def test_non_isolated_test_is_selected_with_its_predecessors():
    tests = [create_entry("alone"), *(create_entry(title, is_isolated=False) for title in "abc")]
    assert {test.title for test in select_tests_to_run(tests, [tests[2].test], ())} == {"a", "b"}


def test_failed_hook_selects_the_skipped_tests_including_nested_suites():
    tests = [
        create_entry("shop", "one"),
        create_entry("shop", "cart", "two"),
        create_entry("shop", "cart", "three"),
        create_entry("other"),
    ]
    logged_id = TestId("a.cy.js", ("shop", "two"))
    assert match_logged_tests(tests, [logged_id]) == {tests[1].test: logged_id}
    assert {test.title for test in select_tests_to_run(tests, [], [logged_id])} == {"two", "three"}


def test_non_isolated_tests_after_an_opted_out_test_are_opted_out():
    tests = [
        create_entry("a", is_isolated=False),
        create_entry("b", tags=("@no-heal",), is_isolated=False),
        create_entry("c", is_isolated=False),
    ]
    assert [test.title for test in find_opted_out_tests([*tests, create_entry("d")], Settings())] == ["b", "c"]


def create_suite(files, directory=""):
    return CypressSuite(MemoryFiles({path: text.encode() for path, text in files.items()}), Settings(), directory)


def test_ambiguous_spec_name_resolves_to_the_spec_that_declares_the_test():
    specs = {"e2e/admin/list.cy.js": "it('bans', f)", "e2e/shop/list.cy.js": "\nit('sorts', f)"}
    test = create_suite(specs).identify_test(create_failure("list.cy.js", "sorts"))
    assert (test.spec, test.line) == ("e2e/shop/list.cy.js", 2)
    assert "not in this checkout" in create_suite(specs, "web").identify_test(create_failure("list.cy.js")).message


@pytest.mark.parametrize(
    ("support", "dialect"),
    [
        ("import '@testing-library/cypress/add-commands';", Dialect("cypress", "data-testid", True)),
        ("// import '@testing-library/cypress/add-commands';", Dialect("cypress", "data-cy", False)),
        ("Cypress.Commands.add('by', (id) => cy.get(`[data-qa=${id}]`));", Dialect("cypress", "data-qa", False)),
    ],
)
def test_dialect_is_detected_from_the_support_file(support, dialect):
    assert create_suite({"cypress/support/e2e.js": support}).dialect == dialect


@pytest.mark.parametrize(
    ("config", "spec", "expected_root"),
    [
        ("apps/web/cypress.config.ts", "apps/web/cypress/e2e/a.cy.ts", "apps/web"),
        ("e2e/cypress.config.js", "e2e/specs/a.cy.ts", "e2e"),
        ("config/cypress.staging.config.js", "cypress/e2e/a.cy.ts", "."),
    ],
)
def test_cypress_is_started_in_the_project_that_holds_the_spec(tmp_path, config, spec, expected_root):
    create_cypress_project(tmp_path, {config: "", spec: "", "package.json": "{}"})
    command = find_cypress_command(Project(tmp_path, tmp_path), [create_failure("a.cy.ts")]).command
    assert command[-4:] == ["--project", str(tmp_path / expected_root), "--config-file", str(tmp_path / config)]


@pytest.mark.parametrize(
    ("logged_browser", "installed", "expected_browser"),
    [
        ("electron", "/bin/chromium", "electron"),
        ("firefox", "/bin/chromium", "electron"),
        ("chrome", "/bin/chromium", "/bin/chromium"),
    ],
)
def test_browser_family_follows_the_failed_run(monkeypatch, logged_browser, installed, expected_browser):
    monkeypatch.setenv("CHROMIUM_PATH", installed)
    assert select_browser([create_failure("a.cy.js", browser=logged_browser)]) == expected_browser


@pytest.mark.parametrize("options", [["--sourcemap=inline"], ["--sourcemap", "--minify-whitespace"]])
def test_bundle_frames_resolve_to_source_locations(tmp_path, options):
    expected_locations = {f"step {number}": SourceLocation("lib/steps.ts", number + 1, 30) for number in (40, 1, 17)}
    library = (
        "export function go(): void {\n"
        + "".join(f"  (globalThis.cy as any).get('step {number}');\n" for number in range(1, 41))
        + "}"
    )
    expected_locations["spec"] = SourceLocation("a.cy.ts", 2, 14)
    create_cypress_project(
        tmp_path, {"lib/steps.ts": library, "a.cy.ts": "import { go } from './lib/steps';\ngo(); cy.get('spec');"}
    )
    bundle_path = tmp_path / "out/a.js"
    subprocess.run(
        ["node_modules/.bin/esbuild", "a.cy.ts", "--bundle", f"--outfile={bundle_path}", *options],
        cwd=tmp_path,
        check=True,
    )
    bundles = BundleIndex(Project(tmp_path, tmp_path))
    bundles.add_bundle(tmp_path, tmp_path, tmp_path / "a.cy.ts", bundle_path)
    for text, location in expected_locations.items():
        preceding_lines = bundle_path.read_text().partition(json.dumps(text))[0].split("\n")
        position = f"{len(preceding_lines)}:{len(preceding_lines[-1]) + 1}"
        frame = f"    at eval (http://localhost/__cypress/tests?p=a.cy.ts:{position})"
        assert bundles.resolve_stack(frame) == (location,)
