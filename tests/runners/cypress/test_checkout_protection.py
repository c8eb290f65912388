"""A run of Cypress reverts its own writes and downloads, and loses nothing that another process wrote."""

import time

from locator_healer.core.locations import RunSelection
from locator_healer.runners.cypress.runner import CypressRunner
from locator_healer.runners.project import Project
from locator_healer.runners.protection.session import protect_checkout
from tests.support.cypress import SPEC, create_minimal_cypress_project
from tests.support.projects import write_files
from tests.support.protection import read_tree, run_restore_commands
from tests.support.sites import serve_site

SPEC_SOURCE = """it('writes', () => {
  cy.visit('/');
  cy.readFile('cypress/downloads/old/invoice.pdf').should('not.exist');
  cy.get('a').click();
  cy.readFile('cypress/downloads/report.csv', { timeout: 60000 }).should('eq', 'new');
  cy.writeFile('output/deep/data.json', { name: 'é' });
  cy.writeFile('output/binary', 'ff00', 'hex');
  cy.writeFile('output/buffer', Cypress.Buffer.from([255]), null);
  cy.writeFile('log.txt', 'line', { flag: 'a+' });
  cy.writeFile('link.txt', 'written through a symlink');
  cy.writeFile('state.json', 'written by a test');
  cy.exec('printf user | tee state.json output/notes.txt cypress/downloads/notes.txt; rm draft.txt');
});"""


def test_only_the_writes_of_the_run_are_reverted(tmp_path):
    files = {"state.json": "original", "log.txt": "log", "target.txt": "target"}
    project = create_minimal_cypress_project(tmp_path / "checkout", SPEC_SOURCE, files)
    write_files(project, {"draft.txt": "untracked", "cypress/downloads/old/invoice.pdf": "invoice"})
    (project / "link.txt").symlink_to("target.txt")
    original_tree = read_tree(project)
    pages = {"/": "<a href='/report.csv' download>Report</a>", "/report.csv": "new"}
    with serve_site(pages) as site, protect_checkout(project, "heal") as session:
        runner = CypressRunner(Project(project, project, preview_url=site.url))
        run = runner.run_tests(RunSelection(frozenset({SPEC})), {}, time.monotonic() + 300)
        notes = " ".join(session.collect_notes())
    assert [(attempt.status, attempt.error) for attempt in run.attempts] == [("passed", "")]
    tree = read_tree(project)
    user_paths = {"state.json", "output/notes.txt", "cypress/downloads/notes.txt"}
    changed_paths = {path for path in tree | original_tree if tree.get(path) != original_tree.get(path)}
    assert changed_paths == {*user_paths, "output", "draft.txt"}
    assert {tree[path][1] for path in user_paths} == {b"user"}
    assert all(f"`{path}`" in notes for path in changed_paths)
    run_restore_commands(notes)
    assert [(project / name).read_text() for name in ("draft.txt", "state.json")] == ["untracked", "original"]
