"""Specs that git ignores are not analyzed, so a selection that may contain them must run them."""

import time

from locator_healer.core.locations import RunSelection
from locator_healer.runners.cypress.runner import CypressRunner
from locator_healer.runners.cypress.suite import find_git_ignored_specs
from locator_healer.runners.project import Project
from locator_healer.source.files import DirectoryFiles
from tests.support.cypress import SPEC, create_minimal_cypress_project
from tests.support.projects import run_git_command, write_files


def test_only_ignored_files_named_like_specs_are_found(tmp_path):
    specs = {"web/generated/a.cy.ts", "web/generated/a.feature", "web/generated/e2e/a.spec.js"}
    other_paths = {
        "web/cypress/e2e/tracked.cy.js",
        "web/generated/unit.test.js",
        "web/generated/e2e/helper.js",
        "web/generated/node_modules/library/a.cy.js",
        "api/generated/a.cy.js",
    }
    write_files(tmp_path, {".gitignore": "generated", **dict.fromkeys(specs | other_paths, "")})
    run_git_command(tmp_path, "init", "--quiet")
    assert find_git_ignored_specs(DirectoryFiles(tmp_path), "web") == specs


def test_selected_ignored_spec_runs_and_file_outside_spec_pattern_is_not_omitted(tmp_path):
    files = {
        ".gitignore": "node_modules\ngenerated",
        "cypress/e2e/generated/b.cy.js": "it('generated', () => {});",
        "cypress/e2e/generated/c.cy.js": "it('excluded', () => {});",
        "cypress/e2e/d.cy.js": "it('unselected', () => {});",
        "generated/component.cy.js": "it('outside specPattern', () => {});",
    }
    project = create_minimal_cypress_project(tmp_path / "checkout", "it('tracked', () => {});", files)
    run_git_command(project, "init", "--quiet")
    excluded_paths = frozenset({*DirectoryFiles(project).list_paths(), "cypress/e2e/generated/c.cy.js"})
    selection = RunSelection(frozenset({SPEC}), all_specs_except=excluded_paths)
    run = CypressRunner(Project(project, project)).run_tests(selection, {}, time.monotonic() + 300)
    assert {attempt.test.title: attempt.status for attempt in run.attempts} == {
        "tracked": "passed",
        "generated": "passed",
    }
    assert run.omitted_tests == {}
